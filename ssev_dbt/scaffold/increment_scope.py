"""Finds which rows of a query an incremental run must compute again, or why that can't be known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.wording import words
from ssev_dbt.scaffold.data_tests import is_repeatable
from ssev_dbt.scaffold.upstream import Origin, is_id, own_key
from ssev_dbt.sql.blocks import Block, blocks_of, conjuncts, outermost
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import quote
from ssev_dbt.sql.query import Query

_CHANGE_TIME = re.compile(
    r"\b(updated?|modified|modstamp|changed|synced|loaded|ingested|extracted|emitted|batched)\b"
)
# These say nothing of when a row arrived.
_OTHER_TIME = re.compile(r"\b(birth\w*|dob|born|due|expir\w+|ends?|until|to|next|scheduled)\b")
_KEYWORDS = re.compile(r"""("[^"]*"|`[^`]*`)|\b(?:CAST|AS|DATE|DAY|WEEK|MONTH|QUARTER|YEAR)\b""")
# They never move a time forward, so the newest stored value is not past the newest row.
_ROUNDS_DOWN = (exp.Cast, exp.Date, exp.DateTrunc, exp.TimestampTrunc, exp.DatetimeTrunc, exp.Paren)
_CLAUSES = (exp.Condition, exp.Select, exp.From, exp.Join, exp.CTE)


class NoSafeIncrement(UsageError):
    def __init__(self, reason: str, hint: str = "") -> None:
        super().__init__(
            f"The model can't be made incremental, so nothing was written: {reason}.",
            f"{hint} With --materialized table, each build reads every row.".strip(),
        )


@dataclass(frozen=True)
class JoinedTable:
    table: Table
    column: Column
    equals: Column  # of the table that it is joined to
    joined: tuple["JoinedTable", ...]


@dataclass(frozen=True)
class IncrementScope:
    """The result splits by one key column. Each part needs only its own rows of `table`."""

    output: str  # that column
    table: Table
    expression: str  # computes it from a row of `table`
    is_period: bool  # a day or a month, say, and not an id
    times: tuple[Column, ...]  # of `table`: a row is new or changed if one of them is recent
    joined: tuple[JoinedTable, ...]
    watermark: tuple[str, Column] | None  # the output that shows how far the load got; its source
    rows_can_leave: bool


def change_times(table: Table) -> list[Column]:
    return [c for c in _times(table) if _CHANGE_TIME.search(" ".join(words(c.name)))]


def find_scope(query: Query, names: tuple[str, ...], grain: tuple[str, ...]) -> IncrementScope:
    blocks = blocks_of(query)
    top = _splittable(query, blocks)
    if not grain or len(top.outputs) != len(names):
        raise NoSafeIncrement("no columns identify a row", "Ask for the id of each row too.")
    outputs = dict(zip(names, top.outputs.values(), strict=True))
    aggregated = any(map(_merges_rows, blocks))
    traced = [(name, found) for name in grain if (found := _trace(top, outputs[name]))]
    for name, (table, column, expression) in sorted(traced, key=lambda t: _is_time(t[1][1])):
        is_key = any(key == (column.name,) for key in table.unique_keys)
        is_key = is_key or column.name == own_key(table) or not (aggregated or top.joins)
        if _is_time(column) and column not in change_times(table):
            times, watermark = [column, *change_times(table)], (name, column)
            return _scope(blocks, name, table, expression, True, times, watermark)
        if is_key and expression == quote(column.name, query.dialect):
            times = _arrival_times(table)
            stored = (
                (output, time)
                for time in times
                for output, value in outputs.items()
                if top.origin(value.this if isinstance(value, exp.Max) else value) == (table, time)
            )
            return _scope(blocks, name, table, expression, False, times, next(stored, None))
    raise NoSafeIncrement(
        f"a changed row may move to another {', '.join(grain)}, and nothing records which it left",
        "Group by a day or a month too, as a date.",
    )


def _scope(
    blocks: list[Block],
    output: str,
    table: Table,
    expression: str,
    is_period: bool,
    times: list[Column],
    watermark: tuple[str, Column] | None,
) -> IncrementScope:
    can_leave = any(block.conditions or _merges_rows(block) for block in blocks)
    joined = _joined_to(table, list(_join_columns(blocks)))
    return IncrementScope(
        output, table, expression, is_period, tuple(times), joined, watermark, can_leave
    )


def _merges_rows(block: Block) -> bool:
    return block.groups is not None or bool(block.select.args.get("distinct"))


