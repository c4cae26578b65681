"""The question asks for a dbt metric, and the query's figure is not what MetricFlow's SQL gives.

A doubt. The two are compared in each of the query's own groups, under its own filters. Rounding and
a percent scale don't count. See [rules and metrics](rules.md#metrics).

Bad:
    -- Question: What are the takings of each customer?
    select customer_id, sum(amount) from orders group by customer_id

Good:
    -- Question: What are the takings of each customer?
    select customer_id, sum(amount) from orders where status = 'completed' group by customer_id
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.aggregates import Aggregate, SourceStep
from ssev_dbt.checks.base import Check, CheckContext, NotChecked, PossibleFinding, RuleOutcome
from ssev_dbt.checks.metric_formula import Formula, formula_of
from ssev_dbt.checks.metric_scope import (
    adds_ones,
    builds_on_it,
    is_count,
    only_picks_rows,
    tests_of_its_filter,
    without_format,
)
from ssev_dbt.checks.metric_totals import compare_results
from ssev_dbt.checks.probes import ProbeBuilder, editing, over
from ssev_dbt.checks.repeats import repetition_probe
from ssev_dbt.checks.row_tests import (
    CannotTell,
    RowTest,
    on_alias,
    overlap,
)
from ssev_dbt.context.metrics import column_metrics, is_name_of, named_metrics
from ssev_dbt.core.catalog import Metric, Table
from ssev_dbt.core.errors import QueryError, Refused
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.project.metric_sql import metric_sql
from ssev_dbt.sql.blocks import Block, has_aggregate

KIND = Kind("metric_differs")
Path = list[tuple[Block, str]]  # from a block that aggregates down to a table, alias by alias

_MOST_VALUES = 24
_SCALE = re.compile(r"(10*|0|0\.0*1)(\.0*)?")  # as in `* 100.0` or `coalesce(x, 0)`
_NO_NUMBER = (*exp.DataType.TEXT_TYPES, *exp.DataType.TEMPORAL_TYPES, exp.DataType.Type.BOOLEAN)


def find(context: CheckContext) -> Iterator[PossibleFinding | NotChecked | RuleOutcome]:
    if not (context.rules and context.rules.answering):
        return
    named = named_metrics("\n".join(context.wordings), context.catalog)
    for metric in dict.fromkeys((*named, *column_metrics(context.query, context.catalog))):
        name = f"metric {metric.name}"
        try:
            finding = _compare(context, metric)
        except (CannotTell, QueryError) as error:
            # The warehouse's own words may quote data.
            is_ours = isinstance(error, CannotTell | Refused)
            why = str(error) if is_ours else "The query that tests it can't run here."
            yield RuleOutcome(name, "unchecked")
            yield NotChecked(
                KIND, "left_out", f"The query was not checked against the {name}. {why}", name
            )
            continue
        if isinstance(finding, Finding):
            yield RuleOutcome(name, "broken")
            yield PossibleFinding(finding)
        elif finding:
            yield RuleOutcome(name, "held")


def _compare(context: CheckContext, metric: Metric) -> Finding | bool:
    """A finding, or True if the query follows the metric, or False if it computes no figure."""
    assert context.rules
    read = {table.id for table in context.query.tables}
    if not context.query.tree.find(exp.AggFunc) and read.issuperset(metric.tables[:1]):
        return False  # "list the completed orders"
    compiled = metric_sql(context.catalog, context.rules.cache, metric.name)
    if compiled.problem:
        raise CannotTell(compiled.problem)
    if context.run is None:
        raise CannotTell("That needs the warehouse.")
    if not any(row[-1] for row in context.run(compiled.sql).rows):
        raise CannotTell("On this data the metric yields nothing but NULL or 0. Check its filter.")

    formula = formula_of(context.rules.guard.admit(compiled.sql))
    if formula and builds_on_it(context, metric, formula):
        return False
    finding = Finding(
        KIND,
        f"It does not compute the metric {metric.name} as the project defines it.",
        "Follow its definition. If another figure is asked for, name the column otherwise.",
        metric.name,
    )
    possible: PossibleFinding | None = None
    paths = _paths(context, formula) if formula else []
    for path in paths:
        assert formula
        with suppress(CannotTell, QueryError):
            if (found := _compare_in_groups(context, metric, formula, path, finding)) is None:
                return True
            possible = possible or found
    if formula and not possible and only_picks_rows(context, metric, formula):
        return False
    possible = possible or compare_results(context, metric, compiled, finding)
    if possible is None:
        return True
    assert context.confirm
    outcome = context.confirm(possible)
    if isinstance(outcome, NotChecked):
        raise QueryError(outcome.message)
    return outcome or True


def _paths(context: CheckContext, formula: Formula) -> list[Path]:
    def down(block: Block) -> Iterator[Path]:
        for alias, source in block.sources.items():
            if isinstance(source, Table) and source.id == formula.table.id:
                yield [(block, alias)]
            elif isinstance(source, Block) and _passes_rows_on(source):
                yield from ([(block, alias), *rest] for rest in down(source))

    return [path for block in context.blocks if block.aggregates for path in down(block)]


def _passes_rows_on(block: Block) -> bool:
    return block.groups is None and not block.select.args.get("distinct")


def _compare_in_groups(
    context: CheckContext, metric: Metric, formula: Formula, path: Path, finding: Finding
) -> PossibleFinding | None:
    """None if a figure of the block is the metric in every group. Else, how to correct it."""
    block = path[0][0]
    tests = tests_of_its_filter(context, formula)
    narrower = [test for test in tests if _loses_rows(context, formula, test)]
    own = [value for name, value in block.outputs.items() if is_name_of(name, metric)]
    own = [value for value in own if has_aggregate(value)]
    others = [m for m in named_metrics("\n".join(context.wordings), context.catalog) if m != metric]
    outputs = own or [
        value
        for name, value in block.outputs.items()
        if not any(is_name_of(name, other) for other in others)
    ]
    clauses = [] if own else [block.select.args.get(name) for name in ("having", "order")]
    values = [v for top in (*outputs, *filter(None, clauses)) for v in _figures(top)][:_MOST_VALUES]
    equal = _equal_to_formula(context, formula, path, values)
    plain = [value for value in equal if not _is_altered(value, strictly=bool(own))]
    if plain and not narrower:
        if not isinstance(formula.expression, exp.Sum) and _is_aggregated_again(context, block):
            raise CannotTell
        return None
    if equal and not (plain or own):
        raise CannotTell  # "net revenue plus 10%"
    if not plain and any(test.is_asked_for(context) for test in tests):
        raise CannotTell  # "net revenue of cancelled orders"
    tries = [without_format(value) for value in outputs if has_aggregate(value)]
    wrong = next(iter(plain or [v for v in tries if own or _resembles(v, block, formula)]), None)
    if wrong is None or _repeats_its_rows(context, path):
        raise CannotTell

    def correct(builder: ProbeBuilder) -> None:
        right = _add_measures(builder, formula, path)
        for test in narrower:
            builder.copy_of(test.node).replace(exp.true())
        for node in [
            node for node in find_all_in_scope(block.select, type(wrong)) if node == wrong
        ]:
            builder.copy_of(node).replace(
                exp.paren(right) if isinstance(right, exp.Binary) else right.copy()
            )

    return PossibleFinding(finding, correction=editing(block, correct))


def _repeats_its_rows(context: CheckContext, path: Path) -> bool:
    """At a finer grain, as in "revenue by product", the metric's own formula would overcount."""
    assert context.run
    if not any(block.joins for block, _ in path):
        return False
    rows = Aggregate(None, (), True, tuple(SourceStep(block, (alias,)) for block, alias in path))
    [(distinct, joined)] = context.run(repetition_probe(rows, [], trust_keys=True)).rows
    return bool(joined and joined > distinct)


