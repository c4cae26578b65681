"""A join repeats the rows that are summed, averaged or counted, with or without dbt tests.

The rows are followed through CTEs, subqueries, `UNION ALL` and an earlier `GROUP BY`, and into
window functions. `count(*)` is taken to count the table that its alias or the question names:
`count(*) as order_count` over orders joined to their items is a fan-out.

An error, but a doubt for a price, and for an average of something that each row looks up. Quiet for
`count(*)` of the many side, `count(distinct)`, `min`, `max`, `quantity * price` at the grain of the
items, a row that appears once in each group, and a value that is meant to count once for each row
of the many side, as in "the average price of the items sold" or "the distance of all trips". Also
quiet for a count, beside `count(*)`, of the rows whose looked-up column has a value.

Bad:
    select sum(o.amount) from orders o join order_items i on i.order_id = o.id

Good:
    select sum(amount) from orders where id in (select order_id from order_items)
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlglot import exp

from ssev_dbt.checks import asked
from ssev_dbt.checks.aggregates import Aggregate, is_many_side, measures, merged_by
from ssev_dbt.checks.base import Check, CheckContext, NotChecked, PossibleFinding
from ssev_dbt.checks.lineage import is_own_key, only_table, outputs_of, passes_rows_on
from ssev_dbt.checks.prechecks import Precheck, any_repeat
from ssev_dbt.checks.repeats import counting_once, repetition_probe
from ssev_dbt.checks.untraced import untraced
from ssev_dbt.core.findings import Finding, Kind, Level
from ssev_dbt.core.wording import entity, singular, words
from ssev_dbt.sql.blocks import FixedValues

KIND = Kind("fan_out")
_LABEL = re.compile("name|title|email")  # as good as a key to group by
_PER_UNIT = {"price", "rate", "unit", "each", "per", "tariff", "msrp"}
_PER_USE = {"distance", "km", "miles", "duration", "capacity"}  # as a route's is for each trip
_SOLD = re.compile(r"(?i)(?<!been )(?<!were )(?<!was )(?<!ever )\b(?:sold|sales|revenue|paid)\b")


@dataclass(frozen=True)
class _Multiplier:
    """A source that may give several rows for each row of a measure."""

    name: str
    declared: bool  # it is the many side of a declared relationship
    is_first: bool  # the query selects from it, and looks the measure up


def find(context: CheckContext) -> Iterator[PossibleFinding | NotChecked]:
    for block in context.blocks:
        found = list(measures(block, context.question, context.blocks))
        for where in untraced(block, found, context.blocks):
            message = f"The check for fan out could not follow the rows through {where}."
            yield NotChecked(KIND, "not_followed", message, f"fan out in {where}")
        for measure in found:
            groups = groups_of(measure)
            if groups is None:
                continue
            multipliers = list(_multipliers(measure, groups, context.trust_keys))
            if not multipliers or not _matters(context.question, measure, groups, multipliers):
                continue
            if level := _level(context.question, measure, multipliers):
                yield _possible_finding(measure, groups, multipliers, level, context.trust_keys)


def groups_of(measure: Aggregate) -> list[exp.Expr] | None:
    """The expressions that the rows are grouped by. None where no probe could tell."""
    block = measure.steps[0].block
    groups = list(block.groups or () if measure.groups is None else measure.groups)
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
    for step, below in zip(measure.steps, (*measure.steps[1:], None), strict=True):
        aliases = step.aliases if rows else ()
        yield FixedValues(step.block, groups, aliases, matched=True, trust_keys=trust_keys)
        if below:
            outputs = outputs_of(step.block.sources[step.aliases[0]], below.block)
            fixed = FixedValues(step.block, groups, matched=True).of(step.aliases[0])
            groups = [outputs[name] for name in fixed if name in outputs]


def _repeating(measure: Aggregate, groups: list[exp.Expr], trust_keys: bool) -> list[FixedValues]:
    """The steps at which a row may be repeated. GROUP BY or DISTINCT may merge the repeats."""
    first, *below = _pinned(measure, groups, rows=True, trust_keys=trust_keys)
    steps = [first]
    for pinned in below:
        if passes_rows_on(pinned.block) or not all(map(pinned.fixes, merged_by(pinned.block))):
            steps.append(pinned)
    return [pinned for pinned in steps if pinned.loose]


def _multipliers(
    measure: Aggregate, groups: list[exp.Expr], trust_keys: bool
) -> Iterator[_Multiplier]:
    for pinned in _repeating(measure, groups, trust_keys):
        block = pinned.block
        for alias in pinned.loose:
            is_first = isinstance(block.nodes[alias].parent, exp.From)
            yield _Multiplier(block.source_name(alias), is_many_side(pinned, alias), is_first)


def _prechecks(
    measure: Aggregate, groups: list[exp.Expr], trust_keys: bool
) -> Iterator[Precheck | None]:
    """That a joined table repeats its join columns. None where no such test would settle it."""
    for pinned in _repeating(measure, groups, trust_keys):
        block = pinned.block
        while pinned.loose:
            alias = next(filter(pinned.of, pinned.loose), pinned.loose[0])
            origins = [block.origin(exp.column(name, alias)) for name in pinned.of(alias)]
            table, columns = only_table(block.sources[alias]), [o[1] for o in origins if o]
            # The table after FROM tends to be the largest, and the probe then costs less.
            is_first = isinstance(block.nodes[alias].parent, exp.From)
            if not table or not columns or is_first or is_many_side(pinned, alias):
                yield None
                return
            yield any_repeat(table, columns, block.query.dialect)
            pinned = FixedValues(block, pinned.values, {*pinned.rows, alias}, True, trust_keys)


def _level(question: str, measure: Aggregate, multipliers: list[_Multiplier]) -> Level | None:
    """None where a value is meant to count once for each row of the many side."""
    last = measure.steps[-1]
    if _counts_by_looked_up_value(question, measure, multipliers):
        return None
    if measure.counts or len(last.aliases) > 1 or len(multipliers) > 1:
        return "error"
    many, own = multipliers[0], last.names[0]
    is_price = any(_PER_UNIT.intersection(words(column.name)) for column in last.columns)
    is_mean = not isinstance(measure.call, exp.Sum)
    if asked.wants_repeats(question):
        return None
    is_named = asked.follows(question, "for every|for each|across|over all", many.name, 1)
    if many.is_first and is_named and measure.groups is None:  # a window's rows are only listed
        return None
    own_place, many_place = (asked.mention(question, name) for name in (own, many.name))
    if not (is_price or is_mean):
        said = words(" ".join((question, *(column.name for column in last.columns))))
        is_per_use = own_place is None and many_place is not None and _PER_USE.intersection(said)
        return None if is_per_use else "error"
    if many_place is not None and (is_price or many.is_first):
        # "The products that were ordered" are each meant once, and "an item's product" is not.
        own_word = "" if own_place is None else words(question)[own_place]
        if singular(own_word) == own_word or many_place < (own_place or 0):
            return None
    if asked.follows(question, "per|across|over", many.name, 1):
        return None
    if is_price and ((many.is_first and own_place is None) or _SOLD.search(question)):
        return None
    return "doubt" if is_price or many.is_first else "error"


def _counts_by_looked_up_value(
    question: str, measure: Aggregate, multipliers: list[_Multiplier]
) -> bool:
    """Beside `count(*)` of orders, `count(c.referrer_id)` counts those of referred customers."""
    last, calls = measure.steps[-1], measure.steps[0].block.aggregates
    if not measure.counts or measure.named or not all(many.is_first for many in multipliers):
        return False
    if asked.counts(question, last.names[0], gap=2) or any(
        is_own_key(last.block, column.table, column.name) for column in last.columns
    ):
        return False
    return any(isinstance(call, exp.Count) and call.this and call.this.is_star for call in calls)


def _matters(
    question: str, measure: Aggregate, groups: list[exp.Expr], multipliers: list[_Multiplier]
) -> bool:
    """With one row of the measure to a group, a count is of its matches and a mean is exact."""
    if isinstance(measure.call, exp.Sum) and not measure.counts:
        return True
    *_, pinned = _pinned(measure, groups, rows=False)
    last = measure.steps[-1]
    if pinned.rows.issuperset(last.aliases):
        return False
    grouped = {name for alias in last.aliases for name in pinned.of(alias)}
    if not measure.counts or not grouped or measure.named:
        return True
    # `count(c.name) ... group by c.name` is a way to write count(*). So may `count(c.id)` be.
    if any(column.name in grouped for column in last.columns) or any(map(_LABEL.search, grouped)):
        return False
    block = measure.steps[0].block
    counted = {frozenset(block.aliases(c)) for c in block.aggregates if isinstance(c, exp.Count)}
    if len(counted - {frozenset()}) > 1:
        return True  # counts of two tables are not both meant as count(*)
    is_key = any(is_own_key(last.block, column.table, column.name) for column in last.columns)
    return is_key and not any(asked.counts(question, many.name) for many in multipliers)


def _possible_finding(
    measure: Aggregate,
    groups: list[exp.Expr],
    multipliers: list[_Multiplier],
    level: Level,
    trust_keys: bool,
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
    finding = Finding(KIND, message, hint, measure.subject, level=level)
    prechecks = list(_prechecks(measure, groups, trust_keys))
    return PossibleFinding(
        finding,
        tuple(
            repetition_probe(reading, groups, trust_keys)
            for reading in (measure, measure.rival)
            if reading
        ),
        partial(_verdict, finding, cause, row),
        prechecks=tuple(filter(None, prechecks)) if all(prechecks) else (),
        correction=counting_once(measure, groups, trust_keys),
        stands_uncorrected=True,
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


CHECK = Check(KIND, find)
