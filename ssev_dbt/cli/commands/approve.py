from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("approve")
@click.argument("name")
@options.offline
@options.project
@options.output
def command(name: str, **flags: Any) -> None:
    """Mark an answer right, so that later answers learn from it.

    It becomes an example, a question for `eval` and an update to the generators' weights.
    After a hand edit, this renews its evidence.
    """
    from ssev_dbt.output.eval_report import standings_table
    from ssev_dbt.output.terminal import labelled

    def show(console: Any, approval: Any) -> None:
        renewed = ", with its evidence renewed after a hand edit" if approval.renewed else ""
        sections = [
            ("Approved", [approval.name + renewed], "bold green"),
            ("Warning", approval.warnings, "bold yellow"),
            ("Wrote", approval.files, "bold green"),
        ]
        console.print(labelled(sections))
        if approval.generators:
            console.print("", standings_table(approval.generators))

    with invoke(**flags) as run:
        run.show(run.ssev.approve(name), show)
