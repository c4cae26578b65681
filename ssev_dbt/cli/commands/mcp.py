from importlib.util import find_spec
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.front import front
from ssev_dbt.core.errors import SetupError


@click.command("mcp")
@options.effort
@options.endpoint
@options.scope
@options.offline
@options.project
def command(**given: Any) -> None:
    """Serve coding agents over MCP, on stdio."""
    with front(masked=True, confined=True, **given) as cli:
        if not find_spec("mcp"):
            raise SetupError("The MCP SDK is not installed.", "Install dbt-ssev's `mcp` extra.")
        from ssev_dbt.mcp import build_server

        cli.progress.stop()
        build_server(cli.ssev).run()
