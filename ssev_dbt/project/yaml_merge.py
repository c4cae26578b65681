"""Updates a generated model's YAML entry, and keeps a person's edits to it.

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
    """The digests of every description, data type and test in an entry that we generated."""
    digests = list(_digests("", entry))
    for column in entry.get("columns", ()):
        digests += _digests(_name(column), column)
    return " ".join(digests)


def merge_entry(text: str, path: Path, generated: Entry, written: str) -> tuple[str, list[str]]:
    """The file's new text, and the removed columns that a person had documented or tested."""
    try:
        start, end, indent = _locate(text, generated["name"])
        old = text[start:end].replace("\r\n", "\n").replace("\n" + " " * indent, "\n") + "\n"
        entry = _editor().load(old)
        removed = _merge_entry(entry, generated, set(written.split()))
        new = _yaml_text(entry)
        # A comment goes with the line above it, which may have been one of ours.
        kept = _comments(new)
        notes = [comment for comment in _comments(old) if comment not in kept]
        for column in removed:
            lines = ["No longer a column of this model:", *_yaml_text(column).splitlines()]
            notes += [f"# {line}" for line in lines]
        newline = ("\r\n" if "\r\n" in text else "\n") + " " * indent
        block = newline.join([*new.rstrip("\n").split("\n"), *notes])
        edited = text[:start] + re.sub(r"\n +(?=\r?\n)", "\n", block) + text[end:]
        _locate(edited, generated["name"])  # fails if an anchor that is in use has gone
        return edited, [str(column["name"]) for column in removed]
    except (LookupError, TypeError, AttributeError, yaml.YAMLError, YAMLError) as error:
        message = f"Can't update the columns and tests of {generated['name']} in {path}."
        raise UsageError(message, "Write its entry out in full, with no YAML alias.") from error


def _merge_entry(entry: Any, generated: Entry, ours: set[str]) -> list[Any]:
    _merge_docs_and_tests("", entry, generated, ours)
    wanted = {_name(column): column for column in generated.get("columns", ())}
    if wanted and not entry.get("columns"):
        entry["columns"] = _editable([])
        entry["columns"].fa.set_block_style()
    columns, removed = entry.get("columns", []), []
    for place, column in reversed(list(enumerate(columns))):
        _merge_docs_and_tests(_name(column), column, wanted.get(_name(column), {}), ours)
        if wanted and _name(column) not in wanted:
            del columns[place]
            extras = {key for key in column if column[key] not in _PERSONAL}
            if extras - {"name", "quote"}:
                removed.append(column)
    present = set(map(_name, columns))
    for place, (name, column) in enumerate(wanted.items()):
        if name not in present:
            columns.insert(place, _editable(column))
    return removed[::-1]


def _merge_docs_and_tests(owner: str, old: Any, generated: Entry, ours: set[str]) -> None:
    for key in _TEXTS:
        if key in old and _digest(owner, old[key]) in ours and old[key] != generated.get(key):
            if key in generated:
                old[key] = _editable(generated[key])
            else:
                del old[key]
        elif key in generated and key not in old and _digest(owner, generated[key]) not in ours:
            old.insert(1, key, _editable(generated[key]))
    if owner and generated:
        _merge_quoting_and_pii(old, generated)

    key = next((key for holder in (old, generated) for key in _TESTS if key in holder), _TESTS[0])
    tests = old.get(key) or []
    wanted = {_digest(owner, test): test for name in _TESTS for test in generated.get(name, ())}
    for place, test in reversed(list(enumerate(tests))):
        if _digest(owner, test) in ours - wanted.keys():
            del tests[place]
    test_names = set(map(_test_name, tests))  # a person's own version of a test replaces ours
    tests.extend(
        _editable(t) for m, t in wanted.items() if m not in ours and _test_name(t) not in test_names
    )
    if not tests:
        old.pop(key, None)
    elif not old.get(key):
        old[key] = tests


def _merge_quoting_and_pii(old: Any, generated: Entry) -> None:
    """Quoting follows the SQL. A mark of personal data is added, and never taken away."""
    if old["name"] != generated["name"] or "quote" in generated:
        old["name"] = _editable(generated["name"])
        if "quote" in generated:
            old["quote"] = True
        else:
            old.pop("quote", None)
    if "meta" in generated or "config" in generated:
        holder = old if "meta" in generated or "meta" in old else old.setdefault("config", {})
        holder.setdefault("meta", {}).setdefault("pii", True)


def _digests(owner: str, holder: Entry) -> Iterator[str]:
    yield from (_digest(owner, holder[key]) for key in _TEXTS if key in holder)
    yield from (_digest(owner, test) for key in _TESTS for test in holder.get(key, ()))


def _digest(owner: str, value: Any) -> str:
    return digest(owner, json.dumps(value, sort_keys=True, default=str))[:6]


def _name(column: Any) -> str:
    return str(column["name"]).lower()


def _test_name(test: Any) -> str:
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
    found, position = [], 0
    for start, end in _token_spans(text):
        found += re.findall(r"#.*", text[position:start])
        position = max(position, end)
    return found


def _token_spans(text: str) -> list[tuple[int, int]]:
    tokens: Any = yaml.scan(text)
    return [(token.start_mark.index, token.end_mark.index) for token in tokens]


def _editor() -> YAML:
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 10**9
    editor.indent(mapping=2, sequence=4, offset=2)
    return editor


def _editable(value: Any) -> Any:
    """With the quotes that dbt's YAML 1.1 needs round words such as `no`."""
    return _editor().load(dump({"value": value}))["value"]


def _yaml_text(value: Any) -> str:
    stream = io.StringIO()
    _editor().dump(value, stream)
    return stream.getvalue()
