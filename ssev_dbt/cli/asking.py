"""Asking a question from the command line, and letting a person settle a split."""

import sys
from typing import Any

import click

from ssev_dbt.cli.front import Front


def ask(front: Front, question: str | None, **wishes: Any) -> None:
    """Exits with the answer's code."""
    answer = front.ssev.generate(question, **wishes)

    def show(console: Any, answer: Any) -> None:
        from ssev_dbt.output.answer_report import print_answer

        print_answer(console, answer)

    front.show(answer, show)
    if answer.status != "split" or not front.interactive:
        note_how_to_pick(front, answer.status)
    else:
        choices = click.IntRange(0, len(answer.readings))
        if number := click.prompt("\nWhich reading do you mean (0 for none)", type=choices):
            from ssev_dbt.generate.select_answer import rule_for

            rule = rule_for(answer, number)
            click.echo()
            answer = front.ssev.generate(question, **wishes | {"pick": number})
            front.show(answer, show)
            if answer.files:
                _offer_rule(front, rule)
    sys.exit(answer.exit_code)


def note_how_to_pick(front: Front, status: str) -> None:
    ways = {"split": "--pick N to take reading N", "low": "--pick 1 to take it as it is"}
    if status in ways:
        front.progress.note(f"Nothing was written. Run it again with {ways[status]}.")


def _offer_rule(front: Front, rule: str) -> None:
    from ssev_dbt.core.wording import printable

    if click.confirm("\nSave this choice as a rule in ssev.yml?"):
        click.echo(f"Press Enter for this wording, or type your own:\n  {printable(rule)}")
        worded = click.prompt("Rule", default=rule, show_default=False)
        click.echo(f"Saved in {front.ssev.add_rule(worded).name}.")
