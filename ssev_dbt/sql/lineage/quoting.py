"""Masks the literals in a project's own SQL that may be personal, before a prompt quotes it."""

import re
from collections.abc import Callable, Collection

from sqlglot import exp

from ssev_dbt.sql.lineage.models import PLACEHOLDER, Placeholder

# Whether a value may be shown, given the names of its table (if known) and its column.
IsSafe = Callable[[str, str, str | float], bool]

MASK = "[withheld]"
# Punctuation, 0 and 1, date parts and date formats say nothing about anyone.
_NO_VALUE = re.compile(
    r"[\W_]*|null|[01](\.0+)?|(\d+ )?(year|quarter|month|week|day|hour|minute|second|epoch)s?"
    r"|(%\w|yyyy|mm|dd|[-/: ])+",
    re.IGNORECASE,
)
_LONGEST_CONSTANT = 7  # characters; a longer number that is compared with nothing may be an id
_JINJA_LITERAL = re.compile(r"""(var\(\s*)?(?:'([^']*)'|"([^"]*)"|\b(\d+)\b)""")


def mask_literals(tree: exp.Expr, name: str, is_safe: IsSafe) -> exp.Expr:
    """A copy. A literal is judged as a value of the columns compared with it, or else of `name`."""

    def mask(node: exp.Expr) -> exp.Expr:
        is_value = isinstance(node, exp.Literal | exp.RawString | exp.National | exp.ByteString)
        if not is_value or _may_show(node, name, is_safe):
            return node
        return exp.Literal.string(MASK)

    return tree.transform(mask)


def _may_show(literal: exp.Expr, name: str, is_safe: IsSafe) -> bool:
    text = literal.name
    if _NO_VALUE.fullmatch(text) or PLACEHOLDER.fullmatch(text):
        return True
    if literal.find_ancestor(exp.DataType, exp.Interval, exp.Limit):
        return True
    compared = literal.find_ancestor(exp.Predicate, exp.Nullif, exp.RegexpLike, exp.If)
    if isinstance(compared, exp.If):
        # In `case x when 1 then 2`, the 1 is compared with x.
        case = compared.parent
        is_when = isinstance(case, exp.Case) and literal.arg_key == "this"
        compared = case.this if case and is_when else None
    columns = list(compared.find_all(exp.Column)) if compared else []
    if literal.is_number and not columns:
        return len(text) <= _LONGEST_CONSTANT
    value = float(text) if literal.is_number else text.strip("%")
    subjects = [(column.table, column.name) for column in columns] or [("", name)]
    return all(is_safe(table, column, value) for table, column in subjects)


def jinja_text(placeholder: Placeholder, columns: Collection[str]) -> str | None:
    """A Jinja call as written. None if an argument may be a value: masked, it would say nothing."""
    if placeholder.ref:
        return placeholder.ref[-1]
    for found in _JINJA_LITERAL.finditer(placeholder.text):
        text = found[2] or found[3] or found[4] or ""
        is_name = found[1] or text.lower().rpartition(".")[2] in columns
        if not is_name and not _NO_VALUE.fullmatch(text):
            return None
    return " ".join(placeholder.text.split())
