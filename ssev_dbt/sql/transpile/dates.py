"""Date arithmetic and date parts that differ between engines."""

import datetime
import re

from sqlglot import exp

from ssev_dbt.sql.dialects import MYSQL, traits
from ssev_dbt.sql.transpile.transpilation import (
    TSQL,
    Transpilation,
    is_fraction,
    is_integer,
    is_time,
    is_untyped,
)

_COUNTS_WHOLE_UNITS = ("bigquery", *MYSQL)
_SMALL_PARTS = {"MILLISECOND": 1000, "MICROSECOND": 1_000_000}
_SECONDS_A_DAY = 86400
_MONTHS_IN = {"YEAR": 12, "QUARTER": 3, "MONTH": 1}


def arithmetic(node: exp.Add | exp.Sub, context: Transpilation) -> exp.Expr | None:
    left, right = node.this, node.expression
    if traits(context.source).adds_days_to_timestamps and (days := _fractional_days(node, context)):
        return days
    is_days = is_time(right) or is_integer(right)
    if left.is_type("date") and context.source in (*MYSQL, "sqlite") and is_days:
        context.may_differ(
            "date arithmetic", node, f"{context.source} works on the date's digits, not on days."
        )
    elif left.is_type("date") and right.is_type("date") and context.comes_from("bigquery"):
        context.may_differ("date arithmetic", node, "In bigquery this gives an interval.")
    if left.is_type("date") and context.source_only.adds_days_to_dates:
        detail = f"{context.target} does not count days with + and -."
        if isinstance(node, exp.Sub) and right.is_type("date"):
            context.rewrote("date arithmetic", node, detail)
            return exp.DateDiff(this=left, expression=right, unit=exp.var("DAY"))
        if is_integer(right):
            context.rewrote("date arithmetic", node, detail)
            days = exp.Neg(this=exp.paren(right)) if isinstance(node, exp.Sub) else right
            return exp.DateAdd(this=left, expression=days, unit=exp.var("DAY"))
    are_times = is_time(left) and is_time(right)
    if (
        are_times
        and not left.is_type("date")
        and context.source_only.date_plus_interval_is_timestamp
    ):
        context.may_differ("date arithmetic", node, f"In {context.source} this gives an interval.")
    return None


def _fractional_days(node: exp.Add | exp.Sub, context: Transpilation) -> exp.Expr | None:
    """These engines count days with + and - on times as well as dates."""
    left, right = node.this, node.expression
    detail = f"{context.source} counts days, and parts of a day, with + and - on times."
    are_dates = left.is_type("date") and right.is_type("date")
    if is_time(left) and (is_fraction(right) or (is_integer(right) and not left.is_type("date"))):
        context.rewrote("date arithmetic", node, detail)
        count = right if is_integer(right) else exp.Round(this=exp.paren(right) * _SECONDS_A_DAY)
        if isinstance(node, exp.Sub):
            count = exp.Neg(this=exp.paren(count))
        start = exp.cast(left, "timestamp") if left.is_type("date") else left
        if is_integer(right):
            return exp.paren(exp.DateAdd(this=start, expression=count, unit=exp.var("DAY")))
        seconds = exp.cast(count, "bigint")
        return exp.paren(exp.DateAdd(this=start, expression=seconds, unit=exp.var("SECOND")))
    sides = left, right
    may_be_times = any(map(is_time, sides)) or all(map(is_untyped, sides))
    is_number = is_integer(right) or right.is_type("interval") or isinstance(right, exp.Interval)
    is_difference = isinstance(node, exp.Sub) and may_be_times and not (are_dates or is_number)
    if is_difference and context.source != "redshift":
        context.may_differ("date arithmetic", node, f"{detail} Others give an interval.")
    return None


def tsql_dateadd(node: exp.DateAdd, context: Transpilation) -> None:
    if not context.comes_from(*TSQL):
        return
    if node.this.is_int:
        context.rewrote("date arithmetic", node, "SQL Server reads a number as days from 1900.")
        start = datetime.date(1900, 1, 1) + datetime.timedelta(days=node.this.to_py())
        node.set("this", exp.cast(exp.Literal.string(start.isoformat()), "timestamp"))
    if is_fraction(node.expression):
        context.rewrote(
            "date arithmetic", node, "SQL Server's DATEADD drops the fraction of a step."
        )
        node.set("expression", exp.cast(exp.Trunc(this=node.expression), "int"))


def add_months(node: exp.TsOrDsAdd, context: Transpilation) -> None:
    if (
        context.comes_from("redshift") and _unit(node) == "MONTH"
    ):  # sqlglot reads both functions as one
        context.may_differ(
            "adding months", node, "ADD_MONTHS keeps to a month's end. The port is DATEADD's."
        )


def oracle_trunc(node: exp.Anonymous, context: Transpilation) -> exp.Expr | None:
    is_trunc = node.name.upper() == "TRUNC" and len(node.expressions) == 1
    if not (is_trunc and context.comes_from("oracle") and is_time(node.expressions[0])):
        return None
    node.type = exp.DataType.build("date")
    return exp.cast(node.expressions[0], "date")


def date_cast(node: exp.Cast, context: Transpilation) -> None:
    has_time = not (node.this.is_string or node.this.is_type("date"))
    if (
        node.to.is_type("date")
        and has_time
        and (context.comes_from("oracle") or context.goes_to("oracle"))
    ):
        context.may_differ("cast to date", node, "Oracle's DATE keeps the time of day.")
    if node.to.this is exp.DataType.Type.SMALLDATETIME and context.comes_from(*TSQL):
        context.may_differ("cast to smalldatetime", node, "SQL Server rounds it to the minute.")


