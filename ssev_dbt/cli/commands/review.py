import sys
from typing import Any

import click

from ssev_dbt.cli import options, reports
from ssev_dbt.cli.invocation import invoke


@click.command("review")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--base", metavar="GIT_REF", help="Review only what changed since this ref.")
@click.option(
    "--fail-on",
    multiple=True,
    type=click.Choice(["error", "doubt", "change"], case_sensitive=False),
    help="Also exit with 1 on a doubt, or on changed data. Repeat it for both.",
)
@click.option(
    "--update-baseline", is_flag=True, help="Record today's findings, so that only new ones fail."
)
@reports.options
@options.project
@options.output
def command(
    names: tuple[str, ...],
    base: str | None,
    fail_on: Any,
    update_baseline: bool,
    report_format: str | None,
    report_files: reports.ReportFiles,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find mistakes in any model, and show what a change does to the data. Needs no key.

    NAME is a name, a path or a dbt selector. With --base or --state, the old and the new SQL
    are compared in the warehouse, and nothing is built. Exits with 1 on an error.
    """
    report_format = reports.chosen_format(report_format, as_json)

    def show(console: Any, report: Any) -> None:
        from ssev_dbt.output.review_report import print_review

        print_review(console, report)

    with invoke(as_json=report_format == "json", **flags) as run:
        report = run.ssev.review(names, base=base, fail_on=fail_on, update_baseline=update_baseline)
        reports.deliver(run, report, show, report_format, report_files)
    sys.exit(0 if report.ok else 1)
