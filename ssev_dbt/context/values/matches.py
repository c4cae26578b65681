"""Chooses the few values worth showing: for a question, or in place of one that is missing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ssev_dbt.context.values.folding import fold
from ssev_dbt.context.values.profile import Profile, ValueList
from ssev_dbt.context.values.search import EXACT, NEAR, Search, closest

_MAX_MATCHES = 40
_MAX_GUESSES = 10
_MAX_NEAREST = 5


def best_matches(
    search: Search, profiles: Mapping[str, Profile], asked: str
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
