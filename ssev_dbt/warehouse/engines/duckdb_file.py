"""Holds a DuckDB database only while queries run, since its lock blocks `dbt run`.

A file of thousands of tables takes tenths of a second to open. While a command waits for a language
model, such a file stays open with its lock lifted, and is used again only if it has not changed.
"""

import math
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ssev_dbt.core.errors import WarehouseError
from ssev_dbt.warehouse.task import QueryTask

# So that a burst of queries opens the file once, it stays locked for twice what opening it took,
# within these bounds. A file that was needed again just after it was closed gets the longer time.
MIN_IDLE_SECONDS, MAX_IDLE_SECONDS = 0.05, 0.5
SLOW_SECONDS = 0.06  # to open; a few tables take 15 ms
SLOW_BYTES = 2**27  # a smaller file has too few tables to be slow
_LOCKED = re.compile(r"Could not set lock|used by another process|different configuration")

# A process has one lock on a file, and DuckDB gives all its connections one copy of the database.
_GUARD = threading.RLock()
_OPEN: set["DuckDBFile"] = set()
_DESCRIPTORS: dict[Path, int] = {}  # kept, as closing any descriptor of a file lifts its lock


class DuckDBFile:
    def __init__(
        self, connect: Callable[[], Any], only_file: Path | None, stays_open: bool
    ) -> None:
        """`only_file` is given if `connect` locks that file and no other."""
        self._connect = connect
        self._stays_open = stays_open
        self._path = only_file if sys.platform != "win32" else None
        self._database: Any = None
        self._users = 0
        self._is_slow: bool | None = None
        self._version: list[tuple[int, int, int]] = []  # of the file when it was opened
        self._is_unlocked = False
        self._closed_at = -math.inf
        self._idle_seconds = MIN_IDLE_SECONDS
        self._timer: threading.Timer | None = None

    @property
    def may_be_slow(self) -> bool:
        if self._is_slow is None:
            return bool(self._path and sum(size for *_, size in _version(self._path)) > SLOW_BYTES)
        return self._is_slow and self._path is not None

    @contextmanager
    def in_use(self, task: QueryTask, wait_seconds: float) -> Iterator[Any]:
        """The database. `wait_seconds` is how long to wait for another program's lock."""
        with _GUARD:
            self._cancel_timer()
            if self._is_unlocked and not self._lock_if_unchanged():
                self.close()
            if not self._database:
                self._open(task, time.monotonic() + wait_seconds)
            self._users += 1
        try:
            yield self._database
        finally:
            with _GUARD:
                self._users -= 1
                self._later(self._idle_seconds, self._let_writers_in)

    def pause(self) -> None:
        """Cuts the idle time short. It never waits for a file that is being opened."""
        if self._idle_seconds > MIN_IDLE_SECONDS and _GUARD.acquire(blocking=False):
            try:
                self._later(MIN_IDLE_SECONDS, self._let_writers_in)
            finally:
                _GUARD.release()

    def release(self) -> None:
        """At the end of a command. A slow file waits a moment, in case another command follows."""
        with _GUARD:
            if self._is_slow:
                # Locked, as the caller's own connections to the file would share our copy of it.
                is_current = not self._is_unlocked or self._lock_if_unchanged()
                self._later(MAX_IDLE_SECONDS if is_current else 0, self.close)
            elif not self._stays_open:
                self.close()

    def close(self) -> None:
        with _GUARD:
            if self._database and not self._users:
                self._cancel_timer()
                self._database.close()
                self._database, self._is_unlocked = None, False
                self._closed_at = time.monotonic()
                _OPEN.discard(self)

    @property
    def _sharers(self) -> list["DuckDBFile"]:
        """The others that may have the same file open."""
        others = _OPEN - {self}
        return [it for it in others if None in (it._path, self._path) or it._path == self._path]

    def _open(self, task: QueryTask, deadline: float) -> None:
        for other in [other for other in self._sharers if other._is_unlocked]:
            other.close()  # or we might be given its copy, which may be out of date
        is_needed_again = time.monotonic() - self._closed_at < MAX_IDLE_SECONDS
        while not self._database:
            started = time.thread_time()
            try:
                self._database = self._connect()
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
                task.raise_if_stopped()
        _OPEN.add(self)
        seconds = time.thread_time() - started
        self._is_slow = seconds > SLOW_SECONDS
        idle = MAX_IDLE_SECONDS if is_needed_again else min(2 * seconds, MAX_IDLE_SECONDS)
        self._idle_seconds = MIN_IDLE_SECONDS if self.may_be_slow else max(MIN_IDLE_SECONDS, idle)
        self._version = _version(self._path) if self._path else []

    def _let_writers_in(self) -> None:
        with _GUARD:
            if (
                self._path
                and self._is_slow
                and self._database
                and not (self._users or self._sharers)
            ):
                with suppress(OSError):
                    _set_lock(self._path, locked=False)
                    self._is_unlocked = True
                    return
            self.close()

    def _lock_if_unchanged(self) -> bool:
        assert self._path
        with suppress(OSError):
            _set_lock(self._path, locked=True)
            self._is_unlocked = _version(self._path) != self._version
        return not self._is_unlocked

    def _later(self, seconds: float, action: Callable[[], None]) -> None:
        with _GUARD:
            if self._database and not (self._users or self._stays_open):
                self._cancel_timer()
                self._timer = threading.Timer(seconds, action)
                self._timer.start()

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()


def _version(path: Path) -> list[tuple[int, int, int]]:
    """Changes with any write, which goes to the file or to its write-ahead log."""
    statuses = [file.stat() for file in (path, Path(f"{path}.wal")) if file.exists()]
    return [(status.st_ino, status.st_mtime_ns, status.st_size) for status in statuses]


def _set_lock(path: Path, locked: bool) -> None:
    """Takes or lifts the POSIX read lock that DuckDB took. Raises if a writer has the file."""
    import fcntl

    if not locked and path in _DESCRIPTORS:
        os.close(_DESCRIPTORS.pop(path))  # it may be of a file that has been replaced
    if path not in _DESCRIPTORS:
        _DESCRIPTORS[path] = os.open(path, os.O_RDONLY)
    fcntl.lockf(_DESCRIPTORS[path], fcntl.LOCK_SH | fcntl.LOCK_NB if locked else fcntl.LOCK_UN)
