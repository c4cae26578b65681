"""Finds the values that a question speaks of, however it spells them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ssev_dbt.context.values.profile import TableProfile, ValueList, Withheld, checksum
from ssev_dbt.context.words import fold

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


class ValueSearch:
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

    def words_to_find(self, column: Withheld) -> list[str]:
        """The question's words that are worth looking up in a column whose values are withheld."""
        if column.checksums is not None:
            held = sorted(phrase for phrase in self.spelled if checksum(phrase) in column.checksums)
            return [word for phrase in held for word in phrase.split()]
        if "9" in column.form and " " not in column.form:  # an id, so only a word with a digit fits
            return [word for word in self.words if any(map(str.isdecimal, word))]
        return self.words if self.has_own_words else []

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


_MAX_MATCHES = 40
_MAX_GUESSES = 10
_MAX_NEAREST = 5


def best_matches(
    search: ValueSearch, profiles: Mapping[str, TableProfile], asked: str
) -> dict[tuple[str, str], list[str]]:
    """Values by (table id, column), best first. `asked` names the question's live look-up."""
    hits = [
        (fit, phrase, (table_id, column), found.values[position])
        for table_id, profile in profiles.items()
        for column, found in (*profile.lists.items(), *profile.asked.get(asked, {}).items())
        for position, (fit, phrase) in search.hits(found.keys).items()
    ]
    exact = {phrase for fit, phrase, _, _ in hits if fit == EXACT}
    # Each phrase gets its turn before any gets a second, so that a common one can't crowd it out.
    turns: dict[str, int] = defaultdict(int)
    ranked = []
    for fit, phrase, place, value in sorted(dict.fromkeys(hits), key=lambda hit: hit[0]):
        turns[phrase] += 1
        settled = fit >= NEAR and any(f" {phrase} " in f" {other} " for other in exact)
        ranked.append(((fit >= NEAR, settled, turns[phrase], fit, -len(phrase)), place, value))
    ranked.sort(key=lambda hit: hit[0])
    sure = sum(not rank[0] for rank, _, _ in ranked)
    matches: dict[tuple[str, str], list[str]] = defaultdict(list)
    for _, place, value in ranked[: min(_MAX_MATCHES, sure + _MAX_GUESSES)]:
        if value not in matches[place]:
            matches[place].append(value)
    return matches


def nearest_values(value: str, lists: Sequence[ValueList]) -> tuple[str, ...]:
    """Those spelled like it. A column of only a few values gives them all, if none is."""
    keys = {v: k for found in lists for v, k in zip(found.values, found.keys, strict=True)}
    keys.pop(value, None)
    values, folded, key = list(keys), list(keys.values()), fold(value)
    same = [n for n, other in enumerate(folded) if other == key]
    holding = [
        n
        for n, other in enumerate(folded)
        if min(len(key), len(other)) > 1 and (f" {key}" in f" {other}" or f" {other}" in f" {key}")
    ]
    holding.sort(key=lambda n: abs(len(folded[n]) - len(key)))
    near = [*closest(key, folded, _MAX_NEAREST, 0.75), *holding]
    order = same or near or closest(key, folded, _MAX_NEAREST, 0.5)
    if not order and lists[0].complete and len(values) <= _MAX_NEAREST:
        return tuple(values)
    return tuple(values[n] for n in dict.fromkeys(order))[:_MAX_NEAREST]
