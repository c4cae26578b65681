"""CSV and JSON, which need no library."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import NoneType
from typing import Any

from ssev_dbt.core.result import value_text
from ssev_dbt.core.wording import is_number
from ssev_dbt.output.strict_json import to_json
from ssev_dbt.warehouse.batches import Batch, BatchColumn, unique_names

# A spreadsheet in some languages splits a line at `;`, and a formula could follow it.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_FORMULA = re.compile(r"[\t\r]|[\s\x00]*[-=+@＝＋－＠]")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?")
# In cells that each follow a NUL: the start of one that is empty or may be a formula.
_ODD_START = re.compile(r"\x00[-=+@＝＋－＠\s\x00]")
_BOOLEANS = {True: "true", False: "false", None: ""}


def write_csv(batches: Iterable[Batch], path: Path) -> None:
    """Works a column at a time: the csv module takes longer than a driver takes to fetch."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        for number, batch in enumerate(batches):
            if number == 0:
                file.write(",".join(_csv_cell(column.name) for column in batch.columns) + "\n")
            if batch.rows:
                columns = map(_csv_cells, batch.columns, batch.by_column())
                lines: Iterable[str] = map(",".join, zip(*columns, strict=True))
                if len(batch.columns) == 1:  # readers skip a blank line
                    lines = (line or '""' for line in lines)
                file.write("\n".join(lines) + "\n")


def write_json(batches: Iterable[Batch], path: Path) -> None:
    with path.open("w", encoding="ascii", newline="") as file:
        file.write("[")
        separator = "\n"
        for batch in batches:
            names = unique_names(batch.columns)
            for row in batch.rows:
                file.write(separator + to_json(dict(zip(names, row, strict=True))))
                separator = ",\n"
        file.write("\n]\n")


def cell_text(value: Any) -> str:
    """A value for a format that has no type for it. Lists and objects are JSON."""
    if isinstance(value, bool):
        return _BOOLEANS[value]
    return to_json(value) if isinstance(value, list | tuple | Mapping) else value_text(value)


def _csv_cells(column: BatchColumn, cells: Sequence[Any]) -> Iterable[str]:
    types = set(map(type, cells))
    has_nulls = NoneType in types
    types.discard(NoneType)
    if types == {bool}:
        return map(_BOOLEANS.__getitem__, cells)
    if types <= {int, float}:
        return ["" if it is None else repr(it) for it in cells] if has_nulls else map(repr, cells)
    if column.is_text or (types == {str} and _are_plain(cells, has_nulls)):
        return [cell or "" for cell in cells] if has_nulls else cells
    return map(_csv_cell, cells)


def _are_plain(cells: Sequence[Any], has_nulls: bool) -> bool:
    joined = "\0".join([cell for cell in cells if cell is not None] if has_nulls else cells)
    return not (_NEEDS_QUOTES.search(joined) or _ODD_START.search(f"\0{joined}\0"))


def _csv_cell(value: Any) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else cell_text(value)
    if _FORMULA.match(text) and not (is_number(value) or _PLAIN_NUMBER.fullmatch(text)):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if not text or _NEEDS_QUOTES.search(text) else text
