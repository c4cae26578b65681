"""Chooses the tables and columns that a prompt shows for a question, within a budget."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ssev_dbt.context.budget import prompt_budget
from ssev_dbt.context.ddl import ddl, without_outside_keys
from ssev_dbt.context.inherited import Documenter
from ssev_dbt.context.privacy.shapes import is_personal_name
from ssev_dbt.context.remarks import plain_text, shortened
from ssev_dbt.context.retrieval.joins import KEY_NAME
from ssev_dbt.context.retrieval.layers import MART, RAW, Layers, entity, is_named, layer
from ssev_dbt.context.vectors import similarities
from ssev_dbt.context.words import best_first, keyword_scores, question_stems, split
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.core.progress import SILENT, Progress
from ssev_dbt.core.settings import Settings
from ssev_dbt.llm.embeddings import Embedder
from ssev_dbt.sql.column_roles import role_of

if TYPE_CHECKING:
    from ssev_dbt.context.retrieval.index import TableIndex

FIRST_SHARE = 0.25  # of the budget for the best table; the nth gets an nth of that
MIN_TABLE_CHARS = 700  # characters: about 30 columns without their docs
MART_SHARE = 0.06  # for the docs of a mart that matches well
WIDE_SHARE = 0.12  # a model that matches well may take this much to keep its columns
WEAK_SCORE = 0.35  # tables that score less are added only until WEAK_SHARE of the budget is used
WEAK_SHARE = 0.5
WIDE = range(60, 1000)  # columns; those of such a table are also matched by embedding
WIDE_TABLES = 3  # but only among this many of the best tables
MAX_HINTED = 5  # how many nearest or unbuilt models a hint lists
FIRST_COLUMNS = 14  # a trimmed table shows this many columns before it shows any docs
BEST_MATCHES = 4  # then the docs of this many matching columns, before any further column
MEASURED_TABLES = 2048
_TIME_TYPE = re.compile("date|time", re.I)
_STATE_NAME = re.compile("(?<!postal_)(?<!zip_)(status|type|category|reason|code)$", re.I)
_LABEL_NAME = re.compile("(name|title)$", re.I)

# The cosine of each text with the question, or None without the embedding model.
Similarity = Callable[[Table, Sequence[str]], Sequence[float] | None]


@dataclass(frozen=True)
class TableChoice:
    tables: tuple[Table, ...]  # by name, so that the same choice gives the same prompt
    omitted: int  # tables not shown
    trimmed: dict[str, int]  # columns not shown, by Table.id
    best_first: tuple[Table, ...]  # the same tables; the first ones deserve samples the most
    unbuilt: tuple[str, ...]  # models that look relevant but can't be read yet

    @property
    def nearest(self) -> tuple[str, ...]:
        return tuple(table.name for table in self.best_first[:MAX_HINTED])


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
        self._budget = prompt_budget(settings).tables
        self._embedder = embedder
        self._cache = cache
        self._progress = progress
        self._layers = Layers(catalog)
        self.documented = Documenter(catalog, cache).documented
        # Trimming measures each table many times, and a follow-up measures the same ones again.
        self._chars = lru_cache(MEASURED_TABLES)(partial(_prompt_chars, catalog))
        self._lock = threading.Lock()
        self._index: TableIndex | None = None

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
        tables = self._all_if_they_fit(question, wanted)
        if tables is None:
            tables = self._fit_to_budget(question, self._ranked(question, pinned))
        trimmed = {t.id: len(catalog.by_id[t.id].columns) - len(t.columns) for t in tables}
        shown = without_outside_keys(tables)
        return TableChoice(
            tables=tuple(sorted(shown, key=lambda table: table.name.lower())),
            omitted=len(catalog.tables) - len(tables),
            trimmed={table_id: count for table_id, count in trimmed.items() if count},
            best_first=shown,
            unbuilt=unbuilt_for(catalog, question),
        )

    def _all_if_they_fit(self, question: str, wanted: set[str]) -> list[Table] | None:
        """Every table that no other replaces, best first. None if they exceed the budget."""
        tables = []
        room = self._budget
        # Marts first: they are never dropped, so a large project is seen to be large at once.
        for table in self._marts_first:
            if table.id in wanted or self._layers.is_shown(table, question):
                tables.append(table)
                room -= self._chars(table)
                if room < 0:
                    return None
        tables = list(map(self.documented, tables))
        if sum(self._chars(table) for table in tables) > self._budget:
            return None
        by_name = keyword_scores(question, [table.name for table in tables])
        by_all = keyword_scores(
            question, [" ".join((t.description, *(c.name for c in t.columns))) for t in tables]
        )
        scores = [2 * name + rest for name, rest in zip(by_name, by_all, strict=True)]
        return [tables[position] for position in best_first(scores)]

    def _ranked(self, question: str, pinned: list[int]) -> Iterator[tuple[Table, float]]:
        # This imports numpy, which a project that fits the budget does not need.
        from ssev_dbt.context.retrieval.index import TableIndex, rank

        with self._lock:
            if self._index is None:
                self._index = TableIndex(self._catalog, self._embedder, self._cache, self._progress)
        seen = set()
        for position, score in rank(self._index, question, self._embedder, pinned):
            table = self._catalog.tables[position]
            tables = [table]
            if position not in pinned:
                table = self._layers.replacement(table, question, exact=False)
                if self._layers.is_step_to_marts(table, question):
                    continue
                tables = self._layers.with_mart_behind(table, question, keep=score >= 1)
            for table in tables:
                if table.id not in seen:
                    seen.add(table.id)
                    yield table, score

    @cached_property
    def _marts_first(self) -> list[Table]:
        return sorted(self._catalog.tables, key=layer, reverse=True)

    @cached_property
    def _room_for_weak(self) -> float:
        """More in a project that nearly fits, so that one new table doesn't hide half the rest."""
        size = 0
        for table in self._catalog.tables:
            size += self._chars(table)
            if size * WEAK_SHARE > self._budget:
                return self._budget * WEAK_SHARE
        return self._budget * self._budget / max(size, self._budget)

    def _least_room(self, table: Table) -> int:
        """For a table that matches well: a missing column costs more than a missing weak table."""
        if layer(table) == RAW:
            return 0
        names = sum(len(f"  {c.name} {c.type},\n") for c in table.columns)
        docs = self._budget * MART_SHARE if layer(table) == MART else MIN_TABLE_CHARS
        return int(min(names + docs, self._budget * WIDE_SHARE))

    def _fit_to_budget(self, question: str, ranked: Iterable[tuple[Table, float]]) -> list[Table]:
        """Gives each table a share of the budget, then what is left to those that were cut."""

        def similarity(table: Table, texts: Sequence[str]) -> list[float] | None:
            name = f"column-vectors/{digest(table.id)}"
            return similarities(question, texts, self._embedder, self._cache, name, self._progress)

        def cut(table: Table, place: int, room: int) -> Table:
            by_meaning = place < WIDE_TABLES and len(table.columns) in WIDE
            return _trim(table, self._chars, question, room, similarity if by_meaning else None)

        tables: list[Table] = []
        whole: list[Table] = []
        left = self._budget
        minimum = min(MIN_TABLE_CHARS, self._budget // 5)
        for place, (table, score) in enumerate(ranked):
            if score < WEAK_SCORE and self._budget - left > self._room_for_weak:
                break
            least = max(minimum, self._least_room(table) if score >= WEAK_SCORE else 0)
            share = max(least, int(self._budget * FIRST_SHARE / (place + 1)))
            whole.append(table := self.documented(table))
            trimmed_table = cut(table, place, min(share, left))
            cost = self._chars(trimmed_table)
            if tables and (cost > left or (left < minimum and trimmed_table is not table)):
                break
            tables.append(trimmed_table)
            left -= cost
        for place, trimmed_table in enumerate(tables):
            if left > minimum // 4 and trimmed_table is not (table := whole[place]):
                room = left + self._chars(trimmed_table)
                tables[place] = cut(table, place, room)
                left = room - self._chars(tables[place])
        return tables


def unbuilt_for(catalog: Catalog, question: str) -> tuple[str, ...]:
    """The unbuilt models of which the question holds at least half the name."""
    asked = question_stems(question)
    tables = [out.table for out in catalog.left_out if out.cause == "unbuilt"]
    shares = [len(asked & (words := set(entity(t)))) / max(len(words), 1) for t in tables]
    return tuple(
        tables[position].name
        for position in best_first(shares)[:MAX_HINTED]
        if shares[position] >= 0.5
    )


def _prompt_chars(catalog: Catalog, table: Table) -> int:
    """Characters in a prompt, with the blank line that follows."""
    omitted = len(catalog.by_id[table.id].columns) - len(table.columns)
    return len(ddl(table, catalog, omitted_columns=omitted)) + 2


def _trim(
    table: Table,
    chars: Callable[[Table], int],
    question: str,
    room: int,
    similarity: Similarity | None = None,
) -> Table:
    """The most useful part of a table within `room` characters, or its smallest part.

    A missing column makes a query impossible and a missing description only makes it harder, so
    the descriptions of columns that the question doesn't mention go first.
    """
    if len(table.columns) * 4 < room and chars(table) <= room:
        return table
    order, matched = _columns_by_usefulness(table, question, similarity)
    # Each step adds a column, with its docs or without. We take as many steps as fit.
    best = matched[:BEST_MATCHES]
    steps = [
        *((position, False) for position in order[:FIRST_COLUMNS]),
        *((position, True) for position in best),
        *((position, position in best) for position in order[FIRST_COLUMNS:]),
        *((position, True) for position in dict.fromkeys([*matched, *order])),
    ]
    about = shortened(plain_text(table.description), max(room // 4, 40))

    def after_steps(count: int) -> Table:
        shown = sorted(dict(steps[:count]).items())
        columns = (
            table.columns[position] if full else _without_docs(table.columns[position])
            for position, full in shown
        )
        return replace(table, columns=tuple(columns), description=about)

    low, high = 1, min(len(steps), room // 2)
    while low < high:
        middle = (low + high + 1) // 2
        if chars(after_steps(middle)) <= room:
            low = middle
        else:
            high = middle - 1
    return after_steps(low)


def _columns_by_usefulness(
    table: Table, question: str, similarity: Similarity | None
) -> tuple[list[int], list[int]]:
    """Every column's position, most useful first, and those that match the question."""
    columns = table.columns
    texts = [f"{' '.join(split(c.name))} {c.description[:200]}".strip() for c in columns]
    by_name = keyword_scores(question, [column.name for column in columns])
    by_docs = keyword_scores(
        question, [" ".join((t, *c.accepted_values)) for t, c in zip(texts, columns, strict=True)]
    )
    scores = [2 * name + docs for name, docs in zip(by_name, by_docs, strict=True)]
    matched = [position for position in best_first(scores) if scores[position]]
    near = best_first((similarity and similarity(table, texts)) or ())

    def where(test: Callable[[Column], object]) -> list[int]:
        return [position for position, column in enumerate(columns) if test(column)]

    primary = {name.lower() for key in table.unique_keys[:1] for name in key}
    primary |= {"id", table.required_filter.lower()}
    foreign = {name.lower() for key in table.foreign_keys for name in key.columns}
    foreign |= {name.lower() for each in table.entities for name in each.columns}
    foreign |= {name.lower() for key in table.unique_keys for name in key}
    row_marks = {name.lower() for name in table.grain}
    if snapshot := table.snapshot:
        row_marks |= set(re.findall(r"\w+", " ".join((*snapshot.key, snapshot.current)).lower()))
        row_marks.add(snapshot.valid_from.lower())
    order = [
        *where(lambda column: column.name.lower() in primary),
        *matched[:BEST_MATCHES],
        *where(lambda column: column.name.lower() in foreign),
        *near[:BEST_MATCHES],
        *where(lambda column: column.name.lower() in row_marks),
        *where(lambda column: _TIME_TYPE.match(column.type))[:1],
        *{role: at for at, role in reversed([*enumerate(map(role_of, columns))]) if role}.values(),
        *where(lambda column: KEY_NAME.fullmatch(column.name))[:8],
        # Questions need these without naming them: "who", "last month".
        *where(lambda column: _LABEL_NAME.search(column.name))[:2],
        *where(lambda column: _TIME_TYPE.match(column.type))[:2],
        *matched[: 2 * BEST_MATCHES],
        # A wide table's own facts come first, before the many columns that it joins in.
        *range(min(len(columns), FIRST_COLUMNS // 2)),
        *where(lambda column: _STATE_NAME.search(column.name))[:8],
        # Street addresses and the like are many, and seldom asked for.
        *(position for position in matched if not is_personal_name(columns[position].name)),
        *near[: 4 * BEST_MATCHES],
        *where(lambda column: not is_personal_name(column.name)),
        *range(len(columns)),
    ]
    return list(dict.fromkeys(order)), matched


def _without_docs(column: Column) -> Column:
    """Its unit stays, since a sum is a hundred times off without it."""
    unit = "in cents" if role_of(column) == "cents" and column.unit != "whole" else ""
    return replace(column, description=unit, accepted_values=(), formula=None)
