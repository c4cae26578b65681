"""An answer as a page to hand on, in Markdown or HTML, and as a notebook shows it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timezone
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ssev_dbt.core.answer import Answer
from ssev_dbt.core.result import Result, Row
from ssev_dbt.core.wording import counted, is_number, printable
from ssev_dbt.output.answer_report import confidence_line
from ssev_dbt.output.cells import shown_cells
from ssev_dbt.output.charts.choice import Chart, chart_for
from ssev_dbt.output.charts.image import to_svg
from ssev_dbt.output.charts.text import bar_chart, line_chart
from ssev_dbt.output.export.text import cell_text
from ssev_dbt.warehouse.batches import Batch

NOTEBOOK_ROWS = 20
# `{` too, as dbt reads Jinja in a project's Markdown files. `_` inside a word means nothing.
_MARKDOWN = re.compile(r"[\\`*\[\]{}|~$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=](?:[-= ]|$)))")


def write_page(
    template: str, answer: Answer, first: Result, batches: Iterator[Batch], path: Path
) -> None:
    head = next(batches)
    names = [column.name for column in head.columns]
    is_html = ".html" in template
    rows = (
        row
        for batch in chain([head], batches)
        for row in (_shown_rows(names, batch.rows) if is_html else batch.rows)
    )
    chart = chart_for(first)
    facts = _facts(answer, names, head.rows) | {
        "rows": rows,
        "chart": chart and (_svg(chart) if is_html else _text_chart(chart)),
        "chart_note": chart.note if chart else "",
        "exported": f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC",
    }
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(_templates().get_template(template).generate(facts))


def notebook_html(answer: Answer, first: Result) -> str:
    rows, chart = first.rows[:NOTEBOOK_ROWS], chart_for(first)
    facts = _facts(answer, first.columns, rows)
    if len(rows) < first.row_count:
        facts["size"] = f"{len(rows)} of {facts['size']}"
    return (
        _templates()
        .get_template("answer.html.jinja")
        .render(
            facts,
            rows=_shown_rows(first.columns, rows),
            chart=chart and _svg(chart),
            chart_note=chart.note if chart else "",
            in_notebook=True,
        )
    )


def _facts(answer: Answer, names: Sequence[str], rows: Sequence[Row]) -> dict[str, Any]:
    findings = (*answer.warnings_with_figures, *answer.ambiguities)
    notes = {
        "Steps": answer.steps,
        "Assumptions": answer.assumptions,
        "Rules that held": answer.rules,
        "Not checked": (*answer.unchecked_rules, *answer.not_checked),
    }
    return {
        "answer": answer,
        "confidence": confidence_line(answer),
        "findings": findings,
        "notes": {title: lines for title, lines in notes.items() if lines},
        "names": names,
        "numeric": [any(is_number(row[place]) for row in rows) for place in range(len(names))],
        "size": counted(answer.row_count or 0, "row"),
        "in_notebook": False,
    }


def _shown_rows(names: Sequence[str], rows: Sequence[Row]) -> Iterable[Sequence[str | None]]:
    def column(name: str, cells: Sequence[Any]) -> list[str | None]:
        pairs = zip(cells, shown_cells(name, cells), strict=True)
        return [
            None if it is None else text if is_number(it) else cell_text(it) for it, text in pairs
        ]

    return zip(*map(column, names, zip(*rows, strict=True)), strict=True)


def _svg(chart: Chart) -> str:
    return to_svg(chart) if find_spec("vl_convert") else ""


def _text_chart(chart: Chart) -> str:
    """In characters, since the sites that show Markdown drop an embedded image."""
    if chart.kind == "scatter":
        return ""
    return (line_chart(chart, 80, False) if chart.kind == "line" else bar_chart(chart)).plain


def _markdown(value: Any) -> str:
    text = "" if value is None else printable(cell_text(value)).strip()
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _LIST_MARK.sub(r"\1\\", _MARKDOWN.sub(r"\\\g<0>", text), 1).replace("\n", "<br>")


def _fenced(code: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{printable(code).rstrip()}\n{fence}"


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("ssev_dbt.output.export"),
        autoescape=lambda name: ".html" in (name or ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(markdown=_markdown, fenced=_fenced, printable=printable)
    return environment
