"""A "never" is tested with `<>` on each row, which keeps all who also have another kind of row.

Or it is tested with a `LEFT JOIN` and `IS NULL`, on a column that is NULL in some matched rows too.

A doubt. Quiet for "other than", for a test of the listed row's own column, and where the "not" is
said of the tested rows ("customers with an order that didn't arrive").

Bad:
    -- Question: Who never had a refund?
    select customer_id from orders where status <> 'refunded'

Good:
    -- Question: Who never had a refund?
    select id from customers
    where id not in (select customer_id from orders where status = 'refunded')
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from ssev_dbt.checks.asked import asks, has_words, plain
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.filters import is_negated
from ssev_dbt.checks.join_edits import equal_columns, join_of
from ssev_dbt.checks.lineage import is_own_key
from ssev_dbt.checks.prechecks import any_null
from ssev_dbt.checks.probes import ProbeBuilder, over, replacing
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity, words
from ssev_dbt.sql.blocks import Block, FixedValues, outermost

KIND = Kind("never_by_row")
_NEVER = re.compile(
    r"\b(?:never|without any|(?:do|does|did|has|have|had)(?: not|n['’]t)|ha(?:s|ve|d) no|with no"
    r"|not (?:\w+ ){1,2}any)\b",
    re.IGNORECASE,
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    block = outermost(context.blocks)
    if not block or not _NEVER.search(context.question):
        return
    for each in context.blocks:
        holder = each.select.parent and each.select.parent.parent
        picks = isinstance(holder, exp.In) and holder in block.filters
        if each is block or (picks and not each.reaches_out(each.select)):
            yield from _tests_by_row(context.question, each)
        yield from _nulls_taken_for_no_match(context, each)


def _tests_by_row(question: str, block: Block) -> Iterator[PossibleFinding]:
    listed = _listed(block)
    for condition in block.filters if listed else ():
        test = condition.find(exp.EQ, exp.NEQ, exp.NullSafeNEQ, exp.Like, exp.ILike, exp.In)
        aliases = block.aliases(condition)
        if not test or not is_negated(test) or condition.find(exp.Query, exp.And):
            continue
        if not all(
            isinstance(either.right.unnest(), exp.Is) or isinstance(either.left.unnest(), exp.Is)
            for either in condition.find_all(exp.Or)
        ):
            continue
        if len(aliases) == 1 and _are_owners(block, listed, *aliases):
            source, label = block.source_name(*aliases), block.label(test.this)
            if _is_said_of_rows(question, source):
                continue
            hint = f"Leave out those with any such row in {source}, using NOT EXISTS."
            finding = Finding(KIND, f"The test of {label} goes row by row", hint, label)
            yield PossibleFinding(
                finding,
                (_probe(block, listed, condition),),
                partial(_verdict, finding),
                node=condition,
            )


def _is_said_of_rows(question: str, table: str) -> bool:
    """Whether the first "not" describes one of the tested rows, and not the thing that has them."""
    before, after = _NEVER.split(question, maxsplit=1)
    noun = re.escape(entity(table).split()[-1])
    if re.search(rf"\b{noun}\w*(?: \w+)? (?:that|which)(?: \w+)?$", plain(before)):
        return True
    return has_words(after, r"at least once|(?:once|one \w+) or more")


def _nulls_taken_for_no_match(context: CheckContext, block: Block) -> Iterator[PossibleFinding]:
    for test in block.filters:
        column = test.this
        if not (isinstance(test, exp.Is) and isinstance(test.expression, exp.Null)):
            continue
        origin = block.origin(column) if isinstance(column, exp.Column) else None
        join = join_of(block, column.table) if origin and column.table in block.nodes else None
        if not (origin and join and join.side == "LEFT") or origin[1].not_null or is_negated(test):
            continue
        keys = [key for _, key in equal_columns(block, join)]
        # "Never delivered" may well be `delivered_at is null`.
        is_named = any(
            asks(context, f"{word[:5]}\\w*") for word in words(column.name) if len(word) > 3
        )
        if keys and column not in keys and not is_named:
            name = block.label(column)
            message = f"{name} is also NULL in rows that have a match, so those are kept too."
            finding = Finding(KIND, message, f"Test {block.label(keys[0])} for NULL.", name)
            yield PossibleFinding(
                finding,
                prechecks=(any_null(*origin, context.query.dialect),),
                correction=replacing(block, column, keys[0]),
                node=test,
            )


def _listed(block: Block) -> list[exp.Expr]:
    """What the answer lists, or counts the different ones of."""
    if block.groups != []:
        return list(block.outputs.values()) if block.groups is None else block.groups
    counted = [call.this for call in block.aggregates if isinstance(call.this, exp.Distinct)]
    return counted[0].expressions if len(counted) == 1 else []


def _are_owners(block: Block, listed: list[exp.Expr], tested: str) -> bool:
    """Whether the listed things each have many of the tested rows, as customers have orders."""
    owners = set().union(*map(block.aliases, listed))
    if tested not in owners:
        return bool(owners) and tested in FixedValues(block, rows=owners).loose
    table = block.sources[tested]
    keys = table.foreign_keys if isinstance(table, Table) else ()
    referring = {name.lower() for key in keys for name in key.columns}
    if not keys and isinstance(table, Table):  # with no tests, names must do
        names = (column.name.lower() for column in table.columns)
        referring = {n for n in names if n.endswith("_id") and not is_own_key(block, tested, n)}
    return all(isinstance(item, exp.Column) and item.name.lower() in referring for item in listed)


def _verdict(finding: Finding, counts: Sequence[int]) -> Finding | None:
    message = f"{finding.message}, so the answer keeps {counts[0]:,} that also have a row it drops."
    return replace(finding, message=message) if counts[0] else None


def _probe(block: Block, listed: list[exp.Expr], condition: exp.Expr) -> str:
    """Counts the listed things that have rows on both sides of the test."""
    builder = ProbeBuilder(block)
    builder.drop_condition(condition)
    side = exp.case().when(condition.copy(), "1").when(exp.paren(condition).not_(), "0")
    builder.rows([side, *listed])
    things = [f"v{place + 1}" for place in range(len(listed))]
    return builder.sql(
        lambda rows: over(
            over(rows, "1 as hit").group_by(*things).having("min(v0) < max(v0)"), "count(*)"
        )
    )


CHECK = Check(KIND, find, needs_question=True)
