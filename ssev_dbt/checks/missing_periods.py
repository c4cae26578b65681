"""`LAG`, `LEAD` or a frame of rows steps over periods that have no row.

So "the month before" is an earlier one. The rows must be periods: truncated dates, or a column
named for its period. A doubt. Quiet where the query also looks at the neighbour's own date, and
where the question asks for the previous row that there is.

Bad:
    with t as (select date_trunc('month', issued_on) as m, count(*) as n from invoices group by 1)
    select m, lag(n) over (order by m) as earlier from t

Good:
    with t as (select date_trunc('month', issued_on) as m, count(*) as n from invoices group by 1)
    select a.m, b.n as earlier from t a left join t b on b.m = a.m - interval 1 month
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks, has_words, is_meant
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import definitions
from ssev_dbt.checks.periods import (
    MONTHS_IN,
    day_number,
    part_of,
    parts_taken,
    period_taken,
    stored_date,
    unconverted,
)
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, over, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("missing_periods")
_UNITS = ("day", "week", "month", "quarter", "year")
_PREVIOUS = r"(?:previous|prior|last|preceding|next|recent|earlier)"
_ANY_NEIGHBOUR = (
    rf"{_PREVIOUS} (?:\d+ )?(?:such|recorded|available|reported|active|known|listed|trading|"
    rf"working|business|rows?)|"
    rf"{_PREVIOUS} (?:\w+ ){{1,2}}(?:that|(?:[io]n )?which|with|when|where|it|they|on record)|"
    r"skip\w*|ignoring|however long|whenever"
)
_BY_DAY = (
    r"day before|(?:previous|prior|next) day|day (?:over|on|to) day|yesterday|daily|"
    r"\w+ days? (?:moving|rolling|earlier|average)"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        windows = list(find_all_in_scope(block.select, exp.Window))
        for window in windows:
            order, steps = window.args.get("order"), _rows_reached(window)
            if not (order and steps) or is_meant(context, window, _ANY_NEIGHBOUR):
                continue
            keys = [block.selected(item.this) for item in order.expressions]
            looked_at = [
                each.this.this for each in windows if isinstance(each.this, exp.Lag | exp.Lead)
            ]
            if any(key in looked_at for key in keys):
                continue
            if numbered := _period_number(context, block, keys):
                yield _possible_finding(block, window, keys[-1], steps, *numbered)


def _rows_reached(window: exp.Window) -> int:
    if isinstance(window.this, exp.Lag | exp.Lead):
        offset = window.this.text("offset") or "1"
    elif (spec := window.args.get("spec")) and spec.text("kind").lower() == "rows":
        offset = spec.text("start")
    else:
        return 0
    return int(offset) if offset.isdigit() else 0


def _period_number(
    context: CheckContext, block: Block, keys: list[exp.Expr]
) -> tuple[str, exp.Expr, int] | None:
    """The unit of the rows, a number for each row's period, and how it grows with each period."""
    key, dialect = keys[-1], context.query.dialect
    inner = [definitions(context, block, each)[0] for each in keys]
    parts = [min((parts_taken(each.value) or ({""},))[0], default="") for each in inner]
    if len(keys) == 2 and parts[0] == "year" and parts[1] in ("month", "quarter"):
        year, rest = (exp.cast(each, "int") for each in keys)
        return parts[1], year * (12 // MONTHS_IN[parts[1]]) + rest, 1
    if len(keys) != 1:
        return None
    period = period_taken(inner[0].value)
    unit = period[0] if period else _stored_unit(context, block, key)
    if period and parts[0]:  # a number or text, such as 2024 or '2024-01'
        if unit == "year":
            return unit, exp.cast(key, "int"), 1
        if not unconverted(inner[0].value).text("format").startswith(("%Y-%m", "YYYY-MM")):
            return None
        if unit == "month":
            key = exp.DPipe(this=key.copy(), expression=exp.Literal.string("-01"))
            key = exp.cast(key, "date")
    if unit in MONTHS_IN:
        number = part_of("year", key, dialect) * 12 + part_of("month", key, dialect)
        return unit, number, MONTHS_IN[unit]
    return (unit, day_number(key), 7 if unit == "week" else 1) if unit else None


def _stored_unit(context: CheckContext, block: Block, key: exp.Expr) -> str:
    if not (stored := stored_date(context, block, key)):
        return ""
    named = next((unit for unit in _UNITS if has_words(stored[1].name, unit)), "")
    return named or ("day" if asks(context, _BY_DAY) and key.is_type("date") else "")


def _possible_finding(
    block: Block,
    window: exp.Window,
    key: exp.Expr,
    steps: int,
    unit: str,
    number: exp.Expr,
    size: int,
) -> PossibleFinding:
    is_offset = isinstance(window.this, exp.Lag | exp.Lead)
    neighbour = window.copy()
    neighbour.set("spec", None)
    shift = type(window.this) if is_offset else exp.Lag
    neighbour.set("this", shift(this=number.copy(), offset=exp.Literal.number(steps)))
    distance = exp.Abs(this=exp.paren(number) - neighbour)
    builder = ProbeBuilder(block)
    builder.results([distance])
    probe = builder.sql(
        lambda rows: count_up_to(over(rows, "1 as hit").where(f"v0 > {steps * size}"))
    )
    name = block.label(key)
    finding = Finding(
        KIND,
        f"Some {unit}s have no row, so {block.label(window.this, tables=False)} in the order of "
        f"{name} reaches further than it seems to.",
        f"Join to a list of all {unit}s first, or join each {unit} to the one that is meant.",
        name,
    )
    correction = None
    if is_offset:
        adjacent = exp.case().when(distance.eq(steps * size), window.copy())
        if default := window.this.args.get("default"):
            adjacent = adjacent.else_(default.copy())
        # With a longer step the right row may exist, and only a join would find it.
        correction = replacing(block, window, adjacent) if steps == 1 else None
    return PossibleFinding(finding, (probe,), correction=correction, node=window)


CHECK = Check(KIND, find)
