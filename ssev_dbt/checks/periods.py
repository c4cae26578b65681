"""The dates in a query: the parts and periods that it takes of them, and the range it keeps."""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import CheckContext
from ssev_dbt.checks.lineage import definitions
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.sql.blocks import Block, conjuncts, with_filter
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import quote, quote_short, traits

DAY = timedelta(days=1)
MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
MIRRORED: dict[type[exp.Expr], type[exp.Expr]] = {
    exp.LTE: exp.GTE,
    exp.GTE: exp.LTE,
    exp.LT: exp.GT,
    exp.GT: exp.LT,
    exp.EQ: exp.EQ,
}
DURATIONS = (exp.Sub, exp.DateDiff, exp.DatetimeDiff, exp.TimestampDiff)
_EPOCH = date(1970, 1, 1)
_CONVERSIONS = (
    *(exp.Paren, exp.Cast, exp.Date, exp.Timestamp, exp.Datetime),
    *(exp.TsOrDsToDate, exp.TsOrDsToTimestamp, exp.StrToDate),
)
_PARTS: dict[type[exp.Expr], str] = {
    exp.Year: "year",
    exp.Quarter: "quarter",
    exp.Month: "month",
    exp.Monthname: "month",
    exp.Week: "week",
    exp.WeekOfYear: "week",
    exp.Day: "day",
    exp.DayOfMonth: "day",
    exp.DayOfYear: "doy",
    exp.DayOfWeek: "dow",
}
_FORMATS = {
    "year": r"%[YyG]|(?i:yy)",
    "month": r"%-?[mbB]|(?i:\bmon|mm)",
    "week": r"%[WUV]|[IW]W",
    "day": r"%-?[dej]|(?i:dd)",
    "dow": r"%w",
}
_SQLITE_FORMATS = {"year": "%Y", "month": "%m"}
_USUAL_GAPS = 3  # a silence this many times the usual one is no longer chance


def unconverted(value: exp.Expr) -> exp.Expr:
    while isinstance(value, _CONVERSIONS) and value.this:
        value = value.this
    return value


def literal_day(value: exp.Expr, time: str = "") -> date | None:
    """The date that a constant gives. `time` is a pattern for what may follow it."""
    value = unconverted(value)
    if not (value.is_string and re.fullmatch(rf"\d{{4}}-\d\d-\d\d{time}", value.name)):
        return None
    try:
        return date.fromisoformat(value.name[:10])
    except ValueError:
        return None


def parts_taken(value: exp.Expr) -> tuple[set[str], exp.Expr] | None:
    """The parts that an expression extracts or prints, such as "month", and of which date."""
    value = unconverted(value)
    if type(value) in _PARTS:
        return {_PARTS[type(value)]}, unconverted(value.this)
    if isinstance(value, exp.Extract):
        return {value.name.lower()}, unconverted(value.expression)
    if isinstance(value, exp.Anonymous) and value.name.lower() in ("date_part", "datepart"):
        return {value.expressions[0].name.lower()}, unconverted(value.expressions[-1])
    if isinstance(value, exp.TimeToStr | exp.ToChar):
        text = value.text("format")
        parts = {part for part, pattern in _FORMATS.items() if re.search(pattern, text)}
        return parts, unconverted(value.this)
    return None


def period_taken(value: exp.Expr) -> tuple[str, exp.Expr] | None:
    """The unit that an expression cuts a date down to, such as "month", and that date."""
    inner = unconverted(value)
    if isinstance(inner, exp.DateTrunc | exp.TimestampTrunc | exp.DatetimeTrunc):
        unit = inner.text("unit").lower()
        return (unit, unconverted(inner.this)) if unit in (*MONTHS_IN, "week", "day") else None
    if taken := parts_taken(inner):
        units = ("year", "month", "day")[: len(taken[0])]
        return (units[-1], taken[1]) if units and taken[0] == set(units) else None
    is_date = isinstance(value, exp.Date | exp.TsOrDsToDate)
    is_date |= isinstance(value, exp.Cast) and value.to.is_type(exp.DataType.Type.DATE)
    return ("day", inner) if is_date else None


def part_of(part: str, value: exp.Expr, dialect: str) -> exp.Expr:
    """The year or the month of a date, as a number."""
    if traits(dialect).enforces_types:
        return exp.Extract(this=exp.var(part), expression=value.copy())
    text = exp.TimeToStr(this=value.copy(), format=exp.Literal.string(_SQLITE_FORMATS[part]))
    return exp.cast(text, "int")


def day_number(value: exp.Expr) -> exp.Expr:
    """A date as a count of days, which a probe can return. `numbered_day` reads it."""
    start = exp.cast(exp.Literal.string(str(_EPOCH)), "date")
    return exp.DateDiff(this=exp.cast(value, "date"), expression=start, unit=exp.var("DAY"))


def numbered_day(number: int) -> date:
    return _EPOCH + timedelta(days=number)


def period_round(day: date, unit: str) -> tuple[date, date]:
    """The first and the last day of the period that holds a day. Weeks start on Monday."""
    if unit in MONTHS_IN:
        first = day.month - (day.month - 1) % MONTHS_IN[unit]
        last = first + MONTHS_IN[unit] - 1
        return date(day.year, first, 1), date(day.year, last, monthrange(day.year, last)[1])
    start = day - day.weekday() * DAY if unit == "week" else day
    return start, start + 6 * DAY if unit == "week" else day


