"""What a session needs from an engine. Every method but `rest` runs on the link's threads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from ssev_dbt.core.catalog import Column, Relation, Table
from ssev_dbt.core.result import Result, Row, size_of
from ssev_dbt.warehouse.fingerprint_sql import Spelling
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

TAG = "dbt-ssev"
HELD_BYTES = 16 * 2**20  # of one result; the first row is held whatever its size
FIRST_BATCH_ROWS, BATCH_ROWS, BATCH_BYTES = 32, 1024, 4 * 2**20
Columns = dict[str, tuple[Column, ...]]  # by Table.id


@dataclass(frozen=True)
class Stream:
    """A running query's rows."""

    names: Sequence[str]
    types: Sequence[str]
    rows: Iterator[Row]
    count: Callable[[int], int]  # of the whole result, given how many rows were read


class Engine(ABC):
    threads = 1  # queries at once on the one login
    spelling: Spelling | None = None  # None where fingerprints are computed here, from a stream

    def __init__(self, login: Login) -> None:
        self.login = login

    @abstractmethod
    def stream(self, sql: str, job: QueryTask) -> AbstractContextManager[Stream]:
        """Run one read-only statement, within the limits."""

    @abstractmethod
    def columns(self, tables: list[Table], job: QueryTask) -> Columns:
        """The columns of those of one schema's tables that exist."""

    @abstractmethod
    def is_lost(self, error: Exception) -> bool:
        """Whether the connection is at fault, and not the query."""

    @abstractmethod
    def close(self) -> None: ...

    def rest(self) -> None:  # noqa: B027
        """A session has ended."""

    def message(self, error: Exception) -> str:
        return str(error)

    def peek(self, table: Table, job: QueryTask) -> Result | None:
        """A few rows of the table's listed columns, where the engine gives them for free."""
        return None

    def all_rows(self, sql: str, job: QueryTask) -> list[Row]:
        with self.stream(sql, job) as stream:
            return list(stream.rows)


def relation_of(table: Table) -> Relation:
    assert table.relation is not None  # the session passes on no ephemeral model
    return table.relation


def stored_name(name: str, relation: Relation, fold: Callable[[str], str]) -> str:
    """A part of a relation's name as the warehouse holds it: folded, unless dbt quotes it."""
    return name if f'"{name}"' in relation.sql else fold(name)


def text(value: str) -> str:
    """A string literal, for an engine where a backslash is an ordinary character."""
    return "'" + value.replace("'", "''") + "'"


def by_table(
    tables: list[Table],
    rows: Iterable[Row],
    key: Callable[[Relation], str] = lambda relation: relation.identifier.lower(),
) -> Columns:
    """Deal rows of (table name as `key` spells it, column name, type) out to their tables."""
    found: dict[str, list[Column]] = {}
    for table_name, name, type_name in rows:
        found.setdefault(table_name, []).append(Column(name, type_name or ""))
    names = {table.id: key(relation_of(table)) for table in tables}
    return {table_id: tuple(found[name]) for table_id, name in names.items() if name in found}


def fetched(fetch: Callable[[int], Sequence[Any]], job: QueryTask) -> Iterator[Row]:
    """Rows from a cursor's `fetchmany`, in batches that are smaller where rows are large."""
    count = FIRST_BATCH_ROWS
    while batch := fetch(count):
        yield from map(tuple, batch)
        job.check()
        row_bytes = max(size_of(tuple(row)) for row in batch[:: len(batch) // 8 + 1])
        count = max(1, min(4 * count, BATCH_ROWS, BATCH_BYTES // row_bytes))
