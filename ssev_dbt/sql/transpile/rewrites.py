"""Keeps a query's meaning where sqlglot would change it, and names the places where it can't."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from ssev_dbt.sql.dialects import stored_name
from ssev_dbt.sql.transpile import (
    dates,
    groups,
    nulls,
    numbers,
    outer_joins,
    rows,
    strings,
    time_formats,
)
from ssev_dbt.sql.transpile.transpilation import Transpilation

# A rule returns the node's replacement, or changes the node in place.
Rules = tuple[tuple[Any, Callable[[Any, Transpilation], exp.Expr | None]], ...]


def keep_meaning(tree: exp.Expr, way: Transpilation) -> None:
    """The tree has its types."""
    _apply((*_SPELLINGS, *_HABITS, *_VALUES, *_NAMES), tree, way)


def has_one_meaning(tree: exp.Expr, way: Transpilation) -> bool:
    """For a slip into another dialect: whether its author can have meant nothing else by it.

    What only that dialect can spell is mended in the tree.
    """
    apart = Transpilation(way.source, way.target)
    _apply(_VALUES, tree.copy(), apart)
    _apply(_SPELLINGS, tree, way)
    return not apart.found and all(each.mended for each in way.found.values())


def _apply(rules: Rules, tree: exp.Expr, way: Transpilation) -> None:
    """Operands are mended before what is made of them."""
    for node in reversed(list(tree.walk())):
        for kinds, rule in rules:
            new = rule(node, way) if isinstance(node, kinds) else None
            if new is not None and new is not node:
                new.type, new.comments = node.type, node.comments
                node.replace(new)
                break


def _unknown_function(node: exp.Anonymous, way: Transpilation) -> None:
    detail = f"It is left as it is, and may be missing or mean something else in {way.target}."
    way.doubt(f"{node.name.lower()}()", node, detail)


def _quoted_name(node: exp.Identifier, way: Transpilation) -> None:
    is_plain = node.name.isidentifier() and stored_name(node.name, way.source) == node.name
    if node.quoted and is_plain and stored_name(node.name, way.target) != node.name:
        way.doubt("quoted name", node, f"In {way.target} it is not the same name without quotes.")


_COMPARISONS = (exp.EQ, exp.NEQ, exp.In, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Nullif)

# Constructs that the target spells in another way.
_SPELLINGS: Rules = (
    (exp.Anonymous, time_formats.read_format),
    ((exp.TimeToStr, exp.StrToDate, exp.StrToTime), time_formats.write_format),
    (exp.DateAdd, dates.whole_steps),
    ((exp.DateAdd, exp.DateSub), dates.shifted),
    (exp.Anonymous, dates.day_of),
    (exp.From, rows.dual),
)
# What each engine does in its own way, whichever dialect the rest of the query is in.
_HABITS: Rules = (
    ((exp.Div, exp.Avg), numbers.kept_places),
    (exp.Div, numbers.division),
    ((exp.CurrentTimestamp, exp.CurrentDate, exp.UnixToTime, exp.AtTimeZone), dates.zoned),
    ((exp.Like, exp.ILike), strings.like),
    ((*_COMPARISONS, exp.Group, exp.Distinct, exp.Case), strings.comparison),
    ((exp.Min, exp.Max, exp.Window, exp.SetOperation), strings.comparison),
    ((exp.StrPosition, exp.Replace), strings.search_case),
    (exp.Ordered, strings.order),
    (exp.Coalesce, nulls.isnull),
)
# Constructs that give one value in the source and another in the target.
_VALUES: Rules = (
    (exp.Cast, numbers.named_type),
    (exp.Cast, numbers.decimal_cast),
    (exp.Cast, numbers.integer_cast),
    (exp.ToNumber, numbers.from_text),
    (exp.IntDiv, numbers.whole_division),
    (exp.Round, numbers.rounding),
    (exp.Log, numbers.logarithm),
    (exp.Pow, numbers.power),
    ((exp.Avg, exp.Window), numbers.average),
    ((exp.Stddev, exp.Variance), numbers.spread),
    ((exp.Greatest, exp.Least), numbers.extreme),
    (exp.Add, strings.plus),
    ((exp.Add, exp.Sub), dates.arithmetic),
    ((exp.DateDiff, exp.TimestampDiff, exp.TsOrDsDiff), dates.elapsed),
    (exp.TsOrDsAdd, dates.month_end),
    ((exp.Extract, exp.Week), dates.part),
    ((exp.DateTrunc, exp.TimestampTrunc, exp.DatetimeTrunc), dates.truncated),
    (exp.Cast, dates.date_cast),
    ((exp.AddMonths, exp.LastDay, exp.NextDay), dates.time_of_day),
    (exp.TimeToStr, dates.padded_part),
    (exp.Cast, strings.text_cast),
    ((exp.Convert, exp.ToChar), strings.styled),
    (exp.Substring, strings.substring),
    (exp.StrPosition, strings.position),
    ((exp.RegexpLike, exp.RegexpILike, exp.RegexpReplace, exp.RegexpExtract), strings.regex),
    (exp.Length, strings.length),
    (exp.Literal, nulls.empty_string),
    ((exp.Trim, exp.Substring, exp.Replace, exp.RegexpReplace), nulls.empty_result),
    ((exp.DPipe, exp.Concat), nulls.concatenation),
    ((exp.CountIf, exp.GroupConcat), nulls.empty_aggregate),
    (exp.Column, rows.row_id),
    (exp.Connect, rows.hierarchy),
    (exp.Select, outer_joins.marked_joins),
    (exp.Select, groups.dependent_columns),
    (exp.Select, rows.row_numbers),
    ((exp.Select, exp.SetOperation), rows.ties_and_percent),
)
_NAMES: Rules = ((exp.Anonymous, _unknown_function), (exp.Identifier, _quoted_name))
