"""A table is joined to itself with `<>` to make pairs, so each pair comes in both orders.

A doubt. Quiet where the question says "ordered" or "both ways", where a count is halved, and where
the two sides are tested differently.

Bad:
    -- Question: How many pairs of customers live in one city?
    select count(*) as n from customers a join customers b on a.city = b.city and a.id <> b.id

Good:
    -- Question: How many pairs of customers live in one city?
    select count(*) as n from customers a join customers b on a.city = b.city and a.id < b.id
"""

from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("pairs_twice")
_PAIRS = r"pairs?|paare?n?|paires?|parejas?"
_BOTH_ORDERS = r"ordered pairs?|(?:both|either|each) (?:way|order|direction)s?|twice"


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if not asks(context, _PAIRS) or asks(context, _BOTH_ORDERS):
        return
    if context.query.tree.find(exp.Div, exp.IntDiv, exp.Least, exp.Greatest):
        return
    for block in context.blocks:
        for test in block.conditions:
            if not isinstance(test, exp.NEQ) or len(sides := block.aliases(test)) != 2:
                continue
            origin = block.origin(test.left)
            if origin and origin == block.origin(test.right) and _is_symmetric(block, *sides):
                name = block.label(test.left)
                message = f"The test of {name} with <> keeps each pair in both orders."
                finding = Finding(KIND, message, "Compare with < instead.", name)
                once = exp.LT(this=test.left.copy(), expression=test.right.copy())
                yield PossibleFinding(finding, correction=replacing(block, test, once), node=test)


def _is_symmetric(block: Block, one: str, other: str) -> bool:
    """Whether the conditions say the same of both sides, and none puts them in an order."""
    tests: dict[str, set[str]] = {one: set(), other: set()}
    for test in block.conditions:
        aliases = block.aliases(test)
        if aliases == {one, other} and not isinstance(test, exp.EQ | exp.NEQ):
            return False
        for alias in aliases & tests.keys():
            tests[alias].add(block.label(test))
    return tests[one] == tests[other]


CHECK = Check(KIND, find, needs_question=True)
