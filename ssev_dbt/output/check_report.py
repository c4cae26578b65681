"""The report of `check`, for a terminal."""

import textwrap

from rich.console import Console

from ssev_dbt.output.check_formats import summary
from ssev_dbt.output.terminal import text
from ssev_dbt.review.results import CheckReport

LISTED = 20  # with more files than this, those with nothing to say are only counted
_STYLES = {"failed": "bold red", "incomplete": "bold red", "passed": "green"}


def print_report(console: Console, report: CheckReport) -> None:
    shown = [file for file in report.files if file.causes or len(report.files) <= LISTED]
    for file in sorted(shown, key=lambda file: bool(file.causes)):
        status = text(f"{file.status:<10}", _STYLES.get(file.status, "yellow"))
        console.print(status, text(file.path), soft_wrap=True)
        for cause in file.causes:
            label = "Warning" if cause.level == "warning" else "Cause"
            _print_under(console, label, cause.message, "bold")
            _print_under(console, "Next", cause.hint, "dim")
    if shown:
        console.print()
    if report.files:
        console.print(text(summary(report), "bold green" if report.ok else "bold red"))
    for note in report.notes:
        console.print(text(note))


def _print_under(console: Console, label: str, sentence: str, style: str) -> None:
    """Wrapped by hand, since a table would pad each line of a CI log with blanks."""
    width = max(console.width - 12, 20)
    for number, line in enumerate(textwrap.wrap(sentence, width, break_on_hyphens=False)):
        console.print(text(f"  {'' if number else label:<8}", style), text(line), soft_wrap=True)
