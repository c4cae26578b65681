"""Orders a large project's tables for a question, by words, by meaning and along joins."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssev_dbt.context.retrieval.index import Index
from ssev_dbt.context.retrieval.joins import shortest_path
from ssev_dbt.context.words import question_stems, stems
from ssev_dbt.llm.embeddings import Embedder

Scores = NDArray[Any]

MAX_WORDS = 100  # of a question; the rarest are kept
PART_OF_WORD = 0.85  # what "language" counts for in `countrylanguage`
HOPS = 4
FADE = 0.88  # what is left of a match after one join
HUB_JOINS = 12  # a table with more joins than this says less about each neighbour
OWN_SHARE = 0.2  # of a score; the rest is what the table and its neighbours match together
MEANING_SHARE = 0.55
FAVOURITES = 3
LEADS = 5
MAX_BRIDGE_JOINS = 3


def rank(
    index: Index, question: str, embedder: Embedder, pinned: Sequence[int]
) -> Iterator[tuple[int, float]]:
    """Tables, best first, with scores up to 1. Those that must be shown lead, and come again."""
    by_word = _word_scores(index, question)
    scores = _blend(by_word.sum(axis=0), _spread(index, by_word).sum(axis=0))
    asked = embedder.embed([question]) if index.vectors.size else None
    if asked is not None:
        cosines = index.vectors @ asked[0]
        meaning = np.maximum(cosines - _middle(cosines), 0)
        by_meaning = _blend(meaning, _spread(index, meaning[None])[0])
        scores = (1 - MEANING_SHARE) * scores + MEANING_SHARE * by_meaning
    scores = _scaled(scores * index.priors)

    order = np.argsort(-scores, kind="stable").tolist()
    for table in _bridged(index, [*pinned, *order[:FAVOURITES], *_leads(by_word, scores)], scores):
        yield table, 1.0
    for table in order:
        yield table, float(scores[table])


def _word_scores(index: Index, question: str) -> Scores:
    """A row for each word of the question that some table holds."""
    whole = set(stems(question)[: 10 * MAX_WORDS])
    rows = []
    for word in sorted(whole | (question_stems(question) & index.words.keys())):
        row = index.matches(word)
        if word in whole and len(word) > 3:
            for compound in index.holding(word):
                row = np.maximum(
                    row, PART_OF_WORD * np.minimum(index.matches(compound), row.max() or np.inf)
                )
        if row.any():
            rows.append(row)
    rows.sort(key=lambda row: -row.max())
    return np.array(rows[:MAX_WORDS], np.float32).reshape(-1, index.size)


def _spread(index: Index, rows: Scores) -> Scores:
    """Gives each table the best match of its own and its neighbours', row by row."""
    if not index.joins.size:
        return rows
    to, source = index.joins.T
    degree = np.bincount(to, minlength=index.size)
    fade = FADE * np.minimum(1, HUB_JOINS / degree[source]) ** 0.5
    joined = np.flatnonzero(degree)
    starts = np.searchsorted(to, joined)
    rows = rows.copy()
    for _ in range(HOPS):
        for row in rows:
            row[joined] = np.maximum(row[joined], np.maximum.reduceat(row[source] * fade, starts))
    return rows


def _blend(own: Scores, together: Scores) -> Scores:
    together = _scaled(together)
    # Where most tables are a few joins from every match, being so says little.
    share = (1 - OWN_SHARE) * (1 - _middle(together))
    return _scaled((1 - share) * _scaled(own) + share * together)


def _middle(scores: Scores) -> float:
    return float(np.sort(scores)[(len(scores) - 1) // 2])  # np.median would import numpy.ma


def _scaled(scores: Scores) -> Scores:
    return np.asarray(scores / (scores.max() or 1))


def _leads(by_word: Scores, scores: Scores) -> Iterator[int]:
    """The best table, then the best for the words left over, which look-alikes would crowd out."""
    gain = scores
    for _ in range(LEADS):
        if gain.max() <= 0:
            return
        lead = int(gain.argmax())
        yield lead
        by_word = by_word * (by_word[:, [lead]] < by_word.max(axis=1, keepdims=True) / 2)
        gain = by_word.sum(axis=0) * scores**2


def _bridged(index: Index, leads: list[int], scores: Scores) -> Iterator[int]:
    """Each lead, then the tables that join it to those before it."""

    def best_neighbours(table: int) -> list[int]:
        near = index.neighbours(table)
        return list(near[np.argsort(-scores[near], kind="stable")].tolist())

    shown: set[int] = set()
    for lead in leads:
        path = shortest_path(lead, shown, best_neighbours, MAX_BRIDGE_JOINS) if shown else None
        yield from path or [lead]
        shown.update(path or [lead])
