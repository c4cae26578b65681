"""Keeps a query's meaning where sqlglot would change it, and names the places where it can't."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from ssev_dbt.sql.dialects import stored_name
from ssev_dbt.sql.porting import dates, groups, numbers, strings, time_formats
from ssev_dbt.sql.porting.passage import Passage


def keep_meaning(tree: exp.Expr, way: Passage) -> None:
    """The tree has its types. Operands are mended before what is made of them."""
    for node in reversed(list(tree.walk())):
        for kinds, rule in _RULES:
            new = rule(node, way) if isinstance(node, kinds) else None
            if new is not None and new is not node:
                new.type, new.comments = node.type, node.comments
                node.replace(new)
                break


def _unknown_function(node: exp.Anonymous, way: Passage) -> None:
    detail = f"It is left as it is, and may be missing or mean something else in {way.target}."
    way.doubt(f"{node.name.lower()}()", node, detail)


def _quoted_name(node: exp.Identifier, way: Passage) -> None:
    is_plain = node.name.isidentifier() and stored_name(node.name, way.source) == node.name
    if node.quoted and is_plain and stored_name(node.name, way.target) != node.name:
        way.doubt("quoted name", node, f"In {way.target} it is not the same name without quotes.")


# A rule returns the node's replacement, or changes the node in place.
_RULES: tuple[tuple[Any, Callable[[Any, Passage], exp.Expr | None]], ...] = (
    (exp.Div, numbers.division),
    (exp.Cast, numbers.decimal_cast),
    (exp.Cast, numbers.integer_cast),
    (exp.Round, numbers.rounding),
    (exp.Log, numbers.logarithm),
    ((exp.Greatest, exp.Least), numbers.extreme),
    (exp.Anonymous, time_formats.read_format),
    ((exp.TimeToStr, exp.StrToDate, exp.StrToTime), time_formats.write_format),
    ((exp.Add, exp.Sub), dates.arithmetic),
    ((exp.DateAdd, exp.DateSub), dates.shifted),
    ((exp.DateDiff, exp.TimestampDiff), dates.elapsed),
    ((exp.Extract, exp.Week), dates.part),
    ((exp.DateTrunc, exp.TimestampTrunc, exp.DatetimeTrunc), dates.truncated),
    ((exp.CurrentTimestamp, exp.CurrentDate, exp.UnixToTime, exp.AtTimeZone), dates.zoned),
    ((exp.Like, exp.ILike), strings.like),
    ((exp.EQ, exp.NEQ, exp.In, exp.Group, exp.Distinct), strings.comparison),
    (exp.Cast, strings.text_cast),
    (exp.Substring, strings.substring),
    ((exp.RegexpLike, exp.RegexpILike, exp.RegexpReplace, exp.RegexpExtract), strings.regex),
    (exp.Length, strings.length),
    (exp.Ordered, strings.order),
    (exp.Select, groups.dependent_columns),
    (exp.Anonymous, _unknown_function),
    (exp.Identifier, _quoted_name),
)
