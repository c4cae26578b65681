"""A division that drops its remainder, on an engine where integers divide to an integer."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import Check, CheckContext
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, over
from ssev_dbt.core.findings import Finding
from ssev_dbt.sql.blocks import Block, collapses
from ssev_dbt.sql.dialects import traits


def integer_divisions(context: CheckContext) -> Iterator[Check]:
    dialect = context.query.dialect
    for block in context.blocks:
        for division in find_all_in_scope(block.select, exp.Div):
            sides = (division.left, division.right)
            if not division.args.get("typed") or _is_meant(block, division):
                continue
            if any(_is_fractional(side, dialect) for side in sides):
                continue
            text = block.label(division)
            finding = Finding(
                "integer_division",
                f"{text} divides whole numbers, which drops the remainder on this engine.",
                "Multiply the numerator by 1.0 before dividing.",
                text,
                # A ratio of totals is never meant to be cut short, though `minutes / 60` may be.
                level="error" if division.right.find(exp.AggFunc) else "doubt",
            )
            declared = all(side.is_type(*exp.DataType.INTEGER_TYPES) for side in sides)
            yield Check(finding, (_probe(block, division),), declared=declared)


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


def _probe(block: Block, division: exp.Div) -> str:
    divisor = exp.Nullif(this=division.right.copy(), expression=exp.Literal.number(0))
    as_written, exact = division.copy(), division.copy()
    as_written.set("expression", divisor)
    exact.set("expression", divisor.copy())
    exact.set("this", exp.paren(division.left) * exp.Literal.number("1.0"))
    draft = ProbeBuilder(block)
    holder = division.find_ancestor(exp.AggFunc, exp.Where, exp.Join, exp.Select)
    if isinstance(holder, exp.Select) or (
        isinstance(holder, exp.AggFunc) and not collapses(holder)
    ):
        draft.results([as_written, exact])
        if division.find_ancestor(exp.Having):
            draft.select.set("having", None)
    else:
        if isinstance(holder, exp.Where):
            draft.waive(division)
        draft.rows([as_written, exact])
    lossy = "abs(v0 - v1) > 0.000001"
    return draft.sql(lambda rows: count_up_to(over(rows, "1 as hit").where(lossy)))
