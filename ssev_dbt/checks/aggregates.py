"""Which rows an aggregate is about, traced through CTEs, subqueries and unions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, islice

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.lineage import branches, is_own_key, outputs_of, passes_rows_on, value_columns
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.wording import entity, singular, words
from ssev_dbt.sql.blocks import Block, FixedValues, has_aggregate

# A repeated row changes these. It leaves min, max and anything DISTINCT as they are.
_SENSITIVE = (exp.Sum, exp.Avg, exp.Count, exp.Median, exp.Stddev, exp.StddevPop, exp.Variance)
_MOST_TABLES = 100  # CTEs that each read the one before twice double the ways to a table
_COUNT_WORDS = {"count", "cnt", "num", "number", "of", "total", "n"}
_ASKS_FOR_COUNT = re.compile(r"\b(?:how many|number of|count of) ((?:\w+ ){0,2}?\w+s)\b(?!')")


@dataclass(frozen=True)
class SourceStep:
    block: Block
    aliases: tuple[str, ...]  # the sources that the measure comes from
    columns: tuple[exp.Column, ...] = ()

    @property
    def names(self) -> list[str]:
        return [self.block.source_name(alias) for alias in self.aliases]


@dataclass(frozen=True)
class Aggregate:
    call: exp.Expr | None  # None for the rows of a result that aggregates nothing
    contributes: tuple[exp.Expr, ...]  # the conditions under which a row adds to the result
    counts: bool
    # From the block that aggregates to the one that reads the measure.
    steps: tuple[SourceStep, ...]
    named: bool = False  # the question or an alias says which rows are counted
    rival: "Aggregate | None" = None  # another reading of a count(*); both must be repeated
    groups: tuple[exp.Expr, ...] | None = None  # of its window, or of the sum that adds it up

    @property
    def subject(self) -> str:
        last = self.steps[-1]
        names = last.names if self.counts else map(last.block.label, last.columns)
        return ", ".join(sorted(set(names))).lower()


def measures(block: Block, question: str, blocks: Sequence[Block]) -> Iterator[Aggregate]:
    is_listing = block.groups is None and not block.select.args.get("distinct")
    if is_listing and not block.select.parent and (steps := _grain_table(block)):
        yield Aggregate(None, (), True, steps, named=True)
    for call in block.aggregates:
        if isinstance(call, _SENSITIVE) and not isinstance(call.this, exp.Distinct):
            yield from measures_of(block, call, question, blocks)
            yield from _subtotals(block, call, blocks)
    for window in find_all_in_scope(block.select, exp.Window):
        call = window.this.this if isinstance(window.this, exp.Filter) else window.this
        if not isinstance(call, _SENSITIVE) or isinstance(call.this, exp.Distinct):
            continue
        # `count(*) over (partition by o.id)` counts the matches, and is how repeats are undone.
        if block.groups is None and call.find(exp.Column) and not window.alias:
            partition = tuple(window.args.get("partition_by") or ())
            for measure in measures_of(block, call, "", blocks):
                yield replace(measure, groups=partition)
        elif block.groups is None and not window.alias and (listed := _listed_once(block)):
            partition = tuple(window.args.get("partition_by") or ())
            yield Aggregate(call, (), True, (listed,), named=True, groups=partition)


def _listed_once(block: Block) -> SourceStep | None:
    """The one source whose rows DISTINCT lists. A window has seen their repeats by then."""
    plain = [value for value in block.outputs.values() if not value.find(exp.Window)]
    aliases = tuple(set().union(*map(block.aliases, plain)))
    names = frozenset(value.name for value in plain if isinstance(value, exp.Column))
    is_listed = block.select.args.get("distinct") and len(aliases) == 1
    return (
        SourceStep(block, aliases) if is_listed and _names_key(block, aliases[0], names) else None
    )


def measures_of(
    block: Block, call: exp.Expr, question: str, blocks: Sequence[Block]
) -> Iterator[Aggregate]:
    value = argument_of(call)
    columns = [column for column in value_columns(value) if column.table in block.sources]
    counts = isinstance(call, exp.Count) or not columns
    measure = partial(Aggregate, call, tuple(_contributes(call, value)), counts)
    if counts and (steps := _named(block, _alias_noun(call))):
        yield measure(steps, named=True)
        return
    if counts and (steps := _named(block, _asked_noun(block, call, question))):
        yield measure(steps, named=True)
    if columns:
        for steps in islice(_trace(block, columns, blocks), _MOST_TABLES):
            if all(_has_identity(steps[-1].block, alias) for alias in steps[-1].aliases):
                yield measure(steps)
    elif steps := _grain_table(block):
        yield measure(steps, named=True)
    elif pair := _sibling_tables(block):
        yield measure((pair[0],), rival=measure((pair[1],)))


def argument_of(call: exp.Expr) -> exp.Expr:
    value = call.this.this if isinstance(call.this, exp.Order) else call.this or exp.Star()
    return value.expressions[0] if isinstance(value, exp.Distinct) else value


def _subtotals(block: Block, call: exp.Expr, blocks: Sequence[Block]) -> Iterator[Aggregate]:
    """The sums that this one adds up. A row that is once in each of them is in it many times."""
    column = call.this
    if not (isinstance(call, exp.Sum) and isinstance(column, exp.Column)) or block.filters:
        return
    inner = block.sources.get(column.table)
    if not isinstance(inner, Block) or len(block.sources) > 1 or inner.has_subtotals:
        return
    subtotal = inner.outputs.get(column.name)
    is_whole = not any(map(inner.select.args.get, ("having", "qualify", "limit")))
    if isinstance(subtotal, exp.Sum) and is_whole and not isinstance(subtotal.this, exp.Distinct):
        kept = [c.name for group in block.groups or () for c in group.find_all(exp.Column)]
        groups = tuple(inner.outputs[name] for name in kept if name in inner.outputs)
        if not any(map(has_aggregate, groups)) and not isinstance(call.parent, exp.Filter):
            for measure in measures_of(inner, subtotal, "", blocks):
                yield replace(measure, groups=groups)


def _contributes(call: exp.Expr, value: exp.Expr) -> Iterator[exp.Expr]:
    if isinstance(call.parent, exp.Filter):
        yield call.parent.expression.this
    if value.find(exp.Column):
        yield exp.paren(value).is_(exp.null()).not_()
        if isinstance(call, exp.Sum) and value.find(exp.If, exp.Coalesce):
            yield exp.paren(value).neq(0)


def _trace(
    block: Block, columns: list[exp.Column], blocks: Sequence[Block]
) -> Iterator[tuple[SourceStep, ...]]:
    """The ways down to the rows that hold some columns: one for each side of a UNION ALL."""
    aliases = tuple(sorted({column.table for column in columns}))
    step, source = SourceStep(block, aliases, tuple(columns)), block.sources[aliases[0]]
    sides = branches(source, blocks) if len(aliases) == 1 else []
    if isinstance(source, exp.Union):
        unions = source.find_all(exp.SetOperation)
        sides = [] if any(each.args.get("distinct") for each in unions) else sides
    ends_here = not sides
    for inner in sides:
        outputs = outputs_of(source, inner)
        beneath = _passed_on(inner, [outputs.get(c.name, exp.null()) for c in columns])
        ends_here |= not beneath
        for steps in _trace(inner, beneath, blocks) if beneath else ():
            yield (step, *steps)
    if ends_here:
        yield (step,)


def _passed_on(block: Block, outputs: list[exp.Expr]) -> list[exp.Column]:
    """The columns of its sources that a block's outputs carry, with no new rows made of them."""
    if block.outer or any(output.find(exp.Window, exp.Query, exp.Explode) for output in outputs):
        return []
    beneath = list(dict.fromkeys(column for output in outputs for column in value_columns(output)))
    if not all(column.table in block.sources for column in beneath):
        return []
    if passes_rows_on(block):
        return beneath
    # Grouped by an order and more, its amount is still an order's, also as max(amount).
    calls = [call for output in outputs for call in output.find_all(exp.AggFunc)]
    distinct = block.select.args.get("distinct")
    if block.has_subtotals or (distinct and distinct.args.get("on")):
        return []
    keys = merged_by(block)
    fixed = FixedValues(block, keys, matched=True)
    has_own_rows = all(
        column.table in fixed.rows or _names_key(block, column.table, fixed.of(column.table))
        for column in beneath
    )
    only_picks = all(isinstance(call, exp.Min | exp.Max | exp.AnyValue) for call in calls)
    return beneath if keys and has_own_rows and only_picks else []


