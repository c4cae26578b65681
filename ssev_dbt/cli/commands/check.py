import sys
from typing import Any

import click

from ssev_dbt.cli import options, reports
from ssev_dbt.cli.invocation import invoke


@click.command("check")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--all", "everything", is_flag=True, help="Check every analysis.")
@reports.options
@click.option("--hook", is_flag=True, help="Skip paths that aren't checked, for pre-commit.")
@options.offline
@options.project
@options.output
def command(
    names: tuple[str, ...],
    everything: bool,
    report_format: str | None,
    report_files: reports.ReportFiles,
    hook: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Check that generated files still compile, run and hold. Needs no model and no key.

    NAME is a name, a file or a folder. With --state, only what a change touches is checked.
    A hand edit is noted, and is no failure. Exits with 1 if a file fails.
    """
    report_format = reports.chosen_format(report_format, as_json)

    def show(console: Any, report: Any) -> None:
        from ssev_dbt.output.check_report import print_report

        print_report(console, report)

    with invoke(as_json=report_format == "json", **flags) as run:
        report = run.ssev.check(names, all=everything, hook=hook)
        reports.deliver(run, report, show, report_format, report_files)
    sys.exit(0 if report.ok else 1)
