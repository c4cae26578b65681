"""The joins in a model's code, traced back to its parents' columns."""

from contextlib import suppress

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.blocks import conjuncts
from ssev_dbt.sql.lineage.models import ModelSql, ModelTracer, sql_by_branch
from ssev_dbt.sql.lineage.rows import columns_named
from ssev_dbt.sql.lineage.tracer import SelectScope
from ssev_dbt.sql.parsing import convert_sqlglot_errors, parse_leniently

# The two sides of a join, each as a table's id and its columns.
JoinedColumns = tuple[tuple[str, tuple[str, ...]], tuple[str, tuple[str, ...]]]


def model_joins(table: Table, catalog: Catalog) -> list[JoinedColumns]:
    """The parents' columns that its joins hold equal. There are none if its code can't be read."""
    parents = [catalog.by_id[parent] for parent in table.parents if parent in catalog.by_id]
    for version in next(sql_by_branch(table.code)):
        with suppress(Refused), convert_sqlglot_errors(catalog.dialect):
            tree = parse_leniently(version.sql, catalog.dialect)
            if isinstance(tree, exp.Query):
                tracer = _JoinTracer(version, parents, catalog.dialect)
                tracer.query(tree)
                return list(dict.fromkeys(tracer.joins))
    return []


class _JoinTracer(ModelTracer):
    def __init__(self, model: ModelSql, parents: list[Table], dialect: str) -> None:
        super().__init__(model, parents, dialect)
        self.joins: list[JoinedColumns] = []

    def _add_source(self, node: exp.Expr, scope: SelectScope, join: exp.Join | None = None) -> None:
        left = scope.row
        super()._add_source(node, scope, join)
        if join is None:
            return
        alias = node.alias_or_name.lower()
        right = scope.tables.get(alias, [])
        pairs = [
            (columns_named(left, name.name)[:1], columns_named(right, name.name)[:1])
            for name in join.args.get("using") or ()
        ]
        pairs += [
            ([self.column(test.left, scope)], [self.column(test.right, scope)])
            for test in conjuncts(join.args.get("on"))
            if isinstance(test, exp.EQ)
            and isinstance(test.left, exp.Column)
            and isinstance(test.right, exp.Column)
            # A test of two earlier tables only filters this join.
            and {test.left.table.lower(), test.right.table.lower()} & {alias, ""}
        ]
        by_tables: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for one, other in pairs:
            ends = sorted(s for column in (*one, *other) if column.direct for s in column.sources)
            if len(ends) != 2 or len({c.sources for c in (*one, *other) if c.direct}) != 2:
                return  # the rest of the condition alone would be another join
            (table, name), (other_table, other_name) = ends
            by_tables.setdefault((table, other_table), []).append((name, other_name))
        for (table, other_table), names in by_tables.items():
            ours, theirs = zip(*dict.fromkeys(names), strict=True)
            self.joins.append(((table, ours), (other_table, theirs)))
