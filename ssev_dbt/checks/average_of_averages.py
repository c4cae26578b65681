"""Averages or ratios are averaged, so a small group weighs as much as a large one.

It covers what the query works out itself, and a stored rate that the data shows to be one column
divided by another. A doubt. Quiet where the question or the output's name asks for a simple mean,
or for the average over those very groups.

Bad:
    select avg(mean) as mean from (select avg(amount) as mean from orders group by customer_id) t

Good:
    select avg(amount) as mean from orders
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations

from sqlglot import exp

from ssev_dbt.checks.asked import asks, has_words, is_meant
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import Definition, definitions
from ssev_dbt.checks.probes import ProbeBuilder, carry_to, editing
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import singular, words
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import quote, quote_short

KIND = Kind("average_of_averages")
_MEAN = r"(?:averages?|avg|means?)"
_SIMPLE = rf"unweighted|simple|plain|equal\w*|same weight|typical|{_MEAN} (?:of|.* {_MEAN})"
_OVERALL = r"overall|in total|all|whole|wide|blended|combined|weighted"
_RATIO = r"rate|ratio|pct|percent\w*|share|margin|avg|average|mean|per|ctr|cvr|aov"
_MOST_COLUMNS = 8  # of a table, that are tried as the parts of a stored ratio
_ROUNDING = 0.006


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for call in block.aggregates:
            if not isinstance(call, exp.Avg) or is_meant(context, call, _SIMPLE):
                continue
            found = definitions(context, block, _unscaled(call.this))
            if len(found) == 1:
                yield from _weighted(context, block, call, found[0])


def _weighted(
    context: CheckContext, block: Block, call: exp.Avg, inner: Definition
) -> Iterator[PossibleFinding]:
    value = _unscaled(inner.value)
    stored = inner.block.origin(value)
    is_grouped = bool(inner.steps and inner.block.groups)
    if not asks(context, _OVERALL):
        if is_grouped and _names_groups(context, inner.block):
            return
        # "The average discount rate" is the mean of each row's own rate.
        if not is_grouped and (not context.question or asks(context, _MEAN)):
            return
    if stored and has_words(stored[1].name, _RATIO):
        yield from _stored_ratio(context, block, call, inner, *stored)
    elif isinstance(value, exp.Avg) and is_grouped:
        yield _possible_finding(block, call, inner, exp.Count(this=value.this.copy()), "averages")
    elif isinstance(value, exp.Div | exp.SafeDivide) and not value.find(exp.Window, exp.Query):
        yield _possible_finding(block, call, inner, value.expression, "ratios")


def _unscaled(value: exp.Expr) -> exp.Expr:
    """Without casts, rounding and constant factors."""
    while True:
        if isinstance(value, exp.Paren | exp.Cast | exp.Round):
            value = value.this
        elif isinstance(value, exp.Mul | exp.Div) and _is_constant(value.right):
            value = value.left
        elif isinstance(value, exp.Mul) and _is_constant(value.left):
            value = value.right
        else:
            return value


def _is_constant(value: exp.Expr) -> bool:
    return not value.find(exp.Column, exp.AggFunc)


def _names_groups(context: CheckContext, inner: Block) -> bool:
    """Whether the question speaks of the groups that are averaged, as "monthly" or "per store"."""
    named = {word for group in inner.groups or () for word in words(inner.label(group, False))}
    asked = {
        singular(word.replace("daily", "day").removesuffix("ly"))
        for word in words(context.question)
    }
    return asks(context, _MEAN) and bool(asked & (named - {"id", "at", "on", "as", "from"}))


def _stored_ratio(
    context: CheckContext,
    block: Block,
    call: exp.Avg,
    inner: Definition,
    table: Table,
    ratio: Column,
) -> Iterator[PossibleFinding]:
    """One for each column that may be its divisor. They share one probe."""
    dialect = context.query.dialect
    numbers = [
        column
        for column in table.columns
        if kind_of(column.type) == "number" and column != ratio and not has_words(column.name, "id")
    ]
    numbers.sort(key=lambda column: not has_words(ratio.description, " ".join(words(column.name))))
    pairs = list(permutations(numbers[:_MOST_COLUMNS], 2))
    own, counts = quote(ratio.name, dialect), []
    for top, bottom in pairs:
        exact = f"1.0 * {quote(top.name, dialect)} / nullif({quote(bottom.name, dialect)}, 0)"
        fits = f"abs({own} - {exact}) < {_ROUNDING} or abs({own} / 100.0 - {exact}) < {_ROUNDING}"
        counts.append(f"count(case when {fits} then 1 end)")
    rows = f"select * from {quote_short(table.name, dialect)} where {own} <> 0 limit 1000"
    probe = f"select count(*), {', '.join(counts)} from ({rows}) as probed"
    for divisor in dict.fromkeys(bottom for _, bottom in pairs):
        weight = exp.column(divisor.name.lower(), next(inner.value.find_all(exp.Column)).table)
        possible = _possible_finding(block, call, inner, weight, "ratios")
        places = [place + 1 for place, pair in enumerate(pairs) if pair[1] == divisor]
        verdict = partial(_divisor_verdict, possible.finding, places)
        yield PossibleFinding(
            possible.finding, (probe,), verdict, correction=possible.correction, node=call
        )


def _divisor_verdict(finding: Finding, places: list[int], counts: Sequence[int]) -> Finding | None:
    return finding if counts[0] and any(counts[place] == counts[0] for place in places) else None


def _possible_finding(
    block: Block, call: exp.Avg, inner: Definition, weight: exp.Expr, what: str
) -> PossibleFinding:
    def weigh(builder: ProbeBuilder) -> None:
        by = exp.paren(carry_to(builder, inner, weight, "weight"))
        known = exp.case().when(exp.paren(call.this).is_(exp.null()).not_(), by)
        total = exp.Sum(this=exp.paren(call.this) * exp.Literal.number("1.0") * by)
        sums: list[exp.Expr] = [total, exp.Sum(this=known)]
        target: exp.Expr = call
        if isinstance(call.parent, exp.Filter):
            target = call.parent
            sums = [exp.Filter(this=each, expression=target.expression.copy()) for each in sums]
        divisor = exp.Nullif(this=sums[1], expression=exp.Literal.number(0))
        builder.copy_of(target).replace(
            exp.paren(exp.Div(this=sums[0], expression=divisor, typed=True))
        )

    text = block.label(call, tables=False)
    finding = Finding(
        KIND,
        f"{text} averages {what}, so each weighs the same, whatever its size.",
        f"Divide one total by the other, or weigh each by {inner.block.label(weight, False)}.",
        text,
    )
    return PossibleFinding(finding, correction=editing(block, weigh), node=call)


CHECK = Check(KIND, find)
