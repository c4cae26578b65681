"""Distinct counts are added up, so a value that is in several groups is counted several times.

A doubt. Quiet for a sum that is then divided, and where the question asks to add them up or speaks
of "customer-months".

Bad:
    with t as (select status, count(distinct customer_id) as n from orders group by status)
    select sum(n) as buyers from t

Good:
    select count(distinct customer_id) as buyers from orders
"""

from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.asked import is_meant
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, over
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, has_aggregate

KIND = Kind("distinct_counts_summed")
_ADDING_IS_MEANT = (
    r"sum(?:med)?|add(?:ed|ing)?|pairs?|combinations?|once (?:for|per|in)|"
    r"(?:user|customer|client|member|person|active|\w+er) (?:day|week|month|year)s"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for call in block.aggregates if len(block.sources) == 1 and not block.filters else ():
            if not (isinstance(call, exp.Sum) and isinstance(call.this, exp.Column)):
                continue
            inner = block.sources.get(call.this.table)
            if not isinstance(inner, Block) or not inner.groups or inner.has_subtotals:
                continue
            count = inner.outputs.get(call.this.name)
            if not (isinstance(count, exp.Count) and isinstance(count.this, exp.Distinct)):
                continue
            is_cut = any(map(inner.select.args.get, ("having", "qualify", "limit")))
            if is_cut or call.find_ancestor(exp.Div) or is_meant(context, call, _ADDING_IS_MEANT):
                continue
            names = [c.name for group in block.groups or () for c in group.find_all(exp.Column)]
            kept = [inner.outputs[name] for name in names if name in inner.outputs]
            if not any(map(has_aggregate, kept)):
                yield _possible_finding(inner, count.this.expressions[0], kept, call)


def _possible_finding(
    inner: Block, value: exp.Expr, kept: list[exp.Expr], call: exp.Expr
) -> PossibleFinding:
    name = inner.label(value)
    finding = Finding(
        KIND,
        f"Distinct counts of {name} are added up, though some values are in several of them.",
        "Count the distinct values once, over all the rows.",
        name,
    )
    builder = ProbeBuilder(inner)
    builder.rows([value, *kept, *(inner.groups or ())], [exp.paren(value).is_(exp.null()).not_()])
    keys = [f"v{place}" for place in range(len(kept) + 1)]

    def shared(rows: exp.Select) -> exp.Select:
        return count_up_to(over(rows.distinct(), "1 as hit").group_by(*keys).having("count(*) > 1"))

    return PossibleFinding(finding, (builder.sql(shared),), node=call)


CHECK = Check(KIND, find)
