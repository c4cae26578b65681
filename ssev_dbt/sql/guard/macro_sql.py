"""What a macro may send to the warehouse: queries over any table, and catalog commands."""

import re
from collections.abc import Iterable, Iterator

from sqlglot import TokenType

from ssev_dbt.sql.dialects import engine, traits
from ssev_dbt.sql.edits import Edit, apply
from ssev_dbt.sql.guard.safety import Functions, catalog_functions, check_fields, check_safe
from ssev_dbt.sql.parsing import check_gap, convert_sqlglot_errors, parse

# These match no semicolon, and no bracket but a pragma's, so each is one statement with no call.
_GAP = r"(?:\s|--[^\r\n;]*(?:\r?\n|\Z)|/\*(?![!+]|M!)(?:(?!/\*|\*/)[^;])*\*/)"
_NAME = r"""(?:[^\W\d][\w$]*(?![\w$])|\d+\b|'[^'\\;]*'|"[^"\\;]*"|`[^`\\;]*`)"""
_CATALOG_COMMAND = re.compile(
    rf"{_GAP}*(?:(?:show|desc|describe)\b(?:{_GAP}|\.|(?!analyze\b){_NAME})*"
    rf"|pragma\s+(?:{_NAME}\.)?(?:database_list|table_x?info\s*\(\s*{_NAME}\s*\)){_GAP}*);?",
    re.IGNORECASE,
)
_DESCRIBES = (TokenType.DESCRIBE, TokenType.SUMMARIZE)
_QUERY_STARTS = (TokenType.SELECT, TokenType.WITH, TokenType.FROM)


def check_macro_sql(sql: str, dialect: str, allow_functions: Iterable[str] = ()) -> None:
    """Raises Refused unless every statement only reads."""
    functions = Functions(dialect, (*allow_functions, *catalog_functions()))
    with convert_sqlglot_errors(dialect):
        for statement in _statements(sql, dialect):
            if traits(dialect).needs_semicolons and _CATALOG_COMMAND.fullmatch(statement):
                continue
            may_describe = traits(dialect).describe_is_a_query
            parsed = parse(_as_selects(statement, dialect) if may_describe else statement, dialect)
            check_safe(parsed, functions)
            if traits(dialect).field_may_be_call:
                check_fields(parsed, functions, ())


def _as_selects(statement: str, dialect: str) -> str:
    """DuckDB's DESCRIBE and SUMMARIZE are as safe as a SELECT from what follows them."""
    tokens = engine(dialect).tokenize(statement)
    edits = []
    for before, token, after in zip([None, *tokens], tokens, tokens[1:], strict=False):
        opens = before is None or before.token_type is TokenType.L_PAREN
        if opens and token.token_type in _DESCRIBES:
            words = " " if after.token_type in _QUERY_STARTS else " select * from "
            edits.append(Edit(token.start, token.end + 1, words))
    return apply(statement, edits)


def _statements(sql: str, dialect: str) -> Iterator[str]:
    """Each with its semicolon. Empty ones are checked too: the engine may split differently."""
    start, is_empty = 0, True
    for token in engine(dialect).tokenize(sql):
        if token.token_type is not TokenType.SEMICOLON:
            is_empty = False
            continue
        if is_empty:
            check_gap(sql, start, token.start)
        else:
            yield sql[start : token.end + 1]
        start, is_empty = token.end + 1, True
    if is_empty:
        check_gap(sql, start, len(sql))
    else:
        yield sql[start:]
