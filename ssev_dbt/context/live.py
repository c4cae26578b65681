"""The catalog as the warehouse has it: real columns, and only the tables that are built.

The project's docs are merged into the real columns. An ephemeral model has no relation to
describe, so its columns come from running its code.
"""

import hashlib
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.context.ddl import real_names
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import (
    INGESTION_TIME,
    Catalog,
    Column,
    ForeignKey,
    Function,
    LeftOut,
    Table,
)
from ssev_dbt.core.errors import OverBudget, QueryError, Refused, TimedOut, WarehouseError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.settings import Settings
from ssev_dbt.core.wording import counted
from ssev_dbt.sql.dialects import quote_short
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.jinja import unescape, without_config
from ssev_dbt.sql.lineage import output_sources
from ssev_dbt.warehouse.session import Session

ColumnsByKey = dict[str, tuple[Column, ...]]
_IN_MEMORY = "This target's DuckDB database is in memory, and keeps nothing between commands"
_IN_MEMORY_HINT = (
    "Give the target a file in profiles.yml, such as `path: dev.duckdb`, and build again."
)


class _WarehouseColumns(Struct):
    """Cached apart from the docs, so that editing the docs needs no new query."""

    read_at: float
    columns: ColumnsByKey  # by relation, or by an ephemeral model's SQL; empty if not built
    comments: dict[str, dict[str, str]] = {}  # by relation; of the tables with no description


def live_catalog(
    catalog: Catalog,
    session: Session,
    cache: Cache,
    stamp: str,
    settings: Settings,
    deferred: Catalog | None = None,
) -> Catalog:
    """`stamp` names the warehouse's state. `deferred` is the catalog of production."""
    oldest = time.time() - settings.sample_hours * 3600
    merged_stamp = digest(stamp, _identity(catalog), deferred and _identity(deferred))
    cached: tuple[float, Catalog] | None = cache.get("live", merged_stamp, tuple[float, Catalog])
    if cached and cached[0] > oldest:
        return cached[1]

    metadata: _WarehouseColumns | None = cache.get("columns", stamp, _WarehouseColumns)
    if metadata is None or metadata.read_at <= oldest:
        metadata = _WarehouseColumns(time.time(), {})
    needed = list(catalog.with_ancestors(catalog.tables).values())
    built = _built_tables(needed, session, metadata)
    if deferred:
        missing = [table for table in needed if table.relation and table.id not in built]
        built |= _built_tables(_in_production(missing, deferred), session, metadata)

    unbuilt = {table.id for table in catalog.tables if table.relation and table.id not in built}
    live = replace(
        catalog,
        tables=tuple(built.get(t.id, t) for t in catalog.tables if t.id not in unbuilt),
        left_out=(
            *(replace(out, table=built.get(out.table.id, out.table)) for out in catalog.left_out),
            *(LeftOut(table, "unbuilt") for table in catalog.tables if table.id in unbuilt),
        ),
    )
    live = _with_real_keys(_with_ephemeral_columns(live, session, metadata.columns))
    if live.functions:
        checked = parallel_map(partial(_checked, Guard(live), session), live.functions, 6)
        live = replace(live, functions=tuple(checked))
    live = replace(live, stamp=_content_digest(live))
    cache.put("columns", stamp, metadata)
    cache.put("live", merged_stamp, (metadata.read_at, live))
    return live


def forget_live_catalog(cache: Cache) -> None:
    """Have the next `live_catalog` ask the warehouse again."""
    cache.drop("live")
    cache.drop("columns")


def _built_tables(
    tables: list[Table], session: Session, metadata: _WarehouseColumns
) -> dict[str, Table]:
    """The tables that exist, with their real columns. Queries only those not in `metadata`."""
    relations = [(table, table.relation.sql) for table in tables if table.relation]
    if unknown := [(table, name) for table, name in relations if name not in metadata.columns]:
        found = session.columns([table for table, _ in unknown])
        metadata.columns.update({name: found.get(table.id, ()) for table, name in unknown})
    built = [(table, name) for table, name in relations if metadata.columns[name]]
    if bare := [(t, name) for t, name in built if not (t.description or name in metadata.comments)]:
        comments = session.comments([table for table, _ in bare])
        metadata.comments.update({name: comments.get(table.id, {}) for table, name in bare})
    return {
        table.id: _with_comments(
            with_real_columns(table, metadata.columns[name]), metadata.comments.get(name)
        )
        for table, name in built
    }


def _checked(guard: Guard, session: Session, function: Function) -> Function:
    """Engines list their functions each in its own way, but all refuse a call of a missing one."""
    nulls = ", ".join(f"cast(null as {kind})" for kind in function.argument_types)
    try:
        session.run(guard.admit(f"select {guard.function_names.short(function)}({nulls}) limit 0"))
    except QueryError as error:
        return replace(function, is_built=isinstance(error, Refused | TimedOut | OverBudget))
    return function


def _with_comments(table: Table, comments: dict[str, str] | None) -> Table:
    if not comments:
        return table
    columns = tuple(
        replace(column, description=column.description or comments.get(column.name, ""))
        for column in table.columns
    )
    return replace(table, description=table.description or comments.get("", ""), columns=columns)


def _in_production(tables: Iterable[Table], production: Catalog) -> list[Table]:
    """As in dbt, a source is never deferred."""
    return [
        replace(table, relation=production.by_id[table.id].relation)
        for table in tables
        if table.kind != "source" and table.id in production.by_id
    ]


def _identity(catalog: Catalog) -> str:
    return catalog.stamp or _content_digest(catalog)


def _content_digest(catalog: Catalog) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(replace(catalog, stamp=""))).hexdigest()[:24]