def _loses_rows(context: CheckContext, formula: Formula, test: RowTest) -> bool:
    """Whether a filter that nobody asked for restates the metric's own, and keeps fewer rows."""
    counted = exp.or_(*dict.fromkeys(m.condition or exp.true() for m in formula.measures))
    if test.on_table == counted or not test.restates(counted) or test.is_asked_for(context):
        return False
    return bool(overlap(context, formula.table, test.on_table, counted).only_second)


def _figures(top: exp.Expr) -> Iterator[exp.Expr]:
    """The numbers that are computed from aggregates, from the whole down to its parts."""
    for node in top.walk(
        prune=lambda node: isinstance(node, exp.Query | exp.Filter | exp.WithinGroup)
    ):
        is_value = isinstance(node, exp.Func | exp.Binary | exp.Filter | exp.WithinGroup)
        is_value = is_value and not isinstance(node, exp.Predicate | exp.Connector | exp.If)
        is_windowed = isinstance(node.parent, exp.Window) and node.arg_key == "this"
        is_number = is_value and not is_windowed and not node.is_type(*_NO_NUMBER)
        if is_number and has_aggregate(node) and not node.find(exp.Window, exp.Query):
            yield node


def _equal_to_formula(
    context: CheckContext, formula: Formula, path: Path, values: list[exp.Expr]
) -> list[exp.Expr]:
    """One probe counts, for each value, the groups in which it is not the metric."""
    assert context.run
    if not values:
        return []
    builder = ProbeBuilder(path[0][0])
    builder.results([*values, _add_measures(builder, formula, path)])
    scales = (1, 100) if formula.expression.find(exp.Div, exp.Avg) else (1,)
    counts: list[str] = []
    for place in range(len(values)):
        for scale in scales:
            ours, theirs = f"coalesce(v{place}, 0)", f"coalesce(v{len(values)}, 0) * {scale}"
            differs = f"abs({ours} - {theirs}) > 0.000000001 * abs({theirs})"
            counts.append(f"sum(case when {differs} then 1 else 0 end) as n{len(counts)}")
    [row] = context.run(builder.sql(lambda groups: over(groups, *counts))).rows
    size = len(scales)
    return [v for place, v in enumerate(values) if not all(row[place * size : (place + 1) * size])]


