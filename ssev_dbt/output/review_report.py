"""Prints a review in a terminal, and words its data diffs for any report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from ssev_dbt.core.result import is_finite, value_text
from ssev_dbt.core.wording import counted
from ssev_dbt.output.cells import is_label, shown_cells
from ssev_dbt.output.terminal import labelled, text
from ssev_dbt.review.report import (
    DataDiff,
    Dependent,
    ExampleRow,
    ModelFinding,
    ModelReview,
    Review,
    Total,
)

_LEVEL_STYLES = {"error": "bold red", "doubt": "yellow"}
_EFFECTS = {"breaks": "Breaks", "moves": "Moves", "not_compared": "Not compared"}
_LISTED, _LISTED_DOWNSTREAM, _EXAMPLES = 8, 3, 3
_CORRECTED_LINES = 40

Section = tuple[str, list[str], str]


def print_review(console: Console, review: Review) -> None:
    for model in review.models:
        has_remarks = model.findings or model.not_checked or model.notes
        if model.diff and not (model.diff.changed or has_remarks):
            line = Text.assemble(text(model.name, "bold"), "  ", text(diff_headline(model.diff)))
            console.print(line, soft_wrap=True)
        elif has_remarks or model.change:
            state = [model.change, model.status if model.status != "reviewed" else None]
            details = "  ".join([model.path, *filter(None, state)])
            console.print(Text.assemble(text(model.name, "bold"), "  ", text(details, "dim")))
            indented = ((f"  {name}", lines, style) for name, lines, style in _sections(model))
            console.print(labelled(indented))
            console.print()
    for note in review.notes:
        console.print(text(note, "dim"))
    console.print(text(summary(review), "green" if review.ok else "bold red"))


def summary(review: Review) -> str:
    models = review.models
    if not models:
        return f"No model differs from {review.base}." if review.base else "There is no model."
    own = [model for model in models if model.change != "downstream"]
    levels: list[str] = [finding.level for model in models for finding in model.findings]
    found = [counted(levels.count(level), level) for level in _LEVEL_STYLES if level in levels]
    statuses: list[str] = [model.status for model in models]
    gaps = [f"{statuses.count(it)} {it}" for it in ("partly", "skipped") if it in statuses]
    scope = f"{counted(len(own), 'model')}{f' changed since {review.base}' if review.base else ''}"
    accepted = sum(len(model.accepted) for model in models)
    words = f"{scope}: {', '.join(found) or ('no new finding' if accepted else 'no finding')}"
    words += f", {accepted:,} accepted." if accepted else "."
    if moved := sum(bool(model.diff and model.diff.changed) for model in models):
        words += f" Data moves in {counted(moved, 'model')}."
    if not review.ok and "error" not in levels:
        words += f" It is set to fail on a {' or '.join(review.fail_on)}."
    return words + (f" Not reviewed in full: {', '.join(gaps)}." if gaps else "")


def diff_headline(diff: DataDiff) -> str:
    if not diff.changed:
        unstable = ", ".join(diff.columns_unstable)
        aside = f", apart from {unstable}, which each run makes anew" if unstable else ""
        return f"No change in {counted(diff.rows_after, 'row')}{aside}."
    rows = counted(diff.rows_after, "row")
    if diff.rows_before != diff.rows_after:
        rows = f"{diff.rows_before:,} -> {rows}"
    counts = (
        (diff.rows_added, "added"),
        (diff.rows_removed, "removed"),
        (diff.rows_changed, "changed"),
    )
    parts = ", ".join(f"{count:,} {what}" for count, what in counts if count)
    key = f" (by {', '.join(diff.key)})" if diff.key else ""
    return f"{rows}: {parts}{key}" if parts else rows


def diff_sections(diff: DataDiff, most: int = _LISTED) -> Iterator[Section]:
    """Labelled lines, with no more than `most` under a label."""
    yield "Rows", [diff_headline(diff)], "cyan"
    columns = {
        "added": diff.columns_added,
        "removed": diff.columns_removed,
        "retyped": [f"{name} {old} -> {new}" for name, (old, new) in diff.columns_retyped.items()],
        "changed": [f"{name} in {counted(n, 'row')}" for name, n in diff.columns_changed.items()],
        "differ on every run": diff.columns_unstable,
    }
    lines = [f"{what}: {', '.join(cut(names, most))}" for what, names in columns.items() if names]
    yield "Columns", lines, "cyan"
    totals = (
        _moved(f"average {name}", diff.averages[name])
        if name in diff.averages
        else _moved(name, pair)
        for name, pair in diff.totals.items()
        if not is_label(name, pair)
    )
    yield "Totals", cut(totals, most), "cyan"
    shares = (f"{name} {old:.2%} -> {new:.2%}" for name, (old, new) in diff.null_shares.items())
    yield "NULLs", cut(shares, most), "cyan"
    categories = (
        f"{name}: " + ", ".join(f"{value} {old:,} -> {new:,}" for value, (old, new) in own.items())
        for name, own in diff.categories.items()
    )
    yield "Values", cut(categories, most), "cyan"


def _sections(model: ModelReview) -> Iterator[Section]:
    for finding in model.findings:
        yield (
            f"{finding.level}, line {finding.line}",
            _finding(finding),
            _LEVEL_STYLES[finding.level],
        )
    if model.diff and model.change == "downstream":
        yield from list(diff_sections(model.diff, _LISTED_DOWNSTREAM))[:3]
    elif model.diff:
        yield from diff_sections(model.diff)
        yield "Examples", [example_text(row) for row in model.diff.examples[:_EXAMPLES]], "cyan"
    yield from downstream_sections(model.downstream)
    yield "Not checked", list(model.not_checked), "yellow"
    yield "Note", list(model.notes), "yellow"


def downstream_sections(below: Sequence[Dependent], most: int | None = None) -> Iterator[Section]:
    for effect, label in _EFFECTS.items():
        names = defaultdict(list)
        for dependent in below:
            if dependent.effect == effect:
                names[dependent.kind.replace("_", " ")].append(dependent.name)
        lines = [f"{kind}: {', '.join(cut(own, most or len(own)))}" for kind, own in names.items()]
        yield label, lines, "bold red" if effect == "breaks" else "cyan"


def _finding(finding: ModelFinding) -> list[str]:
    words = (f"{finding.message} [{finding.kind}]", finding.figures, finding.hint)
    corrected = list(finding.corrected_lines) or finding.corrected_sql.splitlines()
    if len(corrected) > _CORRECTED_LINES:
        corrected = [f"The corrected SQL has {len(corrected)} lines. --json prints it."]
    return [*filter(None, words), *corrected]


def _moved(name: str, pair: tuple[Total, Total]) -> str:
    before, after = pair
    old, new = (shown_cells("total", [value])[0] for value in pair)
    if old == new:  # rounding hides the change
        old, new = (f"{value:,}" for value in pair)
    share = ""
    if before and after is not None and is_finite(before) and is_finite(after):
        change = float(after) / float(before) - 1
        share = f" ({change:+,.1%})" if abs(change) >= 0.0005 else ""
    return f"{name} {old} -> {new}{share}"


def example_text(row: ExampleRow) -> str:
    def cell(value: Any) -> str:
        return value_text(value, 40).replace("\n", " ")

    if row.before is None or row.after is None:
        cells = (f"{name} {cell(value)}" for name, value in (row.before or row.after or {}).items())
        return f"{'-' if row.before else '+'} {', '.join(cut(cells, _LISTED))}"
    pairs = ((name, cell(row.before[name]), cell(value)) for name, value in row.after.items())
    cells = (
        f"{name} {old}" if old == new else f"{name} {old} -> {new}" for name, old, new in pairs
    )
    return f"~ {', '.join(cut(cells, _LISTED))}"


def cut(items: Iterable[str], most: int) -> list[str]:
    listed = list(items)
    return listed if len(listed) <= most + 1 else [*listed[:most], f"and {len(listed) - most} more"]
