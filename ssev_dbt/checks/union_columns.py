"""The sides of a `UNION` give the same columns in another order, and it matches them by position.

That is easy to miss with `select *`. A doubt. Quiet for a pair that is turned round on purpose, as
when one table's links are listed in both directions.

Bad:
    select order_id, paid as amount from payments
    union all select amount, id as order_id from orders

Good:
    select order_id, paid as amount from payments
    union all select id as order_id, amount from orders
"""

from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import branches
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("union_columns")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for union in context.blocks[0].select.root().find_all(exp.Union) if context.blocks else ():
        sides = [] if isinstance(union.parent, exp.Union) else branches(union, context.blocks)
        for side in sides[1:]:
            first, names = sides[0].select.named_selects, side.select.named_selects
            moved = [
                a
                for a, b in zip(first, names, strict=False)
                if a != b and a in names and b in first
            ]
            if len(moved) > 1 and not _is_turned_round(sides[0], side, moved):
                subject = ", ".join(moved)
                message = f"The sides of a UNION give {subject} in different places."
                finding = Finding(KIND, message, "List the columns in one order.", subject)
                yield PossibleFinding(finding, node=side.select)


def _is_turned_round(first: Block, other: Block, moved: list[str]) -> bool:
    """Whether both sides read the same tables, and the moved columns are the tables' own."""
    ours, theirs = ({side.source_name(alias) for alias in side.sources} for side in (first, other))
    return ours == theirs and all(isinstance(other.outputs[name], exp.Column) for name in moved)


CHECK = Check(KIND, find)
