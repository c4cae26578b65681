"""One date is taken from another the wrong way round, so the duration is negative in every row.

It is looked for only where the result shows a negative figure. A doubt. Quiet where the question
asks for a signed figure, such as an offset or a delay.

Bad:
    -- Question: How many days does a customer get to pay each order?
    select id, cast(ordered_at as date) - due_on as days from orders

Good:
    -- Question: How many days does a customer get to pay each order?
    select id, due_on - cast(ordered_at as date) as days from orders
"""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial

from sqlglot import exp

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import traces
from ssev_dbt.checks.periods import DURATIONS, unconverted
from ssev_dbt.checks.probes import ProbeBuilder, over, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import is_number
from ssev_dbt.sql.blocks import Block, outermost

KIND = Kind("negative_duration")
_SIGNED = r"negative|signed|minus|relative|offset|delays?|late\w*ness|late|overdue|slip\w*|variance"


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    last, result = outermost(context.blocks), context.result
    if not (last and result) or asks(context, _SIGNED):
        return
    seen = set()
    for place, output in enumerate(last.select.selects[: len(result.columns)]):
        if not any(_is_negative(row[place]) for row in result.rows):
            continue
        for trace in traces(context, last, output.unalias()):
            for step in trace.steps:
                for node in step.operations:
                    if _is_between_dates(step.block, node) and id(node) not in seen:
                        seen.add(id(node))
                        yield _possible_finding(step.block, node)


def _is_negative(cell: object) -> bool:
    return cell < timedelta(0) if isinstance(cell, timedelta) else is_number(cell) and cell < 0


def _is_between_dates(block: Block, node: exp.Expr) -> bool:
    if not isinstance(node, DURATIONS):
        return False
    ends = (unconverted(node.this), unconverted(node.expression))
    return all(block.origin(end) and end.is_type(*exp.DataType.TEMPORAL_TYPES) for end in ends)


def _possible_finding(block: Block, duration: exp.Expr) -> PossibleFinding:
    name = block.label(duration, tables=False)
    finding = Finding(KIND, f"{name} is never above zero.", "Swap the two dates.", name)
    swapped = duration.copy()
    swapped.set("this", duration.expression.copy())
    swapped.set("expression", duration.this.copy())
    builder = ProbeBuilder(block)
    builder.rows([duration.this, duration.expression])
    counts = (f"count(case when v0 {sign} v1 then 1 end)" for sign in "<>")
    return PossibleFinding(
        finding,
        (builder.sql(lambda rows: over(rows, *counts)),),
        partial(_verdict, finding),
        correction=replacing(block, duration, swapped),
        node=duration,
    )


def _verdict(finding: Finding, counts: Sequence[int]) -> Finding | None:
    negative, positive = counts
    return finding if negative and not positive else None


CHECK = Check(KIND, find, needs_question=True, reads_rows=True)
