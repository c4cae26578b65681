"""On SQLite, a subquery used as one value gives several. Other engines refuse it.

An error.

Bad:
    -- Engine: sqlite
    select id from orders where customer_id = (select id from customers where city = 'Oslo')

Good:
    -- Engine: sqlite
    select id from orders where customer_id in (select id from customers where city = 'Oslo')
"""

from collections.abc import Iterator, Sequence
from functools import partial

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, over
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, is_unique
from ssev_dbt.sql.dialects import traits

KIND = Kind("several_rows")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if not traits(context.query.dialect).subquery_takes_first_row:
        return
    for block in context.blocks:
        brackets = block.select.parent
        is_value = isinstance(brackets, exp.Subquery) and isinstance(brackets.parent, exp.Binary)
        if is_value and not block.reaches_out(block.select) and not is_unique(block, frozenset()):
            value = block.select.selects[0].unalias()
            finding = Finding(
                KIND,
                f"The subquery for {block.label(value)} gives several values; only one is used.",
                "Compare with IN, or make the subquery give one row.",
                block.label(value),
                level="error",
            )
            yield PossibleFinding(
                finding, (_probe(block),), partial(_verdict, finding), node=block.select
            )


def _verdict(finding: Finding, counts: Sequence[int]) -> Finding | None:
    return finding if counts[0] > 1 else None


def _probe(block: Block) -> str:
    def different(rows: exp.Select) -> exp.Select:
        return count_up_to(over(rows, "*").distinct(copy=False), 2)

    return ProbeBuilder(block).sql(different)


CHECK = Check(KIND, find)
