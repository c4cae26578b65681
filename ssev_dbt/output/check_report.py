"""Prints the report of `check` in a terminal."""

import textwrap

from rich.console import Console

from ssev_dbt.core.wording import counted
from ssev_dbt.output.review_report import diff_sections
from ssev_dbt.output.terminal import text
from ssev_dbt.review.results import CheckReport

MAX_LISTED = 20  # with more files than this, those with no problem are only counted
_STYLES = {"failed": "bold red", "incomplete": "bold red", "passed": "green"}


def print_report(console: Console, report: CheckReport) -> None:
    shown = [it for it in report.files if it.causes or it.diff or len(report.files) <= MAX_LISTED]
    for file in sorted(shown, key=lambda file: bool(file.causes)):
        status = text(f"{file.status:<10}", _STYLES.get(file.status, "yellow"))
        console.print(status, text(file.path), soft_wrap=True)
        for cause in file.causes:
            label = "Warning" if cause.level == "warning" else "Cause"
            _print_under(console, label, cause.message, "bold")
            _print_under(console, "Next", cause.hint, "dim")
        for label, lines, style in diff_sections(file.diff) if file.diff else ():
            _print_under(console, label, "; ".join(lines), style)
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


def summary(report: CheckReport) -> str:
    if not report.files:
        return "No file was checked."
    parts = [f"{count:,} {status}" for status, count in report.counts.items() if count]
    words = f"Checked {counted(len(report.files), 'file')}: {', '.join(parts)}."
    moved = sum(bool(file.diff and file.diff.changed) for file in report.files)
    return words + (f" Data moves in {counted(moved, 'approved answer')}." if moved else "")
