"""Date arithmetic and date parts that differ between engines."""

import datetime
import re

from sqlglot import exp

from ssev_dbt.sql.dialects import MYSQL, POSTGRES
from ssev_dbt.sql.transpile.transpilation import (
    TSQL,
    Transpilation,
    is_fraction,
    is_time,
    is_untyped,
    is_whole,
)

_DATES_ARE_NUMBERS = (*POSTGRES, "duckdb", "snowflake", "oracle")
_SUMS_ARE_TIMESTAMPS = (*POSTGRES, "duckdb")
_WEEKS_START_ON_SUNDAY = ("bigquery", "tsql", *MYSQL)
_COUNTS_WHOLE_UNITS = ("bigquery", *MYSQL)
_TIMES_ARE_DAYS = ("oracle", "redshift", *TSQL)
_HAS_DOW = (*POSTGRES, "duckdb", "snowflake")
_SMALL_PARTS = {"MILLISECOND": 1000, "MICROSECOND": 1_000_000}
_SPLIT_SECONDS = ("postgres", "oracle")
_SECONDS_A_DAY = 86400
_MONTHS_IN = {"YEAR": 12, "QUARTER": 3, "MONTH": 1}


def arithmetic(node: exp.Add | exp.Sub, way: Transpilation) -> exp.Expr | None:
    left, right = node.this, node.expression
    if way.source in _TIMES_ARE_DAYS and (days := _fractional_days(node, way)):
        return days
    is_days = is_time(right) or is_whole(right)
    if left.is_type("date") and way.source in (*MYSQL, "sqlite") and is_days:
        way.doubt("date arithmetic", node, f"{way.source} works on the date's digits, not on days.")
    elif left.is_type("date") and right.is_type("date") and way.leaves("bigquery"):
        way.doubt("date arithmetic", node, "In bigquery this gives an interval.")
    if left.is_type("date") and way.leaves(*_DATES_ARE_NUMBERS):
        detail = f"{way.target} does not count days with + and -."
        if isinstance(node, exp.Sub) and right.is_type("date"):
            way.mended("date arithmetic", node, detail)
            return exp.DateDiff(this=left, expression=right, unit=exp.var("DAY"))
        if is_whole(right):
            way.mended("date arithmetic", node, detail)
            days = exp.Neg(this=exp.paren(right)) if isinstance(node, exp.Sub) else right
            return exp.DateAdd(this=left, expression=days, unit=exp.var("DAY"))
    are_times = is_time(left) and is_time(right)
    if are_times and not left.is_type("date") and way.leaves(*_SUMS_ARE_TIMESTAMPS):
        way.doubt("date arithmetic", node, f"In {way.source} this gives an interval.")
    return None


def _fractional_days(node: exp.Add | exp.Sub, way: Transpilation) -> exp.Expr | None:
    """These engines count days with + and - on times as well as dates."""
    left, right = node.this, node.expression
    detail = f"{way.source} counts days, and parts of a day, with + and - on times."
    are_dates = left.is_type("date") and right.is_type("date")
    if is_time(left) and (is_fraction(right) or (is_whole(right) and not left.is_type("date"))):
        way.mended("date arithmetic", node, detail)
        count = right if is_whole(right) else exp.Round(this=exp.paren(right) * _SECONDS_A_DAY)
        if isinstance(node, exp.Sub):
            count = exp.Neg(this=exp.paren(count))
        start = exp.cast(left, "timestamp") if left.is_type("date") else left
        if is_whole(right):
            return exp.paren(exp.DateAdd(this=start, expression=count, unit=exp.var("DAY")))
        seconds = exp.cast(count, "bigint")
        return exp.paren(exp.DateAdd(this=start, expression=seconds, unit=exp.var("SECOND")))
    sides = left, right
    may_be_times = any(map(is_time, sides)) or all(map(is_untyped, sides))
    is_number = is_whole(right) or right.is_type("interval") or isinstance(right, exp.Interval)
    is_difference = isinstance(node, exp.Sub) and may_be_times and not (are_dates or is_number)
    if is_difference and way.source != "redshift":
        way.doubt("date arithmetic", node, f"{detail} Others give an interval.")
    return None


