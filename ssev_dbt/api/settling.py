"""What `generate` and `scaffold` share: coming to one query, by a vote or by a person's pick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.core.answer import Answer
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.evidence import Vote
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.explain import explain, held_back, preview_of, warned
from ssev_dbt.pipeline.gather import gather
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.models.model import Model
from ssev_dbt.pipeline.record import distrusting_keys, with_findings
from ssev_dbt.pipeline.ssev import solve
from ssev_dbt.pipeline.voting.given import judge
from ssev_dbt.pipeline.voting.picks import Split, Wish, keep_split, pick
from ssev_dbt.pipeline.workspace import Workspace


@dataclass(frozen=True)
class Request:
    question: str | None
    wish: Wish
    dry_run: bool
    force: bool = False
    pick: int | None = None
    masked: bool = False
    confined: bool = False
    flags: Mapping[str, Any] | None = None
    candidates: Sequence[str] | None = None  # the caller's own, in place of the generators'


@dataclass(frozen=True)
class Settled:
    answer: Answer
    winner: Candidate | None = None  # None unless the question is answered
    votes: tuple[Vote, ...] = ()
    shown: tuple[Table, ...] = ()  # to the generators


def settle(
    workspace: Workspace,
    job: Job,
    request: Request,
    question: str,
    split: Split | None,
    before: Candidate | None = None,
) -> Settled:
    """`before` is the answer that is being revised."""
    if split and request.pick is not None:
        outcome, votes = pick(job, split, request.pick)
    else:
        outcome = (
            solve(job, _briefing(job, question, before))
            if request.candidates is None
            else judge(job, question, request.candidates)
        )
        votes = outcome.votes
    answer = explain(job, outcome, request.masked)
    if outcome.winner is None:
        workspace.forget_columns()  # they may have changed behind dbt's back
        return Settled(answer)
    winner = outcome.winner
    if split or answer.status == "answered":
        winner = distrusting_keys(job, winner)
        answer = with_findings(held_back(answer) if winner.confirmed_errors else answer, winner)
    if split:
        answer = replace(answer, status="answered", reason="", hints=(), picked=True)
    elif answer.status != "answered":
        keep_split(job, outcome, request.wish)
        return Settled(answer)
    return Settled(answer, winner, votes, outcome.briefing.tables)


def as_written(job: Job, answer: Answer, model: Model, masked: bool) -> Answer:
    """The answer, telling of the model's text and not of the text that won."""
    assert model.candidate.query
    shown = preview_of(job, model.candidate, masked)
    return replace(
        warned(answer, job.warnings),
        sql=model.candidate.query.sql,
        dbt_sql=model.text,
        columns=shown.columns,
        rows=shown.rows,
    )


def _briefing(job: Job, question: str, before: Candidate | None) -> Briefing:
    if before and before.query:
        return gather(job, question, (t.id for t in before.query.tables), before.query.short_sql)
    return gather(job, question, previous_sql=before.text or "" if before else "")
