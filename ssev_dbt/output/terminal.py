"""Building blocks for terminal output. Outside text is never read as markup or escape codes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderableType, RenderResult
from rich.table import Column, Table
from rich.text import Text

from ssev_dbt.core.answer import Usage
from ssev_dbt.core.result import Result, Row
from ssev_dbt.core.wording import counted, is_number, printable
from ssev_dbt.output.cells import shown_cells
from ssev_dbt.output.charts.choice import amounts, chart_for
from ssev_dbt.output.charts.text import BAR_WIDTH, bars

TABLE_ROWS = 15
CELL_CHARS = 80
MIN_WRAP_WIDTH = 30  # a wider column may be wrapped to this width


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
    with_bars: bool = True,
) -> Table:
    """Shows the columns that fit, since a folded cell is harder to read than a missing one."""
    rows = rows[:most]
    table, room = plain_table(), console.width + 1
    cells: list[list[Text]] = []
    for position, name in enumerate(columns):
        values = [row[position] for row in rows]
        column = _cells(name, values)
        room -= 3 + min(MIN_WRAP_WIDTH, max(cell.cell_len for cell in (text(name), *column)))
        if cells and room < 0:
            break
        justify: JustifyMethod = "right" if any(map(is_number, values)) else "left"
        table.add_column(text(name), justify=justify, overflow="fold")
        cells.append(column)
    sizes = ((len(rows), total, "rows"), (len(cells), len(columns), "columns"))
    cut = [f"{shown} of {whole:,} {what}" for shown, whole, what in sizes if shown < whole]
    table.caption, table.caption_justify = f" {', '.join(cut)}" if cut else None, "left"
    chart = chart_for(Result(tuple(columns), tuple(rows), len(rows))) if with_bars else None
    if room > BAR_WIDTH + 3 and chart and (place := chart.measure) is not None:
        heading = text("" if place == len(cells) - 1 else columns[place], "dim")
        table.add_column(heading, style="cyan", no_wrap=True, overflow="crop")
        block = "#" if console.options.ascii_only else "█"
        cells.append([Text(bar) for bar in bars(amounts([row[place] for row in rows]), block)])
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


def _cells(name: str, values: Sequence[Any]) -> list[Text]:
    return [
        text(shown.replace("\r\n", " ").replace("\n", " "), "dim" if value is None else "")
        for value, shown in zip(values, shown_cells(name, values, CELL_CHARS), strict=True)
    ]
