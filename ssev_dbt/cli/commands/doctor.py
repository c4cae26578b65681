import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("doctor")
@options.endpoint
@options.project
@options.output
def command(**flags: Any) -> None:
    """Check dbt, the manifest, the warehouse and the model."""
    from ssev_dbt.output.terminal import labelled

    def show(console: Any, report: Any) -> None:
        sections = [
            (
                f"{'ok  ' if check.ok else 'FAIL'} {check.part}",
                filter(None, (check.detail, check.hint)),
                "green" if check.ok else "bold red",
            )
            for check in report["checks"]
        ]
        console.print(labelled(sections))

    with invoke(**flags) as run:
        checks = run.ssev.doctor()
        ok = all(check.ok for check in checks)
        run.show({"ok": ok, "checks": checks}, show)
    sys.exit(0 if ok else 2)
