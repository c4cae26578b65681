"""One command's view of the warehouse: its cached results, byte budget and running queries."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import QueryError, QueryFailed, WarehouseError
from ssev_dbt.core.result import Result, Row, size_of
from ssev_dbt.warehouse.batches import Batch, BatchColumn, BatchQueue, declared_columns
from ssev_dbt.warehouse.budget import Budget
from ssev_dbt.warehouse.compare import same_rows
from ssev_dbt.warehouse.engines.base import HELD_BYTES, Columns, Comments, Engine
from ssev_dbt.warehouse.fingerprint import (
    Fingerprint,
    FingerprintPlan,
    LargeResult,
    fingerprint_rows,
    same_large_results,
)
from ssev_dbt.warehouse.fingerprint_sql import ValueKind, fingerprint_sql, read_fingerprint
from ssev_dbt.warehouse.task import QueryTask
from ssev_dbt.warehouse.worker import ConnectionWorker

if TYPE_CHECKING:
    from ssev_dbt.sql.query import Query
    from ssev_dbt.warehouse.diff import RowDiff
    from ssev_dbt.warehouse.diff_sql import ResultColumn, SharedColumn

HELD_ROWS = 10_000
_OPEN_AHEAD = object()  # the key of a task that is no query


@dataclass(frozen=True)
class _CachedQuery:
    result: Result
    kinds: tuple[ValueKind, ...]
    columns: tuple[BatchColumn, ...]


class Session:
    """Safe from several threads. It connects on its first query."""

    def __init__(
        self, get_worker: Callable[[], ConnectionWorker], seconds: float, budget: Budget
    ) -> None:
        self.notes: list[str] = []  # for the user: what could not be compared or checked
        self._get_worker = get_worker
        self._worker: ConnectionWorker | None = None
        self._seconds = seconds
        self._budget = budget
        self._is_part = False  # of another session, which still needs the connection
        self._parent: Session | None = None
        self._subsessions: list[Session] = []
        self._tasks: dict[Hashable, QueryTask] = {}
        self._cancelled = False
        self._lock = threading.RLock()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
        if parent := self._parent:
            with parent._lock:
                parent._subsessions.remove(self)

    @property
    def queries(self) -> int:
        own = len(self._tasks) - (_OPEN_AHEAD in self._tasks)
        return own + sum(subsession.queries for subsession in self._subsessions)

    @property
    def bytes_scanned(self) -> int | None:
        return self._budget.scanned

    def aside(self, seconds: float, share: float) -> Session:
        """A session for optional work, with a shorter time limit and a share of our budget."""
        subsession = Session(
            self._own_worker, min(seconds, self._seconds), self._budget.part(share)
        )
        with self._lock:
            subsession._cancelled, subsession._is_part = self._cancelled, True
            self._subsessions.append(subsession)
        return subsession

    def apart(self) -> Session:
        """A session on our budget, whose results are let go of once it is left."""
        subsession = self.aside(self._seconds, 1)
        subsession._parent = self
        return subsession

    def open_ahead(self) -> None:
        """Start `Engine.open_ahead`, and don't wait. The first query meets any error again."""
        self._start(_OPEN_AHEAD, lambda engine, task: engine.open_ahead(task))

    def run(self, query: Query) -> Result:
        return self._run(query).result

    def declared_columns(self, query: Query) -> tuple[BatchColumn, ...]:
        return self._run(query).columns

    def batches(self, query: Query, allow_text: bool) -> Generator[Batch, None, None]:
        """Run the query again, and give all its rows. Closing the generator cancels it."""
        queue = BatchQueue(query.sql, allow_text)
        task = self._start(object(), queue.fill)
        try:
            yield from queue.drain(task)
            self._wait(task)
        finally:
            self._own_worker().stop([task], _cancelled())

    def sample(self, query: Query, table: Table, count: int = 3) -> Result:
        """The first `count` rows of the table's columns, where those are free, or else `query`."""

        def work(engine: Engine, task: QueryTask) -> Result:
            free = engine.free_sample(table, count, task)
            return free or self._read(query.sql, engine, task).result

        result: Result = self._wait(self._start(("sample", query.sql, count), work))
        return result

    def columns(self, tables: Iterable[Table]) -> Columns:
        """Names and types from metadata, a schema at a time. An unbuilt table is absent."""
        tasks = self._start_by_schema("columns", tables, lambda engine: engine.columns)
        try:
            return {key: found for task in tasks for key, found in self._wait(task).items()}
        except QueryFailed as error:
            message = f"Can't list the warehouse's columns: {error.message}"
            hint = "Check that the role may read metadata, or raise --query-timeout."
            raise WarehouseError(message, hint) from None

    def comments(self, tables: Iterable[Table]) -> Comments:
        """Comments only help, so a schema whose comments can't be read has none."""
        found: Comments = {}
        for task in self._start_by_schema("comments", tables, lambda engine: engine.comments):
            with suppress(QueryError):
                found |= self._wait(task)
        return found

    def _start_by_schema(
        self,
        name: str,
        tables: Iterable[Table],
        method: Callable[[Engine], Callable[[list[Table], QueryTask], Any]],
    ) -> list[QueryTask]:
        schemas: dict[tuple[str, str], list[Table]] = {}
        for table in tables:
            if relation := table.relation:
                schemas.setdefault((relation.database, relation.schema), []).append(table)

        def work(group: list[Table], engine: Engine, task: QueryTask) -> Any:
            return method(engine)(group, task)

        return [
            self._start((name, *((it.id, it.relation) for it in group)), partial(work, group))
            for group in schemas.values()
        ]

    def same(self, a: Query, b: Query, ordered: bool) -> bool:
        """Whether the whole results hold the same values. False too if that can't be shown."""
        first, second = self.run(a), self.run(b)
        if a.sql == b.sql:
            return True
        if (first.row_count, len(first.columns)) != (second.row_count, len(second.columns)):
            return False
        if first.complete and second.complete:
            keys = (a.order_columns, b.order_columns) if ordered else (None, None)
            return same_rows(first, second, ordered, *keys)
        engine = self._own_worker().engine
        order_is_kept = engine is None or engine.syntax is None or engine.syntax.keeps_order
        ours = LargeResult(
            first, a.order_columns if ordered else None, partial(self._fingerprint, a)
        )
        theirs = LargeResult(
            second, b.order_columns if ordered else None, partial(self._fingerprint, b)
        )
        try:
            return same_large_results(ours, theirs, ordered, order_is_kept)
        except QueryFailed as error:
            # The warehouse's message may quote data. Our own, in the subclasses, do not.
            cause = "the warehouse refused the query." if type(error) is QueryFailed else str(error)
            note = (
                f"Two results of {first.row_count:,} rows could not be compared, "
                f"so they count as different: {cause}"
            )
            self._add_note(note)
            return False

    def count(self, query: Query) -> int:
        return int(self._all_rows(f"select count(*) from (\n{query.sql}\n) as answer")[0][0])

    def describe(self, query: Query) -> list[ResultColumn]:
        """The result's columns. No row is computed, unless the driver tells no types."""
        from ssev_dbt.warehouse.diff_sql import result_columns

        def work(engine: Engine, task: QueryTask) -> list[ResultColumn]:
            clause = "where 1 = 0" if engine.syntax else "limit 100"
            with engine.stream(f"select * from (\n{query.sql}\n) as answer {clause}", task) as it:
                return result_columns(it.names, it.kinds, it.types, list(it.rows))

        columns: list[ResultColumn] = self._wait(self._start(("describe", query.sql), work))
        return columns

    def diff(
        self, old: Query, new: Query, columns: Sequence[SharedColumn], key: Sequence[int]
    ) -> RowDiff:
        """How the rows differ in these columns, which `describe` gave. `key` is places in them."""
        from ssev_dbt.warehouse.diff import diff_rows
        from ssev_dbt.warehouse.diff_sql import DiffSql

        engine = self._own_worker().engine
        assert engine
        sql = DiffSql(old.sql, new.sql, columns, new.dialect, engine.syntax)
        return diff_rows(sql, key, self._all_rows)

    def _all_rows(self, sql: str) -> list[Row]:
        rows: list[Row] = self._wait(
            self._start(("rows", sql), lambda engine, task: engine.all_rows(sql, task))
        )
        return rows

    def cancel(self) -> None:
        """Stop the running queries, and refuse those that other threads still submit."""
        with self._lock:
            self._cancelled = True
            running = [task for task in self._tasks.values() if not task.done.is_set()]
        for task in running:
            task.stop(_cancelled())  # all of them first, or a queued task would start
        for subsession in list(self._subsessions):
            subsession.cancel()
        if self._worker:
            self._worker.stop(running, _cancelled())
            if self._worker.engine and not self._is_part:
                self._worker.engine.release()

    def _fingerprint(self, query: Query, plan: FingerprintPlan) -> Fingerprint:
        run = self._run(query)

        def work(engine: Engine, task: QueryTask) -> Fingerprint:
            if engine.syntax is None:
                with engine.stream(query.sql, task) as stream:
                    return fingerprint_rows(stream.rows, plan)
            sql = fingerprint_sql(query.sql, run.kinds, plan, engine.syntax)
            return read_fingerprint(engine.all_rows(sql, task)[0])

        fingerprint: Fingerprint = self._wait(self._start((query.sql, plan), work))
        return fingerprint

    def _run(self, query: Query) -> _CachedQuery:
        run: _CachedQuery = self._wait(self._start(query.sql, partial(self._read, query.sql)))
        return run

    def _read(self, sql: str, engine: Engine, task: QueryTask) -> _CachedQuery:
        rows: list[Row] = []
        size = count = 0
        with engine.first_rows(sql, HELD_ROWS + 1, task) as stream:
            for count, row in enumerate(stream.rows, 1):
                size += size_of(row)
                if rows and (count > HELD_ROWS or size > HELD_BYTES):
                    count = max(stream.count(count), count)
                    break
                rows.append(row)
        result = Result(tuple(stream.names), tuple(rows), count)
        return _CachedQuery(result, tuple(stream.kinds), declared_columns(stream))

    def _start(self, key: Hashable, work: Callable[[Engine, QueryTask], Any]) -> QueryTask:
        """Queue the work, unless this session already has a task with that key."""
        with self._lock:
            task = self._tasks.get(key)
            # A locked file says nothing about the query, so that is worth another try.
            if task is None or isinstance(task.error, WarehouseError):
                if self._cancelled:
                    raise _cancelled()
                task = self._tasks[key] = QueryTask(work, self._seconds, self._budget)
                self._own_worker().submit(task)
            return task

    def _own_worker(self) -> ConnectionWorker:
        """One worker for the session's life: only the next session logs in again."""
        with self._lock:
            self._worker = self._worker or self._get_worker()
            return self._worker

    def _wait(self, task: QueryTask) -> Any:
        try:
            outcome = task.outcome()
        except KeyboardInterrupt:
            self.cancel()
            raise
        for warning in task.warnings:
            self._add_note(warning)
        return outcome

    def _add_note(self, note: str) -> None:
        with self._lock:
            if note not in self.notes:
                self.notes.append(note)


def _cancelled() -> WarehouseError:
    return WarehouseError("The command was cancelled.")
