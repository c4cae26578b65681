"""Selects one query, by a vote or by the user's pick.

A split or low vote is stored in the cache, so that `--pick` needs no new model call.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from ssev_dbt.context.build import ContextSources, build_context
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.core.answer import Answer, Confidence
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Vote, sql_digest
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.doubts import other_readings
from ssev_dbt.generate.executor import Executor, execute_candidate
from ssev_dbt.generate.follow_up import last_follow_up, whole_question
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.generate.request import Request, Split, StoredReading, WriteOptions
from ssev_dbt.generate.solve import solve
from ssev_dbt.generate.templates import with_macros_rendered
from ssev_dbt.generate.vote import Outcome, Tally
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.llm.reply import Reply
from ssev_dbt.project.evidence import SavedAnswer, find_answer
from ssev_dbt.project.project import Project


@dataclass(frozen=True)
class Selection:
    """The query that won or was picked, and how far it can be trusted."""

    outcome: Outcome
    winner: Candidate | None  # as it would be written
    votes: tuple[Vote, ...]
    confidence: Confidence | None
    picked: bool = False
    warnings: tuple[str, ...] = ()  # found after the vote

    @classmethod
    def of(cls, outcome: Outcome) -> "Selection":
        return cls(outcome, outcome.winner, outcome.votes, outcome.tally.confidence)

    @property
    def accepted(self) -> Candidate | None:
        """The winner, if it may be written."""
        return self.winner if self.picked or self.confidence not in ("split", "low") else None

    def with_winner(self, winner: Candidate) -> "Selection":
        """For the same query restyled, or checked more closely."""
        warnings = (*self.warnings, *(finding.message for finding in winner.findings))
        return replace(self, winner=winner, warnings=warnings).doubted(winner.doubts)

    def doubted(self, reasons: Sequence[str]) -> "Selection":
        """With each reason as a warning. Any of them rules out high confidence."""
        confidence = "medium" if reasons and self.confidence == "high" else self.confidence
        return replace(self, confidence=confidence, warnings=(*self.warnings, *reasons))


def select_answer(
    workspace: Workspace,
    job: Job,
    request: Request,
    question: str,
    split: Split | None,
    before: Candidate | None = None,
) -> Selection:
    """`before` is the answer that is being revised, or followed up on."""
    if rules := job.executor.checker.rules:
        rules.start_answering()
    if split and request.pick is not None:
        choices = split.choices[request.pick - 1 : request.pick]
        job = with_macros_rendered(workspace, job, [it.sql for it in choices if it.calls_macros])
        outcome, votes = _pick(job.executor, job.log, split, request.pick)
        picked = split.is_open and bool(outcome.winner)
        selection = replace(Selection.of(outcome), votes=votes, picked=picked)
    elif request.candidates is None:
        job.caller.warm()
        context = _prompt_context(job.sources, question, before)
        outcome = solve(job, replace(context, is_follow_up=request.after is not None))
        if request.after:
            # One side's wording would settle a split unasked.
            is_decided = outcome.winner and outcome.tally.confidence != "split"
            whole = whole_question(question, outcome.readings[0] if is_decided else ())
            outcome = replace(outcome, context=replace(outcome.context, question=whole))
        selection = Selection.of(outcome)
    else:
        job = with_macros_rendered(workspace, job, request.candidates)
        selection = Selection.of(job.counter.count_given(question, request.candidates))

    if winner := selection.accepted:
        winner = job.executor.check_distrusting_keys(winner)
        selection = selection.with_winner(winner)
        if winner.confirmed_errors:
            selection = replace(selection, confidence="low")
    if selection.winner is None:
        workspace.forget_columns()  # they may have changed in the warehouse since we read them
    elif request.on_vote or not selection.accepted:
        follow_up = last_follow_up(question)
        vote = _stored(job, selection.outcome, request.options, follow_up)
        if request.on_vote:
            request.on_vote(vote)
        for key in () if selection.accepted else (vote.question, None):
            job.cache.put(_cache_key(key), "", vote)
    return selection


def _prompt_context(
    sources: ContextSources, question: str, before: Candidate | None
) -> PromptContext:
    if before and before.query:
        return build_context(
            sources, question, (t.id for t in before.query.tables), before.query.short_sql
        )
    previous_sql = (before.text or "") if before else ""
    return build_context(sources, question, previous_sql=previous_sql)


def _stored(job: Job, outcome: Outcome, options: WriteOptions, follow_up: str) -> Split:
    choices = tuple(
        StoredReading(
            members[0].text or "",
            tuple(member.generator for member in members),
            outcome.tally.shares[index],
            members[0].reply,
            members[0].ambiguities,
            calls_macros=bool(members[0].query and members[0].query.calls_macros),
        )
        for index, members in zip(outcome.tally.ranking, outcome.readings, strict=True)
    )
    voters = tuple(vote.generator for vote in outcome.votes)
    context, warnings = outcome.context, tuple(job.log.warnings)
    for other in other_readings(job.executor, outcome.readings[0], context.question):
        assert other.reply and other.reply.other_reading
        reply = Reply(explanation=other.reply.other_reading.meaning, in_english=other.in_english)
        choices += (StoredReading(other.text or "", (other.generator,), 0, reply, (), False),)
    label: Confidence = "split" if outcome.tally.confidence == "split" else "unverified"
    return Split(
        context.question, options, context.rules, choices, voters, warnings, label, follow_up
    )


def find_split(cache: Cache, question: str | None, is_follow_up: bool = False) -> Split:
    """The stored vote for a question. For a follow-up, or with no question, the latest one."""
    split: Split | None = cache.get(_cache_key(None if is_follow_up else question), "", Split)
    follow_up = " ".join(question.split()) if question and is_follow_up else None
    if split is None or follow_up not in (None, split.follow_up):
        raise UsageError(
            "No split vote or low answer is waiting for that question.", "Ask it without --pick."
        )
    return split


def resume_options(
    project: Project, split: Split, given: WriteOptions
) -> tuple[WriteOptions, SavedAnswer | None]:
    """The stored options, overridden by any that are given now, and the answer to revise."""
    stored = split.options
    if given.revise not in (None, stored.revise):
        message = f"The split vote that is waiting is no revision of {given.revise}."
        raise UsageError(message, "Give the change that you asked for, as well as --pick.")
    earlier = find_answer(project, stored.revise) if stored.revise else None
    if earlier and sql_digest(earlier.sql) != stored.revised_digest:
        raise UsageError(f"{earlier.name} has changed since the vote.", "Ask again without --pick.")
    return WriteOptions(
        given.kind or stored.kind,
        given.name or stored.name,
        stored.revise,
        materialized=given.materialized or stored.materialized,
        look_back_days=given.look_back_days or stored.look_back_days,
        unit_test=given.unit_test or stored.unit_test,
    ), earlier


def _pick(
    executor: Executor, log: UsageLog, split: Split, number: int
) -> tuple[Outcome, tuple[Vote, ...]]:
    """Run the chosen reading again. Returns it as the only one, and the votes as they were cast."""
    if not 1 <= number <= len(split.choices):
        raise UsageError(f"There is no reading {number}.", f"Pick 1 to {len(split.choices)}.")
    choice = split.choices[number - 1]
    reply = choice.reply
    question = (reply and reply.restated) or split.question
    if reply and not split.is_open:  # no person ruled these out, so the evidence keeps them
        offered = (each.reply for each in split.choices if not each.has_votes)
        notes = (f"It could also mean: {it.explanation.rstrip('.')}." for it in offered if it)
        reply = structs.replace(reply, assumptions=(*reply.assumptions, *notes))
    translation = Reply(in_english=reply.in_english if reply else "")
    rerun = execute_candidate(executor, "", choice.sql, question, translation)
    rerun = replace(rerun, reply=reply, ambiguities=choice.ambiguities)
    log.warnings.extend(split.warnings)
    backers = [replace(rerun, generator=name) for name in choice.generators]
    counted = (
        Tally((0,), {0: choice.share}, split.confidence) if rerun.works else Tally((), {}, None)
    )
    context = PromptContext(question, executor.catalog, executor.privacy, (), rules=split.rules)
    outcome = Outcome(context, tuple(backers), [backers] if rerun.works else [], (), counted, [[]])
    agreed = choice.generators if choice.has_votes else ()
    return outcome, tuple(Vote(name, name in agreed) for name in split.voters)


def rule_for(answer: Answer, number: int) -> str:
    """A draft of the business rule that would lead to the picked reading next time."""
    question = " ".join(answer.question.split())
    reading = (*answer.readings, *answer.other_readings)[number - 1]
    difference = reading.difference or f"is like: {' '.join(reading.dbt_sql.split())}"
    return f'For questions like "{question}", the right query {difference}.'


def _cache_key(question: str | None) -> str:
    return f"splits/{digest(question)}"
