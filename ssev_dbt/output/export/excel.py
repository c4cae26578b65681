"""An Excel workbook of one sheet. A value that Excel would change is written as text."""

import tempfile
from collections.abc import Iterable
from datetime import date, datetime, time, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any

import xlsxwriter

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.result import is_finite
from ssev_dbt.core.wording import is_number
from ssev_dbt.output.export.text import cell_text
from ssev_dbt.warehouse.batches import Batch

MAX_CELL_CHARS = 32_767
_DIGITS = 15  # that Excel keeps of a number
_FIRST_DAY = date(1900, 3, 1)  # before it, Excel's calendar is wrong or missing
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}
_WIDTHS = 8, 60


def write_xlsx(batches: Iterable[Batch], path: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".ssev-", dir=path.parent) as spool:
        options = {"constant_memory": True, "tmpdir": spool, "use_zip64": True}
        book = xlsxwriter.Workbook(path, options)
        sheet = _Sheet(book)
        try:
            for batch in batches:
                sheet.add(batch)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError
        finally:
            sheet.close()


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._sheet = book.add_worksheet("Result")
        self._bold = book.add_format({"bold": True})
        self._formats = {
            kind: book.add_format({"num_format": pattern})
            for kind, pattern in _TIME_FORMATS.items()
        }
        self._row = 0

    def add(self, batch: Batch) -> None:
        if not self._row:
            self._add_header(batch)
        for row in batch.rows:
            self._row += 1
            for place, value in enumerate(row):
                if value is not None:
                    self._write(place, value)
        self._sheet.autofilter(0, 0, self._row, len(batch.columns) - 1)

    def close(self) -> None:
        self._sheet.row_data_fh.close()  # left open by a failure, and Windows won't delete it so

    def _add_header(self, batch: Batch) -> None:
        self._sheet.freeze_panes(1, 0)
        for place, column in enumerate(batch.columns):
            texts = [column.name, *(cell_text(row[place]) for row in batch.rows[:200])]
            width = min(max(_WIDTHS[0], *map(len, texts)) + 3, _WIDTHS[1])
            self._sheet.set_column(place, place, width)
            self._write_text(place, column.name, self._bold)

    def _write(self, place: int, value: Any) -> None:
        if isinstance(value, bool):
            self._sheet.write_boolean(self._row, place, value)
        elif is_number(value) and _fits(value):
            self._sheet.write_number(self._row, place, float(value))
        elif (moment := _excel_time(value)) is not None:
            kind = next(kind for kind in _TIME_FORMATS if isinstance(moment, kind))
            self._sheet.write_datetime(self._row, place, moment, self._formats[kind])
        else:
            self._write_text(place, cell_text(value))

    def _write_text(self, place: int, text: str, *style: Any) -> None:
        if len(text) > MAX_CELL_CHARS:
            raise UsageError(
                f"Row {self._row:,} has {len(text):,} characters in column {place + 1}, "
                f"and an Excel cell holds {MAX_CELL_CHARS:,}.",
                "Use .csv or .parquet.",
            )
        text = text.encode(errors="replace").decode()
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy this into the sheet as XML, unless it comes in pieces.
            self._sheet.write_rich_string(self._row, place, text[0], text[1], text[2:], *style)
        else:
            self._sheet.write_string(self._row, place, text, *style)


def _fits(number: int | float | Decimal) -> bool:
    """Digits may be lost only from a long fraction, such as an average's."""
    if isinstance(number, float) or not is_finite(number):
        return is_finite(number)
    return abs(number) < 10 ** (_DIGITS - 2) or (
        abs(number) < 10**_DIGITS and Decimal(f"{float(number):.{_DIGITS}g}") == number
    )


def _excel_time(value: Any) -> date | time | None:
    """Excel has no time zones, so a timestamp that has one is given in UTC."""
    if isinstance(value, datetime):
        if value.date() < _FIRST_DAY or value.date() == date.max:
            return None
        return value.astimezone(timezone.utc).replace(tzinfo=None) if value.tzinfo else value
    if isinstance(value, date):
        return value if value >= _FIRST_DAY else None
    return value if isinstance(value, time) and not value.tzinfo else None
