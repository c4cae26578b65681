"""The list of rewrites that keep a query's meaning where sqlglot alone would change it."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from ssev_dbt.sql.dialects import stored_name
from ssev_dbt.sql.transpile import clauses, dates, numbers, strings, time_formats
from ssev_dbt.sql.transpile.transpilation import Transpilation

# A rule returns the node's replacement, or changes the node in place.
Rules = tuple[tuple[Any, Callable[[Any, Transpilation], exp.Expr | None]], ...]


def keep_meaning(tree: exp.Expr, context: Transpilation) -> None:
    """Rewrite the tree for the target, and note what differs. Its types must be set."""
    _apply((*_SPELLINGS, *_ENGINE_DEFAULTS, *_VALUES, *_NAMES), tree, context)


def has_one_meaning(tree: exp.Expr, context: Transpilation) -> bool:
    """For a query written in the wrong dialect: whether it can mean only one thing in the target.

    Syntax that the target lacks is rewritten in the tree.
    """
    value_differences = Transpilation(context.source, context.target)
    _apply(_VALUES, tree.copy(), value_differences)
    _apply(_SPELLINGS, tree, context)
    return not value_differences.found and all(
        difference.mended for difference in context.found.values()
    )


def _apply(rules: Rules, tree: exp.Expr, context: Transpilation) -> None:
    """Children first, so that a rule sees operands that are already rewritten."""
    for node in reversed(list(tree.walk())):
        for kinds, rule in rules:
            new = rule(node, context) if isinstance(node, kinds) else None
            if new is not None and new is not node:
                new.type, new.comments = node.type, node.comments
                node.replace(new)
                break


def _unknown_function(node: exp.Anonymous, context: Transpilation) -> None:
    detail = f"It is left as it is, and may be missing or mean something else in {context.target}."
    context.may_differ(f"{node.name.lower()}()", node, detail)


def _quoted_name(node: exp.Identifier, context: Transpilation) -> None:
    is_plain = node.name.isidentifier() and stored_name(node.name, context.source) == node.name
    if node.quoted and is_plain and stored_name(node.name, context.target) != node.name:
        context.may_differ(
            "quoted name", node, f"In {context.target} it is not the same name without quotes."
        )


_COMPARISONS = (exp.EQ, exp.NEQ, exp.In, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Nullif)

# Constructs that the target spells in another way.
_SPELLINGS: Rules = (
    (exp.Anonymous, time_formats.read_format),
    ((exp.TimeToStr, exp.StrToDate, exp.StrToTime), time_formats.write_format),
    (exp.DateAdd, dates.tsql_dateadd),
    ((exp.DateAdd, exp.DateSub), dates.date_plus_interval),
    (exp.Anonymous, dates.oracle_trunc),
    (exp.From, clauses.dual),
)
# Defaults such as NULL order and case sensitivity. Using another dialect's syntax by mistake
# does not ask for these.
_ENGINE_DEFAULTS: Rules = (
    ((exp.Div, exp.Avg), numbers.quotient_scale),
    (exp.Div, numbers.division),
    ((exp.CurrentTimestamp, exp.CurrentDate, exp.UnixToTime, exp.AtTimeZone), dates.time_zone),
    ((exp.Like, exp.ILike), strings.like),
    ((*_COMPARISONS, exp.Group, exp.Distinct, exp.Case), strings.comparison),
    ((exp.Min, exp.Max, exp.Window, exp.SetOperation), strings.comparison),
    ((exp.StrPosition, exp.Replace), strings.search_case),
    (exp.Ordered, strings.order),
    (exp.Coalesce, strings.isnull),
)
# Constructs that give one value in the source and another in the target.
_VALUES: Rules = (
    (exp.Cast, numbers.renamed_type),
    (exp.Cast, numbers.decimal_cast),
    (exp.Cast, numbers.integer_cast),
    (exp.ToNumber, numbers.to_number),
    (exp.IntDiv, numbers.integer_division),
    (exp.Round, numbers.rounding),
    (exp.Log, numbers.logarithm),
    (exp.Pow, numbers.power),
    ((exp.Avg, exp.Window), numbers.average),
    ((exp.Stddev, exp.Variance), numbers.variance),
    ((exp.Greatest, exp.Least), numbers.greatest_and_least),
    (exp.Add, strings.plus),
    ((exp.Add, exp.Sub), dates.arithmetic),
    ((exp.DateDiff, exp.TimestampDiff, exp.TsOrDsDiff), dates.date_diff),
    (exp.TsOrDsAdd, dates.add_months),
    ((exp.Extract, exp.Week), dates.extract),
    ((exp.DateTrunc, exp.TimestampTrunc, exp.DatetimeTrunc), dates.date_trunc),
    (exp.Cast, dates.date_cast),
    ((exp.AddMonths, exp.LastDay, exp.NextDay), dates.time_of_day),
    (exp.TimeToStr, dates.datename),
    (exp.Cast, strings.text_cast),
    ((exp.Convert, exp.ToChar), strings.formatted_text),
    (exp.Substring, strings.substring),
    (exp.StrPosition, strings.position),
    ((exp.RegexpLike, exp.RegexpILike, exp.RegexpReplace, exp.RegexpExtract), strings.regex),
    (exp.Length, strings.length),
    (exp.Literal, strings.empty_string),
    ((exp.Trim, exp.Substring, exp.Replace, exp.RegexpReplace), strings.empty_result),
    ((exp.DPipe, exp.Concat), strings.concatenation),
    ((exp.CountIf, exp.GroupConcat), strings.empty_aggregate),
    (exp.Column, clauses.row_id),
    (exp.Connect, clauses.connect_by),
    (exp.Select, clauses.marked_joins),
    (exp.Select, clauses.dependent_columns),
    (exp.Select, clauses.rownum),
    ((exp.Select, exp.SetOperation), clauses.ties_and_percent),
)
_NAMES: Rules = ((exp.Anonymous, _unknown_function), (exp.Identifier, _quoted_name))
