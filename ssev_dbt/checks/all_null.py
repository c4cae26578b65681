"""Every value of the result, or of its aggregates, is NULL.

A doubt. Where a missing filter value explains it, that finding decides on a repair.

Bad:
    select sum(amount) from orders where amount > 99

Good:
    select sum(amount) from orders where amount > 9
"""

from collections.abc import Iterator

from ssev_dbt.checks import missing_value
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import has_aggregate, outermost

KIND = Kind("all_null")
_HINT = (
    "Check the joins, casts and date formats. If no rows meet the question's own conditions, "
    "keep the query as it is."
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    result = context.result
    if not result or not result.rows or not result.complete:
        return
    places = range(len(result.columns))
    empty = [place for place in places if all(row[place] is None for row in result.rows)]
    if len(empty) == len(places):
        yield PossibleFinding(Finding(KIND, "Every value of the result is NULL.", _HINT, "result"))
    elif empty and (block := outermost(context.blocks)):
        selects = block.select.selects
        measures = [place for place, item in enumerate(selects) if has_aggregate(item)]
        if len(selects) == len(places) and measures and set(measures) <= set(empty):
            names = ", ".join(result.columns[place] for place in measures)
            yield PossibleFinding(
                Finding(KIND, f"Every value of {names} is NULL.", _HINT, "result")
            )


CHECK = Check(KIND, find, reads_rows=True, explained_by=missing_value.KIND)
