"""Checks a query's names against the catalog, for when there is no warehouse to ask."""

from sqlglot import exp

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import QueryFailed, did_you_mean, nearest
from ssev_dbt.sql.dialects import engine, traits
from ssev_dbt.sql.lineage.flow import Scope
from ssev_dbt.sql.lineage.models import model_columns
from ssev_dbt.sql.lineage.rows import OTHERS, OutputColumn, Row, named, stored_row
from ssev_dbt.sql.lineage.sources import trace
from ssev_dbt.sql.query import Query

# Words that sqlglot may take for columns.
_NOT_COLUMNS = """rowid _rowid_ oid ctid rownum level user sysdate systimestamp current_schema
current_role localtime localtimestamp _partitiontime _partitiondate _table_suffix"""
_DATE_PARTS = """year isoyear quarter month week isoweek day dayofweek dayofyear hour minute second
millisecond microsecond epoch monday sunday"""


def validate(query: Query) -> tuple[str, ...]:
    """The names of the output columns, with `*` for those that the catalog can't name."""
    traced = trace(query, lambda table: _known_row(table, query.dialect))
    if traced is None:
        return ("*",)
    row, flow = traced
    for column, scope in flow.unknown:
        if not _means_something_else(column, query):
            raise _unknown(column, scope)
    for column, scope in flow.ambiguous:
        owners = [alias for alias, own in scope.tables.items() if named(own, column.name)]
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
    if row and all(named(row, column.name) for column in table.columns):
        return row
    return stored_row(table, complete=False)


def _means_something_else(column: exp.Column, query: Query) -> bool:
    name = column.name.lower()
    if name in _NOT_COLUMNS.split() or column.parent is None:
        return True
    if column.find_ancestor(exp.Lambda, exp.Comprehension, exp.MatchRecognize):
        return True
    if any(
        name == c.name.lower().split(".")[0] != c.name.lower()
        for t in query.tables
        for c in t.columns
    ):
        return True
    if column.table:
        return False
    start = column.this.meta.get("start")
    in_double_quotes = start is not None and query.short_sql[start] == '"'
    if in_double_quotes and traits(query.dialect).mixes_names_and_strings:
        return True  # a string
    is_part = name in _DATE_PARTS.split() or name.upper() in engine(query.dialect).DATE_PART_MAPPING
    return is_part and isinstance(column.parent, exp.Anonymous)


def _unknown(column: exp.Column, scope: Scope) -> QueryFailed:
    place: Scope | None = scope
    while place and column.table.lower() not in place.tables:
        place = place.outer
    if column.table and place is None:
        aliases = ", ".join(filter(None, scope.tables))
        hint = f"It has {aliases}." if aliases else "Add it to FROM."
        return QueryFailed(f"The query has no table or alias {column.table} at that place.", hint)
    row = place.tables[column.table.lower()] if column.table and place else scope.row
    close = nearest(column.name, (own.name for own in row))
    close += [f"{a}.{column.name}" for a, own in scope.tables.items() if named(own, column.name)]
    written = ".".join(part.name for part in column.parts)
    hint = did_you_mean(close, "Use the columns of the schema.")
    return QueryFailed(f"The column {written} does not exist.", hint)
