"""Builds a question's PromptContext: tables, values, rules and examples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ssev_dbt.context.budget import prompt_budget
from ssev_dbt.context.ddl import ddl
from ssev_dbt.context.examples import from_models, similar, without_personal_values
from ssev_dbt.context.keys.confirm import find_keys
from ssev_dbt.context.keys.keys import Keys
from ssev_dbt.context.keys.probes import KeyProbes
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.context.retrieval.retriever import Retriever
from ssev_dbt.context.reusable import reusable_sql
from ssev_dbt.context.rules import relevant_definitions
from ssev_dbt.context.values.text import TableValues
from ssev_dbt.context.values.values import Values
from ssev_dbt.context.words import split
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Example, Table
from ssev_dbt.core.errors import Refused, SetupError, UsageError
from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import Settings
from ssev_dbt.llm.embeddings import Embedder
from ssev_dbt.sql.guard import Guard

MAX_QUESTION_CHARS = 10_000
EXAMPLES = 2


@dataclass(frozen=True)
class ContextSources:
    """Where the parts of a prompt come from."""

    settings: Settings
    guard: Guard
    privacy: Privacy
    retriever: Retriever
    embedder: Embedder
    cache: Cache
    values: Values | None  # None offline
    approved: tuple[Example, ...]
    progress: Progress
    key_probes: KeyProbes | None = None  # None offline


def clean_question(question: str) -> str:
    try:
        # Under a non-UTF-8 locale, Python hands over an argument's bytes as lone surrogates.
        question = question.encode(errors="surrogateescape").decode(errors="replace").strip()
    except (AttributeError, UnicodeEncodeError) as error:
        raise UsageError("The question is not valid text.", "Give it as a string.") from error
    if not question:
        raise UsageError("The question is empty.", 'Ask one, such as "revenue by month".')
    if len(question) > MAX_QUESTION_CHARS:
        message = f"The question is over the limit of {MAX_QUESTION_CHARS:,} characters."
        raise UsageError(message, "Shorten it, and keep definitions as rules in ssev.yml.")
    return question


def build_context(
    sources: ContextSources,
    question: str,
    also: Iterable[str] = (),
    previous_sql: str = "",
    withheld: Example | None = None,
) -> PromptContext:
    """`also` holds the ids of tables to show. Examples that match `withheld` are left out."""
    catalog = sources.guard.catalog
    if not catalog.tables:
        if any(out.cause == "unbuilt" for out in catalog.left_out):
            raise SetupError("None of the project's models is built yet.", "Run `dbt build`.")
        raise SetupError("The project has no table to query.", "Add a model, a source or a seed.")

    sources.progress.stage("Choosing tables")
    definitions = relevant_definitions(
        question, (), catalog, sources.settings, sources.embedder, sources.cache
    )
    needed = [*also, *(table for metric in definitions.metrics for table in metric.tables)]
    choice = sources.retriever.choose(question, needed)
    definitions = relevant_definitions(
        question, choice.tables, catalog, sources.settings, sources.embedder, sources.cache
    )
    examples = _examples(sources, question, choice.tables, withheld)

    sources.progress.stage("Reading values")
    probes = sources.key_probes if sources.settings.samples else None
    keys = find_keys(choice.tables, catalog, probes, sources.cache)
    values = _values(sources, choice.best_first, keys, question)
    return PromptContext(
        question,
        catalog,
        sources.privacy,
        choice.tables,
        values,
        definitions.rules,
        definitions.metrics,
        examples,
        previous_sql,
        shows_values=sources.settings.samples,
        keys=keys,
        conditions=sources.settings.conditions,
        reusable=reusable_sql(question, sources.guard, sources.settings.samples),
        omitted=choice.omitted,
        nearest=choice.nearest,
        unbuilt=choice.unbuilt,
        notes=(*(sources.values.skipped if sources.values else ()), *keys.notes),
    )


def with_only_tables(
    sources: ContextSources, context: PromptContext, tables: Sequence[Table]
) -> PromptContext:
    """The context with just these tables, and values for just their columns."""
    narrowed = context.showing(map(sources.retriever.documented, tables))
    values = _values(sources, narrowed.tables, context.keys, context.question)
    return replace(narrowed, values=values)


def _examples(
    sources: ContextSources, question: str, tables: Sequence[Table], withheld: Example | None
) -> tuple[Example, ...]:
    guard = sources.guard

    def allowed(example: Example) -> bool:
        return not (withheld and _reveals_answer(guard, example, withheld))

    known = list(filter(allowed, (*sources.approved, *guard.catalog.examples)))
    found = similar(question, known, guard, sources.embedder, sources.cache, EXAMPLES)
    if len(found) < EXAMPLES:
        found += tuple(islice(filter(allowed, from_models(question, tables, guard)), 1))
    return tuple(without_personal_values(example, guard, sources.privacy) for example in found)


def _values(
    sources: ContextSources, best_first: Sequence[Table], keys: Keys, question: str
) -> dict[str, TableValues]:
    if sources.values is None:
        return {}
    catalog = sources.guard.catalog
    texts = [*(ddl(t, catalog) for t in best_first), *keys.join_lines(best_first, catalog.dialect)]
    room = prompt_budget(sources.settings).for_values(sum(map(len, texts)))
    return sources.values.of(best_first, question, room)


def _reveals_answer(guard: Guard, example: Example, answer: Example) -> bool:
    if split(example.question) == split(answer.question):
        return True
    try:
        return bool(answer.sql) and (
            guard.admit(answer.sql).canonical == guard.admit(example.sql).canonical
        )
    except Refused:
        return True
