"""Finds where a query tests the columns that a rule or a metric's filter tests."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import CheckContext
from ssev_dbt.checks.probes import over
from ssev_dbt.context.conditions import ROW
from ssev_dbt.context.phrases import phrase_spans
from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.dialects import quote_short

_BOOLEAN = (exp.Predicate, exp.Not, exp.Or)
_TAKES_A_BOOLEAN = (exp.Where, exp.And, exp.Or, exp.Not, exp.Join, exp.CountIf)
_ENDS_A_TEST = (exp.And, exp.AggFunc, exp.If, exp.Case, exp.Alias, exp.Query, exp.Window)


class CannotTell(Exception):
    """A query could not be held to a rule or a metric. The message says why."""


@dataclass(frozen=True, eq=False)
class RowTest:
    """A test in a query that reads only some columns of one table."""

    block: Block
    node: exp.Expr
    on_table: exp.Expr  # the same test on the table itself, with no alias

    @property
    def is_filter(self) -> bool:
        """Whether it removes rows, unlike a test in a CASE."""
        return any(condition is self.node.unnest() for condition in self.block.conditions)

    def is_asked_for(self, context: CheckContext) -> bool:
        values = constants(self.node)
        return any(phrase_spans(text, value) for text in context.wordings for value in values)

    def restates(self, definition: exp.Expr) -> bool:
        """Whether it looks like a try at the definition, and not like a filter of the question."""
        own = constants(self.node)
        return bool(own) and own <= constants(definition)

    def in_place(self, other: exp.Expr) -> exp.Expr:
        """Another test on the same columns, by the names that they have where this one stands."""
        columns = self.node.find_all(exp.Column)
        names = {origin[1].name.lower(): c for c in columns if (origin := self.block.origin(c))}
        own = own_columns(other)
        return other.transform(lambda part: names[part.name].copy() if part in own else part)


class Overlap(NamedTuple):
    """How many of a table's rows pass each of two tests."""

    both: int
    only_first: int
    only_second: int
    neither: int


def overlap(context: CheckContext, table: Table, first: exp.Expr, second: exp.Expr) -> Overlap:
    assert context.run
    passes = (
        exp.case().when(on_alias(test, table, ROW), "1").else_("0").as_(name)
        for test, name in ((first, "a"), (second, "b"))
    )
    rows = exp.select(*passes).from_(table_node(table, context.query.dialect, ROW))
    counts = ("a * b", "a * (1 - b)", "(1 - a) * b", "(1 - a) * (1 - b)")
    probe = over(rows, *(f"sum({count}) as n{place}" for place, count in enumerate(counts)))
    [row] = context.run(probe.sql(context.query.dialect)).rows
    return Overlap(*(int(count or 0) for count in row))


def table_node(table: Table, dialect: str, alias: str) -> exp.Expr:
    return exp.to_table(quote_short(table.name, dialect), dialect=dialect).as_(alias)


def row_tests(blocks: list[Block], table: Table, columns: Collection[str]) -> Iterator[RowTest]:
    """`columns` are in lower case."""
    for block in blocks:

        def stored(column: exp.Expr, block: Block = block) -> str | None:
            origin = block.origin(column)
            name = origin[1].name.lower() if origin and origin[0].id == table.id else None
            return name if name in columns else None

        seen: set[int] = set()
        for column in find_all_in_scope(block.select, exp.Column):
            node: exp.Expr = column
            test: exp.Expr | None = None
            while (parent := node.parent) and not isinstance(parent, _ENDS_A_TEST):
                if not isinstance(parent, exp.Condition) or parent.find(exp.Query):
                    break
                if not all(map(stored, parent.find_all(exp.Column))):
                    break
                node, test = parent, parent if isinstance(parent, _BOOLEAN) else test
            test = node.unnest() if _is_tested(node) else test
            if test and stored(column) and id(test) not in seen:
                seen.add(id(test))
                names = {part: stored(part) or "" for part in test.find_all(exp.Column)}
                plain = test.transform(
                    lambda n, names=names: exp.column(names[n]) if n in names else n
                )
                yield RowTest(block, test, plain)


def _is_tested(node: exp.Expr) -> bool:
    is_branch = isinstance(node.parent, exp.If) and node.arg_key == "this"
    return is_branch or isinstance(node.parent, _TAKES_A_BOOLEAN)


def constants(node: exp.Expr) -> set[str]:
    return {literal.name for literal in node.find_all(exp.Literal)}


def own_columns(node: exp.Expr) -> list[exp.Column]:
    """In an expression on one table, the columns of that table: those with no alias."""
    return [column for column in node.find_all(exp.Column) if not column.table]


def without_alias(node: exp.Expr, alias: str) -> exp.Expr:
    def plain(part: exp.Expr) -> exp.Expr:
        is_own = isinstance(part, exp.Column) and part.table == alias
        return exp.column(part.name) if is_own else part

    return node.transform(plain)


def on_alias(node: exp.Expr, table: Table, alias: str) -> exp.Expr:
    """An expression on one table, for a query that calls the table `alias`."""

    def qualified(part: exp.Expr) -> exp.Expr:
        if not isinstance(part, exp.Column) or part.table:
            return part
        column = table.column(part.name)
        return exp.column(
            exp.to_identifier(column.name, quoted=True) if column else part.this, alias
        )

    return node.transform(qualified)


def references(blocks: list[Block], table: Table) -> list[tuple[Block, str]]:
    """Each block that reads the table, with its alias there."""
    return [
        (block, alias)
        for block in blocks
        for alias, source in block.sources.items()
        if isinstance(source, Table) and source.id == table.id
    ]
