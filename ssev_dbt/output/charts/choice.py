"""Chooses a chart from a result's shape, or none where a chart would mislead."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from ssev_dbt.core.result import Result, value_text
from ssev_dbt.core.wording import is_number, printable, words
from ssev_dbt.output.cells import is_label, shown_cells

MAX_BARS = 25
MAX_SERIES = 8
MAX_MEASURES = 4
MAX_COLUMNS = 7  # more make a listing, which no one chart sums up
_PERIOD = re.compile(r"([12]\d{3})(?:[-/](\d\d)|[- ]?Q([1-4])|-?W(\d\d))?")


class Point(NamedTuple):
    x: Any  # a label for a bar, a datetime for a line, a number for a scatter
    y: float | None
    series: str = ""
    text: str = ""  # y, as a table shows it


@dataclass(frozen=True)
class Chart:
    kind: Literal["bar", "line", "scatter"]
    x_title: str
    y_title: str
    points: Sequence[Point]
    series_title: str = ""  # empty where each series is a measure, with a scale of its own
    note: str = ""  # what was left out
    measure: int | None = None  # the place of the column that is drawn, if it is only one

    @property
    def series(self) -> list[str]:
        return list(dict.fromkeys(point.series for point in self.points))


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    place: int
    cells: Sequence[Any]

    @cached_property
    def numbers(self) -> list[float | None]:
        return amounts(self.cells)

    @cached_property
    def labels(self) -> list[str]:
        days = (it.date() if _is_midnight(it) else it for it in self.cells)
        return [" ".join(printable(value_text(it)).split()) or "''" for it in days]

    def points(self, xs: Sequence[Any], series: Sequence[str] = ()) -> list[Point]:
        # Two decimals are enough beside a bar, or three digits of a fraction.
        largest = max(abs(number or 0) for number in self.numbers)
        decimals = max(2, 2 - math.floor(math.log10(largest or 1)))
        texts = shown_cells(self.name, self.cells, most_decimals=decimals)
        return list(map(Point, xs, self.numbers, series or [""] * len(xs), texts))


def amounts(cells: Sequence[Any]) -> list[float | None]:
    """None for NULL, and for a number that no axis can hold."""
    floats = (math.nan if cell is None else float(Decimal(cell)) for cell in cells)
    return [number if abs(number) < 1e300 else None for number in floats]


def chart_for(result: Result) -> Chart | None:
    if len(result.rows) < 2 or not 2 <= len(result.columns) <= MAX_COLUMNS:
        return None
    names = map(printable, result.columns)
    columns = list(map(_Column, names, range(len(result.columns)), zip(*result.rows, strict=True)))
    measures = [column for column in columns if _is_measure(column)]
    labels = [it for it in columns if it not in measures and len(set(it.labels)) > 1]
    if not labels and len(measures) > 1 and _is_bucket(measures[0]):
        labels = [measures.pop(0)]
    if not measures:
        return None
    ranked = next((measure for measure in reversed(measures) if _is_sorted(measure.numbers)), None)
    if not result.complete:  # only the top of a ranking is sure to be among the rows held
        is_ranking = labels and not _is_sorted(_time_axis(labels)[1])
        return _bars(labels, ranked, result.row_count, True) if is_ranking and ranked else None
    return (
        _lines(labels, measures, is_ranked=bool(ranked))
        or (labels and _bars(labels, ranked or measures[-1], result.row_count, bool(ranked)))
        or _scatter(measures)
    )


def _lines(labels: list[_Column], measures: list[_Column], is_ranked: bool) -> Chart | None:
    axis, times = _time_axis(labels)
    dated = [time for time in times if time]
    if len(set(dated)) < 3:
        return None
    if is_ranked and not _is_sorted(dated):  # the best months, say
        return None
    x_title, others = ", ".join(it.name for it in axis), [it for it in labels if it not in axis]
    notes = [f"Rows with no {x_title} are left out."] if len(dated) < len(times) else []
    if len(set(dated)) == len(dated):
        if any(len(set(it.labels)) == len(times) and not any(_times(it)) for it in others):
            return None  # each row is a thing with a date, and no period
        drawn, series_title = measures[:MAX_MEASURES], ""
        points = [p for it in drawn for p in it.points(times, [it.name] * len(times))]
    else:
        keys = [(it, list(zip(times, it.labels, strict=True))) for it in _text_first(others)]
        by = next((it for it, pairs in keys if len(set(pairs)) == len(pairs)), None)
        if by is None or len(set(by.labels)) * 2 > len(times):
            return None
        drawn, series_title = measures[-1:], by.name
        points = drawn[0].points(times, by.labels)
        sizes = defaultdict[str, float](float)
        for point in points:
            sizes[point.series] += abs(point.y or 0)
        if len(sizes) > MAX_SERIES:
            notes.append(f"The {MAX_SERIES} largest of {len(sizes):,} by {by.name}.")
        largest = sorted(sizes, key=lambda name: -sizes[name])[:MAX_SERIES]
        points = [point for point in points if point.series in largest]
    points = sorted((point for point in points if point.x), key=lambda point: point.x)
    measure = drawn[0].place if len(drawn) == 1 else None
    return Chart("line", x_title, drawn[0].name, points, series_title, " ".join(notes), measure)


def _bars(labels: list[_Column], measure: _Column, total: int, is_ranked: bool) -> Chart | None:
    count, labels = len(measure.cells), _text_first(labels)
    # Namesakes need their id beside them, but a name that is mostly unique is still the label.
    used = [it for it in labels[:1] if len(set(it.labels)) == count] or labels[:2]
    keys = list(zip(*(it.labels for it in used), strict=True))
    if len(set(keys)) < count:
        return None
    x_title = ", ".join(it.name for it in used)
    is_grid = len(used) == 2 and all(len(set(it.labels)) * 1.5 <= count for it in used)
    if is_grid and count == total <= 2 * MAX_BARS and len(set(used[1].labels)) <= MAX_SERIES:
        points = measure.points(used[0].labels, used[1].labels)
        return Chart("bar", used[0].name, measure.name, points, used[1].name, "", measure.place)
    points, note = measure.points([" · ".join(key) for key in keys]), ""
    if total > MAX_BARS:
        if not is_ranked:
            points.sort(key=lambda point: -abs(point.y or 0))
        note = f"The {'first' if is_ranked else 'largest'} {MAX_BARS} of {total:,} rows."
    return Chart("bar", x_title, measure.name, points[:MAX_BARS], "", note, measure.place)


def _scatter(measures: list[_Column]) -> Chart | None:
    if len(measures) < 2:
        return None
    x, y = measures[:2]
    points = [it for it in y.points(x.numbers) if it.x is not None and it.y is not None]
    return Chart("scatter", x.name, y.name, points) if len(points) > 2 else None


def _is_measure(column: _Column) -> bool:
    return (
        all(cell is None or is_number(cell) for cell in column.cells)
        and any(number is not None for number in column.numbers)
        and not is_label(column.name, column.cells)
    )


def _is_bucket(column: _Column) -> bool:
    """A few whole numbers with a row each, such as a rating."""
    cells = column.cells
    return all(isinstance(it, int) for it in cells) and len(set(cells)) == len(cells) <= MAX_BARS


def _is_sorted(values: Sequence[Any]) -> bool:
    present = [value for value in values if value is not None]
    return len(set(present)) > 1 and sorted(present) in (present, present[::-1])


def _text_first(labels: list[_Column]) -> list[_Column]:
    return sorted(labels, key=lambda it: not any(isinstance(cell, str) for cell in it.cells))


def _time_axis(labels: list[_Column]) -> tuple[list[_Column], list[datetime | None]]:
    """The columns that give each row's time: one, or a year with a month or a quarter."""
    found = [(column, times) for column in labels if any(times := _times(column))]
    if not found:
        return [], []
    column, times = max(found, key=lambda pair: len(set(pair[1])))
    for part in labels if all(is_number(cell) for cell in column.cells) else ():
        months = 1 if "month" in words(part.name) else 3 if "quarter" in words(part.name) else 0
        if months and all(is_number(it) and 1 <= it * months <= 12 for it in part.cells):
            starts = (int(cell - 1) * months + 1 for cell in part.cells)
            pairs = zip(times, starts, strict=True)
            return [column, part], [time and time.replace(month=month) for time, month in pairs]
    return [column], times


