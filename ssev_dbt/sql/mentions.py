"""Finds where a query's text names the project's tables, and writes other names there."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sqlglot import Token, TokenType, exp

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import Refused, Unparsable
from ssev_dbt.sql.dialects import name_key, quote_short, traits
from ssev_dbt.sql.edits import Edits, Span, splice
from ssev_dbt.sql.jinja import escape, write_call
from ssev_dbt.sql.names import TableNames, is_at, visible_cte
from ssev_dbt.sql.parsing import Parsed, is_quoted

_DESCRIBE_WORDS = ("show", "describe", "desc", "summarize")


@dataclass
class Mention:
    """One place where a query reads a table of the project."""

    node: exp.Table
    table: Table
    span: Span
    known_as: str = ""  # how columns qualify it, if it has no alias
    qualifiers: list[Span] = field(default_factory=list)  # each `schema.table` before a column


def find_mentions(parsed: Parsed, names: TableNames) -> list[Mention]:
    mentions = []
    for node in parsed.tree.find_all(exp.Table):
        if not isinstance(node.this, exp.Identifier) or _is_local(node, parsed):
            continue
        parts = [part.name for part in node.parts]
        if _is_dual(node, parsed) and not names.has("dual"):
            continue
        ref = parsed.calls.get(node.this.meta.get("start", -1)) if len(parts) == 1 else None
        table = names.by_ref(ref) if ref else names.by_name(parts)
        mentions.append(Mention(node, table, _span(node.parts, parsed)))
    mentions.sort(key=lambda mention: mention.span)
    _record_qualifiers(mentions, parsed, names)
    _check_none_missed(mentions, parsed)
    return mentions


def _is_dual(node: exp.Table, parsed: Parsed) -> bool:
    """Whether this is the built-in table of one row."""
    is_bare = not node.db and not node.this.quoted
    return is_bare and node.name.lower() == "dual" and traits(parsed.dialect).has_dual


def _is_local(node: exp.Table, parsed: Parsed) -> bool:
    """Whether this names a CTE, or in BigQuery an array in a row of an enclosing query."""
    first = node.parts[0]
    if not isinstance(first, exp.Identifier) or "start" not in first.meta:
        return False
    if len(node.parts) == 1:
        written = parsed.written(first)
        if written[0] in "'$" or (
            traits(parsed.dialect).describe_is_a_query and written.lower() in _DESCRIBE_WORDS
        ):
            return False
        return visible_cte(first, node, parsed.dialect) is not None
    if not traits(parsed.dialect).reads_arrays_in_from:
        return False
    key = name_key(first, parsed.dialect)
    return any(source.alias_or_name.lower() == key for source in _outer_sources(node))


def _outer_sources(node: exp.Expr) -> Iterator[exp.Expr]:
    """The FROM items of each query that holds the node's own query in an expression."""
    selects = 0
    child = node
    while (parent := child.parent) is not None:
        if isinstance(parent, exp.Select):
            if selects and child.arg_key in ("expressions", "where", "having", "qualify", "order"):
                from_ = parent.args.get("from_")
                clauses = [from_, *(parent.args.get("joins") or ())] if from_ else []
                yield from (clause.this for clause in clauses)
            selects += 1
        child = parent


def _record_qualifiers(mentions: list[Mention], parsed: Parsed, names: TableNames) -> None:
    unaliased: dict[int, list[Mention]] = defaultdict(list)
    for mention in mentions:
        if not mention.node.alias:
            unaliased[id(mention.node.parent_select)].append(mention)
    if not unaliased:
        return
    aliases = {alias.name.lower() for alias in parsed.tree.find_all(exp.TableAlias)}
    arrays = [
        node for node in parsed.tree.find_all(exp.Table) if node.db and _is_local(node, parsed)
    ]
    columns: list[exp.Column | exp.Table] = [*parsed.tree.find_all(exp.Column), *arrays]
    for column in columns:
        parts: list[exp.Expr] = list(column.parts)
        if not parts:
            continue
        select = column.parent_select
        while select and not any(
            _record_qualifier(mention, parts, aliases, parsed, names)
            for mention in unaliased[id(select)]
        ):
            select = select.parent_select


