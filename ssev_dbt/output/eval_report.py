"""An evaluation, as a person reads it."""

from collections.abc import Callable, Sequence

from rich.console import Console
from rich.table import Table

from ssev_dbt.evaluate.runs import Run, Score, Summary
from ssev_dbt.generate.vote import TRUNCATED
from ssev_dbt.generate.weights import Standing
from ssev_dbt.output.terminal import labelled, plain_table, text


def print_runs(console: Console, runs: Sequence[Run]) -> None:
    for run in runs:
        for miss in (question for question in run.questions if not question.correct):
            label = f"Missed ({run.label})" if len(runs) > 1 else "Missed"
            confidence = f"[{miss.confidence}] " if miss.confidence else ""
            console.print(
                labelled([(label, [miss.question, confidence + miss.reason], "bold red")]), ""
            )

    if any(TRUNCATED in question.warnings for run in runs for question in run.questions):
        console.print(labelled([("Warning", [TRUNCATED], "bold yellow")]), "")

    table = plain_table("", *(run.label for run in runs))

    def row(name: str, cell: Callable[[Summary], str]) -> None:
        table.add_row(text(name), *(text(cell(run.summary)) for run in runs))

    row("Accuracy", _share)
    row("95% interval", lambda s: f"{s.interval[0]:.1%} to {s.interval[1]:.1%}")
    for label in dict.fromkeys(label for run in runs for label in run.summary.by_confidence):
        shares = (_share(run.summary.by_confidence.get(label)) for run in runs)
        table.add_row(text(f"  {label}"), *map(text, shares))
    row("Calls a question", lambda s: f"{s.calls / s.questions:.1f}")
    row("Tokens a question", lambda s: f"{s.tokens / s.questions:,.0f}")
    row("Time", lambda s: f"{s.seconds:,.1f} s")
    if any(run.summary.resumed for run in runs):
        row("Resumed", lambda s: f"{s.resumed:,}")
    console.print(table)
    if len(runs) == 1:
        console.print("", standings_table(runs[0].summary.generators))


def standings_table(standings: Sequence[Standing]) -> Table:
    table = plain_table("Generator", "Weight", "Right", "Wrong")
    for standing in standings:
        table.add_row(
            text(standing.generator),
            f"{standing.weight:.2f}",
            str(standing.right),
            str(standing.wrong),
        )
    return table


def _share(score: Score | None) -> str:
    return f"{score.accuracy:.1%} ({score.correct} of {score.questions})" if score else "-"
