"""A split vote waits in the cache, so that a person can pick a reading with no new model call."""

from dataclasses import replace

from msgspec import Struct

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.core.answer import Answer
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Vote
from ssev_dbt.llm.reply import Reply
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.trial import trial
from ssev_dbt.pipeline.voting.outcome import Outcome
from ssev_dbt.pipeline.voting.vote import Tally
from ssev_dbt.project.evidence import AnswerKind


class Wish(Struct, frozen=True):
    """What the user asked to have done with the answer."""

    kind: AnswerKind | None = None
    name: str | None = None
    revise: str | None = None


class _Choice(Struct, frozen=True):
    sql: str
    generators: tuple[str, ...]
    share: float
    reply: Reply | None


class Split(Struct, frozen=True):
    question: str
    wish: Wish
    rules: tuple[str, ...]
    choices: tuple[_Choice, ...]
    voters: tuple[str, ...]


def keep_split(cache: Cache, outcome: Outcome, wish: Wish) -> None:
    choices = tuple(
        _Choice(
            members[0].text or "",
            tuple(member.generator for member in members),
            outcome.tally.shares[index],
            members[0].reply,
        )
        for index, members in zip(outcome.tally.ranking, outcome.readings, strict=True)
    )
    voters = tuple(vote.generator for vote in outcome.votes)
    split = Split(outcome.briefing.question, wish, outcome.briefing.rules, choices, voters)
    for question in (split.question, None):
        cache.put(_slot(question), "", split)


def find_split(cache: Cache, question: str | None) -> Split:
    """With no question, the latest one."""
    split: Split | None = cache.get(_slot(question), "", Split)
    if split is None:
        raise UsageError("No split vote is waiting for that question.", "Ask it without --pick.")
    return split


def pick(job: Job, split: Split, number: int) -> tuple[Outcome, tuple[Vote, ...]]:
    """Run the chosen reading again. Returns it as the only one, and the votes as they were cast."""
    if not 1 <= number <= len(split.choices):
        raise UsageError(f"There is no reading {number}.", f"Pick 1 to {len(split.choices)}.")
    choice = split.choices[number - 1]
    tried = replace(trial(job, "", choice.sql, split.question), reply=choice.reply)
    backers = [replace(tried, generator=name) for name in choice.generators]
    counted = Tally((0,), {0: choice.share}, "split") if tried.works else Tally((), {}, None)
    briefing = Briefing(split.question, job.catalog, job.privacy, (), rules=split.rules)
    outcome = Outcome(briefing, tuple(backers), [backers] if tried.works else [], (), counted)
    return outcome, tuple(Vote(name, name in choice.generators) for name in split.voters)


def rule_for(answer: Answer, number: int) -> str:
    """A first wording of the business rule that a pick amounts to."""
    question = " ".join(answer.question.split())
    difference = answer.readings[number - 1].difference
    return f'For questions like "{question}", the right query {difference}.'


def _slot(question: str | None) -> str:
    return f"splits/{digest(question)}"
