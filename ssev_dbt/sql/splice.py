"""Writes other names for the tables into a query's own text, and changes nothing else."""

from collections.abc import Callable

from sqlglot import TokenType, exp

from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.dialects import quote_short, traits
from ssev_dbt.sql.jinja import escape, write_call
from ssev_dbt.sql.mentions import Mention, Span
from ssev_dbt.sql.names import visible_cte
from ssev_dbt.sql.parsing import Parsed, is_quoted

Edits = dict[Span, str]


def warehouse_text(parsed: Parsed, mentions: list[Mention], sql_of: Callable[[Table], str]) -> str:
    return apply(parsed.text, _edits(parsed, mentions, sql_of))


def dbt_text(parsed: Parsed, mentions: list[Mention], sql_of: Callable[[Table], str]) -> str:
    def name(table: Table) -> str:
        return write_call(table.refs[0]) if table.refs else escape(sql_of(table))

    edits = _edits(parsed, mentions, name, escape)
    # Only a carriage return inside a string is worth an escape.
    for position in range(len(parsed.text)) if "\r" in parsed.text else ():
        if parsed.text[position] == "\r":
            index = parsed.token_at(position)
            if index < 0 or parsed.tokens[index].end < position:
                edits[position, position + 1] = ""
    text = apply(parsed.text, edits, escape)
    has_ephemeral = any(mention.table.relation is None for mention in mentions)
    return f"(\n{text}\n)" if has_ephemeral and _has_stray_with(parsed) else text


def _has_stray_with(parsed: Parsed) -> bool:
    """dbt puts ephemeral models after the first WITH outside brackets, even in WITH ORDINALITY."""
    depth = 0
    for token in parsed.tokens:
        depth += (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)
        if depth == 0 and token.text.upper().split()[:1] == ["WITH"] and not is_quoted(token):
            return token is not parsed.tokens[0]
    return False


def short_text(parsed: Parsed, mentions: list[Mention]) -> str:
    edits: Edits = {}
    for mention in mentions:
        name = quote_short(mention.table.name, parsed.dialect)
        if mention.node.name == mention.table.name and len(mention.node.parts) == 1:
            name = parsed.text[slice(*mention.span)]
        alias = mention.known_as or name
        edits[mention.span] = name if alias == name else f"{name} as {alias}"
        edits.update(dict.fromkeys(mention.qualifiers, alias))
        short = exp.to_identifier(mention.table.name, quoted=not name[0].isalpha())
        if cte := visible_cte(short, mention.node, parsed.dialect):
            edits.update(_rename(cte, parsed))
    return apply(parsed.text, edits)


def apply(text: str, edits: Edits, keep: Callable[[str], str] = str) -> str:
    pieces = []
    done = 0
    for (start, end), new in sorted(edits.items()):
        if start < done:
            continue
        # `from"orders"where` needs spaces once the quotes are gone.
        before = " " if new[:1].strip() and text[start - 1 : start].isalnum() else ""
        after = " " if new and _would_join(text[end : end + 1]) else ""
        # The dot keeps a piece's last line break from looking like the end of the text.
        pieces += [keep(f"{text[done:start]}.")[:-1], before, new, after]
        done = end
    return "".join([*pieces, keep(text[done:])])


def _would_join(character: str) -> bool:
    return character.isalnum() or character in ("_", '"', "`", "'", "$")


def _edits(
    parsed: Parsed,
    mentions: list[Mention],
    name_of: Callable[[Table], str],
    keep: Callable[[str], str] = str,
) -> Edits:
    edits: Edits = {}
    for mention in mentions:
        alias = keep(mention.known_as or quote_short(mention.table.name, parsed.dialect))
        keyword = " as" if traits(parsed.dialect).table_alias_takes_as else ""
        suffix = f"{keyword} {alias}" if _needs_alias(mention) else ""
        edits[mention.span] = name_of(mention.table) + suffix
        edits.update(dict.fromkeys(mention.qualifiers, alias))
    return edits


def _needs_alias(mention: Mention) -> bool:
    if mention.node.alias:
        return False
    relation = mention.table.relation
    if mention.known_as or mention.qualifiers or relation is None:
        return True
    # Its name in the warehouse may be one that another table of the same FROM goes by.
    select = mention.node.parent_select
    is_joined = bool(select and select.args.get("joins"))
    return is_joined and relation.identifier.lower() != mention.table.name.lower()


def _rename(cte: exp.CTE, parsed: Parsed) -> Edits:
    """Move a CTE out of the way of a table's short name."""
    new = f"{cte.alias}_cte"
    while new.lower() in parsed.text.lower():
        new += "_"
    new = quote_short(new, parsed.dialect)
    edits = {_place(cte.args["alias"].this): new}
    for node in parsed.tree.find_all(exp.Table):
        name = node.this
        is_bare = isinstance(name, exp.Identifier) and not node.db
        if is_bare and visible_cte(name, node, parsed.dialect) is cte:
            edits[_place(name)] = new if node.alias else f"{new} as {parsed.written(name)}"
    return edits


def _place(name: exp.Expr) -> Span:
    return name.meta["start"], name.meta["end"] + 1
