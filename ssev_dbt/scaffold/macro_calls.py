"""Finds expressions that one of the project's macros would write, such as cents_to_dollars."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from sqlglot import exp

from ssev_dbt.core.catalog import Macro
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.edits import Edits, Span
from ssev_dbt.sql.macros import expand_macros
from ssev_dbt.sql.parsing import CLOSERS, OPENERS, Parsed, parse_leniently

_ARGUMENT = "ssev_argument_"
# How many keywords and brackets may stand before an expression's first name, and after its last.
_TOKENS_BEFORE, _TOKENS_AFTER = 5, 10


def macro_calls(parsed: Parsed, macros: Sequence[tuple[Macro, str]]) -> Iterator[Edits]:
    """One edit for each expression that has a macro's form, or scales a value as it does.

    The second kind may round otherwise, so the caller must compare the rows.
    """
    patterns = [(name, *found) for macro, name in macros if (found := _pattern(macro, parsed))]
    for node in parsed.tree.walk(bfs=True) if patterns else ():
        for name, pattern, count in patterns:
            bound: dict[str, exp.Expr] = {}
            if not _matches(pattern, node, bound):
                ours, theirs = _scaling(node), _scaling(pattern)
                same = ours and theirs and math.isclose(ours[1], theirs[1]) and count == 1
                if not (same and ours and theirs and _is_argument(theirs[0])):
                    continue
                if _rounding_may_matter(node, ours[0]):
                    continue
                bound = {theirs[0].name: ours[0]}
            spans = [_span(parsed, part) for part in (node, *(bound[k] for k in sorted(bound)))]
            whole, *arguments = (span for span in spans if span) if all(spans) else (None,)
            if whole and len(arguments) == count:
                listed = ", ".join(repr(parsed.text[slice(*span)]) for span in arguments)
                yield {whole: f"{{{{ {name}({listed}) }}}}"}


def _pattern(macro: Macro, parsed: Parsed) -> tuple[exp.Expr, int] | None:
    """The macro's expression, and how many arguments it needs."""
    count = sum(default is None for _, default in macro.parameters)
    arguments = ", ".join(repr(f"{_ARGUMENT}{place}") for place in range(count))
    sql = expand_macros(f"{{{{ {macro.name}({arguments}) }}}}", [macro])
    with suppress(Refused):
        if count and "{" not in sql:
            tree = parse_leniently(sql, parsed.dialect).unnest()
            if isinstance(tree, exp.Func | exp.Binary):
                return tree, count
    return None


def _is_argument(node: exp.Expr) -> bool:
    return isinstance(node, exp.Column) and node.name.startswith(_ARGUMENT)


def _matches(pattern: exp.Expr, node: exp.Expr, bound: dict[str, exp.Expr]) -> bool:
    if _is_argument(pattern):
        return bound.setdefault(pattern.name, node) == node
    ours, theirs = list(node.iter_expressions()), list(pattern.iter_expressions())
    if type(node) is not type(pattern) or len(ours) != len(theirs):
        return False
    if not any(map(_is_argument, pattern.walk())):
        return node == pattern
    if isinstance(node, exp.Anonymous) and node.name.lower() != pattern.name.lower():
        return False
    return all(
        mine.arg_key == its.arg_key and _matches(its, mine, bound)
        for mine, its in zip(ours, theirs, strict=True)
    )


def _scaling(node: exp.Expr) -> tuple[exp.Expr, float] | None:
    """The value and the factor, if this multiplies or divides by a number, however it rounds."""
    while isinstance(node, exp.Paren | exp.Round) or (
        isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.REAL_TYPES)
    ):
        node = node.this
    if not (isinstance(node, exp.Div | exp.Mul) and node.right.is_number):
        return None
    if not (number := float(node.right.to_py())):
        return None
    value = node.left.this if isinstance(node.left, exp.Cast) else node.left
    return value, number if isinstance(node, exp.Mul) else 1 / number


def _rounding_may_matter(node: exp.Expr, value: exp.Expr) -> bool:
    """Today's rows might not show it, for a quotient or where the query rounds to whole units."""
    places = (rounded.args.get("decimals") for rounded in node.find_all(exp.Round))
    is_coarse = any(not (kept and kept.is_int and int(kept.name) >= 2) for kept in places)
    return is_coarse or bool(value.find(exp.Avg, exp.Div, exp.Median))


def _span(parsed: Parsed, node: exp.Expr) -> Span | None:
    """sqlglot knows where names and literals stand, so widen from those until the text fits."""
    starts = [part.meta["start"] for part in node.walk() if "start" in part.meta]
    if not starts:
        return None
    tokens, first, last = parsed.tokens, parsed.token_at(min(starts)), parsed.token_at(max(starts))
    for before, after in product(range(_TOKENS_BEFORE), range(_TOKENS_AFTER)):
        kinds = [token.token_type for token in tokens[max(first - before, 0) : last + after + 1]]
        # sqlglot forgives a call that lacks its closing bracket.
        is_closed = sum(kind in OPENERS for kind in kinds) == sum(kind in CLOSERS for kind in kinds)
        if is_closed and first >= before and last + after < len(tokens):
            span = tokens[first - before].start, tokens[last + after].end + 1
            with suppress(Refused):
                if parse_leniently(parsed.text[slice(*span)], parsed.dialect) == node:
                    return span
    return None
