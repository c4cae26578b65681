"""The question asks whose first row falls in a period, and the query takes the period's first.

So a customer who came back counts as new. A doubt. Quiet for "the first order of 2024".

Bad:
    -- Question: Which accounts had their first balance on or after 2 January?
    select account_id, min(balance_date) as since from balances
    where balance_date >= '2024-01-02' group by 1

Good:
    -- Question: Which accounts had their first balance on or after 2 January?
    select account_id, min(balance_date) as since from balances
    group by 1 having min(balance_date) >= '2024-01-02'
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.periods import unconverted
from ssev_dbt.checks.probes import ProbeBuilder, over
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("first_in_period")
_FIRST_OF_ALL = (
    r"first ever|very first|first time|(?:many|of|count|which) new \w+s|cohorts?|whose first"
    r"|(?:ha[sd]|have|made|placed|was|were) (?:their|its|the) first(?! \w+ of)"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if not asks(context, _FIRST_OF_ALL):
        return
    for block in context.blocks:
        for day, within in _earliest(block):
            period = [test for test in block.filters if {*test.find_all(exp.Column)} == {day}]
            if period and within and day.is_type(*exp.DataType.TEMPORAL_TYPES):
                name = block.label(day)
                hint = f"Find the first {name} among all rows, and filter on the period after that."
                finding = Finding(KIND, f"{name} is filtered before its first is taken", hint, name)
                probe = _probe(block, day, within, period)
                yield PossibleFinding(finding, (probe,), partial(_verdict, finding), node=period[0])


def _earliest(block: Block) -> Iterator[tuple[exp.Expr, list[exp.Expr]]]:
    """Each value whose least the block takes, and what it does that for."""
    for call in block.aggregates:
        if isinstance(call, exp.Min):
            yield unconverted(call.this), block.groups or []
    for window in find_all_in_scope(block.select, exp.Window) if block.groups is None else ():
        order = window.args.get("order")
        is_ranked = isinstance(window.this, exp.RowNumber | exp.Rank | exp.DenseRank)
        if is_ranked and order and not order.expressions[0].args.get("desc"):
            yield unconverted(order.expressions[0].this), window.args.get("partition_by") or []


def _probe(block: Block, day: exp.Expr, within: list[exp.Expr], period: list[exp.Expr]) -> str:
    """Counts the groups that have a row in the period, and one before it."""
    builder = ProbeBuilder(block)
    for test in period:
        builder.drop_condition(test)
    builder.rows([day, exp.case().when(exp.and_(*period), day), *within])
    groups = [f"v{place + 2}" for place in range(len(within))]
    return builder.sql(
        lambda rows: over(
            over(rows, "1 as hit").group_by(*groups).having("min(v0) < min(v1)"), "count(*)"
        )
    )


def _verdict(finding: Finding, counts: Sequence[int]) -> Finding | None:
    message = f"{finding.message}, so the answer keeps {counts[0]:,} that have an earlier row."
    return replace(finding, message=message) if counts[0] else None


CHECK = Check(KIND, find, needs_question=True)
