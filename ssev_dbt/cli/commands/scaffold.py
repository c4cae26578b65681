import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.asking import note_how_to_pick
from ssev_dbt.cli.front import front


@click.command("scaffold")
@click.argument("description")
@click.option("--name", help="The mart's name. Default: made from the description.")
@click.option("--dry-run", is_flag=True, help="Plan and prove everything, and write no file.")
@click.option("--force", is_flag=True, help="Write the mart even if one exists that answers.")
@click.option(
    "--pick", type=int, metavar="N", help="Build on reading N of a split vote or a low answer."
)
@options.effort
@options.endpoint
@options.voting
@options.scope
@options.offline
@options.project
@options.output
def command(description: str, **given: Any) -> None:
    """Plan, prove and write layered models with docs and tests."""
    from ssev_dbt.output.answer_report import print_scaffold

    wishes = {name: given.pop(name) for name in ("name", "dry_run", "force", "pick")}
    with front(**given) as cli:
        scaffold = cli.ssev.scaffold(description, **wishes)
        cli.show(scaffold, print_scaffold)
        note_how_to_pick(cli, scaffold.status)
        sys.exit(scaffold.exit_code)
