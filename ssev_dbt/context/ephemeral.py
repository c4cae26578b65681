"""Ephemeral models have no relation to describe, so their columns come from their code."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from ssev_dbt.context.real_columns import with_real_columns
from ssev_dbt.core.cache import digest
from ssev_dbt.core.catalog import Catalog, Column, LeftOut, Table
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.sql.dialects import quote_short
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.jinja import unescape, without_config
from ssev_dbt.sql.lineage.sources import output_sources
from ssev_dbt.warehouse.session import Session

Known = dict[str, tuple[Column, ...]]


def with_ephemeral_columns(catalog: Catalog, session: Session, known: Known) -> Catalog:
    """Gives each its columns, parents first. One whose code can't be run is left out.

    `known` holds what earlier runs found, and gains what this one finds.
    """
    waiting = {table.id: table for table in catalog.tables if table.relation is None}
    while waiting:
        ready = [table for table in waiting.values() if waiting.keys().isdisjoint(table.parents)]
        ready = ready or list(waiting.values())
        columns = parallel_map(partial(_columns, Guard(catalog), session, known), ready, 6)
        found = {table.id: real for table, real in zip(ready, columns, strict=True)}
        unbuilt = {out.table.id for out in catalog.left_out if out.cause == "unbuilt"}
        failed = [
            LeftOut(table, "ephemeral" if unbuilt.isdisjoint(table.parents) else "unbuilt")
            for table in ready
            if not found[table.id]
        ]
        tables = [
            with_real_columns(table, found[table.id]) if table.id in found else table
            for table in catalog.tables
            if found.get(table.id) != ()
        ]
        catalog = replace(catalog, tables=tuple(tables), left_out=(*catalog.left_out, *failed))
        waiting = {id_: table for id_, table in waiting.items() if id_ not in found}
    return catalog


def _columns(guard: Guard, session: Session, known: Known, table: Table) -> tuple[Column, ...]:
    name = quote_short(table.name, guard.catalog.dialect)
    try:
        query = guard.admit(f"select * from {name} where 1 = 0")
        if (key := digest(query.sql)) not in known:
            names, types = session.run(query).columns, _passed_types(table, guard)
            known[key] = tuple(Column(name, types.get(name.lower(), "")) for name in names)
    except QueryError:
        return ()
    return known[key]


def _passed_types(table: Table, guard: Guard) -> dict[str, str]:
    """The types of the columns that come through unchanged."""
    types = {}
    with suppress(QueryError):
        query = guard.admit(unescape(without_config(table.code)))
        for output in output_sources(query) or ():
            for table_id, name in output.sources if output.direct else ():
                if source := guard.catalog.by_id[table_id].column(name):
                    types[output.name.lower()] = source.type
    return types
