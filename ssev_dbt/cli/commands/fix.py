import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("fix")
@click.argument("file")
@click.option("--write", is_flag=True, help="Apply the repair to FILE.")
@options.answering
def command(file: str, write: bool, **flags: Any) -> None:
    """Repair a model, an analysis or a SQL file that fails or holds an error.

    It shows a diff, and keeps the file's Jinja, comments and layout.
    """
    with invoke(**flags) as run:
        fix = run.ssev.fix(file, write=write)
        run.show(fix, _show)
    sys.exit(fix.exit_code)


def _show(console: Any, fix: Any) -> None:
    from ssev_dbt.output.answer_report import print_choices, ran
    from ssev_dbt.output.terminal import cost, labelled, print_code

    if fix.status == "split":
        print_choices(console, fix.readings)
    elif fix.diff or (fix.status == "failed" and fix.sql):
        print_code(console, *((fix.diff, "diff") if fix.diff else (fix.sql,)))
        console.print()
    how = "It needed no model."
    if fix.readings:
        votes = f"{len(fix.readings[0].generators)} of {len(fix.candidates)} repairs"
        how = f"Confidence is {fix.confidence}: {votes} gave this."
    fine = [f"{fix.file} {ran(fix.row_count)}. There is nothing to fix."]
    sections = [
        ("Fine", fine if fix.status == "fine" else [], "bold green"),
        ("Fault", [fix.error] if fix.error else [], "bold red"),
        ("Repair", [f"It now {ran(fix.row_count)}. {how}"] if fix.diff else [], "bold green"),
        ("Not fixed", [fix.reason] if fix.reason else [], "bold red"),
        ("Warning", fix.warnings, "bold yellow"),
        ("Hint", ["Apply it with --write."] if fix.diff and not fix.files else [], "bold cyan"),
        ("Wrote", fix.files, "bold green"),
    ]
    console.print(labelled(sections))
    console.print(cost(fix.usage))
