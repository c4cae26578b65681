"""A window takes other rows than the question asks for.

A moving figure over N periods reaches N rows back, which makes N + 1. Or a running total, a `LAG`
or a share "for each" of something has no `PARTITION BY`. Or `ROW_NUMBER` drops the ties that the
question keeps, or `RANK` keeps them where it asks for one row. Or a filter drops the period that
the question compares the first one with, before `LAG` can read it. A doubt.

Bad:
    -- Question: A two-day moving average of account 1's change
    select avg(balance_change) over (order by balance_date rows 2 preceding) as mean
    from balances where account_id = 1

Good:
    -- Question: A two-day moving average of account 1's change
    select avg(balance_change) over (order by balance_date rows 1 preceding) as mean
    from balances where account_id = 1
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks, output_name
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import downstream, is_own_key, table_reads
from ssev_dbt.checks.periods import DAY, Coverage, date_ranges
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity, words
from ssev_dbt.sql.blocks import Block

KIND = Kind("wrong_window")
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_WITH_THIS_ONE = r"(?:and|plus) (?:the|its) (?:\w+ ){0,3}(?:previous|preceding|prior|before)"
_AGAINST = r"against|versus|vs|compared? (?:with|to)|relative to"
_KEEPS_TIES = (
    r"(?:includ|keep|allow)\w* (?:\w+ ){0,2}(?:ties|tied)|with ties"
    r"|ties (?:included|kept|too|share)"
    r"|(?:all|every\w*)(?: \w+){0,3} (?:tied?|(?:that|who|which) share the \w+st)"
    r"|tied?(?: \w+){0,3} (?:all|both)|joint (?:\w+st|top)"
)
_BREAKS_TIES = (
    r"(?:exactly|only|just) one|one row (?:per|for)|a single row|de ?dup\w*|break\w* ties"
    r"|ties (?:are )?broken|tie ?break\w*"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for window in find_all_in_scope(block.select, exp.Window):
            if isinstance(window.this, exp.Sum | exp.Avg | exp.Count):
                yield from _one_too_many(context, block, window)
            if not (window.args.get("partition_by") or window.alias):
                yield from _not_partitioned(context, block, window)
            if isinstance(window.this, exp.Lag):
                yield from _cut_off(context, block, window)
            yield from _wrong_on_ties(context, block, window)


def _one_too_many(
    context: CheckContext, block: Block, window: exp.Window
) -> Iterator[PossibleFinding]:
    spec = window.args.get("spec")
    if not spec or spec.text("kind").lower() != "rows" or not spec.text("start").isdigit():
        return
    back = int(spec.text("start"))
    if spec.text("end").lower() not in ("", "current row") or not back:
        return
    if asks(context, _WITH_THIS_ONE):
        is_long = _asks_for_earlier(context, back - 1) and not _asks_for_earlier(context, back)
    else:
        is_long = _asks_for_span(context, back)
    if is_long and not _asks_for_span(context, back + 1):
        name = block.label(window.this, tables=False)
        message = f"{name} takes {back + 1} rows: this one and {back} before it."
        finding = Finding(KIND, message, f"For {back} rows, write {back - 1} PRECEDING.", name)
        correction = replacing(block, spec.args["start"], exp.Literal.number(back - 1))
        yield PossibleFinding(finding, correction=correction, node=window)


def _spellings(number: int) -> str:
    return "|".join([str(number), *_NUMBERS.split()[number : number + 1]])


def _asks_for_span(context: CheckContext, size: int) -> bool:
    return asks(context, f"(?:{_spellings(size)}) (?:day|week|month|quarter|year|period|row)s?")


def _asks_for_earlier(context: CheckContext, count: int) -> bool:
    """As "this month and the two before" does for two."""
    before = "(?:previous |preceding |prior )?"
    return asks(context, f"(?:and|plus) (?:the|its) {before}(?:{_spellings(count)})")


def _cut_off(context: CheckContext, block: Block, window: exp.Window) -> Iterator[PossibleFinding]:
    """The question compares with the period before the first, and a filter has dropped that."""
    if len(list(table_reads(context.blocks))) > len(context.query.tables):
        return  # another read may fetch it
    for inner in (each for each in context.blocks if block in downstream(each, context.blocks)):
        for kept in date_ranges(context, inner, inner.filters):
            if not (kept.first and kept.is_exact and kept.first.day == 1):
                continue
            before = kept.first - DAY
            year = f"|{before.year}" if before.year < kept.first.year else ""
            if asks(context, f"(?:{_AGAINST}) (?:{before:%B}{year})".lower()):
                name = block.label(window.this, tables=False)
                message = f"{kept.label} is filtered first, so {name} can't reach {before:%B %Y}."
                finding = Finding(KIND, message, "Filter on the period after LAG.", name)
                probe = Coverage.probe(kept.table, kept.column, block.query.dialect)
                verdict = partial(_if_reached, finding, before)
                yield PossibleFinding(finding, (probe,), verdict, node=window)


def _if_reached(finding: Finding, day: date, counts: Sequence[int]) -> Finding | None:
    return finding if Coverage.read(counts).first <= day else None


def _not_partitioned(
    context: CheckContext, block: Block, window: exp.Window
) -> Iterator[PossibleFinding]:
    wording = _wording_for_each(context, block, window)
    for column in _things(block) if wording else ():
        noun = " ".join(words(column.name.removesuffix("_id")))
        if asks(context, wording.replace("{0}", re.escape(noun))) and not _is_looked_at(
            column, window
        ):
            name = block.label(window.this, tables=False)
            message = f"{name} takes in the rows of more than one {noun}."
            finding = Finding(KIND, message, f"Add PARTITION BY {column.name}.", name)
            parted = window.copy()
            parted.set("partition_by", [column.copy()])
            yield PossibleFinding(finding, correction=replacing(block, window, parted), node=window)


def _wording_for_each(context: CheckContext, block: Block, window: exp.Window) -> str:
    """How a question says that this window is for each `{0}`. Empty if it may be for all."""
    if asks(context, "overall|across|all|whole|pareto|grand|any"):
        return ""
    if isinstance(window.this, exp.Lag | exp.Lead):
        # In "for each customer order" the noun only describes the next one.
        rows = "|".join(re.escape(entity(t.name).split()[-1]) for t in context.query.tables)
        each = "for each|for every|per|within each|same"
        return rf"(?:{each}) {{0}}(?! (?:{rows})\b)|(?:each|that|the) {{0}} s"
    if not isinstance(window.this, exp.Sum | exp.Avg | exp.Count):
        return ""
    if not window.args.get("order"):
        is_share = block.groups and window.find_ancestor(exp.Div, exp.SafeDivide)
        return "within (?:each|its|their) {0}|of (?:each|its|that|their) {0} s" if is_share else ""
    is_running = asks(context, "running|cumulative|moving|rolling")
    is_running &= not asks(context, r"share|percent\w*")
    return "(?:for each|for every|per|within each) {0}" if is_running else ""


def _is_looked_at(column: exp.Column, window: exp.Window) -> bool:
    """Whether the query means to go from one thing to the next, or tests where it does."""
    if isinstance(window.this, exp.Lag | exp.Lead) and (select := window.parent_select):
        return any(call.this == column for call in find_all_in_scope(select, exp.Lag, exp.Lead))
    return column in window.find_all(exp.Column)


def _wrong_on_ties(
    context: CheckContext, block: Block, window: exp.Window
) -> Iterator[PossibleFinding]:
    order, keeps = window.args.get("order"), asks(context, _KEEPS_TIES)
    if not order or keeps == asks(context, _BREAKS_TIES) or _count_rankings(context) > 1:
        return
    name = block.label(order.expressions[0].this, tables=False)
    meant = window.copy()
    if keeps and isinstance(window.this, exp.RowNumber):
        finding = Finding(KIND, f"ROW_NUMBER parts the rows that tie on {name}.", "Use RANK.", name)
        meant.set("this", exp.Rank())
    elif not keeps and isinstance(window.this, exp.Rank | exp.DenseRank):
        message = f"Rows that tie on {name} share a rank, so several are kept."
        finding = Finding(KIND, message, "Use ROW_NUMBER.", name)
        meant.set("this", exp.RowNumber())
        if not (window.args.get("partition_by") and _is_filtered_on(context, block, window)):
            return
    else:
        return
    yield PossibleFinding(finding, correction=replacing(block, window, meant), node=window)


def _count_rankings(context: CheckContext) -> int:
    return len(list(context.query.tree.find_all(exp.RowNumber, exp.Rank, exp.DenseRank)))


def _is_filtered_on(context: CheckContext, block: Block, window: exp.Window) -> bool:
    tested = (c.name for each in downstream(block, context.blocks) for c in _tested(each))
    return bool(window.find_ancestor(exp.Qualify)) or output_name(window) in tested


def _tested(block: Block) -> Iterator[exp.Column]:
    for clause in filter(None, (*block.conditions, block.select.args.get("qualify"))):
        yield from clause.find_all(exp.Column)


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
