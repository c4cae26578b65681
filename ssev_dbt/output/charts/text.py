"""Draws a chart in characters, for a terminal or a Markdown file."""

import math
import threading
from collections.abc import Sequence
from datetime import datetime

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from ssev_dbt.output.charts.choice import Chart, time_format, time_ticks

BAR_WIDTH = 24
LINE_HEIGHT = 12
MAX_WIDTH = 90
_LABEL_WIDTH = 40
_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red", "white", "gray")
_MARKERS = "*o+x#@%="  # where there is no colour to tell the series apart
_FIGURE_LOCK = threading.Lock()  # plotext has one figure for the process


def bars(amounts: Sequence[float | None], block: str = "█") -> list[str]:
    """A bar for each amount. Negative ones run left from a common zero."""
    values = [amount or 0 for amount in amounts]
    low, high = min(0, *values), max(0, *values)
    unit = (high / BAR_WIDTH - low / BAR_WIDTH) or 1
    zero = math.ceil(-low / unit)
    lengths = (min(math.ceil(abs(value) / unit), BAR_WIDTH) for value in values)
    return [
        " " * (zero - length if value < 0 else zero) + block * length
        for value, length in zip(values, lengths, strict=True)
    ]


def bar_chart(chart: Chart) -> Text:
    labels = [" · ".join(filter(None, (point.x, point.series))) for point in chart.points]
    width = min(max(map(cell_len, labels)), _LABEL_WIDTH)
    digits = max(len(point.text) for point in chart.points)
    rows = zip(labels, chart.points, bars([point.y for point in chart.points]), strict=True)
    lines = (
        f"{set_cell_size(it, width)}  {p.text:>{digits}}  {bar}".rstrip() for it, p, bar in rows
    )
    return Text("\n".join([f"{chart.y_title} by {chart.x_title}", *lines]))


def line_chart(chart: Chart, width: int, coloured: bool) -> Text:
    """Of several measures it draws the first, as they share no scale."""
    import plotext

    series = chart.series if chart.series_title else chart.series[:1]
    points = [it for it in chart.points if it.series in series and it.y is not None]
    times, width = [point.x for point in chart.points], min(width, MAX_WIDTH)
    pattern = time_format(times)
    ticks = time_ticks(times, max(1, (width - 12) // (len(f"{times[0]:{pattern}}") + 6)))
    levels = _levels([point.y or 0 for point in points])
    heading = Text(f"{chart.y_title} by {chart.x_title}", "dim")
    legend = Text()
    with _FIGURE_LOCK:
        figure = plotext.figure
        figure.clear()
        plotext.terminal.limit(False, False)
        figure.theme("colorless")
        figure.plot_size(width, LINE_HEIGHT)
        for name, colour, mark in zip(series, _COLOURS, _MARKERS, strict=False):
            symbol = "braille" if coloured or len(series) == 1 else mark
            if own := [point for point in points if point.series == name]:
                xs, ys = [_seconds(it.x) for it in own], [it.y for it in own]
                marker = plotext.marker(symbol, pixel=colour)
                figure.draw(figure.signal(xs, ys, marker=marker).lines())
            if chart.series_title:
                legend.append("■" if coloured else mark, colour.replace("gray", "bright_black"))
                legend.append(f" {name[:_LABEL_WIDTH]}  ")
        figure.ruler("x").ticks(list(map(_seconds, ticks)), [f"{it:{pattern}}" for it in ticks])
        figure.ruler("y").lim(levels[0], levels[-1])
        figure.ruler("y").ticks(levels, [f"{level:,.15g}" for level in levels])
        drawn = Text.from_ansi(figure.build().string().rstrip("\n"))
    lines = [heading, *drawn.split(), *([legend] if legend else [])]
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


def _levels(amounts: Sequence[float]) -> list[float]:
    """Round numbers for the y axis, which takes in zero."""
    low, high = min(0, *amounts), max(0, *amounts)
    least = (high / 4 - low / 4) or 1
    power = 10 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= least)
    first = math.floor(low / step)
    return [step * n for n in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _seconds(time: datetime) -> float:
    return (time - datetime.min).total_seconds()
