"""Prints an answer, a scaffold's plan, or the competing repairs of a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace
from rich.console import Console

from ssev_dbt.core.answer import Answer, Attempt, Reading, Revision, Saved, SavedAnswers
from ssev_dbt.core.wording import brief_result, counted
from ssev_dbt.output.charts.choice import chart_for
from ssev_dbt.output.charts.text import line_chart
from ssev_dbt.output.terminal import cost, labelled, plain_table, print_code, result_table, text

if TYPE_CHECKING:  # printing an answer should not load these
    from ssev_dbt.scaffold.scaffold import PlannedModel, Scaffold
    from ssev_dbt.sql.transpile.transpilation import Difference

_COLOURS = {
    "high": "green",
    "medium": "yellow",
    "low": "red",
    "split": "red",
    "unverified": "yellow",
}
SPLIT_READINGS = 2
SPLIT_ROWS = 5
_EVIDENCE = ("Steps", "Rules", "Checked")


def print_answer(console: Console, answer: Answer, brief: bool = False) -> None:
    """`brief` leaves out a working query, and what `print_evidence` shows."""
    if answer.saved:
        console.print(text(answer.question, "bold"), end="\n\n")
    if answer.status == "split":
        _print_readings(console, answer.readings, "Reading")
        for reading in answer.readings[SPLIT_READINGS:]:
            gives = (
                f"gives {brief_result(reading, answer.readings[0])}: it " if reading.rows else ""
            )
            console.print(text(f"Reading {reading.number} {gives}{reading.difference}.", "dim"))
    elif answer.dbt_sql:
        if answer.revision:
            print_code(console, answer.revision.sql_diff, "diff")
        elif not (brief and answer.row_count):
            print_code(console, answer.dbt_sql)
        console.print()
        if answer.row_count:
            _print_result(console, answer, answer.row_count)
    answered = answer.status == "answered"
    if answer.reason and answer.status not in ("answered", "low"):
        console.print(text(answer.reason, "bold"), end="\n\n")

    colour = _COLOURS.get(answer.confidence or "", "")
    checks = f"{counted(len(answer.checked), 'check')} ran, which --json lists."
    sections = [
        ("Confidence", [confidence_line(answer)] if answer.confidence else [], f"bold {colour}"),
        ("Why", [answer.reason] if answered and answer.reason else [], "bold yellow"),
        ("Warning", answer.warnings_with_figures, "bold yellow"),
        ("Undefined", answer.ambiguities, "bold yellow"),
        ("Change", _row_changes(answer, answer.revision) if answer.revision else [], "bold"),
        ("Meaning", [answer.explanation] if answered and answer.explanation else [], "bold"),
        ("Steps", answer.steps if answered else [], "bold"),
        ("Assumes", answer.assumptions if answered else [], "bold"),
        ("Rules", answer.rules, "bold"),
        ("Checked", [checks] if answer.checked else [], "bold"),
        ("Unchecked", (*_first_rules(answer.unchecked_rules), *answer.not_checked), "bold yellow"),
        ("Hint", answer.hints, "bold cyan"),
        ("Saved", [_saved_in(answer.saved)] if answer.saved else [], "bold"),
        ("Wrote", answer.files, "bold green"),
        ("Exported", [answer.exported] if answer.exported else [], "bold green"),
    ]
    console.print(labelled(s for s in sections if not (brief and s[0] in _EVIDENCE)))
    console.print(cost(answer.usage))


def print_evidence(console: Console, answer: Answer) -> None:
    """Why the answer is what it is: what its query does, who voted for it, and what was checked."""
    sections = [
        ("Question", [answer.question], "bold"),
        ("Confidence", filter(None, (confidence_line(answer), answer.reason)), "bold"),
        ("Warning", answer.warnings_with_figures, "bold yellow"),
        ("Meaning", filter(None, [answer.explanation]), "bold"),
        ("Steps", answer.steps, "bold"),
        ("Assumes", (*answer.assumptions, *answer.ambiguities), "bold"),
        ("Votes", () if answer.picked else map(_vote, answer.candidates), "bold"),
        ("Rules", answer.rules, "bold"),
        ("Checked", filter(None, [", ".join(answer.checked)]), "bold"),
        ("Unchecked", (*answer.unchecked_rules, *answer.not_checked), "bold yellow"),
    ]
    console.print(labelled(sections))


def _vote(attempt: Attempt) -> str:
    outcome = f"reading {attempt.reading}" if attempt.reading else attempt.status
    repairs = f", after {counted(attempt.repairs, 'repair')}" if attempt.repairs else ""
    return f"{attempt.generator}: {outcome}{repairs}"


def print_saved_answers(console: Console, saved: SavedAnswers) -> None:
    table = plain_table("name", "kind", "confidence", "question")
    table.columns[0].overflow = "fold"
    for each in saved.answers:
        standing = "edited" if each.edited else each.confidence + ", approved" * bool(each.approved)
        table.add_row(*map(text, (each.name, each.kind, standing, each.question)))
    none = text('No answer is saved yet. Write one with `dbt-ssev generate "question"`.')
    console.print(table if saved.answers else none)
    if saved.warnings:
        console.print(labelled([("Warning", saved.warnings, "bold yellow")]))


def _saved_in(saved: Saved) -> str:
    return f"{saved.path}, approved on {saved.approved[:10]}" if saved.approved else saved.path


def _print_result(console: Console, answer: Answer, total: int) -> None:
    """A time series is drawn under the table, but only for a terminal that can show it."""
    may_draw = console.is_terminal and not console.options.ascii_only and console.width >= 40
    chart = chart_for(answer.all_rows().first_rows) if may_draw and answer.has_all_rows else None
    line = chart if chart and chart.kind == "line" else None
    console.print(result_table(console, answer.columns, answer.rows, total, with_bars=not line))
    console.print()
    if line:
        console.print(line_chart(line, console.width, coloured=not console.no_color), no_wrap=True)
        console.print(text(line.note, "dim"), end="\n\n" if line.note else "\n")


def _first_rules(rules: Sequence[str], most: int = 5) -> Sequence[str]:
    rest = f"{counted(len(rules) - most, 'more rule')}, which --json lists."
    return rules if len(rules) <= most + 1 else (*rules[:most], rest)


def _print_readings(console: Console, readings: Sequence[Reading], label: str) -> None:
    for reading in readings[:SPLIT_READINGS]:
        votes = counted(len(reading.generators), "vote")
        console.print(text(f"{label} {reading.number} ({votes})", "bold"))
        print_code(console, reading.dbt_sql)
        console.print()
        total = reading.row_count or 0
        console.print(result_table(console, reading.columns, reading.rows, total, SPLIT_ROWS))
        console.print()


def confidence_line(answer: Answer) -> str:
    agreeing = len(answer.readings[0].generators)
    votes = f"{agreeing} of {len(answer.candidates)} queries"
    if answer.confidence == "low":
        return f"low: {'your pick, though ' if answer.picked else ''}a check confirmed an error"
    if (saved := answer.saved) and not answer.picked:
        if saved.edited or len(saved.votes) < 2:
            return answer.confidence or ""
        votes = f"{sum(vote.agreed for vote in saved.votes)} of {len(saved.votes)} queries"
        return f"{answer.confidence}: {votes} agreed when it was saved"
    if answer.picked:
        return "your pick from a split vote" if answer.confidence == "split" else "your pick"
    if answer.row_count is None:
        return f"unverified: checked against the schema, but not run; {votes} agree"
    voters = sum(len(reading.generators) for reading in answer.readings)
    if answer.confidence == "unverified" and voters < 2:
        return "unverified: one query ran, with no other to confirm it"
    clean = (
        ", and the checks are clean" if answer.confidence == "high" and not answer.warnings else ""
    )
    models = {name.rpartition("/")[0] for name in answer.readings[0].generators} - {""}
    source = f" (from {counted(len(models), 'model')})" if models and agreeing > 1 else ""
    verb = "agree" if agreeing > 1 else "gives this"
    return f"{answer.confidence}: {votes} {verb}{source}{clean}"


def _row_changes(answer: Answer, revision: Revision) -> list[str]:
    if revision.row_count_before is None:
        return []
    lines = [f"{counted(revision.row_count_before, 'row')} before, {answer.row_count:,} now"]
    if revision.columns_before != answer.columns:
        lines.append(f"The columns were {', '.join(revision.columns_before)}")
    if revision.rows_added is not None:
        lines[0] += f": {revision.rows_removed:,} gone, {revision.rows_added:,} new"
    for sign, rows in (("-", revision.removed), ("+", revision.added)):
        lines += [f"{sign} {', '.join(map(str, row))}" for row in rows]
    return lines


def print_scaffold(console: Console, scaffold: Scaffold) -> None:
    new = [model for model in scaffold.models if model.action != "reuse"]
    if scaffold.models:
        console.print(text("Plan", "bold"))
        styles = {"reuse": "dim", "create": "green", "replace": "yellow"}
        console.print(
            labelled((f"  {m.action}", _plan_lines(m), styles[m.action]) for m in scaffold.models)
        )
        console.print()
    answer = scaffold.answer if scaffold.status != "exists" else None
    for model in new:
        if answer and model is new[-1]:
            console.print(text(f"-- {model.path}", "dim"))
        elif not scaffold.files:  # with no file to open, this is the only place to see it
            for path, sql in {**model.macros, model.path: model.dbt_sql}.items():
                console.print(text(f"-- {path}", "dim"))
                print_code(console, sql)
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


def _plan_lines(model: PlannedModel) -> Iterator[str]:
    yield f"{model.name} ({model.layer})"
    if model.action != "reuse":
        yield f"  from {', '.join(model.reads)}"
        rows = "not run" if model.row_count is None else counted(model.row_count, "row")
        grain = f", one per {' and '.join(model.grain)}" if model.grain else ""
        yield f"  {rows}{grain}; {counted(model.tests, 'test')}"


def print_choices(console: Console, readings: Sequence[Reading]) -> None:
    _print_readings(console, readings, "Repair")


def ran(row_count: int | None) -> str:
    if row_count is None:
        return "fits the schema, but was not run"
    return f"runs, and returns {counted(row_count, 'row')}"


def difference_lines(differences: Iterable[Difference], mended: bool) -> list[str]:
    return [
        str(difference)
        for difference in differences
        if difference.mended is mended and not difference.unported
    ]
