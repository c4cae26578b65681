"""How near each table is to a question in meaning.

Running the embedding model on thousands of tables takes seconds. So every table gets a rough
vector, the sum of its words' vectors, and only the tables that then look best are embedded.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssev_dbt.context.vectors import TABLE_VECTORS, vectors
from ssev_dbt.context.words import split, stems
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.llm.embeddings import Embedder

EMBEDDED_CHARS = 320  # the cost of embedding a table grows with this
SHORTLIST_CHARS = 40_000  # embedded for one question: half a second of one core
NAME_WEIGHT = 0.7  # of a table's name in its rough vector, beside all of its summary
_RUN_CHARS = 10  # a run of the model costs as much as this, beside its text
WORDS_WEIGHT = 0.3  # of a question's rough vector, beside its embedding
SPREAD = 1.3  # stretches rough cosines, which lie closer together than exact ones


def summary(table: Table) -> str:
    columns = ", ".join(_spaced(column.name) for column in table.columns[:40])
    about = " ".join(table.description.split())[: EMBEDDED_CHARS // 2]
    return f"{_spaced(table.name)}: {about} {columns}"[:EMBEDDED_CHARS]


def rough_table_vectors(tables: Sequence[Table], embedder: Embedder) -> NDArray[Any] | None:
    """None without the embedding model."""
    if embedder.word_vectors([]) is None:
        return None
    rows = _rough_vectors([*map(summary, tables), *(table.name for table in tables)], embedder)
    return _unit(rows[: len(tables)] + NAME_WEIGHT * rows[len(tables) :])


def rough_cosines(
    rough: NDArray[Any], question: str, embedding: NDArray[Any], embedder: Embedder
) -> NDArray[Any]:
    words = _rough_vectors([question], embedder)[0]
    return _products(rough, SPREAD * (embedding + WORDS_WEIGHT * words))


def with_exact(
    cosines: NDArray[Any],
    best_first: list[int],
    embedding: NDArray[Any],
    catalog: Catalog,
    embedder: Embedder,
    cache: Cache,
) -> NDArray[Any]:
    """Exact cosines for the first tables of `best_first`. The others are shifted to match."""
    texts: list[str] = []
    room = SHORTLIST_CHARS
    for position in best_first:
        if (room := room - len(text := summary(catalog.tables[position])) - _RUN_CHARS) < 0:
            break
        texts.append(text)
    positions = best_first[: len(texts)]
    rows = vectors(texts, embedder, cache, TABLE_VECTORS, kept=2 * len(catalog.by_id))
    if rows is not None:
        exact = _products(rows, embedding)
        cosines = cosines + np.mean(exact - cosines[positions])
        cosines[positions] = exact
    return cosines


def _rough_vectors(texts: Sequence[str], embedder: Embedder) -> NDArray[Any]:
    numbers: dict[str, int] = {}
    held = [
        [numbers.setdefault(word, len(numbers)) for word in dict.fromkeys(split(text))]
        for text in texts
    ]
    words = embedder.word_vectors(list(numbers))
    assert words is not None
    words[[number for word, number in numbers.items() if not stems(word)]] = 0
    return _unit(np.array([words[row].sum(axis=0) for row in held]))


def _unit(rows: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))


def _products(rows: NDArray[Any], vector: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.einsum("ij,j->i", rows, vector))  # `@` would start threads that spin


@lru_cache(maxsize=50_000)
def _spaced(name: str) -> str:
    return " ".join(split(name))
