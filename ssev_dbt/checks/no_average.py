"""The question asks for an average, and the query has no `AVG` or division.

A doubt. Quiet for a column that holds an average already, as in "bars with an average rating above
3" where each bar has one rating.

Bad:
    -- Question: Average order amount
    select sum(amount) from orders

Good:
    -- Question: Average order amount
    select avg(amount) from orders
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import parent_of
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import outermost

KIND = Kind("no_average")
_AVERAGE = re.compile(r"\b(?:average|avg)\b")
_AVERAGED = re.compile(r"avg|aver|mean|\bao[vs]\b|arp[ua]|_per_", re.IGNORECASE)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if _AVERAGE.search(context.question.lower().strip()) and not (
        _averages(context) or _tests_own_figure(context)
    ):
        message = "The question speaks of an average, but the query takes none."
        yield PossibleFinding(Finding(KIND, message, "Use AVG where it does.", "average"))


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


def _tests_own_figure(context: CheckContext) -> bool:
    """Whether it filters the listed rows on their own column, which the question calls average."""
    block = outermost(context.blocks)
    listed = block.select.selects[0].unalias() if block and block.groups is None else None
    if not (block and isinstance(listed, exp.Column) and (origin := block.origin(listed))):
        return False
    if parent_of(context.catalog, origin[0], origin[1].name):
        return False
    tested = (column for test in block.filters for column in test.find_all(exp.Column))
    names = (" ".join(words(column.name)) for column in tested if column.table == listed.table)
    return any(asks(context, f"with (?:\\w+ )*average {name}") for name in names)


CHECK = Check(KIND, find, needs_question=True)
