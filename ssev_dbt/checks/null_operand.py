"""One NULL in `a + b` or `a || b` makes the whole value NULL.

It covers an addition inside `SUM`, which then loses the row's other amounts, and, with a question,
text that is joined for the result, or a total from a LEFT JOIN that is added to or taken from a
row's own amount. A doubt. Quiet inside `COALESCE` or `CASE`, and where the question is about the
rows that have the value, as in "orders with a discount".

Bad:
    select sum(id + referrer_id) as total from customers

Good:
    select sum(id + coalesce(referrer_id, 0)) as total from customers
"""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from ssev_dbt.checks import asked
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.join_edits import equal_columns, is_total
from ssev_dbt.checks.lineage import final_blocks, is_own_key
from ssev_dbt.checks.prechecks import any_null
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("null_operand")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for call in block.aggregates:
            if isinstance(call, exp.Sum):
                yield from _of_columns(context, block, call.this, exp.Literal.number(0))
    for block in final_blocks(context) if context.question else ():
        for value in block.outputs.values() if block.groups is None else ():
            if isinstance(value, exp.DPipe):
                yield from _of_columns(context, block, value, exp.Literal.string(""))
            elif totals := _joined_totals(context, block, value):
                yield from _possible_finding(block, value, totals, exp.Literal.number(0))


def _operands(value: exp.Expr) -> list[exp.Expr]:
    value = value.unnest()
    if isinstance(value, exp.Add | exp.Sub | exp.DPipe):
        return [*_operands(value.left), *_operands(value.right)]
    return [value]


def _joined_totals(context: CheckContext, block: Block, value: exp.Expr) -> list[exp.Column]:
    """The totals of a row's children among the operands. With no children, they are NULL."""
    while isinstance(value, exp.Round | exp.Paren):
        value = value.this
    if asked.asks(context, "null|blank|empty|unknown") or asked.wants_only_matched(
        context.question
    ):
        return []
    operands = _operands(value)
    return [
        total
        for join in block.joins
        if join.side == "LEFT"
        for parent, child in equal_columns(block, join)
        if is_own_key(block, parent.table, parent.name)
        and block.sources[parent.table] is not block.sources[child.table]
        and parent.table in block.aliases(operands[0])
        for total in operands[1:]
        if isinstance(total, exp.Column) and total.table == child.table and is_total(block, total)
    ]


def _of_columns(
    context: CheckContext, block: Block, value: exp.Expr, empty: exp.Expr
) -> Iterator[PossibleFinding]:
    types = exp.DataType.TEXT_TYPES if empty.is_string else exp.DataType.NUMERIC_TYPES
    columns = [each for each in _operands(value) if isinstance(each, exp.Column)]
    if len(columns) < 2 or not all(column.is_type(*types) for column in columns):
        return
    # In `finish - start`, an unknown first value leaves the difference unknown.
    columns = columns[isinstance(value.unnest(), exp.Sub) :]
    columns = [each for each in columns if not asked.wants_a_value(context.question, each.name)]
    yield from _possible_finding(block, value, columns, empty)


def _possible_finding(
    block: Block, value: exp.Expr, columns: list[exp.Column], empty: exp.Expr
) -> Iterator[PossibleFinding]:
    padded = {join.alias_or_name for join in block.joins if join.side}
    stored = [found for column in columns if (found := block.origin(column))]
    prechecks = tuple(
        any_null(*each, block.query.dialect) for each in stored if not each[1].not_null
    )
    may_be_padded = any(column.table in padded for column in columns)
    if prechecks or may_be_padded:
        text = block.label(value, tables=False)
        message = f"Where one part of {text} is NULL, so is the whole."
        yield PossibleFinding(
            Finding(KIND, message, f"Put each part in coalesce(..., {empty.sql()}).", text),
            prechecks=() if may_be_padded else prechecks,
            correction=editing(block, partial(_fill, columns, empty)),
            node=value,
        )


def _fill(columns: list[exp.Column], empty: exp.Expr, builder: ProbeBuilder) -> None:
    for column in columns:
        filled = exp.Coalesce(this=column.copy(), expressions=[empty.copy()])
        builder.copy_of(column).replace(filled)


CHECK = Check(KIND, find)
