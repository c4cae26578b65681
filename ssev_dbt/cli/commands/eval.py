import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("eval")
@click.argument("file", required=False)
@click.option(
    "--effort",
    "efforts",
    type=options.EFFORTS,
    multiple=True,
    help="Repeat it to compare efforts side by side.",
)
@click.option("--each-model", is_flag=True, help="Compare the models, in place of pooling them.")
@click.option(
    "--min-accuracy",
    type=click.FloatRange(0, 100),
    metavar="SHARE",
    help="Exit with 1 below this, given as 0.9 or as 90.",
)
@click.option("--workers", type=click.IntRange(1, 64), default=4, help="Questions at a time.")
@options.endpoint
@options.voting
@options.scope
@options.project
@options.output
def command(
    file: str | None,
    efforts: tuple[str, ...],
    each_model: bool,
    min_accuracy: float | None,
    workers: int,
    **flags: Any,
) -> None:
    """Measure accuracy on questions with known SQL.

    FILE is YAML: `questions:`, a list of `question` and `sql`. Without it, the approved answers
    serve. After an interruption, the same command goes on where it stopped.
    """
    from ssev_dbt.output.eval_report import print_runs

    with invoke(**flags) as run:
        result = run.ssev.eval(file, efforts=efforts, each_model=each_model, workers=workers)
        run.show(result, lambda console, result: print_runs(console, result.runs))
        least = min_accuracy or 0
        if least > 1:  # given as a percentage
            least /= 100
        if (worst := min(run.summary.accuracy for run in result.runs)) < least:
            run.progress.note(f"Accuracy of {worst:.1%} is below the {least:.1%} asked for.")
            sys.exit(1)
