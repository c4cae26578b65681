"""A range of timestamps ends at midnight, and so drops its last day.

`BETWEEN`, `<=` or `=` compares a timestamp with a date, and rows fall later that day. Or a range
of whole months ends with `<` on the month's last day.

An error with `=`, or where the range is to include the last day of a month. Otherwise a doubt.
Quiet for a range from one first of the month to another, and where the question stops before that
day.

Bad:
    select count(*) from orders where ordered_at between '2024-01-01' and '2024-01-31'

Good:
    select count(*) from orders where ordered_at >= '2024-01-01' and ordered_at < '2024-02-01'
"""

from collections.abc import Iterator
from datetime import date

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.periods import DAY, MIRRORED, comparisons, literal_day
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.dialects import traits

KIND = Kind("last_day")
_TIMESTAMPS = exp.DataType.TEMPORAL_TYPES - {exp.DataType.Type.DATE}

# The comparison, the value compared, how it is bounded, and the bound.
Bound = tuple[exp.Expr, exp.Expr, type[exp.Expr], date]


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        yield from _computed_bounds(block, context.query.dialect)
        bounds = list(_bounds(block))
        for test, value, kind, day in bounds:
            starts = [d for _, v, k, d in bounds if v == value and k is exp.GTE and d < day]
            whole_months = any(start.day == 1 for start in starts)
            if kind is exp.LT:  # `< '2024-01-31'` in a range that was meant to be January
                dropped = whole_months and (day + DAY).day == 1 and not _stops_before(context, day)
            else:  # a range from one first of the month to another is meant to stop there
                dropped = kind in (exp.LTE, exp.EQ) and not (whole_months and day.day == 1)
                dropped = dropped and not _is_date(value, context.query.dialect)
            if dropped:
                yield _possible_finding(block, (test, value, kind, day))


def _computed_bounds(block: Block, dialect: str) -> Iterator[PossibleFinding]:
    """Timestamps that must equal, or end on, a date from another column or from LAST_DAY."""
    for test in find_all_in_scope(block.select, exp.Between, exp.LTE, exp.EQ):
        value, end = test.this, test.args.get("high") or test.expression
        if isinstance(test, exp.EQ) and _is_date(value, dialect):
            value, end = end, value
        is_day = isinstance(end, exp.LastDay) or (
            not isinstance(test, exp.LTE) and end.find(exp.Column) and _is_date(end, dialect)
        )
        has_time = value.is_type(*_TIMESTAMPS)
        if is_day and has_time and isinstance(value, exp.Column):
            name = block.label(value)
            finding = Finding(
                KIND,
                f"The filter on {name} stops at the start of {block.label(end)}, and drops the "
                "rest of that day.",
                f"Compare the date of {name}.",
                name,
            )
            correction = replacing(block, value, exp.cast(value, "date"))
            yield PossibleFinding(finding, correction=correction, node=test)


def _bounds(block: Block) -> Iterator[Bound]:
    for test in find_all_in_scope(block.select, exp.Between, *MIRRORED):
        for value, kind, bound in comparisons(test):
            day = literal_day(bound, r"(?:[ T]00:00(?::00)?)?")
            is_cast = isinstance(value, exp.Cast) and value.this.is_type(*_TIMESTAMPS)
            is_stored = isinstance(value, exp.Column) or (is_cast and value.is_type(*_TIMESTAMPS))
            if is_stored and day and day < date.max:
                yield test, value, kind, day


def _stops_before(context: CheckContext, day: date) -> bool:
    """Whether the question leaves that day out, as "before 31 January" does."""
    if context.understood and (period := context.understood.period):
        return period.last_day == day - DAY
    before = r"(?:before|prior to|excluding|except|not including|without|vor|voor|avant|antes)"
    return asks(
        context, rf"{before} (?:\w+ ){{0,3}}(?:{day.day}(?:st|th)?|last day)|{day.day - 1}(?:th)?"
    )


def _is_date(value: exp.Expr, dialect: str) -> bool:
    """Whether a value can hold no time of day. In SQLite, any column can hold one."""
    return traits(dialect).enforces_types and value.is_type(exp.DataType.Type.DATE)


def _possible_finding(block: Block, bound: Bound) -> PossibleFinding:
    test, value, kind, day = bound
    name, after = block.label(value), day + DAY
    # Any other bound may be meant as "before that day".
    means_whole_day = kind is exp.EQ or (kind is exp.LTE and after.day == 1)
    finding = Finding(
        KIND,
        f"The filter on {name} stops at the start of {day}, and drops the rest of that day.",
        f"End the range with {name} < '{after}'.",
        name,
        level="error" if means_whole_day else "doubt",
    )
    start, end = (exp.Literal.string(str(limit)) for limit in (day, after))
    builder = ProbeBuilder(block)
    builder.drop_condition(test)
    lost = [value >= start if kind is exp.LT else value > start, value < end]
    builder.rows([exp.Literal.number(1)], lost)
    has_time = value.is_type(*exp.DataType.TEMPORAL_TYPES) and kind is not exp.LT
    corrected: exp.Expr = value < end
    if isinstance(test, exp.Between):
        corrected = exp.paren(exp.and_(value >= test.args["low"], corrected))
    elif kind is exp.EQ:
        corrected = exp.paren(exp.and_(value >= start, corrected))
    return PossibleFinding(
        finding,
        (builder.sql(count_up_to),),
        correction=replacing(block, test, corrected),
        stands_if_equal=True,
        declared=has_time,
        node=test,
    )


CHECK = Check(KIND, find)
