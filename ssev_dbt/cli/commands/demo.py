from pathlib import Path
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import ask, invoke


@click.command("demo")
@click.argument("question", required=False)
@click.option(
    "--dir",
    "folder",
    type=click.Path(path_type=Path),
    default="ssev-demo",
    help="Where the project goes. Default: ssev-demo.",
)
@options.effort
@options.endpoint
@options.output
def command(question: str | None, folder: Path, **flags: Any) -> None:
    """Build a small shop project, and ask it a question.

    It uses your endpoint if one is set, and otherwise the embedded model.
    """
    from msgspec.structs import asdict

    from ssev_dbt.api.demo import QUESTION, build_demo, has_endpoint

    if not (flags["models"] or flags["base_url"] or has_endpoint()):
        flags["models"] = ("local",)
    question = QUESTION if question is None else question
    with invoke(**flags) as run:
        run.options |= asdict(build_demo(folder, run.progress))
        run.progress.note(f"The shop project is in {folder}. Asking: {question}\n")
        ask(run, question, force=True)
