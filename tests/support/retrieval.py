"""Small catalogs, and embedders that need no download."""

import zlib

import numpy as np

from ssev_dbt.context.words import stems
from ssev_dbt.core.catalog import Catalog, Column, ForeignKey, Table
from ssev_dbt.core.progress import Progress
from ssev_dbt.llm.embeddings import Embedder

SYNONYMS = {"physician": "doctor", "turnov": "revenu", "client": "custom"}


def table(name, columns="id", joins=(), **fields):
    """`joins` maps a column to the table whose `id` it refers to. A table's id is its name."""
    keys = tuple(ForeignKey((column,), to, ("id",)) for column, to in dict(joins).items())
    if isinstance(columns, str):
        columns = [Column(column, "text") for column in columns.split()]
    return Table(fields.pop("id", name), name, columns=tuple(columns), foreign_keys=keys, **fields)


def catalog_of(*tables, dialect="duckdb", **fields):
    return Catalog(dialect, tables, **fields)


class NoEmbedder(Embedder):
    def embed(self, texts):
        return None

    word_vectors = embed


class WordEmbedder(Embedder):
    """A bag of words that knows a few synonyms, and records what it was given."""

    def __init__(self):
        self.texts, self.looked_up = [], []

    def embed(self, texts):
        self.texts += texts
        return self._rows(texts)

    def word_vectors(self, words):
        self.looked_up += words
        return self._rows(words)

    def _rows(self, texts):
        rows = np.full((len(texts), 512), 1e-6, np.float32)
        for row, text in zip(rows, texts, strict=True):
            for word in stems(text):
                row[zlib.crc32(SYNONYMS.get(word, word).encode()) % 512] = 1
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class Recorder(Progress):
    def __init__(self):
        self.stages = []

    def stage(self, label, done=None, total=None):
        self.stages.append((label, done, total))