def _add_measures(builder: ProbeBuilder, formula: Formula, path: Path) -> exp.Expr:
    """Pass each measure up from the table, and return the metric in the first block's terms."""
    values = [on_alias(m.filtered, formula.table, path[-1][1]) for m in formula.measures]
    for (_, alias), (inner, _) in reversed(list(pairwise(path))):
        names = [f"measure_{number}" for number in range(1, len(values) + 1)]
        builder.select_of(inner).select(*map(exp.alias_, values, names), copy=False)
        values = [exp.column(name, alias) for name in names]
    return formula.over(values)


def _is_altered(value: exp.Expr, strictly: bool) -> bool:
    """Whether what surrounds it in its column does more than round or scale it."""
    whole = value.find_ancestor(exp.Alias, exp.Having, exp.Order)
    if not isinstance(whole, exp.Alias):
        return False
    for node in whole.walk(prune=lambda node: node is value or isinstance(node, exp.DataType)):
        is_factor = node.is_number and isinstance(
            node.parent, exp.Mul | exp.Div | exp.Add | exp.Sub
        )
        if node is not value and (
            (is_factor and not _SCALE.fullmatch(node.name))
            or (strictly and isinstance(node, exp.AggFunc))
        ):
            return True
    return False


def _resembles(value: exp.Expr, block: Block, formula: Formula) -> bool:
    """Whether a figure with another name is still a try at the metric, and not another figure."""
    theirs, ours = (list(node.find_all(exp.AggFunc)) for node in (formula.expression, value))
    if len(theirs) > 1:
        return len(ours) > 1 or (
            bool(formula.expression.find(exp.Div)) and type(ours[0]) is exp.Avg
        )
    measured = formula.measures[0].value
    if isinstance(theirs[0], exp.Count) or adds_ones(measured):
        return len(ours) == 1 and is_count(ours[0])
    reads = {origin[0].id for c in value.find_all(exp.Column) if (origin := block.origin(c))}
    return all(type(call) is type(theirs[0]) for call in ours) and formula.table.id in reads


def _is_aggregated_again(context: CheckContext, block: Block) -> bool:
    """A sum of distinct counts, or an average of ratios, is not the metric."""
    return any(
        other.aggregates and any(source is block for source in other.sources.values())
        for other in context.blocks
    )


CHECK = Check(KIND, find, needs_question=True, limit=None)
