"""Chooses the business rules, terms and metrics that are relevant to a question."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ssev_dbt.context.metrics import (
    initials,
    named_metrics,
    other_metrics,
    readable_metrics,
    tables_for_any_language,
    with_sql,
)
from ssev_dbt.context.vectors import is_large, similarities
from ssev_dbt.context.words import best_first, keyword_scores, question_stems, split, stems
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Metric, Table
from ssev_dbt.core.settings import Settings
from ssev_dbt.llm.embeddings import Embedder

RULE_CHARS = 6000  # rules within this are all shown; so are terms
MAX_METRICS = 4
RELATED_COSINE = 0.45  # the cosine from which two texts are about the same thing
MANY_METRICS = 50  # from here on, matching by meaning is worth starting the embedding model
_NO_CACHE = Cache(None)
_DEFINES = re.compile(r"(.{1,60}?)(?::| means | is defined as | = )")  # captures the term


@dataclass(frozen=True)
class Definitions:
    rules: tuple[str, ...]  # terms included, in the order of the settings
    metrics: tuple[Metric, ...]  # best first


def relevant_definitions(
    question: str,
    tables: Sequence[Table],
    catalog: Catalog,
    settings: Settings,
    embedder: Embedder,
    cache: Cache = _NO_CACHE,
) -> Definitions:
    """`tables` are those that the prompt shows, if they are chosen yet."""
    terms = _as_rules(_terms_shown(question, settings.terms), settings)
    # A term may be defined by a metric, or be the subject of a rule.
    asked = " ".join([question, *terms])
    rules = _relevant_rules(asked, tables, settings.rules, embedder, cache)
    shown = {table.id for table in tables}
    named = named_metrics(asked, catalog)
    metrics = list(dict.fromkeys((*named, *_relevant_metrics(asked, catalog, embedder, cache))))
    if not shown:
        metrics = metrics or other_metrics(catalog, tables_for_any_language(question, catalog), ())
        return Definitions((*rules, *terms), tuple(metrics))
    metrics += other_metrics(catalog, shown, metrics)
    usable = (
        with_sql(metric, catalog, cache) if metric in named else metric
        for metric in metrics
        if shown.issuperset(metric.tables)
    )
    return Definitions((*rules, *terms), tuple(usable))


def rules_left_out(question: str, shown: Sequence[str], settings: Settings) -> list[str]:
    """The rules, and the terms of the question, that a prompt with `shown` had no room for."""
    wanted = [*settings.rules, *_as_rules(_terms_used(question, settings.terms), settings)]
    return [rule for rule in dict.fromkeys(wanted) if rule not in shown]


def named_rules(question: str, settings: Settings) -> list[str]:
    """The terms, and the rules that define a name, whose words are all in the question."""
    defined = [(name, rule) for rule in settings.rules if (name := defined_name(rule))]
    defined += zip(settings.terms, _as_rules(settings.terms, settings), strict=True)
    named = _names_in(question, [name for name, _ in defined], 1)
    return [definition for name, definition in defined if name in named]


def defined_name(rule: str) -> str:
    """What a rule such as "Net sales means ..." defines. Empty for any other."""
    return found[1] if (found := _DEFINES.match(rule)) else ""


def _as_rules(terms: Iterable[str], settings: Settings) -> list[str]:
    return [f"{term}: {settings.terms[term]}" for term in terms]


def _terms_shown(question: str, terms: dict[str, str]) -> list[str]:
    order = _terms_used(question, terms)
    kept = {
        order[position]
        for position in positions_that_fit(RULE_CHARS, [term + terms[term] for term in order])
    }
    return [term for term in terms if term in kept]


def _terms_used(question: str, terms: dict[str, str]) -> list[str]:
    """The terms in the question, those in their meanings, then those partly in the question."""
    used: dict[str, None] = {}
    text = question
    while found := [t for t in _names_in(text, list(terms), 1) if t not in used]:
        used.update(dict.fromkeys(found))
        text = " ".join(terms[term] for term in found)
        if sum(len(terms[term]) for term in used) > RULE_CHARS:
            break
    used.update(dict.fromkeys(_names_in(question, list(terms), 0.5)))
    return list(used)


def _relevant_rules(
    question: str, tables: Sequence[Table], rules: Sequence[str], embedder: Embedder, cache: Cache
) -> list[str]:
    # "Leave out test accounts" applies with no word in common, so if all rules fit, show all.
    if sum(map(len, rules)) <= RULE_CHARS:
        return list(rules)
    by_word = keyword_scores(question, rules)
    by_table = keyword_scores(" ".join(table.name for table in tables), rules)
    cosines = similarities(question, rules, embedder, cache, "rule-vectors") or [0.0] * len(rules)
    top_word, top_table = max(by_word) or 1, max(by_table) or 1
    scores = [
        word / top_word
        + table / top_table / 2
        + (cosine if word or cosine > RELATED_COSINE / 2 else 0)
        for word, table, cosine in zip(by_word, by_table, cosines, strict=True)
    ]
    order = [position for position in best_first(scores) if scores[position] > 0]
    kept = sorted(
        order[position]
        for position in positions_that_fit(RULE_CHARS, [rules[position] for position in order])
    )
    return [rules[position] for position in kept]


def _relevant_metrics(
    question: str, catalog: Catalog, embedder: Embedder, cache: Cache
) -> tuple[Metric, ...]:
    metrics = readable_metrics(catalog)
    if not metrics:
        return ()
    texts = [". ".join((" ".join(split(m.name)), *m.synonyms, m.description)) for m in metrics]
    asked = question_stems(question)
    by_word = keyword_scores(question, texts)
    cosines = None
    if is_large(catalog) or len(metrics) >= MANY_METRICS:
        cosines = similarities(question, texts, embedder, cache, "metric-vectors")
    scores = []
    for position, metric in enumerate(metrics):
        names = (metric.name, *metric.synonyms, *initials(metric))
        share = max(_share_of_words(name, asked) for name in names)
        cosine = cosines[position] if cosines else 0
        described = len(asked.intersection(stems(metric.description))) > 1
        is_relevant = share >= 0.5 or described or cosine > RELATED_COSINE
        scores.append(
            2 * share + cosine + by_word[position] / (max(by_word) or 1) if is_relevant else 0
        )
    return tuple(
        metrics[position] for position in best_first(scores)[:MAX_METRICS] if scores[position]
    )


def _names_in(text: str, names: list[str], min_share: float) -> list[str]:
    """The names with at least that share of their words in the text, best match first."""
    asked = question_stems(text) | set(split(text))
    shares = {name: _share_of_words(name, asked) for name in names}
    found = (name for name in names if shares[name] >= min_share)
    return sorted(found, key=lambda name: (-shares[name], -len(stems(name))))


def _share_of_words(name: str, asked: frozenset[str]) -> float:
    words = set(stems(name) or split(name))  # a term such as "US" is otherwise a stop word
    return len(words & asked) / max(len(words), 1)


def positions_that_fit(budget: int, texts: Sequence[str]) -> list[int]:
    """The positions of the first text, and of those after it that fit."""
    kept = []
    for position, text in enumerate(texts):
        if position == 0 or len(text) <= budget:
            kept.append(position)
            budget -= len(text)
    return kept
