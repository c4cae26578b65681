"""A result, or a computed measure of it, that holds nothing but NULL."""

from collections.abc import Iterator

from ssev_dbt.checks.base import Check, CheckContext
from ssev_dbt.core.findings import Finding
from ssev_dbt.sql.blocks import has_aggregate, outermost

_HINT = (
    "Check the joins, casts and date formats. If no rows meet the question's own conditions, "
    "keep the query as it is."
)


def all_null(context: CheckContext) -> Iterator[Check]:
    result = context.result
    if not result or not result.rows or not result.complete:
        return
    places = range(len(result.columns))
    empty = [place for place in places if all(row[place] is None for row in result.rows)]
    if len(empty) == len(places):
        yield Check(Finding("all_null", "Every value of the result is NULL.", _HINT, "result"))
    elif empty and (block := outermost(context.blocks)):
        selects = block.select.selects
        measures = [place for place, item in enumerate(selects) if has_aggregate(item)]
        if len(selects) == len(places) and measures and set(measures) <= set(empty):
            names = ", ".join(result.columns[place] for place in measures)
            yield Check(Finding("all_null", f"Every value of {names} is NULL.", _HINT, "result"))