def with_real_columns(table: Table, real: tuple[Column, ...]) -> Table:
    """The table with these columns, in their order and spelling, and with its own docs."""
    required = next((column.name for column in real if column.filter_required), "")
    real = tuple(column for column in real if column.name != INGESTION_TIME)
    names = {column.name for column in real}
    by_exact_name = {column.name: column for column in table.columns}
    by_lower_name = {_unquoted(column.name).lower(): column for column in table.columns}
    # A column that the docs or the warehouse mark as personal stays so, in any case or quotes.
    marked = (column for column in (*table.columns, *real) if column.personal)
    personal = {_unquoted(column.name).lower() for column in marked}
    columns = []
    for column in real:
        lower = column.name.lower()
        docs = by_exact_name.get(column.name) or by_lower_name.get(lower)
        if docs and (docs.name == column.name or docs.name not in names):
            column = replace(
                docs,
                name=column.name,
                type=column.type or docs.type,
                description=docs.description or column.description,
            )
        columns.append(replace(column, personal=True) if lower in personal else column)
    if paths := [docs for docs in table.columns if "." in docs.name]:
        columns += _nested_fields(paths, real)
    required = required or table.required_filter
    return replace(table, columns=tuple(columns), docs_only=False, required_filter=required)


def _with_real_keys(catalog: Catalog) -> Catalog:
    """Spells keys as their columns are spelled, and drops those that name a missing column."""
    return replace(catalog, tables=tuple(_with_keys(table, catalog) for table in catalog.tables))


def _nested_fields(paths: list[Column], real: tuple[Column, ...]) -> list[Column]:
    """Documented fields, such as `billing.city`, unless the column's real type lacks them."""
    by_name = {column.name.lower(): column for column in real}
    kept = []
    for docs in paths:
        root_name, *fields = _unquoted(docs.name).split(".")
        root = by_name.get(root_name.lower())
        if root is None or _unquoted(docs.name).lower() in by_name:
            continue
        lists_fields = re.search(r"struct\s*[<(]", root.type, re.IGNORECASE)
        listed = set(re.findall(r"\w+", root.type.lower()))
        if not lists_fields or docs.personal or listed.issuperset(f.lower() for f in fields):
            kept.append(replace(docs, name=".".join([root.name, *fields])))
    return kept


def _with_keys(table: Table, catalog: Catalog) -> Table:
    unique_keys = [_real_names(key, table) for key in table.unique_keys]
    foreign_keys = [
        ForeignKey(columns, key.to_table, to_columns)
        for key in table.foreign_keys
        if (columns := _real_names(key.columns, table))
        and (target := catalog.by_id.get(key.to_table))
        and (to_columns := _real_names(key.to_columns, target))
    ]
    # The filter may be on a pseudo-column, such as _PARTITIONTIME, which no listing shows.
    partition = table.required_filter and table.column(table.required_filter)
    return replace(
        table,
        unique_keys=tuple(dict.fromkeys(key for key in unique_keys if key)),
        foreign_keys=tuple(dict.fromkeys(foreign_keys)),
        required_filter=partition.name if partition else table.required_filter,
    )


def _real_names(names: tuple[str, ...], table: Table) -> tuple[str, ...]:
    return real_names([_unquoted(name) for name in names], table)


def _unquoted(name: str) -> str:
    return name.strip('"`')


def _with_ephemeral_columns(catalog: Catalog, session: Session, known: ColumnsByKey) -> Catalog:
    """Finds ephemeral models' columns, parents first. One whose code can't run is left out.

    `known` holds what earlier runs found, and gains what this one finds.
    """
    waiting = {table.id: table for table in catalog.tables if table.relation is None}
    while waiting:
        ready = [table for table in waiting.values() if waiting.keys().isdisjoint(table.parents)]
        ready = ready or list(waiting.values())
        columns = parallel_map(
            partial(_ephemeral_columns, Guard(catalog), session, known), ready, 6
        )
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


def _ephemeral_columns(
    guard: Guard, session: Session, known: ColumnsByKey, table: Table
) -> tuple[Column, ...]:
    name = quote_short(table.name, guard.catalog.dialect)
    try:
        query = guard.admit(f"select * from {name} where 1 = 0")
        if (key := digest(query.sql)) not in known:
            names, types = session.run(query).columns, _inherited_types(table, guard)
            known[key] = tuple(Column(name, types.get(name.lower(), "")) for name in names)
    except QueryError:
        return ()
    return known[key]


def _inherited_types(table: Table, guard: Guard) -> dict[str, str]:
    """The types of the columns that the model selects unchanged from a parent."""
    types = {}
    with suppress(QueryError):
        query = guard.admit(unescape(without_config(table.code)))
        for output in output_sources(query) or ():
            for table_id, name in output.sources if output.direct else ():
                if source := guard.catalog.by_id[table_id].column(name):
                    types[output.name.lower()] = source.type
    return types


def in_memory_warning(catalog: Catalog) -> str:
    """For a DuckDB profile with no file, where `dbt build` leaves nothing to query.

    Empty if no table is affected. Raises if all are.
    """
    unbuilt = (out.table.relation for out in catalog.left_out if out.cause == "unbuilt")
    # Relations in attached database files are not affected.
    lost = sum(bool(relation and "memory" in relation.database) for relation in unbuilt)
    if lost and not any(table.relation for table in catalog.tables):
        raise WarehouseError(f"{_IN_MEMORY}.", _IN_MEMORY_HINT)
    return (
        f"{_IN_MEMORY}, so it lacks {counted(lost, 'relation')}. {_IN_MEMORY_HINT}" if lost else ""
    )