def merged_by(block: Block) -> list[exp.Expr]:
    """What GROUP BY or DISTINCT keeps one row for."""
    return list(block.outputs.values()) if block.groups is None else block.groups


def _names_key(block: Block, alias: str, columns: frozenset[str]) -> bool:
    return any(is_own_key(block, alias, name) for name in columns)


def _has_identity(block: Block, alias: str) -> bool:
    """Whether a source stands alone, unlike an UNNEST, so that its rows can be numbered."""
    node = block.nodes[alias]
    return isinstance(node, exp.Table | exp.Subquery) and "alias" in node.args


def _alias_noun(call: exp.Expr) -> list[str]:
    parts = words(call.parent.alias) if isinstance(call.parent, exp.Alias) else []
    return [word for word in parts if word not in _COUNT_WORDS]


def _asked_noun(block: Block, call: exp.Expr, question: str) -> list[str]:
    """What the question asks to count, where only this call can be the answer."""
    phrases = _ASKS_FOR_COUNT.findall(question.lower())
    counts = {each for each in block.aggregates if isinstance(each, exp.Count)}
    is_output = isinstance(call.parent, exp.Alias) and not block.select.parent
    return words(phrases[0]) if len(phrases) == 1 and counts == {call} and is_output else []


def _named(block: Block, noun: list[str]) -> tuple[SourceStep, ...]:
    """The steps to the one table that a noun phrase names: "pets" is pets, not has_pet."""
    phrase = " " + " ".join([*noun[:-1], *map(singular, noun[-1:])])
    tables = islice(_tables(block), _MOST_TABLES)
    found = [steps for steps in tables if phrase.endswith(" " + entity(steps[-1].names[0]))]
    return found[0] if len(found) == 1 else ()


