"""The question asks for the top N, and the query has no order, or another limit.

N is the limit that the generator stated, in any language, or else comes from English wording. A
doubt. Quiet for a filter on a rank.

Bad:
    -- Question: Top 2 orders
    select id from orders limit 2

Good:
    -- Question: Top 2 orders
    select id from orders order by amount desc limit 2
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.core.findings import Finding, Kind

KIND = Kind("top_n")
_NUMBERS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_N = rf"(\d{{1,3}}|{'|'.join(_NUMBERS)})"
_SUPERLATIVE = (
    r"(?:most|least|(?:high|low|larg|small|bigg|old|young|new|lat|earli|long|b)est|worst)"
)
_UNIT = r"(?!\s*(?:%|percent|per cent|[.,]\d|-|stars?\b))"
_TOP = re.compile(rf"\b(?:top|bottom)[ -]{_N}\b{_UNIT}|\bthe {_N} {_SUPERLATIVE}\b")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asked := size_asked(context):
        size, wording = asked
        if fault := _ranking_fault(context, size):
            message = f"The question asks for {wording}, but the query {fault}."
            hint = f"Order by the measure that ranks them, and keep {size}."
            yield PossibleFinding(Finding(KIND, message, hint, "ranking"))


def size_asked(context: CheckContext) -> tuple[int, str] | None:
    """How many rows a ranking is to keep, and the words for that."""
    if top := _TOP.search(context.question.lower().strip()):
        wanted = top[1] or top[2]
        return _NUMBERS.index(wanted) + 1 if wanted in _NUMBERS else int(wanted), f'"{top[0]}"'
    stated = context.understood
    if stated and stated.order and stated.limit and stated.limit > 1:
        return stated.limit, f"the first {stated.limit}"
    return None


def _ranking_fault(context: CheckContext, size: int) -> str:
    tree, result = context.query.tree, context.result
    limits = [
        limit.args.get("expression") or limit.args.get("count") or exp.Literal.number(1)
        for limit in tree.find_all(exp.Limit, exp.Fetch)
    ]
    compared = {
        literal.name
        for test in tree.find_all(exp.Predicate, exp.AggFunc)
        for literal in test.iter_expressions()
    }
    if compared & {str(size), str(size + 1)} and (tree.find(exp.Window) or not limits):
        return ""  # it may filter on a rank
    if size == 1 and not limits and tree.find(exp.Max, exp.Min, exp.ArgMax, exp.ArgMin):
        return ""
    if not tree.find(exp.Order):
        return "has no ORDER BY"
    if any(limit.name == str(size) or not limit.is_int for limit in limits):
        return ""
    if limits:
        return f"keeps {limits[0].name}"
    return "has no limit" if not result or result.row_count > size else ""


CHECK = Check(KIND, find, needs_question=True)
