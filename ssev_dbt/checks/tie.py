"""The outer `LIMIT` cuts through rows that tie, so chance decides which are kept.

A warning that leaves the confidence as it is. Where ten or more rows all tie, the order ranks
nothing: that is a doubt, and a repair is tried. Quiet for a tie-break in `ORDER BY`, and for tied
rows that look alike.

Bad:
    select product_id from order_items group by 1 order by count(*) limit 1

Good:
    select product_id from order_items group by 1 order by count(*), product_id limit 1
"""

from collections.abc import Iterator, Sequence
from functools import partial

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, over
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, FixedValues, outermost

KIND = Kind("tie")
_LOOKED_PAST = 100  # rows after the limit, so that the engine needn't sort them all
_LEAST_FOR_NO_RANKING = 10  # fewer rows may all tie by chance


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    block, result = outermost(context.blocks), context.result
    if not (block and result and result.row_count):
        return
    clauses = block.select.args
    order, limit = clauses.get("order"), clauses.get("limit")
    if not order or not isinstance(limit, exp.Limit) or limit.args.get("limit_options"):
        return
    if clauses.get("offset") or clauses.get("qualify") or block.has_subtotals:
        return
    if limit.expression.name != str(result.row_count):
        return  # it cut nothing off
    keys = [block.selected(item.this) for item in order.expressions]
    pinned = FixedValues(block, keys)
    if any(key.find(exp.Rand) for key in keys) or all(map(pinned.fixes, block.outputs.values())):
        return  # a draw is meant, or tied rows look alike
    if block.groups is not None and all(map(pinned.fixes, block.groups)):
        return
    measure = ", ".join(block.label(key, tables=False) for key in keys)
    finding = Finding(KIND, f"Rows tie on {measure} at the limit.", "", measure, repairable=False)
    probe = _probe(block, keys, result.row_count)
    yield PossibleFinding(
        finding, (probe,), partial(_verdict, measure, result.row_count), node=order
    )


def _verdict(measure: str, kept: int, counts: Sequence[int]) -> Finding | None:
    seen, placed, last_rank = counts
    if placed <= kept:
        return None
    tied = placed - last_rank + 1
    if tied == seen and seen >= _LEAST_FOR_NO_RANKING and seen < kept + _LOOKED_PAST:
        message = f"All {seen} rows have the same {measure}, so the order ranks nothing."
        return Finding(KIND, message, "Rank by the measure that the question means.", measure)
    how_many = f"{'At least ' if placed == kept + _LOOKED_PAST else ''}{tied} rows"
    message = f"{how_many} tie on {measure}, and the limit keeps {kept - last_rank + 1} by chance."
    return Finding(KIND, message, "", measure, repairable=False, lowers_confidence=False)


def _probe(block: Block, keys: list[exp.Expr], kept: int) -> str:
    """Counts the leading rows, those whose rank is within the limit, and the last such rank."""
    builder = ProbeBuilder(block)
    order = block.select.args["order"].copy()
    for place, item in enumerate(order.expressions):
        item.set("this", exp.column(f"v{place}"))
    builder.results(keys).set("order", order.copy())
    builder.select.set("distinct", block.select.args.get("distinct") and exp.Distinct())
    builder.select.limit(kept + _LOOKED_PAST, copy=False)
    rank = exp.Window(this=exp.Rank(), order=order).as_("place")
    within = f"case when place <= {kept} then place end"
    return builder.sql(
        lambda rows: over(over(rows, rank), "count(*)", f"count({within})", f"max({within})")
    )


CHECK = Check(KIND, find, reads_rows=True)
