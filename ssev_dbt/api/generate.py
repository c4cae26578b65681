"""`generate`: from a question to an answer, and from an answer to files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.core.answer import Answer
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Evidence
from ssev_dbt.core.files import write_all
from ssev_dbt.output.dbt_files import answer_files
from ssev_dbt.output.destination import Destination, destination_for
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.explain import explain
from ssev_dbt.pipeline.gather import clean_question, gather
from ssev_dbt.pipeline.given import judge
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.outcome import Outcome
from ssev_dbt.pipeline.picks import Wish, find_split, keep_split, pick
from ssev_dbt.pipeline.record import evidence_for
from ssev_dbt.pipeline.revision import revision, text_diff
from ssev_dbt.pipeline.ssev import solve
from ssev_dbt.pipeline.trial import run
from ssev_dbt.pipeline.workspace import Workspace
from ssev_dbt.project.evidence import SavedAnswer, find_answer
from ssev_dbt.project.project import Project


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


def generate(workspace: Workspace, request: Request) -> Answer:
    question, wish = _full_question(workspace, request), request.wish
    split = None
    if request.pick is not None:
        split = find_split(workspace.project.cache, question)
        question = split.question
        wish = Wish(wish.kind or split.wish.kind, wish.name or split.wish.name, split.wish.revise)
    question = clean_question(question or "")
    earlier = find_answer(workspace.project, wish.revise) if wish.revise else None

    def destination() -> Destination:
        if earlier and not wish.name and wish.kind in (None, earlier.kind):
            return Destination.of(earlier)
        kind = wish.kind or (earlier.kind if earlier else "analysis")
        return destination_for(workspace.project, question, kind, wish.name, request.force)

    with workspace.job(request.flags, question=question) as job:
        # A name that is taken is refused now, before any model call is paid for.
        planned = destination() if workspace.has_project and not request.dry_run else None
        if planned and request.confined:
            planned.require_inside(workspace.project.root)
        for own in {each.name for each in (planned, earlier) if each and each.kind == "model"}:
            job = job.without_model(own)
        before = run(job, "", earlier.query_text) if earlier else None

        if split and request.pick is not None:
            outcome, votes = pick(job, split, request.pick)
            answer = explain(job, outcome, request.masked)
            if outcome.winner:
                answer = replace(answer, status="answered", reason="", hints=(), picked=True)
        else:
            outcome = (
                solve(job, _briefing(job, question, before))
                if request.candidates is None
                else judge(job, question, request.candidates)
            )
            answer, votes = explain(job, outcome, request.masked), outcome.votes
        _follow_up(workspace, job, outcome, answer, wish)

        if answer.status == "answered" and (winner := outcome.winner):
            if earlier and before:
                answer = _with_revision(job, answer, earlier, before, winner, request.masked)
            if planned:
                evidence = evidence_for(job, answer, winner, votes)
                with job.cache.lock("write"):  # the name may have been taken meanwhile
                    answer = _write(workspace.project, destination(), answer, evidence)
        return replace(answer, usage=job.usage())


def _full_question(workspace: Workspace, request: Request) -> str | None:
    if request.wish.kind not in (None, "analysis", "model"):
        raise UsageError(f"{request.wish.kind!r} is no kind of file.", "Use analysis or model.")
    if request.question is None:
        return None
    question = clean_question(request.question)
    if not request.wish.revise:
        return question
    return f"{find_answer(workspace.project, request.wish.revise).evidence.question}\n{question}"


def _briefing(job: Job, question: str, before: Candidate | None) -> Briefing:
    if before and before.query:
        return gather(job, question, (t.id for t in before.query.tables), before.query.short_sql)
    return gather(job, question, previous_sql=before.text or "" if before else "")


def _follow_up(
    workspace: Workspace, job: Job, outcome: Outcome, answer: Answer, wish: Wish
) -> None:
    if answer.status == "split":
        keep_split(job.cache, outcome, wish)
    elif answer.status != "answered":
        workspace.forget_columns()  # they may have changed behind dbt's back


def _with_revision(
    job: Job,
    answer: Answer,
    earlier: SavedAnswer,
    before: Candidate,
    after: Candidate,
    masked: bool,
) -> Answer:
    diff = text_diff(earlier.sql, answer.dbt_sql or "", earlier.sql_path.name)
    return replace(answer, revision=revision(job, diff, before, after, masked))


def _write(
    project: Project, destination: Destination, answer: Answer, evidence: Evidence
) -> Answer:
    files = answer_files(destination, answer.dbt_sql or "", evidence)
    write_all(files)
    return replace(answer, name=destination.name, files=tuple(map(project.layout.relative, files)))
