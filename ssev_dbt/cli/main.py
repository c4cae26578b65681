"""The entry point."""

import gc
import io
import os
import pkgutil
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from ssev_dbt.cli import commands


class _Commands(click.Group):
    """Each module in `commands` is a command, and is imported only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(
            f"{commands.__name__}.{cmd_name.replace('-', '_')}"
        ).command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dbt-ssev")
def cli() -> None:
    """Ask a question in a dbt project, get a dbt file that ran, and be told when not to trust it.

    \b
    Try it:         dbt-ssev demo
    In a project:   dbt-ssev generate "revenue by month"
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # A cancelled CI job should stop its queries, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports make most of our objects and none of them is garbage, so collect less often.
    gc.set_threshold(400_000)
    # Threads that mostly wait, for a file, a query or the embedding model, then resume promptly.
    sys.setswitchinterval(0.0005)
    code: Any = 0
    try:
        cli(prog_name="dbt-ssev")
    except SystemExit as stop:
        code = stop.code
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    # All is closed by now, and unloading dbt's modules would take longer than our own work.
    os._exit(int(code or 0))
