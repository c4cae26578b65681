"""An inner join drops rows that the question includes: those with a NULL key, or a count of zero.

It takes a sign in the question: "all customers", "including those with none", "the fewest", an
average for each row of the other table, or a list or total that a joined table only labels. Or the
query gives the sign, as `amount - coalesce(refunded, 0)` does of a total that the join brings in.

An error where the question asks for the rows with no match. Otherwise a doubt. Quiet where the
question wants only the rows that have a match, and where a filter picks rows of a table that is
looked up.

Bad:
    -- Question: Count each customer's orders, including those with none
    select c.name, count(*) as n from customers c
    join orders o on o.customer_id = c.id group by c.name

Good:
    -- Question: Count each customer's orders, including those with none
    select c.name, count(o.id) as n from customers c
    left join orders o on o.customer_id = c.id group by c.name
"""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks import asked
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.join_edits import (
    count_matches,
    equal_columns,
    is_inner,
    is_total,
    keep_unmatched,
)
from ssev_dbt.checks.lineage import downstream, is_own_key, tests_for_null
from ssev_dbt.checks.prechecks import Precheck, any_null
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity, singular, words
from ssev_dbt.sql.blocks import Block, conjuncts

KIND = Kind("inner_join_drops")
_LIST = "^(?:list|show|give)(?: me)?"
_INCLUDED = re.compile(r"\b(?:included|including|their own (?:line|row|group))\b")
_IN_TOTAL = re.compile(r"\b(?:in total|in all|overall|altogether)\b")
_FEWEST = re.compile(r"\b(?:fewest|fewer than|less than|at most|no more than)\b")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asked.wants_only_matched(context.question):
        return
    for block in context.blocks:
        if block.outer or any(join.side in ("RIGHT", "FULL") for join in block.joins):
            continue
        for join in filter(is_inner, block.joins):
            for pair in equal_columns(block, join)[:1]:
                # Only the first two sources can change places.
                for kept, key in (pair, pair[::-1]) if join is block.joins[0] else (pair,):
                    if found := _loss(context, block, join, kept, key):
                        yield found


def _loss(
    context: CheckContext, block: Block, join: exp.Join, kept: exp.Column, key: exp.Column
) -> PossibleFinding | None:
    """The rows of `kept` that are lost because no `key` is equal."""
    question, origin = context.question, block.origin(kept)
    name, joined = block.source_name(kept.table), block.source_name(key.table)
    is_parent = is_own_key(block, kept.table, kept.name)
    is_expected = is_parent and _expects_no_match(question, block, kept, key)
    if is_expected or (is_parent and _includes_zero(context, block, kept, key)):
        message = f"The inner join to {joined} drops the rows of {name} that have none."
        prechecks: tuple[Precheck, ...] = ()
    elif not is_parent and origin and _includes_null(context, block, kept, key):
        message = f"The inner join to {joined} drops the rows where {block.label(kept)} is NULL."
        prechecks = (any_null(*origin, context.query.dialect),)
    else:
        return None

    def correct(builder: ProbeBuilder) -> None:
        keep_unmatched(builder, block, join, key)
        if is_parent and not is_expected:
            count_matches(builder, block, key)

    finding = Finding(
        KIND,
        message,
        f"Start from {name}, and LEFT JOIN {joined} with its conditions in ON.",
        f"{name}, {joined}".lower(),
        level="error" if asked.wants_unmatched(question) else "doubt",
    )
    return PossibleFinding(
        finding, prechecks=prechecks, correction=editing(block, correct), node=join
    )


def _expects_no_match(question: str, block: Block, kept: exp.Column, key: exp.Column) -> bool:
    """Whether a row's own amount is set against a joined total, with zero where there is none."""
    child = block.sources[key.table]
    if not isinstance(child, Block) or any(block.aliases(c) == {key.table} for c in block.filters):
        return False
    for alias in child.sources:  # "refunded orders" and "orders with refunds" have a match
        noun = re.escape(entity(child.source_name(alias)).split()[-1])
        if asked.has_words(question, rf"{noun}\w?e?d|(?:with|ha(?:s|ve|d|ving)) (?:\w+ )?{noun}s?"):
            return False
    return any(
        is_total(block, call.this)
        and call.this.table == key.table
        and isinstance(call.parent, exp.Add | exp.Sub)
        and kept.table in block.aliases(call.parent)
        for call in find_all_in_scope(block.select, exp.Coalesce)
    )


