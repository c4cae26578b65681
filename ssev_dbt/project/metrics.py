"""Reads the manifest's semantic models and metrics, and describes each metric down to columns."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct, field
from msgspec.structs import replace

from ssev_dbt.core.catalog import Metric
from ssev_dbt.project.artifacts import DependsOn, Manifest
from ssev_dbt.project.naming import RelationNames

T = TypeVar("T")


class Element(Struct):
    """An entity or a dimension."""

    name: str = ""
    type: str = ""
    expr: str | int | bool | None = None

    @property
    def sql(self) -> str:
        return self.name if self.expr is None else str(self.expr).strip()


class NonAdditive(Struct):
    name: str
    window_choice: str = "min"
    window_groupings: list[str] | None = None


class Measure(Element):
    description: str | None = None
    agg: str = ""
    agg_params: dict[str, Any] | None = None
    agg_time_dimension: str | None = None
    non_additive_dimension: NonAdditive | None = None
    semantic_model: str = ""  # only where a metric holds its own aggregation


class SemanticModel(Struct):
    name: str
    depends_on: DependsOn = field(default_factory=DependsOn)
    defaults: dict[str, Any] | None = None
    primary_entity: str | None = None
    entities: list[Element] | None = None
    dimensions: list[Element] | None = None
    measures: list[Measure] | None = None
    table_id: str = ""  # not in the manifest: read_semantics sets it


class Where(Struct):
    where_sql_template: str


class MetricFilter(Struct):
    where_filters: list[Where] = []


class Window(Struct):
    count: int
    granularity: str

    def __str__(self) -> str:
        return f"{self.count} {self.granularity}{'s' * (self.count != 1)}"


class Input(Struct):
    """A measure or a metric that a metric is made from."""

    name: str
    alias: str | None = None
    filter: MetricFilter | None = None
    fill_nulls_with: int | None = None
    offset_window: Window | None = None
    offset_to_grain: str | None = None


class Cumulative(Struct):
    metric: Input | None = None
    window: Window | None = None
    grain_to_date: str | None = None


class Conversion(Struct):
    entity: str
    base_measure: Input | None = None
    base_metric: Input | None = None
    conversion_measure: Input | None = None
    conversion_metric: Input | None = None
    calculation: str | None = None
    window: Window | None = None
    constant_properties: list[dict[str, str]] | None = None


class Parameters(Cumulative):
    measure: Input | None = None
    expr: str | int | None = None
    numerator: Input | None = None
    denominator: Input | None = None
    metrics: list[Input] | None = None
    fill_nulls_with: int | None = None
    metric_aggregation_params: Measure | None = None
    cumulative_type_params: Cumulative | None = None
    conversion_type_params: Conversion | None = None


class MetricNode(Struct):
    name: str
    type: str
    type_params: Parameters
    label: str | None = None
    description: str | None = None
    filter: MetricFilter | None = None


@dataclass(frozen=True)
class Semantics:
    models: list[SemanticModel]
    metrics: dict[str, MetricNode]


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


_REFERENCE = re.compile(r"\{\{\s*(Dimension|TimeDimension|Entity|Metric)\s*\((.*?)\}\}", re.DOTALL)
_AGGREGATES = {
    "average": "avg({})",
    "count_distinct": "count(distinct {})",
    "sum_boolean": "sum(case when {} then 1 else 0 end)",
}


class _Undefined(Exception):
    """A part of the metric is missing, circular or of a kind that we don't know."""


def metrics_of(semantics: Semantics, short_names: dict[str, str]) -> Iterator[Metric]:
    """Every metric that can be given in full, and every measure that no metric stands for."""
    describer = _MetricDescriber(semantics, short_names)
    nodes = semantics.metrics
    for node in nodes.values():
        label = node.label if (node.label or "").lower() != node.name.replace("_", " ") else ""
        about = ": ".join(filter(None, (label, (node.description or "").strip())))
        with suppress(_Undefined):
            yield describer.metric(node, about)
    covered = {n.type_params.measure.name for n in nodes.values() if n.type_params.measure}
    for name, (model, measure) in describer.measures.items():
        if name not in nodes and name not in covered:
            text = describer.aggregate(model, measure, [])
            yield Metric(name, text, (measure.description or "").strip(), (model.table_id,))