def _record_qualifier(
    mention: Mention, parts: list[exp.Expr], aliases: set[str], parsed: Parsed, names: TableNames
) -> bool:
    """Whether the column is qualified by this table or is its whole row. If so, record how."""
    table, first = mention.table, parts[0].name.lower()
    if ref := parsed.calls.get(parts[0].meta.get("start", -1)):
        qualifier_parts = 1 if len(parts) > 1 and names.by_ref(ref) is table else 0
    elif first in aliases:
        qualifier_parts = 0
    else:
        words = [part.name for part in parts]
        qualifier_parts = next((n for n in (3, 2) if n < len(parts) and is_at(table, words[:n])), 0)
    if qualifier_parts:
        mention.qualifiers.append(_span(parts[:qualifier_parts], parsed))
        return True
    spellings = {mention.node.name.lower()}
    if mention.span[0] in parsed.calls and first not in aliases:
        spellings = {
            table.name.lower(),
            table.relation.identifier.lower() if table.relation else "",
        }
    if first not in spellings or (len(parts) == 1 and table.column(first)):
        return False
    if not mention.known_as:
        has_place = "start" in parts[0].meta and "." not in parsed.written(parts[0])
        mention.known_as = (
            parsed.written(parts[0]) if has_place else quote_short(parts[0].name, parsed.dialect)
        )
    return True


def _span(parts: list[exp.Expr], parsed: Parsed) -> Span:
    """Where a dotted name is. sqlglot's own positions are incomplete for BigQuery's names."""
    wanted = _without_spaces(".".join(part.name for part in parts))
    tokens = parsed.tokens
    starts = [part.meta["start"] for part in parts if part.meta.get("start") is not None]
    if starts:
        first = parsed.token_at(min(starts))
        while first and _joined_by_dot(tokens[first - 1], tokens[first]):
            first -= 1
        spelled = ""
        for index in range(first, len(tokens)):
            spelled += _without_spaces(tokens[index].text)
            if spelled == wanted:
                return tokens[first].start, tokens[index].end + 1
            if not wanted.startswith(spelled):
                break
    raise Unparsable(f"The name {wanted} can't be read here.", "Use the table's short name.")


def _without_spaces(name: str) -> str:
    return re.sub(r"\s", "", name).lower()


def _joined_by_dot(left: Token, right: Token) -> bool:
    return TokenType.DOT in (left.token_type, right.token_type)


def _check_none_missed(mentions: list[Mention], parsed: Parsed) -> None:
    """Every ref() and every BigQuery path must be rewritten, wherever sqlglot has put it."""
    spans = [span for mention in mentions for span in (mention.span, *mention.qualifiers)]
    covered = {
        index
        for start, end in spans
        for index in range(parsed.token_at(start), parsed.token_at(end - 1) + 1)
    }
    for index, token in enumerate(parsed.tokens):
        if index in covered:
            continue
        if token.start in parsed.calls:
            raise Refused("A ref() or source() stands where no table can.", "Put it after FROM.")
        is_path = is_quoted(token) and parsed.text[token.start] == "`" and "." in token.text
        if (
            is_path
            and traits(parsed.dialect).splits_names_at_dots
            and not _is_called(parsed, index)
        ):
            raise Refused(
                f"The name `{token.text}` is not a table of this query.",
                "Use short names for tables, and aliases before columns.",
            )


def _is_called(parsed: Parsed, index: int) -> bool:
    """Whether the token is part of a function's name."""
    after = [token.token_type for token in parsed.tokens[index + 1 : index + 4]]
    return after[:1] == [TokenType.L_PAREN] or after[::2] == [TokenType.DOT, TokenType.L_PAREN]


def warehouse_text(
    parsed: Parsed, mentions: list[Mention], sql_of: Callable[[Table], str], functions: Edits
) -> str:
    return splice(parsed.text, _table_edits(parsed, mentions, sql_of) | functions)


