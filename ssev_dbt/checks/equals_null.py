"""A value is compared with NULL by `=`, `<>`, `IN` or `CASE x WHEN NULL`, which is never true.

An error.

Bad:
    select count(*) from customers where referrer_id = null

Good:
    select count(*) from customers where referrer_id is null
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.filters import is_negated
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.findings import Finding, Kind

KIND = Kind("equals_null")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for test in find_all_in_scope(block.select, exp.EQ, exp.NEQ, exp.In, exp.Case):
            value = test.expression if isinstance(test.this, exp.Null) else test.this
            if (
                not value
                or not value.find(exp.Column)
                or not (corrected := _corrected(test, value))
            ):
                continue
            name = block.label(value)
            finding = Finding(
                KIND,
                f"{name} is compared with NULL, which is true of no row.",
                "Use IS NULL or IS NOT NULL.",
                name,
                level="error",
            )
            correction = replacing(block, test, corrected)
            yield PossibleFinding(finding, correction=correction, declared=True, node=test)


def _corrected(test: exp.Expr, value: exp.Expr) -> exp.Expr | None:
    """The test as it was meant. None if it compares nothing with NULL."""
    is_null = value.is_(exp.null())
    if isinstance(test, exp.Case):
        if not any(isinstance(when.this, exp.Null) for when in test.args["ifs"]):
            return None
        searched = test.copy()
        searched.set("this", None)
        for when in searched.args["ifs"]:
            when.set("this", is_null if isinstance(when.this, exp.Null) else value.eq(when.this))
        return searched
    if not any(isinstance(part, exp.Null) for part in test.iter_expressions()):
        return None
    if isinstance(test, exp.In):  # NOT IN has a check of its own
        others = [item for item in test.expressions if not isinstance(item, exp.Null)]
        either = exp.or_(value.isin(*others), is_null) if others else is_null
        return None if is_negated(test) else exp.paren(either)
    return is_null.not_() if isinstance(test, exp.NEQ) else is_null


CHECK = Check(KIND, find)
