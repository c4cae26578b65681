"""The data stops part-way through the last period, which is compared with whole ones.

It covers counts and sums by week, month, quarter or year that the query averages, or that the
question compares or ranks from the lowest. A doubt. Quiet for a plain list of periods, where
the question says "so far" or "to date", and where all periods are cut to the same days.

Bad:
    -- Question: Is the number of invoices growing from year to year?
    select date_trunc('year', issued_on) as year, count(*) as n from invoices group by 1

Good:
    -- Question: Is the number of invoices growing from year to year?
    select date_trunc('year', issued_on) as year, count(*) as n from invoices
    where issued_on < '2024-01-01' group by 1
"""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from itertools import permutations

from sqlglot import exp

from ssev_dbt.checks.asked import SO_FAR, asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import Definition, definitions
from ssev_dbt.checks.periods import (
    Coverage,
    aggregate_conditions,
    date_ranges,
    day_number,
    numbered_day,
    parts_taken,
    period_round,
    period_taken,
    stored_date,
)
from ssev_dbt.checks.probes import ProbeBuilder, carry_to, editing, over
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("unfinished_period")
_UNITS = ("week", "month", "quarter", "year")  # the finest first
_TOTALS = (exp.Count, exp.CountIf, exp.Sum)
_COMPARES = (
    r"ris(?:e|es|en|ing)|f[ae]ll(?:en|ing)?|grow\w*|grew|declin\w*|drop\w*|shr[iau]nk\w*|"
    r"increas\w*|decreas\w*|trend\w*|"
    r"up or down|going (?:up|down)|compar\w*|versus|vs|"
    r"(?:more|fewer|less|better|worse|higher|lower|busier) (?:\w+ ){0,6}than (?:we|in|last|the)|"
    r"lowest|fewest|(?<!at )least|smallest|behind|ahead|quietest|slowest|weakest|worst|"
    r"(?:full|whole|complete|completed|finished) (?:calendar )?(?:week|month|quarter|year)s?"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if asks(context, SO_FAR):
        return
    for block in context.blocks:
        totals = [call for call in block.aggregates if isinstance(call, _TOTALS)]
        totals = [call for call in totals if not _is_ratio(call)]
        if totals and asks(context, _COMPARES):
            yield from _side_by_side(context, block)
        if not (totals and block.groups and (found := _period(context, block))):
            continue
        unit, inner, day = found
        stored = stored_date(context, inner.block, day)
        if not stored or _is_like_for_like(block):
            continue
        if not (asks(context, _COMPARES) or _is_compared(context, block, totals)):
            continue
        probes = (Coverage.probe(*stored, context.query.dialect), _ends_probe(block, inner, day))
        finding = _finding(f"{stored[0].name}.{stored[1].name}".lower(), unit)
        yield PossibleFinding(
            finding,
            probes,
            partial(_verdict, finding, unit),
            correction=editing(
                block, partial(_drop_last, inner, day, unit, stored[0].name, stored[1].name)
            ),
            stands_uncorrected=True,
            node=day,
        )


def _finding(name: str, unit: str) -> Finding:
    return Finding(
        KIND,
        f"{name} stops part-way through the last {unit}, which is set beside whole ones.",
        f"Leave out the last {unit}, or compare the same days of each.",
        name,
    )


def _side_by_side(context: CheckContext, block: Block) -> Iterator[PossibleFinding]:
    """Two periods that each have a column: a whole one, and a later one with no end."""
    tests = aggregate_conditions(block) if not block.filters else ()
    ranges = [kept for each in tests for kept in date_ranges(context, block, each)]
    for whole, later in permutations([kept for kept in ranges if kept.is_exact], 2):
        if not (whole.first and later.first) or later.last or whole.label != later.label:
            continue
        for unit in _UNITS:
            start, end = period_round(later.first, unit)
            is_whole = period_round(whole.first, unit) == (whole.first, whole.last)
            if is_whole and whole.first < start == later.first:
                finding = _finding(later.label, unit)
                probe = Coverage.probe(later.table, later.column, context.query.dialect)
                verdict = partial(_ends_within, finding, start, end)
                yield PossibleFinding(finding, (probe,), verdict, node=later.node)


def _ends_within(finding: Finding, start: date, end: date, counts: Sequence[int]) -> Finding | None:
    held = Coverage.read(counts)
    return finding if start <= held.last and held.is_silence(end - held.last) else None


def _ends_probe(block: Block, inner: Definition, day: exp.Expr) -> str:
    """The first and the last day of the rows that the block groups."""
    builder = ProbeBuilder(block)
    builder.rows([carry_to(builder, inner, day, "day_of_row")])
    ends = [day_number(end(this=exp.column("v0"))) for end in (exp.Min, exp.Max)]
    return builder.sql(lambda rows: over(rows, *ends))


def _is_ratio(call: exp.Expr) -> bool:
    division = call.find_ancestor(exp.Div, exp.SafeDivide)
    return bool(
        division and division.expression.find(exp.AggFunc) and not division.find(exp.Window)
    )


def _period(context: CheckContext, block: Block) -> tuple[str, Definition, exp.Expr] | None:
    """The finest period that the block groups by, and the date that it is taken from."""
    found = []
    for group in block.groups or ():
        inner = definitions(context, block, group)[0]
        if period := period_taken(inner.value):
            found.append((period[0], inner, period[1]))
        elif (taken := parts_taken(inner.value)) and taken[0]:
            found.append((min(taken[0]), inner, taken[1]))
    if any(unit not in _UNITS for unit, _, _ in found):
        return None
    return min(found, key=lambda each: _UNITS.index(each[0]), default=None)


def _is_like_for_like(block: Block) -> bool:
    tests = [
        *block.filters,
        *(
            test
            for call in block.aggregates
            for test in (call.parent or call).find_all(exp.Predicate)
        ),
    ]
    taken = (parts_taken(node) for test in tests for node in test.walk())
    return any(each and each[0] - {"year", "dow"} for each in taken)


def _is_compared(context: CheckContext, block: Block, totals: Sequence[exp.Expr]) -> bool:
    """Whether the query itself averages the totals."""
    for other in context.blocks:
        for call in other.select.find_all(exp.Avg):
            inner = definitions(context, other, call.this)[0]
            if inner.block is block and any(
                node is total for node in inner.value.walk() for total in totals
            ):
                return True
    return False


def _verdict(finding: Finding, unit: str, counts: Sequence[int]) -> Finding | None:
    held = Coverage.read(counts)
    start, end = period_round(held.last, unit)
    is_beside_others = numbered_day(counts[3]) < start <= numbered_day(counts[4])
    return finding if is_beside_others and held.is_silence(end - held.last) else None


def _drop_last(
    inner: Definition, day: exp.Expr, unit: str, table: str, column: str, builder: ProbeBuilder
) -> None:
    last = exp.Max(this=exp.column(column.lower(), "latest"))
    start = exp.select(exp.TimestampTrunc(this=last, unit=exp.var(unit.upper())))
    source = builder.copy_of(
        next(
            n
            for n in builder.block.select.root().find_all(exp.Table)
            if n.name.lower() == table.lower()
        )
    ).copy()
    source.set("alias", exp.TableAlias(this=exp.to_identifier("latest")))
    builder.select_of(inner.block).where(day < start.from_(source).subquery(), copy=False)


CHECK = Check(KIND, find, needs_question=True)
