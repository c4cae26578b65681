"""Refuses text that the engine might cut into strings, comments and code unlike sqlglot.

Whatever sqlglot takes for a string or a comment is never inspected, so the two must agree.
"""

import re

from sqlglot import Token, TokenType

from ssev_dbt.core.errors import Refused, Unparsable

_STANDARD = r"'(?:[^']|'')*'"
_BACKSLASHED = r"'(?:[^'\\]|\\.|'')*'"
_NAME = r'"(?:[^"]|"")*"'
_POSTGRES = (
    rf"[eE]{_BACKSLASHED}|(?:[nNbBxX]|[uU]&)?{_STANDARD}|{_NAME}"
    r"|(?P<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?P=tag)"
)
# How each engine's own lexer reads quoted text. For the others we rely on sqlglot's description.
_QUOTED = {
    "postgres": _POSTGRES,
    "duckdb": _POSTGRES,
    "snowflake": rf"[xXnN]?{_BACKSLASHED}|{_NAME}|\$\$.*?\$\$",
    "bigquery": r"""[rRbB]{0,2}(?P<quote>'{3}|"{3}|['"`])(?:[^\\]|\\.)*?(?P=quote)""",
    "sqlite": rf"[xX]?{_STANDARD}|{_NAME}|`(?:[^`]|``)*`|\[[^\]]*\]",
    # An engine that we know nothing of may or may not escape a quote with a backslash.
    "": r"""[nN]?'(?:[^'\\]|\\[^']|'')*'|"(?:[^"\\]|"")*\"""",
}
_ANY_QUOTED = r"""(?:\w*|[uU]&)['"`\[$].*"""
_OPENS_TEXT = re.compile(r"""['"`]|^\$\w*\$""")
_UNKNOWN_SYNTAX = re.compile(r"#|//|\$|\\")
_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_GAP = re.compile(
    rf"(?:[ \t\r\n]|(?:--|#|//)[^{_LINE_BREAKS}]*(?<!\\)(?:\r?\n|\Z)"
    r"|/\*(?![!+]|M!)(?:(?!/\*|\*/).)*\*/)*",
    re.DOTALL,
)
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
JINJA_REFUSED = (
    "The query holds Jinja other than a literal ref() or source().",
    "Write plain SQL.",
)


def is_quoted(token: Token) -> bool:
    """Whether the token is a string or a quoted name."""
    return token.token_type is TokenType.IDENTIFIER or token.token_type.name.endswith("STRING")


def check_characters(text: str) -> None:
    if found := _NOT_TEXT.search(text):
        raise Unparsable(f"The query holds the character {found[0]!a}.", "Remove it.")


def check_gap(text: str, start: int, end: int) -> None:
    """Between two tokens there may be only spaces, and comments that every engine ends alike."""
    gap = _GAP.match(text, start, end)
    rest = text[gap.end() if gap else start : end]
    if rest.startswith("{#"):
        raise Refused(*JINJA_REFUSED)
    if rest.startswith(("/*", "--", "#", "//")):
        raise Refused(
            "The query holds a comment that is nested, is a hint, or has an unclear end.",
            "Remove the comment.",
        )
    if rest:
        raise Unparsable(f"The query holds the character {rest[0]!a}.", "Use a plain space.")


def check_token(text: str, token: Token, previous: Token | None, dialect: str) -> None:
    written = text[token.start : token.end + 1]
    if token.token_type is TokenType.HINT:
        check_gap(text, token.start, token.end + 1)
    if is_quoted(token):
        agreed = _quoted_alike(text, token, previous, dialect)
    else:
        with_next = text[token.start : token.end + 2]
        agreed = not (
            _OPENS_TEXT.search(written)
            or (written == "$" and not with_next[1:].isalnum())
            or "--" in with_next
            or "/*" in with_next
            or (not dialect and _UNKNOWN_SYNTAX.search(with_next))
        )
    if not agreed:
        raise Unparsable(
            f"The quoting at {text[token.start : token.start + 40]!r} is wrong or unclear.",
            f"Write plain {dialect or 'standard'} strings and names, with spaces round them.",
        )


def _quoted_alike(text: str, token: Token, previous: Token | None, dialect: str) -> bool:
    written = text[token.start : token.end + 1]
    if re.fullmatch(r"0[xXbB][0-9A-Fa-f_]+", written):
        return True
    pattern = _QUOTED.get(dialect)
    if pattern is None:
        return bool(re.match(_ANY_QUOTED, written))
    match = re.compile(pattern, re.DOTALL).match(text, token.start)
    if not match or match.end() != token.end + 1:
        return False
    if pattern is not _POSTGRES or previous is None:
        return True
    # A prefix that sqlglot gave to the word before, or an E'' string that this one continues,
    # would change what a backslash or a dollar means.
    touches_word = previous.end + 1 == token.start and re.match(r"[\w$]", text[previous.end])
    continues = previous.token_type.name.endswith("STRING")
    return not ((touches_word or continues) and ("\\'" in written or written[0] == "$"))
