"""Rows are grouped by a name that several things share, so their figures are merged.

A doubt. Quiet where the key is grouped by too, where the question or a filter is about the names,
and where most rows share their name, which then stands for a kind of thing.

Bad:
    -- Question: How many lessons did each tutor give?
    select t.name, count(*) as n from tutors t join lessons l on l.tutor_id = t.id group by t.name

Good:
    -- Question: How many lessons did each tutor give?
    select t.name, count(*) as n from tutors t join lessons l on l.tutor_id = t.id
    group by t.id, t.name
"""

from collections.abc import Iterator, Sequence
from functools import partial

from sqlglot import exp

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import is_own_key
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity, words
from ssev_dbt.sql.blocks import Block, FixedValues
from ssev_dbt.sql.dialects import quote, quote_short

KIND = Kind("shared_name")
_OF_NAMES = (
    r"(?:each|every|per|by|which|same|different|distinct|common)(?: \w+)? (?:name|title)s?"
    r"|types?|kinds?|named|called"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks if not asks(context, _OF_NAMES) else ():
        if not (block.groups and block.joins and block.aggregates) or block.has_subtotals:
            continue
        pinned = FixedValues(block, block.groups, matched=True)
        for alias in pinned.loose:
            yield from _merged(block, alias, pinned)


def _merged(block: Block, alias: str, pinned: FixedValues) -> Iterator[PossibleFinding]:
    source = block.sources[alias]
    names = [c.name.lower() for c in source.columns] if isinstance(source, Table) else []
    names = list(source.outputs) if isinstance(source, Block) else names
    keys = [name for name in names if name.endswith("id") and is_own_key(block, alias, name)]
    if not keys or pinned.of(alias).intersection(keys):
        return
    key = exp.column(keys[0], alias)
    grouped = [g for g in block.groups or () if isinstance(g, exp.Column) and g.table == alias]
    stored_key, stored = block.origin(key), [found for g in grouped if (found := block.origin(g))]
    if not stored_key or not stored or not _is_own_name(stored):
        return
    if FixedValues(block).of(alias).intersection(group.name for group in grouped):
        return  # a filter picks the name, so all who bear it are meant
    table, label = stored_key[0], block.label(grouped[0])
    finding = Finding(
        KIND,
        f"Several rows of {table.name} share a value of {label}, and GROUP BY merges them.",
        f"Group by {block.label(key)} too.",
        label,
    )
    yield PossibleFinding(
        finding,
        (_probe(*stored_key, [column for _, column in stored], block.query.dialect),),
        partial(_verdict, finding),
        correction=editing(block, partial(_group_by, key)),
        node=grouped[0],
    )


def _is_own_name(grouped: list[tuple[Table, Column]]) -> bool:
    """Whether the columns name the row itself, unlike a store's `city_name`."""
    noun = entity(grouped[0][0].name).split()[-1]
    names = {" ".join(words(column.name)).removeprefix(f"{noun} ") for _, column in grouped}
    return bool(names & {"name", "full name", "title"}) or names >= {"first name", "last name"}


def _probe(table: Table, key: Column, names: list[Column], dialect: str) -> str:
    """Counts the names, and the things that bear them."""
    listed = ", ".join(quote(column.name, dialect) for column in names)
    things = f"count(distinct {quote(key.name, dialect)}) as n"
    rows = f"select {things} from {quote_short(table.name, dialect)} group by {listed}"
    return f"select count(*), sum(n) from ({rows}) as probed"


def _verdict(finding: Finding, counts: Sequence[int]) -> Finding | None:
    names, things = counts
    return finding if things / 2 < names < things else None


def _group_by(key: exp.Column, builder: ProbeBuilder) -> None:
    groups = [group.copy() for group in (*(builder.block.groups or ()), key)]
    builder.select.set("group", exp.Group(expressions=groups))


CHECK = Check(KIND, find, needs_question=True)
