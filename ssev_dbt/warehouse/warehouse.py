"""The way in to a dbt target: one login, shared by any number of sessions and threads."""

import threading

from ssev_dbt.core.settings import Connection, Settings
from ssev_dbt.warehouse.budget import Budget
from ssev_dbt.warehouse.session import Session
from ssev_dbt.warehouse.worker import ConnectionWorker


class Warehouse:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._link: ConnectionWorker | None = None
        self._untried = False  # no session has had the link, so none has seen how its login went
        self._lock = threading.Lock()

    @property
    def connected(self) -> bool:
        link = self._link
        return link is not None and link.engine is not None and link.failure is None

    def warm(self) -> None:
        """Load the adapter and log in, in the background. An error surfaces on first use."""
        with self._lock:
            if self._link is None:
                self._link, self._untried = ConnectionWorker(self._connection), True

    def session(self) -> Session:
        return Session(
            self._take_link, self._settings.query_timeout, Budget(self._settings.max_bytes)
        )

    def close(self, exiting: bool = False) -> None:
        """`exiting` leaves a DuckDB file to the end of the process, which lets go of it sooner."""
        with self._lock:
            link, self._link = self._link, None
        if link and not (exiting and self._connection.adapter == "duckdb"):
            link.close()

    def _take_link(self) -> ConnectionWorker:
        with self._lock:
            if self._link is None or (self._link.failure and not self._untried):
                self._link = ConnectionWorker(self._connection)
            self._untried = False
            return self._link
