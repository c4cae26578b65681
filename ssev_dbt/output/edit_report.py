"""Prints an edit: the diff of each file, and then what it does to the data."""

from rich.console import Console

from ssev_dbt.core.wording import counted
from ssev_dbt.edit.report import Edit
from ssev_dbt.output.review_report import print_review
from ssev_dbt.output.terminal import cost, labelled, print_code, text
from ssev_dbt.review.report import Review


def print_edit(console: Console, edit: Edit) -> None:
    for reading in edit.readings if edit.status == "split" else ():
        rows = counted(reading.row_count or 0, "row")
        heading = f"Reading {reading.number} ({reading.share:.0%} of the vote, {rows})"
        console.print(text(f"{heading}  {reading.explanation}", "bold"))
        print_code(console, reading.sql_diff, "diff")
        console.print()
    for change in edit.changes:
        print_code(console, change.diff, "diff")
        console.print()
    if edit.models:
        # Those that only read a broken model are named under "Breaks" already.
        told = tuple(it for it in edit.models if it.findings or not it.breaks)
        print_review(console, Review(edit.confidence != "low", told))
        console.print()

    in_review = tuple(f"{model.name}: " for model in edit.models)
    verdict = []
    if edit.changes:
        agreed = next(it for it in edit.readings if it.sql_diff == edit.sql_diff).generators
        votes = f"{len(agreed)} of {len(edit.candidates)} generators gave this data."
        verdict = [f"{edit.confidence}. {votes} {edit.reason}".strip()]
    hint = f"Apply it with `dbt-ssev edit {edit.name} --pick N --write`, which asks no model."
    is_waiting = edit.status == "edited" and not edit.files
    number = next((it.number for it in edit.readings if it.sql_diff == edit.sql_diff), 1)
    sections = [
        ("Change", [edit.explanation] if edit.explanation else [], "bold"),
        ("Assumed", edit.assumptions, "cyan"),
        ("Confidence", verdict, "bold green" if edit.confidence == "high" else "bold yellow"),
        ("Not edited", [] if edit.changes else [edit.reason], "bold red"),
        ("Warning", [it for it in edit.warnings if not it.startswith(in_review)], "bold yellow"),
        ("Hint", [hint.replace("pick N", f"pick {number}")] if is_waiting else [], "bold cyan"),
        ("Wrote", edit.files, "bold green"),
    ]
    console.print(labelled(sections))
    console.print(cost(edit.usage))
