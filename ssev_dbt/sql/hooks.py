"""Whether a query may depend on a dbt hook. We never run hooks."""

import re

from sqlglot import TokenType

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.guard.safety import safe_functions
from ssev_dbt.sql.names import unknown_tables
from ssev_dbt.sql.parsing import parse

_NOT_SQL_CODE = re.compile(
    r"\{#.*?#\}|\{%[-+]?\s*(?:if|elif|else|endif)\b.*?%\}|--[^\n]*|/\*.*?\*/|'[^';]*'", re.DOTALL
)
_DEFINES_NOTHING = re.compile(
    r"\s*(?:(?:analyze|begin|commit|comment|delete|grant|insert|lock|merge|revoke|truncate|update"
    r"|vacuum)\b|\Z)",
    re.IGNORECASE,
)


def may_define(hook: str) -> bool:
    """Whether a hook may make an object or change a setting. A macro may do anything."""
    return not all(map(_DEFINES_NOTHING.match, _NOT_SQL_CODE.sub(" ", hook).split(";")))


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def made_by_a_hook(sql: str, catalog: Catalog) -> str | None:
    """A table or function that the query names, the project lacks, and some hook names too."""
    if not catalog.hook_words:
        return None
    try:
        parsed = parse(sql, catalog.dialect)
    except Refused:
        return None
    unknown = [
        token.text
        for token, after in zip(parsed.tokens, parsed.tokens[1:], strict=False)
        if token.token_type in (TokenType.VAR, TokenType.IDENTIFIER)
        and after.token_type is TokenType.L_PAREN
        and token.text.lower() not in safe_functions(catalog.dialect)
    ]
    for parts in unknown_tables(sql, catalog):
        unknown += [parts[-1], parts[0]]  # a hook may attach a whole database
    return next((name for name in unknown if name.lower() in catalog.hook_words), None)
