"""Finds the stored values that a question mentions, or that are nearest to a missing one."""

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
_MAX_FUZZY_PHRASES = 30
_SHORT_LIST = 50
_STOP_WORD_TEXT = """
a about after all also an and any are as at average be been before between both but by can count
did different distinct do does each either find for from get give had has have he highest how i if
in is it its largest last least less list lowest many maximum me minimum more most much my name
names no not number of on one only or order ordered other our over per please return s she show
so sum tell than that the their them there these they this those to top total under us was we were
what whats when where which who whose why will with without you
"""
_STOP_WORDS = frozenset(_STOP_WORD_TEXT.split())
_PERIODS = frozenset(("hour", "day", "week", "month", "quarter", "year"))
# The number in "top 3" or "2 months" is no value.
_COUNT = re.compile(rf"(?<=\btop )\d+\b|\b\d+(?= (?:{'|'.join(sorted(_PERIODS))})s\b)")
_QUOTED = re.compile(r"""(?<!\w)["'“‘„«`](.{1,200}?)["'”’“»`](?!\w)""")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e")),
    *(("n", ""), ("an", ""), ("an", "e"), ("ian", ""), ("ian", "y"), ("ian", "a"), ("ese", "")),
    *(("", "s"), ("", "es"), ("y", "ies"), ("", "ed"), ("e", "ed"), ("s", "ed"), ("ly", "")),
)
_MAX_MATCHES = 40
_MAX_INEXACT = 10
_MAX_NEAREST = 5


class ValueSearch:
    """The phrases of a question that may be values. `names` are the table and column names."""

    def __init__(self, question: str, names: Iterable[str] = ()) -> None:
        question = unicodedata.normalize("NFC", question)
        words = fold(question).split()[:_MAX_WORDS]
        schema_words = set(fold(" ".join(names)).split())
        schema_words |= {f"{word}{ending}" for word in schema_words for ending in ("s", "es")}
        quoted = [fold(text) for text in _QUOTED.findall(question)]
        emphasized = _emphasized_words(question, quoted)
        content_words = {word for word in words if word in emphasized or word not in _STOP_WORDS}
        non_schema = content_words - (schema_words - emphasized)
        self.has_non_schema_words = bool(non_schema)

        # Phrases that match a whole value.
        phrases = [run for run in _word_runs(words) if not content_words.isdisjoint(run)]
        self._fits = {form: INFLECTED for run in phrases for form in _inflections(run)}
        self._fits |= dict.fromkeys([*map(" ".join, phrases), *quoted], EXACT)
        self._fits |= dict.fromkeys(_unspaced_runs(words), EXACT)
        for word in {"", *_COUNT.findall(" ".join(words))}.difference(filter(None, quoted)):
            self._fits.pop(word, None)
        # "Each customer last month" names no value, so one that is listed anyway needs no hint.
        self.ordinary_words = {
            word
            for word in content_words - emphasized
            if len(word) < 3 or word in schema_words or word in _PERIODS
        }
        # These are in the question itself, so showing a value equal to one reveals nothing.
        text = " ".join(words)
        self.literal_phrases = {phrase for phrase in self._fits if phrase in text}

        # Phrases that may also match part of a value, or match it with a typo.
        short_runs = [run for run in phrases if len(run) <= 4 and {run[0], run[-1]} <= non_schema]
        short_runs = [run for run in short_runs if run[1:] or run[0] not in schema_words | _PERIODS]
        fuzzy = list(dict.fromkeys([*quoted, *map(" ".join, short_runs)]))[:_MAX_FUZZY_PHRASES]
        self._parts = [phrase for phrase in fuzzy if len(phrase) > 2]
        # In a long list, an everyday word is part of some value by chance.
        self._distinctive_parts = [
            phrase for phrase in self._parts if " " in phrase or phrase in emphasized
        ]
        self._typo_phrases = [p for p in fuzzy if len(p) >= 5 and not any(map(str.isdecimal, p))]

        # Words to look up in the warehouse, the likeliest values first.
        ranked = sorted(
            dict.fromkeys(words), key=lambda word: (word not in emphasized, word in schema_words)
        )
        stems = [_stem(word) for word in ranked if word in content_words and len(word) > 1]
        self.words = list(dict.fromkeys([*stems, *_unspaced_runs(words, longest=2)]))

    def hits(self, keys: Sequence[str]) -> dict[int, tuple[int, str]]:
        """For the position of each folded value that fits: how well, and which phrase."""
        found: dict[int, tuple[int, str]] = {}
        if not self._fits.keys().isdisjoint(keys):
            found = {n: (self._fits[key], key) for n, key in enumerate(keys) if key in self._fits}
        joined = f" {' | '.join(keys)} "
        for phrase in self._parts if len(keys) <= _SHORT_LIST else self._distinctive_parts:
            if f" {phrase} " in joined:
                containing = [n for n, key in enumerate(keys) if f" {phrase} " in f" {key} "]
                for position in containing[:3]:
                    found.setdefault(position, (PART, phrase))
        return dict(self._misspelled(keys)) | found

    def words_to_find(self, column: Withheld) -> list[str]:
        """The question's words that are worth looking up in a column whose values are withheld."""
        if column.checksums is not None:
            held = sorted(
                phrase for phrase in self.literal_phrases if checksum(phrase) in column.checksums
            )
            return [word for phrase in held for word in phrase.split()]
        if "9" in column.form and " " not in column.form:  # an id, which the 10 of "top 10" is not
            digits = max(map(len, re.findall("9+", column.form))) / 2
            return [word for word in self.words if sum(map(str.isdecimal, word)) >= digits]
        return self.words if self.has_non_schema_words else []

    def _misspelled(self, keys: Sequence[str]) -> Iterator[tuple[int, tuple[int, str]]]:
        """Only values with the phrase's first letter are tried: typos there are rare."""
        by_initial: dict[str, list[str]] = defaultdict(list)
        for key in keys:
            by_initial[key[:1]].append(key)
        for phrase in self._typo_phrases:
            if alike := by_initial.get(phrase[0]):
                for position in closest(phrase, alike, limit=2, min_similarity=0.82):
                    yield keys.index(alike[position]), (NEAR, phrase)


