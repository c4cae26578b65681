"""Makes texts equal that differ only in case, accents, punctuation or padding."""

import re
import unicodedata
from functools import cache

_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")
# Letters that Unicode does not take apart, and marks that don't part words.
_PLAIN = str.maketrans("øłđðħı", "olddhi", "'’") | str.maketrans({"æ": "ae", "œ": "oe"})


def fold(text: str) -> str:
    """The text's words, in plain lower case, one space apart."""
    text = text.casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return " ".join(_WORD.findall(text.translate(_PLAIN)))


def spellings(word: str) -> list[list[str]]:
    """The ways to write a folded word, each as the characters that may stand at each position."""
    forms = dict.fromkeys([word, word.replace("ss", "ß"), word.replace("ae", "æ")])
    return [[_alike(char) for char in form] for form in forms]


@cache
def _alike(char: str) -> str:
    upper = char.upper() if len(char.upper()) == 1 else ""
    return "".join(dict.fromkeys(char + upper + _accented().get(char, "")))


@cache
def _accented() -> dict[str, str]:
    found: dict[str, str] = {}
    for code in (*range(0xC0, 0x220), *range(0x386, 0x460), *range(0x1EA0, 0x1EFA)):
        if chr(code).isalpha():
            plain = fold(chr(code))
            found[plain] = found.get(plain, "") + chr(code)
    return found
