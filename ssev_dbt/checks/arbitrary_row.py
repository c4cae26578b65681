"""The question asks for the first or the latest row, and the query takes any.

`ROW_NUMBER` has no order, or sorts by what it is partitioned by. Or `ANY_VALUE` picks among
several values. A doubt. Quiet for `ANY_VALUE` where the question asks for any one.

Bad:
    -- Question: Each customer's latest status
    select customer_id, any_value(status) as status from orders group by 1

Good:
    -- Question: Each customer's latest status
    select customer_id, max_by(status, ordered_at) as status from orders group by 1
"""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, if_several, most_values_probe, over
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import FixedValues

KIND = Kind("arbitrary_row")
_BY_CHANCE = r"any one|any will do|arbitrar\w+|an example|a sample"
_HINT = "Pick the row by the order that the question means."


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if not asks(context, "first|earliest|oldest|last|latest|newest|most recent"):
        return
    for block in context.blocks:
        for call in block.aggregates:
            is_any = isinstance(call, exp.AnyValue) and not call.find(exp.Order, exp.HavingMax)
            if is_any and not asks(context, _BY_CHANCE):
                name = block.label(call)
                finding = Finding(
                    KIND, f"{name} takes one of several values by chance.", _HINT, name
                )
                probe = most_values_probe(ProbeBuilder(block), call.this, block.groups or [])
                yield PossibleFinding(finding, (probe,), partial(if_several, finding), node=call)
        for window in find_all_in_scope(block.select, exp.Window) if block.groups is None else ():
            within, order = window.args.get("partition_by") or [], window.args.get("order")
            keys = [item.this for item in order.expressions] if order else []
            is_numbered = isinstance(window.this, exp.RowNumber) and within
            if is_numbered and all(map(FixedValues(block, within).fixes, keys)):
                name = ", ".join(map(block.label, within))
                finding = Finding(
                    KIND, f"The rows of each {name} are numbered by chance.", _HINT, name
                )
                yield PossibleFinding(
                    finding, (_repeats_probe(ProbeBuilder(block), within),), node=window
                )


def _repeats_probe(builder: ProbeBuilder, within: list[exp.Expr]) -> str:
    builder.rows(within)
    groups = [f"v{place}" for place in range(len(within))]
    return builder.sql(
        lambda rows: count_up_to(over(rows, "1 as hit").group_by(*groups).having("count(*) > 1"))
    )


CHECK = Check(KIND, find, needs_question=True)
