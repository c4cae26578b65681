"""Rows are grouped or filtered by a month, a quarter or a week, and several years fall together.

A doubt. Quiet where the question or the output's name asks for seasons, calendar months, birthdays
or all years together. "A single calendar month" is a month of one year.

Bad:
    select extract(month from issued_on) as month, count(*) as n from invoices group by 1

Good:
    select date_trunc('month', issued_on) as month, count(*) as n from invoices group by 1
"""

from collections.abc import Iterator, Sequence
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks, has_words, output_name
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import Definition, definitions
from ssev_dbt.checks.periods import part_of, parts_taken
from ssev_dbt.checks.probes import ProbeBuilder, carry_to, editing, if_several, most_values_probe
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, with_filter
from ssev_dbt.sql.dialects import traits

KIND = Kind("month_without_year")
_UNITS = ("month", "quarter", "week")
_MOST_PROBES = 3
_POOLED = (
    r"season\w*|saison\w*|kalender\w*|"
    r"(?<!single )(?<!one )(?<!individual )(?<!last )(?<!this )(?<!previous )(?<!current )"
    r"calendar (?:month|quarter|week)s?|"
    r"(?:month|quarter|week|time)s? of (?:the )?year|"
    r"(?:all|any|every|across|over|both|whatever|whichever|of|ignoring) (?:the |all )?years|"
    r"(?:any|every|whatever|whichever|regardless of|irrespective of|ignoring) (?:the )?year|"
    r"years (?:together|combined)|"
    r"pool\w*|birth\w*|born|anniversar\w*|usually|typical\w*|tends?|ever|"
    r"(?:januar|februar)(?:ys|ies)|(?:april|june|july|august|\w+ber)s|marches|"
    r"summers?|winters?|springs|autumns"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asks(context, _POOLED):
        return
    for block in context.blocks:
        for group in block.groups or ():
            if found := _bare_unit(context, block, group):
                yield _possible_finding(block, *found, group, _own_conditions(block))
        for condition in block.filters if context.question else ():
            if isinstance(condition, exp.EQ | exp.In | exp.Between) and (
                found := _bare_unit(context, block, condition.this)
            ):
                yield _possible_finding(block, *found, condition, [None])
        for call in block.aggregates if context.question else ():
            holder = with_filter(call)
            for test in find_all_in_scope(holder, exp.EQ):
                if found := _bare_unit(context, block, test.this):
                    whole = test.find_ancestor(exp.If, exp.Where)
                    yield _possible_finding(block, *found, test, [whole and whole.this])


def _own_conditions(block: Block) -> Sequence[exp.Expr | None]:
    """What each aggregate keeps, where all pick their own rows, as in a column for each year."""
    holders = (with_filter(c) for c in block.aggregates)
    picks = [holder.find(exp.Where, exp.If) for holder in holders]
    conditions = list(dict.fromkeys(pick and pick.this for pick in picks))
    return conditions[:_MOST_PROBES] if conditions and all(conditions) else [None]


def _bare_unit(
    context: CheckContext, block: Block, value: exp.Expr
) -> tuple[Definition, str, exp.Expr] | None:
    inner = definitions(context, block, value)[0]
    parts, day = parts_taken(inner.value) or (set(), value)
    if len(parts) != 1 or not parts <= set(_UNITS) or not day.find(exp.Column):
        return None
    names = [name for name, output in inner.block.outputs.items() if output == inner.value]
    if any(has_words(text, _POOLED) for text in (*names, output_name(value), day.name)):
        return None
    return inner, min(parts), day


def _possible_finding(
    block: Block,
    inner: Definition,
    unit: str,
    day: exp.Expr,
    node: exp.Expr,
    tests: Sequence[exp.Expr | None],
) -> PossibleFinding:
    dialect, name = block.query.dialect, inner.block.label(day)
    is_group = not isinstance(node, exp.Predicate)

    def years_probe(test: exp.Expr | None) -> str:
        builder = ProbeBuilder(block)
        year = carry_to(builder, inner, part_of("year", day, dialect), "year_of_row")
        return most_values_probe(builder, year, block.groups or (), [test] if test else ())

    finding = Finding(
        KIND,
        f"The {unit} of {name} is taken without its year, so several years fall together.",
        f"Group by the year too, or truncate the date to its {unit}."
        if is_group
        else "Filter on the year too.",
        name,
    )
    can_correct = is_group and traits(dialect).enforces_types and not block.has_subtotals
    return PossibleFinding(
        finding,
        tuple(map(years_probe, tests)),
        lambda counts: if_several(finding, [max(counts)]),
        correction=editing(block, partial(_add_year, inner, day)) if can_correct else None,
        stands_if_equal=True,
        node=node,
    )


def _add_year(inner: Definition, day: exp.Expr, builder: ProbeBuilder) -> None:
    year = part_of("year", day, builder.block.query.dialect)
    year = carry_to(builder, inner, year, "year_of_row")
    builder.select.select(year.as_("year"), copy=False)
    if not builder.select.args["group"].args.get("all"):
        builder.select.group_by(year, copy=False)


CHECK = Check(KIND, find)
