"""Finds the CTEs and subqueries that should become intermediate models, and cuts them out."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import TokenType, exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.core.wording import entity
from ssev_dbt.sql.ctes import Cte, keywords, same_depth, select_list, top_ctes
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.edits import Span, splice
from ssev_dbt.sql.parsing import Parsed, parse
from ssev_dbt.sql.query import Query


@dataclass(frozen=True)
class Step:
    """A CTE or subquery that aggregates or combines tables, and is then joined."""

    name: str
    sql: str  # as a query of its own
    _parsed: Parsed
    _span: Span  # a CTE's body, or a whole subquery
    _is_cte: bool

    def remainder(self, model: str, columns: Sequence[str]) -> str:
        """The whole query, reading `model` in place of this step."""
        parsed, dialect = self._parsed, self._parsed.dialect
        read = quote_short(model, dialect)
        if self._is_cte:
            listed = select_list([quote(name, dialect) for name in columns], "    ")
            read = keywords("\n    select{}\n    from {}\n", parsed).format(listed, read)
        return _without_unused_ctes(parse(splice(parsed.text, {self._span: read}), dialect))


def find_steps(query: Query) -> Iterator[Step]:
    """In the order of the text. Taking one out moves the others, so they must be found again."""
    parsed = parse(query.short_sql, query.dialect)
    tree, ctes = parsed.tree, top_ctes(parsed)
    if ctes and tree.args["with_"].args.get("recursive"):
        return
    joined = {node.name.lower() for node in tree.find_all(exp.Table) if _is_joined(node)}
    for index, cte in enumerate(ctes):
        node = cte.node
        if (
            node.alias.lower() in joined
            and _changes_grain_or_joins(node.this)
            and not node.args["alias"].columns
        ):
            sql = _standalone_sql(parsed, ctes[:index], node.this, cte.body)
            yield Step(_model_name(node.alias, node.this), sql, parsed, cte.body, True)
    for subquery in find_all_in_scope(tree, exp.Subquery):
        alias = subquery.args.get("alias")
        if (
            alias
            and _is_joined(subquery)
            and _changes_grain_or_joins(subquery.this)
            and not alias.columns
        ):
            start, end = _parentheses_before(parsed, alias.this.meta["start"])
            sql = _standalone_sql(parsed, ctes, subquery.this, (start + 1, end - 1))
            yield Step(_model_name(alias.name, subquery.this), sql, parsed, (start, end), False)


def _is_joined(source: exp.Expr) -> bool:
    select = source.parent_select
    return isinstance(source.parent, exp.From | exp.Join) and bool(
        select and select.args.get("joins")
    )


def _changes_grain_or_joins(body: exp.Expr) -> bool:
    parts = (body.args.get(part) for part in ("group", "joins", "qualify"))
    return isinstance(body, exp.SetOperation) or any(parts)


def _model_name(alias: str, body: exp.Expr) -> str:
    """The step's alias, unless it is short or only repeats its table's name."""
    table, group = body.find(exp.Table), body.args.get("group")
    if not table or (len(alias) > 4 and entity(alias) != entity(table.name)):
        return alias
    key = group and (group.find(exp.Column) or body.find(exp.Column))
    subject = alias if len(alias) > 4 else table.name.rpartition("__")[2].removeprefix("stg_")
    return f"{subject}_by_{key.name.lower().removesuffix('_id')}" if key else f"{subject}_joined"


def _parentheses_before(parsed: Parsed, position: int) -> Span:
    tokens, closer = parsed.tokens, parsed.token_at(position)
    while tokens[closer].token_type is not TokenType.R_PAREN:
        closer -= 1
    openers = (i for i in range(closer, -1, -1) if tokens[i].token_type is TokenType.L_PAREN)
    opener = next(i for i in openers if max(same_depth(parsed, i + 1), default=i) == closer - 1)
    return tokens[opener].start, tokens[closer].end + 1


def _ctes_read_by(ctes: list[Cte], reader: exp.Expr) -> list[Cte]:
    tables = (t for t in reader.find_all(exp.Table) if not _is_within(t, ctes))
    wanted, found = {table.name.lower() for table in tables}, []
    for cte in reversed(ctes):
        if cte.node.alias.lower() in wanted:
            found.append(cte)
            wanted.update(table.name.lower() for table in cte.node.find_all(exp.Table))
    return found[::-1]


def _is_within(node: exp.Expr, ctes: list[Cte]) -> bool:
    return any(cte.span[0] <= node.this.meta.get("start", -1) < cte.span[1] for cte in ctes)


def _standalone_sql(parsed: Parsed, ctes: list[Cte], body: exp.Expr, span: Span) -> str:
    text = textwrap.dedent(parsed.text[slice(*span)]).strip()
    if any("\n" in token.text for token in parsed.tokens):  # dedenting would change a string
        text = parsed.text[slice(*span)].strip()
    earlier = ",\n\n".join(parsed.text[slice(*cte.span)] for cte in _ctes_read_by(ctes, body))
    return f"{keywords('with', parsed)} {earlier}\n\n{text}" if earlier else text


def _without_unused_ctes(parsed: Parsed) -> str:
    ctes, text = top_ctes(parsed), parsed.text
    kept = _ctes_read_by(ctes, parsed.tree)
    if len(kept) == len(ctes):
        return text
    # What stands between two CTEs is a comma, and perhaps a comment on the second.
    starts = [parsed.tokens[parsed.token_at(cte.span[0]) - 1].end + 1 for cte in ctes]
    definitions = [
        text[s : c.span[1]].strip() for s, c in zip(starts, ctes, strict=True) if c in kept
    ]
    head = f"{text[: starts[0]]} " if kept else text[: parsed.tokens[0].start]
    return head + ",\n\n".join(definitions) + text[ctes[-1].span[1] :]
