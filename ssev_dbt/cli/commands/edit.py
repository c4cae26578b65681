import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke, note_how_to_pick


@click.command("edit")
@click.argument("name")
@click.argument("change", required=False)
@click.option("--write", is_flag=True, help="Apply the change.")
@click.option("--pick", type=int, metavar="N", help="Take reading N of the model's last edit.")
@options.effort
@options.endpoint
@options.voting
@options.scope
@options.project
@options.output
def command(name: str, change: str | None, write: bool, pick: int | None, **flags: Any) -> None:
    """Change an existing model, and show what that does to its SQL and its data.

    NAME is a model's name or path, and CHANGE says what to change, in words.
    """

    def show(console: Any, report: Any) -> None:
        from ssev_dbt.output.edit_report import print_edit

        print_edit(console, report)

    with invoke(**flags) as run:
        report = run.ssev.edit(name, change, write=write, pick=pick)
        run.show(report, show)
        note_how_to_pick(run, report.status)
    sys.exit(report.exit_code)
