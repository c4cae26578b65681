"""Makes texts equal that differ only in case, accents, punctuation or padding."""

import re
import unicodedata
from functools import cache

_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")
# Letters that Unicode does not take apart, and marks that don't part words.
_PLAIN = str.maketrans("øłđðħı", "olddhi", "'’") | str.maketrans({"æ": "ae", "œ": "oe"})
_ACCENTED_LATIN = "À-țẠ-ỹ"
_GREEK_AND_CYRILLIC = range(0x386, 0x460)


def fold(text: str) -> str:
    """The text's words, in plain lower case, one space apart."""
    text = text.casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return " ".join(_WORD.findall(text.translate(_PLAIN)))


def spellings(word: str) -> list[list[str]]:
    """The ways to write a folded word, each as a character class for each of its positions."""
    forms = dict.fromkeys([word, word.replace("ss", "ß"), word.replace("ae", "æ")])
    return [[_alike(char) for char in form] for form in forms]


@cache
def _alike(char: str) -> str:
    """Starts with the character itself. It may take in too much, which folding then sorts out."""
    if char.isascii():
        return char + char.upper() + _ACCENTED_LATIN if char.isalpha() else char
    others = [*map(chr, _GREEK_AND_CYRILLIC), char.upper()[0]]
    return "".join(dict.fromkeys([char, *(other for other in others if fold(other) == fold(char))]))
