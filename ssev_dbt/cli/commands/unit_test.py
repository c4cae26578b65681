from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("unit-test")
@click.argument("name")
@click.option("--dry-run", is_flag=True, help="Show the test, and write no file.")
@click.option("--force", is_flag=True, help="Replace the model's earlier unit test file.")
@options.project
@options.output
def command(name: str, dry_run: bool, force: bool, **flags: Any) -> None:
    """Write a dbt unit test for a model, with invented rows."""
    from ssev_dbt.output.unit_test_report import print_unit_test

    with invoke(**flags) as run:
        run.show(run.ssev.unit_test(name, dry_run=dry_run, force=force), print_unit_test)
