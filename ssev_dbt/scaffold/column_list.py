"""A select list that Jinja writes, and the macro that lists each table's columns for it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.files import read_text
from ssev_dbt.project.project import Project
from ssev_dbt.scaffold.house_style import majority
from ssev_dbt.scaffold.restyle import top_level_columns
from ssev_dbt.scaffold.staging_examples import COLUMN, StagingExample
from ssev_dbt.scaffold.templates import as_template, filled, names_table, shared
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import quote

_STRING = re.compile(r"""(['"])(\w+)\1(?!\s*:)""")  # but not a dictionary's key


@dataclass(frozen=True)
class ColumnList:
    call: str
    listed: frozenset[str] = frozenset()  # in lower case, by a macro that the table has already
    new_macros: dict[Path, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _ListingMacro:
    """A file with a line for each column. Its parts are templates."""

    path: str
    head: str
    lines: list[tuple[Column, str]]
    tail: str


def column_list(
    project: Project, examples: Sequence[StagingExample], raw: Table, dialect: str
) -> ColumnList | None:
    call = shared(as_template(e.column_list, e.raw, with_source=False) for e in examples)
    own_macro = next(filter(names_table, re.findall(r"([\w\x01]+)\s*\(", call)), "")
    if not own_macro:
        return ColumnList(filled(call, raw)) if call else None
    files = _macro_files(project)
    if path := files.get(filled(own_macro, raw)):
        listed = (name.lower() for _, name in _STRING.findall(read_text(project.root / path)))
        return ColumnList(filled(call, raw), frozenset(listed))
    found = ((files.get(filled(own_macro, e.raw)), e.raw) for e in examples)
    macros = [m for path, table in found if path and (m := _read_macro(project, path, table))]
    path, text = shared(macro.path for macro in macros), _new_macro(macros, raw, dialect)
    if not (text and names_table(path)) or (project.root / filled(path, raw)).exists():
        return None
    return ColumnList(filled(call, raw), new_macros={project.root / filled(path, raw): text})


def _macro_files(project: Project) -> dict[str, str]:
    paths = (path for path in project.layout.files("macro-paths") if path.endswith(".sql"))
    return {
        name: path
        for path in paths
        for name in re.findall(r"\{%-?\s*macro\s+(\w+)", read_text(project.root / path))
    }


def _read_macro(project: Project, path: str, raw: Table) -> _ListingMacro | None:
    lines = read_text(project.root / path).split("\n")
    listing = {}
    for number, line in enumerate(lines):
        if (name := _STRING.search(line)) and (column := raw.column(name[2])):
            template = line[: name.start(2)] + COLUMN + line[name.end(2) :]
            listing[number] = column, template.rstrip(", ")
    if len(listing) < 2:
        return None
    # The list may begin or end with columns that the table lacks.
    first, last, start = min(listing), max(listing), listing[min(listing)][1].partition(COLUMN)[0]
    while first and lines[first - 1].startswith(start):
        first -= 1
    while lines[last + 1 :] and lines[last + 1].startswith(start):
        last += 1
    head, tail = ("\n".join(part) for part in (lines[:first], lines[last + 1 :]))
    head, tail = (as_template(part, raw, with_source=False) for part in (head, tail))
    return _ListingMacro(as_template(path, raw), head, list(listing.values()), tail)


def _new_macro(macros: Sequence[_ListingMacro], raw: Table, dialect: str) -> str:
    """Empty unless the others show how to list every column."""
    seen, lines = [pair for macro in macros for pair in macro.lines], []
    for column in sorted(top_level_columns(raw), key=lambda column: column.name.lower()):
        line = _line_for(column, seen)
        name = quote(column.name, dialect)
        if not (line and name.isidentifier()):
            return ""
        lines.append(line.replace(COLUMN, name))
    head, tail = shared(macro.head for macro in macros), shared(macro.tail for macro in macros)
    if not (names_table(head) and tail):
        return ""
    return "\n".join((filled(head, raw), ",\n".join(lines), filled(tail, raw).rstrip(), ""))


def _line_for(column: Column, seen: list[tuple[Column, str]]) -> str:
    """The line that goes with the column's type, and seldom with another.

    The commonest won't do: a column that held only NULL may have been loaded as any type.
    """
    everywhere = Counter(line for _, line in seen)
    of_kind = Counter(line for c, line in seen if kind_of(c.type) == kind_of(column.type))
    alike = Counter(line for c, line in seen if c.type == column.type) or of_kind
    if not alike:
        return majority(everywhere.elements()) or ""
    return max(alike, key=lambda line: alike[line] * of_kind[line] / everywhere[line])
