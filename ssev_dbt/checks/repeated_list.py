"""The question asks which things, and the result lists each once for every row that refers to it.

A doubt. Quiet where the question asks about each of those rows.

Bad:
    -- Question: Which customers have ordered?
    select customer_id from orders

Good:
    -- Question: Which customers have ordered?
    select distinct customer_id from orders
"""

from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks import asked, idle_join
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import parent_of
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, FixedValues, outermost

KIND = Kind("repeated_list")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    block, result = outermost(context.blocks), context.result
    if not (block and result) or block.groups is not None or block.select.args.get("limit"):
        return
    listed = _listed(context, block)
    if not listed or asked.asks(context, "each|every|per|duplicates?|repeats?"):
        return
    if any(idle_join.find(context)):  # that names the cause
        return
    names = {table.name for table in (*context.query.tables, listed)}
    places = {name: asked.mention(context.question, name) for name in names}
    is_subject = places[listed.name] == min(
        (p for p in places.values() if p is not None), default=-1
    )
    if is_subject and len(set(map(repr, result.rows))) < len(result.rows):
        message = f"The result lists some of {listed.name} more than once."
        hint = "List each once, with DISTINCT or EXISTS."
        yield PossibleFinding(Finding(KIND, message, hint, listed.name.lower()))


def _listed(context: CheckContext, block: Block) -> Table | None:
    """The table whose rows the result names, if several rows of another may refer to one."""
    first, *others = outputs = list(block.outputs.values())
    if not (isinstance(first, exp.Column) and (origin := block.origin(first))):
        return None
    if not others and (parent := parent_of(context.catalog, origin[0], origin[1].name)):
        return parent[0]
    is_one_source = all(isinstance(o, exp.Column) and o.table == first.table for o in outputs)
    return origin[0] if is_one_source and FixedValues(block, rows=[first.table]).loose else None


CHECK = Check(KIND, find, needs_question=True, reads_rows=True)
