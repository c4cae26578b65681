"""Ranks a large project's tables for a question: by keyword (BM25), by embedding, and along joins.

The index is cached as flat numpy arrays, not in a search library, so that it loads in one read.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from ssev_dbt.context.retrieval.joins import joins, shared_key_pairs, shortest_path
from ssev_dbt.context.retrieval.layers import MART, RAW, layer
from ssev_dbt.context.retrieval.meaning import rough_cosines, rough_table_vectors, with_exact
from ssev_dbt.context.words import question_stems, stems
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.progress import Progress
from ssev_dbt.llm.embeddings import REVISION, Embedder

FORMAT = 3  # raise it when what is stored, or how text becomes words, changes
# The weight of a word in a table's name, in a column's name, and in docs.
NAME, COLUMN, PROSE = 4.0, 1.0, 0.4
SATURATION, LENGTH_PENALTY = 1.2, 0.3  # BM25's k1 and b; b is low so that wide tables are found
# Factors that lower a table's score.
BELOW_MART, RAW_UNDER_MODEL, UNDOCUMENTED = 0.85, 0.7, 0.95
NEIGHBOUR_WEIGHT = 0.7  # the weight of the joined tables' mean cosine
MIXED_LENGTH = 1.5  # the usual length of a unit vector with that mean added
MAX_COMPOUNDS = 30  # longer words tried for one word of the question

Scores = NDArray[Any]

MAX_WORDS = 100  # of a question; the rarest are kept
PART_OF_WORD = 0.85  # what "language" counts for in `countrylanguage`
HOPS = 4
JOIN_DECAY = 0.88  # what is left of a match after one join
HUB_JOINS = 12  # a table with more joins than this says less about each neighbour
OWN_SHARE = 0.2  # of a score; the rest is what the table and its neighbours match together
MEANING_SHARE = 0.55
TOP_TABLES = 3  # the best-scoring tables, which are always shown
MAX_COVERING = 5  # the most tables added to cover the question's other words
MAX_PATH_JOINS = 3


class _StoredIndex(Struct, frozen=True):
    words: str  # one a line
    starts: bytes  # of each word's slice of `holders` and `weights`
    holders: bytes  # the tables that contain each word
    weights: bytes
    joins: bytes  # pairs of tables, both ways round, sorted
    priors: bytes
    vectors: bytes = b""  # rough ones; empty without the embedding model


class TableIndex:
    """Tables are known by their position in `catalog.tables`."""

    def __init__(
        self, catalog: Catalog, embedder: Embedder, cache: Cache, progress: Progress
    ) -> None:
        stamp = digest(FORMAT, REVISION, catalog.stamp or catalog.tables)
        cached = cache.get("index", stamp, _StoredIndex)
        stored = cached or _build(catalog, progress)
        if (
            not stored.vectors
            and (rows := rough_table_vectors(catalog.tables, embedder)) is not None
        ):
            stored = replace(stored, vectors=rows.tobytes())
        if stored is not cached:
            cache.put("index", stamp, stored)

        self.catalog, self.cache = catalog, cache
        self.size = len(catalog.tables)
        self.words = {word: number for number, word in enumerate(stored.words.split("\n"))}
        self.priors = np.frombuffer(stored.priors, np.float32)
        self.joins = np.frombuffer(stored.joins, np.int32).reshape(-1, 2)
        self.vectors = np.frombuffer(stored.vectors, np.float32).reshape(self.size, -1)
        self._lines = stored.words + "\n"
        self._starts = np.frombuffer(stored.starts, np.int32)
        self._holders = np.frombuffer(stored.holders, np.int32)
        self._weights = np.frombuffer(stored.weights, np.float32)
        self._first_join = np.searchsorted(self.joins[:, 0], np.arange(self.size + 1))

    def matches(self, word: str) -> NDArray[Any]:
        """Each table's BM25 score for one word."""
        scores = np.zeros(self.size, np.float32)
        if (number := self.words.get(word)) is not None:
            span = slice(self._starts[number], self._starts[number + 1])
            count = span.stop - span.start
            rarity = np.log(1 + (self.size - count + 0.5) / (count + 0.5))
            scores[self._holders[span]] = rarity * self._weights[span]
        return scores

    def compounds_of(self, part: str) -> list[str]:
        """The longer words that have `part` in them: at one end, unless it is long."""
        found = []
        for hit in islice(re.finditer(re.escape(part), self._lines), MAX_COMPOUNDS):
            start = self._lines.rfind("\n", 0, hit.start()) + 1
            word = self._lines[start : self._lines.find("\n", hit.end())]
            at_an_end = word.startswith(part) or word.endswith(part)
            if len(word) > len(part) + 1 and (at_an_end or len(part) > 4):
                found.append(word)
        return found

    def neighbours(self, table: int) -> NDArray[Any]:
        return self.joins[self._first_join[table] : self._first_join[table + 1], 1]


