"""The engine, or `//` on totals or in a sum, divides to an integer, and some row loses a remainder.

An error where the divisor is an aggregate, as in a share or a mean. Otherwise a doubt. Quiet for
`floor(a / b)`, `a / 10 * 10`, buckets in `GROUP BY`, and a sum of "whole" or "full" units.

Bad:
    -- Engine: sqlite
    select sum(quantity) / count(*) as mean from order_items

Good:
    -- Engine: sqlite
    select sum(quantity) * 1.0 / count(*) as mean from order_items
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import is_meant
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, over, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, aggregates_rows, has_aggregate
from ssev_dbt.sql.dialects import traits

KIND = Kind("integer_division")
_WHOLE = r"whole|full|complete\w*|round\w*|floor\w*|every \d+|(?:ignor|dropp|exclud)ing"


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    dialect = context.query.dialect
    for block in context.blocks:
        yield from _cut_totals(context, block)
        for division in find_all_in_scope(block.select, exp.Div):
            sides = (division.left, division.right)
            if not division.args.get("typed") or _is_meant(block, division):
                continue
            if any(_is_fractional(side, dialect) for side in sides):
                continue
            text = block.label(division)
            finding = Finding(
                KIND,
                f"{text} divides whole numbers, which drops the remainder on this engine.",
                "Multiply the numerator by 1.0 before dividing.",
                text,
                # A ratio of totals is never meant to be cut short, though `minutes / 60` may be.
                level="error" if division.right.find(exp.AggFunc) else "doubt",
            )
            declared = all(side.is_type(*exp.DataType.INTEGER_TYPES) for side in sides)
            correction = replacing(block, division.left, _as_decimal(division.left))
            yield PossibleFinding(
                finding,
                (_probe(block, division),),
                correction=correction,
                stands_if_equal=True,
                declared=declared,
                node=division,
            )


def _cut_totals(context: CheckContext, block: Block) -> Iterator[PossibleFinding]:
    for division in find_all_in_scope(block.select, exp.IntDiv):
        is_summed = isinstance(division.parent, exp.Sum | exp.Avg) and bool(context.question)
        if (has_aggregate(division.left) and has_aggregate(division.right)) or (
            is_summed and not is_meant(context, division, _WHOLE)
        ):
            text = block.label(division)
            finding = Finding(KIND, f"{text} drops the remainder.", "Divide with / instead.", text)
            exact = exp.Div(this=_as_decimal(division.left), expression=division.right.copy())
            yield PossibleFinding(
                finding, correction=replacing(block, division, exact), node=division
            )


def _is_fractional(value: exp.Expr, dialect: str) -> bool:
    if not value.is_type(*exp.DataType.REAL_TYPES):
        return False
    # SQLite stores a whole number as an integer even in a NUMERIC column.
    return traits(dialect).enforces_types or not value.is_type(exp.DataType.Type.DECIMAL)


def _is_meant(block: Block, division: exp.Div) -> bool:
    """Whether the query wants whole numbers: it rounds down anyway, or makes buckets."""
    parent = division.parent
    while isinstance(parent, exp.Paren):
        parent = parent.parent
    if isinstance(parent, exp.Floor | exp.Trunc):
        return True
    if isinstance(parent, exp.Cast):
        return parent.to.is_type(*exp.DataType.INTEGER_TYPES)
    if isinstance(parent, exp.Mul) and division.right in (parent.left, parent.right):
        return True
    return any(division in group.find_all(exp.Div) for group in block.groups or ())


def _as_decimal(value: exp.Expr) -> exp.Expr:
    return exp.paren(value) * exp.Literal.number("1.0")


def _probe(block: Block, division: exp.Div) -> str:
    divisor = exp.Nullif(this=division.right.copy(), expression=exp.Literal.number(0))
    as_written, exact = division.copy(), division.copy()
    as_written.set("expression", divisor)
    exact.set("expression", divisor.copy())
    exact.set("this", _as_decimal(division.left))
    builder = ProbeBuilder(block)
    holder = division.find_ancestor(exp.AggFunc, exp.Where, exp.Join, exp.Select)
    if isinstance(holder, exp.Select) or (
        isinstance(holder, exp.AggFunc) and not aggregates_rows(holder)
    ):
        builder.results([as_written, exact])
        if division.find_ancestor(exp.Having):
            builder.select.set("having", None)
    else:
        if isinstance(holder, exp.Where):
            builder.drop_condition(division)
        builder.rows([as_written, exact])
    lossy = "abs(v0 - v1) > 0.000001"
    return builder.sql(lambda rows: count_up_to(over(rows, "1 as hit").where(lossy)))


CHECK = Check(KIND, find)
