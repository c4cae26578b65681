"""Soft-deleted or test rows are counted, because nothing looks at the column that marks them.

Such a column is known by its name and type: `deleted_at`, `is_deleted`, `_fivetran_deleted`,
`is_test`, `livemode` and the like.

A doubt. Quiet where the query tests or returns the column, where the question or the docs say that
those rows count, and for a deleted row that is only looked up. With no question, only rows that
are aggregated are reported: a model may pass them on.

Bad:
    select count(*) from visits

Good:
    select count(*) from visits where deleted_at is null
"""

import re
from collections.abc import Iterator
from typing import Literal

from ssev_dbt.checks import asked
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.join_edits import filter_source
from ssev_dbt.checks.lineage import downstream, only_table, readers, table_reads, used_columns
from ssev_dbt.checks.prechecks import any_row
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.context.words import stems
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, FixedValues
from ssev_dbt.sql.column_roles import columns_with_role, counted_rows, role_of

KIND = Kind("deleted_rows")
# Stems in several languages: a question that speaks of such rows has settled what becomes of them.
_DELETED = (
    r"delet|remov|archiv|lösch|supprim|elimin|borrad|cancellat[oaie]\b|verwijder|удал|削除|删除"
)
_TEST = r"\btest|\btraining|\bdemo\b|sandbox|prueba|\bprova\b|тест|テスト|测试"
_EVERY_ROW = re.compile(
    r"(?i)\b(?:raw|unfiltered|(?:all|every|many|of) (?:the )?(?:row|record)s?)\b"
)
_LEFT_OUT = re.compile(
    r"(?i)\b(?:exclud|ignor|without|except|leav\w+ out|omit|not count|non-?|real\b|not (?:been )?)"
)
_INCLUDED = re.compile(r"(?i)(\w+) included\b|(?<!not )\bincluding (\w+)")
_STILL_COUNT = re.compile(
    r"(?i)(?<!not )\b(?:still counts?|(?:should|must) (?:still )?(?:count|be (?:counted|included))"
    r"|do not (?:filter|exclude)|counts? in (?:all|every))\b"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if _asks_for_marked_rows(context.question):
        return
    missed: dict[tuple[str, tuple[Column, ...]], list[tuple[Block, str]]] = {}
    for block, alias, table in table_reads(context.blocks):
        if columns := _unused_markers(context, block, alias, table):
            missed.setdefault((table.id, columns), []).append((block, alias))
    for (table_id, columns), reads in missed.items():
        yield _possible_finding(context.catalog.by_id[table_id], columns, reads)


def _unused_markers(
    context: CheckContext, block: Block, alias: str, table: Table
) -> tuple[Column, ...]:
    markers = columns_with_role(table, "deleted", "test", "live")
    if not markers:
        return ()
    if not context.question and all(b.groups is None for b in downstream(block, context.blocks)):
        return ()
    used = used_columns(block, alias, context.blocks)
    settled = {_is_deletion(c) for c in markers if c.name.lower() in used}
    settled |= {_is_deletion(column) for column in markers if _still_count(table, column)}
    settled |= {_is_deletion(c) for c in markers if _is_included(context.question, c)}
    if join := _lookup(context, block, alias):
        # An order still counts once its product is deleted, but not if its customer is a test.
        settled |= {True} if join == "inner" else {True, False}
    return tuple(column for column in markers if _is_deletion(column) not in settled)


def _is_deletion(column: Column) -> bool:
    return role_of(column) == "deleted"


def _asks_for_marked_rows(question: str) -> bool:
    named = re.search(f"{_DELETED}|{_TEST}", question, re.IGNORECASE)
    is_wanted = named and not _LEFT_OUT.search(question[max(0, named.start() - 30) : named.start()])
    return bool(is_wanted or _EVERY_ROW.search(question))


def _is_included(question: str, column: Column) -> bool:
    """Whether it names the marked rows as the docs do, as in "with spam included"."""
    found = _INCLUDED.finditer(question)
    named = {stem for match in found for stem in stems(match[1] or match[2])}
    return not named.isdisjoint(stems(column.description))


def _still_count(table: Table, column: Column) -> bool:
    """Whether the docs say that the marked rows are to be counted."""
    topic = re.compile(_DELETED if _is_deletion(column) else _TEST, re.IGNORECASE)
    about = [text for text in table.description.split(". ") if topic.search(text)]
    return any(map(_STILL_COUNT.search, (column.description, *about)))


def _lookup(context: CheckContext, block: Block, alias: str) -> Literal["inner", "left", ""]:
    """How a table is joined, if it only describes the rows of another source."""
    table = block.sources[alias]
    while len(block.sources) == 1 and len(later := readers(block, context.blocks)) == 1:
        aliases = [a for a, source in later[0].sources.items() if only_table(source) is table]
        if not aliases:
            return ""
        block, alias = later[0], aliases[0]
    others = [other for other in block.sources if other != alias]
    if not others or any(alias in block.aliases(call) for call in block.aggregates):
        return ""
    if any(join.side == "LEFT" and join.alias_or_name in others for join in block.joins[:1]) and (
        block.nodes[alias].parent is block.select.args.get("from_")
    ):
        return ""
    if alias not in FixedValues(block, rows=others).rows:
        return ""
    if any(join.side and join.alias_or_name == alias for join in block.joins):
        return "left"
    # "Which customers have ordered?" is about customers, though each order has only one.
    places = [asked.mention(context.question, block.source_name(a)) for a in (alias, *others)]
    named = [place for place in places if place is not None]
    return "" if named and places[0] == min(named) else "inner"


def _possible_finding(
    table: Table, columns: tuple[Column, ...], reads: list[tuple[Block, str]]
) -> PossibleFinding:
    first, dialect = reads[0][0], reads[0][0].query.dialect
    condition = " and ".join(counted_rows(column, dialect) for column in columns)
    kinds = " and ".join(sorted({"deleted" if _is_deletion(c) else "test" for c in columns}))
    names = " or ".join(column.name for column in columns)
    finding = Finding(
        KIND,
        f"The {kinds} rows of {table.name} are included: nothing filters on {names}.",
        f"Keep the rows of {table.name} where {condition}, unless the others are meant to count.",
        table.name.lower(),
    )

    def correct(builder: ProbeBuilder) -> None:
        for block, alias in reads:
            filter_source(builder, block, alias, condition)

    marked = f"case when {condition} then 0 else 1 end = 1"
    return PossibleFinding(
        finding,
        prechecks=(any_row(table, marked, dialect),),
        correction=editing(first, correct),
        node=first.nodes[reads[0][1]],
    )


CHECK = Check(KIND, find)
