"""Adds, renames and removes the columns in a model's YAML entry, keeping every other byte."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from ssev_dbt.project.yaml_edit import dump, node_end, pairs_of
from ssev_dbt.sql.edits import Edit, apply


@dataclass(frozen=True)
class ColumnChanges:
    """Old names are in lower case."""

    added: list[dict[str, Any]]  # their entries
    removed: list[str]
    renamed: Mapping[str, str]
    descriptions: Mapping[str, str]  # of the columns that stay, and now mean something else


@dataclass(frozen=True)
class EntryName:
    section: str  # "models" or "analyses"
    name: str
    version: str | None = None


def column_entries(text: str, which: EntryName) -> dict[str, dict[str, Any]]:
    """What a model's entry says of each column, with its Jinja as written."""
    entries = (yaml.safe_load(text) or {}).get(which.section) or ()
    entry = next((it for it in entries if it.get("name") == which.name), dict[str, Any]())
    versions = (it for it in entry.get("versions") or () if str(it.get("v")) == which.version)
    own = next(versions, dict[str, Any]()).get("columns") or []
    left_out = [name for it in own if "include" in it for name in it.get("exclude") or ()]
    shared = [it for it in entry.get("columns") or () if it.get("name") not in left_out]
    return {str(column["name"]).lower(): column for column in shared + own if "name" in column}


def with_columns(text: str, which: EntryName, changes: ColumnChanges) -> str:
    """Raises LookupError or a YAMLError where an alias or another version shares the columns."""
    edited = _changed(text, which, changes)
    for column in changes.added:
        edited = _added(edited, which, column)

    def others(document: Any) -> Any:
        rest = [it for it in document[which.section] if it.get("name") != which.name]
        return document | {which.section: rest}

    if others(yaml.safe_load(edited)) != others(yaml.safe_load(text)):
        raise LookupError("an alias")
    return edited


def _entry(text: str, which: EntryName) -> Any:
    def item(holder: Any, listed: str, key: str, value: str) -> Any:
        items = pairs_of(holder)[listed][1].value
        return {pairs_of(it)[key][1].value: it for it in items if key in pairs_of(it)}[value]

    entry = item(yaml.compose(text, yaml.SafeLoader), which.section, "name", which.name)
    entry = item(entry, "versions", "v", which.version) if which.version else entry
    key, columns = pairs_of(entry).get("columns", (entry, entry))
    if "<<" in pairs_of(entry) or columns.start_mark.index < key.start_mark.index:
        raise LookupError("an alias")
    return entry


def _changed(text: str, which: EntryName, changes: ColumnChanges) -> str:
    key, listed = pairs_of(_entry(text, which)).get("columns", (None, None))
    items = listed.value if isinstance(listed, yaml.SequenceNode) else []
    named = {
        str(pairs_of(it)["name"][1].value).lower(): it for it in items if "name" in pairs_of(it)
    }
    if not named.keys() >= {*changes.removed, *changes.renamed}:
        raise LookupError("shared by its versions")
    edits, removed = [], 0
    for column, item in named.items():
        fields = pairs_of(item)
        if column in changes.removed:
            if listed.flow_style or item.start_mark.index < listed.start_mark.index:
                raise LookupError("not on lines of its own")
            start = text.rfind("\n", 0, text.rindex("-", 0, item.start_mark.index)) + 1
            edits.append(Edit(*_lines(text, start, node_end(text, item)), ""))
            removed += 1
            continue
        if column in changes.renamed:
            edits.append(_scalar(text, fields["name"][1], changes.renamed[column]))
        described = fields.get("description", (None, None))[1]
        # A doc() block is shared with other models, so its reference stays.
        if column in changes.descriptions and described and "doc(" not in described.value:
            edits.append(_scalar(text, described, changes.descriptions[column]))
    if items and removed == len(items):
        after_colon = text.index(":", key.end_mark.index) + 1
        edits.append(Edit(after_colon, after_colon, " []"))
    return apply(text, edits)


def _added(text: str, which: EntryName, column: dict[str, Any]) -> str:
    entry = _entry(text, which)
    key, listed = pairs_of(entry).get("columns", (None, None))
    has_items = isinstance(listed, yaml.SequenceNode) and bool(listed.value)
    if entry.flow_style or (has_items and listed.flow_style):
        one = dump(column, in_braces=True).strip()
        if has_items:
            at, new = listed.value[-1].end_mark.index, f", {one}"
        elif key:
            return apply(text, [Edit(listed.start_mark.index, listed.end_mark.index, f"[{one}]")])
        else:
            at, new = entry.value[-1][1].end_mark.index, f", columns: [{one}]"
        return apply(text, [Edit(at, at, new)])

    lines, edits = dump([column]).splitlines(), []
    indent = entry.start_mark.column + 2
    if has_items:
        dash = text.rindex("-", 0, listed.value[-1].start_mark.index)
        indent, end = dash - text.rfind("\n", 0, dash) - 1, node_end(text, listed)
        is_spaced = listed.value[1:] and not text[:dash].rsplit("\n", 2)[1].strip()
        lines = [""] * bool(is_spaced) + lines
    elif key:  # `columns:` with nothing, or with []
        end = listed.end_mark.index
        edits.append(Edit(text.index(":", key.end_mark.index) + 1, end, ""))
    else:
        indent, end = indent - 2, node_end(text, entry)
        lines = ["columns:", *(f"  {line}" for line in lines)]
    newline = "\r\n" if "\r\n" in text else "\n"
    end += len(text[end:].partition("\n")[0].rstrip("\r"))  # past a comment on that line
    new = "".join(newline + (" " * indent + line).rstrip() for line in lines)
    return apply(text, [*edits, Edit(end, end, new)])


def _lines(text: str, start: int, end: int) -> tuple[int, int]:
    """To the end of the last line, and with one of two empty lines that would meet."""
    end = text.find("\n", end) + 1 or len(text)
    above = text.rfind("\n", 0, start - 1) + 1
    is_between_empty = not (text[above:start] + text[end:].partition("\n")[0]).strip()
    return above if is_between_empty else start, end


def _scalar(text: str, node: Any, value: str) -> Edit:
    written = dump([value], in_braces=True).strip()[1:-1]
    return Edit(node.start_mark.index, node_end(text, node), written)
