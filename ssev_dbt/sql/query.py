"""A query that the guard has let through. The warehouse runs nothing else."""

import threading
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.canonical import canonical
from ssev_dbt.sql.names import visible_cte
from ssev_dbt.sql.parsing import parse_leniently
from ssev_dbt.sql.resolve import add_types, qualified, scope_of

# Names, operators and clauses. Resolving a query with more would take many seconds.
MAX_FOLLOWED_NODES = 10_000
_TABLE_ID = "ssev_table"
_RESOLVING = threading.RLock()


@dataclass(frozen=True)
class Query:
    """Made only by `Guard.admit`."""

    text: str  # as given, without a closing semicolon
    sql: str  # what the warehouse runs; it may end in a `--` comment
    dbt_sql: str  # what dbt compiles to the same query
    short_sql: str  # with short names, for prompts
    dialect: str
    tables: tuple[Table, ...] = field(repr=False, hash=False)  # those that the text itself names
    calls_macros: bool = False  # in `dbt_sql`; the other texts have what the calls rendered to

    @cached_property
    def tree(self) -> exp.Expr:
        """The tree of `short_sql`. It is shared, so copy it before changing it."""
        tree = parse_leniently(self.short_sql, self.dialect)
        ids = {table.name.lower(): table.id for table in self.tables}
        for node in tree.find_all(exp.Table):
            is_bare = isinstance(node.this, exp.Identifier) and not node.db
            if is_bare and not visible_cte(node.this, node, self.dialect):
                node.meta[_TABLE_ID] = ids.get(node.name.lower())
        return tree

    def table_of(self, node: exp.Table) -> Table | None:
        """The table that a node of `tree`, or of a copy, names. None for a CTE or a function."""
        table_id = node.meta.get(_TABLE_ID)
        return next((table for table in self.tables if table.id == table_id), None)

    @property
    def resolved(self) -> exp.Expr | None:
        """A shared copy of the tree: names in lower case and qualified, stars expanded, types set.

        None where sqlglot can't make one, or not quickly. Unknown names stay as they are.
        """
        with _RESOLVING:  # so that all threads get the same tree
            return self._resolution[0]

    def source_of(self, column: exp.Column) -> exp.Expr | Scope | None:
        """The table node or the scope that a column of `resolved` is qualified by."""
        scope = scope_of(column, self._resolution[1])
        while scope and column.table not in scope.sources:
            scope = scope.parent
        return scope.sources[column.table] if scope else None

    @cached_property
    def ordered(self) -> bool:
        return _outer_order(self.tree) is not None

    @cached_property
    def order_columns(self) -> tuple[int, ...] | None:
        """Where the sort keys are in the output, from 0. None unless all of them are there."""
        if not self.ordered:
            return None
        if (positions := _order_positions(self.tree)) is not None:
            return positions
        return _order_positions(self.resolved) if self.resolved else None

    @cached_property
    def canonical(self) -> str:
        """Equal for queries that differ only in layout, aliases and the case of names."""
        try:
            return canonical(self._qualified(), self.tables, self.dialect)
        except Exception:  # a query that sqlglot can't resolve equals only the same text
            return self.short_sql

    @cached_property
    def _resolution(self) -> tuple[exp.Expr | None, dict[int, Scope]]:
        try:
            nodes = sum(not isinstance(node, exp.Literal) for node in self.tree.walk())
            if nodes > MAX_FOLLOWED_NODES:
                return None, {}
            tree = self._qualified()
            add_types(tree, self.tables, self.dialect)
            return tree, {id(scope.expression): scope for scope in traverse_scope(tree)}
        except Exception:  # sqlglot's optimizer raises errors of every kind
            return None, {}

    def _qualified(self) -> exp.Expr:
        return qualified(self.tree, self.short_sql, self.tables, self.dialect)


def _outer_order(tree: exp.Expr) -> exp.Order | None:
    while not tree.args.get("order") and isinstance(tree, exp.Subquery):
        tree = tree.this
    return tree.args.get("order")


def _order_positions(tree: exp.Expr) -> tuple[int, ...] | None:
    order = _outer_order(tree)
    if order is None or not isinstance(tree, exp.Query) or tree.is_star:
        return None
    outputs = tree.selects
    if any(output.find(exp.Columns) for output in outputs):
        return None
    positions: list[int] = []
    for ordered in order.expressions:
        key = ordered.this
        if isinstance(key, exp.Var) and key.name.upper() == "ALL":
            return tuple(range(len(outputs)))
        position = _order_position(key, outputs)
        if position is None:
            return None
        positions.append(position)
    return tuple(positions)


def _order_position(key: exp.Expr, outputs: list[exp.Expr]) -> int | None:
    if key.is_int:
        return int(key.name) - 1 if 0 < int(key.name or 0) <= len(outputs) else None
    names = [output.alias_or_name.lower() for output in outputs]
    if isinstance(key, exp.Column) and not key.table and key.name.lower() in names:
        return names.index(key.name.lower())
    return next((i for i, output in enumerate(outputs) if output.unalias() == key), None)
