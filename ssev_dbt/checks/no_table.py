"""The query reads none of the project's tables.

A doubt. No repair is tried.

Bad:
    -- Question: What is our revenue?
    select 75 as revenue

Good:
    -- Question: What is our revenue?
    select sum(amount) as revenue from orders
"""

from collections.abc import Iterator

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.core.findings import Finding, Kind

KIND = Kind("no_table")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if not context.query.tables:
        message = "The query reads no table, so its answer does not come from your data."
        yield PossibleFinding(Finding(KIND, message, "", "tables", repairable=False))


CHECK = Check(KIND, find, needs_question=True)
