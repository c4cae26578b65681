"""Compares a query's result with MetricFlow's, where the two can't be compared group by group."""

import math
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from sqlglot import exp

from ssev_dbt.checks.base import CheckContext, PossibleFinding
from ssev_dbt.checks.row_tests import CannotTell, constants
from ssev_dbt.context.metrics import is_name_of
from ssev_dbt.context.words import stems
from ssev_dbt.core.catalog import Metric
from ssev_dbt.core.findings import Finding
from ssev_dbt.core.result import Result
from ssev_dbt.core.wording import is_number
from ssev_dbt.project.metric_sql import MetricSql, metric_sql
from ssev_dbt.project.metrics import dimension_named
from ssev_dbt.sql.blocks import outermost

_PLAIN_WORDS = frozenset(
    stems("total overall number count show day daily week weekly month monthly quarter year yearly")
)
_UNLIKE = "The query is built too differently to compare, or asks for other rows."


def compare_results(
    context: CheckContext, metric: Metric, compiled: MetricSql, finding: Finding
) -> PossibleFinding | None:
    """None if a column holds the metric: in all, by period or by dimension. Raises CannotTell."""
    assert context.rules and context.run and context.result
    result, cache, unlike = (
        context.result,
        context.rules.cache,
        CannotTell(_why_unlike(context, metric)),
    )
    periods = _periods(result)
    dimensions = {} if periods else _dimensions(context, result)
    if periods:
        compiled = metric_sql(context.catalog, cache, metric.name, _grain(periods))
    elif compiled.grain or not (dimensions or result.row_count == 1):
        raise unlike
    elif dimensions:
        compiled = metric_sql(context.catalog, cache, metric.name, "", tuple(dimensions))
    if compiled.problem:
        raise unlike if dimensions else CannotTell(compiled.problem)
    theirs = context.run(compiled.sql)
    if not (result.complete and theirs.complete):
        raise unlike
    by_period = {_day(row[0]): row[-1] for row in theirs.rows}
    expected = [by_period.get(period) for period in periods] or [theirs.rows[0][-1]]
    if dimensions:
        names = [name.lower() for name in theirs.columns]
        by_group = {
            tuple(row[names.index(it)] for it in dimensions): row[-1] for row in theirs.rows
        }
        groups = [tuple(row[place] for place in dimensions.values()) for row in result.rows]
        if len(set(groups)) < len(groups) or not by_group.keys() >= set(groups):
            raise unlike
        expected = [by_group[group] for group in groups]
    for column in zip(*result.rows, strict=True):
        for scale in (1, 100):
            if any(column) and all(map(_is_close, column, expected, [scale] * len(column))):
                return None
    is_alike = len(result.columns) == len(theirs.columns)
    if not (is_alike and _asks_for_all(context, metric, compiled, dimensions)):
        raise unlike
    return PossibleFinding(finding, correction=lambda: compiled.sql)


def _why_unlike(context: CheckContext, metric: Metric) -> str:
    tables = context.catalog.by_id
    if metric.tables and not {table.id for table in context.query.tables} & set(metric.tables):
        names = " and ".join(tables[id_].name for id_ in metric.tables if id_ in tables)
        return f"That is defined on {names}, which the query does not read."
    return _UNLIKE


def _dimensions(context: CheckContext, result: Result) -> dict[str, int]:
    """The place of each column of labels, by its dimension. Empty unless each is one."""
    block, found = outermost(context.blocks), {}
    for place, cells in enumerate(zip(*result.rows, strict=True) if result.row_count > 1 else ()):
        if not any(isinstance(cell, str | bool) for cell in cells):
            continue
        name = result.columns[place]
        value = block.outputs.get(name.lower()) if block else None
        origin = block.origin(value) if block and value else None
        column, table_id = (origin[1].name, origin[0].id) if origin else (name, "")
        found[dimension_named(context.catalog, column, table_id)] = place
    return {} if "" in found else found


def other_words(context: CheckContext, metric: Metric) -> set[str]:
    """The stems of what the question says beside the metric's name."""
    known = _PLAIN_WORDS.union(stems(" ".join((metric.name, *metric.synonyms))))
    rest = [set(stems(text)) - known for text in context.wordings]
    return set().union(*rest) if all(rest) else set()


def asks_only_for(context: CheckContext, metric: Metric) -> bool:
    return not other_words(context, metric)


def _asks_for_all(
    context: CheckContext, metric: Metric, compiled: MetricSql, dimensions: Iterable[str]
) -> bool:
    """Whether the query is meant to give the metric itself, over all its rows."""
    assert context.rules and context.result
    if other_words(context, metric) <= set(stems(" ".join(dimensions))):
        return True
    tree, known = context.query.tree, constants(context.rules.guard.admit(compiled.sql).tree)
    clauses = tree.find_all(exp.Where, exp.Having, exp.Join, exp.Limit)
    is_whole = all(constants(c) <= known and not c.find(exp.Func, exp.Boolean) for c in clauses)
    return is_whole and any(is_name_of(name, metric) for name in context.result.columns)


def _periods(result: Result) -> list[date]:
    """The first column that holds a different date in each row."""
    for column in zip(*result.rows, strict=True):
        days = [day for cell in column if (day := _day(cell))]
        if len(set(days)) == len(column):
            return days
    return []


def _day(cell: Any) -> date | None:
    text = str(cell)[:10] if isinstance(cell, date | str) else ""
    try:
        return date.fromisoformat(f"{text}-01" if len(text) == len("2025-01") else text)
    except ValueError:
        return None


def _grain(days: Sequence[date]) -> str:
    if all(day.day == 1 for day in days):
        months = {day.month for day in days} if len(days) > 1 else {2}
        return "year" if months == {1} else "quarter" if months <= {1, 4, 7, 10} else "month"
    return "week" if len(days) > 1 and not any(day.weekday() for day in days) else "day"


def _is_close(ours: Any, theirs: Any, scale: int) -> bool:
    """Equal up to the decimals that ours is rounded to. No row and zero are alike."""
    if not (is_number(ours) and is_number(theirs)):
        return bool(ours == theirs or not (ours or theirs))
    wanted = float(theirs) * scale
    places = -int(Decimal(str(ours)).normalize().as_tuple().exponent) if math.isfinite(ours) else 0
    rounding = 0.5 * 10 ** -max(places, 0) if places > 0 or abs(wanted) >= 100 else 0.005
    return math.isclose(float(ours), wanted, abs_tol=rounding)
