"""No condition joins two sources, and both have several rows.

A doubt. Quiet for a one-row side, a series, a condition in `WHERE`, a spine that facts are
outer-joined to, and where the question asks for every combination.

Bad:
    select o.id, c.name from orders o, customers c

Good:
    select o.id, c.name from orders o join customers c on c.id = o.customer_id
"""

from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.asked import follows, has_words
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, FixedValues

KIND = Kind("cross_join")
_OUTSIDE = ""  # stands for the enclosing blocks among the aliases


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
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
