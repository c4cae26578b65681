"""What the semantic layer says in words about a table and its columns."""

from collections import defaultdict
from contextlib import suppress

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.wording import words
from ssev_dbt.project.artifacts import DependsOn, Manifest
from ssev_dbt.project.keys import unquoted
from ssev_dbt.project.naming import RelationNames


class _Element(Struct):
    """An entity, a dimension or a measure."""

    name: str = ""
    expr: str | int | bool | None = None
    description: str | None = None
    label: str | None = None
    agg: str | None = None


class _SemanticModel(Struct):
    depends_on: DependsOn = field(default_factory=DependsOn)
    description: str | None = None
    entities: list[_Element] | None = None
    dimensions: list[_Element] | None = None
    measures: list[_Element] | None = None


class SemanticDocs:
    def __init__(self, manifest: Manifest, names: RelationNames) -> None:
        self._models: dict[str, list[_SemanticModel]] = defaultdict(list)
        for raw in manifest.semantic_models:
            with suppress(msgspec.ValidationError):
                model = msgspec.json.decode(raw, type=_SemanticModel)
                for parent in model.depends_on.nodes or ():
                    self._models[names.table_id.get(parent, "")].append(model)

    def added_to(self, table: Table) -> Table:
        """A column's own description comes first, and then what its dimension or entity adds."""
        if table.id not in self._models:
            return table
        columns = {column.name.lower(): column for column in table.columns}
        about = [table.description]
        for model in self._models[table.id]:
            about.append((model.description or "").strip())
            groups = model.dimensions, model.entities, model.measures
            for element in (element for group in groups for element in group or ()):
                sql = unquoted(element.name if element.expr is None else str(element.expr).strip())
                if sql.isidentifier() and (text := _describe(element, sql)):
                    column = columns.get(sql.lower()) or Column(sql)
                    text = _join(column.description, text)
                    columns[sql.lower()] = replace(column, description=text)
                elif element.description and not element.agg and "'" not in sql:
                    about.append(f"{element.name} is {sql}: {element.description.strip()}")
        return replace(table, description=_join(*about), columns=tuple(columns.values()))


def _describe(element: _Element, column: str) -> str:
    name, text = element.label or element.name, (element.description or "").strip()
    if element.agg:  # its description is of the total, not of one value
        return f"Its {element.agg} is {name}: {text}" if text else ""
    if set(words(name)) <= {*words(column), *words(text)}:
        return text
    return f"{name}: {text}" if text else element.label or ""


def _join(*texts: str) -> str:
    kept: list[str] = []
    for text in filter(None, texts):
        if not any(text.lower().rstrip(".") in earlier.lower() for earlier in kept):
            kept.append(text)
    return " ".join([*(t if t.endswith(".") else f"{t}." for t in kept[:-1]), *kept[-1:]])
