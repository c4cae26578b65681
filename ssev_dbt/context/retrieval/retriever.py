"""Chooses the tables and columns that a prompt shows for a question, within a budget."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ssev_dbt.context.ddl import among_themselves
from ssev_dbt.context.retrieval.layers import Layers, entity, is_named, layer
from ssev_dbt.context.retrieval.trimming import size, trim
from ssev_dbt.context.vectors import similarities
from ssev_dbt.context.words import best_first, keyword_scores, question_stems
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.progress import SILENT, Progress
from ssev_dbt.core.settings import Settings
from ssev_dbt.llm.embeddings import Embedder

if TYPE_CHECKING:
    from ssev_dbt.context.retrieval.index import Index

CHARS_PER_TOKEN = 4
FIRST_SHARE = 0.25  # of the budget for the best table; the nth gets an nth of that
LEAST_ROOM = 700  # characters: about 30 columns without their docs
WEAK_SCORE = 0.35  # tables below it get no more than WEAK_SHARE of the budget filled
WEAK_SHARE = 0.5
WIDE = range(60, 1000)  # with this many columns, a leading table's are also matched by meaning
WIDE_TABLES = 3
NAMED = 5  # how many nearest or unbuilt models a hint lists


@dataclass(frozen=True)
class TableChoice:
    tables: tuple[Table, ...]  # by name, so that the same choice gives the same prompt
    omitted: int  # tables not shown
    trimmed: dict[str, int]  # columns not shown, by Table.id
    best_first: tuple[Table, ...]  # the same tables; the first ones deserve samples the most
    unbuilt: tuple[str, ...]  # models that look relevant but can't be read yet

    @property
    def nearest(self) -> tuple[str, ...]:
        return tuple(table.name for table in self.best_first[:NAMED])


class Retriever:
    def __init__(
        self,
        catalog: Catalog,
        settings: Settings,
        embedder: Embedder,
        cache: Cache,
        progress: Progress = SILENT,
    ) -> None:
        self._catalog = catalog
        self._budget = settings.context_tokens * CHARS_PER_TOKEN
        self._embedder = embedder
        self._cache = cache
        self._progress = progress
        self._layers = Layers(catalog)
        self._lock = threading.Lock()
        self._index: Index | None = None

    def choose(self, question: str, also: Iterable[str] = ()) -> TableChoice:
        """The tables in `also`, by id, come before all others."""
        catalog = self._catalog
        wanted = set(also)
        words = set(re.findall(r"\w+", question.lower()))
        pinned = [
            position
            for position, table in enumerate(catalog.tables)
            if table.id in wanted or (table.name.lower() in words and is_named(table, question))
        ]
        tables = self._whole(question, wanted)
        if tables is None:
            tables = self._packed(question, self._ranked(question, pinned))
        trimmed = {t.id: len(catalog.by_id[t.id].columns) - len(t.columns) for t in tables}
        shown = among_themselves(tables)
        return TableChoice(
            tables=tuple(sorted(shown, key=lambda table: table.name.lower())),
            omitted=len(catalog.tables) - len(tables),
            trimmed={table_id: count for table_id, count in trimmed.items() if count},
            best_first=shown,
            unbuilt=unbuilt_for(catalog, question),
        )

    def _whole(self, question: str, wanted: set[str]) -> list[Table] | None:
        """Every table that has something of its own, best first, if they all fit."""
        tables = []
        room = self._budget
        # Marts first: they are never dropped, so a large project is seen to be large at once.
        for table in sorted(self._catalog.tables, key=layer, reverse=True):
            if table.id in wanted or self._layers.stand_in(table, question) is table:
                tables.append(table)
                room -= size(table, self._catalog)
                if room < 0:
                    return None
        by_name = keyword_scores(question, [table.name for table in tables])
        by_all = keyword_scores(
            question, [" ".join((t.description, *(c.name for c in t.columns))) for t in tables]
        )
        scores = [2 * name + rest for name, rest in zip(by_name, by_all, strict=True)]
        return [tables[position] for position in best_first(scores)]

    def _ranked(self, question: str, pinned: list[int]) -> Iterator[tuple[Table, float]]:
        # These import numpy, which a project that fits never pays for.
        from ssev_dbt.context.retrieval.index import Index
        from ssev_dbt.context.retrieval.ranking import rank

        with self._lock:
            if self._index is None:
                self._index = Index(self._catalog, self._embedder, self._cache, self._progress)
        seen = set()
        for position, score in rank(self._index, question, self._embedder, pinned):
            table = self._catalog.tables[position]
            if position not in pinned:
                table = self._layers.stand_in(table, question)
            if table.id not in seen:
                seen.add(table.id)
                yield table, score

    def _packed(self, question: str, ranked: Iterable[tuple[Table, float]]) -> list[Table]:
        """Gives each table a share of the budget, then what is left to those that were cut."""
        catalog = self._catalog

        def nearness(table: Table, texts: Sequence[str]) -> list[float] | None:
            name = f"column-vectors/{digest(table.id)}"
            return similarities(question, texts, self._embedder, self._cache, name, self._progress)

        def cut(table: Table, place: int, room: int) -> Table:
            by_meaning = place < WIDE_TABLES and len(table.columns) in WIDE
            return trim(table, catalog, question, room, nearness if by_meaning else None)

        tables: list[Table] = []
        left = self._budget
        least = min(LEAST_ROOM, self._budget // 5)
        for place, (table, score) in enumerate(ranked):
            if score < WEAK_SCORE and self._budget - left > self._budget * WEAK_SHARE:
                break
            share = max(least, int(self._budget * FIRST_SHARE / (place + 1)))
            part = cut(table, place, min(share, left))
            cost = size(part, catalog)
            if tables and (cost > left or (left < least and part is not table)):
                break
            tables.append(part)
            left -= cost
        for place, part in enumerate(tables):
            if left > least // 4 and part is not (table := catalog.by_id[part.id]):
                room = left + size(part, catalog)
                tables[place] = cut(table, place, room)
                left = room - size(tables[place], catalog)
        return tables


def unbuilt_for(catalog: Catalog, question: str) -> tuple[str, ...]:
    """The unbuilt models of which the question holds at least half the name."""
    asked = question_stems(question)
    tables = [out.table for out in catalog.left_out if out.cause == "unbuilt"]
    shares = [len(asked & (words := set(entity(t)))) / max(len(words), 1) for t in tables]
    return tuple(tables[at].name for at in best_first(shares)[:NAMED] if shares[at] >= 0.5)
