"""A query whose shape can't answer the question: a count that isn't one, a "top" with no order."""

import re
from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext
from ssev_dbt.core.findings import Finding
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block, outermost

_NUMBERS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_N = rf"(\d{{1,3}}|{'|'.join(_NUMBERS)})"
_SUPERLATIVE = (
    r"(?:most|least|(?:high|low|larg|small|bigg|old|young|new|lat|earli|long|b)est|worst)"
)
_UNIT = r"(?!\s*(?:%|percent|per cent|[.,]\d|-|stars?\b))"
_TOP = re.compile(rf"\b(?:top|bottom)[ -]{_N}\b{_UNIT}|\bthe {_N} {_SUPERLATIVE}\b")
_HOW_MANY = re.compile(r"(?:^|[.?!,] *)how many\b")
_AVERAGE = re.compile(r"\b(?:average|avg)\b")
_AVERAGED = re.compile(r"avg|aver|mean|\bao[vs]\b|arp[ua]|_per_", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+]?[\d.,]*\d(?:e[-+]?\d+)?|\d+ days?.*|\d+:\d\d:\d\d.*", re.IGNORECASE)


def misfit_shapes(context: CheckContext) -> Iterator[Check]:
    question = context.question.lower().strip()
    if question and not context.query.tables:
        message = "The query reads no table, so its answer does not come from your data."
        yield Check(Finding("no_table", message, "", "tables", repairable=False))
    if _HOW_MANY.search(question) and _gives_no_quantity(context):
        message = 'The question asks "how many", but the query returns no count or quantity.'
        yield Check(Finding("no_count", message, "Return a count or a sum.", "how many"))
    if _AVERAGE.search(question) and not _averages(context):
        message = "The question speaks of an average, but the query takes none."
        yield Check(Finding("no_average", message, "Use AVG where it does.", "average"))
    if top := _TOP.search(question):
        wanted = top[1] or top[2]
        size = _NUMBERS.index(wanted) + 1 if wanted in _NUMBERS else int(wanted)
        if fault := _ranking_fault(context, size):
            message = f'The question asks for "{top[0]}", but the query {fault}.'
            hint = f"Order by the measure that ranks them, and keep {size}."
            yield Check(Finding("top_n", message, hint, "ranking"))


def _averages(context: CheckContext) -> bool:
    """By itself, or because a table may hold an average already."""
    tree = context.query.tree
    if tree.find(exp.Avg, exp.Div, exp.SafeDivide, exp.Anonymous, exp.Median):
        return True
    names = {column.name.lower() for column in tree.find_all(exp.Column)}
    texts = [literal.name for literal in tree.find_all(exp.Literal)]
    for table in context.query.tables:
        read = [c for c in table.columns if c.name.lower() in names or tree.is_star]
        texts += [table.name, table.description, *(f"{c.name} {c.description}" for c in read)]
    return any(map(_AVERAGED.search, texts))


def _gives_no_quantity(context: CheckContext) -> bool:
    block, result = outermost(context.blocks), context.result
    if not block or context.query.tree.find(exp.Count, exp.Sum, exp.CountIf, exp.ApproxDistinct):
        return False
    for place, item in enumerate(block.select.selects):
        if _is_identifier(block, item.unalias()):
            continue
        if result and result.rows and len(result.columns) == len(block.select.selects):
            cells = (row[place] for row in result.rows if row[place] is not None)
            if _NUMERIC.fullmatch(str(next(cells, 0)).strip()):
                return False
        elif result or not item.is_type(*exp.DataType.TEXT_TYPES, *exp.DataType.TEMPORAL_TYPES):
            return False
    return True


def _is_identifier(block: Block, value: exp.Expr) -> bool:
    origin = block.origin(value)
    if not origin:
        return False
    table, column = origin
    keys = [*table.unique_keys[:1], *(key.columns for key in table.foreign_keys)]
    return words(column.name)[-1:] == ["id"] or (column.name,) in keys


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
