"""`UNION ALL` joins two selections of one table, and a row that is in both is counted twice.

Or the question counts things, and the query counts a `UNION ALL` of their keys.

A doubt. Quiet where the sides give different columns or labels, as when a row is unpivoted.

Bad:
    select sum(amount) from (
        select amount from orders where status = 'completed'
        union all select amount from orders where amount > 20
    ) as picked

Good:
    select sum(amount) from orders where status = 'completed' or amount > 20
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import combinations

from sqlglot import exp

from ssev_dbt.checks import asked
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import branches, passes_rows_on, readers
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("union_overlap")
_MOST_SIDES = 6
_TWICE = re.compile(r"(?i)\b(?:twice|double|again|once (?:for|per|in) each)\b")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if not context.blocks or _TWICE.search(context.question):
        return
    for union in context.blocks[0].select.root().find_all(exp.Union):
        if isinstance(union.parent, exp.Union) or union.args.get("distinct"):
            continue
        every = branches(union, context.blocks)
        if every and (found := _repeated_keys(context, union, every[0])):
            yield found
            continue
        sides = list(filter(_is_selection, every))[:_MOST_SIDES]
        pairs = [(one, other) for one, other in combinations(sides, 2) if _are_alike(one, other)]
        if pairs:
            name = pairs[0][0].source_name(next(iter(pairs[0][0].sources)))
            finding = Finding(
                KIND,
                f"Rows of {name} that are in several sides of the UNION ALL count several times.",
                "Select them once, with OR.",
                name.lower(),
            )
            correction = editing(sides[0], partial(_leave_out_earlier, pairs))
            yield PossibleFinding(finding, correction=correction, node=pairs[0][1].select)


def _repeated_keys(context: CheckContext, union: exp.Union, first: Block) -> PossibleFinding | None:
    """Where the question counts orders, and the query counts a UNION ALL of their keys."""
    key, *others = first.outputs
    name = key.removesuffix("_id")
    if others or name == key or not asked.counts(context.question, name, gap=0):
        return None
    counts = [
        call
        for reader in readers(first, context.blocks)
        for call in reader.aggregates
        if isinstance(call, exp.Count) and len(reader.sources) == 1 and not reader.groups
    ]
    if not counts or isinstance(counts[0].this, exp.Distinct):
        return None
    message = f"The UNION ALL repeats values of {key}, so each {name} may be counted several times."
    finding = Finding(KIND, message, "Use UNION, or count the distinct keys.", key)
    merged = editing(first, lambda builder: builder.copy_of(union).set("distinct", True))
    return PossibleFinding(finding, correction=merged, node=counts[0])


def _is_selection(side: Block) -> bool:
    is_whole = not any(map(side.select.args.get, ("joins", "limit", "qualify")))
    return len(side.sources) == 1 and passes_rows_on(side) and is_whole and bool(side.filters)


def _are_alike(one: Block, other: Block) -> bool:
    values = [_as_in(other, one, item.unalias()) for item in one.select.selects]
    is_same_source = [*one.sources.values()] == [*other.sources.values()]
    return is_same_source and values == [item.unalias() for item in other.select.selects]


def _as_in(other: Block, own: Block, expression: exp.Expr) -> exp.Expr:
    """An expression of one side, with the alias that the other gives their table."""
    renamed = expression.copy()
    for column in list(renamed.find_all(exp.Column)):
        if column.table in own.sources:
            column.set("table", exp.to_identifier(next(iter(other.sources))))
    return renamed


def _leave_out_earlier(pairs: list[tuple[Block, Block]], builder: ProbeBuilder) -> None:
    for one, other in pairs:
        earlier = _as_in(other, one, exp.and_(*one.filters))
        is_new = exp.case().when(earlier, "1").else_("0").eq(0)  # NOT would drop NULLs
        builder.select_of(other).where(is_new, copy=False)


CHECK = Check(KIND, find)
