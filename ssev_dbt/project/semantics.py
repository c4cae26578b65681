"""The manifest's semantic models and metrics, from the older YAML and the newer alike."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct, field

from ssev_dbt.project.naming import RelationNames
from ssev_dbt.project.nodes import DependsOn, Manifest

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
    table_id: str = ""  # ours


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
    # This part of the manifest changes most. A shape that we don't know costs only that entry.
    for raw in raws:
        with suppress(msgspec.ValidationError):
            yield msgspec.json.decode(raw, type=kind)
