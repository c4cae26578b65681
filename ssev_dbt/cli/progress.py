"""Live progress on stderr, where that is a terminal."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from ssev_dbt.core.progress import Progress
from ssev_dbt.core.result import Result
from ssev_dbt.core.wording import printable

if TYPE_CHECKING:
    import rich.progress
    from rich.console import RenderableType

PROVISIONAL = "Provisional: the first query's result. The vote may choose another."
PROVISIONAL_ROWS = 5


class TerminalProgress(Progress):
    def __init__(self, verbose: bool, may_ask: bool = False) -> None:
        self._may_ask = may_ask
        self._verbose = verbose
        self._at_terminal = sys.stderr.isatty()  # read now: older rich later replaces stderr
        self._lock = threading.Lock()
        self._display: rich.progress.Progress | None = None
        self._showing: tuple[str, int | None] | None = None
        self._stopped = self._asking = False
        self._noted: set[str] = set()
        self._above: list[RenderableType] = []  # shown over the spinner, and cleared with it

    def stage(self, label: str, done: int | None = None, total: int | None = None) -> None:
        with self._lock:
            if self._stopped or self._asking or not self._at_terminal:
                return
            display = self._display = self._display or _start_display(self._above)
            if (label, total) != self._showing:
                for task in display.task_ids:
                    display.remove_task(task)
                display.add_task(printable(label), total=total)
                self._showing = label, total
            display.update(display.task_ids[0], completed=done or 0)

    def provisional(self, result: Result) -> None:
        if not (display := self._display) or self._stopped:
            return
        from ssev_dbt.output.terminal import result_table, text

        rows = result_table(
            display.console, result.columns, result.rows, result.row_count, PROVISIONAL_ROWS
        )
        self._above[:] = [text(PROVISIONAL, "bold yellow"), rows]

    def idle(self) -> None:
        """While a model is answering, import what checking and showing its answer will need."""
        import filelock  # noqa: F401
        import rich.syntax  # noqa: F401
        import sqlglot.optimizer.annotate_types
        import sqlglot.optimizer.qualify  # noqa: F401

        import ssev_dbt.checks.registry
        import ssev_dbt.output.answer_report
        import ssev_dbt.project.yaml_edit  # noqa: F401

    def note(self, message: str) -> None:
        if message not in self._noted:  # an embedded model repeats its notes when it restarts
            self._noted.add(message)
            print(printable(message), file=sys.stderr)

    def confirm(self, question: str) -> bool:
        with self._lock:
            if self._stopped or not self._may_ask:
                return False
            if self._display:  # the next stage starts another
                self._display.stop()
                self._display = self._showing = None
            self._asking = True
        try:  # outside the lock, which Ctrl-C needs in order to stop us
            return click.confirm(printable(question), err=True)
        except click.Abort:
            return False
        finally:
            self._asking = False

    def trace(self, step: str, detail: str) -> None:
        if self._verbose:
            print(printable(f"[{step}] {detail}\n"), file=sys.stderr)

    def restart(self) -> None:
        """For the next command of a chat."""
        self.stop()
        with self._lock:
            self._display = self._showing = None
            self._stopped, self._above, self._noted = False, [], set()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._display:
                self._display.stop()


def _start_display(above: list[RenderableType]) -> rich.progress.Progress:
    from rich import progress
    from rich.console import Console

    class Display(progress.Progress):
        def get_renderables(self) -> Iterable[RenderableType]:
            return [*above, *super().get_renderables()]

    display = Display(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(20),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    display.start()
    return display
