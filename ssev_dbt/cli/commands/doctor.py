import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.front import front


@click.command("doctor")
@options.endpoint
@options.project
@options.output
def command(**given: Any) -> None:
    """Check dbt, the manifest, the warehouse and the model."""
    from ssev_dbt.output.terminal import labelled

    def show(console: Any, report: Any) -> None:
        sections = [
            (
                f"{'ok  ' if each.ok else 'FAIL'} {each.part}",
                filter(None, (each.detail, each.hint)),
                "green" if each.ok else "bold red",
            )
            for each in report["checks"]
        ]
        console.print(labelled(sections))

    with front(**given) as cli:
        checks = cli.ssev.doctor()
        ok = all(each.ok for each in checks)
        cli.show({"ok": ok, "checks": checks}, show)
    sys.exit(0 if ok else 2)
