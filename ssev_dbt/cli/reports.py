"""The report options of `check` and `review`, and the writing of what they ask for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ssev_dbt.cli.invocation import Invocation

FORMATS = ("json", "junit", "github", "sarif", "markdown")
ReportFiles = list[tuple[str, Path]]


def _report_files(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> ReportFiles:
    files = []
    for name, _equals, path in (value.partition("=") for value in values):
        if name.lower() not in FORMATS or not path:
            raise click.BadParameter(f"Give FORMAT=FILE, with one of {', '.join(FORMATS)}.")
        if Path(path).is_dir():
            raise click.BadParameter(f"{path} is a folder. Name a file.")
        files.append((name.lower(), Path(path)))
    return files


def options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option(
        "--report",
        "report_files",
        multiple=True,
        metavar="FORMAT=FILE",
        callback=_report_files,
        help="Also write a report to a file. Repeat it for several.",
    )(command)
    return click.option(
        "--format",
        "report_format",
        type=click.Choice(["text", *FORMATS], case_sensitive=False),
        help="Of the report that is printed. Default: text.",
    )(command)


def chosen_format(report_format: str | None, as_json: bool) -> str:
    if as_json and report_format not in (None, "json"):
        raise click.UsageError(
            f"--json and --format {report_format} contradict each other. Give one."
        )
    return "json" if as_json else report_format or "text"


def deliver(
    run: Invocation,
    report: Any,
    printer: Callable[[Any, Any], None],
    report_format: str,
    files: ReportFiles,
) -> None:
    from ssev_dbt.core.files import write_file
    from ssev_dbt.output.ci.writers import format_report, without_log_commands

    run.progress.stop()
    for name, path in files:
        write_file(path, format_report(report, name) + "\n")
    if report_format != "text":
        click.echo(format_report(report, report_format).encode(), run.stdout.buffer)
    elif run.console.is_terminal:
        printer(run.console, report)
    else:
        with run.console.capture() as printed:
            printer(run.console, report)
        click.echo(without_log_commands(printed.get()), nl=False)
