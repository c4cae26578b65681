"""Follows each column of a query back to the stored columns behind it.

Privacy depends on this, so where it can't follow a value it reports more sources. sqlglot's lineage
reports none for `email.lower()`, `#3`, COLUMNS() or a whole row used as a value.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sqlglot import exp

from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.dialects import traits
from ssev_dbt.sql.lineage.rows import (
    OTHERS,
    OutputColumn,
    Row,
    Sources,
    all_sources,
    apply_column_list,
    apply_first_name_wins,
    columns_named,
    expand_star,
    has_unlisted_columns,
    join_rows,
    merge_columns,
    union_rows,
    unlisted_columns_named,
    unlisted_row,
)

# Stars and nested recursive CTEs can multiply the work at each step.
_MAX_WORK = 200_000
_HIDES_VALUES = (exp.Count, exp.CountIf, exp.ApproxDistinct, exp.Predicate)
_CONDITIONS: dict[type, tuple[str, ...]] = {
    exp.If: ("this",),
    exp.Case: ("this",),
    exp.Filter: ("expression",),
    exp.Window: ("partition_by", "order", "spec"),
}
_SOURCE_CLAUSES = ("with_", "from_", "joins", "laterals", "expressions")


@dataclass
class SelectScope:
    """What names mean inside one SELECT."""

    ctes: dict[str, Row]
    outer: "SelectScope | None" = None
    tables: dict[str, Row] = field(default_factory=dict)  # by alias
    row: Row = field(default_factory=list)  # what `*` gives
    outputs: Row = field(default_factory=list)
    conditions: list[exp.Expr] = field(default_factory=list)  # of joins, not yet read


class ColumnTracer:
    def __init__(self, dialect: str, stored: Callable[[exp.Table], Row | None]) -> None:
        self._stored = stored
        self._work = 0
        self._traits = traits(dialect)
        self.read: set[tuple[str, str]] = set()  # every stored column that is named anywhere
        self.unknown: list[tuple[exp.Column, SelectScope]] = []
        self.ambiguous: list[tuple[exp.Column, SelectScope]] = []

    def query(self, node: exp.Expr, outer: SelectScope | None = None) -> Row:
        row = self._query(node, outer)
        self._work += 10 + len(row)
        if self._work > _MAX_WORK:
            raise Refused("The query has too many columns to follow.", "Simplify it.")
        return row

    def _query(self, node: exp.Expr, outer: SelectScope | None) -> Row:
        scope = SelectScope(dict(outer.ctes) if outer else {}, outer)
        with_ = node.args.get("with_")
        for cte in with_.expressions if with_ else ():
            self._define_cte(cte, scope)
        if isinstance(node, exp.Select):
            return self._select(node, scope)
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node, scope)
        if isinstance(node, exp.Subquery):
            return self.query(node.this, scope)
        if isinstance(node, exp.Pivot):
            self._add_source(node.this, scope)
        else:
            self._add_source(node, scope)
        return unlisted_row(all_sources(scope.row)) if isinstance(node, exp.Pivot) else scope.row

    def column(self, node: exp.Column, scope: SelectScope) -> OutputColumn:
        parts = [part.name for part in node.parts]
        found = self._find(node, parts, scope, listed_only=True)
        found = found or self._find(node, parts, scope, listed_only=False)
        if found is None:
            self.unknown.append((node, scope))
            # Postgres reads `orders.row_to_json` as a function of the whole row.
            whole_row = all_sources(scope.tables.get(node.table.lower(), ()))
            found = OutputColumn(node.name, whole_row | _sources_of_generated_names(scope))
        else:
            self.read |= found.sources
        return found

    def _find(
        self, node: exp.Column, parts: list[str], scope: SelectScope | None, listed_only: bool
    ) -> OutputColumn | None:
        pick = columns_named if listed_only else unlisted_columns_named
        while scope:
            table = scope.tables.get(parts[0].lower())
            if table is not None and len(parts) > 1:
                if found := columns_named(table, parts[1]) or unlisted_columns_named(
                    table, parts[1]
                ):
                    return _part_of(merge_columns(parts[1], found), len(parts) == 2)
            elif found := pick(scope.row, parts[0]) or pick(scope.outputs, parts[0]):
                aliases = [c for c in columns_named(scope.outputs, parts[0]) if c not in found]
                if listed_only and len(found) > 1 and not columns_named(scope.outputs, parts[0]):
                    self.ambiguous.append((node, scope))
                if not columns_named(scope.row, parts[0]):
                    found = found + unlisted_columns_named(scope.row, parts[0])
                return _part_of(merge_columns(parts[0], found + aliases), len(parts) == 1)
            elif table is not None:
                return OutputColumn(parts[0], all_sources(table))
            scope = scope.outer
        return None

    def _define_cte(self, cte: exp.CTE, scope: SelectScope) -> None:
        name, names = cte.alias.lower(), cte.alias_column_names
        body = cte.this.unnest()
        is_recursive = isinstance(body, exp.Union) and any(
            table.name.lower() == name and self._stored(table) is None
            for table in body.expression.find_all(exp.Table)
        )
        if is_recursive:
            scope.ctes[name] = apply_column_list(self.query(body.this, scope), names)
        # Each iteration of a recursive CTE can move a value one column further.
        while True:
            before = scope.ctes.get(name, [])
            row = apply_column_list(self.query(cte.this, scope), names)
            scope.ctes[name] = (
                union_rows(before, row, True) if is_recursive and has_unlisted_columns(row) else row
            )
            if not is_recursive or set(scope.ctes[name]) == set(before):
                return

    def _set_operation(self, node: exp.SetOperation, scope: SelectScope) -> Row:
        steps = [node]
        while isinstance(steps[-1].this, exp.SetOperation):
            steps.append(steps[-1].this)
        row = self.query(steps[-1].this, scope)
        for step in reversed(steps):
            other = self.query(step.expression, scope)
            self.read |= all_sources([*row, *other])
            if not isinstance(step, exp.Except):
                row = union_rows(row, other, bool(step.args.get("by_name")))
        return row

    def _select(self, node: exp.Select, scope: SelectScope) -> Row:
        if from_ := node.args.get("from_"):
            self._add_source(from_.this, scope)
        self._add_joins(node, scope)
        self._read_conditions(scope)
        for selected in node.expressions:
            scope.outputs += self._select_item(selected, scope)
        for clause in node.iter_expressions():
            if clause.arg_key not in _SOURCE_CLAUSES:
                self._value_sources(clause, scope)
        if node.args.get("match") or node.args.get("kind"):  # MATCH_RECOGNIZE, SELECT AS STRUCT
            return unlisted_row(all_sources([*scope.row, *scope.outputs]))
        return (
            apply_first_name_wins(scope.outputs)
            if self._traits.first_repeated_name_wins
            else scope.outputs
        )

    def _add_joins(self, node: exp.Expr, scope: SelectScope) -> None:
        for join in node.args.get("joins") or ():
            self._add_source(join.this, scope, join)
        for lateral in node.args.get("laterals") or ():
            self._add_source(lateral, scope)

    def _add_source(self, node: exp.Expr, scope: SelectScope, join: exp.Join | None = None) -> None:
        left = scope.row
        inner = node.this if isinstance(node, exp.Subquery) else None
        if isinstance(inner, exp.Table) or (inner and inner.args.get("joins") and inner.alias):
            scope.row = []
            self._add_source(inner, scope)  # joins in brackets, whose aliases stay visible
            row = scope.row
        else:
            row = self._source_row(node, scope)
        alias = node.args.get("alias")
        row = apply_column_list(row, node.alias_column_names) if alias else row
        name = node.alias_or_name
        for pivot in node.args.get("pivots") or ():
            row, name = unlisted_row(all_sources(row)), pivot.alias or name
            self.read |= all_sources(row)
        scope.tables[name.lower()] = scope.tables.get(name.lower(), []) + row  # SQLite allows two
        shared = [name.name for name in (join and join.args.get("using")) or ()]
        if join and join.method == "NATURAL":
            shared = [c.name for c in left if c.name != OTHERS and columns_named(row, c.name)]
        scope.row = join_rows(left, row, shared, self._traits.using_columns_come_first)
        self.read |= all_sources(
            column for name in shared for column in columns_named(scope.row, name)
        )
        for condition in join.iter_expressions() if join else ():
            if condition.arg_key in ("on", "match_condition"):
                scope.conditions.append(condition)
        if not self._traits.on_sees_later_tables:
            self._read_conditions(scope)
        if join and join.kind in ("SEMI", "ANTI"):
            scope.row = left
        self._add_joins(node, scope)

    def _read_conditions(self, scope: SelectScope) -> None:
        while scope.conditions:
            self._value_sources(scope.conditions.pop(), scope)

    def _source_row(self, node: exp.Expr, scope: SelectScope) -> Row:
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            if (row := self._stored(node)) is not None:
                return row
            if not node.db and node.name.lower() in scope.ctes:
                return scope.ctes[node.name.lower()]
            return unlisted_row(self._visible_sources(scope))  # BigQuery's `from orders.items`
        if isinstance(node, exp.Subquery | exp.Lateral) and isinstance(
            node.this, exp.Query | exp.Pivot
        ):
            return self.query(node.this, scope)
        parts = (part for part in node.iter_expressions() if part.arg_key not in ("alias", "joins"))
        return unlisted_row(
            frozenset().union(*(self._value_sources(part, scope) for part in parts))
        )

    def _select_item(self, node: exp.Expr, scope: SelectScope) -> Row:
        value = node.unalias()
        while isinstance(value, exp.Paren):
            value = value.this
        star = value.this if isinstance(value, exp.Column) else value
        if isinstance(star, exp.Star):
            row = scope.row if star is value else scope.tables.get(value.text("table").lower())
            if row is None or value.args.get("db"):  # the fields of a struct
                return unlisted_row(self._visible_sources(scope))
            new = [
                c for item in star.args.get("replace") or () for c in self._select_item(item, scope)
            ]
            return expand_star(row, star, new)
        if isinstance(value, exp.Column):
            return [replace(self.column(value, scope), name=node.output_name)]
        if _picks_columns(value):
            return unlisted_row(self._visible_sources(scope))
        sources = self._value_sources(value, scope)
        if (isinstance(value, exp.Dot) and value.is_star) or value.find(exp.Columns):
            return unlisted_row(sources)
        return [OutputColumn(node.output_name, sources)]

    def _value_sources(self, root: exp.Expr, scope: SelectScope) -> Sources:
        """The stored columns whose values can show in an expression's value."""
        found: set[tuple[str, str]] = set()
        waiting = [(root, True)]
        while waiting:
            node, is_output = waiting.pop()
            sources: Sources = frozenset()
            if isinstance(node, exp.Query):
                sources = all_sources(self.query(node, scope))
                self.read |= sources if is_output or not node.is_star else frozenset()
            elif isinstance(node, exp.Column) and not node.is_star:
                sources = self.column(node, scope).sources
            elif isinstance(node, exp.Star | exp.Columns | exp.PositionalColumn | exp.Parameter):
                sources = self._visible_sources(scope)
            elif isinstance(node, exp.Identifier) and _is_receiver(node):
                path = [node.name, *([node.parent.name] if node.parent else [])]
                table = scope.tables.get(path[0].lower())
                column = exp.column(path[1], path[0]) if table else exp.column(path[0])
                sources = self.column(column, scope).sources
            else:
                is_output = is_output and not isinstance(node, _HIDES_VALUES)
                hidden = _CONDITIONS.get(type(node), ())
                waiting += [
                    (c, is_output and c.arg_key not in hidden) for c in node.iter_expressions()
                ]
            found |= sources if is_output else frozenset()
        return frozenset(found)

    def _visible_sources(self, scope: SelectScope) -> Sources:
        own = all_sources(column for row in scope.tables.values() for column in row)
        return own | self._visible_sources(scope.outer) if scope.outer else own


def _sources_of_generated_names(scope: SelectScope) -> Sources:
    """An engine makes up names, such as `max` or `email_1`, for computed and repeated columns."""
    uses = Counter(column.name.lower() for column in scope.row)
    own = all_sources(c for c in scope.row if not c.direct or uses[c.name.lower()] > 1)
    return own | _sources_of_generated_names(scope.outer) if scope.outer else own


def _picks_columns(value: exp.Expr) -> bool:
    """DuckDB's `* like 'e%'` tests no value: it gives the columns whose names match."""
    while isinstance(value, exp.Not | exp.Binary):
        value = value.this
    return isinstance(value, exp.Star | exp.Column) and value.is_star


def _part_of(column: OutputColumn, is_whole: bool) -> OutputColumn:
    return column if is_whole else replace(column, direct=False)


def _is_receiver(name: exp.Identifier) -> bool:
    """In DuckDB's `email.lower()`, sqlglot sees no column."""
    dot = name.parent
    while isinstance(dot, exp.Dot) and isinstance(dot.expression, exp.Identifier):
        dot = dot.parent
    return isinstance(name.parent, exp.Dot) and isinstance(dot, exp.Dot) and name.arg_key == "this"
