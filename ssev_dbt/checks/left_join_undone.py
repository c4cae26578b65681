"""A `WHERE` condition or a later inner join removes the rows that a `LEFT JOIN` was to keep.

The condition may be in a later CTE. The corrected query moves it to `ON`.

An error where the question asks for the rows with no match. Otherwise a doubt. Quiet for a test
that allows for NULL, for `is not null`, for a filter on a table that is only looked up, and where
the question wants only the rows that have a match.

Bad:
    select c.name, count(o.id) as n from customers c
    left join orders o on o.customer_id = c.id
    where o.status = 'completed' group by c.name

Good:
    select c.name, count(o.id) as n from customers c
    left join orders o on o.customer_id = c.id and o.status = 'completed'
    group by c.name
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from sqlglot import exp

from ssev_dbt.checks import asked
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.join_edits import equal_columns, is_inner, keep_unmatched, remove_filters
from ssev_dbt.checks.lineage import downstream, is_own_key, passes_rows_on, readers
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block

KIND = Kind("left_join_undone")
_ALLOWS_FOR_NULL = (
    *(exp.Is, exp.Coalesce, exp.Case, exp.If, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Nvl2),
    *(exp.Query, exp.Anonymous, exp.Concat, exp.Greatest, exp.Least),
)


@dataclass(frozen=True)
class _Filter:
    block: Block
    written: exp.Expr
    at_join: exp.Expr  # the same, in the names of the block that joins


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for join in block.joins:
            pairs = equal_columns(block, join) if join.side == "LEFT" and not join.method else []
            if not pairs:
                continue
            alias = join.alias_or_name
            filters = [each for each in _filters(block, context.blocks) if _reads(each, alias)]
            if any(_tests_for_a_match(block, each.at_join, pairs[0][1]) for each in filters):
                continue  # it says itself whether it wants the rows with a match or those without
            undoing = [each for each in filters if _rejects_null(each.at_join, alias)]
            inner = [
                later
                for later in block.joins
                if is_inner(later) and any(c.table == alias for c, _ in equal_columns(block, later))
            ]
            if (undoing or inner) and _is_to_keep(context, block, pairs, bool(undoing)):
                node = undoing[0].written if undoing else inner[0]
                yield _possible_finding(context.question, block, join, undoing, node)


def _filters(block: Block, blocks: Sequence[Block]) -> Iterator[_Filter]:
    """The block's own conditions, and those of the CTEs that alone read its rows."""
    yield from (_Filter(block, each, each) for each in block.filters)
    outputs = block.outputs
    while passes_rows_on(block) and len(later := readers(block, blocks)) == 1:
        if list(later[0].sources.values()) != [block]:
            return
        block = later[0]
        inline = partial(_inlined, outputs)
        yield from (_Filter(block, each, each.transform(inline)) for each in block.filters)
        outputs = {name: value.transform(inline) for name, value in block.outputs.items()}


def _inlined(outputs: dict[str, exp.Expr], node: exp.Expr) -> exp.Expr:
    if not isinstance(node, exp.Column):
        return node
    value = outputs.get(node.name)
    return value.copy() if isinstance(value, exp.Column) else exp.Anonymous(this="computed")


def _reads(condition: _Filter, alias: str) -> bool:
    return any(column.table == alias for column in condition.at_join.find_all(exp.Column))


def _tests_for_a_match(block: Block, condition: exp.Expr, key: exp.Column) -> bool:
    test = condition.this.unnest() if isinstance(condition, exp.Not) else condition
    if not (isinstance(test, exp.Is) and isinstance(test.expression, exp.Null)):
        return False
    is_key = test.this == key or is_own_key(block, key.table, test.this.name)
    return is_key or test is not condition or bool(test.args.get("negate"))


def _rejects_null(condition: exp.Expr, alias: str) -> bool:
    condition = condition.unnest()
    if isinstance(condition, exp.Connector):
        sides = [_rejects_null(side, alias) for side in (condition.left, condition.right)]
        return any(sides) if isinstance(condition, exp.And) else all(sides)
    reads = any(column.table == alias for column in condition.find_all(exp.Column))
    return reads and not condition.find(*_ALLOWS_FOR_NULL)


def _is_to_keep(
    context: CheckContext, block: Block, pairs: list[tuple[exp.Column, exp.Column]], filtered: bool
) -> bool:
    """Many write LEFT JOIN out of habit, so it takes a sign that unmatched rows are wanted."""
    question, (earlier, key) = context.question, pairs[0]
    kept = block.source_name(earlier.table)
    if asked.wants_unmatched(question):
        return True
    if asked.wants_only_matched(question):
        return False
    if _expects_unmatched(block, key.table) and words(question)[:1] not in (["which"], ["who"]):
        return True
    source = block.sources[key.table]
    is_counted = isinstance(source, Block) and bool(source.groups)
    is_lookup = is_own_key(block, key.table, key.name)
    if is_counted and filtered:  # a test of a total, as HAVING would make
        return asked.wants_all(question, kept)
    if is_lookup and filtered:  # "orders of customers in Oslo", not "with the customer if in Oslo"
        return asked.wants_all(question, kept) and "if" in words(question)
    aggregated = [each for each in downstream(block, context.blocks) if each.groups is not None]
    if not aggregated:
        says_any = "any" in words(question) and asked.wants_all(question, kept)
        return not question or says_any or asked.follows(question, "every|each", kept)
    groups = [
        column for group in aggregated[0].groups or () for column in group.find_all(exp.Column)
    ]
    joined = block.origin(key)
    by_kept = any(
        not (joined and (origin := aggregated[0].origin(column)) and origin[0] is joined[0])
        and not (aggregated[0] is block and column.table == key.table)
        for column in groups
    )
    return by_kept and words(question)[:1] != ["which"]


def _expects_unmatched(block: Block, alias: str) -> bool:
    """Whether the query gives 0 for a row with no match, or sets the matches against all rows."""
    for value in block.outputs.values():
        for call in value.find_all(exp.Coalesce):
            is_zero = call.expressions and call.expressions[-1].name in ("0", "0.0")
            if is_zero and block.groups != [] and block.aliases(call.this) == {alias}:
                return True
        for ratio in value.find_all(exp.Div, exp.SafeDivide):
            part, whole = ratio.this.find(exp.Count), ratio.expression.find(exp.Count)
            if part and whole and block.aliases(part) == {alias} and not block.aliases(whole):
                return True
    return False


def _possible_finding(
    question: str, block: Block, join: exp.Join, undoing: list[_Filter], node: exp.Expr
) -> PossibleFinding:
    earlier, key = equal_columns(block, join)[0]
    kept, joined = block.source_name(earlier.table), block.source_name(key.table)
    cause = f"The filter on {joined}" if undoing else f"The inner join after {joined}"
    finding = Finding(
        KIND,
        f"{cause} undoes the LEFT JOIN: rows of {kept} with no match are dropped.",
        "Move the condition to ON." if undoing else "Make that join a LEFT JOIN too.",
        joined.lower(),
        level="error" if asked.wants_unmatched(question) else "doubt",
    )

    def correct(builder: ProbeBuilder) -> None:
        keep_unmatched(builder, block, join, key)
        later = [each for each in undoing if each.block is not block]
        for reader in {each.block for each in later}:
            remove_filters(builder, reader, (each.written for each in later))
        for each in later:
            builder.copy_of(join).assert_is(exp.Join).on(each.at_join.copy(), copy=False)

    return PossibleFinding(finding, correction=editing(block, correct), node=node)


CHECK = Check(KIND, find)
