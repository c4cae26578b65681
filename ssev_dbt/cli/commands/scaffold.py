import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke, note_how_to_pick


@click.command("scaffold")
@click.argument("description")
@click.option("--name", help="The mart's name. Default: made from the description.")
@click.option("--dry-run", is_flag=True, help="Plan and verify everything, and write no file.")
@click.option("--force", is_flag=True, help="Write the mart even if an existing one answers.")
@click.option(
    "--pick", type=int, metavar="N", help="Build on reading N of a split vote or a low answer."
)
@options.building
@options.effort
@options.endpoint
@options.voting
@options.scope
@options.offline
@options.project
@options.output
def command(description: str, **flags: Any) -> None:
    """Plan, verify and write layered models with docs and tests."""
    from ssev_dbt.output.answer_report import print_scaffold

    own = ("name", "dry_run", "force", "pick", "materialized", "unit_test")
    arguments = {name: flags.pop(name) for name in own}
    with invoke(**flags) as run:
        scaffold = run.ssev.scaffold(description, **arguments)
        run.show(scaffold, print_scaffold)
        note_how_to_pick(run, scaffold.status)
        sys.exit(scaffold.exit_code)
