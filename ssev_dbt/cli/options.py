"""Options that several commands share. Each is named as `Ssev` takes it."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

EFFORTS = click.Choice(["single", "standard", "thorough", "deep"], case_sensitive=False)


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


effort = click.option("--effort", type=EFFORTS, help="How hard to try. Default: standard.")

endpoint = _together(
    click.option(
        "--model",
        "models",
        multiple=True,
        metavar="NAME",
        help="A model to ask; repeat it for several. `local` runs one on this machine.",
    ),
    click.option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint."),
)

voting = _together(
    click.option(
        "--voting",
        type=click.Choice(["wmv", "rwma", "naive"], case_sensitive=False),
        help="The voting rule. Default: wmv.",
    ),
    click.option(
        "--vote-on",
        type=click.Choice(["result", "sql"], case_sensitive=False),
        help="What must be equal for two queries to agree. Default: result.",
    ),
)

scope = _together(
    click.option("-s", "--select", multiple=True, metavar="SELECTOR", help="Use only these."),
    click.option("--exclude", multiple=True, metavar="SELECTOR", help="Leave these out."),
    click.option(
        "--samples/--no-samples", default=None, help="Whether the model may see warehouse values."
    ),
)

building = _together(
    click.option(
        "--materialized",
        type=click.Choice(["view", "table", "incremental"], case_sensitive=False),
        help="How dbt builds the model. Default: as its folder says.",
    ),
    click.option("--unit-test", is_flag=True, help="Also write a unit test for the model."),
)

offline = click.option(
    "--offline", is_flag=True, help="Use manifest.json and catalog.json, and no warehouse."
)

no_project = _together(
    click.option("--schema", metavar="FILE", help="Use the tables in a file, and no dbt project."),
    click.option("--dialect", metavar="NAME", help="The SQL dialect, with --schema."),
)

project = _together(
    click.option("--query-timeout", type=float, metavar="SECONDS", help="Default: 60."),
    click.option(
        "--max-bytes", metavar="SIZE", help="Scan budget on BigQuery and Athena. Default: 10GB."
    ),
    click.option("--project-dir", metavar="DIR", help="As in dbt."),
    click.option("--profiles-dir", metavar="DIR", help="As in dbt."),
    click.option("--profile", metavar="NAME", help="As in dbt."),
    click.option("-t", "--target", metavar="NAME", help="As in dbt."),
    click.option("--vars", metavar="YAML", help="As in dbt."),
    click.option("--defer/--no-defer", default=None, help="Read unbuilt models from --state."),
    click.option("--state", metavar="DIR", help="The folder of production's manifest.json."),
)

verbose = click.option("-v", "--verbose", is_flag=True, help="Show each step on stderr.")

export = click.option(
    "--output",
    metavar="FILE",
    help="Export the whole result as .csv, .json, .parquet, .xlsx, .md or .html, "
    "or its chart as .svg or .png.",
)

output = _together(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."), verbose
)

answering = _together(effort, endpoint, voting, scope, offline, no_project, project, output)
