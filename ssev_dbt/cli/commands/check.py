import sys
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("check")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--all", "everything", is_flag=True, help="Check every analysis.")
@click.option(
    "--format",
    "report_format",
    type=click.Choice(["text", "json", "junit", "github", "markdown"], case_sensitive=False),
    help="Of the report. Default: text.",
)
@click.option("--hook", is_flag=True, help="Skip paths that aren't checked, for pre-commit.")
@options.offline
@options.project
@options.output
def command(
    names: tuple[str, ...],
    everything: bool,
    report_format: str | None,
    hook: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Check that generated files still compile, run and hold. Needs no model and no key.

    NAME is a name, a file or a folder. With --state, only what a change touches is checked.
    A hand edit is noted, and is no failure. Exits with 1 if a file fails.
    """
    if as_json and report_format not in (None, "json"):
        raise click.UsageError(
            f"--json and --format {report_format} contradict each other. Give one."
        )

    def show(console: Any, report: Any) -> None:
        from ssev_dbt.output.check_report import print_report

        print_report(console, report)

    with invoke(as_json=as_json or report_format == "json", **flags) as run:
        report = run.ssev.check(names, all=everything, hook=hook)
        if report_format in ("junit", "github", "markdown"):
            from ssev_dbt.output import check_report

            run.progress.stop()
            click.echo(getattr(check_report, report_format)(report))
        else:
            run.show(report, show)
    sys.exit(0 if report.ok else 1)
