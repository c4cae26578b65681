"""One command's view of the warehouse: its own memo, byte budget and running queries."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import QueryFailed, WarehouseError
from ssev_dbt.core.result import Result, Row, size_of
from ssev_dbt.warehouse.budget import Budget
from ssev_dbt.warehouse.compare import comparable_columns, same_rows
from ssev_dbt.warehouse.engines.base import HELD_BYTES, Columns, Engine
from ssev_dbt.warehouse.fingerprint import Fingerprint, FingerprintPlan, agree, pairings, streamed
from ssev_dbt.warehouse.fingerprint_sql import fingerprint_sql, read_fingerprint
from ssev_dbt.warehouse.task import QueryTask
from ssev_dbt.warehouse.worker import ConnectionWorker

if TYPE_CHECKING:
    from ssev_dbt.sql.query import Query

HELD_ROWS = 10_000


@dataclass(frozen=True)
class _CachedQuery:
    result: Result
    types: tuple[str, ...]


class Session:
    """Safe from several threads. It connects on its first query."""

    def __init__(
        self, take_link: Callable[[], ConnectionWorker], seconds: float, budget: Budget
    ) -> None:
        self.notes: list[str] = []  # for the user: comparisons that could not be finished
        self._take_link = take_link
        self._link: ConnectionWorker | None = None
        self._seconds = seconds
        self._budget = budget
        self._asides: list[Session] = []
        self._jobs: dict[Hashable, QueryTask] = {}
        self._cancelled = False
        self._lock = threading.RLock()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    @property
    def queries(self) -> int:
        return len(self._jobs) + sum(aside.queries for aside in self._asides)

    @property
    def bytes_scanned(self) -> int | None:
        return self._budget.scanned

    def aside(self, seconds: float, share: float) -> Session:
        """A session for optional work, with a shorter time limit and a share of our budget."""
        aside = Session(self._own_link, min(seconds, self._seconds), self._budget.part(share))
        with self._lock:
            aside._cancelled = self._cancelled
            self._asides.append(aside)
        return aside

    def run(self, query: Query) -> Result:
        return self._run(query).result

    def sample(self, query: Query, table: Table) -> Result:
        """A few rows of the columns that `table` lists: free if it can be, else the query's."""

        def work(engine: Engine, job: QueryTask) -> Result:
            return engine.peek(table, job) or self._read(query.sql, engine, job).result

        result: Result = self._wait(self._start(("sample", query.sql), work))
        return result

    def columns(self, tables: Iterable[Table]) -> Columns:
        """Names and types from metadata, a schema at a time. An unbuilt table is absent."""
        schemas: dict[tuple[str, str], list[Table]] = {}
        for table in tables:
            if relation := table.relation:
                schemas.setdefault((relation.database, relation.schema), []).append(table)

        def work(group: list[Table], engine: Engine, job: QueryTask) -> Columns:
            return engine.columns(group, job)

        jobs = [
            self._start(frozenset((it.id, it.relation) for it in group), partial(work, group))
            for group in schemas.values()
        ]
        try:
            return {key: found for job in jobs for key, found in self._wait(job).items()}
        except QueryFailed as error:
            message = f"Can't list the warehouse's columns: {error.message}"
            hint = "Check that the role may read metadata, or raise --query-timeout."
            raise WarehouseError(message, hint) from None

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
        try:
            found = pairings(first, second, partial(self._take, a), partial(self._take, b))
            return any(not ordered or self._same_order(a, b, *plans) for plans in found)
        except QueryFailed as error:
            # A plain failure may quote data, so only our own messages are passed on.
            cause = "the warehouse refused the query." if type(error) is QueryFailed else str(error)
            note = (
                f"Two results of {first.row_count:,} rows could not be compared, "
                f"so they count as different: {cause}"
            )
            with self._lock:
                if note not in self.notes:
                    self.notes.append(note)
            return False

    def cancel(self) -> None:
        """Stop what runs, and refuse anything more: other threads may not have heard yet."""
        with self._lock:
            self._cancelled = True
            running = [job for job in self._jobs.values() if not job.done.is_set()]
        for job in running:
            job.stop(_cancelled())  # first, or a waiting job would take a stopped one's turn
        for aside in self._asides:
            aside.cancel()
        if self._link:
            self._link.stop(running, _cancelled())
            if self._link.engine:
                self._link.engine.rest()

    def _same_order(
        self, a: Query, b: Query, plan_a: FingerprintPlan, plan_b: FingerprintPlan
    ) -> bool:
        """Whether the sort keys of either query read the same, top to bottom, in both results."""
        partner = plan_b.positions
        choices = [a.order_columns, [partner.index(key) for key in b.order_columns or ()]]
        results = self.run(a), self.run(b)
        held = min(len(result.rows) for result in results)
        left, right = comparable_columns(*(replace(it, rows=it.rows[:held]) for it in results))
        for keys in [keys for keys in choices if keys] or [plan_a.positions]:
            if all(left[key] == right[partner[key]] for key in keys):
                engine = self._own_link().engine
                if engine and engine.spelling and not engine.spelling.keeps_order:
                    return True  # only the held rows can tell
                ours = FingerprintPlan(tuple(keys), plan_a.loose, numbered=True)
                theirs = FingerprintPlan(
                    tuple(partner[key] for key in keys), plan_b.loose, numbered=True
                )
                loose = len(plan_a.loose.intersection(keys))
                if agree(self._take(a, ours), self._take(b, theirs), loose):
                    return True
        return False

    def _take(self, query: Query, plan: FingerprintPlan) -> Fingerprint:
        run = self._run(query)

        def work(engine: Engine, job: QueryTask) -> Fingerprint:
            if engine.spelling is None:
                with engine.stream(query.sql, job) as stream:
                    return streamed(stream.rows, plan)
            sql = fingerprint_sql(query.sql, run.types, plan, engine.spelling)
            return read_fingerprint(engine.all_rows(sql, job)[0])

        fingerprint: Fingerprint = self._wait(self._start((query.sql, plan), work))
        return fingerprint

    def _run(self, query: Query) -> _CachedQuery:
        run: _CachedQuery = self._wait(self._start(query.sql, partial(self._read, query.sql)))
        return run

    def _read(self, sql: str, engine: Engine, job: QueryTask) -> _CachedQuery:
        rows: list[Row] = []
        size = count = 0
        with engine.stream(sql, job) as stream:
            for count, row in enumerate(stream.rows, 1):
                size += size_of(row)
                if rows and (count > HELD_ROWS or size > HELD_BYTES):
                    count = max(stream.count(count), count)
                    break
                rows.append(row)
        result = Result(tuple(stream.names), tuple(rows), count)
        return _CachedQuery(result, tuple(stream.types))

    def _start(self, key: Hashable, work: Callable[[Engine, QueryTask], Any]) -> QueryTask:
        with self._lock:
            job = self._jobs.get(key)
            # A locked file says nothing about the query, so that is worth another try.
            if job is None or isinstance(job.error, WarehouseError):
                if self._cancelled:
                    raise _cancelled()
                job = self._jobs[key] = QueryTask(work, self._seconds, self._budget)
                self._own_link().submit(job)
            return job

    def _own_link(self) -> ConnectionWorker:
        """One link for the session's life: only the next session logs in again."""
        with self._lock:
            self._link = self._link or self._take_link()
            return self._link

    def _wait(self, job: QueryTask) -> Any:
        try:
            return job.outcome()
        except KeyboardInterrupt:
            self.cancel()
            raise


def _cancelled() -> WarehouseError:
    return WarehouseError("The command was cancelled.")
