from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke

if TYPE_CHECKING:
    from rich.console import Console

    from ssev_dbt.api.init import Setup

TABLES_LISTED = 4


@click.command("init")
@click.option("--ci/--no-ci", default=None, help="Write a GitHub workflow for review and check.")
@click.option("--agent/--no-agent", default=None, help="Write the set-up for coding agents.")
@options.offline
@options.project
@options.output
def command(ci: bool | None, agent: bool | None, **flags: Any) -> None:
    """Write a starting ssev.yml, and list the columns that look personal. Replaces no file.

    At a terminal it offers the CI workflow and the coding-agent set-up.
    """
    from msgspec.structs import replace

    with invoke(**flags) as run:
        setup = run.ssev.init(ci=bool(ci), agent=bool(agent))
        offers = {}
        if ci is None and not setup.has_workflow:
            offers["ci"] = "a GitHub workflow that reviews each pull request"
        if agent is None and not setup.has_agent:
            offers["agent"] = "the MCP server and a skill for coding agents"
        if not run.interactive:
            hints = (f"`dbt-ssev init --{flag}` adds {what}." for flag, what in offers.items())
            run.show(replace(setup, hints=(*setup.hints, *hints)), _print_setup)
            return
        run.show(setup, _print_setup)
        chosen = {flag: click.confirm(f"Add {what}?") for flag, what in offers.items()}
        if any(chosen.values()):
            added = run.ssev.init(**chosen)
            kept = tuple(path for path in added.kept if path not in (*setup.files, *setup.kept))
            run.show(replace(added, kept=kept, personal_columns=None, warnings=()), _print_setup)


def _print_setup(console: Console, setup: Setup) -> None:
    from ssev_dbt.output.terminal import labelled, text

    if personal := setup.personal_columns:
        console.print(text("Taken to be personal: no language model sees their values", "bold"))
        console.print(labelled((f"  {name}", [_some(personal[name])], "") for name in personal))
    elif personal is not None:
        console.print(text("No column is marked personal, or has a name that says so.", "bold"))
    if personal is not None:
        console.print(
            "\nHave the team confirm this, and correct it with personal_columns and safe_columns "
            "in ssev.yml. Any other value is sent only if it looks safe.\n"
        )
    sections = [
        ("Warning", setup.warnings, "bold yellow"),
        ("Kept", setup.kept, "bold"),
        ("Wrote", setup.files, "bold green"),
        ("Hint", setup.hints, "bold cyan"),
    ]
    console.print(labelled(sections))


def _some(tables: list[str]) -> str:
    more = len(tables) - TABLES_LISTED
    return ", ".join(tables[:TABLES_LISTED]) + (f" and {more:,} more" if more > 0 else "")
