"""Reads the manifest's semantic models and metrics, for prompts and for MetricFlow."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct, field

from ssev_dbt.core.catalog import Catalog, Metric
from ssev_dbt.project.artifacts import DependsOn, Manifest, Tagged
from ssev_dbt.project.metric_sql import SCHEMA_PREFIX
from ssev_dbt.project.naming import RelationNames
from ssev_dbt.sql.dialects import quote_short

T = TypeVar("T")


class Element(Struct):
    """An entity or a dimension."""

    name: str = ""
    type: str = ""
    expr: str | int | bool | None = None

    @property
    def sql(self) -> str:
        return self.name if self.expr is None else str(self.expr).strip()


class Measure(Element):
    description: str | None = None
    agg: str = ""
    agg_params: dict[str, Any] | None = None
    agg_time_dimension: str | None = None
    non_additive_dimension: dict[str, Any] | None = None


class SemanticModel(Struct):
    name: str
    depends_on: DependsOn = field(default_factory=DependsOn)
    defaults: dict[str, Any] | None = None
    primary_entity: str | None = None
    entities: list[Element] | None = None
    dimensions: list[Element] | None = None
    measures: list[Measure] | None = None
    table_id: str = ""  # not in the manifest: read_semantics sets it


class MetricNode(Tagged):
    name: str = ""
    type: str = ""
    type_params: dict[str, Any] = field(default_factory=dict)
    label: str | None = None
    description: str | None = None
    filter: Any = None
    config: Tagged = field(default_factory=Tagged)


@dataclass(frozen=True)
class Semantics:
    models: list[SemanticModel]
    metrics: dict[str, MetricNode]

    @cached_property
    def measures(self) -> dict[str, tuple[SemanticModel, Measure]]:
        return {m.name: (model, m) for model in self.models for m in model.measures or ()}


def read_semantics(manifest: Manifest, names: RelationNames) -> Semantics:
    models = sorted(_decoded(manifest.semantic_models, SemanticModel), key=lambda m: m.name)
    for model in models:
        parents = model.depends_on.nodes or ()
        model.table_id = next((names.table_id[p] for p in parents if p in names.table_id), "")
    metrics = sorted(_decoded(manifest.metrics, MetricNode), key=lambda m: m.name)
    return Semantics([m for m in models if m.table_id], {m.name: m for m in metrics})


def _decoded(raws: list[Raw], kind: type[T]) -> Iterator[T]:
    # This part of the manifest changes most. An entry of an unknown shape is skipped.
    for raw in raws:
        with suppress(msgspec.ValidationError):
            yield msgspec.json.decode(raw, type=kind)


def semantic_manifest(manifest: Manifest, names: RelationNames, dialect: str) -> str:
    """What dbt writes to semantic_manifest.json, with each table under its short name."""
    if not manifest.metrics:
        return ""

    def relation(node_id: str) -> dict[str, str]:
        name = quote_short(names.short[names.table_id[node_id]], dialect)
        return {"alias": name, "schema_name": "", "relation_name": SCHEMA_PREFIX + name}

    def entries(raws: list[Raw]) -> list[dict[str, Any]]:
        # Without the time of the parse, which would change the catalog's stamp.
        return [msgspec.json.decode(raw) | {"created_at": None} for raw in raws]

    models = [
        model | {"node_relation": relation(parent)}
        for model in entries(manifest.semantic_models)
        for parent in (model.get("depends_on") or {}).get("nodes", [])[:1]
        if parent in names.table_id
    ]
    spines = []
    for node in manifest.relations:
        if node.time_spine or node.name == "metricflow_time_spine":
            spine = node.time_spine or {}
            name = spine.get("standard_granularity_column", "date_day")
            column = (node.columns or {}).get(name)
            grain = (column and column.granularity) or "day"
            spines.append(
                {
                    "node_relation": relation(node.unique_id),
                    "primary_column": {"name": name, "time_granularity": grain},
                    "custom_granularities": spine.get("custom_granularities") or [],
                }
            )
    document = {
        "semantic_models": models,
        "metrics": entries(manifest.metrics),
        "saved_queries": entries(manifest.saved_queries),
        "project_configuration": {"time_spines": spines},
    }
    return msgspec.json.encode(document).decode()


class _SemanticManifest(Struct):
    semantic_models: list[Raw] = []
    metrics: list[Raw] = []


def _semantic_document(catalog: Catalog) -> _SemanticManifest:
    return msgspec.json.decode(catalog.semantic_manifest or "{}", type=_SemanticManifest)


def dimension_named(catalog: Catalog, column: str, table_id: str = "") -> str:
    """Such as `customer__country`, for a column. Of several, only that of this table serves."""
    found: dict[str, bool] = {}
    for model in _decoded(_semantic_document(catalog).semantic_models, SemanticModel):
        own = (entity.name for entity in model.entities or () if entity.type == "primary")
        entity = model.primary_entity or next(own, "")
        for it in model.dimensions or ():
            if entity and it.type != "time" and column.lower() in (it.name, it.sql.lower()):
                found[f"{entity}__{it.name}"] = table_id in (model.depends_on.nodes or ())
    fitting = [name for name, is_own in found.items() if is_own] or list(found)
    return fitting[0] if len(fitting) == 1 else ""


def semantic_fields(catalog: Catalog, table_id: str) -> Iterator[tuple[str, str]]:
    """What the semantic layer computes from a table, as ("measure revenue", its SQL)."""
    document = _semantic_document(catalog)
    for model in _decoded(document.semantic_models, SemanticModel):
        if table_id not in (model.depends_on.nodes or ()):
            continue
        kinds = {"entity": model.entities, "dimension": model.dimensions, "measure": model.measures}
        for kind, elements in kinds.items():
            yield from ((f"{kind} {element.name}", element.sql) for element in elements or ())
        for metric in _decoded(document.metrics, MetricNode):
            own = metric.type_params.get("metric_aggregation_params") or {}
            if own.get("semantic_model") == model.name:
                sql = own.get("expr") or metric.type_params.get("expr") or metric.name
                yield f"metric {metric.name}", str(sql)


_REFERENCE = re.compile(r"""\{\{\s*(?:Time)?(?:Dimension|Entity)\s*\(\s*['"](\w+)['"]""")
_JINJA = re.compile(r"\{\{\s*(.*?)\s*\}\}", re.DOTALL)
_METRIC_IN_FILTER = re.compile(r"""\bMetric\s*\(\s*['"](\w+)['"]""")
_MEASURE_INPUTS = ("measure", "base_measure", "conversion_measure")
_METRIC_INPUTS = (
    "numerator",
    "denominator",
    "metrics",
    "metric",
    "base_metric",
    "conversion_metric",
)


def metrics_of(semantics: Semantics, short_names: dict[str, str]) -> Iterator[Metric]:
    """Every metric that has all its parts, and every measure that no metric stands for."""
    for node in semantics.metrics.values():
        summary = _Summary(semantics, short_names)
        with suppress(KeyError):
            summary.add_metric(node.name)
            meta = (node.meta or {}) | (node.config.meta or {})
            given = (meta.get(key) or [] for key in ("synonyms", "aliases", "abbreviation"))
            synonyms = [
                n for names in given for n in (names if isinstance(names, list) else [names])
            ]
            yield Metric(
                node.name,
                summary.text,
                (node.description or "").strip(),
                tuple(summary.tables),
                tuple(str(name) for name in (node.label, *synonyms) if name),
            )
    used = {
        n for node in semantics.metrics.values() for n in _inputs(node.type_params, ("measure",))
    }
    for name, (_, measure) in semantics.measures.items():
        if name not in semantics.metrics and name not in used:
            summary = _Summary(semantics, short_names)
            summary.add_measure(name)
            about = (measure.description or "").strip()
            yield Metric(name, summary.text, about, tuple(summary.tables), is_measure=True)


class _Summary:
    """What the manifest says of a metric and of each name in it. Raises KeyError if one is gone."""

    def __init__(self, semantics: Semantics, short_names: dict[str, str]) -> None:
        self._semantics = semantics
        self._short_names = short_names
        self._parts: dict[str, str] = {}
        self.tables: dict[str, None] = {}

    @property
    def text(self) -> str:
        (_, first), *others = self._parts.items()
        text = "; ".join([first, *(f"{name} = {part}" for name, part in others)])
        return _JINJA.sub(r"\1", text)  # a model would copy the braces into its query

    def add_metric(self, name: str) -> None:
        if f"metric {name}" in self._parts:
            return
        node = self._semantics.metrics[name]
        given = node.type_params | {"input_measures": None, "filter": node.filter}
        text = self._parts[f"metric {name}"] = f"{node.type} {_inline(given)}"
        if own := given.get("metric_aggregation_params"):
            models = {model.name: model for model in self._semantics.models}
            self._parts[f"semantic model {own['semantic_model']}"] = self._table(
                models[own["semantic_model"]]
            )
        for measure in _inputs(given, _MEASURE_INPUTS):
            self.add_measure(measure)
        for metric in (*_inputs(given, _METRIC_INPUTS), *_METRIC_IN_FILTER.findall(text)):
            self.add_metric(metric)
        for path in _REFERENCE.findall(text):
            self._add_reference(path)

    def add_measure(self, name: str) -> None:
        model, measure = self._semantics.measures[name]
        text = f"{measure.agg}({measure.sql}) from {self._table(model)}"
        time = measure.agg_time_dimension or (model.defaults or {}).get("agg_time_dimension")
        options = {
            **(measure.agg_params or {}),
            "non_additive_dimension": measure.non_additive_dimension,
            "time column": next((d.sql for d in model.dimensions or () if d.name == time), time),
        }
        self._parts[f"measure {name}"] = f"{text} {_inline(options)}".strip()

    def _add_reference(self, path: str) -> None:
        """Say which column `customer__country` is."""
        steps = path.split("__")
        for entity, name in reversed(list(pairwise(steps))):
            for model in self._semantics.models:
                keys = {e.name: e.sql for e in model.entities or () if e.type != "foreign"}
                elements = {e.name: e for e in (*(model.entities or ()), *(model.dimensions or ()))}
                if name in elements and (entity in keys or entity == model.primary_entity):
                    joined = model.table_id not in self.tables and entity in keys
                    text = f"{elements[name].sql} from {self._table(model)}"
                    # A constant there marks the rows that have a match, so the join is the filter.
                    join = f", joined on its {keys.get(entity)}, and NULL where no row matches"
                    self._parts.setdefault(path, text + join if joined else text)
                    return

    def _table(self, model: SemanticModel) -> str:
        self.tables[model.table_id] = None
        return self._short_names[model.table_id]


def _inputs(given: dict[str, Any], keys: tuple[str, ...]) -> Iterator[str]:
    """The names of the measures or the metrics that stand under these keys, at any depth."""
    for key, value in given.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from [item["name"]] if key in keys else _inputs(item, keys)


def _inline(value: Any) -> str:
    """A part of the manifest on one line, without the fields that are not set."""
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]" if value else ""
    if not isinstance(value, dict):
        return "" if value is None or value is False else str(value).strip()
    if "where_filters" in value:
        conditions = [where["where_sql_template"].strip() for where in value["where_filters"]]
        return " and ".join(f"({c})" if len(conditions) > 1 else c for c in conditions)
    fields = {key: text for key, item in value.items() if (text := _inline(item))}
    if set(fields) <= {"name"}:
        return fields.get("name", "")
    return f"({', '.join(f'{key}: {text}' for key, text in fields.items())})"
