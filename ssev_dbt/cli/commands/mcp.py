from importlib.util import find_spec
from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke
from ssev_dbt.core.errors import SetupError


@click.command("mcp")
@options.effort
@options.endpoint
@options.scope
@options.offline
@options.project
def command(**flags: Any) -> None:
    """Serve coding agents over MCP, on stdio."""
    with invoke(masked=True, confined=True, **flags) as run:
        if not find_spec("mcp"):
            raise SetupError("The MCP SDK is not installed.", "Install dbt-ssev's `mcp` extra.")
        from ssev_dbt.mcp import build_server

        run.progress.stop()
        build_server(run.ssev).run()