def _times(column: _Column) -> list[datetime | None]:
    """Empty unless every cell is a time or NULL."""
    is_year = not {"year", "yr", "fy", "y"}.isdisjoint(words(column.name))
    times = []
    for cell in column.cells:
        times.append(None if cell is None else _time(cell, is_year))
        if cell is not None and times[-1] is None:
            return []
    return times


def _time(cell: Any, is_year: bool) -> datetime | None:
    text = str(int(cell)) if is_year and is_number(cell) and 0 < cell < 3000 else cell
    if isinstance(cell, date):
        text = cell.isoformat()
    with suppress(ValueError, TypeError):
        if not (period := _PERIOD.fullmatch(text)):
            return datetime.fromisoformat(text).replace(tzinfo=None) if text[4:5] == "-" else None
        year, month, quarter, week = (int(part or 0) for part in period.groups())
        if week:
            return datetime.fromisocalendar(year, week, 1)
        if month or quarter or is_year:
            return datetime(year, month or max(3 * quarter - 2, 1), 1)
    return None


def _is_midnight(value: Any) -> bool:
    return isinstance(value, datetime) and value.time() == datetime.min.time()


def time_format(times: Sequence[datetime]) -> str:
    """The shortest `strftime` pattern that tells these times apart."""
    if not all(map(_is_midnight, times)):
        return "%Y-%m-%d %H:%M"
    if any(time.day != 1 for time in times):
        return "%Y-%m-%d"
    return "%Y-%m" if any(time.month != 1 for time in times) else "%Y"


def time_ticks(times: Sequence[datetime], most: int) -> list[datetime]:
    """Some of the times themselves, so that no tick falls between two periods."""
    times = sorted(set(times))
    gap = (times[-1] - times[0]) / most
    for unit in ("%Y", "%Y%m", "%Y%m%d"):  # the first time of each year, month or day reads best
        starts = [b for a, b in pairwise(times) if a.strftime(unit) != b.strftime(unit)]
        if 3 <= len(starts) < len(times) - 1:
            times = (
                starts if times[0].day > 1 or starts[0] - times[0] < gap / 4 else times[:1] + starts
            )
            break
    ticks = times[:1]
    for time in times:
        if time - ticks[-1] >= gap and time > ticks[-1]:
            ticks.append(time)
    return ticks
