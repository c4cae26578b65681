"""Splits SQL into tokens. Unlike sqlglot's tokenizer, this accepts broken SQL and ref() calls."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal, cast

from ssev_dbt.sql.dialects import engine
from ssev_dbt.sql.edits import splice
from ssev_dbt.sql.jinja import CALL, escape

# A call is a ref() or a source(), and a mark is an operator or punctuation.
TokenKind = Literal["call", "comment", "string", "quoted", "word", "mark"]


@dataclass(frozen=True)
class TextToken:
    kind: TokenKind
    start: int
    end: int
    text: str


def text_tokens(text: str, dialect: str) -> Iterator[TextToken]:
    for found in _pattern(dialect).finditer(text):
        yield TextToken(cast(TokenKind, found.lastgroup), found.start(), found.end(), found[0])


def code_tokens(text: str, dialect: str) -> list[TextToken]:
    return [token for token in text_tokens(text, dialect) if token.kind != "comment"]


def as_template(sql: str, dialect: str) -> str:
    """Part of a dbt file that renders to this SQL: its only live Jinja is ref() and source()."""
    calls = {(p.start, p.end): p.text for p in text_tokens(sql, dialect) if p.kind == "call"}
    # The dot keeps a last line break from looking like the end of the file.
    return splice(f"{sql}.", calls, escape)[:-1]


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    tokenizer = engine(dialect).tokenizer_class
    to_line_end = "|".join(re.escape(mark) for mark in tokenizer.COMMENTS if isinstance(mark, str))
    backslashed, plain = r"'(?:[^'\\]|\\.|'')*'", r"'(?:[^']|'')*'"
    string = backslashed if "\\" in tokenizer.STRING_ESCAPES else rf"[eE]{backslashed}|{plain}"
    return re.compile(
        rf"(?P<call>{CALL.pattern})|(?P<comment>(?:{to_line_end})[^\n]*|/\*.*?(?:\*/|\Z))"
        rf"|(?P<string>[rRbBxXnN]?(?:{string})|\$\$.*?\$\$)"
        r"""|(?P<quoted>"(?:[^"]|"")*"|`[^`]*`)"""
        r"|(?P<word>\d+\.\d+|[\w$]+)|(?P<mark>::|<>|[<>!]=|\|\||->>?|=>|//|[^ \t\r\n])",
        re.DOTALL,
    )
