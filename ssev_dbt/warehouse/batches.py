"""A whole result in batches, handed from the warehouse's thread to one that writes them."""

import itertools
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import iadd
from queue import Empty, Full, Queue
from typing import Any, Literal

from ssev_dbt.core.result import Row, size_of
from ssev_dbt.warehouse.engines.base import BATCH_BYTES, FIRST_BATCH_ROWS, Engine, RowStream
from ssev_dbt.warehouse.fingerprint_sql import ValueKind
from ssev_dbt.warehouse.task import QueryTask, timed_out

ValueType = Literal[
    "boolean", "integer", "float", "decimal", "date", "timestamp", "timestamptz", "json", "other"
]
_VALUE_TYPES: dict[ValueKind, ValueType] = {
    ValueKind.BOOLEAN: "boolean",
    ValueKind.INTEGER: "integer",
    ValueKind.FLOAT: "float",
    ValueKind.FLOAT4: "float",
    ValueKind.DECIMAL: "decimal",
    ValueKind.TIMESTAMP: "timestamp",
    ValueKind.TIMESTAMP_TZ: "timestamptz",
}
_JSON_TYPES = ("json", "map(", "variant", "object", "super")
# Making Python objects of these, and text of them again, would be most of an export's time.
_SLOW_TYPES = ("decimal", "date", "timestamp", "timestamptz")
MAX_BATCH_ROWS = 4096
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class BatchColumn:
    name: str
    type: ValueType = "other"  # as the driver declares it; "other" leaves it to the values
    is_text: bool = False  # its cells are the warehouse's own text for values of that type


@dataclass(frozen=True)
class Batch:
    """Some rows of a result. An empty result is one batch with no rows."""

    columns: Sequence[BatchColumn]
    rows: Sequence[Row]

    def by_column(self) -> list[list[Any]]:
        # `zip(*rows)` makes an iterator a row, which keeps the garbage collector busy.
        cells: list[Any] = reduce(iadd, self.rows, [])
        return [cells[place :: len(self.columns)] for place in range(len(self.columns))]


def unique_names(columns: Sequence[BatchColumn]) -> list[str]:
    """A second `id` becomes `id_2`, where a format would otherwise lose a column."""
    taken, seen = {column.name for column in columns}, Counter[str]()
    names = []
    for name in (column.name for column in columns):
        seen[name] += 1
        if seen[name] > 1:
            name = next(free for n in itertools.count(2) if (free := f"{name}_{n}") not in taken)
            taken.add(name)
        names.append(name)
    return names


def declared_columns(stream: RowStream) -> tuple[BatchColumn, ...]:
    def value_type(kind: ValueKind, name: str) -> ValueType:
        if name.startswith(_JSON_TYPES):
            return "json"
        return "date" if name in ("date", "date32") else _VALUE_TYPES.get(kind, "other")

    types = stream.types or [""] * len(stream.names)
    return tuple(
        BatchColumn(name, value_type(kind, type_name.lower()))
        for name, kind, type_name in zip(stream.names, stream.kinds, types, strict=True)
    )


class BatchQueue:
    """Holds one batch, so the warehouse is read no faster than the rows are written.

    The time limit counts the time spent reading, and not the waits for the writer.
    """

    def __init__(self, sql: str, allow_text: bool) -> None:
        self._sql = sql
        self._allow_text = allow_text
        self._queue: Queue[Batch | None] = Queue(1)

    def fill(self, engine: Engine, task: QueryTask) -> None:
        started, waited = time.monotonic(), 0.0
        sql, columns = self._with_text_columns(engine, task)
        with engine.stream(sql, task) as stream:
            columns = columns or declared_columns(stream)
            for rows in _sized(stream.rows):
                if time.monotonic() - started - waited > task.seconds:
                    raise timed_out(task.seconds)
                waited += self._put(Batch(columns, rows), task)
        self._put(None, task)

    def drain(self, task: QueryTask) -> Iterator[Batch]:
        """Ends early if the task fails, which `task.outcome` then tells."""
        while not (task.done.is_set() and self._queue.empty()):
            with suppress(Empty):
                if (batch := self._queue.get(timeout=_POLL_SECONDS)) is None:
                    return
                yield batch

    def _put(self, batch: Batch | None, task: QueryTask) -> float:
        started = time.monotonic()
        while True:
            task.raise_if_stopped()
            task.restart_clock()
            with suppress(Full):
                self._queue.put(batch, timeout=min(_POLL_SECONDS, task.seconds / 4))
                return time.monotonic() - started

    def _with_text_columns(
        self, engine: Engine, task: QueryTask
    ) -> tuple[str, Sequence[BatchColumn]]:
        syntax = engine.syntax
        if not (self._allow_text and syntax and syntax.keeps_order):
            return self._sql, ()
        with engine.stream(f"select * from (\n{self._sql}\n) as answer where 1 = 0", task) as empty:
            declared = declared_columns(empty)
        columns = [BatchColumn(it.name, it.type, it.type in _SLOW_TYPES) for it in declared]
        names = [f"c{position}" for position in range(len(columns))]
        cells = (
            f"cast({name} as {syntax.text})" if column.is_text else name
            for name, column in zip(names, columns, strict=True)
        )
        return f"select {', '.join(cells)} from {syntax.renamed(self._sql, names)}", columns


def _sized(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """At least one batch. They are shorter where rows are large."""
    count = FIRST_BATCH_ROWS
    yield (batch := list(itertools.islice(rows, count)))
    while batch:
        row_bytes = max(map(size_of, batch[:: len(batch) // 8 + 1]))
        count = max(1, min(16 * count, MAX_BATCH_ROWS, BATCH_BYTES // row_bytes))
        if batch := list(itertools.islice(rows, count)):
            yield batch
