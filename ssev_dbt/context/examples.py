"""Few-shot examples: the known questions most like this one, with SQL in the target dialect."""

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import islice

from msgspec.structs import replace

from ssev_dbt.context.vectors import similarities
from ssev_dbt.context.words import best_first, keyword_scores, question_stems, split
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Example
from ssev_dbt.core.errors import Refused
from ssev_dbt.llm.embeddings import Embedder
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.transpile.port import port

BUILT_IN_DIALECT = "duckdb"
MAX_SQL_CHARS = 3000  # a longer query would crowd out the tables
MAX_TRIED = 30  # of the project's examples, so that many broken ones can't slow a question
NEAR = 0.25  # the cosine below which an example with no word in common is unrelated
APPROVED_BONUS = 0.1
_ENTRY = re.compile(
    r"-- (?P<question>.+)\n-- cues: (?P<cues>.+?)(; not for: (?P<unfit>.+))?\n(?P<sql>(.+\n)+)"
)


def similar(
    question: str,
    examples: Sequence[Example],
    guard: Guard,
    embedder: Embedder,
    cache: Cache,
    count: int = 3,
) -> tuple[Example, ...]:
    """The project's related examples, best first, then built-in ones to make up the count."""
    own = [example for example in examples if len(example.sql) <= MAX_SQL_CHARS]
    # Starting the model takes a quarter of a second: worth it only to choose among our own.
    model = embedder if embedder.loaded or len(own) > count else None
    chosen = list(islice(_own(question, own, guard, model, cache), count))
    rest = _built_in(question, guard.catalog.dialect, model, cache)
    return (*chosen, *islice(rest, count - len(chosen)))


def _own(
    question: str, examples: list[Example], guard: Guard, model: Embedder | None, cache: Cache
) -> Iterator[Example]:
    if not examples:
        return
    texts = [example.question for example in examples]
    by_word = keyword_scores(question, texts)
    cosines = similarities(question, texts, model, cache, "example-vectors") if model else None
    scores = [
        score + APPROVED_BONUS * (example.origin == "approved")
        for score, example in zip(_blend(by_word, cosines), examples, strict=True)
    ]
    related = [at for at in best_first(scores) if by_word[at] or (cosines and cosines[at] > NEAR)]
    seen: set[str] = set()
    for at in related[:MAX_TRIED]:
        try:
            sql = guard.admit(examples[at].sql).short_sql
        except Refused:
            continue
        # An approved answer is also one of the project's analyses.
        if seen.isdisjoint(marks := {sql, texts[at]}):
            seen |= marks
            yield replace(examples[at], sql=sql)


def _built_in(
    question: str, dialect: str, model: Embedder | None, cache: Cache
) -> Iterator[Example]:
    text = files(__package__).joinpath("examples.sql").read_text(encoding="utf-8")
    entries = [e for e in _ENTRY.finditer(text) if dialect not in (e["unfit"] or "").split()]
    texts = [entry["question"] for entry in entries]
    # These share no subject with the question, only a shape, which small words give away.
    asked = question_stems(question) | set(split(question))
    cues = [[set(cue.split()) for cue in entry["cues"].split(",")] for entry in entries]
    by_cue = [float(sum(len(cue) for cue in own if cue <= asked)) for own in cues]
    cosines = similarities(question, texts, model, cache, "built-in-vectors") if model else None

    stamp = digest(text, dialect)
    ported: dict[int, str] = cache.get("built-in-examples", stamp, dict[int, str]) or {}
    for at in best_first(_blend(by_cue, cosines)):
        if at not in ported:
            try:
                ported[at] = port(entries[at]["sql"].strip(), BUILT_IN_DIALECT, dialect)
            except Refused:
                continue
            cache.put("built-in-examples", stamp, ported)
        yield Example(texts[at], ported[at], "built-in")


def _blend(by_word: list[float], cosines: list[float] | None) -> list[float]:
    top = max(by_word) or 1
    return [word / top / 2 + (cosines[at] if cosines else 0) for at, word in enumerate(by_word)]
