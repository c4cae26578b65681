from typing import Any

import click

from ssev_dbt.cli import options
from ssev_dbt.cli.invocation import invoke


@click.command("context")
@click.argument("question")
@click.option(
    "--all", "every", is_flag=True, help="Print each generator's prompt, not the first's."
)
@options.effort
@options.endpoint
@options.scope
@options.offline
@options.no_project
@options.project
@options.output
def command(question: str, every: bool, **flags: Any) -> None:
    """Print exactly what would be sent to the language model."""
    from ssev_dbt.core.wording import counted, printable

    def show(context: Any) -> None:
        for prompt in context.prompts[: None if every else 1]:
            for message in prompt.messages:
                click.secho(printable(f"--- {message['role']} ({prompt.generator}) ---"), bold=True)
                click.echo(printable(message["content"]))
        shown = counted(len(context.tables), "table")
        for note in (f"\n{shown} shown, {context.omitted:,} left out.", *context.notes):
            run.progress.note(note)
        for condition in context.conditions:
            scope = f", for {', '.join(condition.when)}" if condition.when else ""
            scope += f", unless asked for {', '.join(condition.unless)}" if condition.unless else ""
            held = f"{condition.table} where {condition.where}{scope}"
            run.progress.note(f'Queries are held to: {held} ("{condition.rule}")')

    with invoke(**flags) as run:
        run.show_plainly(run.ssev.context(question), show)
