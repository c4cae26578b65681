"""The query keeps other days than the period that was asked for.

The period is the one that the generator stated, in any language. With no statement, it is the one
month, quarter or year that an English question names. A doubt. Quiet for a query with several date
ranges, and for a wider range that feeds a window.

Bad:
    -- Question: How many orders were due in January 2024?
    select count(*) as n from orders where due_on between '2024-01-01' and '2024-02-10'

Good:
    -- Question: How many orders were due in January 2024?
    select count(*) as n from orders where due_on between '2024-01-01' and '2024-01-31'
"""

import re
from collections.abc import Iterator
from datetime import date

from sqlglot import exp

from ssev_dbt.checks import last_day
from ssev_dbt.checks.asked import SO_FAR
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.periods import (
    DAY,
    date_ranges,
    period_round,
)
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.understanding import Period
from ssev_dbt.sql.blocks import Block

KIND = Kind("wrong_period")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_QUARTERS = ("first", "second", "third", "fourth")
_NAMED = re.compile(
    rf"\b(?:in|during|for) (?:(?P<month>{'|'.join(_MONTHS)}) |q(?P<q>[1-4]) (?:of )?|"
    rf"the (?P<quarter>{'|'.join(_QUARTERS)}) quarter of )?(?P<year>(?:19|20)\d\d)\b(?![-/])"
)
_ANOTHER_PERIOD = (
    rf"{SO_FAR}|{'|'.join(_MONTHS)}|q[1-4]|h[12]|half|quarter|fiscal|financial|fy|week\w*|day|days|"
    r"before|after|since|until|up to|through|by the|end|start|first|last|previous|prior|earlier|"
    r"later|"
    r"summer|winter|spring|autumn|christmas|(?:19|20)\d\d"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    wanted = context.understood.period if context.understood else _named_period(context.question)
    if not wanted:
        return
    found = [
        (block, kept)
        for block in context.blocks
        for kept in date_ranges(context, block, block.conditions)
    ]
    if len(found) != 1 or not found[0][1].is_exact or context.query.tree.find(exp.Window):
        return
    block, kept = found[0]
    # An end that only one of the two has may be implied, as by "as of" or by the end of the data.
    is_closed = wanted.first_day and wanted.last_day and wanted.last_day < date.today()
    first = (kept.first and wanted.first_day) or kept.first
    last = wanted.last_day if is_closed else (kept.last and wanted.last_day) or kept.last
    if kept.first == kept.last == last or (first, last) == (kept.first, kept.last):
        return
    finding = Finding(
        KIND,
        f"The question is about {_span(first, last)}, but {kept.label} is kept for "
        f"{_span(kept.first, kept.last)}.",
        f"Keep {_span(first, last)}.",
        kept.label,
    )
    tests = _tests(context, block)
    day = next(
        (
            c
            for test in tests
            for c in test.find_all(exp.Column)
            if block.origin(c) == (kept.table, kept.column)
        ),
        None,
    )
    if day:
        correction = editing(block, lambda builder: _keep(builder, tests, day, first, last))
        yield PossibleFinding(finding, correction=correction, declared=True, node=kept.node)


def _named_period(question: str) -> Period | None:
    named = _NAMED.search(question.lower())
    if not named or re.search(rf"\b(?:{_ANOTHER_PERIOD})\b", named.string.replace(named[0], "", 1)):
        return None
    quarter = int(named["q"] or 0) or (named["quarter"] and _QUARTERS.index(named["quarter"]) + 1)
    month = _MONTHS.index(named["month"]) + 1 if named["month"] else 3 * (quarter or 1)
    unit = "month" if named["month"] else "quarter" if quarter else "year"
    return Period(*period_round(date(int(named["year"]), month, 1), unit))


def _span(first: date | None, last: date | None) -> str:
    return (
        f"{first} to {last}" if first and last else f"{first} onwards" if first else f"up to {last}"
    )


def _tests(context: CheckContext, block: Block) -> list[exp.Expr]:
    return [test for test in block.conditions if date_ranges(context, block, [test])]


def _keep(
    builder: ProbeBuilder,
    tests: list[exp.Expr],
    day: exp.Expr,
    first: date | None,
    last: date | None,
) -> None:
    bounds: list[exp.Expr] = [day >= exp.Literal.string(str(first))] if first else []
    bounds += [day < exp.Literal.string(str(last + DAY))] if last else []
    for test in tests:
        builder.copy_of(test).replace(exp.and_(*bounds) if test is tests[0] else exp.true())


CHECK = Check(KIND, find, needs_question=True, explained_by=last_day.KIND)
