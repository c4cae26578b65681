"""An amount in cents is given, compared or added as if it were in whole units.

A column holds cents if its name or its docs say so. An error where the output's name gives a
currency, or where cents meet whole units in a sum or a ratio. A doubt where the question expects
money, or compares the column with its own figure in whole units. Quiet for a ratio of cents, and
where the question or the output's name says cents.

Bad:
    select sum(amount_cents) as total_eur from invoices where currency = 'EUR'

Good:
    select sum(amount_cents) / 100.0 as total_eur from invoices where currency = 'EUR'
"""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import CURRENCIES, asks, has_words
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import Trace, final_blocks, inside_subquery, traces, value_columns
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.catalog import Column
from ssev_dbt.core.findings import Finding, Kind, Level
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.column_roles import columns_with_role, role_of

KIND = Kind("cents_as_units")
_CENTS = r"cents?|pence|penn(?:y|ies)|öre|minor|hundredths|centimes|c[eé]ntimos|centavos|raw"
_AMOUNT = r"amount|price|fee|cost|revenue|paid|refund|discount|tax"
_COMPARISONS = (exp.GT, exp.GTE, exp.LT, exp.LTE)
_NUMBER = r"\d(?:[\d,.]*\d)?"
_MONEY = re.compile(
    rf"[$€£] ?({_NUMBER})|({_NUMBER}) ?(?:[$€£]|(?:{CURRENCIES})\b)|\b(?:{CURRENCIES}) ({_NUMBER})"
)
# What leaves an amount in its unit.
_KEEPING = (
    *(exp.Column, exp.Paren, exp.Cast, exp.Round, exp.Abs, exp.Neg, exp.Add, exp.Sub, exp.Coalesce),
    *(exp.Case, exp.If, exp.Nullif, exp.Filter, exp.Window, exp.Sum, exp.Avg, exp.Min, exp.Max),
    *(exp.Median, exp.Lag, exp.Lead, exp.Mul, exp.Div),
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if not any(columns_with_role(table, "cents") for table in context.query.tables):
        return
    for block in context.blocks:
        yield from _added_to_units(context, block)
        if not asks(context, _CENTS):
            yield from _compared_with_units(context, block)
    for block in final_blocks(context) if not asks(context, _CENTS) else ():
        for name, value in block.outputs.items():
            if has_words(name, _CENTS) or not (trace := _in_cents(context, block, value)):
                continue
            if has_words(name, CURRENCIES) and name != trace.column.name.lower():
                yield _possible_finding(block, value, trace, f"is given as {name}", "error")
            elif asks(context, CURRENCIES) or (context.question and block.groups is not None):
                yield _possible_finding(block, value, trace, "is not converted", "doubt")


def _added_to_units(context: CheckContext, block: Block) -> Iterator[PossibleFinding]:
    for node in find_all_in_scope(block.select, exp.Add, exp.Sub, exp.Div, *_COMPARISONS):
        if isinstance(node, exp.Div) and not _is_bare_ratio(context, block, node):
            continue
        for one, other in ((node.this, node.expression), (node.expression, node.this)):
            if not (trace := _in_cents(context, block, one)):
                continue
            for whole in traces(context, *inside_subquery(context, block, other)):
                is_scaled = any(isinstance(each, exp.Mul) for each in whole.operations)
                if _is_in_whole_units(whole.column) and not is_scaled:
                    how = f"is set against {whole.label}, which is in whole units"
                    yield _possible_finding(block, one, trace, how, "error")


def _is_in_whole_units(column: Column) -> bool:
    """By its name, or by its docs. Those must be of an amount, since pounds are a weight too."""
    docs = column.description if has_words(column.name, _AMOUNT) else ""
    is_named = has_words(column.name, CURRENCIES)
    return not role_of(column) and (
        is_named or (has_words(docs, CURRENCIES) and not has_words(docs, _CENTS))
    )


def _is_bare_ratio(context: CheckContext, block: Block, ratio: exp.Div) -> bool:
    """Whether it divides two amounts for the result, with no factor that may convert one."""
    outer = ratio.find_ancestor(exp.Mul, exp.Div, exp.Select)
    sides = (traces(context, *inside_subquery(context, block, s)) for s in ratio.iter_expressions())
    names = [trace.column.name for side in sides for trace in side]
    is_final = outer is block.select and block in final_blocks(context)
    return is_final and not any(has_words(name, "rate|per|weight") for name in names)


def _compared_with_units(context: CheckContext, block: Block) -> Iterator[PossibleFinding]:
    found = _MONEY.findall(context.question.lower())
    asked = {re.sub(r"[,.](?=\d{3})", "", "".join(groups)) for groups in found}
    for test in find_all_in_scope(
        block.select, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.EQ, exp.Between
    ):
        figures = {part.name for part in test.iter_expressions() if part.is_number}
        if figures and figures <= asked - {"0"} and (trace := _in_cents(context, block, test.this)):
            how = "is compared with a figure in whole units"
            yield _possible_finding(block, test.this, trace, how, "doubt")


def _in_cents(context: CheckContext, block: Block, value: exp.Expr) -> Trace | None:
    """The way to a column in cents, if the value is still in cents."""
    block, value = inside_subquery(context, block, value)
    cents = [trace for trace in traces(context, block, value) if role_of(trace.column) == "cents"]
    for trace in cents:
        operations = trace.operations
        for node in operations:
            if not isinstance(node, _KEEPING):
                return None
            if (
                isinstance(node.parent, exp.Div)
                and node.arg_key == "expression"
                and node is not value
            ):
                return None  # a ratio
            if isinstance(node, exp.Mul | exp.Div) and _may_convert(node):
                return None
    is_ratio = any(
        isinstance(n, exp.Div) and any(value_columns(n.right)) and not n.right.find(exp.Count)
        for t in cents
        for n in t.operations
    )
    return cents[0] if cents and not is_ratio else None


def _may_convert(product: exp.Expr) -> bool:
    for side in product.iter_expressions():
        side = side.unnest()
        if not side.find(exp.Column, exp.Star) and side.name not in ("1", "1.0"):
            return True
        if isinstance(side, exp.Case | exp.Pow | exp.Query):
            return True
    return False


def _possible_finding(
    block: Block, value: exp.Expr, trace: Trace, how: str, level: Level
) -> PossibleFinding:
    message = f"{trace.label} is in cents, and {how}."
    finding = Finding(KIND, message, "Divide it by 100.0.", trace.label, level=level)
    converted = exp.Div(this=exp.paren(value), expression=exp.Literal.number("100.0"), typed=True)
    correction = replacing(block, value, converted)
    return PossibleFinding(finding, correction=correction, declared=level == "error", node=value)


CHECK = Check(KIND, find)
