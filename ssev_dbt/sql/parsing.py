"""Text to tokens and a tree, within limits, with each ref() or source() as one name."""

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
from ssev_dbt.sql.lexing import JINJA_REFUSED, check_characters, check_gap, check_token

MAX_LENGTH = 100_000
MAX_NESTING = 30
# Past these, sqlglot and the engines' planners take time that grows with the square of the size.
MAX_SUBQUERIES, MAX_JOINS, MAX_DEPTH = 500, 200, 1500
# sqlglot backtracks, on some input without end. Honest SQL makes about two nodes a token.
_NODES_PER_TOKEN = 40
OPENERS = (TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE)
CLOSERS = (TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE)
_TOO_DEEP = (f"The query nests more than {MAX_NESTING} levels deep.", "Flatten it with CTEs.")
ONE_QUERY = "Write one SELECT query that only reads."

# sqlglot would otherwise print its warnings, with the SQL in them, to stderr.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Parsed:
    text: str  # less outer space and closing semicolons
    dialect: str
    tokens: list[Token]
    calls: dict[int, Ref]  # by where they start
    tree: exp.Expr

    def token_at(self, position: int) -> int:
        return bisect_right(self.tokens, position, key=lambda token: token.start) - 1

    def written(self, name: exp.Expr) -> str:
        """A name as the text spells it."""
        token = self.tokens[self.token_at(name.meta["start"])]
        return self.text[token.start : token.end + 1]


def parse(text: str, dialect: str) -> Parsed:
    """Read one statement. The tree holds no comments, which could give sqlglot orders."""
    if len(text) > MAX_LENGTH:
        raise TooLarge(f"The query is over the limit of {MAX_LENGTH:,} characters.", "Shorten it.")
    check_characters(text)
    text = text.removeprefix("\ufeff").strip()
    with readable(dialect):
        tokens, calls = _checked_tokens(text, dialect)
        while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
            semicolon = tokens.pop()
            text = (text[: semicolon.start] + text[semicolon.end + 1 :]).rstrip()
        if not tokens:
            raise Unparsable("There is no query.", ONE_QUERY)
        if any(token.token_type is TokenType.SEMICOLON for token in tokens):
            raise NotReadOnly("The text holds more than one statement.", ONE_QUERY)
        tree = parse_tokens(tokens, text, dialect)
        _check_parts(tree)
        return Parsed(text, dialect, tokens, calls, tree)


def parse_leniently(text: str, dialect: str) -> exp.Expr:
    """The tree of a text's first statement, less its comments, with none of the guard's checks."""
    with readable(dialect):
        tokens = engine(dialect).tokenize(text)
    for token in tokens:
        token.comments = []
    return parse_tokens(tokens, text, dialect)


def parse_tokens(tokens: list[Token], text: str, dialect: str) -> exp.Expr:
    parser = engine(dialect).parser(max_nodes=1000 + _NODES_PER_TOKEN * len(tokens))
    with readable(dialect):
        tree = parser.parse(tokens, text)[0]
    if tree is None:
        raise Unparsable("There is no query.", ONE_QUERY)
    return tree


@contextmanager
def readable(dialect: str) -> Iterator[None]:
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
        message = f"This is not valid {dialect or 'standard'} SQL{_fault(error)}."
        raise Unparsable(message, "Correct the syntax.") from error


def _check_parts(tree: exp.Expr) -> None:
    subqueries = joins = depth = 0
    level = [tree]
    while level:
        depth += 1
        subqueries += sum(isinstance(node, exp.CTE | exp.Subquery) for node in level)
        joins += sum(isinstance(node, exp.Join) for node in level)
        level = [child for node in level for child in node.iter_expressions()]
    for count, most, what, hint in (
        (subqueries, MAX_SUBQUERIES, "CTEs and subqueries", "Split it into models."),
        (joins, MAX_JOINS, "joins", "Split it into models."),
        (depth, MAX_DEPTH, "operators in a chain", "Use an IN list, or group them in brackets."),
    ):
        if count > most:
            raise TooLarge(f"The query is over the limit of {most:,} {what}.", hint)


def _fault(error: Exception) -> str:
    if isinstance(error, ParseError) and error.errors:
        first = error.errors[0]
        what = re.sub(r" but got <Token.*| for <class.*", "", first["description"], flags=re.DOTALL)
        near = f"{(first['start_context'] or '')[-40:]}{first['highlight'] or ''}"
        return f": {what.rstrip('.')}, at line {first['line']} near {near[:80]!r}"
    return ": a quote or a comment is not closed" if isinstance(error, TokenError) else ""


def _checked_tokens(text: str, dialect: str) -> tuple[list[Token], dict[int, Ref]]:
    tokens: list[Token] = []
    calls: dict[int, Ref] = {}
    done = depth = 0
    for token in engine(dialect).tokenize(text):
        if tokens and token.end < done and tokens[-1].start in calls:
            continue
        if tokens and _starts_command(tokens, dialect):
            raise NotReadOnly(f"{tokens[-1].text.upper()} is not a query.", ONE_QUERY)
        if token.start > done and text[done : token.start] != " ":
            check_gap(text, done, token.start)
        if call := CALL.match(text, token.start):
            calls[token.start] = read_call(call)
            name = f"__ref_{token.start}__"
            token = Token(TokenType.VAR, name, token.line, token.col, token.start, call.end() - 1)
        elif OPENER.match(text, token.start):
            raise Refused(*JINJA_REFUSED)
        else:
            check_token(text, token, tokens[-1] if tokens else None, dialect)
        depth += (token.token_type in OPENERS) - (token.token_type in CLOSERS)
        if depth > MAX_NESTING:
            raise Refused(*_TOO_DEEP)
        token.comments = []
        tokens.append(token)
        done = token.end + 1
    check_gap(text, done, len(text))
    return tokens, calls


def _starts_command(tokens: list[Token], dialect: str) -> bool:
    """After such a word, sqlglot takes the rest of the statement for one string."""
    is_first = len(tokens) == 1 or tokens[-2].token_type is TokenType.SEMICOLON
    return is_first and tokens[-1].token_type in engine(dialect).tokenizer_class.COMMANDS
