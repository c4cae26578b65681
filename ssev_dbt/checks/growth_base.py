"""A change is divided by the later figure, where growth is measured from the earlier one.

The figures are known by `LAG`, or by the years or dates that they are taken for. A doubt. Quiet
unless the question or the column's name speaks of growth or change.

Bad:
    select 1.0 * (fee - lag(fee) over (order by id)) / fee as growth from invoices
    where currency = 'EUR'

Good:
    select 1.0 * (fee - lag(fee) over (order by id)) / lag(fee) over (order by id) as growth
    from invoices where currency = 'EUR'
"""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks, is_meant
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import definitions
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("growth_base")
_GROWTH = (
    r"grow\w*|grew|change[ds]?|increase[ds]?|rise|rose|yoy|mom|wachstum|croissance|crecimiento"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asks(context, "(?:share|percentage|percent|fraction) of"):
        return
    for block in context.blocks:
        for ratio in find_all_in_scope(block.select, exp.Div, exp.SafeDivide):
            change, base = ratio.this.find(exp.Sub), _bare(ratio.expression)
            if not change or _bare(change.left) != base or not is_meant(context, ratio, _GROWTH):
                continue
            if _is_later(context, block, base, _bare(change.right)):
                name = block.label(base, tables=False)
                message = f"The change is divided by {name}, which is the later figure."
                finding = Finding(KIND, message, "Divide by the earlier figure.", name)
                earlier = exp.Nullif(this=change.right.copy(), expression=exp.Literal.number(0))
                correction = replacing(block, base, earlier)
                yield PossibleFinding(finding, correction=correction, node=ratio)


def _bare(value: exp.Expr) -> exp.Expr:
    while isinstance(value, exp.Paren | exp.Cast | exp.Nullif):
        value = value.this
    return value


def _is_later(context: CheckContext, block: Block, one: exp.Expr, other: exp.Expr) -> bool:
    ours, theirs = (definitions(context, block, each)[0].value for each in (one, other))
    if theirs.find(exp.Lag):
        order = theirs.find(exp.Ordered)
        return not ours.find(exp.Lag) and not (order and order.args.get("desc"))
    starts = [
        min((c.name for c in v.find_all(exp.Literal) if re.match(r"20\d\d\b", c.name)), default="")
        for v in (ours, theirs)
    ]
    return all(starts) and starts[0] > starts[1]


CHECK = Check(KIND, find)
