"""The report of `check`, for a terminal."""

from rich.console import Console
from rich.padding import Padding

from ssev_dbt.output.check_formats import summary
from ssev_dbt.output.terminal import labelled, text
from ssev_dbt.pipeline.verdict import CheckReport

LISTED = 20  # with more files than this, those with nothing to say are only counted
_STYLES = {"failed": "bold red", "incomplete": "bold red", "passed": "green"}


def print_report(console: Console, report: CheckReport) -> None:
    shown = [file for file in report.files if file.causes or len(report.files) <= LISTED]
    for file in sorted(shown, key=lambda file: bool(file.causes)):
        status = text(f"{file.status:<10}", _STYLES.get(file.status, "yellow"))
        console.print(status, text(file.path), soft_wrap=True)
        for cause in file.causes:
            label = "Warning" if cause.level == "warning" else "Cause"
            lines = [(f"{label:<7}", [cause.message], "bold"), ("Next", [cause.hint], "dim")]
            console.print(Padding(labelled(lines), (0, 0, 0, 2), expand=False))
    if shown:
        console.print()
    if report.files:
        console.print(text(summary(report), "bold green" if report.ok else "bold red"))
    for note in report.notes:
        console.print(text(note))
