import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("show")
@click.argument("name", required=False)
@options.export
@options.offline
@options.project
@options.output
def command(name: str | None, output: str | None, **flags: Any) -> None:
    """Run a saved answer on today's data, and check it again. Needs no key.

    With no NAME, list the saved answers.
    """
    from ssev_dbt.output.answer_report import print_answer, print_saved_answers

    with invoke(**flags) as run:
        if name is None:
            run.show(run.ssev.show(output=output), print_saved_answers)
            return
        answer = run.ssev.show(name, output=output)
        run.show(answer, print_answer)
    sys.exit(answer.exit_code)
