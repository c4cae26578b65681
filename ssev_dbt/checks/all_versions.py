"""A snapshot or a history table is read with no filter for current rows, or for those of one date.

A history table is one with `dbt_valid_to`, with a flag such as `is_current` or `_fivetran_active`,
or with `valid_to` and a name or a description that says so. A filter on `valid_from` alone, which
keeps every earlier version, is reported too.

An error where the question asks what is so now. Otherwise a doubt. Quiet where the query uses or
returns a column that dates the versions, and where the question is about history or changes.

Bad:
    select avg(fee) from plan_history

Good:
    select avg(fee) from plan_history where dbt_valid_to is null
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.join_edits import filter_source
from ssev_dbt.checks.lineage import table_reads, used_columns
from ssev_dbt.checks.prechecks import any_row
from ssev_dbt.checks.probes import editing, replacing
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.column_roles import columns_with_role, counted_rows
from ssev_dbt.sql.dialects import quote

KIND = Kind("all_versions")
_HISTORY = re.compile(r"(?i)histor|snapshot|scd|version|slowly changing")
_END = re.compile(r"(?i)(?:\w+_)?(?:valid|effective)_(?:to|until|end)(?:_(?:at|date))?")
_DATES_A_VERSION = re.compile(
    r"(?:\w+_)?(?:valid|effective)_\w+|dbt_(?:updated_at|scd_id)|_fivetran_(?:start|end)|version\w*"
)
_ASKS_FOR_HISTORY = re.compile(
    r"(?i)histor|histó|versi[oó]n|\bchang|\brevis|\b(?:n?ever|over time|all.time|past|previous\w*"
    r"|former\w*|at (?:any|some) (?:time|point)|(?:has|have) (?:\w+ ){0,3}(?:had|been)|times"
    r"|rows|records|snapshots?|so far|jemals|jamais|alguna vez|ooit|änder\w+|cambi\w+)\b"
)
_ASKS_FOR_NOW = re.compile(r"(?i)\b(?:current(?:ly)?|now|today|at present|at the moment)\b")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if _ASKS_FOR_HISTORY.search(context.question):
        return
    for block, alias, table in table_reads(context.blocks):
        if current := _current_rows(table, context.query.dialect):
            dating = {column.name for column in columns_with_role(table, "current")}
            if table.snapshot:
                dating |= {table.snapshot.valid_from, table.snapshot.valid_to}
            used = used_columns(block, alias, context.blocks)
            is_dated = used.intersection(map(str.lower, dating))
            if not is_dated and not any(map(_DATES_A_VERSION.fullmatch, used)):
                yield _possible_finding(context.question, block, alias, table, current)
            else:
                yield from _open_ended(block, alias, table, used)


def _open_ended(
    block: Block, alias: str, table: Table, used: set[str]
) -> Iterator[PossibleFinding]:
    """An as-of filter that asks only that a version has begun, and not that it has not ended."""
    ends = [column.name.lower() for column in table.columns if _END.fullmatch(column.name)]
    dating = set(filter(_DATES_A_VERSION.fullmatch, used))
    uses = [c for c in block.select.find_all(exp.Column) if c.table == alias and c.name in dating]
    if not ends or len(uses) != 1 or not uses[0].name.endswith(("from", "start")):
        return
    test = uses[0].parent
    sign = exp.LTE | exp.LT if uses[0].arg_key == "this" else exp.GTE | exp.GT
    is_picked = block.select.root().find(exp.Window) or columns_with_role(table, "current")
    if not isinstance(test, sign) or test not in block.conditions or is_picked:
        return
    moment = next(side for side in test.iter_expressions() if side is not uses[0])
    end = exp.column(ends[0], alias)
    valid = exp.and_(test.copy(), exp.or_(end.is_(exp.null()), end > moment))
    finding = Finding(
        KIND,
        f"The filter on {block.label(uses[0])} also keeps versions that had ended by then.",
        f"Require too that {ends[0]} is NULL or later than that date.",
        table.name.lower(),
    )
    yield PossibleFinding(finding, correction=replacing(block, test, valid), node=test)


def _current_rows(table: Table, dialect: str) -> str:
    """The condition for them. Empty for a table that keeps no versions."""
    if table.snapshot:
        return table.snapshot.current
    is_history = _HISTORY.search(f"{table.name} {table.description}")
    ends = [column.name for column in table.columns if _END.fullmatch(column.name)]
    for flag in columns_with_role(table, "current"):
        if is_history or ends or flag.name.lower() != "is_current":  # a calendar has one too
            return counted_rows(flag, dialect)
    if ends and (is_history or ends[0].lower() == "dbt_valid_to"):
        end = quote(ends[0], dialect)
        return f"({end} is null or {end} > current_date)"
    return ""


def _possible_finding(
    question: str, block: Block, alias: str, table: Table, current: str
) -> PossibleFinding:
    finding = Finding(
        KIND,
        f"{table.name} has a row for each version, and old versions are read with current ones.",
        f"Keep the rows of {table.name} where {current}, or those valid at the date in question.",
        table.name.lower(),
        level="error" if _ASKS_FOR_NOW.search(question) else "doubt",
    )
    is_old = f"case when {current} then 0 else 1 end = 1"
    return PossibleFinding(
        finding,
        prechecks=(any_row(table, is_old, block.query.dialect),),
        correction=editing(block, lambda builder: filter_source(builder, block, alias, current)),
        declared=bool(table.snapshot),
        node=block.nodes[alias],
    )


CHECK = Check(KIND, find)
