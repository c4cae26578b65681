"""A number that stands for "none", such as -1 or 999, is taken for a real one.

Where the column's docs name it ("-1 when skipped"), it is looked for in sums, means, extremes and
ranges. Where it only stands apart from the sampled values, it is looked for in means.

A doubt. Quiet where the query leaves that number out or picks it alone, and where the question
asks for those rows too.

Bad:
    -- Question: The average score of a lesson
    select avg(score) as mean from lessons

Good:
    -- Question: The average score of a lesson
    select avg(score) as mean from lessons where score > 0
"""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("placeholder_number")
_NUMBER = r"(?<![\w.-])(-?\d+)(?!\w|\.\d)"
_NONE = (
    r"(?:unknown|missing|skipped|unanswered|unrated|n/a|no (?:answer|response|data|reading|rating)"
    r"|not (?:known|given|rated|answered|recorded|measured|available|applicable|provided))"
)
_DOCUMENTED = re.compile(
    rf"(?i){_NUMBER} ?(?:when|if|where|means|for|marks|indicates|is|=|:) ?(?:\w+ ){{0,3}}{_NONE}"
    rf"|{_NONE}(?: \w+){{0,3}} (?:is|are|as|=) {_NUMBER}"
)
_LEFT_OUT = r"(?:exclud|ignor|omit|dropp?)\w*|leav\w+(?: \w+){0,3} out|without|except|not count\w*"
_MEANS = (exp.Avg, exp.Median)
_RANGES = (exp.LT, exp.LTE, exp.GT, exp.GTE)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for use in find_all_in_scope(block.select, *_MEANS, exp.Sum, exp.Min, exp.Max, *_RANGES):
            column = use.this
            while isinstance(column, exp.Cast | exp.Paren):
                column = column.this
            if (number := _placeholder(context, block, use, column)) is not None:
                yield from _taken_as_real(context, block, use, column, number)


def _placeholder(
    context: CheckContext, block: Block, use: exp.Expr, column: exp.Expr
) -> int | None:
    if not (origin := block.origin(column)) or not column.is_type(*exp.DataType.NUMERIC_TYPES):
        return None
    if documented := _DOCUMENTED.search(origin[1].description):
        return int(documented[1] or documented[2])
    if isinstance(use, _MEANS) and context.values:
        return context.values.placeholder(origin[0], origin[1].name)
    return None


def _taken_as_real(
    context: CheckContext, block: Block, use: exp.Expr, column: exp.Expr, number: int
) -> Iterator[PossibleFinding]:
    if str(number) in re.findall(_NUMBER, context.question):
        return
    if asks(context, f"raw|{_NONE}") and not asks(context, _LEFT_OUT):
        return
    probes: tuple[str, ...] = ()
    if isinstance(use, _RANGES):
        if not use.expression.is_number or not _keeps(use, number):
            return
        if _is_sorted_out(use, column, number) or asks(context, r"not|\w+n t"):
            return
        builder = ProbeBuilder(block)  # `score < 0` keeps no real value, so it is meant
        builder.drop_condition(use)
        builder.rows([exp.Literal.number(1)], [use, column.neq(number)])
        probes = (builder.sql(count_up_to),)
    name = block.label(column)
    message = f"{name} holds {number} for a missing value, and the query takes it for a real one."
    finding = Finding(KIND, message, f"Use nullif({name}, {number}).", name)
    real = exp.Nullif(this=column.copy(), expression=exp.convert(number))
    yield PossibleFinding(finding, probes, correction=replacing(block, column, real), node=use)


def _keeps(test: exp.Expr, number: int) -> bool:
    """Whether a range takes the placeholder in, other than as its own bound."""
    bound = float(test.expression.to_py())
    return number < bound if isinstance(test, exp.LT | exp.LTE) else number > bound


def _is_sorted_out(test: exp.Expr, column: exp.Expr, number: int) -> bool:
    """Whether an earlier WHEN has taken the placeholder's rows."""
    arm = test.find_ancestor(exp.If)
    earlier = (
        arm.parent.args["ifs"][: arm.index] if arm and isinstance(arm.parent, exp.Case) else []
    )
    return any(
        other.this == column
        and other.expression.is_number
        and (other.expression.to_py() == number or _keeps(other, number))
        for other in (each.this for each in earlier)
        if isinstance(other, (exp.EQ, *_RANGES))
    )


CHECK = Check(KIND, find, needs_question=True)
