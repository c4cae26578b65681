"""A date that stands for "none", such as 9999-12-31 or 1900-01-01, is taken for a real one.

A duration is measured to or from it, or the end of a period is tested for NULL though open periods
hold such a date.

A doubt. Quiet where the query names a date like it, and where the duration is only compared or is
capped.

Bad:
    select avg(end_date - start_date) as days from leases

Good:
    select avg(end_date - start_date) as days from leases where end_date < '9999-12-31'
"""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.periods import DURATIONS
from ssev_dbt.checks.prechecks import any_row
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block

KIND = Kind("placeholder_date")
_FIRST_LATE, _EARLY = "2099-12-31", ("0001-01-01", "1900-01-01")
_ENDS = {"end", "ended", "close", "closed", "to", "until", "thru", "expiry", "expiration"}


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    literals = (node.name for node in context.query.tree.find_all(exp.Literal) if node.is_string)
    days = [text[:10] for text in literals if re.match(r"\d{4}-\d\d-\d\d", text)]
    if any(day >= _FIRST_LATE or day in _EARLY for day in days):
        return
    for block in context.blocks:
        for column in find_all_in_scope(block.select, exp.Column):
            if column.is_type(*exp.DataType.TEMPORAL_TYPES) and _is_taken_as_real(column):
                yield from _possible_finding(block, column)


def _is_taken_as_real(column: exp.Column) -> bool:
    use = column.parent
    while isinstance(use, exp.Cast | exp.Paren | exp.TsOrDsToDate):
        use = use.parent
    if isinstance(use, exp.Is):
        return not _ENDS.isdisjoint(words(column.name))
    if (
        not isinstance(use, DURATIONS)
        or use.expression.find(exp.Interval)
        or use.expression.is_number
    ):
        return False
    return isinstance(
        use.find_ancestor(exp.Predicate, exp.Least, exp.Greatest, exp.Select), exp.Select
    )


def _possible_finding(block: Block, column: exp.Column) -> Iterator[PossibleFinding]:
    if not (origin := block.origin(column)):
        return
    name, dialect = block.label(column), block.query.dialect
    finding = Finding(
        KIND,
        f"{name} holds a placeholder such as 9999-12-31 for a missing date, "
        "and the query takes it for a real one.",
        "Treat that date as NULL, or as today for a period that is still open.",
        name,
    )
    stored = exp.column(origin[1].name, quoted=True)
    real = exp.case().when(_is_real(column), column.copy())
    yield PossibleFinding(
        finding,
        prechecks=(any_row(origin[0], exp.not_(_is_real(stored)).sql(dialect), dialect),),
        correction=replacing(block, column, real),
        node=column,
    )


def _is_real(value: exp.Expr) -> exp.Expr:
    late, *early = (exp.cast(exp.Literal.string(day), "date") for day in (_FIRST_LATE, *_EARLY))
    day = value.copy() if value.is_type("date") else exp.cast(value.copy(), "date")
    return exp.and_(day < late, *(day.neq(each) for each in early))


CHECK = Check(KIND, find)
