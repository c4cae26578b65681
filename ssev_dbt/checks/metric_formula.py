"""Folds MetricFlow's SQL into one expression, which any grouping of its table can compute."""

from dataclasses import dataclass

from sqlglot import exp

from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.blocks import Block, blocks_of, outermost
from ssev_dbt.sql.query import Query


@dataclass(frozen=True)
class Measure:
    """What one aggregate takes from each row. Columns of the metric's table have no alias."""

    value: exp.Expr
    condition: exp.Expr | None

    @property
    def filtered(self) -> exp.Expr:
        return exp.case().when(self.condition, self.value) if self.condition else self.value.copy()


@dataclass(frozen=True)
class Formula:
    table: Table
    expression: exp.Expr  # each aggregate holds a placeholder: its measure's number
    measures: list[Measure]

    def over(self, values: list[exp.Expr]) -> exp.Expr:
        """The expression, with one of these for each measure."""
        return self.expression.transform(
            lambda node: (
                values[int(node.name)].copy() if isinstance(node, exp.Placeholder) else node
            )
        )


class _NoFormula(Exception):
    """The metric aggregates several tables, or joins its rows to each other or to time."""


def formula_of(query: Query) -> Formula | None:
    last = outermost(blocks_of(query))
    if last is None or len(last.outputs) != 1:
        return None
    folder = _Folder()
    try:
        expression = folder.aggregated(last, *last.outputs.values())
    except _NoFormula:
        return None
    tables = list(folder.tables.values())
    return Formula(tables[0], expression, folder.measures) if len(tables) == 1 else None


class _Folder:
    def __init__(self) -> None:
        self.tables: dict[str, Table] = {}
        self.measures: list[Measure] = []

    def aggregated(self, block: Block, value: exp.Expr) -> exp.Expr:
        """A value of a block that has one row."""
        inner = [source for source in block.sources.values() if isinstance(source, Block)]
        combines = len(inner) == len(block.sources) and all(map(_has_one_row, inner))
        if block.groups or (combines and block.conditions) or not _has_one_row(block):
            raise _NoFormula

        def fold(node: exp.Expr) -> exp.Expr:
            if combines and isinstance(node, exp.Max):  # MetricFlow's way to join totals
                return self.aggregated(block, node.this)
            if isinstance(node, exp.Column):
                source = block.sources.get(node.table)
                if not (combines and isinstance(source, Block)):
                    raise _NoFormula
                return _bracketed(self.aggregated(source, source.outputs[node.name]))
            if isinstance(node, exp.AggFunc | exp.WithinGroup):
                return self._measure(block, node.copy())
            return node

        return value.transform(fold)

    def _measure(self, block: Block, call: exp.Expr) -> exp.Expr:
        argument = (
            call.expression.expressions[0].this if isinstance(call, exp.WithinGroup) else call.this
        )
        if isinstance(argument, exp.Distinct):
            argument = argument.expressions[0]
        conditions = self._conditions(block)
        condition = exp.and_(*conditions) if conditions else None
        self.measures.append(Measure(self._of_row(block, argument), condition))
        argument.replace(exp.Placeholder(this=str(len(self.measures) - 1)))
        return call

    def _conditions(self, block: Block) -> list[exp.Expr]:
        if any(join.side != "LEFT" for join in block.joins):
            raise _NoFormula
        own = [self._of_row(block, condition) for condition in block.filters]
        first = block.sources[_first_alias(block)]
        if isinstance(first, Table):
            self.tables[first.id] = first
            return own
        if (
            not isinstance(first, Block)
            or first.groups is not None
            or first.select.args.get("distinct")
        ):
            raise _NoFormula
        return [*self._conditions(first), *own]

    def _of_row(self, block: Block, value: exp.Expr, keep: str = "") -> exp.Expr:
        """A value in terms of the table's own row. Columns of the alias `keep` stay as they are."""
        if value.find(exp.Window):
            raise _NoFormula

        def fold(node: exp.Expr) -> exp.Expr:
            if (
                not isinstance(node, exp.Column)
                or node.table == keep
                or node.table not in block.sources
            ):
                return node
            source = block.sources[node.table]
            if node.table != _first_alias(block):
                return self._lookup(block, node)
            if isinstance(source, Block):
                return _bracketed(self._of_row(source, source.outputs[node.name]))
            return exp.column(node.name)

        return value.transform(fold)

    def _lookup(self, block: Block, column: exp.Column) -> exp.Expr:
        """A joined column as a subquery, which like the join gives NULL where no row matches."""
        join = next(join for join in block.joins if join.alias_or_name == column.table)
        if not all(map(block.query.table_of, join.this.find_all(exp.Table))):
            raise _NoFormula  # it reads a CTE
        on = self._of_row(block, join.args["on"], keep=column.table)
        return exp.select(column.copy()).from_(join.this.copy()).where(on).subquery()


def _first_alias(block: Block) -> str:
    return str(block.select.args["from_"].this.alias_or_name)


def _has_one_row(block: Block) -> bool:
    if block.groups is not None:
        return not block.groups
    return all(isinstance(s, Block) and _has_one_row(s) for s in block.sources.values())


def _bracketed(value: exp.Expr) -> exp.Expr:
    return exp.paren(value) if isinstance(value, exp.Binary | exp.Predicate | exp.Not) else value
