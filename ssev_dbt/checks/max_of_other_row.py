"""`MAX` of a date stands beside `MAX` of another column, as if both came from the latest row.

The same goes for `MIN` and the earliest. A doubt. Quiet where the question asks for the largest or
the smallest of anything too.

Bad:
    -- Question: Each account's first day and its balance
    select account_id, min(balance_date) as day, max(closing_balance) as cash
    from balances group by account_id

Good:
    -- Question: Each account's first day and its highest balance
    select account_id, min(balance_date) as day, max(closing_balance) as cash
    from balances group by account_id
"""

from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, over
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("max_of_other_row")
_ONE_ROW = r"latest|last|newest|most recent|first|earliest"
_EXTREME = (
    r"(?!latest|newest|earliest|test|rest|request|guest|interest)\w+est|"
    r"max\w*|min(?:imum)?|most(?! recent)|least|peak|top|worst|record|range|ever|any"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if not asks(context, _ONE_ROW) or asks(context, _EXTREME):
        return
    for block in context.blocks:
        ends = [v for v in block.outputs.values() if isinstance(v, exp.Max | exp.Min)]
        ends = [end for end in ends if block.groups is not None and block.origin(end.this)]
        days = [end for end in ends if end.this.is_type(*exp.DataType.TEMPORAL_TYPES)]
        for end in ends if len(days) == 1 and not block.has_subtotals else ():
            if end is not days[0] and end.this.table == days[0].this.table:
                yield _possible_finding(block, days[0], end)


def _possible_finding(block: Block, day: exp.Expr, end: exp.Expr) -> PossibleFinding:
    name = block.label(end, tables=False)
    finding = Finding(
        KIND,
        f"{name} may come from another row than {block.label(day, tables=False)}.",
        "Pick the whole row, with ROW_NUMBER.",
        name,
    )
    groups = block.groups or []
    last = exp.Window(this=day.copy(), partition_by=[group.copy() for group in groups])
    builder = ProbeBuilder(block)
    builder.rows([end.this, day.this, last, *groups])
    keys = [f"v{place + 3}" for place in range(len(groups))]
    differs = f"{end.key}(v0) <> {end.key}(case when v1 = v2 then v0 end)"
    probe = builder.sql(
        lambda rows: count_up_to(over(rows, "count(*) as n").group_by(*keys).having(differs))
    )
    return PossibleFinding(finding, (probe,), node=end)


CHECK = Check(KIND, find, needs_question=True)