def _includes_zero(context: CheckContext, block: Block, kept: exp.Column, key: exp.Column) -> bool:
    question, name = context.question, block.source_name(kept.table)
    child = block.sources[key.table]
    is_counted = isinstance(child, Block) and bool(child.groups)
    if is_own_key(block, key.table, key.name) and not is_counted:
        return False
    by_parent = any(kept.table in block.aliases(group) for group in block.groups or ())
    if asked.wants_unmatched(question):
        # In a list, "blank if there is none" may be about the join that is already an outer one.
        is_met = any(join.side for join in block.joins) and not asked.wants_all(question, name)
        is_listed = not (block.groups or is_met)
        return asked.mention(question, name) is not None and (by_parent or is_listed)
    if not (by_parent or is_counted):
        return False
    later = downstream(block, context.blocks)
    calls = [call for each in later[0 if is_counted else 1 :] for call in each.aggregates]
    if any(isinstance(call, exp.Avg) for call in calls):
        return asked.follows(question, "per", name, 0) or asked.wants_all(question, name)
    counting = child if isinstance(child, Block) and is_counted else block
    is_each = is_counted or any(_names_rows(block, kept.table, g) for g in block.groups or ())
    wants_each = is_each and asked.wants_all(question, name)
    return wants_each or seeks_low_counts(question, counting, later)


def _names_rows(block: Block, alias: str, group: exp.Expr) -> bool:
    """Whether a group is one row of a source, and not a kind of them as in "all order types"."""
    return any(
        is_own_key(block, alias, column.name) or re.search("name|title|email", column.name)
        for column in group.find_all(exp.Column)
        if column.table == alias
    )


def seeks_low_counts(question: str, counting: Block, later: list[Block]) -> bool:
    """Whether the question and the query look for the fewest, of which zero is one."""
    counts = any(isinstance(call, exp.Count) for call in counting.aggregates)
    is_asked = bool(_FEWEST.search(asked.plain(question)))
    return counts and is_asked and any(map(_keeps_low_values, later))


def _keeps_low_values(block: Block) -> bool:
    order, having = (block.select.args.get(clause) for clause in ("order", "having"))
    if having:
        return any(
            isinstance(test, exp.LT | exp.LTE) and isinstance(test.this, exp.Count)
            for test in conjuncts(having.this)
        )
    return bool(order and block.select.args.get("limit") and not order.expressions[0].args["desc"])


def _includes_null(context: CheckContext, block: Block, kept: exp.Column, key: exp.Column) -> bool:
    question, origin = context.question, block.origin(kept)
    if not origin or origin[1].not_null or tests_for_null(context.blocks, origin):
        return False
    if asked.wants_unmatched(question):
        return True
    is_picked = any(block.aliases(each) == {key.table} for each in block.conditions)
    if is_picked or block.select.args.get("limit") or block.select.args.get("having"):
        return False
    name = block.source_name(kept.table)
    text = asked.plain(question)
    if asked.wants_all(question, name) or _INCLUDED.search(text):
        return True
    # "List the orders with their courier" is about orders, and "orders by courier" may not be.
    if block.groups is None:
        is_first = isinstance(block.nodes[kept.table].parent, exp.From)
        is_listed = asked.follows(question, f"{_LIST}(?: the| each| our)?", name, gap=0)
        return is_listed or (is_first and bool(re.match(rf"{_LIST} (?:all|every) \w+ with", text)))
    role = {*words(kept.name), *entity(block.source_name(key.table)).split()} - {"id", "key"}
    is_named = role.intersection(map(singular, words(question)))
    return not is_named and bool(_IN_TOTAL.search(text))


CHECK = Check(KIND, find, needs_question=True)
