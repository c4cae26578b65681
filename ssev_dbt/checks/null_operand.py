"""One NULL in `a + b` or `a || b` makes the whole value NULL.

It covers an addition inside `SUM`, which then loses the row's other amounts, and, with a question,
text that is joined for the result. A doubt. Quiet inside `COALESCE` or `CASE`.

Bad:
    select sum(id + referrer_id) as total from customers

Good:
    select sum(id + coalesce(referrer_id, 0)) as total from customers
"""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import final_blocks
from ssev_dbt.checks.prechecks import any_null
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("null_operand")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for call in block.aggregates:
            if isinstance(call, exp.Sum):
                yield from _possible_finding(block, call.this, exp.Literal.number(0))
    for block in final_blocks(context) if context.question else ():
        for value in block.outputs.values() if block.groups is None else ():
            if isinstance(value, exp.DPipe):
                yield from _possible_finding(block, value, exp.Literal.string(""))


def _operands(value: exp.Expr) -> list[exp.Expr]:
    value = value.unnest()
    if isinstance(value, exp.Add | exp.Sub | exp.DPipe):
        return [*_operands(value.left), *_operands(value.right)]
    return [value]


def _possible_finding(block: Block, value: exp.Expr, empty: exp.Expr) -> Iterator[PossibleFinding]:
    types = exp.DataType.TEXT_TYPES if empty.is_string else exp.DataType.NUMERIC_TYPES
    columns = [each for each in _operands(value) if isinstance(each, exp.Column)]
    if len(columns) < 2 or not all(column.is_type(*types) for column in columns):
        return
    # In `finish - start`, an unknown first value leaves the difference unknown.
    columns = columns[isinstance(value.unnest(), exp.Sub) :]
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
