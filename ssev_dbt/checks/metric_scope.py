"""Whether a question asks for a metric itself, or only uses its name for another figure."""

from sqlglot import exp

from ssev_dbt.checks.base import CheckContext
from ssev_dbt.checks.metric_formula import Formula
from ssev_dbt.checks.metric_totals import asks_only_for, other_words
from ssev_dbt.checks.row_tests import (
    RowTest,
    own_columns,
    row_tests,
)
from ssev_dbt.checks.rule_scope import related_tables
from ssev_dbt.context.metrics import column_metrics, named_metrics
from ssev_dbt.context.words import stems
from ssev_dbt.core.catalog import Metric
from ssev_dbt.sql.blocks import Block, has_aggregate


def only_picks_rows(context: CheckContext, metric: Metric, formula: Formula) -> bool:
    """In "the value of completed orders", the name of a count only says which rows are meant."""
    first = formula.measures[0]
    counts = isinstance(formula.expression, exp.Count) or adds_ones(first.value)
    if not (counts and _may_be_another_figure(context, metric, formula)):
        return False
    if first.condition:
        return True
    # With no filter to keep, it is at stake only where the query counts.
    figures = [without_format(value) for b in context.blocks for value in b.outputs.values()]
    if any(map(is_count, figures)):
        return False
    return not (context.query.tree.find(exp.Count) and related_tables(context, formula.table))


def builds_on_it(context: CheckContext, metric: Metric, formula: Formula) -> bool:
    """In "commission on net revenue", each figure scales the measure and has a name of its own."""
    tree, measure = context.query.tree, formula.measures[0].value
    labels = [node.name for node in tree.find_all(exp.Column, exp.Literal)]
    asked = other_words(context, metric)
    unclaimed = asked.difference(*map(stems, labels))
    measured = {(formula.table.id, column.name) for column in measure.find_all(exp.Column)}

    def is_built_on_it(block: Block, name: str, value: exp.Expr) -> bool:
        origins = filter(None, map(block.origin, value.find_all(exp.Column)))
        read = {(table.id, column.name.lower()) for table, column in origins}
        # The figure may be named only by its factor, as "commission" is by `commission_rate`.
        factors = [
            column.name
            for product in value.find_all(exp.Mul)
            for column in product.iter_expressions()
            if isinstance(column, exp.Column) and (formula.table.id, column.name) not in measured
        ]
        is_asked = unclaimed.intersection(stems(name)) or asked.intersection(
            stems(" ".join(factors))
        )
        if not is_asked or named_metrics(name, context.catalog):
            return False
        is_scaled = all(call.find(exp.Mul) for call in value.find_all(exp.AggFunc))
        return is_scaled and bool(measured) and measured <= read

    figures = [(b, *pair) for b in context.blocks for pair in b.outputs.items()]
    verdicts = [is_built_on_it(*figure) for figure in figures if has_aggregate(figure[-1])]
    return bool(verdicts) and all(verdicts) and _may_be_another_figure(context, metric, formula)


def _may_be_another_figure(context: CheckContext, metric: Metric, formula: Formula) -> bool:
    """The query keeps the metric's rows, and neither it nor the question is the metric alone."""
    first, *others = formula.measures
    tests = tests_of_its_filter(context, formula)
    return (
        not (others or asks_only_for(context, metric))
        and metric not in column_metrics(context.query, context.catalog)
        and (not first.condition or any(test.on_table == first.condition for test in tests))
    )


def tests_of_its_filter(context: CheckContext, formula: Formula) -> list[RowTest]:
    conditions = (measure.condition for measure in formula.measures if measure.condition)
    columns = {column.name for condition in conditions for column in own_columns(condition)}
    return [test for test in row_tests(context.blocks, formula.table, columns) if test.is_filter]


def without_format(value: exp.Expr) -> exp.Expr:
    while isinstance(value, exp.Round | exp.Coalesce | exp.Cast | exp.Paren):
        value = value.this
    return value


def is_count(value: exp.Expr) -> bool:
    call = value.this if isinstance(value, exp.Filter) else value
    is_sum_of_ones = isinstance(call, exp.Sum) and adds_ones(call.this)
    return is_sum_of_ones or isinstance(call, exp.Count | exp.CountIf)


def adds_ones(value: exp.Expr) -> bool:
    result = value.args["ifs"][0].args["true"] if isinstance(value, exp.Case) else value
    return bool(result == exp.Literal.number(1))
