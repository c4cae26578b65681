"""Finds the values that a question speaks of, however it spells them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ssev_dbt.context.values.folding import fold

# How well a value fits. Lower is better.
EXACT, INFLECTED, NEAR, PART = range(4)

_MAX_PHRASE_WORDS = 10
_MAX_WORDS = 2000
_MAX_LOOSE_PHRASES = 30
_SHORT_LIST = 50
_FILLER_TEXT = """
a about after all also an and any are as at average be been before between both but by can count
did different distinct do does each either find for from get give had has have he highest how i if
in is it its largest last least less list lowest many maximum me minimum more most much my name
names no not number of on one only or order ordered other our over per please return s she show
so sum tell than that the their them there these they this those to top total under us was we were
what whats when where which who whose why will with without you
"""
_FILLER = frozenset(_FILLER_TEXT.split())
_QUOTED = re.compile(r"""(?<!\w)["'“‘„«`](.{1,200}?)["'”’“»`](?!\w)""")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e")),
    *(("n", ""), ("an", ""), ("an", "e"), ("ian", ""), ("ian", "y"), ("ian", "a"), ("ese", "")),
    *(("", "s"), ("", "es"), ("y", "ies"), ("", "ed"), ("e", "ed"), ("s", "ed"), ("ly", "")),
)


class Search:
    """One question, ready to be held against many columns. `names` are the schema's own words."""

    def __init__(self, question: str, names: Iterable[str] = ()) -> None:
        question = unicodedata.normalize("NFC", question)
        words = fold(question).split()[:_MAX_WORDS]
        own = set(fold(" ".join(names)).split())
        own |= {f"{word}{ending}" for word in own for ending in ("s", "es")}
        quoted = [fold(text) for text in _QUOTED.findall(question)]
        # Capitals mark a name, or a code such as US or IN, except at the start of a sentence.
        stressed = re.findall(r"\b[A-Z]{2,}\b|(?<![.?!] )(?<=\W)\b[A-ZÀ-Þ]\w*", question)
        marked = set(fold(" ".join([*quoted, *stressed])).split())
        telling = {word for word in words if word in marked or word not in _FILLER}
        rare = {word for word in telling if word in marked or word not in own}

        phrases = [run for run in _runs(words) if not telling.isdisjoint(run)]
        self._fits = {form: INFLECTED for run in phrases for form in _inflections(run)}
        self._fits |= dict.fromkeys([*map(" ".join, phrases), *quoted], EXACT)
        self._fits |= dict.fromkeys(_unspaced_runs(words), EXACT)
        self._fits.pop("", None)
        # What the question itself says, so that showing it gives nothing away.
        text = " ".join(words)
        self.spelled = {phrase for phrase in self._fits if phrase in text}
        self.has_own_words = bool(rare)
        tight = [r for r in phrases if len(r) <= 4 and r[0] in rare and r[-1] in rare]
        loose = list(dict.fromkeys([*quoted, *map(" ".join, tight)]))[:_MAX_LOOSE_PHRASES]
        self._parts = [phrase for phrase in loose if len(phrase) > 2]
        # In a long list, an everyday word is part of some value by chance.
        self._sure_parts = [phrase for phrase in self._parts if " " in phrase or phrase in marked]
        self._spelled = [p for p in loose if len(p) >= 5 and not any(map(str.isdecimal, p))]

        ranked = sorted(dict.fromkeys(words), key=lambda word: (word not in marked, word in own))
        stems = [_stem(word) for word in ranked if word in telling and len(word) > 1]
        self.words = list(dict.fromkeys([*stems, *_unspaced_runs(words, longest=2)]))

    def hits(self, keys: Sequence[str]) -> dict[int, tuple[int, str]]:
        """For the position of each folded value that fits: how well, and which phrase."""
        found: dict[int, tuple[int, str]] = {}
        if not self._fits.keys().isdisjoint(keys):
            found = {n: (self._fits[key], key) for n, key in enumerate(keys) if key in self._fits}
        whole = f" {' | '.join(keys)} "
        for phrase in self._parts if len(keys) <= _SHORT_LIST else self._sure_parts:
            if f" {phrase} " in whole:
                holding = [n for n, key in enumerate(keys) if f" {phrase} " in f" {key} "]
                for position in holding[:3]:
                    found.setdefault(position, (PART, phrase))
        return dict(self._misspelled(keys)) | found

    def _misspelled(self, keys: Sequence[str]) -> Iterator[tuple[int, tuple[int, str]]]:
        """Only values with the phrase's first letter are tried: slips there are rare."""
        by_initial: dict[str, list[str]] = defaultdict(list)
        for key in keys:
            by_initial[key[:1]].append(key)
        for phrase in self._spelled:
            if alike := by_initial.get(phrase[0]):
                for position in closest(phrase, alike, limit=2, likeness=0.82):
                    yield keys.index(alike[position]), (NEAR, phrase)


def closest(key: str, keys: Sequence[str], limit: int, likeness: float) -> list[int]:
    """The positions of the keys that are spelled most like `key`, best first."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    scorer = OSA.normalized_similarity
    found = process.extract(key, keys, scorer=scorer, limit=limit, score_cutoff=likeness)
    return [position for _, _, position in found]


def _runs(words: list[str]) -> Iterator[list[str]]:
    for length in range(1, _MAX_PHRASE_WORDS + 1):
        for start in range(len(words) - length + 1):
            yield words[start : start + length]


def _unspaced_runs(words: list[str], longest: int = 12) -> Iterator[str]:
    """Chinese, Japanese and Thai have no spaces, so any stretch may be a value."""
    for text in _UNSPACED.findall(" ".join(words)):
        for length in range(2, longest + 1):
            yield from (text[start : start + length] for start in range(len(text) - length + 1))


def _inflections(run: list[str]) -> Iterator[str]:
    phrase = " ".join(run)
    if len(run) in (2, 3):
        yield "".join(run)  # "e mail", "pay pal"
    if len(run) <= 4 and len(run[-1]) >= 3:
        for ending, other in _ENDINGS:
            if phrase.endswith(ending) and len(phrase) - len(ending) >= 3:
                yield phrase.removesuffix(ending) + other


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{4})(?:ies|es|s|ed|ing|ian|an)$", "", word)
