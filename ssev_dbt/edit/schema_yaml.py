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


def column_entries(text: str, name: str) -> dict[str, dict[str, Any]]:
    """What a model's entry says of each column, with its Jinja as written."""
    models = (yaml.safe_load(text) or {}).get("models") or ()
    columns = next((entry.get("columns") for entry in models if entry.get("name") == name), None)
    return {str(column["name"]).lower(): column for column in columns or () if "name" in column}


def with_columns(text: str, section: str, name: str, changes: ColumnChanges) -> str:
    """Raises LookupError or a YAMLError where an alias or a version shares the columns."""
    before = yaml.safe_load(text)
    if "versions" in next(entry for entry in before[section] if entry.get("name") == name):
        raise LookupError("versions")
    edited = _changed(text, section, name, changes)
    for column in changes.added:
        edited = _added(edited, section, name, column)

    def others(document: Any) -> Any:
        return document | {section: [it for it in document[section] if it.get("name") != name]}

    if others(yaml.safe_load(edited)) != others(before):
        raise LookupError("an alias")
    return edited


def _entry(text: str, section: str, name: str) -> Any:
    entries = pairs_of(yaml.compose(text, yaml.SafeLoader))[section][1].value
    named = {pairs_of(it)["name"][1].value: it for it in entries if "name" in pairs_of(it)}
    entry = named[name]
    key, columns = pairs_of(entry).get("columns", (entry, entry))
    if "<<" in pairs_of(entry) or columns.start_mark.index < key.start_mark.index:
        raise LookupError("an alias")
    return entry


def _changed(text: str, section: str, name: str, changes: ColumnChanges) -> str:
    key, listed = pairs_of(_entry(text, section, name)).get("columns", (None, None))
    items = listed.value if isinstance(listed, yaml.SequenceNode) else []
    edits, removed = [], 0
    for item in items:
        fields = pairs_of(item)
        column = str(fields["name"][1].value).lower()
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


def _added(text: str, section: str, name: str, column: dict[str, Any]) -> str:
    entry = _entry(text, section, name)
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
