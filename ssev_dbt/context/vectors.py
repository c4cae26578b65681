"""Embeddings kept on disk, so that only new or changed texts are embedded."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.progress import SILENT, Progress
from ssev_dbt.llm.embeddings import REVISION, Embedder

if TYPE_CHECKING:
    from ssev_dbt.llm.embeddings import Vectors

TABLE_VECTORS = "table-vectors"  # the cache entry of a project that is searched by meaning
STEP = 100  # texts between two reports of progress


def vectors(
    texts: Sequence[str],
    embedder: Embedder,
    cache: Cache,
    name: str,
    progress: Progress = SILENT,
    keep: Iterable[str] = (),
) -> Vectors | None:
    """A row for each text. The cache entry `name` forgets all texts but these and `keep`."""
    import numpy as np

    stored: dict[str, bytes] = cache.get(name, REVISION, dict[str, bytes]) or {}
    keys = [digest(text) for text in texts]
    missing = list(
        {k: text for k, text in zip(keys, texts, strict=True) if k not in stored}.items()
    )
    try:
        for start in range(0, len(missing), STEP):
            batch = dict(missing[start : start + STEP])
            rows = embedder.embed(list(batch.values()))
            if rows is None:
                return None
            stored.update(zip(batch, (row.tobytes() for row in rows), strict=True))
            progress.stage("Indexing the project", start + len(batch), len(missing))
    finally:  # so that an interrupted first run is resumed
        if missing and missing[0][0] in stored:
            wanted = {*keys, *map(digest, keep)}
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
    asked = embedder.embed([question])
    rows = None if asked is None else vectors(texts, embedder, cache, name, progress)
    return None if asked is None or rows is None else [float(cosine) for cosine in rows @ asked[0]]
