"""A split or low vote waits in the cache, so that a person can pick with no new model call."""

from dataclasses import replace

from msgspec import Struct

from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.core.answer import Answer, Confidence
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Vote, sql_digest
from ssev_dbt.generate.executor import execute_candidate
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.outcome import Outcome
from ssev_dbt.generate.vote import Tally
from ssev_dbt.llm.reply import Reply
from ssev_dbt.project.evidence import AnswerKind, SavedAnswer, find_answer
from ssev_dbt.project.project import Project


class WriteOptions(Struct, frozen=True):
    """What the user asked to have done with the answer."""

    kind: AnswerKind | None = None
    name: str | None = None
    revise: str | None = None
    revised_digest: str = ""  # of that answer's SQL, when the question was asked


class _StoredReading(Struct, frozen=True):
    sql: str
    generators: tuple[str, ...]
    share: float
    reply: Reply | None
    ambiguities: tuple[str, ...]


class Split(Struct, frozen=True):
    question: str
    options: WriteOptions
    rules: tuple[str, ...]
    choices: tuple[_StoredReading, ...]
    voters: tuple[str, ...]
    warnings: tuple[str, ...]
    # What a pick is labelled, unless it holds an error.
    confidence: Confidence = "split"


def keep_split(job: Job, outcome: Outcome, options: WriteOptions) -> None:
    choices = tuple(
        _StoredReading(
            members[0].text or "",
            tuple(member.generator for member in members),
            outcome.tally.shares[index],
            members[0].reply,
            members[0].ambiguities,
        )
        for index, members in zip(outcome.tally.ranking, outcome.readings, strict=True)
    )
    voters = tuple(vote.generator for vote in outcome.votes)
    context = outcome.context
    label: Confidence = "split" if outcome.tally.confidence == "split" else "unverified"
    warnings = tuple(job.log.warnings)
    split = Split(context.question, options, context.rules, choices, voters, warnings, label)
    for question in (split.question, None):
        job.cache.put(_slot(question), "", split)


def find_split(cache: Cache, question: str | None) -> Split:
    """With no question, the latest one."""
    split: Split | None = cache.get(_slot(question), "", Split)
    if split is None:
        raise UsageError(
            "No split vote or low answer is waiting for that question.", "Ask it without --pick."
        )
    return split


def resumed(
    project: Project, split: Split, given: WriteOptions
) -> tuple[WriteOptions, SavedAnswer | None]:
    """The stored options with the given ones laid over them, and the answer to revise."""
    then = split.options
    if given.revise not in (None, then.revise):
        message = f"The split vote that is waiting is no revision of {given.revise}."
        raise UsageError(message, "Give the change that you asked for, as well as --pick.")
    earlier = find_answer(project, then.revise) if then.revise else None
    if earlier and sql_digest(earlier.sql) != then.revised_digest:
        raise UsageError(f"{earlier.name} has changed since the vote.", "Ask again without --pick.")
    return WriteOptions(given.kind or then.kind, given.name or then.name, then.revise), earlier


def pick(job: Job, split: Split, number: int) -> tuple[Outcome, tuple[Vote, ...]]:
    """Run the chosen reading again. Returns it as the only one, and the votes as they were cast."""
    if not 1 <= number <= len(split.choices):
        raise UsageError(f"There is no reading {number}.", f"Pick 1 to {len(split.choices)}.")
    choice = split.choices[number - 1]
    tried = execute_candidate(job.executor, "", choice.sql, split.question)
    tried = replace(tried, reply=choice.reply, ambiguities=choice.ambiguities)
    job.log.warnings.extend(split.warnings)
    backers = [replace(tried, generator=name) for name in choice.generators]
    counted = (
        Tally((0,), {0: choice.share}, split.confidence) if tried.works else Tally((), {}, None)
    )
    context = PromptContext(
        split.question, job.catalog, job.executor.privacy, (), rules=split.rules
    )
    outcome = Outcome(context, tuple(backers), [backers] if tried.works else [], (), counted)
    return outcome, tuple(Vote(name, name in choice.generators) for name in split.voters)


def rule_for(answer: Answer, number: int) -> str:
    """A first wording of the business rule that a pick amounts to."""
    question = " ".join(answer.question.split())
    reading = answer.readings[number - 1]
    difference = reading.difference or f"is like: {' '.join(reading.dbt_sql.split())}"
    return f'For questions like "{question}", the right query {difference}.'


def _slot(question: str | None) -> str:
    return f"splits/{digest(question)}"
