"""What `generate` and `scaffold` share: coming to one query, by a vote or by a person's pick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ssev_dbt.context.build import ContextSources, build_context
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.outcome import vote_on_given
from ssev_dbt.generate.picks import Split, WriteOptions, keep_split, pick
from ssev_dbt.generate.selection import Selection
from ssev_dbt.generate.solve import solve
from ssev_dbt.generate.workspace import Workspace


@dataclass(frozen=True)
class Request:
    question: str | None
    options: WriteOptions
    dry_run: bool
    force: bool = False
    pick: int | None = None
    masked: bool = False
    confined: bool = False
    flags: Mapping[str, Any] | None = None
    candidates: Sequence[str] | None = None  # the caller's own, in place of the generators'


def select_answer(
    workspace: Workspace,
    job: Job,
    request: Request,
    question: str,
    split: Split | None,
    before: Candidate | None = None,
) -> Selection:
    """`before` is the answer that is being revised."""
    if split and request.pick is not None:
        outcome, votes = pick(job, split, request.pick)
        selection = replace(Selection.of(outcome), votes=votes, picked=bool(outcome.winner))
    elif request.candidates is None:
        selection = Selection.of(solve(job, _context(job.sources, question, before)))
    else:
        selection = Selection.of(vote_on_given(job, question, request.candidates))

    if winner := selection.accepted:
        winner = job.executor.check_distrusting_keys(winner)
        selection = selection.with_winner(winner)
        if winner.confirmed_errors:
            selection = replace(selection, confidence="low")
    if selection.winner is None:
        workspace.forget_columns()  # they may have changed behind dbt's back
    elif not selection.accepted:
        keep_split(job, selection.outcome, request.options)
    return selection


def _context(sources: ContextSources, question: str, before: Candidate | None) -> PromptContext:
    if before and before.query:
        return build_context(
            sources, question, (t.id for t in before.query.tables), before.query.short_sql
        )
    return build_context(sources, question, previous_sql=before.text or "" if before else "")