def _build(catalog: Catalog, progress: Progress) -> _StoredIndex:
    progress.stage("Indexing the project")
    numbers: dict[str, int] = {}
    words: list[int] = []
    counts: list[float] = []
    sizes = []
    for table in catalog.tables:
        weighted = _word_weights(table)
        words += [numbers.setdefault(word, len(numbers)) for word in weighted]
        counts += weighted.values()
        sizes.append(len(weighted))
    holders = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    length = np.array(sizes)[holders] / max(np.mean(sizes), 1)
    count = np.array(counts)
    weights = count / (count + SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * length))
    order = np.argsort(words, kind="stable")
    starts = np.searchsorted(np.array(words)[order], np.arange(len(numbers) + 2))

    position = {table.id: number for number, table in enumerate(catalog.tables)}
    pairs = {(position[join.from_table], position[join.to_table]) for join in joins(catalog)}
    pairs |= {(position[a], position[b]) for a, b in shared_key_pairs(catalog)}
    return _StoredIndex(
        words="\n".join(numbers),
        starts=starts.astype(np.int32).tobytes(),
        holders=holders[order].tobytes(),
        weights=weights[order].astype(np.float32).tobytes(),
        joins=np.array(sorted(pairs | {(b, a) for a, b in pairs}), np.int32).tobytes(),
        priors=np.array(_priors(catalog), np.float32).tobytes(),
    )


def _word_weights(table: Table) -> dict[str, float]:
    prose = [table.description]
    for column in table.columns:
        prose.append(column.description)
        if not (column.personal or table.personal):
            prose += column.accepted_values
    counts: dict[str, float] = defaultdict(float)
    for weight, texts in (
        (NAME, [table.name]),
        (COLUMN, [column.name for column in table.columns]),
        (PROSE, prose),
    ):
        for word in dict.fromkeys(_stems_of(texts)):
            counts[word] += weight
    return counts


def _stems_of(texts: list[str]) -> Iterator[str]:
    # Piece by piece, since pieces recur far more often than whole texts, and `stems` is cached.
    return chain.from_iterable(map(stems, dict.fromkeys(" ".join(texts).split())))


def _priors(catalog: Catalog) -> list[float]:
    built_on = {parent for table in catalog.by_id.values() for parent in table.parents}
    # Where most of a schema's raw tables are modelled, the team has chosen to leave the rest.
    raw = [table for table in catalog.tables if layer(table) == RAW and table.relation]
    schemas = {table.id: table.relation.schema for table in raw if table.relation}
    modelled = Counter(schema for id_, schema in schemas.items() if id_ in built_on)
    sizes = Counter(schemas.values())
    built_on |= {id_ for id_, schema in schemas.items() if modelled[schema] * 2 > sizes[schema]}
    return [
        (1 if layer(table) == MART else BELOW_MART)
        * (RAW_UNDER_MODEL if layer(table) == RAW and table.id in built_on else 1)
        * (1 if table.description else UNDOCUMENTED)
        for table in catalog.tables
    ]


