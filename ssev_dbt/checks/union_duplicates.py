"""`UNION` merges separate rows that happen to be equal, before they are summed, counted or listed.

A doubt. Quiet where the rows are a set of keys or names, where all sides read one table and keep
its key, and where the question asks for distinct values.

Bad:
    select sum(paid) from (select paid from payments union select amount from orders) as money

Good:
    select sum(paid) from (select paid from payments union all select amount from orders) as money
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks import asked
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import branches, downstream, is_own_key
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block

KIND = Kind("union_duplicates")
_ADDED_UP = re.compile(
    r"(?i)\b(?:plus|together|combined|events|entries|transactions)\b"
    r"|\b(?:each|every) \w+ and (?:each|every)\b|\bcounting (?:each|every|all|both)\b(?!.*once)"
)
_COUNTS_PERIODS = re.compile(r"(?i)\b(?:many|of) (?:\w+ )?(?:day|date|week|month|year)s\b")
_KEY_WORDS = {"id", "key", "no", "number", "code", "year", "month", "week", "day"}


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if not context.blocks or asked.wants_distinct(context.question):
        return
    for union in context.blocks[0].select.root().find_all(exp.Union):
        sides = [] if isinstance(union.parent, exp.Union) else branches(union, context.blocks)
        merging = [each for each in _unions(union) if each.args.get("distinct")]
        if sides and merging and _are_separate_rows(context, sides):
            yield _possible_finding(sides, merging)


def _unions(node: exp.Expr) -> Iterator[exp.Union]:
    waiting = [node]
    while waiting:
        if isinstance(union := waiting.pop().unnest(), exp.Union):
            yield union
            waiting += [union.left, union.right]


def _tables(side: Block) -> frozenset[str]:
    return frozenset(map(side.source_name, side.sources))


def _are_separate_rows(context: CheckContext, sides: list[Block]) -> bool:
    shared = frozenset.intersection(*map(_tables, sides))
    if any(all(_keeps_key(side, table) for side in sides) for table in shared):
        return False  # another way to write OR
    later = downstream(sides[0], context.blocks)[1:]
    calls = [(block, call) for block in later for call in block.aggregates]
    has_amount = any(_is_amount(item) for item in sides[0].select.selects)
    if any(
        isinstance(call, exp.Sum | exp.Avg) and _sums(b, call, later, sides) for b, call in calls
    ):
        return has_amount
    # The rest takes a question about the rows of each side: "how many payments and refunds".
    own = [_tables(side) - shared or shared for side in sides]
    if not all(any(asked.mention(context.question, t) is not None for t in s) for s in own):
        return False
    if not any(isinstance(call, exp.Count) for _, call in calls):
        return has_amount and not later and len(set(own)) > 1
    # "How many orders have a payment or a shipment" counts the values of order_id.
    keys = [name.removesuffix("_id") for name in sides[0].outputs]
    return (
        not _COUNTS_PERIODS.search(context.question)
        and not any(asked.counts(context.question, key) for key in keys)
        and (
            any(
                asked.counts(context.question, table, 3 if shared else 0)
                for side in own
                for table in side
            )
            or bool(_ADDED_UP.search(context.question))
        )
    )


def _sums(block: Block, call: exp.Expr, later: list[Block], sides: list[Block]) -> bool:
    """Whether an aggregate reads the union, and not just a table that is joined to it."""
    sources = (block.sources[alias] for alias in block.aliases(call))
    return any(source in later or branches(source, sides) for source in sources)


def _is_amount(item: exp.Expr) -> bool:
    is_key = _KEY_WORDS.intersection(words(item.alias_or_name)[-1:])
    return not is_key and not item.is_type(*exp.DataType.TEXT_TYPES, *exp.DataType.TEMPORAL_TYPES)


def _keeps_key(side: Block, table: str) -> bool:
    return any(
        side.source_name(value.table) == table and is_own_key(side, value.table, value.name)
        for value in side.outputs.values()
        if isinstance(value, exp.Column) and value.table in side.sources
    )


def _possible_finding(sides: list[Block], merging: list[exp.Union]) -> PossibleFinding:
    names = " and ".join(sorted(frozenset.union(*map(_tables, sides))))
    finding = Finding(
        KIND,
        f"UNION keeps only one of the rows from {names} that have equal values.",
        "Use UNION ALL, unless equal rows are the same thing.",
        names.lower(),
    )

    def correct(builder: ProbeBuilder) -> None:
        for union in merging:
            builder.copy_of(union).set("distinct", False)

    return PossibleFinding(finding, correction=editing(sides[0], correct), node=sides[-1].select)


CHECK = Check(KIND, find)
