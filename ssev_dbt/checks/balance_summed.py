"""A balance, a headcount, a stock level or a running total is added up over several dates.

The column is known by its name or its docs, and the data must show a row for each thing on date
after date. The correction keeps each group's last date. A doubt. Quiet for a sum that is then
divided, for a question about "unit-days" or "member-months", and for a window that a model names as
a running total.

Bad:
    select sum(closing_balance) as cash from balances

Good:
    select sum(closing_balance) as cash from balances where balance_date = '2024-01-03'
"""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import has_words, is_meant
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import Trace, traces
from ssev_dbt.checks.probes import ProbeBuilder, carry, editing, several_values_probe
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, window_of
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import quote, quote_short

KIND = Kind("balance_summed")
_LEVEL = (
    r"balance|stock|inventory|on hand|headcount|mrr|arr|closing|ending|outstanding|backlog|"
    r"cumulative|running|rolling|ytd|mtd|to date|eo[dmp]|aum|subscribers|followers"
)
_LEVEL_DOCS = (
    r"(?:closing|ending|opening|running) (?:balance|total|stock)|at the end of|on hand|"
    r"^head ?count(?! (?:change|added|growth))|point in time|"
    r"(?:count|number|balance|level|stock|active|open)(?: \w+){0,3} (?:at|as of) "
    r"(?:the )?(?:day|week|month|quarter|year|period) (?:end|start)"
)
_FLOW = (
    r"change|delta|diff\w*|movements?|in|out|new|added|issued|sold|received|used|lost|churn\w*|"
    r"expansion|contraction|adjust\w*|transactions?|transfers?|fees?|costs?|gained|id"
)
_EVENT = r"created|updated|modified|opened|closed|deleted|synced|loaded|signed|due|birth"
_PERIOD = r"date|day|week|month|period|as of|snapshot"
_OVER_TIME = r"(?:unit|lit(?:re|er)|balance|dollar|euro|stock|person) (?:day|month)s"
_RUNNING = r"running|rolling|cumulative"
_DENSITY = 0.3  # of all pairs of a thing and a date, the share that a table of balances holds


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        windowed = find_all_in_scope(block.select, exp.Sum) if block.groups is None else ()
        for call in (*block.aggregates, *windowed):
            if not isinstance(call, exp.Sum) or _is_averaged(call) or call.find(exp.Sub, exp.Neg):
                continue
            if window_of(call) and not context.question and is_meant(context, call, _RUNNING):
                continue  # its author takes it for a flow
            for trace in traces(context, block, call.this):
                day = _is_level(trace.column) and _date_column(trace.table)
                if day and _stays_a_level(trace) and not _is_over_time(context, call):
                    yield _possible_finding(block, call, trace, day)


def _is_over_time(context: CheckContext, call: exp.Expr) -> bool:
    """Whether the sum is in a unit such as "member-months"."""
    unit = r"(?i)\b[a-z]+-(?:day|week|month)s\b"
    return is_meant(context, call, _OVER_TIME) or bool(re.search(unit, context.question))


def _is_averaged(call: exp.Expr) -> bool:
    division = call.find_ancestor(exp.Div, exp.SafeDivide, exp.Select)
    if division is None or isinstance(division, exp.Select):
        return False
    return division.expression.name not in ("100", "100.0", "1000", "1000.0")


def _is_level(column: Column) -> bool:
    named = has_words(column.name, _LEVEL) or has_words(column.description, _LEVEL_DOCS)
    return named and not has_words(column.name.replace("in_stock", ""), _FLOW)


def _stays_a_level(trace: Trace) -> bool:
    """A difference of levels is a flow, and an average or a last value has settled the dates."""
    settled = (node for node in trace.operations if isinstance(node, exp.AggFunc | exp.Sub))
    return all(isinstance(node, exp.Sum) for node in settled)


def _date_column(table: Table) -> Column | None:
    dates = [
        c for c in table.columns if kind_of(c.type) == "time" and not has_words(c.name, _EVENT)
    ]
    return min(dates, key=lambda column: not has_words(column.name, _PERIOD), default=None)


def _possible_finding(block: Block, call: exp.Sum, trace: Trace, day: Column) -> PossibleFinding:
    dialect, table = block.query.dialect, trace.table
    things = [c for c in table.columns if has_words(c.name, "id|key|code|sku|no|number")]
    things += [c for c in table.columns if kind_of(c.type) == "text" and c not in things]
    things = [c for c in things if (c.name,) not in table.unique_keys and c != day][:3]
    distinct = ", ".join(f"count(distinct {quote(c.name, dialect)})" for c in (day, *things))
    shape = f"select count(*), {distinct} from {quote_short(table.name, dialect)}"

    builder = ProbeBuilder(block)
    date = carry(builder, trace.steps, trace.beside(day), "balance_day")
    within = [
        carry(builder, trace.steps, trace.beside(thing), f"balance_of_{place}")
        for place, thing in enumerate(things)
    ]
    finding = Finding(
        KIND,
        f"{trace.label} is a level on each {day.name.lower()}, and is added up over several.",
        "Take each period's last date, or the average over its dates.",
        trace.label,
    )
    return PossibleFinding(
        finding,
        (several_values_probe(builder, call, date, within), shape),
        partial(_verdict, finding),
        correction=None
        if window_of(call)
        else editing(block, partial(_keep_last_date, call, trace, day)),
        stands_uncorrected=True,
        node=call,
    )


def _verdict(finding: Finding, counts: Sequence[int]) -> Finding | None:
    most_dates, rows, dates, *things = counts
    is_regular = any(_DENSITY * count * dates <= rows and count < rows for count in things or [1])
    return finding if most_dates > 1 and is_regular else None


def _keep_last_date(call: exp.Sum, trace: Trace, day: Column, builder: ProbeBuilder) -> None:
    date = carry(builder, trace.steps, trace.beside(day), "balance_day")
    last = exp.select(exp.Max(this=date.copy()))
    for clause in ("from_", "joins", "where"):
        last.set(clause, deepcopy(builder.select.args.get(clause)))
    last.group_by(*(group.copy() for group in builder.block.groups or ()), copy=False)
    builder.copy_of(call).set("this", exp.case().when(date.isin(query=last), call.this.copy()))


CHECK = Check(KIND, find)
