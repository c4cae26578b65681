"""Finds the descriptions and keys that upstream models give to the columns a model passes on."""

from collections.abc import Iterator
from contextlib import suppress

from ssev_dbt.context.retrieval.layers import entity
from ssev_dbt.context.words import split, stems
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.scaffold.conventions import is_base_model, layer_of
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.jinja import can_inline, unescape, without_config
from ssev_dbt.sql.lineage import output_sources
from ssev_dbt.sql.lineage.rows import OutputColumn
from ssev_dbt.sql.macros import expand_macros
from ssev_dbt.sql.query import Query

Origin = tuple[Table, Column]
MAX_DEPTH = 10  # models to look through for a description


class Upstream:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._passed: dict[str, dict[str, Origin]] = {}

    def origin(self, output: OutputColumn) -> Origin | None:
        """The stored column that an output passes on unchanged, if there is one."""
        if not output.direct or len(output.sources) != 1:
            return None
        [(table_id, name)] = output.sources
        table = self._guard.catalog.by_id[table_id]
        return (table, column) if (column := table.column(name)) else None

    def passed_on(self, model: Table) -> dict[str, Origin]:
        """The origin of each unchanged column, by lower-case name. Empty if it needs dbt."""
        if model.id not in self._passed:
            query = own_query(self._guard, model)
            outputs = output_sources(query) if query else None
            origins = ((output.name.lower(), self.origin(output)) for output in outputs or ())
            self._passed[model.id] = {name: origin for name, origin in origins if origin}
        return self._passed[model.id]

    def description(self, origin: Origin | None) -> str:
        """The column's description, or else the nearest one upstream."""
        for _ in range(MAX_DEPTH):
            if origin is None or origin[1].description:
                break
            origin = self.passed_on(origin[0]).get(origin[1].name.lower())
        return origin[1].description if origin else ""

    def parents(self, origin: Origin) -> Iterator[Origin]:
        """The keys that a column may refer to, the likeliest first."""
        (table, column), catalog = origin, self._guard.catalog
        for key in table.foreign_keys:
            parent = catalog.by_id.get(key.to_table)
            parent_key = parent.column(key.to_columns[0]) if parent and key.to_columns else None
            if parent and parent_key and key.columns == (column.name,):
                yield parent, parent_key
        if not is_id(column.name):
            return
        if column.name == own_key(table):
            if _is_staging_or_mart(table):
                yield origin
        elif words := split(column.name)[:-1]:
            # Marts are tested against marts, and earlier layers against staging models.
            is_mart = table.kind == "model" and layer_of(table) == "mart"
            for other in catalog.tables:
                if words[-1][:-1] in other.name.lower() and _is_staging_or_mart(other):
                    found = other.column(column.name)
                    same_layer = is_mart == (layer_of(other) == "mart")
                    if found and same_layer and found.name == own_key(other):
                        yield other, found


def own_query(guard: Guard, model: Table) -> Query | None:
    """A model's SQL as a query, unless only dbt can render it."""
    if can_inline(code := expand_macros(model.code, guard.catalog.macros)):
        with suppress(Refused):
            return guard.admit(unescape(without_config(code)))
    return None


def is_id(name: str) -> bool:
    return split(name)[-1:] in (["id"], ["key"], ["uuid"], ["sk"])


def own_key(table: Table) -> str | None:
    """Its tested key, or else the column that its name points to: `order_id` in `stg_orders`."""
    if table.unique_keys:
        return table.unique_keys[0][0] if len(table.unique_keys[0]) == 1 else None
    ids = (column.name for column in table.columns if is_id(column.name))
    subjects = ((name, stems(" ".join(split(name)[:-1]))) for name in ids)
    return next((name for name, subject in subjects if subject in ((), entity(table))), None)


def _is_staging_or_mart(table: Table) -> bool:
    return table.kind == "model" and layer_of(table) != "intermediate" and not is_base_model(table)