def _splittable(query: Query, blocks: list[Block]) -> Block:
    """The outermost block, if no row of the result depends on rows that are not joined to it."""
    tree, top = query.tree, outermost(blocks)
    obstacles = {
        "its result depends on the clock or on chance": not is_repeatable(query),
        "a window function reads rows outside the increment": tree.find(exp.Window),
        "a limit depends on every row": tree.find(exp.Limit, exp.Fetch, exp.Offset),
        "it combines several queries": tree.find(exp.SetOperation),
        "its subtotals span the increments": any(block.has_subtotals for block in blocks),
        "DISTINCT ON chooses among all rows": any(
            distinct.args.get("on") for distinct in tree.find_all(exp.Distinct)
        ),
        "a subquery reads rows outside the increment": any(
            isinstance(select.find_ancestor(*_CLAUSES), exp.Condition | exp.Select)
            for select in tree.find_all(exp.Select)
        ),
    }
    for reason, is_there in obstacles.items():
        if is_there:
            raise NoSafeIncrement(reason)
    if top is None:
        raise NoSafeIncrement("its columns could not be traced to their tables")
    read = [table.id for table in _tables_read(top)]
    if len(set(read)) < len(read):
        raise NoSafeIncrement("it reads one table twice")
    return top


def _tables_read(block: Block) -> Iterator[Table]:
    for source in block.sources.values():
        if isinstance(source, Block):
            yield from _tables_read(source)
        elif isinstance(source, Table):
            yield source
        else:
            raise NoSafeIncrement("it reads something other than a table")


def _trace(block: Block, value: exp.Expr) -> tuple[Table, Column, str] | None:
    """The stored column behind a value that is that column, or a time rounded down; and its SQL."""
    column = value
    while isinstance(column, _ROUNDS_DOWN):
        column = column.this
    if not isinstance(column, exp.Column):
        return None
    if any(join.side and join.alias_or_name == column.table for join in block.joins):
        return None
    source, dialect, found = block.sources.get(column.table), block.query.dialect, None
    if isinstance(source, Block) and column.name in source.outputs:
        found = _trace(source, source.outputs[column.name])
    elif isinstance(source, Table) and (stored := source.column(column.name)):
        found = source, stored, quote(stored.name, dialect)
    if found is None:
        return None
    inner = exp.var(found[2])
    whole = value.transform(lambda node: inner if isinstance(node, exp.Column) else node)
    sql = whole.sql(dialect, normalize_functions="lower")
    return found[0], found[1], _KEYWORDS.sub(lambda word: word[1] or word[0].lower(), sql)


def _join_columns(blocks: list[Block]) -> Iterator[tuple[Origin, Origin]]:
    """For each join, two stored columns that it makes equal."""
    for block in blocks:
        for join in block.select.args.get("joins") or ():
            pairs = (
                (left, right)
                for part in conjuncts(join.args.get("on"))
                if isinstance(part, exp.EQ)
                and len(block.aliases(part) - {join.alias_or_name}) == 1
                and join.alias_or_name in block.aliases(part)
                and (left := block.origin(part.left))
                and (right := block.origin(part.right))
            )
            pair = next(pairs, None)
            if pair is None or join.side not in ("", "LEFT") or join.method:
                raise NoSafeIncrement("only inner and left joins on equal columns can be followed")
            yield pair


def _joined_to(table: Table, pairs: list[tuple[Origin, Origin]]) -> tuple[JoinedTable, ...]:
    joined = []
    for pair in pairs:
        for (near, equals), (far, column) in (pair, pair[::-1]):
            if near.id != table.id:
                continue
            if not change_times(far):
                raise NoSafeIncrement(
                    f"{far.name} has no column such as updated_at, so a change there would never "
                    "reach the rows that are already loaded",
                    f"Join {far.name} in a later model.",
                )
            if not (is_id(column.name) or (column.name,) in far.unique_keys):
                raise NoSafeIncrement(f"{far.name} is joined on {column.name}, which may change")
            rest = [other for other in pairs if other is not pair]
            joined.append(JoinedTable(far, column, equals, _joined_to(far, rest)))
    return tuple(joined)


def _arrival_times(table: Table) -> list[Column]:
    """The times of change first. Beside those, one more covers rows that were never changed."""
    changes = change_times(table)
    others = [
        column
        for column in _times(table)
        if column not in changes and not _OTHER_TIME.search(" ".join(words(column.name)))
    ]
    others.sort(key=lambda column: "created" not in words(column.name))
    if not (changes or others):
        raise NoSafeIncrement(f"{table.name} has no date or time that says when a row arrived")
    return [*changes, *others[:1]] if changes else others


def _times(table: Table) -> list[Column]:
    return [column for column in table.columns if _is_time(column) and "." not in column.name]


def _is_time(column: Column) -> bool:
    return kind_of(column.type) == "time"