def time_of_day(node: exp.AddMonths | exp.LastDay | exp.NextDay, context: Transpilation) -> None:
    if context.comes_from("oracle") and not node.this.is_type("date"):
        context.may_differ("time of day", node, "Oracle keeps it, and the port may drop it.")


def datename(node: exp.TimeToStr, context: Transpilation) -> None:
    if context.comes_from(*TSQL) and re.fullmatch(r"%[^YyBbAa]", node.text("format")):
        context.may_differ(
            "DATENAME", node, "SQL Server writes no leading zero, and numbers weeks its way."
        )


def date_plus_interval(node: exp.DateAdd | exp.DateSub, context: Transpilation) -> exp.Expr | None:
    is_date = node.this.is_type("date") and _unit(node) in ("DAY", "WEEK", *_MONTHS_IN)
    if not (is_date and context.target_only.date_plus_interval_is_timestamp):
        return None
    context.rewrote(
        "date arithmetic", node, f"A date plus an interval is a timestamp in {context.target}."
    )
    return exp.Cast(this=node.copy(), to=exp.DataType.build("date"))


def date_diff(node: exp.Expr, context: Transpilation) -> exp.Expr | None:
    unit = _unit(node)
    detail = "Some engines count whole units, and others the boundaries that are crossed."
    if isinstance(node, exp.TimestampDiff):
        if context.comes_from(*_COUNTS_WHOLE_UNITS, "duckdb"):
            context.may_differ("date difference", node, detail)
    elif context.goes_to(*MYSQL) and unit in _MONTHS_IN:
        context.rewrote("date difference", node, "MySQL's DATEDIFF counts only days.")
        later, earlier = (_periods(side, unit) for side in (node.this, node.expression))
        return exp.paren(later - earlier)
    elif context.goes_to(*MYSQL) and unit != "DAY":
        context.may_differ("date difference", node, "MySQL's DATEDIFF counts only days.")
    elif unit == "WEEK":
        context.may_differ("date difference", node, "Weeks start on different days.")
    elif context.goes_to("postgres") and context.source in (*TSQL, "redshift"):
        context.rewrote("date difference", node, detail)
        for side in (node.this, node.expression):
            moment = exp.cast(side, "timestamp")
            side.replace(exp.TimestampTrunc(this=moment, unit=exp.var(unit)))
    elif context.goes_to("sqlite") or (context.goes_to("bigquery") and not _are_dates(node)):
        context.may_differ("date difference", node, detail)
    return None


def extract(node: exp.Extract | exp.Week, context: Transpilation) -> exp.Expr | None:
    is_extract = isinstance(node, exp.Extract)
    unit, value = (node.name.upper(), node.expression) if is_extract else ("WEEK", node.this)
    if unit == "WEEK":
        detail = "Some engines number ISO weeks, and others weeks from the first Sunday."
        has_mode = not is_extract and node.args.get("mode")
        if context.source in ("bigquery", "mysql") and context.target == "duckdb" and not has_mode:
            context.rewrote("week number", node, detail)
            return exp.cast(exp.TimeToStr(this=value, format=exp.Literal.string("%U")), "int")
        if context.source_only.week_starts_on_sunday or context.target_only.week_starts_on_sunday:
            context.may_differ("week number", node, detail)
    elif unit in ("DAYOFWEEK", "DOW", "WEEKDAY", "DW") and context.comes_from(*TSQL):
        detail = "SQL Server counts from 1 on Sunday, unless DATEFIRST is set."
        if not traits(context.target).extracts_dow:
            context.may_differ("day of week", node, detail)
            return None
        context.rewrote("day of week", node, detail)
        return exp.paren(exp.Extract(this=exp.var("DOW"), expression=value) + 1)
    elif unit in _SMALL_PARTS and context.comes_from("duckdb", "postgres"):
        context.may_differ(
            "seconds", node, f"{context.source} counts the whole seconds in, and others do not."
        )
    elif unit in _SMALL_PARTS and context.goes_to("duckdb", "postgres"):
        context.rewrote("seconds", node, f"{context.target} counts the whole seconds in.")
        return exp.paren(exp.cast(exp.Floor(this=node.copy()), "int") % _SMALL_PARTS[unit])
    elif unit == "SECOND" and (
        context.source_only.extracts_fractional_seconds
        or context.target_only.extracts_fractional_seconds
    ):
        detail = "Postgres and Oracle keep the fraction of a second, and others drop it."
        if context.target not in ("postgres", "duckdb"):
            context.may_differ("seconds", node, detail)
            return None
        context.rewrote("seconds", node, detail)
        if context.target == "postgres":
            return exp.Floor(this=node.copy())
        micro = exp.Extract(this=exp.var("MICROSECOND"), expression=value)
        return exp.paren(exp.Div(this=micro, expression=exp.Literal.number("1e6")))
    return None


def date_trunc(node: exp.Expr, context: Transpilation) -> exp.Expr | None:
    on_sunday = context.source_only.week_starts_on_sunday and context.target != "duckdb"
    if _unit(node).startswith("WEEK") and (on_sunday or context.goes_to(*MYSQL)):
        context.may_differ(
            "start of week", node, "Weeks start on Sunday in one, and Monday in the other."
        )
    keeps_dates = (
        context.source in ("bigquery", *TSQL)
        and context.target_only.date_plus_interval_is_timestamp
    )
    if keeps_dates and node.this.is_type("date") and _unit(node) in ("DAY", *_MONTHS_IN):
        return exp.cast(node.copy(), "date")
    return None


def time_zone(node: exp.Expr, context: Transpilation) -> None:
    context.may_differ("time zone", node, "The value depends on each engine's session time zone.")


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
