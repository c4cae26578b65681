"""Finds a name in a question, word for word."""

from functools import lru_cache

from ssev_dbt.context.words import split
from ssev_dbt.core.wording import singular

_ENGLISH = frozenset(("the", "by", "what", "which", "how", "each", "and", "with", "for", "are"))


@lru_cache(maxsize=4096)
def singular_words(text: str) -> tuple[str, ...]:
    return tuple(map(singular, split(text)))


def phrase_spans(text: str, phrase: str) -> list[tuple[int, int]]:
    """Where the phrase stands among the text's words, whatever its case, accents and number."""
    words, wanted = singular_words(text), singular_words(phrase)
    size = len(wanted)
    return [(at, at + size) for at in range(len(words)) if size and words[at : at + size] == wanted]


def is_english(text: str) -> bool:
    return not _ENGLISH.isdisjoint(split(text))
