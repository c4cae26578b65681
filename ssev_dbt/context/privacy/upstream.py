"""Follows marked columns back to the columns that their values come from."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from ssev_dbt.context.privacy.lineage_guess import LineageGuess
from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.sql.lineage.models import model_sources


def upstream_of(marked: Iterable[tuple[Table, Column]], catalog: Catalog) -> set[tuple[str, str]]:
    """Each as (table id, lower-case column)."""
    found: set[tuple[str, str]] = set()
    waiting: dict[str, set[str]] = defaultdict(set)
    for table, column in marked:
        waiting[table.id].add(column.name.lower())
    while waiting:
        table_id = next(iter(waiting))
        for origin in _origins(catalog.by_id[table_id], waiting.pop(table_id), catalog) - found:
            found.add(origin)
            waiting[origin[0]].add(origin[1])
    return found


def _origins(table: Table, names: set[str], catalog: Catalog) -> set[tuple[str, str]]:
    parents = [catalog.by_id[id_] for id_ in table.parents if id_ in catalog.by_id]
    if not parents:
        return set()
    unlisted = [Column(name) for name in sorted(names) if table.column(name) is None]
    table = replace(table, columns=(*table.columns, *unlisted))
    sources = (model_sources(table, catalog) if table.code else None) or {}
    guess = LineageGuess(table, parents, defaultdict(lambda: defaultdict(bool)))
    origins = set()
    for name in names:
        traced = sources.get(name)
        if traced is None or guess.is_needed(table.column(name) or Column(name), traced):
            words = guess.made_of(name)
            traced = frozenset(
                (parent.id, word)
                for parent in parents
                for word in words
                if parent.column(word) or parent.docs_only or not parent.columns
            )
        origins |= {(table_id, column.lower()) for table_id, column in traced}
    return origins