def rank(
    index: TableIndex, question: str, embedder: Embedder, pinned: Sequence[int]
) -> Iterator[tuple[int, float]]:
    """Tables with scores up to 1. Those that must be shown come first, then all by score."""
    by_word = _word_scores(index, question)
    scores = _blend(by_word.sum(axis=0), _spread_along_joins(index, by_word).sum(axis=0))
    embedded = embedder.embed([question]) if index.vectors.size else None
    if embedded is not None:
        cosines = rough_cosines(index.vectors, question, embedded[0], embedder)
        roughly = _with_meaning(index, scores, cosines) * index.priors
        best = np.argsort(-roughly, kind="stable").tolist()
        cosines = with_exact(cosines, best, embedded[0], index.catalog, embedder, index.cache)
        scores = _with_meaning(index, scores, cosines)
    scores = _scaled(scores * index.priors)

    order = np.argsort(-scores, kind="stable").tolist()
    for table in _with_join_paths(
        index, [*pinned, *order[:TOP_TABLES], *_covering_tables(by_word, scores)], scores
    ):
        yield table, 1.0
    for table in order:
        yield table, float(scores[table])


def _with_meaning(index: TableIndex, by_keyword: Scores, cosines: Scores) -> Scores:
    """Joined tables count too, so that `items` joined to `orders` is about orders."""
    own = cosines - _median(cosines)
    to, source = index.joins.T
    degree = np.bincount(to, minlength=index.size)
    joined = np.bincount(to, own[source], index.size) / np.maximum(degree, 1)
    mixed = (own + NEIGHBOUR_WEIGHT * joined) / np.where(degree, MIXED_LENGTH, 1)
    meaning = np.maximum(mixed, 0)
    by_meaning = _blend(meaning, _spread_along_joins(index, meaning[None])[0])
    return (1 - MEANING_SHARE) * by_keyword + MEANING_SHARE * by_meaning


def _word_scores(index: TableIndex, question: str) -> Scores:
    """A row for each word of the question that some table holds."""
    whole = set(stems(question)[: 10 * MAX_WORDS])
    rows = []
    for word in sorted(whole | (question_stems(question) & index.words.keys())):
        row = index.matches(word)
        if word in whole and len(word) > 3:
            for compound in index.compounds_of(word):
                row = np.maximum(
                    row, PART_OF_WORD * np.minimum(index.matches(compound), row.max() or np.inf)
                )
        if row.any():
            rows.append(row)
    rows.sort(key=lambda row: -row.max())
    return np.array(rows[:MAX_WORDS], np.float32).reshape(-1, index.size)


def _spread_along_joins(index: TableIndex, rows: Scores) -> Scores:
    """Gives each table the best match of its own and its neighbours', row by row."""
    if not index.joins.size:
        return rows
    to, source = index.joins.T
    degree = np.bincount(to, minlength=index.size)
    decay = JOIN_DECAY * np.minimum(1, HUB_JOINS / degree[source]) ** 0.5
    joined = np.flatnonzero(degree)
    starts = np.searchsorted(to, joined)
    rows = rows.copy()
    for _ in range(HOPS):
        for row in rows:
            row[joined] = np.maximum(row[joined], np.maximum.reduceat(row[source] * decay, starts))
    return rows


def _blend(own: Scores, together: Scores) -> Scores:
    together = _scaled(together)
    # Where most tables are a few joins from every match, being so says little.
    share = (1 - OWN_SHARE) * (1 - _median(together))
    return _scaled((1 - share) * _scaled(own) + share * together)


def _median(scores: Scores) -> float:
    return float(np.sort(scores)[(len(scores) - 1) // 2])  # np.median would import numpy.ma


def _scaled(scores: Scores) -> Scores:
    return np.asarray(scores / (scores.max() or 1))


def _covering_tables(by_word: Scores, scores: Scores) -> Iterator[int]:
    """The best table, then repeatedly the best for the words that no earlier one matches well."""
    gain = scores
    for _ in range(MAX_COVERING):
        if gain.max() <= 0:
            return
        best = int(gain.argmax())
        yield best
        by_word = by_word * (by_word[:, [best]] < by_word.max(axis=1, keepdims=True) / 2)
        gain = by_word.sum(axis=0) * scores**2


def _with_join_paths(index: TableIndex, tables: list[int], scores: Scores) -> Iterator[int]:
    """Each table, followed by those needed to join it to the earlier ones."""

    def best_neighbours(table: int) -> list[int]:
        near = index.neighbours(table)
        return list(near[np.argsort(-scores[near], kind="stable")].tolist())

    shown: set[int] = set()
    for best in tables:
        path = shortest_path(best, shown, best_neighbours, MAX_PATH_JOINS) if shown else None
        yield from path or [best]
        shown.update(path or [best])
