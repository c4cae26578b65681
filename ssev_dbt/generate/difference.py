"""How one query differs from another, in plain words."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ssev_dbt.generate.describe import (
    FilterPhrase,
    Outline,
    filter_phrase,
    limit_phrase,
    listed,
    outlines_of,
)
from ssev_dbt.sql.query import Query

_MAX_DIFFERENCES = 2
Item = TypeVar("Item")


def difference(a: Query, b: Query) -> str:
    """What `b` does that `a` doesn't, to follow "the second ...". Empty for the same query."""
    if a.canonical == b.canonical:
        return ""
    ours, theirs = outlines_of(a), outlines_of(b)
    found = [*_table_differences(a, b), *(_differences(ours, theirs) if ours and theirs else ())]
    return ", and ".join(found[:_MAX_DIFFERENCES]) or "computes the result in another way"


def _table_differences(a: Query, b: Query) -> Iterator[str]:
    ours, theirs = ([table.name for table in query.tables] for query in (a, b))
    yield from _change_phrase(
        _without(theirs, ours), _without(ours, theirs), "reads", "also reads", "does not read"
    )


def _differences(a: list[Outline], b: list[Outline]) -> Iterator[str]:
    def changed(part: Callable[[Outline], Sequence[Item]]) -> tuple[list[Item], list[Item]]:
        ours, theirs = ([item for outline in side for item in part(outline)] for side in (a, b))
        return _without(theirs, ours), _without(ours, theirs)

    yield from _condition_differences(*changed(lambda outline: outline.conditions))
    kept, dropped = changed(lambda outline: outline.unmatched)
    yield from (f"keeps {rows}" for rows in kept)
    yield from (f"leaves out {rows}" for rows in dropped)
    counts, measures = changed(lambda o: o.counts), changed(lambda o: o.measures)
    new = [*(f"the number of {what}" for what in counts[0]), *measures[0]]
    old = [*(f"the number of {what}" for what in counts[1]), *measures[1]]
    if all(counts) and not any(measures):
        yield from _change_phrase(*counts, "counts")
    else:
        yield from _change_phrase(new, old, "takes", "takes", "does not take")
    yield from _change_phrase(
        *changed(lambda o: o.groups), "groups by", "groups by", "does not group by"
    )
    if not any(changed(lambda outline: outline.sources)):
        yield from _change_phrase(
            *changed(lambda outline: outline.joins), "joins on", "also joins on"
        )
    yield from _presentation_differences(a[-1], b[-1], bool(new or old))


def _condition_differences(added: list[FilterPhrase], removed: list[FilterPhrase]) -> Iterator[str]:
    for condition in added:
        replaced = next((other for other in removed if other.keeps == condition.keeps), None)
        if replaced:
            removed.remove(replaced)
            # "...whose status is 'paid' instead of 'sent'" says the subject once.
            subject, _, predicate = replaced.rows.rpartition(" is ")
            same = subject and condition.rows.startswith(f"{subject} is ")
            yield f"{filter_phrase(condition)} instead of {predicate if same else replaced.rows}"
        else:
            yield filter_phrase(condition)
    for condition in removed:
        yield f"{'is not limited to' if condition.keeps else 'includes'} {condition.rows}"


def _presentation_differences(a: Outline, b: Outline, measures_differ: bool) -> Iterator[str]:
    if a.limit != b.limit:
        instead = f" instead of {a.limit}" if a.limit else ""
        yield limit_phrase(b.limit) + instead if b.limit else "keeps every row"
    if a.distinct != b.distinct:
        yield "drops repeated rows" if b.distinct else "keeps repeated rows"
    if not measures_differ:
        shown = _without(b.outputs, a.outputs), _without(a.outputs, b.outputs)
        yield from _change_phrase(*shown, "shows", "also shows", "does not show")
        if a.order != b.order:
            yield f"sorts by {', then by '.join(b.order)}" if b.order else "does not sort"


def _change_phrase(
    new: list[str], old: list[str], verb: str, adds: str = "", lacks: str = ""
) -> list[str]:
    """ "VERB new instead of old", or with only one of them, "ADDS new" or "LACKS old"."""
    if new and old:
        return [f"{verb} {listed(new)} instead of {listed(old)}"]
    words, items = (adds, new) if new else (lacks, old)
    return [f"{words} {listed(items)}"] if words and items else []


def _without(items: Sequence[Item], others: Sequence[Item]) -> list[Item]:
    return [item for item in dict.fromkeys(items) if item not in others]
