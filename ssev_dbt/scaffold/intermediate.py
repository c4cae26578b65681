"""The parts of a query that deserve a model of their own: what it works out, and then joins."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import TokenType, exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.sql.ctes import Cte, keywords, same_depth, select_list, top_ctes
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.edits import Span, splice
from ssev_dbt.sql.parsing import Parsed, parse
from ssev_dbt.sql.query import Query


@dataclass(frozen=True)
class Step:
    name: str
    sql: str  # standing alone
    _parsed: Parsed
    _span: Span  # a CTE's body, or a whole subquery
    _is_cte: bool

    def remainder(self, model: str, columns: Sequence[str]) -> str:
        """The query, reading `model` where it did this step."""
        parsed, dialect = self._parsed, self._parsed.dialect
        read = quote_short(model, dialect)
        if self._is_cte:
            listed = select_list([quote(name, dialect) for name in columns], "    ")
            read = keywords("\n    select{}\n    from {}\n", parsed).format(listed, read)
        return _without_unused(parse(splice(parsed.text, {self._span: read}), dialect))


def steps(query: Query) -> Iterator[Step]:
    """Earliest first. Once one is taken out, the others have to be found again."""
    parsed = parse(query.short_sql, query.dialect)
    tree, ctes = parsed.tree, top_ctes(parsed)
    if ctes and tree.args["with_"].args.get("recursive"):
        return
    joined = {node.name.lower() for node in tree.find_all(exp.Table) if _is_joined(node)}
    for place, cte in enumerate(ctes):
        node = cte.node
        if node.alias.lower() in joined and _works(node.this) and not node.args["alias"].columns:
            sql = _alone(parsed, ctes[:place], node.this, cte.body)
            yield Step(_name(node.alias, node.this), sql, parsed, cte.body, True)
    for subquery in find_all_in_scope(tree, exp.Subquery):
        alias = subquery.args.get("alias")
        if alias and _is_joined(subquery) and _works(subquery.this) and not alias.columns:
            start, end = _brackets_before(parsed, alias.this.meta["start"])
            sql = _alone(parsed, ctes, subquery.this, (start + 1, end - 1))
            yield Step(_name(alias.name, subquery.this), sql, parsed, (start, end), False)


def _is_joined(source: exp.Expr) -> bool:
    select = source.parent_select
    return isinstance(source.parent, exp.From | exp.Join) and bool(
        select and select.args.get("joins")
    )


def _works(body: exp.Expr) -> bool:
    """Whether it changes the grain or brings tables together."""
    parts = (body.args.get(part) for part in ("group", "joins", "qualify"))
    return isinstance(body, exp.SetOperation) or any(parts)


def _name(alias: str, body: exp.Expr) -> str:
    """Its alias, unless that is too short to say anything."""
    table, group = body.find(exp.Table), body.args.get("group")
    if len(alias) > 4 or not table:
        return alias
    key = group and (group.find(exp.Column) or body.find(exp.Column))
    thing = table.name.rpartition("__")[2].removeprefix("stg_")
    return f"{thing}_by_{key.name.lower().removesuffix('_id')}" if key else f"{thing}_joined"


def _brackets_before(parsed: Parsed, position: int) -> Span:
    tokens, closer = parsed.tokens, parsed.token_at(position)
    while tokens[closer].token_type is not TokenType.R_PAREN:
        closer -= 1
    openers = (i for i in range(closer, -1, -1) if tokens[i].token_type is TokenType.L_PAREN)
    opener = next(i for i in openers if max(same_depth(parsed, i + 1), default=i) == closer - 1)
    return tokens[opener].start, tokens[closer].end + 1


def _needed(ctes: list[Cte], reader: exp.Expr) -> list[Cte]:
    tables = (t for t in reader.find_all(exp.Table) if not _is_within(t, ctes))
    wanted, found = {table.name.lower() for table in tables}, []
    for cte in reversed(ctes):
        if cte.node.alias.lower() in wanted:
            found.append(cte)
            wanted.update(table.name.lower() for table in cte.node.find_all(exp.Table))
    return found[::-1]


def _is_within(node: exp.Expr, ctes: list[Cte]) -> bool:
    return any(cte.span[0] <= node.this.meta.get("start", -1) < cte.span[1] for cte in ctes)


def _alone(parsed: Parsed, ctes: list[Cte], body: exp.Expr, span: Span) -> str:
    text = textwrap.dedent(parsed.text[slice(*span)]).strip()
    if any("\n" in token.text for token in parsed.tokens):  # a string would lose its spaces
        text = parsed.text[slice(*span)].strip()
    earlier = ",\n\n".join(parsed.text[slice(*cte.span)] for cte in _needed(ctes, body))
    return f"{keywords('with', parsed)} {earlier}\n\n{text}" if earlier else text


def _without_unused(parsed: Parsed) -> str:
    ctes, text = top_ctes(parsed), parsed.text
    kept = _needed(ctes, parsed.tree)
    if len(kept) == len(ctes):
        return text
    # What stands between two CTEs is a comma, and perhaps a comment on the second.
    starts = [parsed.tokens[parsed.token_at(cte.span[0]) - 1].end + 1 for cte in ctes]
    pieces = [text[s : c.span[1]].strip() for s, c in zip(starts, ctes, strict=True) if c in kept]
    head = f"{text[: starts[0]]} " if kept else text[: parsed.tokens[0].start]
    return head + ",\n\n".join(pieces) + text[ctes[-1].span[1] :]
