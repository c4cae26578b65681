"""Gives each output column a name of its own in the text: no star, no blank and no repeat."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import TokenType, exp

from ssev_dbt.sql.ctes import keywords, same_depth, select_list, top_ctes
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.edits import Edit, Span, apply
from ssev_dbt.sql.parsing import Parsed, parse
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.resolve import arms

_LIST_ENDS = (TokenType.FROM, TokenType.UNION, TokenType.INTERSECT, TokenType.EXCEPT)
_PATTERNS: dict[type[exp.Expr], str] = {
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
    wanted: str  # the name to give it if it has none, or that one is taken


def with_named_outputs(query: Query, columns: Sequence[str] | None) -> str:
    """`columns` are the names that the warehouse gave. Without them, a star has to stay."""
    parsed = parse(query.short_sql, query.dialect)
    select = next(arms(parsed.tree))
    spans = _item_spans(parsed)
    if not isinstance(select, exp.Select) or len(spans) != len(select.selects):
        return _wrapped(query, parsed, columns)
    items = []
    done = 0
    for item, span in zip(select.selects, spans, strict=True):
        if not (_is_star(item) or item.find(exp.Columns)):
            items.append([_written(item, span, parsed)])
        elif columns and (outputs := _expanded(item, done, columns, query, parsed)):
            items.append(outputs)
        else:
            return _wrapped(query, parsed, columns)
        done += len(items[-1])

    spelled = iter(_spelled([output for item in items for output in item], query, parsed))
    edits = []
    for item, span, outputs in zip(select.selects, spans, items, strict=True):
        texts = [next(spelled) for _ in outputs]
        if _is_star(item):
            listed = select_list(texts) + _gap(span, parsed.text)
            edits.append(Edit(*_with_spaces(span, parsed.text), listed))
        elif texts[0] != outputs[0].text:
            edits.append(Edit(*span, texts[0]))
    return apply(parsed.text, edits) if edits else query.text


def has_star(query: Query) -> bool:
    return query.tree.is_star


def _is_star(item: exp.Expr) -> bool:
    return item.is_star and not isinstance(item, exp.Subquery)


def _with_spaces(span: Span, text: str) -> Span:
    """A line break before it stays if it ends a comment."""
    before = text[: span[0]].rstrip()
    start = span[0] if "--" in before.rpartition("\n")[2] else len(before)
    return start, len(text) - len(text[span[1] :].lstrip())


def _gap(span: Span, text: str) -> str:
    return "" if text[span[1] :].lstrip().startswith(",") else "\n"


def _item_spans(parsed: Parsed) -> list[Span]:
    """Of the items of the first SELECT that gives the result."""
    tokens, ctes = parsed.tokens, top_ctes(parsed)
    first = parsed.token_at(ctes[-1].span[1] - 1) + 1 if ctes else 0
    while tokens[first].token_type is TokenType.L_PAREN:
        first += 1
    if tokens[first].token_type is not TokenType.SELECT:
        return []
    places = list(same_depth(parsed, first + 1))
    if tokens[places[0]].token_type in (TokenType.DISTINCT, TokenType.ALL):
        places = places[4:] if tokens[places[1]].token_type is TokenType.ON else places[1:]
    items: list[list[int]] = [[]]
    for place in places:
        kind, before = tokens[place].token_type, tokens[place - 1].token_type
        if kind in _LIST_ENDS and before not in (TokenType.DISTINCT, TokenType.STAR):
            break
        if kind is TokenType.FROM and before is TokenType.STAR:
            break
        items.append([]) if kind is TokenType.COMMA else items[-1].append(place)
    return [(tokens[item[0]].start, tokens[item[-1]].end + 1) for item in items if item]


def _written(item: exp.Expr, span: Span, parsed: Parsed) -> _Output:
    text = parsed.text[slice(*span)]
    if isinstance(item, exp.Column):
        return _Output(text, item.name, f"{_owner(item.table, item.parent_select)}_{item.name}")
    if not item.alias:
        return _Output(text, "", _made_up(item))
    last = parsed.token_at(span[1] - 1)
    last -= 1 + (parsed.tokens[last - 1].token_type is TokenType.ALIAS)
    return _Output(parsed.text[span[0] : parsed.tokens[last].end + 1], item.alias, item.alias)


def _expanded(
    star: exp.Expr, done: int, columns: Sequence[str], query: Query, parsed: Parsed
) -> list[_Output]:
    """Nothing where the star can't be spelled out in its place."""
    select, inner = parsed.tree, star.find(exp.Star)
    if not isinstance(select, exp.Select) or not inner or not star.is_star:
        return []
    if inner.args.get("replace") or inner.args.get("rename"):
        return []
    only_star = sum(map(_is_star, select.selects)) == 1
    names = columns[done : done + len(columns) - len(select.selects) + 1]
    owners = [""] * len(names)
    if select.args.get("joins") or not only_star:
        tree = query.resolved
        if not isinstance(tree, exp.Select) or len(tree.selects) != len(columns):
            return []
        owners = [item.unalias().text("table") for item in tree.selects[done:]]
        if not only_star:
            owners = list(itertools.takewhile(star.text("table").lower().__eq__, owners))
            names = columns[done : done + len(owners)]
    sources = (n.args.get("alias") or n for n in select.find_all(exp.Table, exp.Subquery))
    aliases = (node.this for node in sources if isinstance(node.this, exp.Identifier))
    written = {alias.name.lower(): f"{parsed.written(alias)}." for alias in aliases}
    outputs = []
    for name, owner in zip(names, owners, strict=False):
        text = written.get(owner, "") + quote(name, query.dialect)
        if re.search(r"[()?]", name):  # the engine made it up from an expression
            outputs.append(_Output(text, "", name))
        else:
            outputs.append(_Output(text, name, f"{_owner(owner, select)}_{name}"))
    return outputs


