"""Telling a request for staging models alone, which needs no language model."""

import re

from ssev_dbt.context.words import split, stems
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.scaffold.conventions import is_raw, raw_names

_STAGING = re.compile(r"\b(stage|staging|stg)(\b|_)", re.IGNORECASE)
_PLAIN_WORDS = frozenset(
    stems(
        "stage staging stg model layer source table raw seed data create build make add write "
        "generate scaffold set up new missing just only dbt need want one per docs tests"
    )
)


def asks_for_staging(description: str) -> bool:
    asks = re.search(r"^stage\b|\bstaging (model|layer)|\bstg_", description, re.IGNORECASE)
    return bool(asks) and not re.search(r"\bmarts?\b", description, re.IGNORECASE)


def tables_to_stage(description: str, catalog: Catalog) -> list[Table]:
    """None unless every word of the description is accounted for."""
    if not _STAGING.search(description):
        return []
    raws = [(table, *raw_names(table)) for table in catalog.tables if is_raw(table)]
    said, spare = stems(description), set(range(len(stems(description))))
    names: set[str] = set()
    # Longer names first: "order items" is not about `orders`.
    for name in sorted({name for _, _, name in raws}, key=lambda name: -len(stems(name))):
        words = stems(name)
        for start in range(len(said)) if words else ():
            places = set(range(start, start + len(words)))
            if said[start : start + len(words)] == words and places <= spare:
                names.add(name)
                spare -= places
    rest = {said[place] for place in spare}
    sources = {source for _, source, _ in raws if source and rest.issuperset(stems(source))}
    if rest - _PLAIN_WORDS - {word for source in sources for word in stems(source)}:
        return []
    named = [(table, source) for table, source, name in raws if name in names or not names]
    chosen = [table for table, source in named if source in sources]
    every = names or not {"all", "every", "missing"}.isdisjoint(split(description))
    return chosen or ([table for table, _ in named] if every else [])
