"""Writes values as prompt text: exact, on one line, and within a budget."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate

from ssev_dbt.context.ddl import ALWAYS_NULL
from ssev_dbt.context.values.profile import TableProfile, ValueList
from ssev_dbt.context.words import split
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.result import value_text
from ssev_dbt.sql.dialects import literal

_CELL_LENGTH = 40
_SHORT_LIST, _LONG_LIST, _PARTIAL_LIST = 120, 600, 60  # in characters
_LONG_ROW = 160  # characters; a table whose rows are longer shows only one
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T][\d:.+Z-]+)?")
# The kinds of text, in order of priority when the budget is tight.
_CODES, _CATEGORY, _RANGE, _FIRST_ROW, _FULL_LIST, _LATER_ROW, _FEW_VALUES = range(7)
_CODE = re.compile(r"[A-Z\d_-]{1,6}|\w{1,2}")
_GENERATED_ID = re.compile(r"(?=.*\d)[\w-]{12,}")
_CODE_NAMES = frozenset(("code", "cd", "type", "status"))


@dataclass
class TableValues:
    notes: dict[str, str] = field(default_factory=dict)  # by column; the same for any question
    sample: str = ""  # SQL comment lines; the same for any question
    matches: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by column, as SQL literals


def describe(
    tables: Sequence[Table], profiles: Mapping[str, TableProfile], dialect: str, budget: int
) -> dict[str, TableValues]:
    """Notes and sample rows for each table, within `budget` characters in all."""
    texts = [
        (rank, table.id, column, text)
        for table in tables
        for rank, column, text in _ranked_texts(table, profiles[table.id], dialect)
    ]
    described = {table.id: TableValues() for table in tables}
    for rank, table_id, column, text in sorted(texts, key=lambda p: (p[0], len(p[3]))):
        values = described[table_id]
        if len(text) + 4 > budget or (rank == _LATER_ROW and not values.sample):
            continue
        budget -= len(text) + 4
        if column:
            values.notes[column] = text
        else:
            values.sample = f"{values.sample}\n{text}".lstrip()
    return described


@lru_cache(maxsize=4096)  # the same lists are described for question after question
def value_literal(value: str, dialect: str) -> str:
    return _one_line(literal(value, dialect))


def cell_text(cell: object) -> str:
    if isinstance(cell, bytes | bytearray | memoryview):
        return "<binary>"
    text = _one_line(value_text(cell, _CELL_LENGTH))
    return "'" + text.replace("'", "''") + "'" if isinstance(cell, str) else text


def _ranked_texts(
    table: Table, profile: TableProfile, dialect: str
) -> Iterator[tuple[int, str, str]]:
    """Each note or sample row: its priority, its column ("" for a row) and its text."""
    if profile.cells and not any(profile.cells.values()) and not profile.skipped:
        yield _CODES, "", "-- This table is empty."
    for column in table.columns:
        if column.name in profile.all_null:
            yield _CODES, column.name, ALWAYS_NULL
        elif number := profile.placeholders.get(column.name):
            apart = "is its only negative value" if number < 0 else "is far above its other values"
            yield _CODES, column.name, f"{number} {apart}, so it may stand for unknown"
        elif ends := profile.ranges.get(column.name):
            yield _RANGE, column.name, _range_note(*ends, profile.whole)
        elif (found := profile.lists.get(column.name)) and found.values:
            for rank, note in _list_note(column, found, dialect):
                yield rank, column.name, note
        elif (withheld := profile.withheld.get(column.name)) and not _is_id(column):
            form = f", of the form {withheld.form}" if len(withheld.form) > 1 else ""
            yield _FULL_LIST, column.name, f"values withheld{form}"
    names = [column.name for column in table.columns if column.name in profile.cells]
    names = [name for name in names if name not in profile.all_null]
    rows = zip(*(profile.cells[name] for name in names), strict=True)
    for number, row in enumerate(dict.fromkeys(rows)):
        line = f"-- {', '.join(row)}"
        if number == 0:
            yield _FIRST_ROW, "", f"-- Sample rows ({_one_line(', '.join(names))}):\n{line}"
        elif len(line) <= _LONG_ROW:
            yield _LATER_ROW, "", line


def _list_note(column: Column, found: ValueList, dialect: str) -> Iterator[tuple[int, str]]:
    if all(_ISO_DATE.fullmatch(value) for value in found.values):
        low, high = (value_literal(v, dialect) for v in (min(found.values), max(found.values)))
        yield _RANGE, _range_note(low, high, found.complete)
        return
    if found.complete and set(found.values) == set(column.accepted_values):
        return  # the DDL lists them already
    if _is_id(column) and all(map(_GENERATED_ID.fullmatch, found.values)):
        return  # a sample row shows the form, and one that a question names is looked up
    if found.complete and _fitting(found.values, _LONG_LIST) == found.values:
        listed = ", ".join(value_literal(value, dialect) for value in found.values)
        rank = _CATEGORY if len(listed) <= _SHORT_LIST else _FULL_LIST
        rank = rank if found.repeats else _FEW_VALUES
        yield _CODES if _holds_codes(column, found) else rank, f"all values: {listed}"
        return
    # A few rare values tell no more than the sample rows do.
    shown = _fitting(found.values, _SHORT_LIST if found.repeats else _PARTIAL_LIST)
    literals = [value_literal(value, dialect) for value in shown]
    size = f"{found.distinct}" if found.complete else f"at least {found.distinct}"
    note = f"partial list, {len(literals)} of {size} values: {', '.join(literals)}, ..."
    yield _FULL_LIST if found.repeats else _FEW_VALUES, note


def _is_id(column: Column) -> bool:
    return split(column.name)[-1:] == ["id"]


def _holds_codes(column: Column, found: ValueList) -> bool:
    """A model can guess `cancelled`, but not `PH`. A lookup table has each code only once."""
    if _CODE_NAMES.intersection(split(column.name)[-1:]):
        return True
    return all(_CODE.fullmatch(value) and not value.isdecimal() for value in found.values)


def _fitting(values: tuple[str, ...], room: int) -> tuple[str, ...]:
    """The first of them, and as many more as a list of that many characters holds."""
    ends = accumulate(len(value) + len("'', ") for value in values[: room // 4])
    return values[: max(1, sum(end <= room + 2 for end in ends))]


def _range_note(low: str, high: str, whole: bool) -> str:
    if whole and low == high:
        return f"all values: {low}"
    return f"from {low} to {high}" if whole else f"partial range: {low} to {high}, maybe wider"


def _one_line(text: str) -> str:
    """Shows line breaks and other unseen characters as escapes, so they can't end a comment."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return text.replace("```", "` ` `")  # nor a fenced block
