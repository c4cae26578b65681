"""One piece of work on the warehouse, which any thread can wait for or stop.

Drivers block in C, where Ctrl-C can't reach. So the work runs on a worker's thread, and the
caller only waits.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ssev_dbt.core.errors import SsevError, TimedOut
from ssev_dbt.warehouse.budget import Budget

GRACE_SECONDS = 5.0  # for a query to end once it is told to


def timed_out(seconds: float) -> TimedOut:
    return TimedOut(
        f"The query ran past the time limit of {seconds:g} s and was cancelled.",
        "Make it cheaper, or raise --query-timeout.",
    )


class QueryTask:
    def __init__(self, work: Callable[..., Any], seconds: float, budget: Budget) -> None:
        self.work = work  # takes the engine and this task
        self.seconds = seconds  # the time limit, which leaves out the wait in the queue
        self.budget = budget
        self.stopped: SsevError | None = None
        self.error: SsevError | None = None
        self.done = threading.Event()
        self.warnings: list[str] = []  # for the user
        self.restart_clock: Callable[[], None] = lambda: None  # for work of many small queries
        self._value: Any = None
        self._started = False
        self._interrupt: Callable[[], object] | None = None
        self._lock = threading.RLock()
        self._interrupting = threading.Lock()

    @property
    def server_seconds(self) -> int:
        """A time limit for the server: just after ours, for when this process is gone."""
        return math.ceil(self.seconds) + 1

    def start(self) -> bool:
        """False if it was stopped while in the queue."""
        with self._lock:
            self._started = self.stopped is None
            return self._started

    def finish(self, value: Any = None, error: SsevError | None = None) -> None:
        with self._lock:
            if not self.done.is_set():
                self._value, self.error = value, error
                self.done.set()

    def outcome(self) -> Any:
        while not self.done.wait(0.5):  # on Windows, Ctrl-C can't break an endless wait
            pass
        if self.error:
            raise self.error
        return self._value

    def raise_if_stopped(self) -> None:
        if self.stopped:
            raise self.stopped

    def poll(self, is_running: Callable[[], bool]) -> None:
        """Wait for a statement that runs asynchronously. Raises if the task is stopped first."""
        pause = 0.01
        while is_running():
            self.raise_if_stopped()
            time.sleep(pause)
            pause = min(pause * 1.5, 0.5)
        self.raise_if_stopped()

    @contextmanager
    def interruptible(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Within this block, `interrupt` is how another thread stops the statement."""
        self.raise_if_stopped()
        self._interrupt = interrupt
        try:
            yield
        finally:
            # Waits for an interrupt under way, which must not hit the connection's next query.
            with self._interrupting:
                self._interrupt = None

    def stop(self, reason: SsevError) -> None:
        """Ask the task to end, without waiting."""
        with self._lock:
            self.stopped = self.stopped or reason
            if not self._started:
                self.finish(error=self.stopped)

    def wait_until_stopped(self, extra_seconds: float) -> bool:
        """False if it has not ended in time. On a dead network an interrupt may hang too."""
        if not self.done.is_set():
            threading.Thread(target=self._keep_interrupting, daemon=True).start()
        return self.done.wait(GRACE_SECONDS + extra_seconds)

    def _keep_interrupting(self) -> None:
        pause = 0.02
        while not self.done.is_set():  # an interrupt that arrives before its statement is lost
            with self._interrupting, suppress(Exception):
                if self._interrupt:
                    self._interrupt()
            self.done.wait(pause)
            pause = min(pause * 2, 1)
