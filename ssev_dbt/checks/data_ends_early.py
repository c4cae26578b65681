"""The table's dates end before the period that the query asks for does.

The gap must be more than three times the usual one between the table's dates. Days still to come
don't count. A doubt that no repair can clear. Quiet where the question says "so far" or "this
year" and the data reaches into the period, where the query reports the last date or lists
each day, and where the question is whether there are any rows.

Bad:
    -- Question: Invoices in the whole of 2024
    select count(*) as n from invoices where issued_on between '2024-01-01' and '2024-12-31'

Good:
    -- Question: Invoices so far in 2024
    select count(*) as n from invoices where issued_on between '2024-01-01' and '2024-12-31'
"""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

from sqlglot import exp

from ssev_dbt.checks.asked import SO_FAR, asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import final_blocks
from ssev_dbt.checks.periods import (
    Coverage,
    DateRange,
    aggregate_conditions,
    comparisons,
    date_ranges,
    day_number,
    numbered_day,
    period_taken,
    stored_date,
)
from ssev_dbt.core.findings import Finding, Kind

KIND = Kind("data_ends_early")
_STILL_RUNNING = rf"{SO_FAR}|(?:this|current) (?:week|month|quarter|year)"
_WHETHER_ANY = r"^(?:ha(?:s|ve)|is|are|was|were|did|do(?:es)?)(?: \w+){0,6} any(?:thing)?"
_NOW = (exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentDatetime)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asks(context, _WHETHER_ANY):
        return
    reported = [
        stored_date(context, block, call.this)
        for block in context.blocks
        for call in block.aggregates
        if isinstance(call, exp.Max)
    ]
    reported += [
        stored_date(context, block, period[1])
        for block in final_blocks(context)
        for group in block.groups or ()
        if (period := period_taken(group)) and period[0] == "day"
    ]
    for block in context.blocks:
        for conditions in (block.conditions, *aggregate_conditions(block)):
            for kept in date_ranges(context, block, conditions):
                if (kept.table, kept.column) in reported:
                    continue
                probes = [Coverage.probe(kept.table, kept.column, context.query.dialect)]
                if not kept.first and (start := _relative_start(kept)):
                    probes.append(exp.select(day_number(start)).sql(context.query.dialect))
                elif not kept.first:
                    continue
                finding = Finding(KIND, "", subject=kept.label, repairable=False)
                verdict = partial(_verdict, context, kept)
                yield PossibleFinding(finding, tuple(probes), verdict, node=kept.node)


def _relative_start(kept: DateRange) -> exp.Expr | None:
    """A lower bound such as `current_date - 30`, which only the warehouse can work out."""
    for value, kind, bound in comparisons(kept.node):
        if kind in (exp.GT, exp.GTE) and isinstance(value, exp.Column) and bound.find(*_NOW):
            return bound
    return None


def _verdict(context: CheckContext, kept: DateRange, counts: Sequence[int]) -> Finding | None:
    held, today = Coverage.read(counts), date.today()
    first = kept.first or numbered_day(counts[3])
    if first >= today or not held.days:
        return None
    end = min(kept.last or (today if held.last < first else first), today)
    is_running = held.last >= first and asks(context, _STILL_RUNNING)
    if is_running or not held.is_silence(end - held.last):
        return None
    is_shown = context.privacy.may_show(kept.table, kept.column.name, [held.last])
    when = f" on {held.last}," if is_shown else ""
    message = f"{kept.label} ends{when} before the end of the period asked for."
    return Finding(KIND, message, subject=kept.label, repairable=False)


CHECK = Check(KIND, find, needs_question=True)