class _MetricDescriber:
    def __init__(self, semantics: Semantics, short_names: dict[str, str]) -> None:
        self.nodes = semantics.metrics
        self.short = short_names
        self.models = {model.name: model for model in semantics.models}
        self.measures = {m.name: (s, m) for s in semantics.models for m in s.measures or ()}
        self.owners = defaultdict(list)  # of each entity
        for model in semantics.models:
            own = [entity.name for entity in model.entities or () if entity.type != "foreign"]
            for name in (*own, model.primary_entity):
                self.owners[name].append(model)
        self.tables: dict[str, None] = {}
        self.parts: dict[str, str] = {}  # the metrics that the current one is made from
        self.open: set[str] = set()

    def metric(self, node: MetricNode, about: str) -> Metric:
        self.tables, self.parts, self.open = {}, {}, {node.name}
        text = self._define(node)
        parts = "".join(f"; {name} = {part}" for name, part in self.parts.items())
        return Metric(node.name, text + parts, about, tuple(self.tables))

    def aggregate(
        self, model: SemanticModel, measure: Measure, filters: list[MetricFilter | None]
    ) -> str:
        self.tables[model.table_id] = None
        form = _AGGREGATES.get(measure.agg, f"{measure.agg}({{}})")
        if measure.agg == "percentile":
            options = measure.agg_params or {}
            kind = "disc" if options.get("use_discrete_percentile") else "cont"
            share = float(options.get("percentile") or 0.5)  # dbt 2 stores 0.9 as 0.8999999761
            form = f"percentile_{kind}({share:g}) within group (order by {{}})"
        text = f"{form.format(measure.sql)} from {self.short[model.table_id]}"
        text += self._where(filters, model)
        if snapshot := measure.non_additive_dimension:
            groups = [_sql(model.entities, name) for name in snapshot.window_groupings or ()]
            column = _sql(model.dimensions, snapshot.name)
            text += f", using only the rows at {snapshot.window_choice}({column}) in each period"
            text += f" for each {', '.join(groups)}" if groups else ""
        if time := measure.agg_time_dimension or (model.defaults or {}).get("agg_time_dimension"):
            text += f" (time column: {_sql(model.dimensions, time)})"
        return text

    def _define(self, node: MetricNode) -> str:
        given = node.type_params
        if node.type == "simple":
            return self._base(node)
        if node.type == "cumulative":
            over = given.cumulative_type_params or given
            window, grain = over.window or given.window, over.grain_to_date or given.grain_to_date
            start = f"since the start of each {grain}" if grain else "over all time so far"
            span = f"over the trailing {window}" if window else start
            if not over.metric:
                return f"{self._base(node)}, accumulated {span}"
            text = f"{self._part(over.metric)}, accumulated {span}"
        elif node.type == "ratio":
            top, bottom = self._part(given.numerator), self._part(given.denominator)
            text = f"{top} / {bottom}, as a fraction"
        elif node.type == "derived":
            parts = [(part.alias or part.name, self._part(part)) for part in given.metrics or ()]
            aliases = "".join(f"; {alias} = {part}" for alias, part in parts if alias != part)
            text = f"{str(given.expr).strip()}{aliases}"
        elif node.type == "conversion" and given.conversion_type_params:
            text = self._conversion(given.conversion_type_params)
        else:
            raise _Undefined
        where = self._where([node.filter], None)
        return f"{text}; every part counts only rows{where}" if where else text

    def _base(self, node: MetricNode) -> str:
        given = node.type_params
        own = given.metric_aggregation_params
        if given.measure:
            text, fill = self._measure(given.measure, node.filter), given.measure.fill_nulls_with
        elif own and own.semantic_model in self.models:
            measure = replace(own, name=node.name, expr=given.expr or own.expr)
            text = self.aggregate(self.models[own.semantic_model], measure, [node.filter])
            fill = given.fill_nulls_with
        else:
            raise _Undefined
        return text if fill is None else f"{text}, or {fill} where that is null"

    def _measure(self, given: Input, also: MetricFilter | None = None) -> str:
        if given.name not in self.measures:
            raise _Undefined
        return self.aggregate(*self.measures[given.name], [given.filter, also])

    def _part(self, given: Input | None) -> str:
        if given is None or given.name not in self.nodes or given.name in self.open:
            raise _Undefined
        if given.name not in self.parts:
            self.open.add(given.name)
            self.parts[given.name] = self._define(self.nodes[given.name])
            self.open.remove(given.name)
        text = given.name + self._where([given.filter], None)
        text += f" as of {given.offset_window} earlier" if given.offset_window else ""
        text += f" as of the start of the {given.offset_to_grain}" if given.offset_to_grain else ""
        return text if text == given.name else f"({text})"

    def _conversion(self, given: Conversion) -> str:
        first, then = (
            f"[{self._measure(measure)}]" if measure else self._part(metric)
            for measure, metric in (
                (given.base_measure, given.base_metric),
                (given.conversion_measure, given.conversion_metric),
            )
        )
        what = "number" if given.calculation == "conversions" else "share"
        text = f"the {what} of {first} followed by {then} for the same {given.entity}"
        text += f" within {given.window}" if given.window else ""
        for pair in given.constant_properties or ():
            text += f", with {pair.get('base_property')} = {pair.get('conversion_property')}"
        return text

    def _where(self, filters: list[MetricFilter | None], home: SemanticModel | None) -> str:
        conditions = [
            _REFERENCE.sub(
                lambda match: self._column(match, home), where.where_sql_template.strip()
            )
            for given in filters
            if given
            for where in given.where_filters
        ]
        if len(conditions) > 1:
            conditions = [f"({condition})" for condition in conditions]
        return f" where {' and '.join(conditions)}" if conditions else ""

    def _column(self, reference: re.Match[str], home: SemanticModel | None) -> str:
        """`Dimension('customer__country')` becomes `customers.country`."""
        kind = reference[1]
        path, *rest = re.findall(r"""['"]([^'"]+)['"]""", reference[2]) or [""]
        if kind == "Metric":
            return f"({self._part(Input(path))} for each {', '.join(rest)})"
        steps = path.split("__")
        if len(steps) > 1 and steps[-1] in ("hour", "day", "week", "month", "quarter", "year"):
            rest = [steps.pop()]
        *entities, name = steps
        if name == "metric_time":
            return f"the {rest[0]} of the time column" if rest else "the time column"
        owners = self.owners[entities[-1] if entities else name]
        homes = [home] if home and (not entities or home in owners) else []
        for model in (*homes, *owners):
            elements = model.entities if kind == "Entity" else model.dimensions
            if any(element.name == name for element in elements or ()):
                self.tables[model.table_id] = None
                sql, table = _sql(elements, name), self.short[model.table_id]
                sql = f"{table}.{sql}" if sql.isidentifier() else f"({sql} /* in {table} */)"
                grain = rest[0] if kind == "TimeDimension" and rest else ""
                return f"(the start of the {grain} of {sql})" if grain else sql
        raise _Undefined


def _sql(elements: list[Element] | None, name: str) -> str:
    return next((element.sql for element in elements or () if element.name == name), name)
