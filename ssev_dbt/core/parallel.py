"""Runs work in parallel, in threads that Ctrl-C does not have to wait for."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")
# Large libraries' modules import each other in circles, which is not safe from two threads at once.
IMPORTING = threading.Lock()


def parallel_map(
    work: Callable[[Item], Value], items: Iterable[Item], workers: int = 20
) -> list[Value]:
    """Like `map`. After an error, nothing further is started.

    ThreadPoolExecutor won't do: Python joins its threads at exit, even one stuck in a request.
    """
    tasks: list[tuple[Item, Future[Value]]] = [(item, Future()) for item in items]
    waiting = iter(tasks)

    def run_waiting() -> None:
        for item, future in waiting:
            if future.set_running_or_notify_cancel():
                _run_into(future, work, item)

    try:
        for _ in range(min(workers, len(tasks))):
            threading.Thread(target=run_waiting, daemon=True).start()
        return [future.result() for _, future in tasks]
    finally:
        for _, future in tasks:
            future.cancel()


def in_background(work: Callable[[], Value]) -> Future[Value]:
    future: Future[Value] = Future()
    threading.Thread(target=_run_into, args=(future, work), daemon=True).start()
    return future


def _run_into(future: Future[Value], work: Callable[..., Value], *arguments: object) -> None:
    try:
        future.set_result(work(*arguments))
    except BaseException as error:
        future.set_exception(error)
