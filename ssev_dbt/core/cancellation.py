"""Lets the caller of a command, such as the MCP server, stop it from another thread."""

import threading
from collections.abc import Callable
from contextvars import ContextVar

from ssev_dbt.core.errors import SsevError


class Cancellation:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cancelled = False
        self._callbacks: list[Callable[[], None]] = []

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
        for callback in self._callbacks:
            callback()

    def check(self, on_cancel: Callable[[], None] | None = None) -> None:
        with self._lock:
            if self._cancelled:
                raise SsevError("The command was cancelled.")
            if on_cancel:
                self._callbacks.append(on_cancel)


CURRENT: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def raise_if_cancelled(later: Callable[[], None] | None = None) -> None:
    """Stop here if this thread's command is cancelled. If that comes afterwards, call `later`."""
    if cancellation := CURRENT.get():
        cancellation.check(later)
