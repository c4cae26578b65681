"""The question includes a count of zero, but the query groups only the table that is counted.

Whatever has no row there is in no group. The corrected query starts from the table that the grouped
column refers to, by a relationship or by its name.

An error where the question asks for those with none. A doubt for "fewer than" and "the fewest".

Bad:
    -- Question: Which customers have fewer than 2 orders?
    select customer_id from orders group by customer_id having count(*) < 2

Good:
    -- Question: Which customers have fewer than 2 orders?
    select c.id from customers c left join orders o on o.customer_id = c.id
    group by c.id having count(o.id) < 2
"""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from ssev_dbt.checks import asked
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.inner_join_drops import seeks_low_counts
from ssev_dbt.checks.join_edits import count_matches
from ssev_dbt.checks.lineage import downstream, parent_of
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.column_roles import columns_with_role, counted_rows
from ssev_dbt.sql.dialects import quote, quote_short

KIND = Kind("missing_zeros")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    question = context.question
    if asked.wants_only_matched(question):
        return
    for block in context.blocks:
        if len(block.sources) != 1 or len(block.groups or ()) != 1 or block.outer:
            continue
        (key,), later = block.groups or [], downstream(block, context.blocks)
        origin = block.origin(key)
        if not (origin and isinstance(key, exp.Column)) or any(each.joins for each in later):
            continue
        parent = parent_of(context.catalog, origin[0], origin[1].name)
        if not parent or asked.mention(question, parent[0].name) is None:
            continue
        is_asked = asked.wants_unmatched(question)
        if parent[0] not in context.query.tables and (
            is_asked or seeks_low_counts(question, block, later)
        ):
            name, counted = parent[0].name, origin[0].name
            finding = Finding(
                KIND,
                f"Only {counted} is read, so the rows of {name} that have none are left out.",
                f"Start from {name}, and LEFT JOIN {counted} with its conditions in ON.",
                f"{name}, {counted}".lower(),
                level="error" if is_asked else "doubt",
            )
            correction = editing(block, partial(_start_from, *parent, key))
            yield PossibleFinding(finding, correction=correction, node=block.nodes[key.table])


def _start_from(parent: Table, parent_key: str, key: exp.Column, builder: ProbeBuilder) -> None:
    block, select, dialect = builder.block, builder.select, builder.block.query.dialect
    markers = columns_with_role(parent, "deleted", "test", "live")
    keys = exp.select(f"{quote(parent_key, dialect)} as parent_key", dialect=dialect)
    keys = keys.from_(quote_short(parent.name, dialect), dialect=dialect)
    keys = keys.where(*(counted_rows(column, dialect) for column in markers), dialect=dialect)
    wanted = exp.column("parent_key", "parent")
    for column in block.select.find_all(exp.Column):
        in_group = column == key and column.parent_select is block.select
        if in_group and not column.find_ancestor(exp.AggFunc, exp.Where):
            builder.copy_of(column).replace(wanted.copy())
    count_matches(builder, block, key)
    own = [condition for condition in block.filters if {*condition.find_all(exp.Column)} == {key}]
    for condition in own:  # "customers 1 to 9" picks among those with none too
        select.having(condition.transform(lambda n: wanted.copy() if n == key else n), copy=False)
    on = exp.and_(key.eq(wanted), *block.filters)
    select.set("joins", [exp.Join(this=select.args["from_"].this, side="LEFT", on=on)])
    select.set("from_", exp.From(this=keys.subquery("parent")))
    select.set("where", None)


CHECK = Check(KIND, find, needs_question=True)
