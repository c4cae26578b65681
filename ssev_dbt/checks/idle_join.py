"""A list's rows are repeated by a join to a table that nothing is read from.

A doubt. Quiet for a table that the question names, with `DISTINCT`, and where the question asks for
the repeats ("once for each purchase").

Bad:
    -- Question: List the customers
    select c.name from customers c join orders o on o.customer_id = c.id

Good:
    -- Question: List the customers
    select name from customers
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from ssev_dbt.checks.aggregates import Aggregate, SourceStep
from ssev_dbt.checks.asked import wants_repeats
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.repeats import repetition_probe
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity, singular, words
from ssev_dbt.sql.blocks import Block, FixedValues, outermost

KIND = Kind("idle_join")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    block = outermost(context.blocks)
    if not block or block.groups is not None or wants_repeats(context.question):
        return
    if block.select.args.get("distinct") or block.select.find(exp.Window):
        return
    if not all(isinstance(source, Table) for source in block.sources.values()):
        return
    read = _read(block)
    idle = sorted(map(block.source_name, FixedValues(block, rows=read).loose)) if read else []
    own = {word for alias in read for word in entity(block.source_name(alias)).split()}
    counted = (Counter(map(singular, words(text))) - Counter(own) for text in context.wordings)
    asked = set().union(*counted)
    if not idle or any(word in asked for name in idle for word in entity(name).split()):
        return
    joined = " and ".join(idle)
    finding = Finding(
        KIND,
        f"Nothing is read from {joined}, yet the join repeats rows",
        f"Drop the join to {joined}, or test it with EXISTS if the question needs it.",
        joined.lower(),
    )
    listing = Aggregate(None, (), True, (SourceStep(block, tuple(sorted(read))),))
    yield PossibleFinding(
        finding, (repetition_probe(listing, [], True),), partial(_verdict, finding)
    )


def _read(block: Block) -> set[str]:
    """The sources that are used for more than to match one to another."""
    matching = {
        id(side)
        for test in block.conditions
        if isinstance(test, exp.EQ) and len(block.aliases(test)) == 2
        for side in test.iter_expressions()
    }
    columns = (c for c in block.select.find_all(exp.Column) if id(c) not in matching)
    return {column.table for column in columns} & block.sources.keys()


def _verdict(finding: Finding, counts: Sequence[int]) -> Finding | None:
    distinct, listed = counts
    message = f"{finding.message}: {distinct:,} are listed as {listed:,}."
    return replace(finding, message=message) if listed > distinct else None


CHECK = Check(KIND, find, needs_question=True)
