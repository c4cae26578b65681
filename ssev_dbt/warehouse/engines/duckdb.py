"""DuckDB, opened read-only, and only while queries run: an open file blocks `dbt run`."""

import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import duckdb
from dbt.adapters.duckdb.environments import Environment

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import QueryFailed, WarehouseError
from ssev_dbt.warehouse.engines.base import (
    Columns,
    Engine,
    Stream,
    by_table,
    fetched,
    relation_of,
    text,
)
from ssev_dbt.warehouse.engines.duckdb_cells import exact_rows
from ssev_dbt.warehouse.engines.duckdb_profile import read_only_credentials
from ssev_dbt.warehouse.fingerprint_sql import Spelling
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

# So that a burst of queries opens the file once, it stays open for twice what opening it took,
# within these bounds. That is 15 ms for a few tables, and tenths of a second for thousands.
LEAST_LINGER, MOST_LINGER = 0.05, 0.5
# A file that took this long to open is slow to close too, and no answer waits for that.
SLOW_SECONDS = 0.06
LOCK_WAIT_SECONDS = 2.0
_LOCKED = re.compile(r"Could not set lock|used by another process|different configuration")


class DuckDB(Engine):
    threads = 4
    spelling = Spelling(
        hash="hash({})",
        finite="isfinite({})",
        exact="try_cast({} as decimal(38, 4))",
        json="cast(cast({} as json) as varchar)",
        keeps_order=True,
    )

    def __init__(self, login: Login) -> None:
        super().__init__(login)
        credentials = login.credentials
        credentials.retries = None  # dbt's retries print, and we wait for a lock ourselves
        folders = [str(login.path(folder)) for folder in credentials.module_paths or ()]
        sys.path.extend(folder for folder in folders if folder not in sys.path)  # for plugins
        self._plugins = Environment.initialize_plugins(credentials)
        self._database: Any = None
        self._users = 0
        self._open_seconds = 0.0
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    @contextmanager
    def stream(self, sql: str, job: QueryTask) -> Iterator[Stream]:
        with self._cursor(job) as cursor, job.interruptible(cursor.interrupt):
            _require_one_query(cursor, sql)
            # Hashing makes DuckDB compute every cell, so an error in a late row is not missed.
            counting = f"select count(*), max(hash(columns(*))) from ({sql}\n)"
            relation = cursor.sql(sql)  # bound, and not yet run
            yield Stream(
                names=relation.columns,
                types=["float4" if it.id == "float" else str(it) for it in relation.types],
                rows=fetched(exact_rows(cursor, sql, relation.types), job),
                count=lambda _: cursor.execute(counting).fetchall()[0][0],
            )

    def columns(self, tables: list[Table], job: QueryTask) -> Columns:
        first = relation_of(tables[0])
        database = text(first.database) if first.database else "current_database()"
        sql = f"""
            select lower(table_name), column_name, data_type from duckdb_columns()
            where lower(database_name) = lower({database})
              and lower(schema_name) = lower({text(first.schema)})
            order by table_oid, column_index"""
        found = by_table(tables, self.all_rows(sql, job))
        for table in tables:
            # A source with an `external_location` is a path or a function call, in no catalog.
            if re.match(r"'|\w*\(", source := relation_of(table).sql):
                with suppress(duckdb.Error):
                    rows = self.all_rows(f"describe select * from {source}", job)
                    found[table.id] = tuple(Column(row[0], row[1]) for row in rows)
        return found

    def is_lost(self, error: Exception) -> bool:
        return isinstance(error, duckdb.FatalException | duckdb.ConnectionException)

    def rest(self) -> None:
        # MotherDuck has no file to lock, and opening it again would be another login.
        if not self.login.credentials.path.startswith(("md:", "motherduck:")):
            closer = threading.Thread(target=self.close, name="ssev-close")
            closer.start()
            closer.join(0 if self._open_seconds > SLOW_SECONDS else None)

    def close(self) -> None:
        with self._lock:
            if self._database and not self._users:
                if self._timer:
                    self._timer.cancel()
                self._database.close()
                self._database = None

    @contextmanager
    def _cursor(self, job: QueryTask) -> Iterator[Any]:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if not self._database:
                started = time.thread_time()
                self._database = self._open(job)
                self._open_seconds = time.thread_time() - started
            self._users += 1
        try:
            with closing(self._database.cursor()) as cursor:
                yield self._prepared(cursor)
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    linger = max(LEAST_LINGER, min(2 * self._open_seconds, MOST_LINGER))
                    self._timer = threading.Timer(linger, self.rest)
                    self._timer.start()

    def _prepared(self, cursor: Any) -> Any:
        try:
            # Views over files hold paths that are relative to the project.
            cursor.execute(
                f"set file_search_path = {text(str(self.login.project_dir))};"
                "set enable_progress_bar = false"
            )
            return Environment.initialize_cursor(self.login.credentials, cursor, self._plugins)
        except duckdb.Error as error:
            raise WarehouseError(
                f"DuckDB refused the profile's settings: {error}", "Mend profiles.yml."
            ) from None

    def _open(self, job: QueryTask) -> Any:
        deadline = time.monotonic() + min(LOCK_WAIT_SECONDS, job.seconds / 2)
        while True:
            try:
                credentials = read_only_credentials(self.login.credentials, self.login.project_dir)
                return Environment.initialize_db(credentials, self._plugins)
            except Exception as error:
                if not _LOCKED.search(str(error)):
                    raise WarehouseError(
                        f"Can't open the DuckDB database: {error}", "Check it with `dbt debug`."
                    ) from None
                if time.monotonic() > deadline:
                    raise WarehouseError(
                        f"Another program has the DuckDB database open for writing: {error}",
                        "Let `dbt run` finish, or close that program, then run again.",
                    ) from None
            time.sleep(0.1)
            job.check()


def _require_one_query(cursor: Any, sql: str) -> None:
    """A read-only database still lets COPY write a file."""
    if [step.type.name for step in cursor.extract_statements(sql)] != ["SELECT"]:
        try:
            # A PIVOT counts as several statements, but like any query it can be a subquery.
            cursor.extract_statements(f"select * from ({sql}\n)")
        except duckdb.ParserException:
            raise QueryFailed("Only one SELECT statement may run.") from None
