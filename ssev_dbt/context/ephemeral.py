"""Ephemeral models have no relation to describe, so their columns come from their code."""

from contextlib import suppress

from msgspec.structs import replace

from ssev_dbt.context.real_columns import with_real_columns
from ssev_dbt.core.catalog import Catalog, Column, LeftOut, Table
from ssev_dbt.core.errors import QueryError
from ssev_dbt.sql.dialects import quote
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import output_sources
from ssev_dbt.warehouse.session import Session


def with_ephemeral_columns(catalog: Catalog, session: Session) -> Catalog:
    """Gives each its columns, parents first. One whose code can't be run is left out."""
    waiting = {table.id: table for table in catalog.tables if table.relation is None}
    while waiting:
        ready = [table for table in waiting.values() if waiting.keys().isdisjoint(table.parents)]
        guard = Guard(catalog)
        found = {table.id: _columns(table, guard, session) for table in ready or waiting.values()}
        failed = [LeftOut(waiting[id_], "ephemeral") for id_ in found if not found[id_]]
        tables = [
            with_real_columns(table, found[table.id]) if table.id in found else table
            for table in catalog.tables
            if found.get(table.id) != ()
        ]
        catalog = replace(catalog, tables=tuple(tables), left_out=(*catalog.left_out, *failed))
        waiting = {id_: table for id_, table in waiting.items() if id_ not in found}
    return catalog


def _columns(table: Table, guard: Guard, session: Session) -> tuple[Column, ...]:
    name = quote(table.name, guard.catalog.dialect)
    try:
        names = session.run(guard.admit(f"select * from {name} where 1 = 0")).columns
    except QueryError:
        return ()
    types = _passed_types(table, guard)
    return tuple(Column(name, types.get(name.lower(), "")) for name in names)


def _passed_types(table: Table, guard: Guard) -> dict[str, str]:
    """The types of the columns that come through unchanged."""
    types = {}
    with suppress(QueryError):
        for output in output_sources(guard.admit(table.code)) or ():
            for table_id, name in output.sources if output.direct else ():
                if source := guard.catalog.by_id[table_id].column(name):
                    types[output.name.lower()] = source.type
    return types
