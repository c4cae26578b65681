from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("chat")
@click.option("--continue", "resume", is_flag=True, help="Build on the project's last answer.")
@options.effort
@options.endpoint
@options.voting
@options.scope
@options.offline
@options.project
@options.verbose
def command(resume: bool, **flags: Any) -> None:
    """Ask questions that build on each other. Nothing is written until you /save."""
    from ssev_dbt.cli.chat import Chat

    with invoke(**flags) as run:
        Chat(run, run.ssev.chat(resume=resume)).loop()
