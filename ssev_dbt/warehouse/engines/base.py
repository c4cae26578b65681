"""The interface that each engine implements, and helpers for reading rows from a driver."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate
from typing import Any

from ssev_dbt.core.catalog import Column, Relation, Table
from ssev_dbt.core.result import Result, Row, size_of
from ssev_dbt.warehouse.fingerprint_sql import FingerprintSyntax, ValueKind, with_column_aliases
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

TAG = "dbt-ssev"
HELD_BYTES = 16 * 2**20  # of one result; the first row is held whatever its size
FIRST_BATCH_ROWS, BATCH_ROWS, BATCH_BYTES = 32, 1024, 4 * 2**20
Columns = dict[str, tuple[Column, ...]]  # by Table.id
Reader = Callable[[Any], Any]  # turns a driver's cell into the value that it stands for
Comments = dict[str, dict[str, str]]  # by Table.id and then by column; "" stands for the table
MAX_JSON_DEPTH = 100
_JSON_MARK = re.compile(r'"(?:[^"\\]|\\.)*"|([\[{])|([\]}])')


@dataclass(frozen=True)
class RowStream:
    """A running query's rows."""

    names: Sequence[str]
    kinds: Sequence[ValueKind]
    rows: Iterator[Row]
    count: Callable[[int], int]  # of the whole result, given how many rows were read
    types: Sequence[str] = ()  # as SQL names them, where the driver tells more than the kinds


class Engine(ABC):
    """Every method but `release` runs on a thread of the `ConnectionWorker`."""

    threads = 1  # queries at once on the one login
    cancel_delay = 0.0  # the seconds that may pass before a cancel can be sent
    syntax: FingerprintSyntax | None = None  # None: compute fingerprints here, from the rows

    def __init__(self, login: Login) -> None:
        self.login = login

    @abstractmethod
    def stream(self, sql: str, task: QueryTask) -> AbstractContextManager[RowStream]:
        """Run one read-only statement within the task's limits, and give all its rows."""

    @abstractmethod
    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        """The columns of those of one schema's tables that exist."""

    @abstractmethod
    def is_connection_error(self, error: Exception) -> bool:
        """Whether the connection is at fault, and not the query."""

    @abstractmethod
    def close(self) -> None: ...

    def first_rows(
        self, sql: str, count: int, task: QueryTask
    ) -> AbstractContextManager[RowStream]:
        """Like `stream`, but the rows may end after `count` of them, or just past `HELD_BYTES`."""
        return self.stream(sql, task)

    def comments(self, tables: list[Table], task: QueryTask) -> Comments:
        """The comments of one schema's tables, and any of their columns' that `columns` omits."""
        return {}

    def open_ahead(self, task: QueryTask) -> None:  # noqa: B027
        """Do the slow part of a first query now, if that blocks nobody."""

    def pause(self) -> None:  # noqa: B027
        """Called when a language model is asked, so that no query is likely for a while."""

    def release(self) -> None:  # noqa: B027
        """Called when a session ends, to let go of anything that would block `dbt run`."""

    def error_message(self, error: Exception) -> str:
        return str(error)

    def free_sample(self, table: Table, count: int, task: QueryTask) -> Result | None:
        """The first rows of its listed columns and its row count, where those are free."""
        return None

    def all_rows(self, sql: str, task: QueryTask) -> list[Row]:
        with self.stream(sql, task) as stream:
            return list(stream.rows)

    @contextmanager
    def ignoring_query_errors(self, task: QueryTask) -> Iterator[None]:
        """For a look-up that may fail: a cancel or a lost connection is still raised."""
        try:
            yield
        except Exception as error:
            if task.stopped or self.is_connection_error(error):
                raise

    def count_rows(self, sql: str, width: int, task: QueryTask) -> int:
        """Run the query again, and count its rows on the server."""
        names = [f"c{position}" for position in range(width)]
        source = (self.syntax.renamed if self.syntax else with_column_aliases)(sql, names)
        # Counting each column makes the engine compute it, so an error in a late row is not missed.
        counts = ", ".join(f"count({name})" for name in ["*", *names])
        return int(self.all_rows(f"select {counts} from {source}", task)[0][0])


def relation_of(table: Table) -> Relation:
    assert table.relation is not None  # the session passes on no ephemeral model
    return table.relation


def stored_name(name: str, relation: Relation, fold: Callable[[str], str]) -> str:
    """A part of a relation's name as the warehouse holds it: folded, unless dbt quotes it."""
    bare = name.strip('"')  # a source's identifier may carry its own quotes
    return bare if f'"{bare}"' in relation.sql else fold(name)


def string_literal(value: str) -> str:
    """A string literal, for an engine where a backslash is an ordinary character."""
    return "'" + value.replace("'", "''") + "'"


def escaped_literal(value: str) -> str:
    """A string literal, for an engine where a backslash escapes."""
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def columns_by_table(
    tables: list[Table],
    rows: Iterable[Row],
    key: Callable[[Relation], str] = lambda relation: relation.identifier.lower(),
) -> Columns:
    """Group rows of (table as `key` names it, column, type, and perhaps comment) by table."""
    found: dict[str, list[Column]] = {}
    for table_name, name, type_name, *comment in rows:
        column = Column(name, type_name or "", "".join(filter(None, comment)))
        found.setdefault(table_name, []).append(column)
    names = {table.id: key(relation_of(table)) for table in tables}
    return {table_id: tuple(found[name]) for table_id, name in names.items() if name in found}


def comments_by_table(
    tables: list[Table], rows: Iterable[Row], key: Callable[[Relation], str]
) -> Comments:
    """Group rows of (table as `key` names it, column or "", comment) by table."""
    found: Comments = {}
    for table_name, column, comment in rows:
        if comment:
            found.setdefault(table_name, {})[column] = comment
    return {table.id: found.get(key(relation_of(table)), {}) for table in tables}


def fetch_rows(fetch: Callable[[int], Sequence[Any]], task: QueryTask) -> Iterator[Row]:
    """Rows from a cursor's `fetchmany`, in batches that are smaller where rows are large."""
    count = FIRST_BATCH_ROWS
    while batch := fetch(count):
        yield from map(tuple, batch)
        task.raise_if_stopped()
        row_bytes = max(size_of(tuple(row)) for row in batch[:: len(batch) // 8 + 1])
        count = max(1, min(4 * count, BATCH_ROWS, BATCH_BYTES // row_bytes))


def converted(rows: Iterable[Row], readers: Sequence[Reader | None]) -> Iterator[Row]:
    """Pass each cell that is not NULL through its column's reader, if it has one."""
    for row in rows:
        cells = zip(row, readers, strict=True)
        yield tuple(read(cell) if read and cell is not None else cell for cell, read in cells)


def float4(value: float) -> float:
    """A 4-byte float by its own digits: 19.99, which a driver widens to 19.989999771118164."""
    import numpy

    return float(str(numpy.float32(value)))


def parsed_json(text: str) -> Any:
    """Parse JSON and keep every digit of its numbers. Invalid or very deep JSON stays text."""
    steps = (bool(opens) - bool(closes) for opens, closes in _JSON_MARK.findall(text))
    if max(accumulate(steps), default=0) > MAX_JSON_DEPTH:
        return text
    try:
        return json.loads(text, parse_float=_json_number)
    except ValueError:  # Snowflake writes a NULL in an array as `undefined`
        return text


def _json_number(digits: str) -> float | Decimal:
    return float(digits) if Decimal(repr(float(digits))) == Decimal(digits) else Decimal(digits)
