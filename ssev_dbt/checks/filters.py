"""The values that a query compares its tables' text columns with."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.probes import count_up_to
from ssev_dbt.context.values.probes import ValueProbes
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.evidence import FilterValue
from ssev_dbt.sql.blocks import Block, blocks_of, outermost
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.query import Query

MAX_VALUES = 100  # looked up for one query
LOOKUP_SHARE = 0.2  # of the byte budget
_TESTS = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Like, exp.ILike)
_NOT_TEXT = (*exp.DataType.TEMPORAL_TYPES, *exp.DataType.NUMERIC_TYPES, exp.DataType.Type.BOOLEAN)
_WORD = re.compile(r"[^\W\d_]{2}")


@dataclass(frozen=True)
class Filter:
    table: Table
    column: Column
    value: str
    beside: frozenset[str]  # all the values of its IN list
    keeps: bool  # rows with the value are kept, rather than left out or merely labelled
    proven_by_rows: bool  # a result with any row shows that the value exists
    # Counts matches: of a pattern, a number, or a column inside lower() or trim(). Else empty.
    probe: str
    node: exp.Expr  # the constant that holds the value
    choice: int  # the same for the values of one IN list, and for those of one OR

    @property
    def column_label(self) -> str:
        return f"{self.table.name}.{self.column.name}"

    @property
    def stored(self) -> FilterValue:
        return FilterValue(self.table.id, self.column.name, self.value)

    def lookup_sql(self, dialect: str) -> str:
        """A probe that gives a count above zero if any row holds the value."""
        return self.probe or ValueProbes(self.table, dialect).exists(self.column.name, self.value)


def filters(query: Query) -> list[Filter]:
    blocks = blocks_of(query)
    last = outermost(blocks)
    return [found for block in blocks for found in _filters(block, block is last, query.dialect)]


def is_negated(test: exp.Expr) -> bool:
    negated = isinstance(test, exp.NEQ | exp.NullSafeNEQ) != bool(test.args.get("negate"))
    while isinstance(test.parent, exp.Not | exp.Paren | exp.Connector | exp.Escape):
        test = test.parent
        negated ^= isinstance(test, exp.Not)
    return negated


def _filters(block: Block, is_outermost: bool, dialect: str) -> Iterator[Filter]:
    empty_without_match = is_outermost and block.groups != []
    lists: dict[int, frozenset[str]] = {}
    deciding = {id(node) for condition in block.conditions for node in condition.walk()}
    for test, compared, item in _comparisons(block):
        value, column = _text(item), compared.unnest()
        while isinstance(column, exp.Lower | exp.Upper | exp.Trim):
            column = column.this
        kind = column.type and column.type.this  # `is_type` is too slow for a long list
        # `flag = 1`, where the column holds 'yes' and 'no'
        is_coerced = _is_number_or_truth(item) and kind in exp.DataType.TEXT_TYPES
        value = item.sql().lower() if is_coerced else value
        if not value:
            continue
        origin = block.origin(column)
        # SQLite lets `customer_id = 'Ada'` run, and finds nothing.
        is_mistyped = kind in exp.DataType.NUMERIC_TYPES and bool(_WORD.search(value))
        if not origin or (kind in _NOT_TEXT and not is_mistyped):
            continue
        is_pattern = isinstance(test, exp.Like | exp.ILike)
        keeps = id(test) in deciding and not is_negated(test)
        # A pattern that leaves rows out, such as '%test%', is a precaution.
        if is_pattern and (not keeps or isinstance(test.parent, exp.Escape)):
            continue
        probe = ""
        if is_pattern or is_coerced or is_mistyped or column is not compared.unnest():
            operator = type(test) if is_pattern else exp.EQ
            wanted = item.copy() if is_coerced else exp.Literal.string(value)
            probe = _probe(operator(this=compared.copy(), expression=wanted), origin, dialect)
        alone = not isinstance(test, exp.In) or len(test.expressions) == 1
        required = keeps and alone and any(test is condition for condition in block.filters)
        proven = required and empty_without_match and not block.has_subtotals
        if id(test) not in lists:
            lists[id(test)] = frozenset(map(_text, test.expressions))
        yield Filter(*origin, value, lists[id(test)], keeps, proven, probe, item, _choice(test))


def _choice(test: exp.Expr) -> int:
    """The id of the widest OR that a test is an alternative of, or of the widest AND NOT."""
    connector = exp.And if is_negated(test) else exp.Or
    while test.parent and isinstance(test.parent, connector | exp.Paren | exp.Not):
        test = test.parent
    return id(test)


def _comparisons(block: Block) -> Iterator[tuple[exp.Expr, exp.Expr, exp.Expr]]:
    """Each test, with what it compares and one thing that it compares that with."""
    for test in find_all_in_scope(block.select, exp.In, exp.Case, *_TESTS):
        if isinstance(test, exp.In):
            yield from ((test, test.this, item) for item in test.expressions)
        elif isinstance(test, exp.Case):
            yield from ((test, test.this, when.this) for when in test.args["ifs"] if test.this)
        else:
            yield test, test.this, test.expression
            if not isinstance(test, exp.Like | exp.ILike):
                yield test, test.expression, test.this


def _text(item: exp.Expr) -> str:
    item = item.unnest()
    if isinstance(item, exp.Lower | exp.Upper):
        text = _text(item.this)
        return text.lower() if isinstance(item, exp.Lower) else text.upper()
    return item.name if item.is_string else ""


def _is_number_or_truth(item: exp.Expr) -> bool:
    return item.is_number or isinstance(item, exp.Boolean)


def _probe(test: exp.Expr, origin: tuple[Table, Column], dialect: str) -> str:
    table, column = quote_short(origin[0].name, dialect), quote(origin[1].name, dialect)
    for node in list(test.find_all(exp.Column)):
        node.replace(exp.var(column))
    rows = exp.select("1 as hit").from_(exp.Table(this=exp.var(table))).where(test)
    return count_up_to(rows).sql(dialect=dialect)
