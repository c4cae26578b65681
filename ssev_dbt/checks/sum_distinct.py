"""`sum(distinct)` or `avg(distinct)` drops separate rows that happen to have the same value.

It is often written to undo a fan-out. The corrected query counts each row once. A `SELECT DISTINCT`
with no key, before the sum, does the same.

An error beside a join. Otherwise a doubt. Quiet where the question asks for distinct values, and
where a key is added to the value to keep the rows apart.

Bad:
    select sum(distinct quantity) from order_items

Good:
    select sum(quantity) from order_items
"""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from ssev_dbt.checks import asked
from ssev_dbt.checks.aggregates import argument_of, measures_of
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.fan_out import groups_of
from ssev_dbt.checks.lineage import is_own_key
from ssev_dbt.checks.probes import ProbeBuilder, editing, if_several, most_values_probe, replacing
from ssev_dbt.checks.repeats import counting_once
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("sum_distinct")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asked.wants_distinct(context.question):
        return
    for block in context.blocks:
        for call in block.aggregates:
            yield from _over_distinct_rows(block, call)
            if not (isinstance(call, exp.Sum | exp.Avg) and isinstance(call.this, exp.Distinct)):
                continue
            measure = next(measures_of(block, call, "", context.blocks), None)
            if not measure or measure.counts or (groups := groups_of(measure)) is None:
                continue
            last = measure.steps[-1]
            if any(is_own_key(last.block, column.table, column.name) for column in last.columns):
                continue
            is_joined = any(step.block.joins for step in measure.steps)
            finding = Finding(
                KIND,
                f"{block.label(call)} counts a value once, however many rows have it.",
                "Drop DISTINCT. If a join repeats the rows, aggregate before joining.",
                measure.subject,
                level="error" if is_joined else "doubt",
            )
            plain = replacing(block, call.this, argument_of(call))
            correction = counting_once(measure, groups, context.trust_keys) if is_joined else plain
            if correction:
                yield PossibleFinding(finding, correction=correction, node=call)


def _over_distinct_rows(block: Block, call: exp.Expr) -> Iterator[PossibleFinding]:
    column = call.this
    if not (isinstance(call, exp.Sum | exp.Avg) and isinstance(column, exp.Column)):
        return
    rows = block.sources.get(column.table)
    distinct = rows.select.args.get("distinct") if isinstance(rows, Block) else None
    if not (isinstance(rows, Block) and distinct) or distinct.args.get("on") or rows.joins:
        return
    origin, value = block.origin(column), rows.outputs.get(column.name)
    others = [output for output in rows.outputs.values() if output is not value]
    if not (origin and isinstance(value, exp.Column)) or rows.groups is not None:
        return
    # Only a key shows that the rows which it merges are not copies of one.
    names = (each.name.lower() for each in origin[0].columns)
    keys = {name for name in names if is_own_key(rows, value.table, name)}
    if keys and keys.isdisjoint(each.name for each in rows.select.find_all(exp.Column)):
        finding = Finding(
            KIND,
            f"DISTINCT merges separate rows of {origin[0].name} before {block.label(call)}.",
            "Drop DISTINCT, or add the table's key to it.",
            block.label(column),
        )
        # With one value for each, the other columns name a parent that is meant to count once.
        yield PossibleFinding(
            finding,
            (most_values_probe(ProbeBuilder(rows), value, others),),
            partial(if_several, finding),
            correction=editing(rows, lambda builder: builder.select.set("distinct", None)),
            node=call,
        )


CHECK = Check(KIND, find)