def closest(key: str, keys: Sequence[str], limit: int, min_similarity: float) -> list[int]:
    """The positions of the keys that are spelled most like `key`, best first."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    scorer = OSA.normalized_similarity
    found = process.extract(key, keys, scorer=scorer, limit=limit, score_cutoff=min_similarity)
    return [position for _, _, position in found]


def _emphasized_words(question: str, quoted: list[str]) -> set[str]:
    """Those in quotes, codes such as US or IN, and those capitalized within a sentence."""
    capitalized = re.findall(r"\b[A-Z]{2,}\b|(?<![.?!] )(?<=\W)\b[A-ZÀ-Þ]\w*", question)
    return set(fold(" ".join([*quoted, *capitalized])).split())


def _word_runs(words: list[str]) -> Iterator[list[str]]:
    for length in range(1, _MAX_PHRASE_WORDS + 1):
        for start in range(len(words) - length + 1):
            yield words[start : start + length]


def _unspaced_runs(words: list[str], longest: int = 12) -> Iterator[str]:
    """Chinese, Japanese and Thai have no spaces, so any substring may be a value."""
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


def best_matches(
    search: ValueSearch,
    profiles: Mapping[str, TableProfile],
    looked_up: Mapping[str, Mapping[str, ValueList]],
) -> dict[tuple[str, str], list[str]]:
    """Values by (table id, column), best first. `looked_up` is by table id and column."""
    hits = [
        (fit, phrase, (table_id, column), found.values[position])
        for table_id, profile in profiles.items()
        for column, found in (
            *profile.lists.items(),
            *looked_up.get(table_id, {}).items(),
        )
        for position, (fit, phrase) in search.hits(found.keys).items()
    ]
    exact = {phrase for fit, phrase, _, _ in hits if fit == EXACT}
    # Every phrase's first hit ranks before any second hit, so no one phrase fills the list.
    hit_counts: dict[str, int] = defaultdict(int)
    ranked = []
    for fit, phrase, place, value in sorted(dict.fromkeys(hits), key=lambda hit: hit[0]):
        # With "United States" found, "United" is not about the United Kingdom.
        if fit >= NEAR and any(f" {phrase} " in f" {other} " for other in exact - {phrase}):
            continue
        hit_counts[phrase] += 1
        has_exact = fit >= NEAR and phrase in exact
        ranked.append(
            ((fit >= NEAR, has_exact, hit_counts[phrase], fit, -len(phrase)), place, value)
        )
    ranked.sort(key=lambda hit: hit[0])
    certain = sum(not rank[0] for rank, _, _ in ranked)
    matches: dict[tuple[str, str], list[str]] = defaultdict(list)
    for _, place, value in ranked[: min(_MAX_MATCHES, certain + _MAX_INEXACT)]:
        if value not in matches[place]:
            matches[place].append(value)
    return matches


def nearest_values(value: str, lists: Sequence[ValueList]) -> tuple[str, ...]:
    """The values spelled most like `value`. If none is close, all those of a tiny column."""
    keys = {v: k for found in lists for v, k in zip(found.values, found.keys, strict=True)}
    keys.pop(value, None)
    values, folded, key = list(keys), list(keys.values()), fold(value)
    same = [n for n, other in enumerate(folded) if other == key]
    containing = [
        n
        for n, other in enumerate(folded)
        if min(len(key), len(other)) > 1 and (f" {key}" in f" {other}" or f" {other}" in f" {key}")
    ]
    containing.sort(key=lambda n: abs(len(folded[n]) - len(key)))
    near = [*closest(key, folded, _MAX_NEAREST, 0.75), *containing]
    order = same or near or closest(key, folded, _MAX_NEAREST, 0.5)
    if not order and lists[0].complete and len(values) <= _MAX_NEAREST:
        return tuple(values)
    return tuple(values[n] for n in dict.fromkeys(order))[:_MAX_NEAREST]
