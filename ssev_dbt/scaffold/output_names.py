"""Edits a query's text so that each output column has a name of its own, and `*` is expanded."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import TokenType, exp

from ssev_dbt.project.destination import numbered_names
from ssev_dbt.sql.ctes import keywords, same_depth, select_list, top_ctes
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.edits import Edit, Span, apply
from ssev_dbt.sql.parsing import Parsed, parse
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.resolve import selects_of

_LIST_ENDS = (TokenType.FROM, TokenType.UNION, TokenType.INTERSECT, TokenType.EXCEPT)
_AGGREGATE_NAMES: dict[type[exp.Expr], str] = {
    exp.Sum: "total_{}",
    exp.Avg: "avg_{}",
    exp.Min: "min_{}",
    exp.Max: "max_{}",
    exp.Count: "{}_count",
}
_WRAPPERS = (exp.Round, exp.Coalesce, exp.Cast, exp.Paren, exp.Filter, exp.Window)
_MAX_STEM = 50


@dataclass(frozen=True)
class _Output:
    text: str  # its expression, without an alias
    name: str  # the name that it has, or ""
    fallback_name: str  # used if it has no name, or an earlier column has the same


def with_named_outputs(query: Query, columns: Sequence[str] | None) -> str:
    """`columns` are the names that the warehouse gave. Without them, a star has to stay."""
    parsed = parse(query.short_sql, query.dialect)
    select = next(selects_of(parsed.tree))
    spans = _item_spans(parsed)
    if not isinstance(select, exp.Select) or len(spans) != len(select.selects):
        return _wrapped_in_cte(query, parsed, columns)
    items = []
    position = 0
    for item, span in zip(select.selects, spans, strict=True):
        if not (_is_star(item) or item.find(exp.Columns)):
            items.append([_plain_output(item, span, parsed)])
        elif columns and (outputs := _expand_star(item, position, columns, query, parsed)):
            items.append(outputs)
        else:
            return _wrapped_in_cte(query, parsed, columns)
        position += len(items[-1])

    new_texts = iter(_with_aliases([output for item in items for output in item], query, parsed))
    edits = []
    for item, span, outputs in zip(select.selects, spans, items, strict=True):
        texts = [next(new_texts) for _ in outputs]
        if _is_star(item):
            listed = select_list(texts) + _break_after(span, parsed.text)
            edits.append(Edit(*_with_surrounding_space(span, parsed.text), listed))
        elif texts[0] != outputs[0].text:
            edits.append(Edit(*span, texts[0]))
    return apply(parsed.text, edits) if edits else query.text


def _is_star(item: exp.Expr) -> bool:
    return item.is_star and not isinstance(item, exp.Subquery)


def _with_surrounding_space(span: Span, text: str) -> Span:
    """Widen the span over white space, except a line break that ends a comment."""
    before = text[: span[0]].rstrip()
    start = span[0] if "--" in before.rpartition("\n")[2] else len(before)
    return start, len(text) - len(text[span[1] :].lstrip())


def _break_after(span: Span, text: str) -> str:
    return "" if text[span[1] :].lstrip().startswith(",") else "\n"


def _item_spans(parsed: Parsed) -> list[Span]:
    """Where each item stands in the select list that gives the result its column names."""
    tokens, ctes = parsed.tokens, top_ctes(parsed)
    first = parsed.token_at(ctes[-1].span[1] - 1) + 1 if ctes else 0
    while tokens[first].token_type is TokenType.L_PAREN:
        first += 1
    if tokens[first].token_type is not TokenType.SELECT:
        return []
    indexes = list(same_depth(parsed, first + 1))
    if tokens[indexes[0]].token_type in (TokenType.DISTINCT, TokenType.ALL):
        indexes = indexes[4:] if tokens[indexes[1]].token_type is TokenType.ON else indexes[1:]
    items: list[list[int]] = [[]]
    for index in indexes:
        kind, before = tokens[index].token_type, tokens[index - 1].token_type
        if kind in _LIST_ENDS and before not in (TokenType.DISTINCT, TokenType.STAR):
            break
        if kind is TokenType.FROM and before is TokenType.STAR:
            break
        if kind is TokenType.COMMA:
            items.append([])
        else:
            items[-1].append(index)
    return [(tokens[item[0]].start, tokens[item[-1]].end + 1) for item in items if item]


def _plain_output(item: exp.Expr, span: Span, parsed: Parsed) -> _Output:
    text = parsed.text[slice(*span)]
    if isinstance(item, exp.Column):
        return _Output(
            text, item.name, f"{_table_name(item.table, item.parent_select)}_{item.name}"
        )
    if not item.alias:
        return _Output(text, "", _name_for(item))
    last = parsed.token_at(span[1] - 1)
    last -= 1 + (parsed.tokens[last - 1].token_type is TokenType.ALIAS)
    return _Output(parsed.text[span[0] : parsed.tokens[last].end + 1], item.alias, item.alias)


def _expand_star(
    star: exp.Expr, position: int, columns: Sequence[str], query: Query, parsed: Parsed
) -> list[_Output]:
    """The columns that a star stands for. Empty if they can't be listed in its place."""
    select, inner = parsed.tree, star.find(exp.Star)
    if not isinstance(select, exp.Select) or not inner or not star.is_star:
        return []
    if inner.args.get("replace") or inner.args.get("rename"):
        return []
    only_star = sum(map(_is_star, select.selects)) == 1
    names = columns[position : position + len(columns) - len(select.selects) + 1]
    tables = [""] * len(names)
    if select.args.get("joins") or not only_star:
        tree = query.resolved
        if not isinstance(tree, exp.Select) or len(tree.selects) != len(columns):
            return []
        tables = [item.unalias().text("table") for item in tree.selects[position:]]
        if not only_star:
            own_table = star.text("table").lower()
            tables = list(itertools.takewhile(lambda table: table == own_table, tables))
            names = columns[position : position + len(tables)]
    sources = (n.args.get("alias") or n for n in select.find_all(exp.Table, exp.Subquery))
    aliases = (node.this for node in sources if isinstance(node.this, exp.Identifier))
    qualifiers = {alias.name.lower(): f"{parsed.written(alias)}." for alias in aliases}
    outputs = []
    for name, table in zip(names, tables, strict=False):
        text = qualifiers.get(table, "") + quote(name, query.dialect)
        if re.search(r"[()?]", name):  # the engine made it up from an expression
            outputs.append(_Output(text, "", name))
        else:
            outputs.append(_Output(text, name, f"{_table_name(table, select)}_{name}"))
    return outputs


