"""The entry point to a dbt target: one login, shared by any number of sessions and threads."""

import threading

from ssev_dbt.core.settings import Connection, Settings
from ssev_dbt.warehouse.budget import Budget
from ssev_dbt.warehouse.login import plain_duckdb
from ssev_dbt.warehouse.session import Session
from ssev_dbt.warehouse.worker import ConnectionWorker


class Warehouse:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._worker: ConnectionWorker | None = None
        self._unused = False  # by any session, so a failed login is still to be reported
        self._lock = threading.Lock()

    @property
    def connected(self) -> bool:
        worker = self._worker
        return worker is not None and worker.engine is not None and worker.failure is None

    @property
    def needs_adapter(self) -> bool:
        return plain_duckdb(self._connection) is None

    def warm(self) -> None:
        """Load the adapter and log in, in the background. An error surfaces on first use."""
        with self._lock:
            if self._worker is None:
                self._worker, self._unused = ConnectionWorker(self._connection), True

    def pause(self) -> None:
        if (worker := self._worker) and worker.engine:
            worker.engine.pause()

    def session(self) -> Session:
        return Session(
            self._get_worker, self._settings.query_timeout, Budget(self._settings.max_bytes)
        )

    def close(self) -> None:
        with self._lock:
            worker, self._worker = self._worker, None
        if worker:
            worker.close()

    def _get_worker(self) -> ConnectionWorker:
        """The current worker, or a new one if an earlier session saw it fail."""
        with self._lock:
            if self._worker is None or (self._worker.failure and not self._unused):
                self._worker = ConnectionWorker(self._connection)
            self._unused = False
            return self._worker
