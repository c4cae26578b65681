"""Masks the literals in a project's own SQL that may be personal, before a prompt quotes it."""

import re
from collections.abc import Callable, Collection, Sequence

from sqlglot import exp

from ssev_dbt.sql.lineage.models import PLACEHOLDER, Placeholder

# Whether values may be shown, given the names of their table (if known) and their column.
IsSafe = Callable[[str, str, Sequence[str | float]], bool]

MASK = "[withheld]"
# These say nothing about anyone: punctuation, 0 and 1, date parts and formats, dates that stand
# for none, the words that mark test rows, and a prefix of ids such as 'QA-%'.
_NO_VALUE = re.compile(
    r"[\W_]*|null|[01](\.0+)?|(\d+ )?(year|quarter|month|week|day|hour|minute|second|epoch)s?"
    r"|(%\w|yyyy|mm|dd|[-/: ])+|([29]999-\d\d-\d\d|(0001|1900)-01-01)[ \d:.]*"
    r"|[\W_]*(test|demo|dummy|fake|sandbox|internal|qa)[\W_]*|(?-i:[A-Z]{1,3})\\?[-_]%",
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
    if all(is_safe(table, column, [value]) for table, column in subjects):
        return True
    # One label may be a rare word, where all of a CASE's together are plainly categories.
    labels = [] if columns else _case_labels(literal)
    return len(labels) > 2 and is_safe("", name, labels)


def _case_labels(literal: exp.Expr) -> list[str]:
    """All the texts that a CASE gives, if the literal is one of them."""
    if (case := literal.find_ancestor(exp.Case)) is None:
        return []
    results = [*(branch.args["true"] for branch in case.args["ifs"]), case.args.get("default")]
    labels = [result for result in results if result and result.is_string]
    return [label.name for label in labels] if any(one is literal for one in labels) else []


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
