"""What the project's own models show of how the team writes one."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from ssev_dbt.core.catalog import Catalog, Macro, Table
from ssev_dbt.project.evidence import saved_answers
from ssev_dbt.project.project import Project
from ssev_dbt.project.yaml_entries import doc_references
from ssev_dbt.scaffold.conventions import Layer, layer_of

T = TypeVar("T", bound=Hashable)

_IMPORT = re.compile(
    r"(?i)\bas\s*\(\s*select\s+([\w\s,*\"`]+?)\s+from\s+\{\{\s*(?:ref|source)\b[^{}]*\}\}\s*\)"
)
_CLOSING = re.compile(r"(?i)\)\s*(select\s+\*\s+from\s+)(\w+)\s*\Z")
_CTE_OPENS = re.compile(r"(?i)\bas\s*\([ \t]*\n([ \t]*\n)?")
_CTE_CLOSES = re.compile(r"\n([ \t]*\n)?\)")


@dataclass(frozen=True)
class CteLayout:
    imports_every_column: bool = False
    final_name: str = ""  # of the last CTE, where a model ends by selecting all of it
    final_select: str = "select * from "
    blank_line_after_opening: bool = False
    blank_line_before_closing: bool = False
    upper_case: bool | None = None  # of keywords; None with no model to learn from


@dataclass(frozen=True)
class HouseStyle:
    layout: CteLayout = CteLayout()
    macros: tuple[tuple[Macro, str], ...] = ()  # each with its name as the models spell it
    doc_references: dict[str, str] = field(default_factory=dict)  # by the text that they render to
    neighbours: tuple[Table, ...] = ()


def learn_house_style(project: Project, catalog: Catalog, layer: Layer) -> HouseStyle:
    models = hand_written_models(project, catalog)
    peers = [m for m in models if layer_of(m) == layer and re.search(r"(?i)\bselect\b", m.code)]
    code = "\n".join(model.code for model in models)
    macros = tuple(
        (macro, call[1])
        for macro in catalog.macros
        if (call := re.search(rf"\{{\{{-?\s*((?:\w+\.)?{macro.name})\s*\(", code))
    )
    layout = learn_layout([model.code for model in peers])
    return HouseStyle(layout, macros, doc_references(project, catalog), tuple(peers))


def hand_written_models(project: Project, catalog: Catalog) -> list[Table]:
    """Our own files would only teach us our defaults."""
    generated = {answer.name for answer in saved_answers(project)}
    return [
        table
        for table in catalog.by_id.values()
        if (table.kind, table.package) == ("model", project.name)
        and table.path.endswith(".sql")
        and table.name not in generated
    ]


def majority(values: Iterable[T]) -> T | None:
    """The value that over half of them have."""
    counts = Counter(values)
    return next((value for value, n in counts.items() if n * 2 > counts.total()), None)


def learn_layout(codes: Sequence[str]) -> CteLayout:
    closings = [_CLOSING.search(code) for code in codes]
    final_name = majority(closing[2] if closing else "" for closing in closings)
    on_two_lines = majority("\n" in closing[1] for closing in closings if closing)
    text = "\n".join(codes)
    return CteLayout(
        bool(majority(columns == "*" for columns in _IMPORT.findall(text))),
        final_name or "",
        "select *\nfrom " if on_two_lines else "select * from ",
        bool(majority(map(bool, _CTE_OPENS.findall(text)))),
        bool(majority(map(bool, _CTE_CLOSES.findall(text)))),
        majority(word.isupper() for word in re.findall(r"\b(?:select|SELECT)\b", text)),
    )
