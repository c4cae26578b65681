"""Building blocks for terminal output. Outside text is never read as markup or escape codes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderableType, RenderResult
from rich.table import Column, Table
from rich.text import Text

from ssev_dbt.core.answer import Usage
from ssev_dbt.core.result import Row, value_text
from ssev_dbt.core.wording import counted, is_number, printable

TABLE_ROWS = 15
CELL_CHARS = 80
MIN_WRAP_WIDTH = 30  # a wider column may be wrapped to this width
MAX_DECIMALS = 6
BAR_WIDTH = 24


def text(value: str, style: str = "") -> Text:
    return Text(printable(value), style)


def print_code(console: Console, code: str, language: str = "sql") -> None:
    """Never wrapped or padded, so that it can be copied."""
    shown = text(code)
    if console.is_terminal:
        from rich.syntax import Syntax

        syntax = Syntax("", language, theme="ansi_dark", background_color="default")
        shown = syntax.highlight(shown.plain)
        shown.rstrip()
    console.print(shown, soft_wrap=True)


def labelled(sections: Iterable[tuple[str, Iterable[str], str]]) -> RenderableType:
    """Lines under a hanging label, from (label, lines, the label's style)."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for label, lines, style in sections:
        for position, line in enumerate(lines):
            grid.add_row(text("" if position else label, style), text(line))
    return _Unpadded(grid)


@dataclass
class _Unpadded:
    """A table without the trailing spaces that rich adds, for logs and pipes."""

    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in console.render_lines(self.table, options, pad=False):
            joined = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            joined.rstrip()
            yield joined


def plain_table(*headers: str) -> Table:
    return Table(
        *(Column(text(header)) for header in headers), box=box.SIMPLE_HEAD, show_edge=False
    )


def result_table(
    console: Console,
    columns: Sequence[str],
    rows: Sequence[Row],
    total: int,
    most: int = TABLE_ROWS,
) -> Table:
    """Shows the columns that fit, since a folded cell is harder to read than a missing one."""
    rows = rows[:most]
    table, room = plain_table(), console.width + 1
    cells: list[list[Text]] = []
    for position, name in enumerate(columns):
        values = [row[position] for row in rows]
        column = _cells(values)
        room -= 3 + min(MIN_WRAP_WIDTH, max(cell.cell_len for cell in (text(name), *column)))
        if cells and room < 0:
            break
        justify: JustifyMethod = "right" if any(map(is_number, values)) else "left"
        table.add_column(text(name), justify=justify, overflow="fold")
        cells.append(column)
    sizes = ((len(rows), total, "rows"), (len(cells), len(columns), "columns"))
    cut = [f"{shown} of {whole:,} {what}" for shown, whole, what in sizes if shown < whole]
    table.caption, table.caption_justify = f" {', '.join(cut)}" if cut else None, "left"
    if room > BAR_WIDTH and (bars := _bars(rows, "#" if console.options.ascii_only else "█")):
        table.add_column(style="cyan", no_wrap=True, overflow="crop")
        cells.append([Text(bar) for bar in bars])
    for row in zip(*cells, strict=True):
        table.add_row(*row)
    return table


def cost(usage: Usage) -> Text:
    parts = [
        counted(usage.calls, "model call"),
        counted(usage.prompt_tokens + usage.completion_tokens, "token")
        + (f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""),
        counted(usage.queries, "query", "queries"),
    ]
    if usage.bytes_scanned is not None:
        from rich.filesize import decimal

        parts.append(f"{decimal(usage.bytes_scanned)} scanned")
    return text(", ".join([*parts, f"{usage.seconds:.1f} s"]), "dim")


def _cells(values: Sequence[Any]) -> list[Text]:
    """Floats are rounded to the same number of decimals, so that they line up."""
    floats = [value for value in values if isinstance(value, float) and 1e-4 < abs(value) < 1e15]
    decimals = (len(f"{value:.15g}".partition(".")[2]) for value in floats)
    places = min(MAX_DECIMALS, max(decimals, default=0))

    def cell(value: Any) -> Text:
        if value is None:
            return Text("NULL", "dim")
        lines_up = isinstance(value, float) and (value in floats or not value)
        shown = f"{value + 0.0:.{places}f}" if lines_up else value_text(value, CELL_CHARS)
        return text(shown.replace("\r\n", " ").replace("\n", " "))

    return [cell(value) for value in values]


def _bars(rows: Sequence[Row], block: str) -> list[str]:
    """A bar for each row if the result is labels and then one measure. Otherwise empty."""
    if len(rows) < 2 or not 2 <= len(rows[0]) <= 3:
        return []
    if len(rows[0]) == 3 and any(is_number(row[1]) for row in rows):
        return []
    cells = [row[-1] or 0 for row in rows]
    if not all(is_number(cell) and math.isfinite(Decimal(cell)) and cell >= 0 for cell in cells):
        return []
    top = float(max(cells))
    return [block * math.ceil(float(cell) / top * BAR_WIDTH) for cell in cells] if top else []
