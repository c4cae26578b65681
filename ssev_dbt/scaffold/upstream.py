"""What the project already says of the columns that a model passes on."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ssev_dbt.context.retrieval.layers import entity
from ssev_dbt.context.words import split, stems
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.scaffold.conventions import layer_of
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.jinja import can_inline, unescape, without_config
from ssev_dbt.sql.lineage import output_sources
from ssev_dbt.sql.lineage.rows import OutputColumn
from ssev_dbt.sql.query import Query

Origin = tuple[Table, Column]
MAX_STEPS = 10


class Upstream:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._passed: dict[str, dict[str, Origin]] = {}

    def origin(self, output: OutputColumn) -> Origin | None:
        """The one stored column that an output is, unchanged."""
        if not output.direct or len(output.sources) != 1:
            return None
        [(table_id, name)] = output.sources
        table = self._guard.catalog.by_id[table_id]
        return (table, column) if (column := table.column(name)) else None

    def passed_on(self, model: Table) -> dict[str, Origin]:
        """By the lower-case name that the model gives each. Empty if only dbt can read its code."""
        if model.id not in self._passed:
            query = own_query(self._guard, model)
            outputs = output_sources(query) if query else None
            origins = ((output.name.lower(), self.origin(output)) for output in outputs or ())
            self._passed[model.id] = {name: origin for name, origin in origins if origin}
        return self._passed[model.id]

    def description(self, origin: Origin | None) -> str:
        """The nearest one up the lineage."""
        for _ in range(MAX_STEPS):
            if origin is None or origin[1].description:
                break
            origin = self.passed_on(origin[0]).get(origin[1].name.lower())
        return origin[1].description if origin else ""

    def parents(self, origin: Origin) -> Iterator[Origin]:
        """The keys that a column may refer to, the likeliest first."""
        (table, column), catalog = origin, self._guard.catalog
        for key in table.foreign_keys:
            parent = catalog.by_id.get(key.to_table)
            if parent and key.columns == (column.name,):
                yield from ((parent, c) for c in [parent.column(key.to_columns[0])] if c)
        if not is_id(column.name):
            return
        if column.name == own_key(table):
            yield from [origin] if _is_lasting(table) else []
        elif words := split(column.name)[:-1]:
            # No model should be tested against a later layer.
            early = table.kind != "model" or layer_of(table) != "mart"
            for other in catalog.tables:
                if words[-1][:-1] in other.name.lower() and _is_lasting(other):
                    found = other.column(column.name)
                    if found and found.name == own_key(other):
                        yield from [(other, found)] if early == (layer_of(other) != "mart") else []


def own_query(guard: Guard, model: Table) -> Query | None:
    """A model's code, unless only dbt can render it."""
    if can_inline(model.code):
        with suppress(Refused):
            return guard.admit(unescape(without_config(model.code)))
    return None


def is_id(name: str) -> bool:
    return split(name)[-1:] in (["id"], ["key"], ["uuid"], ["sk"])


def own_key(table: Table) -> str | None:
    """Its tested key, or else the column that its name points to: `order_id` in `stg_orders`."""
    if table.unique_keys:
        return table.unique_keys[0][0] if len(table.unique_keys[0]) == 1 else None
    ids = (column.name for column in table.columns if is_id(column.name))
    things = ((name, stems(" ".join(split(name)[:-1]))) for name in ids)
    return next((name for name, thing in things if thing in ((), entity(table))), None)


def singular(name: str) -> str:
    for ending, new in (("ies$", "y"), ("(ss|sh|ch|x|tus)es$", r"\1"), ("(?<![sui])s$", "")):
        if re.search(ending, name):
            return re.sub(ending, new, name)
    return name


def _is_lasting(table: Table) -> bool:
    return table.kind == "model" and layer_of(table) != "intermediate"
