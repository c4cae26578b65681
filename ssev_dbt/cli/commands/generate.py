from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import ask, invoke


@click.command("generate")
@click.argument("question", required=False)
@click.option(
    "--as",
    "kind",
    type=click.Choice(["analysis", "model"], case_sensitive=False),
    help="What to write. Default: analysis.",
)
@click.option("--name", help="The file's name. Default: made from the question.")
@click.option("--dry-run", is_flag=True, help="Run everything, and write no file.")
@click.option("--force", is_flag=True, help="Replace an earlier answer of the same name.")
@click.option("--continue", "follow_up", is_flag=True, help="Build on the last answer.")
@click.option("--revise", metavar="NAME", help="Change an earlier answer as QUESTION says.")
@click.option(
    "--pick", type=int, metavar="N", help="Write reading N of a split vote or a low answer."
)
@options.building
@options.export
@options.answering
def command(question: str | None, **flags: Any) -> None:
    """Answer a question, and write the answer as a dbt file."""
    own = (
        "kind",
        "name",
        "dry_run",
        "force",
        "follow_up",
        "revise",
        "pick",
        "output",
        "materialized",
        "unit_test",
    )
    arguments = {name: flags.pop(name) for name in own}
    with invoke(**flags) as run:
        ask(run, question, **arguments)
