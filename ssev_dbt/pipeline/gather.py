"""Choosing what the models are told: schema, values, rules and examples (steps 1 to 3)."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.context.examples import similar
from ssev_dbt.context.meaning import relevant
from ssev_dbt.context.values.text import TableValues
from ssev_dbt.context.words import split
from ssev_dbt.core.catalog import Example, Table
from ssev_dbt.core.errors import Refused, SetupError, UsageError
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.job import Job

MAX_QUESTION_CHARS = 10_000
SAMPLED_TABLES = 20
VALUE_CHARS = 3000
EXAMPLES = 2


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


def gather(
    job: Job,
    question: str,
    also: Iterable[str] = (),
    previous_sql: str = "",
    withheld: Candidate | None = None,
) -> Briefing:
    """`also` holds the ids of tables to show. No example gives the `withheld` answer away."""
    catalog = job.catalog
    if not catalog.tables:
        if any(out.cause == "unbuilt" for out in catalog.left_out):
            raise SetupError("None of the project's models is built yet.", "Run `dbt build`.")
        raise SetupError("The project has no table to query.", "Add a model, a source or a seed.")

    job.progress.stage("Choosing tables")
    meaning = relevant(question, (), catalog, job.settings, job.embedder, job.cache)
    needed = [*also, *(table for metric in meaning.metrics for table in metric.tables)]
    choice = job.retriever.choose(question, needed)
    meaning = relevant(question, choice.tables, catalog, job.settings, job.embedder, job.cache)
    known = [*job.approved, *catalog.examples]
    if withheld:
        known = [each for each in known if not _gives_away(job, each, question, withheld)]
    examples = similar(question, known, job.guard, job.embedder, job.cache, EXAMPLES)

    job.progress.stage("Reading values")
    values = _values(job, choice.best_first[:SAMPLED_TABLES], question)
    return Briefing(
        question,
        catalog,
        job.privacy,
        choice.tables,
        values,
        meaning.rules,
        meaning.metrics,
        examples,
        previous_sql,
        shows_values=job.settings.samples,
        omitted=choice.omitted,
        nearest=choice.nearest,
        unbuilt=choice.unbuilt,
        notes=tuple(job.values.skipped) if job.values else (),
    )


def narrowed(job: Job, briefing: Briefing, tables: Sequence[Table]) -> Briefing:
    """The briefing with just these tables, and values for just their columns."""
    return replace(briefing.showing(tables), values=_values(job, tables, briefing.question))


def _values(job: Job, best_first: Sequence[Table], question: str) -> dict[str, TableValues]:
    if job.values is None:
        return {}
    return job.values.of(best_first, question, VALUE_CHARS)


def _gives_away(job: Job, example: Example, question: str, answer: Candidate) -> bool:
    if split(example.question) == split(question):
        return True
    try:
        return bool(
            answer.query and answer.query.canonical == job.guard.admit(example.sql).canonical
        )
    except Refused:
        return True
