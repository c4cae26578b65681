"""A query that the guard has let through. The warehouse runs nothing else."""

from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.names import visible_cte
from ssev_dbt.sql.parsing import parse_leniently

_TABLE_ID = "ssev_table"


@dataclass(frozen=True)
class Query:
    """Made only by `Guard.admit`."""

    text: str  # as given, less a closing semicolon
    sql: str  # what the warehouse runs; it may end in a `--` comment
    dbt_sql: str  # what dbt compiles to the same query
    short_sql: str  # with short names, for prompts
    dialect: str
    tables: tuple[Table, ...] = field(repr=False, hash=False)  # those that the text itself names

    @cached_property
    def tree(self) -> exp.Expr:
        """The tree of `short_sql`, for use inside this package. Copy it before changing it."""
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

    @cached_property
    def ordered(self) -> bool:
        from ssev_dbt.sql.ordering import outer_order

        return outer_order(self.tree) is not None

    @cached_property
    def order_columns(self) -> tuple[int, ...] | None:
        """Where the sort keys are in the output, from 0. None unless all of them are there."""
        from ssev_dbt.sql.ordering import order_columns

        return order_columns(self)

    @cached_property
    def canonical(self) -> str:
        """Equal for queries that differ only in layout, aliases and the case of names."""
        from ssev_dbt.sql.canonical import canonical

        return canonical(self)
