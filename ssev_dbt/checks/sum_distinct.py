"""`sum(distinct)` or `avg(distinct)` drops separate rows that happen to have the same value.

It is often written to undo a fan-out. The corrected query counts each row once.

An error beside a join. Otherwise a doubt. Quiet where the question asks for distinct values, and
where a key is added to the value to keep the rows apart.

Bad:
    select sum(distinct quantity) from order_items

Good:
    select sum(quantity) from order_items
"""

from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks import asked
from ssev_dbt.checks.aggregates import argument_of, measures_of
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.fan_out import groups_of
from ssev_dbt.checks.lineage import is_own_key
from ssev_dbt.checks.probes import replacing
from ssev_dbt.checks.repeats import counting_once
from ssev_dbt.core.findings import Finding, Kind

KIND = Kind("sum_distinct")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asked.wants_distinct(context.question):
        return
    for block in context.blocks:
        for call in block.aggregates:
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


CHECK = Check(KIND, find)
