"""The question asks "how many", and the query gives no count, sum or other quantity.

A doubt.

Bad:
    -- Question: How many customers are there?
    select id, name from customers

Good:
    -- Question: How many customers are there?
    select count(*) from customers
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block, outermost

KIND = Kind("no_count")
_HOW_MANY = re.compile(r"(?:^|[.?!,] *)how many\b")
_NUMERIC = re.compile(r"[-+]?[\d.,]*\d(?:e[-+]?\d+)?|\d+ days?.*|\d+:\d\d:\d\d.*", re.IGNORECASE)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if _HOW_MANY.search(context.question.lower().strip()) and _gives_no_quantity(context):
        message = 'The question asks "how many", but the query returns no count or quantity.'
        yield PossibleFinding(Finding(KIND, message, "Return a count or a sum.", "how many"))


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


CHECK = Check(KIND, find, needs_question=True)
