"""A join repeats the rows that are summed, averaged or counted, also through CTEs and subqueries.

`count(*)` is taken to count the table that its alias or the question names: `count(*) as
order_count` over orders joined to their items is a fan-out.

An error. Quiet for `count(*)` of the many side, `count(distinct)`, `min`, `max`, `quantity *
price` at the grain of the items, and a row that appears once in each group.

Bad:
    select sum(o.amount) from orders o join order_items i on i.order_id = o.id

Good:
    select sum(amount) from orders where id in (select order_id from order_items)
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlglot import exp

from ssev_dbt.checks.aggregates import Aggregate, SourceStep, is_many_side, measures
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, over
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity
from ssev_dbt.sql.blocks import Block, FixedValues

KIND = Kind("fan_out")


@dataclass(frozen=True)
class _Multiplier:
    """A source that may give several rows for each row of a measure."""

    name: str
    declared: bool  # it is the many side of a declared relationship


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        groups = _groups(block)
        if groups is None:
            continue
        for measure in measures(block, context.question):
            multipliers = list(_multipliers(measure, groups, context.trust_keys))
            if multipliers and _matters(measure, groups):
                yield _possible_finding(measure, groups, multipliers, context.trust_keys)


def _groups(block: Block) -> list[exp.Expr] | None:
    """The expressions that the rows are grouped by. None where no probe could tell."""
    groups = list(block.groups or ())
    for condition in filter(block.reaches_out, block.conditions):
        sides = [side for side in condition.iter_expressions() if not block.reaches_out(side)]
        if not isinstance(condition, exp.EQ) or len(sides) != 1:
            return None
        groups += sides  # a correlated subquery aggregates once for each value of these
    return [group for group in groups if group.find(exp.Column)]


def _pinned(
    measure: Aggregate, groups: list[exp.Expr], rows: bool, trust_keys: bool = True
) -> Iterator[FixedValues]:
    """What the grouping fixes at each step towards the measure, with or without its row."""
    for step in measure.steps:
        aliases = step.aliases if rows else ()
        yield FixedValues(step.block, groups, aliases, matched=True, trust_keys=trust_keys)
        inner = step.block.sources[step.aliases[0]]
        if isinstance(inner, Block):
            fixed = FixedValues(step.block, groups, matched=True).of(step.aliases[0])
            groups = [inner.outputs[name] for name in fixed if name in inner.outputs]


def _multipliers(
    measure: Aggregate, groups: list[exp.Expr], trust_keys: bool
) -> Iterator[_Multiplier]:
    for pinned in _pinned(measure, groups, rows=True, trust_keys=trust_keys):
        for alias in pinned.loose:
            yield _Multiplier(pinned.block.source_name(alias), is_many_side(pinned, alias))


def _matters(measure: Aggregate, groups: list[exp.Expr]) -> bool:
    """With one row of the measure to a group, a count is of its matches and a mean is exact."""
    if isinstance(measure.call, exp.Sum) and not measure.counts:
        return True
    *_, pinned = _pinned(measure, groups, rows=False)
    aliases = measure.steps[-1].aliases
    own_columns = any(pinned.of(alias) for alias in aliases)
    if measure.counts and own_columns and not measure.named:
        return False  # `count(c.name) ... group by c.name` is a way to write count(*)
    return not pinned.rows.issuperset(aliases)


def _possible_finding(
    measure: Aggregate, groups: list[exp.Expr], multipliers: list[_Multiplier], trust_keys: bool
) -> PossibleFinding:
    block, tables = measure.steps[0].block, measure.steps[-1].names
    row = entity(tables[0]) if len(tables) == 1 else f"pair of {' and '.join(tables)}"
    joined = " and ".join(dict.fromkeys(multiplier.name for multiplier in multipliers))
    cause = f"The join to {joined} repeats rows of {' and '.join(tables)}"
    cause += f" in {block.label(measure.call)}" if measure.call else ""
    if measure.counts:
        hint = f"Count the distinct keys of {tables[0]}, or test {joined} with EXISTS."
    else:
        hint = f"Aggregate {joined} in a CTE before joining, or test it with EXISTS."
    message = f"{cause}: each {row} may be counted several times."
    finding = Finding(KIND, message, hint, measure.subject, level="error")
    return PossibleFinding(
        finding,
        tuple(
            repetition_probe(reading, groups, trust_keys)
            for reading in (measure, measure.rival)
            if reading
        ),
        partial(_verdict, finding, cause, row),
        declared=any(multiplier.declared for multiplier in multipliers),
        node=measure.call,
    )


def _verdict(finding: Finding, cause: str, row: str, counts: Sequence[int]) -> Finding | None:
    if any(
        counted <= distinct for distinct, counted in zip(counts[::2], counts[1::2], strict=True)
    ):
        return None
    distinct, counted = counts[:2]
    if counted / distinct < 1.05:
        return replace(finding, message=f"{cause}: {distinct:,} rows are counted as {counted:,}.")
    times = f"{counted / distinct:.1f}".removesuffix(".0")
    return replace(finding, message=f"{cause}: each {row} is counted {times} times on average.")


def repetition_probe(measure: Aggregate, groups: list[exp.Expr], trust_keys: bool) -> str:
    """Counts the measure's own rows within each group, and the joined rows that they become."""
    block = measure.steps[0].block
    builder = ProbeBuilder(block)
    last = measure.steps[-1]
    identity = [
        column for alias in last.aliases for column in _identify(builder, last, alias, trust_keys)
    ]
    for outer, inner in reversed(list(zip(measure.steps, measure.steps[1:], strict=False))):
        names = [f"ssev_key_{place}" for place in range(len(identity))]
        passed = [exp.alias_(column, name) for column, name in zip(identity, names, strict=True)]
        builder.select_of(inner.block).select(*passed, copy=False)
        identity = [exp.column(name, outer.aliases[0]) for name in names]
    for condition in filter(block.reaches_out, block.conditions):
        builder.drop_condition(condition)
    # A tested key may be NULL in many rows, and so may a row that an outer join left unmatched.
    present = [column.is_(exp.null()).not_() for column in identity]
    keys = [f"v{place}" for place in range(len(identity) + len(groups))]
    builder.rows([*identity, *groups], [*present, *measure.contributes])
    return builder.sql(
        lambda rows: over(over(rows, "count(*) as n").group_by(*keys), "count(*)", "sum(n)"),
    )


def _identify(
    builder: ProbeBuilder, step: SourceStep, alias: str, trust_keys: bool
) -> list[exp.Expr]:
    """Columns that tell a source's rows apart. Where no key does, the rows get numbered."""
    source = step.block.sources[alias]
    names = source.unique_keys[0] if isinstance(source, Table) and source.unique_keys else ()
    key = [exp.column(name.lower(), alias) for name in names]
    if key and trust_keys:
        return [*key]
    mentioned = [c for c in step.block.select.find_all(exp.Column) if c.table == alias]
    used = {column.name: column for column in (*mentioned, *key)}
    # Snowflake demands an order, and any will do. Partitions keep a large table's sort small.
    order = exp.Order(expressions=[next(iter(used.values()), exp.null()).copy()])
    number = exp.Window(this=exp.RowNumber(), partition_by=[c.copy() for c in key], order=order)
    columns = [*(column.as_(name) for name, column in used.items()), number.as_("ssev_row")]
    item = builder.copy_of(step.block.nodes[alias])
    item.replace(exp.select(*columns).from_(item.copy()).subquery(alias))
    return [*key, exp.column("ssev_row", alias)]


CHECK = Check(KIND, find)
