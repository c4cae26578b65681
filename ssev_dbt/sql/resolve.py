"""Qualifies a query's columns and infers their types, with sqlglot's optimizer."""

from collections.abc import Iterator
from functools import cache, lru_cache

from sqlglot import Dialect, exp
from sqlglot.optimizer.scope import Scope
from sqlglot.schema import MappingSchema

from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.dialects import traits

_MAX_NODES = 500_000  # a chain of `select *, *` doubles at each step


def scope_of(node: exp.Expr, scopes: dict[int, Scope]) -> Scope | None:
    """The innermost scope that holds a node. `scopes` is by the id of each one's expression."""
    place: exp.Expr | None = node
    while place is not None and id(place) not in scopes:
        place = place.parent
    return scopes.get(id(place))


def selects_of(query: exp.Expr) -> Iterator[exp.Expr]:
    """The SELECTs of a set operation from left to right, or else the query itself."""
    waiting = [query]
    while waiting:
        node = waiting.pop().unnest()
        if isinstance(node, exp.SetOperation):
            waiting += [node.expression, node.this]
        else:
            yield node


def qualified(tree: exp.Expr, sql: str, tables: tuple[Table, ...], dialect: str) -> exp.Expr:
    """A qualified copy of the tree of `sql`. Raises whatever sqlglot does."""
    tree = tree.copy()
    if traits(dialect).mixes_names_and_strings:
        _restore_strings(tree, sql, tables)
    return qualify_known(tree, schema_of(tables, dialect), dialect)


def add_types(tree: exp.Expr, tables: tuple[Table, ...], dialect: str) -> None:
    from sqlglot.optimizer.annotate_types import annotate_types

    annotate_types(tree, schema=schema_of(tables, dialect), dialect=caseless(dialect))


def qualify_known(
    tree: exp.Expr, schema: MappingSchema | dict[str, object], dialect: str
) -> exp.Expr:
    """Qualify, in place, the names that the schema can account for."""
    from sqlglot.optimizer.qualify import qualify

    return qualify(
        tree,
        dialect=caseless(dialect),
        schema=schema,
        allow_partial_qualification=True,
        validate_qualify_columns=False,
        quote_identifiers=False,
        max_nodes=_MAX_NODES,
    )


def schema_of(tables: tuple[Table, ...], dialect: str) -> MappingSchema:
    mapping: dict[str, object] = {
        table.name.lower(): {c.name.lower(): data_type(c.type, dialect) for c in table.columns}
        for table in tables
        if table.columns
    }
    return MappingSchema(mapping, dialect=caseless(dialect), normalize=False)


@cache
def caseless(dialect: str) -> Dialect:
    """The dialect with names compared in any case: docs seldom use the warehouse's case."""
    return Dialect.get_or_raise(f"{dialect}, normalization_strategy=case_insensitive")


@lru_cache(maxsize=1024)
def data_type(text: str, dialect: str) -> exp.DataType:
    try:
        return exp.DataType.build(text or "unknown", dialect=dialect)
    except Exception:
        return exp.DataType.build("unknown")


def _restore_strings(tree: exp.Expr, sql: str, tables: tuple[Table, ...]) -> None:
    """SQLite reads "France" as a string where nothing has that name."""
    if not all(table.columns for table in tables):
        return
    names = {column.name.lower() for table in tables for column in table.columns}
    names.update(alias.alias.lower() for alias in tree.find_all(exp.Alias))
    names.update(c.name.lower() for alias in tree.find_all(exp.TableAlias) for c in alias.columns)
    for column in list(tree.find_all(exp.Column)):
        start = column.this.meta.get("start")
        in_quotes = start is not None and sql[start] == '"'
        if in_quotes and not column.table and column.name.lower() not in names:
            column.replace(exp.Literal.string(column.name))
