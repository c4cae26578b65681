"""What commands do around their call to the API: progress, errors, printing and prompts."""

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


class Invocation:
    """One run of a command: its API object, its progress display and its output."""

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

        # A pipe has no width, and rich would wrap at 80.
        return Console(highlight=False, width=None if sys.stdout.isatty() else 200)

    @property
    def interactive(self) -> bool:
        return not self.as_json and sys.stdin.isatty() and sys.stdout.isatty()

    def show(self, report: Report, printer: Callable[[Console, Report], None]) -> None:
        self.show_plainly(report, lambda report: printer(self.console, report))

    def show_plainly(self, report: Report, printer: Callable[[Report], None]) -> None:
        """For a printer that needs no rich, which is slow to import."""
        self.progress.stop()
        if self.as_json:
            _print_json(self, report)
        else:
            printer(report)


@contextmanager
def invoke(**options: Any) -> Iterator[Invocation]:
    """Closes everything afterwards, and turns an error into a message and an exit code."""
    run = Invocation(**options)
    try:
        try:
            # A single sign-on prompt is printed to stdout, where it would spoil the JSON.
            with redirect_stdout(sys.stderr if run.as_json else sys.stdout):
                yield run
        finally:
            run.progress.stop()
            if "ssev" in vars(run):
                run.ssev.close()
    except SsevError as error:
        _fail(run, error.message, error.hint, error.exit_code)
    except (KeyboardInterrupt, click.Abort):
        _fail(
            run, "Interrupted.", "No query is left running, and no file half written.", INTERRUPTED
        )


def _fail(run: Invocation, message: str, hint: str, code: int) -> None:
    from ssev_dbt.core.wording import printable

    if run.as_json:
        _print_json(run, {"error": message, "hint": hint})
    label = "" if code == INTERRUPTED else click.style("Error: ", fg="red", bold=True)
    click.echo(label + printable(f"{message}\n{hint}".strip()), sys.stderr)
    sys.exit(code)


def _print_json(run: Invocation, value: Any) -> None:
    from ssev_dbt.output.strict_json import to_json

    click.echo(to_json(value), run.stdout)


def ask(run: Invocation, question: str | None, **arguments: Any) -> None:
    """Print the answer, let a person choose if the vote is split, and exit with its code."""
    answer = run.ssev.generate(question, **arguments)

    def show(console: Any, answer: Any) -> None:
        from ssev_dbt.output.answer_report import print_answer

        print_answer(console, answer)

    run.show(answer, show)
    if answer.status != "split" or not run.interactive:
        note_how_to_pick(run, answer.status)
    else:
        choices = click.IntRange(0, len(answer.readings))
        if number := click.prompt("\nWhich reading do you mean (0 for none)", type=choices):
            from ssev_dbt.generate.select_answer import rule_for

            rule = rule_for(answer, number)
            click.echo()
            answer = run.ssev.generate(question, **arguments | {"pick": number})
            run.show(answer, show)
            if answer.files:
                _offer_rule(run, rule)
    sys.exit(answer.exit_code)


def note_how_to_pick(run: Invocation, status: str) -> None:
    hints = {"split": "--pick N to take reading N", "low": "--pick 1 to take it as it is"}
    if status in hints:
        run.progress.note(f"Nothing was written. Run it again with {hints[status]}.")


def _offer_rule(run: Invocation, rule: str) -> None:
    from ssev_dbt.core.wording import printable

    if click.confirm("\nSave this choice as a rule in ssev.yml?"):
        click.echo(f"Press Enter for this wording, or type your own:\n  {printable(rule)}")
        wording = click.prompt("Rule", default=rule, show_default=False)
        click.echo(f"Saved in {run.ssev.add_rule(wording).name}.")
