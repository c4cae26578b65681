"""A table holds copies of a row, as when it was loaded twice, and each is counted or summed.

Copies agree on the row's own id and on every other column but the time of loading. They are looked
for in a table with no tested key that is a source, has such a time, or whose docs speak of copies.

A doubt. Quiet where the query removes the copies, and where the question asks about them.

Bad:
    -- Question: How many lessons were given?
    select count(*) as n from raw_lessons

Good:
    -- Question: How many lessons were given?
    select count(distinct lesson_id) as n from raw_lessons
"""

import re
from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from ssev_dbt.checks.asked import asks, has_words
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import downstream, parent_of, table_reads
from ssev_dbt.checks.prechecks import any_repeat
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity, words
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.column_kinds import kind_of

KIND = Kind("duplicate_rows")
_COPIES = r"duplicat\w+|dupes?|twice|repeat\w*|more than once|cop(?:y|ies)|re ?(?:sent|deliver\w+)"
_LOAD_TIME = re.compile(r"(\w+ )?(load|ingest|import|extract|batch|emitt)\w* (at|on|time\w*|ts)")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asks(context, rf"{_COPIES}|rows?|records|raw|load\w*|ingest\w*"):
        return
    for block, alias, table in table_reads(context.blocks):
        key = _own_id(context.catalog, table) if _may_hold_copies(table) else None
        if key and _counts_each_row(downstream(block, context.blocks), table, key):
            finding = Finding(
                KIND,
                f"{table.name} holds copies of some rows, and each copy is counted.",
                f"Keep one row for each {key.name} first.",
                table.name.lower(),
            )
            yield PossibleFinding(
                finding,
                prechecks=(any_repeat(table, [key], context.query.dialect),),
                correction=editing(block, partial(_merge_copies, alias, table)),
                node=block.nodes[alias],
            )


def _is_load_time(column: Column) -> bool:
    return bool(_LOAD_TIME.fullmatch(" ".join(words(column.name))))


def _may_hold_copies(table: Table) -> bool:
    """The probe reads a whole column, so it takes a reason. Nested values can't be compared."""
    if table.unique_keys or table.required_filter or table.docs_only:
        return False
    if any(kind_of(column.type) in ("nested", "unknown") for column in table.columns):
        return False
    is_loaded = table.kind == "source" or any(map(_is_load_time, table.columns))
    return is_loaded or has_words(table.description, _COPIES)


def _own_id(catalog: Catalog, table: Table) -> Column | None:
    noun = entity(table.name)
    names = ("id", f"{noun} id", f"{noun.split()[-1]} id")
    ids = (column for column in table.columns if " ".join(words(column.name)) in names)
    return next((column for column in ids if not parent_of(catalog, table, column.name)), None)


def _counts_each_row(reached: list[Block], table: Table, key: Column) -> bool:
    """Whether the rows reach a sum or a count, and are not grouped by their id on the way."""
    if any(block.origin(g) == (table, key) for block in reached for g in block.groups or ()):
        return False
    return any(
        isinstance(call, exp.Sum | exp.Avg | exp.Count) and not isinstance(call.this, exp.Distinct)
        for block in reached
        for call in block.aggregates
    )


def _merge_copies(alias: str, table: Table, builder: ProbeBuilder) -> None:
    def stored(column: Column) -> exp.Column:
        return exp.column(column.name.lower(), alias)

    values = [
        (exp.Max(this=stored(c)) if _is_load_time(c) else stored(c)).as_(c.name.lower())
        for c in table.columns
    ]
    node = builder.copy_of(builder.block.nodes[alias])
    rows = exp.select(*values).from_(node.copy())
    rows = rows.group_by(*(stored(c) for c in table.columns if not _is_load_time(c)))
    node.replace(rows.subquery(alias))


CHECK = Check(KIND, find, needs_question=True)
