"""Embeddings kept on disk, so that only new or changed texts are embedded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.progress import SILENT, Progress
from ssev_dbt.llm.embeddings import REVISION, Embedder

if TYPE_CHECKING:
    from ssev_dbt.llm.embeddings import Vectors

TABLE_VECTORS = "table-vectors"  # the cache entry of a project that is searched by meaning
LARGE_TABLES = 40
BATCH_SIZE = 100  # texts between two reports of progress


def is_large(catalog: Catalog) -> bool:
    """Whether choosing its tables is likely to start the embedding model anyway."""
    return len(catalog.tables) > LARGE_TABLES


def vectors(
    texts: Sequence[str],
    embedder: Embedder,
    cache: Cache,
    name: str,
    progress: Progress = SILENT,
    kept: int = 0,
) -> Vectors | None:
    """An embedding for each text. The cache entry `name` holds these, and the `kept` latest."""
    import numpy as np

    stored: dict[str, bytes] = cache.get(name, REVISION, dict[str, bytes]) or {}
    keys = [digest(text) for text in texts]
    by_key = dict(zip(keys, texts, strict=True))
    missing = [key for key in by_key if key not in stored]
    try:
        for start in range(0, len(missing), BATCH_SIZE):
            batch = missing[start : start + BATCH_SIZE]
            rows = embedder.embed([by_key[key] for key in batch])
            if rows is None:
                return None
            stored.update(zip(batch, (row.tobytes() for row in rows), strict=True))
            progress.stage("Indexing the project", start + len(batch), len(missing))
    finally:  # so that an interrupted first run is resumed
        if missing and missing[0] in stored:
            wanted = {*keys, *list(stored)[::-1][:kept]}
            cache.put(name, REVISION, {key: row for key, row in stored.items() if key in wanted})
    return np.frombuffer(b"".join(stored[key] for key in keys), np.float32).reshape(len(keys), -1)


def similarities(
    question: str,
    texts: Sequence[str],
    embedder: Embedder,
    cache: Cache,
    name: str,
    progress: Progress = SILENT,
) -> list[float] | None:
    """The cosine of the question with each text, or None without the embedding model."""
    question_rows = embedder.embed([question])
    if question_rows is None or (rows := vectors(texts, embedder, cache, name, progress)) is None:
        return None
    return [float(cosine) for cosine in rows @ question_rows[0]]
