"""Amounts in several currencies, or quantities in several units, are added, averaged or ranked.

The table has a column that names each row's currency or unit, and one group of rows holds more
than one. An error where the amount's docs say that it is in that currency, and otherwise a doubt.
Quiet for an amount whose name or docs give one currency, and for one that is converted by a rate.

Bad:
    select sum(fee) as fees from invoices

Good:
    select currency, sum(fee) as fees from invoices group by 1
"""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import CURRENCIES, asks, has_words
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import Trace, final_blocks, traces
from ssev_dbt.checks.probes import (
    ProbeBuilder,
    carry,
    editing,
    if_several,
    most_values_probe,
    several_values_probe,
)
from ssev_dbt.core.catalog import Column
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block, FixedValues, window_of
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.column_roles import columns_with_role, role_of
from ssev_dbt.sql.dialects import quote, quote_short

KIND = Kind("mixed_units")
_MONEY = (
    r"amount|amt|price|cost|revenue|sales|total|subtotal|value|fees?|tax|balance|spend|net|gross|"
    r"paid|salary"
)
_QUANTITY = r"quantity|qty|weight|volume|length|size"
_NOT_AN_AMOUNT = r"count|number|num|rate|pct|percent|id|days|orders|items"
_CONVERTED = r"converted|(?:base|home|reporting|functional) currency"
_AS_THEY_ARE = (
    r"(?:regardless of|ignoring|whatever) (?:the |their )?(?:currency|unit)|unconverted|"
    r"face value|nominal"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asks(context, _AS_THEY_ARE):
        return
    for block in context.blocks:
        for call in find_all_in_scope(block.select, exp.Sum, exp.Avg, exp.Median, exp.Max):
            if not (call.this.find(exp.AggFunc, exp.Distinct) or call.expressions):
                yield from _possible_finding(context, block, call, call.this)
        order = block.select.args.get("order")
        if order and block.groups is None and block.select.args.get("limit"):
            key = block.selected(order.expressions[0].this)
            yield from _possible_finding(context, block, None, key)


def _possible_finding(
    context: CheckContext, block: Block, call: exp.Expr | None, value: exp.Expr
) -> Iterator[PossibleFinding]:
    """With no call, the value ranks the block's rows."""
    every = list(traces(context, block, value))
    amounts = [(trace, unit) for trace in every if (unit := _unit_column(trace))]
    if not amounts or _is_converted(every, amounts):
        return
    trace, unit = amounts[0]
    is_plain = len(trace.steps) == 1 and not (call and window_of(call))
    if is_plain and FixedValues(block, block.groups or ()).fixes(trace.beside(unit)):
        return
    if len(context.blocks) > 1 and _holds_one_unit(context, amounts):
        return

    def carried(builder: ProbeBuilder) -> exp.Expr:
        # Each branch of a union adds its own, under the one name.
        names = [carry(builder, t.steps, t.beside(u), "unit_of_row") for t, u in amounts]
        return names[0]

    def group_by_unit(builder: ProbeBuilder) -> None:
        column = carried(builder)
        builder.select.select(column.copy(), copy=False)
        if not builder.select.args.get("group", exp.Group()).args.get("all"):
            builder.select.group_by(column, copy=False)

    builder = ProbeBuilder(block)
    probe = (
        several_values_probe(builder, call, carried(builder))
        if call
        else most_values_probe(builder, carried(builder), ())
    )
    is_money = role_of(unit) == "currency"
    finding = Finding(
        KIND,
        f"Values of {trace.label} in different {'currencies' if is_money else 'units'} are "
        f"{'taken together' if call else 'ranked as if alike'}.",
        f"Convert them to one first, or group by or filter on {unit.name.lower()}.",
        trace.label,
        level="error" if is_money and has_words(trace.column.description, "currency") else "doubt",
    )
    can_group = call and not window_of(call) and final_blocks(context) == [block]
    yield PossibleFinding(
        finding,
        (probe,),
        partial(if_several, finding),
        correction=editing(block, group_by_unit) if can_group else None,
        stands_if_equal=True,
        node=call or value,
    )


def _holds_one_unit(context: CheckContext, amounts: list[tuple[Trace, Column]]) -> bool:
    """One scan of the table then spares a probe through the CTEs for each amount."""
    table, unit, dialect = amounts[0][0].table, amounts[0][1], context.query.dialect
    is_one_column = all((trace.table.id, other) == (table.id, unit) for trace, other in amounts)
    if not (context.confirm and is_one_column) or table.required_filter:
        return False
    name, several = quote_short(table.name, dialect), Finding(KIND, "")
    probe = f"select count(distinct {name}.{quote(unit.name, dialect)}) from {name}"
    possible = PossibleFinding(several, (probe,), partial(if_several, several))
    return context.confirm(possible) is None


def _unit_column(trace: Trace) -> Column | None:
    """The column of the same row that says what an amount is in."""
    amount = trace.column
    if kind_of(amount.type) != "number":
        return None
    if has_words(amount.name, _NOT_AN_AMOUNT) or any(
        isinstance(n, exp.Count) for n in trace.operations
    ):
        return None
    if has_words(amount.name, _QUANTITY):
        units = columns_with_role(trace.table, "unit")
    elif role_of(amount) == "cents" or has_words(amount.name, _MONEY):
        is_fixed = has_words(amount.name, f"{CURRENCIES}|base|converted|reporting")
        is_fixed |= has_words(amount.description, rf"{_CONVERTED}|in (?:us )?(?:{CURRENCIES})")
        units = [] if is_fixed else columns_with_role(trace.table, "currency")
    else:
        return None
    # Of `currency` and `customer_currency`, `customer_amount` goes with the second.
    own = set(words(amount.name)) | {"currency", "code"}
    return min(units, key=lambda u: (len(set(words(u.name)) - own), -len(u.name)), default=None)


def _is_converted(every: list[Trace], amounts: list[tuple[Trace, Column]]) -> bool:
    """By a rate, by a CASE on the unit, or by dividing one amount by another."""
    if any(
        has_words(trace.column.name, r"rates?|fx|factor|exchange|conversion") for trace in every
    ):
        return True
    for trace, unit in amounts:
        for node in trace.operations:
            if isinstance(node, exp.Anonymous):
                return True
            read = (column.name for column in node.find_all(exp.Column))
            if isinstance(node, exp.Mul | exp.Div | exp.Case) and unit.name.lower() in read:
                return True
            if isinstance(node, exp.Mul | exp.Div) and node.find(exp.Query):
                return True
            if isinstance(node, exp.Div) and any(
                trace.steps[-1].column is c for c in node.right.walk()
            ):
                return True
    tables = {trace.table.id for trace, _ in amounts}
    return any(t.table.id not in tables and columns_with_role(t.table, "currency") for t in every)


CHECK = Check(KIND, find)
