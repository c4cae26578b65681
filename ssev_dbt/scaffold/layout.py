"""Lays a query out as the project's models are. Only the text between tokens and CTEs changes."""

import re
from textwrap import indent

from sqlglot import TokenType, exp

from ssev_dbt.scaffold.house_style import CteLayout
from ssev_dbt.sql.ctes import is_plain_read, keywords, same_depth, top_ctes
from ssev_dbt.sql.edits import Edits, splice
from ssev_dbt.sql.parsing import Parsed, parse

# Only words that can't be a bare name, since some engines keep a name's case.
_KEYWORD = re.compile(
    r"(?i)select|from|where|with|as|on|and|or|not|in|is|null|join|left|inner|outer|cross|using"
    r"|case|when|then|else|end|having|distinct|union|all|between|like|(group|order|partition)\s+by"
)

_IGNORE_ORDER = (exp.Sum, exp.Count, exp.Min, exp.Max, exp.Avg, exp.Rank, exp.DenseRank)


def without_order(text: str, dialect: str) -> str:
    return _without_inner_orders(_without_final_order(text, dialect), dialect)


def _without_inner_orders(text: str, dialect: str) -> str:
    """Some engines keep a subquery's order, so it stays if anything could depend on it."""
    parsed = parse(text, dialect)
    tree, tokens = parsed.tree, parsed.tokens
    if (
        tree.find(exp.Limit, exp.Fetch, exp.Offset, exp.Anonymous, exp.Array)
        or any(distinct.args.get("on") for distinct in tree.find_all(exp.Distinct))
        or any(not isinstance(call, _IGNORE_ORDER) for call in tree.find_all(exp.AggFunc))
        or any(not window.args.get("order") for window in tree.find_all(exp.Window))
    ):
        return text
    edits: Edits = {}
    for first, token in enumerate(tokens):
        if token.token_type is TokenType.SELECT:
            own = list(same_depth(parsed, first))
            if order := next((i for i in own if tokens[i].token_type is TokenType.ORDER_BY), None):
                edits[len(parsed.text[: tokens[order].start].rstrip()), tokens[own[-1]].end + 1] = (
                    ""
                )
    return splice(parsed.text, edits) if edits else text


def _without_final_order(text: str, dialect: str) -> str:
    """A table keeps no order, so sorting one only costs time, unless it decides which rows stay."""
    parsed = parse(text, dialect)
    tree, tokens = parsed.tree, parsed.tokens
    distinct = tree.args.get("distinct")
    chooses_rows = isinstance(distinct, exp.Distinct) and distinct.args.get("on")
    if chooses_rows or any(tree.args.get(part) for part in ("limit", "offset", "settings")):
        return text
    for index in same_depth(parsed, 0):
        if tokens[index].token_type is TokenType.ORDER_BY:
            return parsed.text[: tokens[index].start].rstrip() + parsed.text[tokens[-1].end + 1 :]
    return text


def laid_out(text: str, dialect: str, layout: CteLayout) -> str:
    if layout.final_name:
        text = _with_final_cte(parse(text, dialect), layout)
    if layout.blank_line_after_opening or layout.blank_line_before_closing:
        parsed = parse(text, dialect)
        bodies = {cte.body: parsed.text[slice(*cte.body)] for cte in top_ctes(parsed)}
        text = splice(parsed.text, {span: padded(body, layout) for span, body in bodies.items()})
    if layout.upper_case is not None:
        text = _with_keyword_case(parse(text, dialect), layout.upper_case)
    return text


def padded(body: str, layout: CteLayout) -> str:
    """What stands between a CTE's brackets."""
    lines = body.rstrip().lstrip("\n") if body.startswith("\n") else f"    {body.strip()}"
    before, after = layout.blank_line_after_opening, layout.blank_line_before_closing
    return "\n" * (1 + before) + lines + "\n" * (1 + after)


def _with_final_cte(parsed: Parsed, layout: CteLayout) -> str:
    ctes, text, tree = top_ctes(parsed), parsed.text, parsed.tree.copy()
    tree.set("with_", None)
    names = {name.name.lower() for name in parsed.tree.find_all(exp.Identifier)}
    is_closed = is_plain_read(tree) and tree.is_star
    has_text_over_lines = any("\n" in token.text for token in parsed.tokens)
    if not ctes or is_closed or has_text_over_lines or layout.final_name.lower() in names:
        return text
    end = ctes[-1].span[1]
    template = keywords(f"{{0}},\n\n{{1}} as (\n{{2}}\n)\n\n{layout.final_select}{{1}}", parsed)
    return template.format(text[:end], layout.final_name, indent(text[end:].strip(), "    "))


def _with_keyword_case(parsed: Parsed, upper: bool) -> str:
    names = {name.meta.get("start") for name in parsed.tree.find_all(exp.Identifier)}
    edits: Edits = {}
    for token, after in zip(parsed.tokens, [*parsed.tokens[1:], None], strict=True):
        word = parsed.text[token.start : token.end + 1]
        is_call = after and after.token_type is TokenType.L_PAREN and word.upper() in _FUNCTIONS
        if token.start not in names and (is_call or _KEYWORD.fullmatch(word)):
            edits[token.start, token.end + 1] = word.upper() if upper else word.lower()
    return splice(parsed.text, edits)


# Standard ones, which every engine takes in any case.
_FUNCTIONS = frozenset(
    [
        "COUNT",
        "SUM",
        "MIN",
        "MAX",
        "AVG",
        "CAST",
        "COALESCE",
        "NULLIF",
        "ROUND",
        "DATE_TRUNC",
        "OVER",
    ]
)
