"""Brings a generated model's YAML entry up to date, and keeps whatever a person did to it.

The evidence holds a short digest of each description and test that we wrote. One that matches is
ours to replace. Any other is a person's, and one that is missing was removed on purpose.
"""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ssev_dbt.core.cache import digest
from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.yaml_edit import dump

Entry = dict[str, Any]
_TESTS = ("data_tests", "tests")
_TEXTS = ("description", "data_type")
_PERSONAL = ({"pii": True}, {"meta": {"pii": True}})


def entry_digests(entry: Entry) -> str:
    """The digests of all that an entry of ours holds."""
    marks = list(_marks("", entry))
    for column in entry.get("columns", ()):
        marks += _marks(_name(column), column)
    return " ".join(marks)


def merge_entry(text: str, path: Path, fresh: Entry, written: str) -> tuple[str, list[str]]:
    """The file's new text, and the columns that are gone but had something of a person's."""
    try:
        start, end, indent = _locate(text, fresh["name"])
        old = text[start:end].replace("\r\n", "\n").replace("\n" + " " * indent, "\n") + "\n"
        entry = _editor().load(old)
        retired = _merge_entry(entry, fresh, set(written.split()))
        new = _dumped(entry)
        # A comment goes with the line above it, which may have been one of ours.
        kept = _comments(new)
        notes = [comment for comment in _comments(old) if comment not in kept]
        for column in retired:
            lines = ["No longer a column of this model:", *_dumped(column).splitlines()]
            notes += [f"# {line}" for line in lines]
        newline = ("\r\n" if "\r\n" in text else "\n") + " " * indent
        block = newline.join([*new.rstrip("\n").split("\n"), *notes])
        edited = text[:start] + re.sub(r"\n +(?=\r?\n)", "\n", block) + text[end:]
        _locate(edited, fresh["name"])  # fails if an anchor that is in use has gone
        return edited, [str(column["name"]) for column in retired]
    except (LookupError, TypeError, AttributeError, yaml.YAMLError, YAMLError) as error:
        message = f"Can't update the columns and tests of {fresh['name']} in {path}."
        raise UsageError(message, "Write its entry out in full, with no YAML alias.") from error


def _merge_entry(entry: Any, fresh: Entry, ours: set[str]) -> list[Any]:
    _merge("", entry, fresh, ours)
    wanted = {_name(column): column for column in fresh.get("columns", ())}
    if wanted and not entry.get("columns"):
        entry["columns"] = _loaded([])
        entry["columns"].fa.set_block_style()
    columns, retired = entry.get("columns", []), []
    for place, column in reversed(list(enumerate(columns))):
        _merge(_name(column), column, wanted.get(_name(column), {}), ours)
        if wanted and _name(column) not in wanted:
            del columns[place]
            extras = {key for key in column if column[key] not in _PERSONAL}
            retired += [column] if extras - {"name", "quote"} else []
    present = set(map(_name, columns))
    for place, (name, column) in enumerate(wanted.items()):
        if name not in present:
            columns.insert(place, _loaded(column))
    return retired[::-1]


def _merge(owner: str, old: Any, fresh: Entry, ours: set[str]) -> None:
    for key in _TEXTS:
        if key in old and _mark(owner, old[key]) in ours and old[key] != fresh.get(key):
            if key in fresh:
                old[key] = _loaded(fresh[key])
            else:
                del old[key]
        elif key in fresh and key not in old and _mark(owner, fresh[key]) not in ours:
            old.insert(1, key, _loaded(fresh[key]))
    if owner and fresh:
        _merge_marks(old, fresh)

    key = next((key for holder in (old, fresh) for key in _TESTS if key in holder), _TESTS[0])
    tests = old.get(key) or []
    wanted = {_mark(owner, test): test for name in _TESTS for test in fresh.get(name, ())}
    for place, test in reversed(list(enumerate(tests))):
        if _mark(owner, test) in ours - wanted.keys():
            del tests[place]
    kinds = set(map(_kind, tests))  # a person's own version of a test stands for ours
    tests.extend(_loaded(t) for m, t in wanted.items() if m not in ours and _kind(t) not in kinds)
    if not tests:
        old.pop(key, None)
    elif not old.get(key):
        old[key] = tests


def _merge_marks(old: Any, fresh: Entry) -> None:
    """Quoting follows the SQL. A mark of personal data is added, and never taken away."""
    if old["name"] != fresh["name"] or "quote" in fresh:
        old["name"] = _loaded(fresh["name"])
        old.update(quote=True) if "quote" in fresh else old.pop("quote", None)
    if "meta" in fresh or "config" in fresh:
        holder = old if "meta" in fresh or "meta" in old else old.setdefault("config", {})
        holder.setdefault("meta", {}).setdefault("pii", True)


def _marks(owner: str, holder: Entry) -> Iterator[str]:
    yield from (_mark(owner, holder[key]) for key in _TEXTS if key in holder)
    yield from (_mark(owner, test) for key in _TESTS for test in holder.get(key, ()))


def _mark(owner: str, value: Any) -> str:
    return digest(owner, json.dumps(value, sort_keys=True, default=str))[:6]


def _name(column: Any) -> str:
    return str(column["name"]).lower()


def _kind(test: Any) -> str:
    return str(test.get("test_name") or next(iter(test))) if isinstance(test, dict) else str(test)


def _locate(text: str, name: str) -> tuple[int, int, int]:
    """Where the model's entry starts and ends, and how far it is indented."""
    top: Any = yaml.compose(text, yaml.SafeLoader)
    sections = {key.value: value for key, value in top.value}
    for node in sections["models"].value:
        if any((key.value, value.value) == ("name", name) for key, value in node.value):
            start, end = node.start_mark.index, node.end_mark.index
            last = max(stop for first, stop in _token_spans(text) if first < stop <= end)
            end = len(text[:last].rstrip())
            comment = re.match(r" +#[^\r\n]*", text[end:])  # on its last line
            return start, end + (comment.end() if comment else 0), node.start_mark.column
    raise LookupError(name)


def _comments(text: str) -> list[str]:
    found, done = [], 0
    for start, end in _token_spans(text):
        found += re.findall(r"#.*", text[done:start])
        done = max(done, end)
    return found


def _token_spans(text: str) -> list[tuple[int, int]]:
    tokens: Any = yaml.scan(text)
    return [(token.start_mark.index, token.end_mark.index) for token in tokens]


def _editor() -> YAML:
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 10**9
    editor.indent(mapping=2, sequence=4, offset=2)
    return editor


def _loaded(value: Any) -> Any:
    """With the quotes that dbt's YAML 1.1 needs round words such as `no`."""
    return _editor().load(dump({"value": value}))["value"]


def _dumped(value: Any) -> str:
    stream = io.StringIO()
    _editor().dump(value, stream)
    return stream.getvalue()
