"""What every command does round its call to the API: progress, errors and printing."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ssev_dbt.core.errors import SsevError

if TYPE_CHECKING:
    from rich.console import Console

    from ssev_dbt.api.client import Ssev

Report = TypeVar("Report")
INTERRUPTED = 130


class Front:
    def __init__(self, as_json: bool = False, verbose: bool = False, **options: Any) -> None:
        from ssev_dbt.cli.progress import TerminalProgress

        self.as_json = as_json
        self.options = options
        self.stdout = sys.stdout
        self.progress = TerminalProgress(verbose, may_ask=self.interactive and sys.stderr.isatty())

    @cached_property
    def ssev(self) -> Ssev:
        from ssev_dbt.api.client import Ssev

        return Ssev(progress=self.progress, **self.options)

    @cached_property
    def console(self) -> Console:
        from rich.console import Console

        # Down a pipe there is no edge to wrap at.
        return Console(highlight=False, width=None if sys.stdout.isatty() else 200)

    @property
    def interactive(self) -> bool:
        return not self.as_json and sys.stdin.isatty() and sys.stdout.isatty()

    def show(self, report: Report, printer: Callable[[Console, Report], None]) -> None:
        self.progress.stop()
        if self.as_json:
            _print_json(self, report)
        else:
            printer(self.console, report)


@contextmanager
def front(**options: Any) -> Iterator[Front]:
    made = Front(**options)
    try:
        try:
            # A single sign-on prompt is printed to stdout, where it would spoil the JSON.
            with redirect_stdout(sys.stderr if made.as_json else sys.stdout):
                yield made
        finally:
            made.progress.stop()
            if "ssev" in vars(made):
                made.ssev.close()
    except SsevError as error:
        _fail(made, error.message, error.hint, error.exit_code)
    except (KeyboardInterrupt, click.Abort):
        _fail(
            made, "Interrupted.", "No query is left running, and no file half written.", INTERRUPTED
        )


def _fail(made: Front, message: str, hint: str, code: int) -> None:
    from ssev_dbt.core.wording import printable

    if made.as_json:
        _print_json(made, {"error": message, "hint": hint})
    label = "" if code == INTERRUPTED else click.style("Error: ", fg="red", bold=True)
    click.echo(label + printable(f"{message}\n{hint}".strip()), sys.stderr)
    sys.exit(code)


def _print_json(made: Front, value: Any) -> None:
    from ssev_dbt.output.strict_json import to_json

    click.echo(to_json(value), made.stdout)
