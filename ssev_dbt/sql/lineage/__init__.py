"""Which table columns a query reads and outputs, and whether its column names exist."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec.structs import replace
from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import QueryFailed, Refused, did_you_mean, nearest
from ssev_dbt.sql.dialects import engine, traits
from ssev_dbt.sql.lineage.models import model_columns
from ssev_dbt.sql.lineage.rows import (
    OTHERS,
    OutputColumn,
    Row,
    all_sources,
    columns_named,
    has_unlisted_columns,
    stored_row,
)
from ssev_dbt.sql.lineage.tracer import ColumnTracer, SelectScope
from ssev_dbt.sql.parsing import convert_sqlglot_errors
from ssev_dbt.sql.query import Query

# Words that sqlglot may take for columns.
_NOT_COLUMNS = """rowid _rowid_ oid ctid rownum level user sysdate systimestamp current_schema
current_role localtime localtimestamp _partitiontime _partitiondate _table_suffix"""
_DATE_PARTS = """year isoyear quarter month week isoweek day dayofweek dayofyear hour minute second
millisecond microsecond epoch monday sunday"""


def _trace(
    query: Query, row_of: Callable[[Table], Row] = stored_row
) -> tuple[Row, ColumnTracer] | None:
    """The query's output row, and the tracer with what it recorded. None if it can't follow."""

    def stored(node: exp.Table) -> Row | None:
        table = query.table_of(node)
        return row_of(table) if table else None

    tracer = ColumnTracer(query.dialect, stored)
    try:
        with convert_sqlglot_errors(query.dialect):
            return tracer.query(query.tree), tracer
    except Refused:
        return None


def output_sources(query: Query) -> list[OutputColumn] | None:
    """Each output column with the table columns behind it. None where we can't tell."""
    traced = _trace(query)
    if traced is None or has_unlisted_columns(traced[0]):
        return None
    unnamed = any(column == OTHERS for _, column in all_sources(traced[0]))
    return None if unnamed else traced[0]


def columns_read(query: Query) -> set[tuple[str, str]]:
    """As (table id, column). The `select *` of an import CTE reads only what is used later."""
    stored = {(table.id, column.name) for table in query.tables for column in table.columns}
    traced = _trace(query)
    return stored & (traced[1].read | all_sources(traced[0])) if traced else stored


def link_schema(queries: Iterable[Query], catalog: Catalog) -> tuple[Table, ...]:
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
    return tuple(
        _keep_columns(tables[table_id], kept[table_id], tables) for table_id in sorted(tables)
    )


def _keep_columns(table: Table, names: set[str], linked: dict[str, Table]) -> Table:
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


def validate(query: Query) -> tuple[str, ...]:
    """Check column names against the catalog, for when there is no warehouse to ask.

    Returns the names of the output columns, with `*` for those that the catalog can't name.
    """
    traced = _trace(query, lambda table: _known_row(table, query.dialect))
    if traced is None:
        return ("*",)
    row, tracer = traced
    for column, scope in tracer.unknown:
        if not _may_not_be_a_column(column, query):
            raise _unknown_column_error(column, scope)
    for column, scope in tracer.ambiguous:
        owners = [alias for alias, own in scope.tables.items() if columns_named(own, column.name)]
        if len(owners) > 1:
            choices = " or ".join(f"{owner}.{column.name}" for owner in owners)
            raise QueryFailed(f"The column {column.name} is ambiguous.", f"Write {choices}.")
    return tuple(
        "*" if column.name == OTHERS else column.name or f"column_{number}"
        for number, column in enumerate(row, 1)
    )


def _known_row(table: Table, dialect: str) -> Row:
    """Docs may list only some of a table's columns. Its code may spell out all of them."""
    if not table.docs_only:
        return stored_row(table)
    row = [OutputColumn(name, frozenset()) for name in model_columns(table, dialect) or ()]
    if row and all(columns_named(row, column.name) for column in table.columns):
        return row
    return stored_row(table, complete=False)


def _may_not_be_a_column(column: exp.Column, query: Query) -> bool:
    name = column.name.lower()
    if name in _NOT_COLUMNS.split() or column.parent is None:
        return True
    if column.find_ancestor(exp.Lambda, exp.Comprehension, exp.MatchRecognize):
        return True
    listed = (own.name.lower() for table in query.tables for own in table.columns)
    if any(path.partition(".")[0] == name for path in listed if "." in path):
        return True  # a struct, of which the catalog lists only the fields
    if column.table:
        return False
    start = column.this.meta.get("start")
    in_double_quotes = start is not None and query.short_sql[start] == '"'
    if in_double_quotes and traits(query.dialect).mixes_names_and_strings:
        return True  # a string
    is_part = name in _DATE_PARTS.split() or name.upper() in engine(query.dialect).DATE_PART_MAPPING
    return is_part and isinstance(column.parent, exp.Anonymous)


def _unknown_column_error(column: exp.Column, scope: SelectScope) -> QueryFailed:
    place: SelectScope | None = scope
    while place and column.table.lower() not in place.tables:
        place = place.outer
    if column.table and place is None:
        aliases = ", ".join(filter(None, scope.tables))
        hint = f"It has {aliases}." if aliases else "Add it to FROM."
        return QueryFailed(f"The query has no table or alias {column.table} at that place.", hint)
    row = place.tables[column.table.lower()] if column.table and place else scope.row
    close = nearest(column.name, (own.name for own in row))
    close += [
        f"{a}.{column.name}" for a, own in scope.tables.items() if columns_named(own, column.name)
    ]
    written = ".".join(part.name for part in column.parts)
    hint = did_you_mean(close, "Use the columns of the schema.")
    return QueryFailed(f"The column {written} does not exist.", hint)