def _tables(block: Block) -> Iterator[tuple[SourceStep, ...]]:
    for alias, source in block.sources.items():
        step = SourceStep(block, (alias,))
        if isinstance(source, Table):
            yield (step,)
        elif isinstance(source, Block) and passes_rows_on(source):
            yield from ((step, *steps) for steps in _tables(source))


def _grain_table(block: Block) -> tuple[SourceStep, ...]:
    """The steps to the table whose rows, going by the keys, the joined rows are."""
    for steps in islice(_tables(block), _MOST_TABLES):
        if not any(FixedValues(step.block, (), step.aliases, matched=True).loose for step in steps):
            return steps
    return ()


def _sibling_tables(block: Block) -> tuple[SourceStep, SourceStep] | None:
    """Two tables that refer to a third. Joined through it, count(*) counts the rows of neither."""
    pinned = {a: FixedValues(block, block.groups or (), [a], matched=True) for a in block.sources}
    if not all(each.loose for each in pinned.values()):
        return None
    tables = {alias: table for alias, table in block.sources.items() if isinstance(table, Table)}
    for one, other in combinations(tables, 2):
        siblings = is_many_side(pinned[one], other) and is_many_side(pinned[other], one)
        if siblings and tables[one] is not tables[other]:
            return SourceStep(block, (one,)), SourceStep(block, (other,))
    return None


def is_many_side(pinned: FixedValues, alias: str) -> bool:
    """Whether a loose table is joined on nothing but one of its declared foreign keys."""
    table, fixed = pinned.block.sources[alias], {name.lower() for name in pinned.of(alias)}
    if not isinstance(table, Table) or alias not in pinned.loose:
        return False
    return any(fixed == set(map(str.lower, key.columns)) for key in table.foreign_keys)
