"""A scaffold's plan, as a person reads it."""

from collections.abc import Iterator

from msgspec.structs import replace
from rich.console import Console

from ssev_dbt.core.wording import counted
from ssev_dbt.output.answer_report import print_answer
from ssev_dbt.output.terminal import cost, labelled, print_code, text
from ssev_dbt.scaffold.result import PlannedModel, Scaffold


def print_scaffold(console: Console, scaffold: Scaffold) -> None:
    new = [model for model in scaffold.models if model.action != "reuse"]
    if scaffold.models:
        console.print(text("Plan", "bold"))
        styles = {"reuse": "dim", "create": "green", "replace": "yellow"}
        console.print(
            labelled((f"  {m.action}", _lines(m), styles[m.action]) for m in scaffold.models)
        )
        console.print()
    answer = scaffold.answer if scaffold.status != "exists" else None
    for model in new:
        if answer and model is new[-1]:
            console.print(text(f"-- {model.path}", "dim"))
        elif not scaffold.files:  # with no file to open, this is the only place to see it
            console.print(text(f"-- {model.path}", "dim"))
            print_code(console, model.dbt_sql)
            console.print()
    build = f"Build with `dbt build -s {' '.join(model.name for model in new)}`."
    hints = (build,) if scaffold.files else ()
    if answer:
        print_answer(console, replace(answer, hints=answer.hints + hints))
        return
    if scaffold.reason:
        console.print(text(scaffold.reason, "bold"), end="\n\n")
    sections = [
        ("Warning", scaffold.warnings, "bold yellow"),
        ("Hint", hints, "bold cyan"),
        ("Wrote", scaffold.files, "bold green"),
    ]
    console.print(labelled(sections))
    console.print(cost(scaffold.usage))


def _lines(model: PlannedModel) -> Iterator[str]:
    yield f"{model.name} ({model.layer})"
    if model.action != "reuse":
        yield f"  from {', '.join(model.reads)}"
        rows = "not run" if model.row_count is None else counted(model.row_count, "row")
        grain = f", one per {' and '.join(model.grain)}" if model.grain else ""
        yield f"  {rows}{grain}; {counted(model.tests, 'test')}"
