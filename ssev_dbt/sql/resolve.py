"""A query's tree with every column tied to its source. For use inside this package."""

import threading
from collections.abc import Iterator
from functools import cache, lru_cache

from sqlglot import Dialect, exp
from sqlglot.optimizer.scope import Scope, traverse_scope
from sqlglot.schema import MappingSchema

from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.dialects import traits
from ssev_dbt.sql.query import Query

_MAX_NODES = 500_000  # a chain of `select *, *` doubles at each step
# Names, operators and clauses. Following a query with more would take many seconds.
MAX_FOLLOWED_NODES = 10_000
_RESOLVING = threading.RLock()


def resolved(query: Query) -> exp.Expr | None:
    """A shared copy of the tree: names in lower case and qualified, stars expanded, types set.

    None where sqlglot can't make one, or not quickly. A name that it can't place is left as it is.
    """
    return _resolution(query)[0]


def source_of(query: Query, column: exp.Column) -> exp.Expr | Scope | None:
    """The table node or the scope that a column of the resolved tree is qualified by."""
    scope = scope_of(column, _resolution(query)[1])
    while scope and column.table not in scope.sources:
        scope = scope.parent
    return scope.sources[column.table] if scope else None


def scope_of(node: exp.Expr, scopes: dict[int, Scope]) -> Scope | None:
    """The innermost scope that holds a node. `scopes` is by the id of each one's expression."""
    place: exp.Expr | None = node
    while place is not None and id(place) not in scopes:
        place = place.parent
    return scopes.get(id(place))


def arms(query: exp.Expr) -> Iterator[exp.Expr]:
    """The SELECTs of a set operation from left to right, or else the query itself."""
    waiting = [query]
    while waiting:
        node = waiting.pop().unnest()
        if isinstance(node, exp.SetOperation):
            waiting += [node.expression, node.this]
        else:
            yield node


def qualified(query: Query) -> exp.Expr:
    """A new qualified tree. Raises whatever sqlglot does."""
    tree = query.tree.copy()
    if traits(query.dialect).mixes_names_and_strings:
        _restore_strings(tree, query)
    return qualify_known(tree, schema_of(query.tables, query.dialect), query.dialect)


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
    """Documented names seldom have the warehouse's case, so we compare them without."""
    return Dialect.get_or_raise(f"{dialect}, normalization_strategy=case_insensitive")


@lru_cache(maxsize=1024)
def data_type(text: str, dialect: str) -> exp.DataType:
    try:
        return exp.DataType.build(text or "unknown", dialect=dialect)
    except Exception:
        return exp.DataType.build("unknown")


def _resolution(query: Query) -> tuple[exp.Expr | None, dict[int, Scope]]:
    # Kept on the query, as cached_property would. Threads that share it wait for the first.
    kept: dict[str, tuple[exp.Expr | None, dict[int, Scope]]] = vars(query)
    with _RESOLVING:
        return kept.get("_resolution") or kept.setdefault("_resolution", _resolve(query))


def _resolve(query: Query) -> tuple[exp.Expr | None, dict[int, Scope]]:
    from sqlglot.optimizer.annotate_types import annotate_types

    try:
        if sum(not isinstance(it, exp.Literal) for it in query.tree.walk()) > MAX_FOLLOWED_NODES:
            return None, {}
        tree = qualified(query)
        schema = schema_of(query.tables, query.dialect)
        annotate_types(tree, schema=schema, dialect=caseless(query.dialect))
        return tree, {id(scope.expression): scope for scope in traverse_scope(tree)}
    except Exception:  # sqlglot's optimizer raises errors of every kind on SQL that it can't follow
        return None, {}


def _restore_strings(tree: exp.Expr, query: Query) -> None:
    """SQLite reads "France" as a string where nothing has that name."""
    if not all(table.columns for table in query.tables):
        return
    names = {column.name.lower() for table in query.tables for column in table.columns}
    for alias in tree.find_all(exp.Alias, exp.TableAlias):
        given = (
            [alias.alias]
            if isinstance(alias, exp.Alias)
            else [c.name for c in alias.args.get("columns") or ()]
        )
        names.update(name.lower() for name in given)
    for column in list(tree.find_all(exp.Column)):
        start = column.this.meta.get("start")
        in_quotes = start is not None and query.short_sql[start] == '"'
        if in_quotes and not column.table and column.name.lower() not in names:
            column.replace(exp.Literal.string(column.name))
