"""Dates are compared by a part alone, which goes wrong at the turn of a month or a year.

One day of the month is subtracted from another, or one month from another with no years. Or a
range is written as `year >= 2023 and month >= 10`, which drops the start of each later year.
Or only the minutes or the hours are extracted from a duration that is longer. Or an age is
taken with `date_diff('year', ...)`, on an engine where that counts the turns of the year.

A doubt. Quiet where the question is about those months of each year, and where the larger part of
the duration is used too.

Bad:
    select id, day(due_on) - day(ordered_at) as days from orders

Good:
    select id, due_on - cast(ordered_at as date) as days from orders
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.periods import part_of, parts_taken
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("date_parts")
_WITHIN = {"day": "month", "month": "year", "week": "year", "doy": "year", "quarter": "year"}
_LARGER = {"second": ("minute", "hour", "day"), "minute": ("hour", "day"), "hour": ("day",)}
_WHOLE_YEARS = r"how old|aged?|ages|years old|(?:completed?|full|whole) years"
_ROUGH_YEARS = r"turn\w*|reach\w*|calendar years?|rough\w*|approx\w*"


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        yield from _differences(block)
        if asks(context, _WHOLE_YEARS) and not asks(context, _ROUGH_YEARS):
            yield from _ages(block)
        if not asks(context, r"left ?over|remainder|(?:part|component) of"):
            yield from _parts_of_durations(block)
        if not asks(context, r"(?:each|every|per|by|any) year|yearly|annual\w*|season\w*|ytd"):
            yield from _ranges(block)


def _part(value: exp.Expr) -> tuple[str, exp.Expr | None]:
    taken = parts_taken(value)
    return (min(taken[0]), taken[1]) if taken and len(taken[0]) == 1 else ("", None)


def _differences(block: Block) -> Iterator[PossibleFinding]:
    for difference in find_all_in_scope(block.select, exp.Sub):
        (part, end), (other, start) = _part(difference.left), _part(difference.right)
        if not (end and start and part == other and part in _WITHIN):
            continue
        whole, dialect = _WITHIN[part], block.query.dialect
        used = {_part(node)[0] for node in find_all_in_scope(block.select, exp.Func)}
        if whole in used or difference.find(exp.AggFunc, exp.Window):
            continue
        name = block.label(difference, tables=False)
        message = f"{name} is wrong where the dates are in different {whole}s."
        builder = ProbeBuilder(block)
        builder.drop_condition(difference)
        apart = part_of(whole, end, dialect).neq(part_of(whole, start, dialect))
        builder.rows([exp.Literal.number(1)], [apart])
        finding = Finding(KIND, message, "Take the difference of the whole dates.", name)
        yield PossibleFinding(finding, (builder.sql(count_up_to),), node=difference)


def _ages(block: Block) -> Iterator[PossibleFinding]:
    for call in find_all_in_scope(block.select, exp.DateDiff):
        is_adjusted = isinstance(call.find_ancestor(exp.Sub, exp.Select), exp.Sub)
        if call.text("unit").lower() != "year" or is_adjusted or call.find(exp.AggFunc):
            continue
        if sum(each == call for each in block.select.find_all(exp.DateDiff)) > 1 and (
            call.find_ancestor(exp.Case, exp.If)
        ):
            continue  # one branch may take a year off
        end, start = (
            part_of("year", day, block.query.dialect) * 10000
            + part_of("month", day, block.query.dialect) * 100
            + exp.Extract(this=exp.var("day"), expression=day.copy())
            for day in (exp.cast(call.this, "date"), exp.cast(call.expression, "date"))
        )
        name = block.label(call, tables=False)
        message = f"{name} counts turns of the year, so it is one too many before the anniversary."
        finding = Finding(KIND, message, "Take one off where the anniversary is yet to come.", name)
        builder = ProbeBuilder(block)
        builder.drop_condition(call)
        # With dates as YYYYMMDD, each whole year adds 10000.
        builder.rows([exp.Literal.number(1)], [call * 10000 > end - start])
        yield PossibleFinding(finding, (builder.sql(count_up_to),), node=call)


def _parts_of_durations(block: Block) -> Iterator[PossibleFinding]:
    calls = list(find_all_in_scope(block.select, exp.Extract, exp.Anonymous))
    for call in calls:
        part, duration = _part(call)
        if part not in _LARGER or not isinstance(duration, exp.Sub):
            continue
        if duration.right.find(exp.Interval) or duration.find(exp.AggFunc, exp.Window):
            continue
        if any(_part(other) == (whole, duration) for other in calls for whole in _LARGER[part]):
            continue
        name = block.label(call, tables=False)
        message = f"{name} is one part of the duration, and drops its whole {_LARGER[part][0]}s."
        finding = Finding(KIND, message, "Work from the duration's total seconds.", name)
        builder = ProbeBuilder(block)
        builder.drop_condition(call)
        larger = (part_of(whole, duration, block.query.dialect).neq(0) for whole in _LARGER[part])
        builder.rows([exp.Literal.number(1)], [exp.or_(*larger)])
        yield PossibleFinding(finding, (builder.sql(count_up_to),), node=call)


def _ranges(block: Block) -> Iterator[PossibleFinding]:
    bounds = {
        (_part(test.this), type(test)): test
        for test in block.filters
        if isinstance(test, exp.GTE | exp.LTE)
    }
    for ((part, day), kind), month in bounds.items():
        year = bounds.get((("year", day), kind))
        if day and year and part == "month" and day not in _grouped_by_year(block):
            name = block.label(day)
            message = f"The filter on the month of {name} applies to every year of the range."
            finding = Finding(KIND, message, f"Compare {name} with a whole date.", name)
            either = exp.paren(exp.or_(month.copy(), year.this.neq(year.expression)))
            yield PossibleFinding(finding, correction=replacing(block, month, either), node=month)


def _grouped_by_year(block: Block) -> list[exp.Expr | None]:
    parts = [_part(group) for group in block.groups or ()]
    return [day for part, day in parts if part == "year"] if len(parts) == 1 else []


CHECK = Check(KIND, find)
