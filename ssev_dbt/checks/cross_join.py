"""No condition joins two sources, and both have several rows.

A doubt. Quiet for a one-row side, a series, a condition in `WHERE`, a spine that facts are
outer-joined to, and where the question asks for every combination.

It also covers a list that joins two sources with a row for each period on all but the period, and
shows the period of only one.

Bad:
    select o.id, c.name from orders o, customers c

Good:
    select o.id, c.name from orders o join customers c on c.id = o.customer_id
"""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import follows, has_words
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.join_edits import equal_columns
from ssev_dbt.checks.lineage import final_blocks
from ssev_dbt.checks.periods import MONTHS_IN, period_taken
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, if_several, most_values_probe
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block, FixedValues
from ssev_dbt.sql.column_kinds import kind_of

KIND = Kind("cross_join")
_OUTSIDE = ""  # stands for the enclosing blocks among the aliases


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        yield from _unmatched_periods(context, block)
        if len(block.sources) < 2 or any(join.method for join in block.joins):
            continue
        parts = _connected_groups(block)
        if len(parts) < 2 or _is_spine(block, context.blocks) or _ignores_repeats(block):
            continue
        loose = FixedValues(block).loose
        sides = [
            sorted(part)
            for part in parts
            if _OUTSIDE not in part and any(_is_data(block.sources[a]) for a in part & set(loose))
        ][:2]
        if len(sides) == 2 and not _wants_every_pair(context.question, block, sides):
            yield _possible_finding(block, sides)


def _unmatched_periods(context: CheckContext, block: Block) -> Iterator[PossibleFinding]:
    merges = any(map(block.select.args.get, ("distinct", "qualify")))
    if block.groups is not None or merges or block not in final_blocks(context):
        return
    used = {exp.column(c.name, c.table) for c in find_all_in_scope(block.select, exp.Column)}
    for join in block.joins:
        pairs = equal_columns(block, join)
        if not pairs or any(key.is_type(*exp.DataType.TEMPORAL_TYPES) for _, key in pairs):
            continue
        ours, theirs = (_periods(block, column.table) for column in pairs[0])
        for unit in sorted(ours.keys() & theirs.keys()):
            if ours[unit] not in used or used.intersection(theirs.values()):
                continue
            one, other = (block.source_name(column.table) for column in pairs[0])
            finding = Finding(
                KIND,
                f"The join leaves out the {unit}, so each {unit} of {one} meets every {unit} of "
                f"{other}.",
                f"Match {ours[unit].name} to {theirs[unit].name} too.",
                f"{one}, {other}".lower(),
            )
            within = [ours[unit], *(column for column, _ in pairs)]
            probe = most_values_probe(ProbeBuilder(block), theirs[unit], within)
            yield PossibleFinding(finding, (probe,), partial(if_several, finding), node=join)


def _periods(block: Block, alias: str) -> dict[str, exp.Column]:
    """By unit, the periods that a source groups by, or the dates that are named for one."""
    source, names = block.sources[alias], {}
    if isinstance(source, Block):
        for name, value in source.outputs.items():
            if value in (source.groups or ()) and (period := period_taken(value)):
                names[period[0]] = name
    elif isinstance(source, Table):
        for column in (each for each in source.columns if kind_of(each.type) == "time"):
            for unit in {"week", *MONTHS_IN}.intersection(words(column.name)):
                names[unit] = column.name.lower()
    return {unit: exp.column(name, alias) for unit, name in names.items()}


def _wants_every_pair(question: str, block: Block, sides: list[list[str]]) -> bool:
    if has_words(question, r"(?:all|every|each) (?:possible|pairings?|combinations?)|cartesian"):
        return True
    return all(
        any(follows(question, "each|every", block.source_name(alias), gap=0) for alias in side)
        for side in sides
    )


def _connected_groups(block: Block) -> list[set[str]]:
    """The groups of aliases that conditions, or lateral references, tie together."""
    ties = [
        block.aliases(c) | ({_OUTSIDE} if block.reaches_out(c) else set()) for c in block.conditions
    ]
    for alias, node in block.nodes.items():
        if not isinstance(node, exp.Subquery):
            ties.append({alias} | block.aliases(node))
    if having := block.select.args.get("having"):
        ties += [block.aliases(comparison) for comparison in having.find_all(exp.Predicate)]
    parts = [{alias} for alias in block.sources]
    for tie in filter(None, ties):
        tied = [part for part in parts if part & tie]
        parts = [part for part in parts if not part & tie] + [tie.union(*tied)]
    return sorted(parts, key=sorted)


def _is_data(source: Table | Block | exp.Expr) -> bool:
    """Whether a source reads a table, unlike a series or a list of constants."""
    if isinstance(source, Block):
        return any(map(_is_data, source.sources.values()))
    return isinstance(source, Table)


def _is_spine(block: Block, blocks: list[Block]) -> bool:
    """Whether every pairing is wanted, as in a date spine that facts are outer-joined to."""
    return any(
        block in other.sources.values() and any(join.side for join in other.joins)
        for other in blocks
    )


def _ignores_repeats(block: Block) -> bool:
    """Whether it is one row of extremes and distinct counts, which a cross join only slows."""
    return block.groups == [] and all(
        isinstance(call, exp.Min | exp.Max) or isinstance(call.this, exp.Distinct)
        for call in block.aggregates
    )


def _possible_finding(block: Block, sides: list[list[str]]) -> PossibleFinding:
    one, other = sorted(" with ".join(map(block.source_name, side)) for side in sides)
    finding = Finding(
        KIND,
        f"No condition joins {one} to {other}, so each row of one meets every row of the other.",
        f"Join {one} to {other} on their keys, through a linking table if need be.",
        f"{one}, {other}".lower(),
    )
    whole_tables = all(isinstance(block.sources[a], Table) for side in sides for a in side)
    return PossibleFinding(
        finding,
        tuple(_probe(block, side) for side in sides),
        lambda counts: finding if min(counts) > 1 else None,
        declared=whole_tables and not any(map(block.aliases, block.filters)),
        node=block.nodes[sides[1][0]],
    )


def _probe(block: Block, side: list[str]) -> str:
    """Tells whether one side has more than one row."""
    builder = ProbeBuilder(block)
    own = [c for c in block.conditions if set() < block.aliases(c) <= set(side)]
    first, *rest = (builder.copy_of(node).copy() for a, node in block.nodes.items() if a in side)
    builder.select.set("from_", exp.From(this=first))
    builder.select.set("joins", [exp.Join(this=node) for node in rest])
    builder.select.set("where", None)
    builder.rows([exp.Literal.number(1)], own)
    return builder.sql(lambda rows: count_up_to(rows, 2))


CHECK = Check(KIND, find)
