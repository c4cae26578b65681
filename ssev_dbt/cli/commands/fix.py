import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("fix")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--write", is_flag=True, help="Apply the repairs.")
@options.answering
def command(files: tuple[str, ...], write: bool, **flags: Any) -> None:
    """Repair a model, an analysis or a SQL file that fails or holds an error.

    It shows a diff, and keeps the file's Jinja, comments and layout. With no FILE, it takes the
    models and tests that failed in the last dbt run.
    """
    with invoke(**flags) as run:
        if len(files) == 1:
            report: Any = run.ssev.fix(files[0], write=write)
        else:
            report = run.ssev.fix([*files] if files else None, write=write)
        run.show(report, _show if len(files) == 1 else _show_several)
    sys.exit(report.exit_code)


def _show_several(console: Any, report: Any) -> None:
    from ssev_dbt.output.terminal import text

    for fix in report.fixes:
        console.print(text(fix.file, "bold"))
        _show(console, fix)
        console.print()
    done = sum(not fix.exit_code for fix in report.fixes)
    summary = f"{done} of {len(report.fixes)} repaired or fine."
    console.print(summary if report.fixes else "Nothing failed in the last dbt run.")


def _show(console: Any, fix: Any) -> None:
    from ssev_dbt.output.answer_report import print_choices, ran
    from ssev_dbt.output.terminal import cost, labelled, print_code

    if fix.status == "split" and fix.readings:
        print_choices(console, fix.readings)
    elif fix.diff or (fix.status == "failed" and fix.sql):
        print_code(console, *((fix.diff, "diff") if fix.diff else (fix.sql,)))
        console.print()
    how = f"Confidence is {fix.confidence}." if fix.confidence else "It needed no model."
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
