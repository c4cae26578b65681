"""A window takes other rows than the question asks for.

A moving figure over N periods reaches N rows back, which makes N + 1. Or a running total "for each"
of something has no `PARTITION BY`. A doubt.

Bad:
    -- Question: A two-day moving average of account 1's change
    select avg(balance_change) over (order by balance_date rows 2 preceding) as mean
    from balances where account_id = 1

Good:
    -- Question: A two-day moving average of account 1's change
    select avg(balance_change) over (order by balance_date rows 1 preceding) as mean
    from balances where account_id = 1
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import is_own_key
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block

KIND = Kind("wrong_window")
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_WITH_THIS_ONE = r"(?:and|plus) (?:the|its) (?:\w+ ){0,3}(?:previous|preceding|prior|before)"


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for window in find_all_in_scope(block.select, exp.Window):
            if isinstance(window.this, exp.Sum | exp.Avg | exp.Count) and window.args.get("order"):
                yield from _one_too_many(context, block, window)
                yield from _not_partitioned(context, block, window)


def _one_too_many(
    context: CheckContext, block: Block, window: exp.Window
) -> Iterator[PossibleFinding]:
    spec = window.args.get("spec")
    if not spec or spec.text("kind").lower() != "rows" or not spec.text("start").isdigit():
        return
    back = int(spec.text("start"))
    if spec.text("end").lower() not in ("", "current row") or asks(context, _WITH_THIS_ONE):
        return
    if back and _asks_for_span(context, back) and not _asks_for_span(context, back + 1):
        name = block.label(window.this, tables=False)
        message = f"{name} takes {back + 1} rows: this one and {back} before it."
        finding = Finding(KIND, message, f"For {back} rows, write {back - 1} PRECEDING.", name)
        correction = replacing(block, spec.args["start"], exp.Literal.number(back - 1))
        yield PossibleFinding(finding, correction=correction, node=window)


def _asks_for_span(context: CheckContext, size: int) -> bool:
    number = "|".join([str(size), *_NUMBERS.split()[size : size + 1]])
    return asks(context, f"(?:{number}) (?:day|week|month|quarter|year|period|row)s?")


def _not_partitioned(
    context: CheckContext, block: Block, window: exp.Window
) -> Iterator[PossibleFinding]:
    if window.args.get("partition_by") or not asks(context, "running|cumulative|moving|rolling"):
        return
    if asks(context, "overall|across|all|whole|pareto|share|percent\\w*"):
        return
    for column in _things(block):
        noun = " ".join(words(column.name.removesuffix("_id")))
        is_sorted_by = column in window.args["order"].find_all(exp.Column)
        if asks(context, f"(?:for each|for every|per|within each) {noun}") and not is_sorted_by:
            name = block.label(window.this, tables=False)
            message = f"{name} runs on from one {noun} into the next."
            finding = Finding(KIND, message, f"Add PARTITION BY {column.name}.", name)
            parted = window.copy()
            parted.set("partition_by", [column.copy()])
            yield PossibleFinding(finding, correction=replacing(block, window, parted), node=window)


def _things(block: Block) -> Iterator[exp.Column]:
    """The columns that several of the block's rows may share, other than dates."""
    if block.groups is not None:
        groups = block.groups if len(block.groups) > 1 else []
        texts = (g for g in groups if not g.is_type(*exp.DataType.TEMPORAL_TYPES))
        yield from (group for group in texts if isinstance(group, exp.Column))
        return
    for alias, source in block.sources.items():
        names = [c.name.lower() for c in source.columns] if isinstance(source, Table) else []
        for name in source.outputs if isinstance(source, Block) else names:
            if name.endswith("_id") and not is_own_key(block, alias, name):
                yield exp.column(name, alias)


CHECK = Check(KIND, find, needs_question=True)
