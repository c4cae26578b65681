"""A text column holds only numbers, and is sorted or compared as text, so '9' comes after '10'.

It covers `ORDER BY`, windows, `MIN`, `MAX` and range filters. An error where it decides which rows
or values are given, and a doubt where it only orders them. Quiet where the question asks for the
order of text, and for merely ordering by an id or a code.

Bad:
    select id from invoices order by weight desc limit 1

Good:
    select id from invoices order by cast(weight as int) desc limit 1
"""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks, has_words
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import traces
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, over, replacing
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, window_of
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import quote, quote_short

KIND = Kind("numbers_as_text")
_WORDS = (
    r"name|title|status|state|type|kind|category|city|country|region|email|description|label|"
    r"currency|channel|segment|method|date|time|at|url|address|phone|zip|postcode|postal"
)
_CODE = r"id|key|code|sku|uuid"
_AS_TEXT = r"alphabetic\w*|lexic\w*|as text|as strings?|text order|dictionary order"
_RANGES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_SAMPLE = 1000  # values that are looked at; the corrected query has to convert them all


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asks(context, _AS_TEXT):
        return
    for block in context.blocks:
        for node in find_all_in_scope(block.select, exp.Ordered, exp.Min, exp.Max, *_RANGES):
            value = block.selected(node.this) if isinstance(node, exp.Ordered) else node.this
            if not isinstance(value, exp.Column) or not (
                stored := _text_column(context, block, value)
            ):
                continue
            if has_words(stored[1].name, _CODE) and not (
                context.question and _decides(block, node)
            ):
                continue
            if possible := _possible_finding(block, node, value, *stored):
                yield possible


def _text_column(
    context: CheckContext, block: Block, value: exp.Expr
) -> tuple[Table, Column] | None:
    trace = next(traces(context, block, value), None)
    if not trace or not all(isinstance(node, exp.Column) for node in trace.operations):
        return None
    column = trace.column
    if kind_of(column.type) != "text" or has_words(column.name, _WORDS):
        return None
    return (trace.table, column) if all(map(_is_number, column.accepted_values)) else None


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?", text))


def _decides(block: Block, node: exp.Expr) -> bool:
    if not isinstance(node, exp.Ordered):
        return True
    is_limited = node.parent is block.select.args.get("order") and block.select.args.get("limit")
    return node.index == 0 and bool(is_limited)


def _possible_finding(
    block: Block, node: exp.Expr, value: exp.Column, table: Table, column: Column
) -> PossibleFinding | None:
    number, corrected = exp.cast(value, "double"), node.copy()
    corrected.set("this", number)
    if isinstance(node, _RANGES):
        for bound in list(corrected.iter_expressions())[1:]:
            if not (isinstance(bound, exp.Literal) and _is_number(bound.name)):
                return None
            bound.replace(exp.Literal.number(bound.name))
    probes = [_numbers_probe(table, column, block.query.dialect)]
    if isinstance(node, exp.Min | exp.Max):
        if node.expressions or window_of(node) or isinstance(node.parent, exp.Filter):
            return None
        probes.append(_other_extreme_probe(block, node))
    if isinstance(node, exp.Ordered) and block.select.args.get("distinct"):
        return None  # it could not be ordered by a value that it doesn't select
    label = f"{table.name}.{column.name}".lower()
    finding = Finding(
        KIND,
        f"{label} holds numbers as text, and is compared as text, so '9' comes after '10'.",
        "Cast it to a number first.",
        label,
        level="error" if _decides(block, node) and not has_words(column.name, _CODE) else "doubt",
    )
    return PossibleFinding(
        finding,
        tuple(probes),
        lambda n: finding if n[0] == n[1] and n[2] > 1 and all(n[3:]) else None,
        correction=replacing(block, node, corrected),
        node=node,
    )


def _numeric(text: exp.Expr) -> exp.Expr:
    """Whether text is digits with at most one point. Not all engines have regular expressions."""
    rest = text.copy()
    for digit in "0123456789":
        rest = exp.func("replace", rest, exp.Literal.string(digit), exp.Literal.string(""))
    return exp.and_(rest.isin(exp.Literal.string(""), exp.Literal.string(".")), rest.neq(text))


def _numbers_probe(table: Table, column: Column, dialect: str) -> str:
    """Counts some values, those that are numbers, and their different lengths."""
    name, value = quote(column.name, dialect), exp.column("v0")
    numeric, length = _numeric(value).sql(dialect), exp.Length(this=value).sql(dialect)
    rows = f"select {name} as v0 from {quote_short(table.name, dialect)} where {name} is not null"
    return (
        f"select count(*), count(case when {numeric} then 1 end), count(distinct {length}) "
        f"from (select distinct v0 from ({rows}) as known limit {_SAMPLE}) as probed"
    )


def _other_extreme_probe(block: Block, call: exp.Expr) -> str:
    """The corrected result is no longer text, so it would differ even where it is the same."""

    def number(text: exp.Expr) -> exp.Expr:
        return exp.case().when(_numeric(text), exp.cast(text, "double"))

    builder = ProbeBuilder(block)
    builder.results([number(call), type(call)(this=number(call.this))])
    return builder.sql(lambda rows: count_up_to(over(rows, "1 as hit").where("v0 <> v1")))


CHECK = Check(KIND, find)
