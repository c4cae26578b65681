"""Few-shot examples: the project's own queries that are most like this question."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from ssev_dbt.context.inherited import are_safe_literals
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.privacy.shapes import has_personal_shape
from ssev_dbt.context.vectors import is_large, similarities
from ssev_dbt.context.words import best_first, keyword_scores
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Example, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.llm.embeddings import Embedder
from ssev_dbt.project.compiled import plain_sql
from ssev_dbt.project.metric_sql import saved_query_sql
from ssev_dbt.sql.edits import splice
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import columns_read
from ssev_dbt.sql.lineage.quoting import mask_literals
from ssev_dbt.sql.macros import expand_macros
from ssev_dbt.sql.tokens import text_tokens

MAX_SQL_CHARS = 3000  # a longer query would crowd out the tables
MAX_TRIED = 30  # of the project's examples, so that many broken ones can't slow a question
NEAR = 0.25  # the cosine below which an example with no word in common is unrelated
APPROVED_BONUS = 0.1
MAX_MODEL_CHARS = 1200
MAX_QUESTION_CHARS = 200
_JOINS_OR_TOTALS = re.compile(r"\b(join|group\s+by)\b", re.IGNORECASE)


def similar(
    question: str,
    examples: Sequence[Example],
    guard: Guard,
    embedder: Embedder,
    cache: Cache,
    count: int = 3,
) -> tuple[Example, ...]:
    """The project's related examples, best first."""
    own = [example for example in examples if len(example.sql) <= MAX_SQL_CHARS]
    # Starting the model takes a quarter of a second: worth it only to choose among our own.
    model = embedder if is_large(guard.catalog) or len(own) > count else None
    return tuple(islice(_own(question, own, guard, model, cache), count))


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
        code = examples[at].sql
        if examples[at].origin == "saved query":
            code = saved_query_sql(guard.catalog, cache, examples[at].name)
        if not 0 < len(sql := _short_sql(code, guard)) <= MAX_SQL_CHARS:
            continue
        # An approved answer is also one of the project's analyses.
        if seen.isdisjoint(marks := {sql, texts[at]}):
            seen |= marks
            yield replace(examples[at], sql=sql)


def from_models(question: str, shown: Sequence[Table], guard: Guard) -> Iterator[Example]:
    """Related models that join or total only tables that are shown, best first."""
    ids = {table.id for table in shown if not table.personal}
    models = [
        table
        for table in guard.catalog.tables
        if table.kind == "model" and table.parents and ids.issuperset(table.parents)
        if len(table.code) <= MAX_MODEL_CHARS and _JOINS_OR_TOTALS.search(table.code)
    ]
    abouts = [f"the model {t.name}. {t.description[:MAX_QUESTION_CHARS]}".strip() for t in models]
    scores = keyword_scores(question, abouts)
    for at in [at for at in best_first(scores) if scores[at]][:MAX_TRIED]:
        if not models[at].personal and (sql := _short_sql(models[at].code, guard)):
            yield Example(abouts[at], sql, "project", models[at].name)


def without_personal_values(example: Example, guard: Guard, privacy: Privacy) -> Example:
    """The same SQL, with each literal masked that is not known to be safe."""
    query = guard.admit(example.sql)

    def is_safe(_: str, name: str, values: Sequence[str | float]) -> bool:
        if not privacy.shows_values:
            return False
        owners = [table for table in query.tables if table.column(name)]
        if not owners:  # a computed column, which may be made of any that the query reads
            by_id = guard.catalog.by_id
            is_text = isinstance(values[0], str)
            if is_text and any(privacy.is_personal(by_id[t], c) for t, c in columns_read(query)):
                return False
            return are_safe_literals("", name, values)
        return not any(has_personal_shape(str(value)) for value in values) and all(
            privacy.judge(table, name, values, shared=True) for table in owners
        )

    masked = mask_literals(query.tree, "", is_safe)
    is_same = masked == query.tree
    return example if is_same else replace(example, sql=masked.sql(query.dialect))


def _short_sql(code: str, guard: Guard) -> str:
    """With short names, and no comments, which may name people. Empty if the guard refuses it."""
    try:
        text = guard.admit(plain_sql(expand_macros(code, guard.catalog.macros)) or "").short_sql
    except Refused:
        return ""
    comments = (t for t in text_tokens(text, guard.catalog.dialect) if t.kind == "comment")
    bare = splice(text, {(comment.start, comment.end): " " for comment in comments})
    return "\n".join(line.rstrip() for line in bare.strip().splitlines() if line.strip())


def _blend(by_word: list[float], cosines: list[float] | None) -> list[float]:
    top = max(by_word) or 1
    return [word / top / 2 + (cosines[at] if cosines else 0) for at, word in enumerate(by_word)]
