"""`count(*)` after a `LEFT JOIN` to many rows gives 1, not 0, where nothing matches.

An error where the count is grouped, and otherwise a doubt. Quiet for a join that only looks a
value up, for groups of the joined table's own columns, and for a count of "rows".

Bad:
    select c.name, count(*) as n from customers c left join orders o on o.customer_id = c.id
    group by 1

Good:
    select c.name, count(o.id) as n from customers c left join orders o on o.customer_id = c.id
    group by 1
"""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import is_meant
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import Step, traces
from ssev_dbt.checks.probes import ProbeBuilder, carry, count_up_to, editing, over, summed_within
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, conjuncts, is_unique

KIND = Kind("count_of_unmatched")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for call in find_all_in_scope(block.select, exp.Count):
            if isinstance(call.this, exp.Distinct) or isinstance(call.parent, exp.Filter):
                continue
            if not is_meant(context, call, "rows?|lines?"):
                yield from _after_joins(context, block, call)


def _after_joins(context: CheckContext, block: Block, call: exp.Count) -> Iterator[PossibleFinding]:
    counted = call.this or exp.Star()
    if not isinstance(counted, exp.Star | exp.Literal | exp.Column):
        return
    steps = [Step(block, call, exp.column("*", next(iter(block.sources), "")))]
    while len((joining := steps[-1].block).sources) == 1:
        (inner,) = joining.sources.values()
        if not isinstance(inner, Block) or inner.groups is not None or not inner.sources:
            return
        if inner.select.args.get("distinct") or inner.select.args.get("qualify"):
            return
        steps.append(Step(inner, call, exp.column("*", next(iter(inner.sources)))))
    groups = summed_within(block, call)
    joins = [join for join in joining.joins if join.side == "LEFT"]
    read = {
        step.column.table
        for value in ([*groups, counted] if joins else ())
        for column in value.find_all(exp.Column)
        for trace in traces(context, block, column)
        for step in trace.steps
        if step.block is joining
    }
    # A count of a joined table's column is about that table, whatever else is joined.
    if isinstance(counted, exp.Column) and read & {join.alias_or_name for join in joins}:
        return
    for join in joins:
        alias, keys = join.alias_or_name, _keys(joining, join)
        if not keys or alias in read or alias not in joining.sources:
            continue
        if is_unique(joining.sources[alias], frozenset(key.name for key in keys)):
            continue
        if any(alias in joining.aliases(condition) for condition in joining.filters):
            continue  # it keeps only the matched rows, or only the others
        name = joining.source_name(alias)
        finding = Finding(
            KIND,
            f"{block.label(call)} counts 1 for a row that has no match in {name}.",
            f"Count {joining.label(keys[0])}, which is NULL where nothing matches.",
            name,
            level="error" if groups else "doubt",
        )
        yield PossibleFinding(
            finding,
            (_is_many_probe(joining, join, keys),),
            correction=editing(block, partial(_count_matches, call, steps, keys[0])),
            node=call,
        )


def _keys(block: Block, join: exp.Join) -> list[exp.Column]:
    """The joined table's columns that ON ties to another table's."""
    return [
        side
        for test in conjuncts(join.args.get("on"))
        if isinstance(test, exp.EQ) and len(block.aliases(test)) > 1
        for side in (test.left, test.right)
        if isinstance(side, exp.Column) and side.table == join.alias_or_name
    ]


def _is_many_probe(block: Block, join: exp.Join, keys: list[exp.Column]) -> str:
    alias, builder = join.alias_or_name, ProbeBuilder(block)
    own = [test for test in conjuncts(join.args.get("on")) if block.aliases(test) == {alias}]
    builder.select.set("from_", exp.From(this=builder.copy_of(join.this)))
    builder.select.set("joins", None)
    builder.select.set("where", None)
    builder.rows(keys, [*own, *(key.is_(exp.null()).not_() for key in keys)])
    names = [f"v{place}" for place in range(len(keys))]
    return builder.sql(
        lambda rows: count_up_to(over(rows, "1 as hit").group_by(*names).having("count(*) > 1"))
    )


def _count_matches(
    call: exp.Count, steps: list[Step], key: exp.Column, builder: ProbeBuilder
) -> None:
    builder.copy_of(call).set("this", carry(builder, steps, key.copy(), "matched_key"))


CHECK = Check(KIND, find)