@dataclass(frozen=True)
class Coverage:
    """The days that a table's date column holds."""

    first: date
    last: date
    days: int

    @staticmethod
    def probe(table: Table, column: Column, dialect: str) -> str:
        """It is the same for every query of the table, so they share it."""
        day = exp.var(quote(column.name, dialect))
        ends = (day_number(end(this=day.copy())).sql(dialect) for end in (exp.Min, exp.Max))
        days = f"count(distinct {exp.cast(day, 'date').sql(dialect)})"
        return f"select {', '.join(ends)}, {days} from {quote_short(table.name, dialect)}"

    @classmethod
    def read(cls, counts: Sequence[int]) -> "Coverage":
        return cls(numbered_day(counts[0]), numbered_day(counts[1]), counts[2])

    def is_silence(self, missing: timedelta) -> bool:
        """Whether so long with no row is more than the usual gap between rows explains."""
        usual = (self.last - self.first).days / max(self.days - 1, 1)
        if self.first.day == self.last.day == 1 and 28 <= usual <= 31:  # a row for each month
            return missing.days >= 31
        return self.days > 1 and missing.days > _USUAL_GAPS * usual


@dataclass
class DateRange:
    """The days of one column that a condition, or a block's filters, keep."""

    table: Table
    column: Column
    node: exp.Expr
    first: date | None = None
    last: date | None = None  # included
    is_exact: bool = True  # False where another condition on the column was not understood

    @property
    def label(self) -> str:
        return f"{self.table.name}.{self.column.name}".lower()

    def narrow(self, first: date | None, last: date | None) -> None:
        self.first = max(filter(None, (self.first, first)), default=None)
        self.last = min(filter(None, (self.last, last)), default=None)


def stored_date(
    context: CheckContext, block: Block, value: exp.Expr
) -> tuple[Table, Column] | None:
    """The table's date column that a value is."""
    (inner, *others) = definitions(context, block, unconverted(value))
    stored = inner.block.origin(unconverted(inner.value))
    return stored if stored and not others and kind_of(stored[1].type) == "time" else None


def date_ranges(
    context: CheckContext, block: Block, conditions: Sequence[exp.Expr]
) -> list[DateRange]:
    """One for each date column that conditions, which must all hold, speak of."""
    ranges: dict[tuple[str, str], DateRange] = {}
    within_year: list[tuple[DateRange, str, int]] = []
    for condition in conditions:
        understood = []
        for value, kind, bound in comparisons(condition):
            inner = definitions(context, block, value)[0]
            taken, period = parts_taken(inner.value), period_taken(inner.value)
            dated = (period or taken or (None, inner.value))[1]
            if not (stored := stored_date(context, inner.block, dated)):
                continue
            key = stored[0].id, stored[1].name
            kept = ranges.setdefault(key, DateRange(*stored, condition))
            if days := _days_kept(period[0] if period else "" if not taken else None, kind, bound):
                kept.narrow(*days)
                understood.append(kept)
            elif taken and kind is exp.EQ and bound.name.isdigit() and taken[0] < MONTHS_IN.keys():
                within_year.append((kept, min(taken[0]), int(bound.name)))
                understood.append(kept)
            else:
                kept.is_exact = False
        for column in () if understood else condition.find_all(exp.Column):
            if stored := stored_date(context, block, column):
                key = stored[0].id, stored[1].name
                ranges.setdefault(key, DateRange(*stored, condition)).is_exact = False
    for kept, unit, number in within_year:
        month = (number - 1) * MONTHS_IN[unit] + 1
        if kept.first and kept.last and kept.first.year == kept.last.year and 0 < month <= 12:
            kept.narrow(*period_round(date(kept.first.year, month, 1), unit))
        else:
            kept.is_exact = False
    return list(ranges.values())


def aggregate_conditions(block: Block) -> Iterator[list[exp.Expr]]:
    """The conditions of each aggregate that takes only some rows."""
    for call in block.aggregates:
        holder = with_filter(call)
        for test in find_all_in_scope(holder, exp.If, exp.Where, exp.CountIf):
            yield conjuncts(test.this)


def comparisons(test: exp.Expr) -> Iterator[tuple[exp.Expr, type[exp.Expr], exp.Expr]]:
    """A test as what is compared, how, and with which bound that reads no column."""
    sides: list[tuple[exp.Expr, type[exp.Expr], exp.Expr]] = []
    if isinstance(test, exp.Between):
        sides = [(test.this, exp.GTE, test.args["low"]), (test.this, exp.LTE, test.args["high"])]
    elif type(test) in MIRRORED:
        sides = [
            (test.this, type(test), test.expression),
            (test.expression, MIRRORED[type(test)], test.this),
        ]
    return (side for side in sides if side[0].find(exp.Column) and not side[2].find(exp.Column))


def _days_kept(
    unit: str | None, kind: type[exp.Expr], bound: exp.Expr
) -> tuple[date | None, date | None] | None:
    """`unit` is that of the period compared, empty for the date itself, and None for neither."""
    text = unconverted(bound).name
    if unit and re.fullmatch(r"\d{4}(-\d\d)?", text):
        bound = exp.Literal.string(f"{text}-01-01"[:10])
    day = literal_day(bound, r"([ T].*)?")
    if unit is None or not day or not date.min.year < day.year < date.max.year:
        return None
    first, last = period_round(day, unit or "day")
    if kind is exp.LT:
        is_later = first < day or bool(re.search("[1-9]", text[10:19]))
        return None, last if is_later else first - DAY
    if kind is exp.GT:
        return last + DAY, None
    return (None if kind is exp.LTE else first), (None if kind is exp.GTE else last)
