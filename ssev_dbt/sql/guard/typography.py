"""Characters that keyboards, word processors, HTML and JSON leave in SQL.

Most engines take any character outside ASCII for a letter, so `select a -1` with a Unicode minus is
`a` under an alias. The guard refuses such text. Where it has just one meaning, `retyped` gives it.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

from sqlglot import Token, TokenType
from sqlglot.errors import SqlglotError

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import Mistyped
from ssev_dbt.sql.dialects import engine
from ssev_dbt.sql.parsing import MAX_LENGTH, is_quoted

_ESCAPED = re.compile(r"&(?:lt|gt|amp|quot|apos|nbsp|#\d{2,4}|#x[0-9a-fA-F]{2,4});|\\[nrt_*]")
_UNESCAPED = {"&lt;": "<", "&gt;": ">", "&nbsp;": " ", "\\n": "\n", "\\r": " ", "\\t": " "}
_UNESCAPED |= {"\\_": "_", "\\*": "*"}  # as Markdown escapes them
# In a line comment, this is a line break that was escaped, and the comment hides the next line.
_HIDDEN_LINE = re.compile(
    r"\\n(?:[\s,()]|\\[nt]|(?:select|from|where|and|or|on|join|left|right|inner|full|cross|group"
    r"|having|qualify|order|limit|union|except|intersect|with|when|else|end)\b)",
    re.IGNORECASE,
)
_MAYBE_MISTYPED = re.compile(
    r"(?P<curly>(?:‘[^‘’\\\n\0\1]*’|[“„][^“”„\\\n\0\1]*[”“]|＇[^＇\\\n\0\1]*＇)(?!\w))"
    rf"|(?P<escaped>{_ESCAPED.pattern})|(?P<quoted>\x01+)"
    r"|[\w$\x80-\U0010ffff](?:(?![‘“„＇])[\w$\x80-\U0010ffff])*"  # one bare name, to an engine
)
_INVISIBLE = re.compile(r"(?<!\w)[\u200b-\u200f\u2060\ufeff]|[\u200b-\u200f\u2060\ufeff](?!\w)")
_PLAIN = {"−": "-", "≤": "<=", "≥": ">=", "≠": "<>", "×": "*"}
_PLAIN |= {chr(ord(mark) + 0xFEE0): mark for mark in "!%()*+,-./;<=>"}  # their full-width forms
_JOINERS = "\u200c\u200d·・"  # spelled inside words in Persian, Hindi, Catalan and Japanese
_BLANK_LETTERS = re.compile("[\u034f\u115f\u1160\u3164\ufe00-\ufe0f\uffa0]")


class Typography:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def check(self, text: str) -> None:
        for _, written, plain in self._mistakes(text):
            shown = written[:60]
            hint = f"Write {plain[:60]!a} there." if plain else "Remove it, or type it plainly."
            if not written.isascii() and len(written) > 1:
                hint += " If it is a name, put it in quotes."
            raise Mistyped(f"The query holds {shown!a}, which is not plain SQL.", hint)

    def retyped(self, text: str) -> str | None:
        """The text in plain characters, with its strings as they are. None if it needs a guess."""
        parts, at = [], 0
        for start, written, plain in self._mistakes(text):
            if plain is None:
                return None
            parts += [text[at:start], plain]
            at = start + len(written)
        new = "".join([*parts, text[at:]])
        makes_comment = any(new.count(mark) > text.count(mark) for mark in ("--", "/*", "//"))
        return new if parts and not makes_comment else None

    def _mistakes(self, text: str) -> Iterator[tuple[int, str, str | None]]:
        """Where each starts, what is written, and its plain form if it has only one."""
        if len(text) > MAX_LENGTH or (text.isascii() and not _ESCAPED.search(text)):
            return
        try:
            tokens = engine(self._catalog.dialect).tokenize(text)
        except SqlglotError:  # parsing says what is wrong
            return
        if "\n" not in text.strip():
            end = tokens[-1].end + 1 if tokens else 0
            if hidden := _HIDDEN_LINE.search(text, end):
                yield hidden.start(), "\\n", None
        quoted = [text[token.start : token.end + 1] for token in tokens if is_quoted(token)]
        # An escape in a string may be meant, or may come from escaping the whole text.
        can_unescape = not any("\\" in part or _ESCAPED.search(part) for part in quoted)
        for found in _MAYBE_MISTYPED.finditer(_masked(text, tokens)):
            written = found[0]
            plain: str | None
            if found["curly"]:
                mark = "'" if written[0] in "‘＇" else '"'
                plain = f"{mark}{written[1:-1]}{mark}"
            elif found["escaped"]:
                plain = _UNESCAPED.get(written) if can_unescape else None
            elif found["quoted"]:
                written = text[found.start() : found.end()]
                plain = self._respelled(written, quoted=True)
            else:
                plain = written if written.isascii() else self._respelled(written, quoted=False)
            if plain != written:
                yield found.start(), written, plain

    def _respelled(self, written: str, quoted: bool) -> str | None:
        name = written[1:-1] if quoted else written
        stored = self._stored.get(_composed(name), [])
        if any(name.lower() == spelling.lower() for spelling in stored):
            return written
        if stored:  # the same letters, with the accents composed the other way
            return written.replace(name, stored[0]) if len(set(stored)) == 1 else None
        if quoted or _is_word(name):
            return written
        if re.search(r"\d[，．]\d", name):  # one number, or two?
            return None
        spaced = "".join(" " if char.isspace() else _PLAIN.get(char, char) for char in name)
        # Within a word, an invisible character may stand for a space or for nothing.
        plain = _INVISIBLE.sub("", spaced)
        words = re.split(r"[ !%()*+,\-./;<=>]", plain)
        return plain if all(word.isascii() or _is_word(word) for word in words) else None

    @cached_property
    def _stored(self) -> dict[str, list[str]]:
        """The project's names that are not ASCII."""
        names: dict[str, list[str]] = {}
        for table in self._catalog.by_id.values():
            for name in (table.name, *(column.name for column in table.columns)):
                if not name.isascii():
                    names.setdefault(_composed(name), []).append(name)
        return names


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _masked(text: str, tokens: list[Token]) -> str:
    """The text with \\0 over its strings and comments, and \\1 over its quoted names."""
    parts, at = [], 0
    for token in [*tokens, None]:
        start, end = (max(at, token.start), token.end + 1) if token else (len(text), len(text))
        gap, written = text[at:start], text[start:end]
        parts.append(gap[: len(gap) - len(gap.lstrip())].ljust(len(gap), "\0"))
        if token and is_quoted(token):
            written = ("\1" if token.token_type is TokenType.IDENTIFIER else "\0") * len(written)
        parts.append(written)
        at = max(at, end)
    return "".join(parts)


def _is_word(text: str) -> bool:
    """Whether it is a word in some script: a letter, then letters, accents, digits or currency."""
    kinds = [unicodedata.category(char) for char in text]
    return (
        (text[0] == "_" or kinds[0] in ("Lu", "Ll", "Lt", "Lo"))
        and not _BLANK_LETTERS.search(text)
        and all(
            kind[0] in "LMN"
            or kind == "Sc"
            or char in "_°℃"
            or (char in _JOINERS and 0 < at < len(text) - 1 and not _joins_latin_letters(text, at))
            for at, (char, kind) in enumerate(zip(text, kinds, strict=True))
        )
    )


def _joins_latin_letters(text: str, at: int) -> bool:
    return text[at] != "·" and text[at - 1].isascii() and text[at + 1].isascii()