def dbt_text(
    parsed: Parsed,
    mentions: list[Mention],
    sql_of: Callable[[Table], str],
    functions: Edits,
    macro_calls: Edits | None = None,
) -> str:
    def name(table: Table) -> str:
        return write_call(table.refs[0]) if table.refs else escape(sql_of(table))

    edits = _table_edits(parsed, mentions, name, escape) | functions
    # Drop carriage returns between tokens. Those in strings are escaped instead.
    for position in range(len(parsed.text)) if "\r" in parsed.text else ():
        if parsed.text[position] == "\r":
            index = parsed.token_at(position)
            if index < 0 or parsed.tokens[index].end < position:
                edits[position, position + 1] = ""
    if macro_calls:
        edits = _outside(macro_calls, edits) | macro_calls
    text = splice(parsed.text, edits, escape, exact=macro_calls or ())
    has_ephemeral = any(mention.table.relation is None for mention in mentions)
    return f"(\n{text}\n)" if has_ephemeral and _has_later_with(parsed) else text


def _outside(calls: Edits, edits: Edits) -> Edits:
    kept = {}
    for (start, end), new in edits.items():
        touched = [(left, right) for left, right in calls if left < end and start < right]
        if not touched:
            kept[start, end] = new
        elif not any(left <= start and end <= right for left, right in touched):
            raise Refused("A macro writes a part of a table's name.", "Use ref() or source().")
    return kept


def _has_later_with(parsed: Parsed) -> bool:
    """dbt puts ephemeral models after the first WITH outside brackets, even in WITH ORDINALITY."""
    depth = 0
    for token in parsed.tokens:
        depth += (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)
        if depth == 0 and token.text.upper().split()[:1] == ["WITH"] and not is_quoted(token):
            return token is not parsed.tokens[0]
    return False


def short_text(parsed: Parsed, mentions: list[Mention], functions: Edits) -> str:
    edits = dict(functions)
    for mention in mentions:
        name = quote_short(mention.table.name, parsed.dialect)
        if mention.node.name == mention.table.name and len(mention.node.parts) == 1:
            name = parsed.text[slice(*mention.span)]
        alias = mention.known_as or name
        edits[mention.span] = name if alias == name else f"{name} as {alias}"
        edits.update(dict.fromkeys(mention.qualifiers, alias))
        short = exp.to_identifier(mention.table.name, quoted=not name[0].isalpha())
        if cte := visible_cte(short, mention.node, parsed.dialect):
            edits.update(_rename_cte(cte, parsed))
    return splice(parsed.text, edits)


def _table_edits(
    parsed: Parsed,
    mentions: list[Mention],
    name_of: Callable[[Table], str],
    escape_alias: Callable[[str], str] = str,
) -> Edits:
    edits: Edits = {}
    for mention in mentions:
        alias = escape_alias(mention.known_as or quote_short(mention.table.name, parsed.dialect))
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
    # Its name in the warehouse may clash with that of another table in the same FROM.
    select = mention.node.parent_select
    is_joined = bool(select and select.args.get("joins"))
    return is_joined and relation.identifier.lower() != mention.table.name.lower()


def _rename_cte(cte: exp.CTE, parsed: Parsed) -> Edits:
    """Rename a CTE that would hide a table's short name."""
    new = f"{cte.alias}_cte"
    while new.lower() in parsed.text.lower():
        new += "_"
    new = quote_short(new, parsed.dialect)
    edits = {_identifier_span(cte.args["alias"].this): new}
    for node in parsed.tree.find_all(exp.Table):
        name = node.this
        is_bare = isinstance(name, exp.Identifier) and not node.db
        if is_bare and visible_cte(name, node, parsed.dialect) is cte:
            edits[_identifier_span(name)] = (
                new if node.alias else f"{new} as {parsed.written(name)}"
            )
    return edits


def _identifier_span(name: exp.Expr) -> Span:
    return name.meta["start"], name.meta["end"] + 1