def whole_steps(node: exp.DateAdd, way: Transpilation) -> None:
    if not way.leaves(*TSQL):
        return
    if node.this.is_int:
        way.mended("date arithmetic", node, "SQL Server reads a number as days from 1900.")
        start = datetime.date(1900, 1, 1) + datetime.timedelta(days=node.this.to_py())
        node.set("this", exp.cast(exp.Literal.string(start.isoformat()), "timestamp"))
    if is_fraction(node.expression):
        way.mended("date arithmetic", node, "SQL Server's DATEADD drops the fraction of a step.")
        node.set("expression", exp.cast(exp.Trunc(this=node.expression), "int"))


def month_end(node: exp.TsOrDsAdd, way: Transpilation) -> None:
    if way.leaves("redshift") and _unit(node) == "MONTH":  # sqlglot reads both functions as one
        way.doubt(
            "adding months", node, "ADD_MONTHS keeps to a month's end. The port is DATEADD's."
        )


def day_of(node: exp.Anonymous, way: Transpilation) -> exp.Expr | None:
    is_trunc = node.name.upper() == "TRUNC" and len(node.expressions) == 1
    if not (is_trunc and way.leaves("oracle") and is_time(node.expressions[0])):
        return None
    node.type = exp.DataType.build("date")
    return exp.cast(node.expressions[0], "date")


def date_cast(node: exp.Cast, way: Transpilation) -> None:
    has_time = not (node.this.is_string or node.this.is_type("date"))
    if node.to.is_type("date") and has_time and (way.leaves("oracle") or way.enters("oracle")):
        way.doubt("cast to date", node, "Oracle's DATE keeps the time of day.")
    if node.to.this is exp.DataType.Type.SMALLDATETIME and way.leaves(*TSQL):
        way.doubt("cast to smalldatetime", node, "SQL Server rounds it to the minute.")


def time_of_day(node: exp.AddMonths | exp.LastDay | exp.NextDay, way: Transpilation) -> None:
    if way.leaves("oracle") and not node.this.is_type("date"):
        way.doubt("time of day", node, "Oracle keeps it, and the port may drop it.")


def padded_part(node: exp.TimeToStr, way: Transpilation) -> None:
    if way.leaves(*TSQL) and re.fullmatch(r"%[^YyBbAa]", node.text("format")):
        way.doubt("DATENAME", node, "SQL Server writes no leading zero, and numbers weeks its way.")


def shifted(node: exp.DateAdd | exp.DateSub, way: Transpilation) -> exp.Expr | None:
    is_date = node.this.is_type("date") and _unit(node) in ("DAY", "WEEK", *_MONTHS_IN)
    if not (is_date and way.enters(*_SUMS_ARE_TIMESTAMPS)):
        return None
    way.mended("date arithmetic", node, f"A date plus an interval is a timestamp in {way.target}.")
    return exp.Cast(this=node.copy(), to=exp.DataType.build("date"))


def elapsed(node: exp.Expr, way: Transpilation) -> exp.Expr | None:
    unit = _unit(node)
    detail = "Some engines count whole units, and others the boundaries that are crossed."
    if isinstance(node, exp.TimestampDiff):
        if way.leaves(*_COUNTS_WHOLE_UNITS, "duckdb"):
            way.doubt("date difference", node, detail)
    elif way.enters(*MYSQL) and unit in _MONTHS_IN:
        way.mended("date difference", node, "MySQL's DATEDIFF counts only days.")
        later, earlier = (_periods(side, unit) for side in (node.this, node.expression))
        return exp.paren(later - earlier)
    elif way.enters(*MYSQL) and unit != "DAY":
        way.doubt("date difference", node, "MySQL's DATEDIFF counts only days.")
    elif unit == "WEEK":
        way.doubt("date difference", node, "Weeks start on different days.")
    elif way.enters("postgres") and way.source in (*TSQL, "redshift"):
        way.mended("date difference", node, detail)
        for side in (node.this, node.expression):
            moment = exp.cast(side, "timestamp")
            side.replace(exp.TimestampTrunc(this=moment, unit=exp.var(unit)))
    elif way.enters("sqlite") or (way.enters("bigquery") and not _are_dates(node)):
        way.doubt("date difference", node, detail)
    return None


