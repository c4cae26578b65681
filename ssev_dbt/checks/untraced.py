"""Finds the sums whose rows a join may repeat, in a form that `fan_out` can't follow."""

from collections.abc import Iterable, Iterator, Sequence

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.aggregates import Aggregate
from ssev_dbt.checks.lineage import branches, outputs_of
from ssev_dbt.sql.blocks import Block, FixedValues
from ssev_dbt.sql.resolve import selects_of


def untraced(block: Block, measures: Sequence[Aggregate], blocks: Sequence[Block]) -> Iterator[str]:
    """Each such form or source in a block, by name."""
    for pivot in find_all_in_scope(block.select, exp.Pivot):
        sums = (value for value in pivot.expressions if value.find(exp.Sum, exp.Avg))
        names = [column.name for value in sums for column in value.find_all(exp.Column)]
        if any(_may_repeat(each, each.outputs, names) for each in blocks):
            yield "PIVOT"
    for call in block.aggregates if block.joins else ():
        if isinstance(call, exp.Sum | exp.Avg) and call.find(exp.Columns):
            yield "COLUMNS"
    for measure in measures:
        if not measure.counts and _ends_above_a_join(measure, blocks):
            yield measure.steps[-1].names[0]


def _ends_above_a_join(measure: Aggregate, blocks: Sequence[Block]) -> bool:
    """Whether it reads a recursive CTE or a set operation, inside which its rows may repeat."""
    last = measure.steps[-1]
    source = last.block.sources[last.aliases[0]]
    if not isinstance(source, exp.SetOperation):
        return False
    has_distinct = any(each.args.get("distinct") for each in source.find_all(exp.SetOperation))
    if branches(source, blocks) and not has_distinct:
        return False
    selects = set(map(id, selects_of(source)))
    for side in (block for block in blocks if id(block.select) in selects):
        outputs = side.outputs if source.args.get("by_name") else outputs_of(source, side)
        if _may_repeat(side, outputs, [column.name for column in last.columns]):
            return True
    return False


def _may_repeat(block: Block, outputs: dict[str, exp.Expr], names: Iterable[str]) -> bool:
    """Whether a block's joins may repeat the rows of a table that one of these outputs is from."""
    values = (outputs[name] for name in names if name in outputs and block.origin(outputs[name]))
    return any(FixedValues(block, rows=block.aliases(v), matched=True).loose for v in values)
