"""The question names days of the week, and the query tests the numbers of other days.

It covers the engines that count from Sunday as 0. A doubt, or an error for day 7, which they
don't have.

Bad:
    -- Question: Orders placed on a Friday
    select id from orders where extract(dow from ordered_at) = 4

Good:
    -- Question: Orders placed on a Friday
    select id from orders where extract(dow from ordered_at) = 5
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.periods import parts_taken
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.dialects import traits

KIND = Kind("wrong_weekday")
_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    meant = {number for number, day in enumerate(_DAYS) if asks(context, f"{day}s?")}
    meant = meant or ({0, 6} if asks(context, "weekends?") else set())
    if not (meant and traits(context.query.dialect).extracts_dow):
        return
    tests = [
        (block, test)
        for block in context.blocks
        for test in find_all_in_scope(block.select, exp.EQ, exp.In)
        if (parts_taken(test.this) or (None,))[0] in ({"dow"}, {"dayofweek"})
    ]
    for block, test in tests if len(tests) == 1 else ():
        given = {
            int(item.name) for item in test.expressions or [test.expression] if item and item.is_int
        }
        if len(given) != len(meant) or given == meant:
            continue
        numbers = ", ".join(map(str, sorted(meant)))
        finding = Finding(
            KIND,
            f"This engine counts from Sunday as 0, so the days asked for are {numbers}.",
            f"Test for {numbers}.",
            block.label(test.this),
            level="error" if 7 in given else "doubt",
        )
        correction = replacing(block, test, test.this.isin(*sorted(meant)))
        yield PossibleFinding(finding, correction=correction, declared=True, node=test)


CHECK = Check(KIND, find, needs_question=True)
