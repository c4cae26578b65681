import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("translate")
@click.argument("file")
@click.option("--from", "source", required=True, metavar="DIALECT", help="The dialect of FILE.")
@click.option("--to", metavar="DIALECT", help="Default: the dialect of the dbt target.")
@click.option("--write", is_flag=True, help="Replace FILE with the port.")
@options.answering
def command(file: str, source: str, to: str | None, write: bool, **flags: Any) -> None:
    """Port a SQL file to another dialect.

    The SQL goes to stdout. Whether it ran, and where its meaning may differ, go to stderr.
    """
    if flags["schema"]:
        flags["dialect"] = flags["dialect"] or to
    with invoke(**flags) as run:
        port = run.ssev.translate(file, source, to, write=write)
        run.show(port, _show)
    sys.exit(port.exit_code)


def _show(console: Any, port: Any) -> None:
    from rich.console import Console

    from ssev_dbt.output.answer_report import difference_lines, print_choices, ran
    from ssev_dbt.output.terminal import labelled, print_code

    if sys.stdout.isatty():
        print_code(console, f"{port.sql.rstrip()}\n")
    else:  # it is on its way to a file, so neither the locale nor escaping may change it
        click.echo(port.sql.removesuffix("\n").encode())
    report = Console(stderr=True, highlight=False, width=None if sys.stderr.isatty() else 200)
    print_choices(report, port.readings)
    if port.repair:
        print_code(report, f"{port.repair}\n", "diff")
    result = [f"On {port.target} it {ran(port.row_count)}. The original was not run."]
    how = f"by models, with {port.confidence} confidence" if port.confidence else "with no model"
    sections = [
        ("Fault", [port.error] if port.error else [], "bold red"),
        ("Repaired", [f"As shown above, {how}."] if port.repair else [], "bold yellow"),
        ("Ran", result if port.row_count is not None else [], "bold green"),
        ("Unverified", [port.reason] if port.status == "unverified" else [], "bold yellow"),
        ("Not ported", [port.reason] if port.exit_code else [], "bold red"),
        ("May differ", difference_lines(port.differences, mended=False), "bold yellow"),
        ("Kept alike", difference_lines(port.differences, mended=True), "bold"),
        ("Warning", port.warnings, "bold yellow"),
        ("Wrote", port.files, "bold green"),
    ]
    report.print(labelled(sections))
