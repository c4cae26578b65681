"""A query, and the difference between two, in plain words."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ssev_dbt.sql.describing.outline import Outline, outlines
from ssev_dbt.sql.describing.phrases import Condition
from ssev_dbt.sql.query import Query

Item = TypeVar("Item")

_MOST_DIFFERENCES = 2


def describe(query: Query) -> list[str]:
    """The joins, filters, grouping and order of a query, a sentence each."""
    lines = []
    for outline in outlines(query):
        if outline.name and outline.only_reads:
            continue
        steps = list(_steps(outline))
        if outline.name:
            lines.append(f"In {outline.name}: {'; '.join(steps)}.")
        else:
            lines += [f"{step[0].upper()}{step[1:]}." for step in steps]
    return lines or [f"Reads {_listed([table.name for table in query.tables]) or 'no table'}."]


def difference(a: Query, b: Query) -> str:
    """What `b` does that `a` doesn't, to follow "the second ...". Empty for the same query."""
    if a.canonical == b.canonical:
        return ""
    ours, theirs = outlines(a), outlines(b)
    found = [*_table_differences(a, b), *(_differences(ours, theirs) if ours and theirs else ())]
    return ", and ".join(found[:_MOST_DIFFERENCES]) or "computes the result in another way"


def _steps(outline: Outline) -> Iterator[str]:
    if len(outline.sources) > 1:
        on = f" on {_listed(outline.joins)}" if outline.joins else ""
        yield f"joins {outline.sources[0]} to {_listed(outline.sources[1:])}{on}"
    elif outline.sources:
        yield f"reads {outline.sources[0]}"
    yield from (f"keeps {rows}" for rows in outline.unmatched)
    yield from map(_applied, outline.conditions)
    if outline.groups:
        yield f"groups by {_listed(outline.groups)}"
    if outline.counts:
        yield f"counts {_listed(outline.counts)}"
    if outline.measures:
        yield f"takes {_listed(outline.measures)}"
    if outline.distinct:
        yield "drops repeated rows"
    if outline.order:
        yield f"sorts by {', then by '.join(outline.order)}"
    if outline.limit:
        yield _limited(outline.limit)


def _table_differences(a: Query, b: Query) -> Iterator[str]:
    ours, theirs = ([table.name for table in query.tables] for query in (a, b))
    yield from _swap(
        _less(theirs, ours), _less(ours, theirs), "reads", "also reads", "does not read"
    )


def _differences(a: list[Outline], b: list[Outline]) -> Iterator[str]:
    def changed(part: Callable[[Outline], Sequence[Item]]) -> tuple[list[Item], list[Item]]:
        ours, theirs = ([item for each in side for item in part(each)] for side in (a, b))
        return _less(theirs, ours), _less(ours, theirs)

    yield from _condition_differences(*changed(lambda outline: outline.conditions))
    kept, dropped = changed(lambda outline: outline.unmatched)
    yield from (f"keeps {rows}" for rows in kept)
    yield from (f"leaves out {rows}" for rows in dropped)
    counts, measures = changed(lambda o: o.counts), changed(lambda o: o.measures)
    new, old = ([*(f"the number of {c}" for c in counts[i]), *measures[i]] for i in (0, 1))
    if all(counts) and not any(measures):
        yield from _swap(*counts, "counts")
    else:
        yield from _swap(new, old, "takes", "takes", "does not take")
    yield from _swap(*changed(lambda o: o.groups), "groups by", "groups by", "does not group by")
    if not any(changed(lambda outline: outline.sources)):
        yield from _swap(*changed(lambda outline: outline.joins), "joins on", "also joins on")
    yield from _presentation_differences(a[-1], b[-1], bool(new or old))


def _condition_differences(added: list[Condition], removed: list[Condition]) -> Iterator[str]:
    for condition in added:
        rival = next((other for other in removed if other.keeps == condition.keeps), None)
        if rival:
            removed.remove(rival)
            # "...whose status is 'paid' instead of 'sent'" says the subject once.
            subject, _, claim = rival.rows.rpartition(" is ")
            same = subject and condition.rows.startswith(f"{subject} is ")
            yield f"{_applied(condition)} instead of {claim if same else rival.rows}"
        else:
            yield _applied(condition)
    for condition in removed:
        yield f"{'is not limited to' if condition.keeps else 'includes'} {condition.rows}"


def _presentation_differences(a: Outline, b: Outline, measures_differ: bool) -> Iterator[str]:
    if a.limit != b.limit:
        instead = f" instead of {a.limit}" if a.limit else ""
        yield _limited(b.limit) + instead if b.limit else "keeps every row"
    if a.distinct != b.distinct:
        yield "drops repeated rows" if b.distinct else "keeps repeated rows"
    if not measures_differ:
        shown = _less(b.outputs, a.outputs), _less(a.outputs, b.outputs)
        yield from _swap(*shown, "shows", "also shows", "does not show")
        if a.order != b.order:
            yield f"sorts by {', then by '.join(b.order)}" if b.order else "does not sort"


def _swap(new: list[str], old: list[str], verb: str, adds: str = "", lacks: str = "") -> list[str]:
    if new and old:
        return [f"{verb} {_listed(new)} instead of {_listed(old)}"]
    words, items = (adds, new) if new else (lacks, old)
    return [f"{words} {_listed(items)}"] if words and items else []


def _applied(condition: Condition) -> str:
    return f"{'keeps only' if condition.keeps else 'leaves out'} {condition.rows}"


def _limited(limit: str) -> str:
    return "keeps the first row" if limit == "1" else f"keeps the first {limit} rows"


def _less(items: Sequence[Item], others: Sequence[Item]) -> list[Item]:
    return [item for item in dict.fromkeys(items) if item not in others]


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
