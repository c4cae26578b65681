"""Parses SQL within size limits, with each ref() or source() as one name.

The guard never inspects what sqlglot takes for a string or a comment. So text is refused if the
engine might split it into strings, comments and code differently.
"""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlglot import Token, TokenType, exp
from sqlglot.errors import ParseError, TokenError

from ssev_dbt.core.errors import NotReadOnly, Refused, SsevError, TooLarge, Unparsable
from ssev_dbt.sql.dialects import engine
from ssev_dbt.sql.jinja import CALL, OPENER, Ref, read_call

MAX_LENGTH = 100_000
MAX_NESTING = 30
# Past these, sqlglot and the engines' planners take time that grows with the square of the size.
MAX_SUBQUERIES, MAX_JOINS, MAX_DEPTH = 500, 200, 1500
# sqlglot backtracks, without end on some input. Ordinary SQL makes about two nodes per token.
_NODES_PER_TOKEN = 40
OPENERS = (TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE)
CLOSERS = (TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE)
_TOO_DEEP = (f"The query nests more than {MAX_NESTING} levels deep.", "Flatten it with CTEs.")
ONE_QUERY = "Write one SELECT query that only reads."

_STANDARD_STRING = r"'(?:[^']|'')*'"
_BACKSLASH_STRING = r"'(?:[^'\\]|\\.|'')*'"
_QUOTED_NAME = r'"(?:[^"]|"")*"'
_POSTGRES_QUOTED = (
    rf"[eE]{_BACKSLASH_STRING}|(?:[nNbBxX]|[uU]&)?{_STANDARD_STRING}|{_QUOTED_NAME}"
    r"|(?P<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?P=tag)"
)
# How each engine's own lexer reads quoted text. For the others we rely on sqlglot's description.
_QUOTED = {
    "postgres": _POSTGRES_QUOTED,
    "duckdb": _POSTGRES_QUOTED,
    "snowflake": rf"[xXnN]?{_BACKSLASH_STRING}|{_QUOTED_NAME}|\$\$.*?\$\$",
    "bigquery": r"""[rRbB]{0,2}(?P<quote>'{3}|"{3}|['"`])(?:[^\\]|\\.)*?(?P=quote)""",
    "sqlite": rf"[xX]?{_STANDARD_STRING}|{_QUOTED_NAME}|`(?:[^`]|``)*`|\[[^\]]*\]",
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
_JINJA_REFUSED = (
    "The query holds Jinja other than a literal ref() or source().",
    "Write plain SQL.",
)

# sqlglot would otherwise print its warnings, with the SQL in them, to stderr.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Parsed:
    text: str  # without outer space and closing semicolons
    dialect: str
    tokens: list[Token]
    calls: dict[int, Ref]  # each ref() and source(), by where it starts
    tree: exp.Expr

    def token_at(self, position: int) -> int:
        """The index of the last token that starts at or before this position."""
        return bisect_right(self.tokens, position, key=lambda token: token.start) - 1

    def written(self, name: exp.Expr) -> str:
        """A name as the text spells it."""
        token = self.tokens[self.token_at(name.meta["start"])]
        return self.text[token.start : token.end + 1]


def parse(text: str, dialect: str) -> Parsed:
    """Parse one statement. Comments are dropped, since sqlglot reads directives in them."""
    if len(text) > MAX_LENGTH:
        raise TooLarge(f"The query is over the limit of {MAX_LENGTH:,} characters.", "Shorten it.")
    _check_characters(text)
    text = text.removeprefix("\ufeff").strip()
    with convert_sqlglot_errors(dialect):
        tokens, calls = _checked_tokens(text, dialect)
        while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
            semicolon = tokens.pop()
            text = (text[: semicolon.start] + text[semicolon.end + 1 :]).rstrip()
        if not tokens:
            raise Unparsable("There is no query.", ONE_QUERY)
        if any(token.token_type is TokenType.SEMICOLON for token in tokens):
            raise NotReadOnly("The text holds more than one statement.", ONE_QUERY)
        tree = parse_tokens(tokens, text, dialect)
        _check_size(tree)
        return Parsed(text, dialect, tokens, calls, tree)


def parse_leniently(text: str, dialect: str) -> exp.Expr:
    """The tree of the first statement, without comments and with none of the guard's checks."""
    with convert_sqlglot_errors(dialect):
        tokens = engine(dialect).tokenize(text)
    for token in tokens:
        token.comments = []
    return parse_tokens(tokens, text, dialect)


def parse_tokens(tokens: list[Token], text: str, dialect: str) -> exp.Expr:
    parser = engine(dialect).parser(max_nodes=1000 + _NODES_PER_TOKEN * len(tokens))
    with convert_sqlglot_errors(dialect):
        tree = parser.parse(tokens, text)[0]
    if tree is None:
        raise Unparsable("There is no query.", ONE_QUERY)
    return tree


@contextmanager
def convert_sqlglot_errors(dialect: str) -> Iterator[None]:
    """Turn whatever sqlglot raises on odd input into one of our errors."""
    try:
        yield
    except SsevError:
        raise
    except RecursionError:
        raise Refused(*_TOO_DEEP) from None
    except Exception as error:
        if "Maximum recursion" in str(error)[:100]:
            raise Refused(*_TOO_DEEP) from None
        message = f"This is not valid {dialect or 'standard'} SQL{_describe(error)}."
        raise Unparsable(message, "Correct the syntax.") from error


def _check_size(tree: exp.Expr) -> None:
    subqueries = joins = depth = 0
    level = [tree]
    while level:
        depth += 1
        subqueries += sum(isinstance(node, exp.CTE | exp.Subquery) for node in level)
        joins += sum(isinstance(node, exp.Join) for node in level)
        level = [child for node in level for child in node.iter_expressions()]
    for count, limit, what, hint in (
        (subqueries, MAX_SUBQUERIES, "CTEs and subqueries", "Split it into models."),
        (joins, MAX_JOINS, "joins", "Split it into models."),
        (depth, MAX_DEPTH, "operators in a chain", "Use an IN list, or group them in brackets."),
    ):
        if count > limit:
            raise TooLarge(f"The query is over the limit of {limit:,} {what}.", hint)


def _describe(error: Exception) -> str:
    if isinstance(error, ParseError) and error.errors:
        first = error.errors[0]
        what = re.sub(r" but got <Token.*| for <class.*", "", first["description"], flags=re.DOTALL)
        near = f"{(first['start_context'] or '')[-40:]}{first['highlight'] or ''}"
        return f": {what.rstrip('.')}, at line {first['line']} near {near[:80]!r}"
    return ": a quote or a comment is not closed" if isinstance(error, TokenError) else ""


def _checked_tokens(text: str, dialect: str) -> tuple[list[Token], dict[int, Ref]]:
    tokens: list[Token] = []
    calls: dict[int, Ref] = {}
    checked_to = depth = 0
    for token in engine(dialect).tokenize(text):
        if tokens and token.end < checked_to and tokens[-1].start in calls:
            continue
        if tokens and _starts_command(tokens, dialect):
            raise NotReadOnly(f"{tokens[-1].text.upper()} is not a query.", ONE_QUERY)
        if token.start > checked_to and text[checked_to : token.start] != " ":
            check_gap(text, checked_to, token.start)
        if call := CALL.match(text, token.start):
            calls[token.start] = read_call(call)
            name = f"__ref_{token.start}__"
            token = Token(TokenType.VAR, name, token.line, token.col, token.start, call.end() - 1)
        elif OPENER.match(text, token.start):
            raise Refused(*_JINJA_REFUSED)
        else:
            _check_token(text, token, tokens[-1] if tokens else None, dialect)
        depth += (token.token_type in OPENERS) - (token.token_type in CLOSERS)
        if depth > MAX_NESTING:
            raise Refused(*_TOO_DEEP)
        token.comments = []
        tokens.append(token)
        checked_to = token.end + 1
    check_gap(text, checked_to, len(text))
    return tokens, calls


def _starts_command(tokens: list[Token], dialect: str) -> bool:
    """After such a word, sqlglot takes the rest of the statement for one string."""
    is_first = len(tokens) == 1 or tokens[-2].token_type is TokenType.SEMICOLON
    return is_first and tokens[-1].token_type in engine(dialect).tokenizer_class.COMMANDS


def is_quoted(token: Token) -> bool:
    """Whether the token is a string or a quoted name."""
    return token.token_type is TokenType.IDENTIFIER or token.token_type.name.endswith("STRING")


def _check_characters(text: str) -> None:
    if found := _NOT_TEXT.search(text):
        raise Unparsable(f"The query holds the character {found[0]!a}.", "Remove it.")


def check_gap(text: str, start: int, end: int) -> None:
    """Between tokens, allow only spaces and comments that end at one place on every engine."""
    gap = _GAP.match(text, start, end)
    rest = text[gap.end() if gap else start : end]
    if rest.startswith("{#"):
        raise Refused(*_JINJA_REFUSED)
    if rest.startswith(("/*", "--", "#", "//")):
        raise Refused(
            "The query holds a comment that is nested, is a hint, or has an unclear end.",
            "Remove the comment.",
        )
    if rest:
        raise Unparsable(f"The query holds the character {rest[0]!a}.", "Use a plain space.")


def _check_token(text: str, token: Token, previous: Token | None, dialect: str) -> None:
    written = text[token.start : token.end + 1]
    if token.token_type is TokenType.HINT:
        check_gap(text, token.start, token.end + 1)
    if is_quoted(token):
        agreed = _engine_agrees_on_quotes(text, token, previous, dialect)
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


def _engine_agrees_on_quotes(text: str, token: Token, previous: Token | None, dialect: str) -> bool:
    written = text[token.start : token.end + 1]
    if re.fullmatch(r"0[xXbB][0-9A-Fa-f_]+", written):
        return True
    pattern = _QUOTED.get(dialect)
    if pattern is None:
        return bool(re.match(_ANY_QUOTED, written))
    match = re.compile(pattern, re.DOTALL).match(text, token.start)
    if not match or match.end() != token.end + 1:
        return False
    if pattern is not _POSTGRES_QUOTED or previous is None:
        return True
    # A prefix that sqlglot gave to the word before, or an E'' string that this one continues,
    # would change what a backslash or a dollar means.
    touches_word = previous.end + 1 == token.start and re.match(r"[\w$]", text[previous.end])
    continues = previous.token_type.name.endswith("STRING")
    return not ((touches_word or continues) and ("\\'" in written or written[0] == "$"))