def part(node: exp.Extract | exp.Week, way: Transpilation) -> exp.Expr | None:
    is_extract = isinstance(node, exp.Extract)
    unit, value = (node.name.upper(), node.expression) if is_extract else ("WEEK", node.this)
    if unit == "WEEK":
        detail = "Some engines number ISO weeks, and others weeks from the first Sunday."
        has_mode = not is_extract and node.args.get("mode")
        if way.source in ("bigquery", "mysql") and way.target == "duckdb" and not has_mode:
            way.mended("week number", node, detail)
            return exp.cast(exp.TimeToStr(this=value, format=exp.Literal.string("%U")), "int")
        if way.leaves(*_WEEKS_START_ON_SUNDAY) or way.enters(*_WEEKS_START_ON_SUNDAY):
            way.doubt("week number", node, detail)
    elif unit in ("DAYOFWEEK", "DOW", "WEEKDAY", "DW") and way.leaves(*TSQL):
        detail = "SQL Server counts from 1 on Sunday, unless DATEFIRST is set."
        if way.target not in _HAS_DOW:
            way.doubt("day of week", node, detail)
            return None
        way.mended("day of week", node, detail)
        return exp.paren(exp.Extract(this=exp.var("DOW"), expression=value) + 1)
    elif unit in _SMALL_PARTS and way.leaves("duckdb", "postgres"):
        way.doubt("seconds", node, f"{way.source} counts the whole seconds in, and others do not.")
    elif unit in _SMALL_PARTS and way.enters("duckdb", "postgres"):
        way.mended("seconds", node, f"{way.target} counts the whole seconds in.")
        return exp.paren(exp.cast(exp.Floor(this=node.copy()), "int") % _SMALL_PARTS[unit])
    elif unit == "SECOND" and (way.leaves(*_SPLIT_SECONDS) or way.enters(*_SPLIT_SECONDS)):
        detail = "Postgres and Oracle keep the fraction of a second, and others drop it."
        if way.target not in ("postgres", "duckdb"):
            way.doubt("seconds", node, detail)
            return None
        way.mended("seconds", node, detail)
        if way.target == "postgres":
            return exp.Floor(this=node.copy())
        micro = exp.Extract(this=exp.var("MICROSECOND"), expression=value)
        return exp.paren(exp.Div(this=micro, expression=exp.Literal.number("1e6")))
    return None


def truncated(node: exp.Expr, way: Transpilation) -> exp.Expr | None:
    on_sunday = way.leaves(*_WEEKS_START_ON_SUNDAY) and way.target != "duckdb"
    if _unit(node).startswith("WEEK") and (on_sunday or way.enters(*MYSQL)):
        way.doubt("start of week", node, "Weeks start on Sunday in one, and Monday in the other.")
    keeps_dates = way.source in ("bigquery", *TSQL) and way.enters(*_SUMS_ARE_TIMESTAMPS)
    if keeps_dates and node.this.is_type("date") and _unit(node) in ("DAY", *_MONTHS_IN):
        return exp.cast(node.copy(), "date")
    return None


def zoned(node: exp.Expr, way: Transpilation) -> None:
    way.doubt("time zone", node, "The value depends on each engine's session time zone.")


def _unit(node: exp.Expr) -> str:
    unit = node.args.get("unit")
    return str(unit.name or unit.sql()).upper().removesuffix("S") if unit else "DAY"


def _are_dates(node: exp.Expr) -> bool:
    return bool(node.this.is_type("date") and node.expression.is_type("date"))


def _periods(date: exp.Expr, unit: str) -> exp.Expr:
    """Years, quarters or months since the year 0."""
    year = exp.Year(this=date.copy())
    if unit == "YEAR":
        return year
    within = (exp.Month if unit == "MONTH" else exp.Quarter)(this=date.copy())
    return year * (12 // _MONTHS_IN[unit]) + within