def _wrapped(query: Query, parsed: Parsed, columns: Sequence[str] | None) -> str:
    """The last SELECT as one more CTE, and its columns picked by name."""
    if not columns or len({name.lower() for name in columns}) < len(columns):
        return query.text
    ctes = top_ctes(parsed)
    start = ctes[-1].span[1] if ctes else parsed.tokens[0].start
    taken = {node.alias_or_name.lower() for node in parsed.tree.find_all(exp.CTE, exp.Table)}
    name = _unused("combined", taken)
    outputs = [
        _Output(quote(c, query.dialect), "" if re.search(r"[()?]", c) else c, c) for c in columns
    ]
    template = (",\n\n" if ctes else "with ") + "{0} as (\n{1}\n)\n\nselect{2}\nfrom {0}"
    listed = select_list(_spelled(outputs, query, parsed))
    body = parsed.text[start:].strip()
    return parsed.text[:start] + keywords(template, parsed).format(name, body, listed)


def _spelled(outputs: list[_Output], query: Query, parsed: Parsed) -> list[str]:
    """Each output's text, with an alias if it needs a new one."""
    # A new name must not be one that GROUP BY or ORDER BY could take for a column's.
    taken = {node.name.lower() for node in parsed.tree.find_all(exp.Identifier)}
    taken.update(output.name.lower() for output in outputs)
    seen, texts = {""}, []
    for output in outputs:
        if output.name.lower() in seen:
            stem = re.sub(r"[^a-z0-9]+", "_", output.wanted.lower())[:_MAX_STEM].strip("_")
            name = _unused(stem if stem[:1].isalpha() else f"value_{stem}".strip("_"), taken)
            taken.add(name)
            alias = quote_short(name, query.dialect)
            texts.append(keywords("{} as {}", parsed).format(output.text, alias))
        else:
            texts.append(output.text)
        seen.add(output.name.lower())
    return texts


def _made_up(value: exp.Expr) -> str:
    while isinstance(value, _WRAPPERS) and not isinstance(value.this, exp.Column):
        value = value.this
    if isinstance(value, exp.Subquery) and value.unnest().args.get("expressions"):
        return _made_up(value.unnest().expressions[0].unalias())
    column = value.find(exp.Column)
    if isinstance(value, exp.Column | exp.Dot):
        return value.name
    if pattern := _PATTERNS.get(type(value)):
        thing = column.name.lower().removesuffix("_id") if column else "row"
        return (f"{{}}_{value.key}" if pattern.strip("{}_") in thing else pattern).format(thing)
    if isinstance(value, exp.DateTrunc | exp.TimestampTrunc):
        how = value.text("unit")
    elif isinstance(value, exp.Extract):
        how = value.name
    elif isinstance(value, exp.Cast):
        how = value.to.this.name
    else:
        named = isinstance(value, exp.Func) and not isinstance(value, exp.Case | exp.Binary)
        how = (value.name if isinstance(value, exp.Anonymous) else value.key) if named else "value"
    return f"{column.name}_{how}" if column else how


def _owner(alias: str, select: exp.Expr | None) -> str:
    tables = select.find_all(exp.Table) if select else ()
    return next((t.name for t in tables if t.alias.lower() == alias.lower() != ""), alias)


def _unused(stem: str, taken: set[str]) -> str:
    names = (stem if number == 1 else f"{stem}_{number}" for number in itertools.count(1))
    return next(name for name in names if name not in taken)
