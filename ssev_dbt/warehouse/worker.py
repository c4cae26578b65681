"""One login to the warehouse, and the threads that run tasks on it."""

import threading
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue

from ssev_dbt.core.errors import QueryFailed, Redactor, SsevError, WarehouseError
from ssev_dbt.core.settings import Connection
from ssev_dbt.warehouse.engines.base import Engine
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import GRACE_SECONDS, QueryTask, timed_out

# The engine class for each dbt adapter. Its module has the same name in lower case.
_ENGINES = {
    "athena": "Athena",
    "bigquery": "BigQuery",
    "clickhouse": "ClickHouse",
    "databricks": "Databricks",
    "duckdb": "DuckDB",
    "fabric": "SQLServer",
    "postgres": "Postgres",
    "redshift": "Redshift",
    "snowflake": "Snowflake",
    "spark": "Spark",
    "sqlite": "SQLite",
    "sqlserver": "SQLServer",
    "synapse": "SQLServer",
    "trino": "Trino",
}

# Importing an adapter holds the GIL, so wait until the requests to the language model are sent.
HEAD_START_SECONDS = 0.05


class ConnectionWorker:
    """Logs in on a background thread, then runs the tasks in its queue.

    After a failure it stays failed, so that one wrong password is tried once and locks no account.
    """

    def __init__(self, connection: Connection) -> None:
        self.engine: Engine | None = None
        self.failure: SsevError | None = None
        self._connection = connection
        self._redactor = Redactor()
        self._queue: SimpleQueue[QueryTask | None] = SimpleQueue()
        self._unfinished: set[QueryTask] = set()
        self._lock = threading.Lock()
        self._needed = threading.Event()
        # Daemons, so that a login prompt which nobody answers can't keep the process alive.
        self._thread = threading.Thread(target=self._main, name="ssev-warehouse", daemon=True)
        self._thread.start()

    def submit(self, task: QueryTask) -> None:
        self._needed.set()
        with self._lock:
            if self.failure:
                task.stop(self.failure)
            else:
                self._unfinished.add(task)
                self._queue.put(task)

    def stop(self, tasks: list[QueryTask], reason: SsevError) -> None:
        """Return once the tasks have ended, or the connection has been given up."""
        for task in tasks:
            task.stop(reason)
        for task in tasks:
            if not task.wait_until_stopped(self.engine.cancel_delay if self.engine else 0):
                self._fail(
                    WarehouseError(
                        "The warehouse did not confirm that a query was cancelled.",
                        "Check there that it has ended, then run again.",
                    )
                )
                task.finish(error=self.failure)

    def close(self) -> None:
        reason = WarehouseError("The warehouse connection was closed.")
        self.stop(self._fail(reason), reason)
        if self.engine:
            self._thread.join(GRACE_SECONDS)

    def _fail(self, error: SsevError) -> list[QueryTask]:
        with self._lock:
            self.failure = self.failure or error
            tasks = list(self._unfinished)
        for task in tasks:
            task.stop(self.failure)
        self._queue.put(None)
        return tasks

    def _main(self) -> None:
        # Some drivers tie a connection to a thread, so this one opens it, uses it and closes it.
        self._needed.wait(HEAD_START_SECONDS)
        if self.failure:
            return
        try:
            engine = self.engine = self._log_in()
        except Exception as error:
            self._fail(error if isinstance(error, SsevError) else self._connection_error(error))
            return
        others = [
            threading.Thread(target=self._serve, args=[engine], name="ssev-query", daemon=True)
            for _ in range(engine.threads - 1)
        ]
        for thread in others:
            thread.start()
        self._serve(engine)
        for thread in others:
            thread.join()
        with suppress(Exception):
            engine.close()

    def _log_in(self) -> Engine:
        login = Login(self._connection, self._redactor)
        name = _ENGINES.get(self._connection.adapter, "Untested")
        module = import_module(f"ssev_dbt.warehouse.engines.{name.lower()}")
        engine: Engine = getattr(module, name)(login)
        return engine

    def _serve(self, engine: Engine) -> None:
        while task := self._queue.get():
            if task.start():
                self._run(engine, task)
            with self._lock:
                self._unfinished.discard(task)
        self._queue.put(None)  # for the next thread

    def _run(self, engine: Engine, task: QueryTask) -> None:
        too_slow = timed_out(task.seconds)
        timers: list[threading.Timer] = []

        clock = threading.Lock()  # an engine may restart it from several threads

        def restart_clock() -> None:
            with clock:
                if timers:
                    timers.pop().cancel()
                timers.append(threading.Timer(task.seconds, self.stop, [[task], too_slow]))
                timers[0].daemon = True
                timers[0].start()

        task.restart_clock = restart_clock
        restart_clock()
        try:
            task.finish(task.work(engine, task))
        except SsevError as error:
            task.finish(error=type(error)(self._redactor.clean(error.message), error.hint))
        except Exception as error:
            if task.stopped:
                task.finish(error=task.stopped)
            elif engine.is_connection_error(error):
                self._fail(self._connection_error(error, "Lost the connection to"))
                task.finish(error=self.failure)
            else:
                task.finish(error=QueryFailed(self._redactor.clean(engine.error_message(error))))
        finally:
            timers.pop().cancel()

    def _connection_error(self, error: Exception, lead: str = "Can't connect to") -> WarehouseError:
        cause = " ".join(self._redactor.clean(str(error)).split()).rstrip(".")
        return WarehouseError(
            f"{lead} {self._connection.adapter} (target '{self._connection.target}'): {cause}.",
            "Check the target with `dbt debug`, then run again.",
        )
