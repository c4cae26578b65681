"""The catalog as the warehouse has it: real columns, and only the tables that are built."""

import hashlib
import time
from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.context.ephemeral import with_ephemeral_columns
from ssev_dbt.context.real_columns import with_real_columns, with_real_keys
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Column, LeftOut, Table
from ssev_dbt.core.settings import Settings
from ssev_dbt.warehouse.session import Session


class _WarehouseColumns(Struct):
    """What the warehouse said. It outlives edits to the docs, which so need no connection."""

    read_at: float
    columns: dict[str, tuple[Column, ...]]  # by relation; empty for one that isn't built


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
    needed = _with_ancestors(catalog)
    built = _built(needed, session, metadata)
    if deferred:
        lacking = [table for table in needed if table.relation and table.id not in built]
        built |= _built(_in_production(lacking, deferred), session, metadata)

    unbuilt = {table.id for table in catalog.tables if table.relation and table.id not in built}
    live = replace(
        catalog,
        tables=tuple(built.get(t.id, t) for t in catalog.tables if t.id not in unbuilt),
        left_out=(
            *(replace(out, table=built.get(out.table.id, out.table)) for out in catalog.left_out),
            *(LeftOut(table, "unbuilt") for table in catalog.tables if table.id in unbuilt),
        ),
    )
    live = with_real_keys(with_ephemeral_columns(live, session, metadata.columns))
    live = replace(live, stamp=_content_digest(live))
    cache.put("columns", stamp, metadata)
    cache.put("live", merged_stamp, (metadata.read_at, live))
    return live


def forget(cache: Cache) -> None:
    """Have the next `live_catalog` ask the warehouse again."""
    cache.drop("live")
    cache.drop("columns")


def _built(tables: list[Table], session: Session, metadata: _WarehouseColumns) -> dict[str, Table]:
    """Those that exist, with their real columns. Asks only for what `metadata` lacks."""
    placed = [(table, table.relation.sql) for table in tables if table.relation]
    if unknown := [(table, name) for table, name in placed if name not in metadata.columns]:
        found = session.columns([table for table, _ in unknown])
        metadata.columns.update({name: found.get(table.id, ()) for table, name in unknown})
    return {
        table.id: with_real_columns(table, metadata.columns[name])
        for table, name in placed
        if metadata.columns[name]
    }


def _with_ancestors(catalog: Catalog) -> list[Table]:
    """The usable tables, and the left-out ones that their lineage passes through."""
    tables = list(catalog.tables)
    seen = {table.id for table in tables}
    for table in tables:  # grows as it is walked
        for parent in table.parents:
            if parent not in seen and parent in catalog.by_id:
                seen.add(parent)
                tables.append(catalog.by_id[parent])
    return tables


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
