"""The question asks for a median, and the query takes a mean.

A doubt. Quiet where the query ranks its rows, as a median written by hand does.

Bad:
    -- Question: Median quantity of an item
    select avg(quantity) as middle from order_items

Good:
    -- Question: Median quantity of an item
    select median(quantity) as middle from order_items
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.core.findings import Finding, Kind

KIND = Kind("no_median")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    tree = context.query.tree
    if not (asks(context, r"median[ae]?|mediaan|médiane") and (mean := tree.find(exp.Avg))):
        return
    calls = (
        node.name if isinstance(node, exp.Anonymous | exp.Column) else node.key
        for node in tree.find_all(exp.Func, exp.Column)
    )
    if not tree.find(exp.Window, exp.Offset) and not re.search(
        "(?i)median|quantile|percentile", " ".join(calls)
    ):
        message = "The question asks for a median, but the query takes a mean."
        yield PossibleFinding(
            Finding(KIND, message, "Take the 50th percentile.", "median"), node=mean
        )


CHECK = Check(KIND, find, needs_question=True)
