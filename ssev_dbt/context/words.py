"""Splits text into words, compares it regardless of case and accents, and ranks it by keyword."""

import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

from Stemmer import Stemmer

_CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|\d+")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about all also an and any are as at be been both but by can did do does each either
        every find for from give had has have how i if in into is it its many me more most much my
        no not of on or our please s than that the their them there these they this those to us was
        we were what when where which who whose with""",
    )
)
_stemmer = Stemmer("english")
_stemmer_lock = threading.Lock()  # a Stemmer is not thread-safe
_FOLDED_WORD = re.compile(r"[^\W_]+")
# Letters that Unicode does not decompose into a base and an accent. Apostrophes are dropped.
_PLAIN_LETTERS = str.maketrans("øłđðħı", "olddhi", "'’") | str.maketrans({"æ": "ae", "œ": "oe"})
_ACCENTED_LATIN = "À-țẠ-ỹ"
_GREEK_AND_CYRILLIC = range(0x386, 0x460)


def split(text: str) -> list[str]:
    """Lower-case words without accents, with snake_case and camelCase taken apart."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    if not text[1:].islower():
        text = _CAMEL_CASE_BREAK.sub(" ", text)
    return _WORD.findall(text.lower())


@lru_cache(maxsize=50_000)
def stems(text: str) -> tuple[str, ...]:
    return tuple(_stem(word) for word in split(text) if word not in _STOP_WORDS)


def question_stems(question: str) -> frozenset[str]:
    """Also stems each adjacent pair joined, so that "zip code" finds `zipcode`."""
    joined = (_stem(a + b) for a, b in pairwise(split(question)) if a not in _STOP_WORDS)
    return frozenset((*stems(question), *joined))


def keyword_scores(question: str, texts: Sequence[str]) -> list[float]:
    """How well each text matches. A word counts for more the fewer texts hold it."""
    asked = question_stems(question)
    shared = [asked.intersection(stems(text)) for text in texts]
    text_counts = Counter(stem for found in shared for stem in found)
    return [
        math.fsum(math.log(1 + len(texts) / text_counts[stem]) for stem in found)
        for found in shared
    ]


def best_first(scores: Sequence[float]) -> list[int]:
    """The positions, from the highest score to the lowest. Ties keep their order."""
    return sorted(range(len(scores)), key=lambda position: -scores[position])


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def fold(text: str) -> str:
    """The words in lower case, one space apart, with no accents or punctuation."""
    text = text.casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return " ".join(_FOLDED_WORD.findall(text.translate(_PLAIN_LETTERS)))


def spellings(word: str) -> list[list[str]]:
    """The ways to write a folded word, each as a character class for each of its positions."""
    decomposed = unicodedata.normalize("NFD", word)  # Korean, and Japanese voiced syllables
    forms = dict.fromkeys([word, word.replace("ss", "ß"), word.replace("ae", "æ"), decomposed])
    return [[_character_class(char) for char in form] for form in forms]


@cache
def _character_class(char: str) -> str:
    """`char`, then all that may fold to it. Callers fold what it matches, to drop extras."""
    if char.isascii():
        return char + char.upper() + _ACCENTED_LATIN if char.isalpha() else char
    others = [*map(chr, _GREEK_AND_CYRILLIC), char.upper()[0]]
    return "".join(dict.fromkeys([char, *(other for other in others if fold(other) == fold(char))]))