def _wrapped_in_cte(query: Query, parsed: Parsed, columns: Sequence[str] | None) -> str:
    """Make the last SELECT one more CTE, and select that CTE's columns by name."""
    if not columns or len({name.lower() for name in columns}) < len(columns):
        return query.text
    ctes = top_ctes(parsed)
    start = ctes[-1].span[1] if ctes else parsed.tokens[0].start
    taken = {node.alias_or_name.lower() for node in parsed.tree.find_all(exp.CTE, exp.Table)}
    name = _unused_name("combined", taken)
    outputs = [
        _Output(quote(c, query.dialect), "" if re.search(r"[()?]", c) else c, c) for c in columns
    ]
    template = (",\n\n" if ctes else "with ") + "{0} as (\n{1}\n)\n\nselect{2}\nfrom {0}"
    listed = select_list(_with_aliases(outputs, query, parsed))
    body = parsed.text[start:].strip()
    return parsed.text[:start] + keywords(template, parsed).format(name, body, listed)


def _with_aliases(outputs: list[_Output], query: Query, parsed: Parsed) -> list[str]:
    """Each output's text, with an alias if it needs a new one."""
    # A new name must not be one that GROUP BY or ORDER BY could take for a column's.
    taken = {node.name.lower() for node in parsed.tree.find_all(exp.Identifier)}
    taken.update(output.name.lower() for output in outputs)
    seen, texts = {""}, []
    for output in outputs:
        if output.name.lower() in seen:
            stem = re.sub(r"[^a-z0-9]+", "_", output.fallback_name.lower())[:_MAX_STEM].strip("_")
            name = _unused_name(stem if stem[:1].isalpha() else f"value_{stem}".strip("_"), taken)
            taken.add(name)
            alias = quote_short(name, query.dialect)
            texts.append(keywords("{} as {}", parsed).format(output.text, alias))
        else:
            texts.append(output.text)
        seen.add(output.name.lower())
    return texts


def _name_for(value: exp.Expr) -> str:
    """A name for an expression that has no alias, such as `total_amount`."""
    while isinstance(value, _WRAPPERS) and not isinstance(value.this, exp.Column):
        value = value.this
    if isinstance(value, exp.Subquery) and value.unnest().args.get("expressions"):
        return _name_for(value.unnest().expressions[0].unalias())
    column = value.find(exp.Column)
    if isinstance(value, exp.Column | exp.Dot):
        return value.name
    if pattern := _AGGREGATE_NAMES.get(type(value)):
        subject = column.name.lower().removesuffix("_id") if column else "row"
        would_repeat = pattern.strip("{}_") in subject  # order_total_sum, not total_order_total
        return f"{subject}_{value.key}" if would_repeat else pattern.format(subject)
    if isinstance(value, exp.DateTrunc | exp.TimestampTrunc):
        suffix = value.text("unit")
    elif isinstance(value, exp.Extract):
        suffix = value.name
    elif isinstance(value, exp.Cast):
        suffix = value.to.this.name
    else:
        named = isinstance(value, exp.Func) and not isinstance(value, exp.Case | exp.Binary)
        suffix = (
            (value.name if isinstance(value, exp.Anonymous) else value.key) if named else "value"
        )
    return f"{column.name}_{suffix}" if column else suffix


def _table_name(alias: str, select: exp.Expr | None) -> str:
    tables = select.find_all(exp.Table) if select else ()
    return next((t.name for t in tables if alias and t.alias.lower() == alias.lower()), alias)


def _unused_name(stem: str, taken: set[str]) -> str:
    return next(name for name in numbered_names(stem) if name not in taken)
