"""Which stored columns a query reads, and which of them can reach each of its output columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec.structs import replace
from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.lineage.flow import Flow
from ssev_dbt.sql.lineage.rows import (
    OTHERS,
    OutputColumn,
    Row,
    all_sources,
    is_open,
    stored_row,
)
from ssev_dbt.sql.parsing import readable
from ssev_dbt.sql.query import Query


def trace(query: Query, row_of: Callable[[Table], Row] = stored_row) -> tuple[Row, Flow] | None:
    """The query's output, and what was met on the way to it."""

    def stored(node: exp.Table) -> Row | None:
        table = query.table_of(node)
        return row_of(table) if table else None

    flow = Flow(query.dialect, stored)
    try:
        with readable(query.dialect):
            return flow.query(query.tree), flow
    except Refused:
        return None


def output_sources(query: Query) -> list[OutputColumn] | None:
    """None where we can't tell."""
    traced = trace(query)
    if traced is None or is_open(traced[0]):
        return None
    unnamed = any(column == OTHERS for _, column in all_sources(traced[0]))
    return None if unnamed else traced[0]


def columns_read(query: Query) -> set[tuple[str, str]]:
    """As (table id, column). The `select *` of an import CTE reads only what is used later."""
    stored = {(table.id, column.name) for table in query.tables for column in table.columns}
    traced = trace(query)
    return stored & (traced[1].read | all_sources(traced[0])) if traced else stored


def link(queries: Iterable[Query], catalog: Catalog) -> tuple[Table, ...]:
    """The tables that any query reads, cut down to the columns used and the keys that join them."""
    tables: dict[str, Table] = {}
    kept: dict[str, set[str]] = defaultdict(set)
    for query in queries:
        tables.update((table.id, catalog.by_id.get(table.id, table)) for table in query.tables)
        for table_id, column in columns_read(query):
            kept[table_id].add(column.lower())
    for table in tables.values():
        own = [*(table.unique_keys[0] if table.unique_keys else ()), table.required_filter]
        for key in table.foreign_keys:
            if key.to_table in tables:
                own += key.columns
                kept[key.to_table].update(name.lower() for name in key.to_columns)
        kept[table.id].update(name.lower() for name in own)
    return tuple(_cut(tables[table_id], kept[table_id], tables) for table_id in sorted(tables))


def _cut(table: Table, names: set[str], linked: dict[str, Table]) -> Table:
    columns = tuple(column for column in table.columns if column.name.lower() in names)
    # A struct keeps its fields, which some catalogs list as columns of their own.
    fields = tuple(
        c for c in table.columns if "." in c.name and c.name.split(".")[0].lower() in names
    )
    return replace(
        table,
        columns=tuple(dict.fromkeys(columns + fields)) or table.columns[:1],
        unique_keys=tuple(k for k in table.unique_keys if names >= {name.lower() for name in k}),
        foreign_keys=tuple(key for key in table.foreign_keys if key.to_table in linked),
    )
