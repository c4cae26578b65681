"""Finds the dbt metrics that a question names, and chooses those that a prompt offers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace
from sqlglot import exp

from ssev_dbt.context.phrases import is_english, phrase_spans
from ssev_dbt.context.words import split
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Metric
from ssev_dbt.core.wording import normalized_name
from ssev_dbt.project.metric_sql import metric_sql
from ssev_dbt.sql.query import Query

OFFERED_CHARS = 4000  # for the metrics that share no word with the question
MAX_SQL_CHARS = 2000
_MOST_TABLES = 3
_SHORTEST_INITIALS = 3


def readable_metrics(catalog: Catalog) -> list[Metric]:
    unreadable = {out.table.id for out in catalog.left_out}
    return [metric for metric in catalog.metrics if unreadable.isdisjoint(metric.tables)]


def names_of(metric: Metric, catalog: Catalog) -> list[str]:
    """In "orders by day", the word names the table, though a metric may share it."""
    tables = {tuple(split(table.name)) for table in catalog.tables}
    names = () if metric.is_measure else (metric.name, *metric.synonyms)
    return [name for name in names if tuple(split(name)) not in tables]


def named_metrics(question: str, catalog: Catalog) -> list[Metric]:
    """Those that it calls by name, label, synonym or initials. "Net revenue" is not "revenue"."""
    metrics = readable_metrics(catalog)
    found = [
        (span, metric)
        for metric in metrics
        if any(phrase_spans(question, name) for name in (metric.name, *metric.synonyms))
        for name in names_of(metric, catalog)
        for span in phrase_spans(question, name)
    ]
    named = [
        metric
        for (start, end), metric in found
        if not any(s <= start and end <= e and e - s > end - start for (s, e), _ in found)
    ]
    for capitals in re.findall(rf"\b([A-Z]{{{_SHORTEST_INITIALS},}})s?\b", question):
        meant = [metric for metric in metrics if capitals.lower() in initials(metric)]
        if len(meant) == 1 and not question.isupper() and not meant[0].is_measure:
            named += meant
    return list(dict.fromkeys(named))


def initials(metric: Metric) -> set[str]:
    names = map(split, (metric.name, *metric.synonyms))
    return {"".join(word[0] for word in name) for name in names if len(name) >= _SHORTEST_INITIALS}


def tables_for_any_language(question: str, catalog: Catalog) -> list[str]:
    """The tables of most metrics, where the question's words may not be those of the project."""
    if is_english(question):
        return []
    uses = Counter(table for metric in readable_metrics(catalog) for table in metric.tables)
    return [table for table, _ in uses.most_common(_MOST_TABLES)]


def other_metrics(catalog: Catalog, shown: Iterable[str], chosen: Sequence[Metric]) -> list[Metric]:
    """More metrics on these tables. Only a model can tell a translation or a new synonym."""
    tables, room, others = set(shown), OFFERED_CHARS, []
    for metric in readable_metrics(catalog):
        size = len(metric.definition) + len(metric.description)
        is_new = metric.tables and not metric.is_measure and metric not in chosen
        if is_new and tables.issuperset(metric.tables) and size <= room:
            others.append(metric)
            room -= size
    return others


def with_sql(metric: Metric, catalog: Catalog, cache: Cache) -> Metric:
    """The metric with MetricFlow's SQL after its definition, if that fits on one line."""
    sql = metric_sql(catalog, cache, metric.name).sql
    sql = " ".join(line.strip() for line in sql.splitlines())
    if not 0 < len(sql) <= MAX_SQL_CHARS or "--" in sql:
        return metric
    return replace(metric, definition=f"{metric.definition}. MetricFlow computes it as: {sql}")


def is_name_of(column: str, metric: Metric) -> bool:
    names = {normalized_name(name) for name in (metric.name, *metric.synonyms)}
    return normalized_name(column) in names | initials(metric)


def column_metrics(query: Query, catalog: Catalog) -> list[Metric]:
    """The metrics that a query says it computes, by naming a column after one."""
    tree = query.resolved or query.tree
    outputs = set(map(normalized_name, tree.named_selects if isinstance(tree, exp.Query) else ()))
    aliases = outputs & {normalized_name(alias.alias) for alias in query.tree.find_all(exp.Alias)}
    read = {table.id for table in query.tables}
    return [
        metric
        for metric in readable_metrics(catalog)
        if normalized_name(metric.name) in aliases
        and metric.name in names_of(metric, catalog)
        and not read.isdisjoint(metric.tables)
    ]
