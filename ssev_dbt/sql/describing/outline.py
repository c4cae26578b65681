"""What one SELECT does, as phrases that neither aliases nor layout change."""

from dataclasses import dataclass

from sqlglot import exp

from ssev_dbt.sql.describing.phrases import (
    Condition,
    condition_phrase,
    counted_phrase,
    value_phrase,
)
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.tree.blocks import Block, blocks_in, blocks_of, conjuncts, outermost


@dataclass(frozen=True)
class Outline:
    name: str  # of its CTE or subquery; empty for the block that gives the result
    sources: list[str]
    joins: list[str]  # such as "customers.id = orders.customer_id"
    unmatched: list[str]  # such as "customers with no match in orders", kept by an outer join
    conditions: list[Condition]
    groups: list[str]
    counts: list[str]
    measures: list[str]  # the other aggregates
    outputs: list[str]
    distinct: bool
    order: list[str]
    limit: str

    @property
    def only_reads(self) -> bool:
        work = (self.conditions, self.groups, self.counts, self.measures, self.limit, self.distinct)
        return len(self.sources) < 2 and not any(work)


def outlines(query: Query) -> list[Outline]:
    """None at all for a query that can't be followed: a description is never worth an error."""
    try:
        blocks = blocks_of(query) or blocks_in(query.tree, query)
        last = outermost(blocks)
        return [_outline(block, "" if block is last else _name(block)) for block in blocks]
    except Exception:
        return []


def _name(block: Block) -> str:
    holder = block.select.find_ancestor(exp.CTE, exp.Subquery, exp.Exists, exp.SetOperation)
    if isinstance(holder, exp.SetOperation):
        return f"one side of the {holder.key.upper()}"
    alias = holder.alias.lower() if holder else ""
    return alias if alias and not alias.startswith("_") else "a subquery"


def _outline(block: Block, name: str) -> Outline:
    select = block.select
    joins = [condition for condition in block.conditions if _is_join(condition)]
    conditions = [
        condition_phrase(block, c) for c in block.conditions if not _is_join(c) and c != exp.true()
    ]
    for clause, noun in (("having", "groups"), ("qualify", "rows")):
        parts = conjuncts(select.args[clause].this) if select.args.get(clause) else []
        conditions += [condition_phrase(block, part, noun) for part in parts]
    counts = [call for call in block.aggregates if isinstance(call, exp.Count)]
    measures = [call for call in block.aggregates if not isinstance(call, exp.Count)]
    order, limit = select.args.get("order"), select.args.get("limit")
    size = limit and (limit.args.get("expression") or limit.args.get("count"))
    return Outline(
        name,
        [block.source_name(alias) for alias in block.sources],
        [_join_phrase(block, join) for join in joins],
        [_unmatched(block, join) for join in block.joins if _keeps_unmatched(block, join)],
        conditions,
        [value_phrase(block, group) for group in block.groups or ()],
        list(dict.fromkeys(counted_phrase(block, count) for count in counts)),
        list(dict.fromkeys(value_phrase(block, measure) for measure in measures)),
        [value_phrase(block, item.unalias()) for item in select.selects],
        bool(select.args.get("distinct")),
        [_order_phrase(block, item) for item in order.expressions] if order else [],
        size.sql() if size else "",
    )


def _is_join(condition: exp.Expr) -> bool:
    if not isinstance(condition, exp.EQ) or condition.find(exp.Query):
        return False
    return len({column.table for column in condition.find_all(exp.Column)} - {""}) == 2


def _join_phrase(block: Block, join: exp.Expr) -> str:
    return " = ".join(sorted(value_phrase(block, side, True) for side in join.iter_expressions()))


def _keeps_unmatched(block: Block, join: exp.Join) -> bool:
    """Whether it is an outer join, and WHERE doesn't go on to drop the rows that it pads."""
    strict = (c for c in block.filters if not c.find(exp.Is, exp.Or, exp.Coalesce, exp.NullSafeNEQ))
    undone = join.side == "LEFT" and any(join.alias_or_name in block.aliases(c) for c in strict)
    return bool(join.side) and not undone


def _unmatched(block: Block, join: exp.Join) -> str:
    alias, on = join.alias_or_name, join.args.get("on")
    joined = block.source_name(alias) if alias in block.sources else alias
    others = sorted(block.aliases(on) - {alias}) if on else []
    other = block.source_name(others[0]) if others else "rows"
    if join.side == "FULL":
        return f"{other} and {joined} with no match"
    kept, optional = (other, joined) if join.side == "LEFT" else (joined, other)
    return f"{kept} with no match in {optional}"


def _order_phrase(block: Block, item: exp.Expr) -> str:
    direction = "highest first" if item.args.get("desc") else "lowest first"
    return f"{value_phrase(block, block.selected(item.this))}, {direction}"
