"""Date arithmetic and date parts that differ between engines."""

from sqlglot import exp

from ssev_dbt.sql.dialects import MYSQL, POSTGRES
from ssev_dbt.sql.porting.passage import Passage, is_whole

_DATES_ARE_NUMBERS = (*POSTGRES, "duckdb", "snowflake", "oracle")
_SUMS_ARE_TIMESTAMPS = (*POSTGRES, "duckdb")
_WEEKS_START_ON_SUNDAY = ("bigquery", "tsql", *MYSQL)
_COUNTS_WHOLE_UNITS = ("bigquery", *MYSQL)
_MONTHS_IN = {"YEAR": 12, "QUARTER": 3, "MONTH": 1}


def arithmetic(node: exp.Add | exp.Sub, way: Passage) -> exp.Expr | None:
    left, right = node.this, node.expression
    if left.is_type("date") and way.leaves(*_DATES_ARE_NUMBERS):
        detail = f"{way.target} does not count days with + and -."
        if isinstance(node, exp.Sub) and right.is_type("date"):
            way.mended("date arithmetic", node, detail)
            return exp.DateDiff(this=left, expression=right, unit=exp.var("DAY"))
        if is_whole(right):
            way.mended("date arithmetic", node, detail)
            days = exp.Neg(this=exp.paren(right)) if isinstance(node, exp.Sub) else right
            return exp.DateAdd(this=left, expression=days, unit=exp.var("DAY"))
    are_times = all(side.is_type(*exp.DataType.TEMPORAL_TYPES) for side in (left, right))
    if are_times and not left.is_type("date") and way.leaves(*_SUMS_ARE_TIMESTAMPS):
        way.doubt("date arithmetic", node, f"In {way.source} this gives an interval.")
    return None


def shifted(node: exp.DateAdd | exp.DateSub, way: Passage) -> exp.Expr | None:
    is_date = node.this.is_type("date") and _unit(node) in ("DAY", "WEEK", *_MONTHS_IN)
    if not (is_date and way.enters(*_SUMS_ARE_TIMESTAMPS)):
        return None
    way.mended("date arithmetic", node, f"A date plus an interval is a timestamp in {way.target}.")
    return exp.Cast(this=node.copy(), to=exp.DataType.build("date"))


def elapsed(node: exp.DateDiff | exp.TimestampDiff, way: Passage) -> exp.Expr | None:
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
    return None


def part(node: exp.Extract | exp.Week, way: Passage) -> exp.Expr | None:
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
    elif unit == "SECOND" and (way.leaves("postgres") or way.enters("postgres")):
        detail = "Postgres keeps the fraction of a second, and others drop it."
        if way.target not in ("postgres", "duckdb"):
            way.doubt("seconds", node, detail)
            return None
        way.mended("seconds", node, detail)
        if way.target == "postgres":
            return exp.Floor(this=node.copy())
        micro = exp.Extract(this=exp.var("MICROSECOND"), expression=value)
        return exp.paren(exp.Div(this=micro, expression=exp.Literal.number("1e6")))
    return None


def truncated(node: exp.Expr, way: Passage) -> None:
    on_sunday = way.leaves(*_WEEKS_START_ON_SUNDAY) and way.target != "duckdb"
    if _unit(node).startswith("WEEK") and (on_sunday or way.enters(*MYSQL)):
        way.doubt("start of week", node, "Weeks start on Sunday in one, and Monday in the other.")


def zoned(node: exp.Expr, way: Passage) -> None:
    way.doubt("time zone", node, "The value depends on each engine's session time zone.")


def _unit(node: exp.Expr) -> str:
    unit = node.args.get("unit")
    return str(unit.name or unit.sql()).upper().removesuffix("S") if unit else "DAY"


def _periods(date: exp.Expr, unit: str) -> exp.Expr:
    """Years, quarters or months since the year 0."""
    year = exp.Year(this=date.copy())
    if unit == "YEAR":
        return year
    within = (exp.Month if unit == "MONTH" else exp.Quarter)(this=date.copy())
    return year * (12 // _MONTHS_IN[unit]) + within
