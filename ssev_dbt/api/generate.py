"""`generate`: from a question to an answer, and from an answer to files."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.core.answer import Answer
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Evidence, Vote
from ssev_dbt.core.files import write_all
from ssev_dbt.output.dbt_files import answer_files, model_files
from ssev_dbt.output.destination import Destination, analysis_destination, model_destination
from ssev_dbt.output.model_yaml import ModelYaml
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.explain import explain, preview_of
from ssev_dbt.pipeline.gather import clean_question, gather
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.models.model import Model
from ssev_dbt.pipeline.record import evidence_for
from ssev_dbt.pipeline.revision import revision, text_diff
from ssev_dbt.pipeline.ssev import solve
from ssev_dbt.pipeline.trial import run
from ssev_dbt.pipeline.voting.given import judge
from ssev_dbt.pipeline.voting.outcome import Outcome
from ssev_dbt.pipeline.voting.picks import Split, Wish, find_split, keep_split, pick
from ssev_dbt.pipeline.workspace import Workspace
from ssev_dbt.project.compiled import plain_sql
from ssev_dbt.project.evidence import SavedAnswer, find_answer
from ssev_dbt.project.habits import Habits
from ssev_dbt.project.project import Project
from ssev_dbt.sql.query import Query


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
    kind = wish.kind or (earlier.kind if earlier else "analysis")

    earlier_sql = _runnable(workspace.project, earlier) if earlier else ""

    with workspace.job(request.flags, question=question) as job:
        catalog = job.catalog

        def destination(query: Query | None = None) -> Destination:
            if earlier and not wish.name and kind == earlier.kind:
                place = Destination.of(earlier)
            elif kind == "analysis":
                place = analysis_destination(workspace.project, question, wish.name, request.force)
            else:
                project, force = workspace.project, request.force
                place = model_destination(project, catalog, question, wish.name, force, query)
            if request.confined:
                place.require_inside(workspace.project.root)
            return place

        # A name that is taken is refused now, before any model call is paid for.
        planned = destination() if workspace.has_project and not request.dry_run else None
        for own in {each.name for each in (planned, earlier) if each and each.kind == "model"}:
            job = job.without_model(own)
        before = run(job, "", earlier_sql) if earlier else None
        request = dataclasses.replace(request, wish=wish)
        outcome, answer, votes = settle(workspace, job, request, question, split, before)
        winner = outcome.winner
        if answer.status != "answered" or not (winner and winner.query):
            return replace(answer, usage=job.usage())

        model, query = None, winner.query
        if kind == "model" and workspace.has_project:
            place = destination(query).sql_path if planned else None
            model = _draft(workspace.project, job, winner, place)
            answer, winner = as_written(job, answer, model, request.masked), model.candidate
        if earlier and before:
            answer = _with_revision(job, answer, earlier, before, winner, request.masked)
        if planned:
            evidence = (
                model_evidence(job, answer, model, votes)
                if model
                else evidence_for(job, answer, winner, votes)
            )
            with job.cache.lock("write"):  # the name may have been taken meanwhile
                answer = _write(workspace.project, job, destination(query), answer, evidence, model)
        return replace(answer, usage=job.usage())


def settle(
    workspace: Workspace,
    job: Job,
    request: Request,
    question: str,
    split: Split | None,
    before: Candidate | None = None,
) -> tuple[Outcome, Answer, tuple[Vote, ...]]:
    """By a vote, or by a person's pick from a split one."""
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
    _follow_up(workspace, job, outcome, answer, request.wish)
    return outcome, answer, votes


def as_written(job: Job, answer: Answer, model: Model, masked: bool) -> Answer:
    """The answer, telling of the model's text and not of the text that won."""
    assert model.candidate.query
    shown = preview_of(job, model.candidate, masked)
    return replace(
        answer,
        sql=model.candidate.query.sql,
        dbt_sql=model.text,
        columns=shown.columns,
        rows=shown.rows,
        warnings=tuple(dict.fromkeys((*answer.warnings, *job.warnings))),
    )


def model_evidence(job: Job, answer: Answer, model: Model, votes: tuple[Vote, ...]) -> Evidence:
    return replace(evidence_for(job, answer, model.candidate, votes), grain=model.grain)


def _draft(project: Project, job: Job, winner: Candidate, path: Path | None) -> Model:
    from ssev_dbt.pipeline.models.drafting import draft_model
    from ssev_dbt.project.formatter import find_formatter

    path = path or Habits(project, job.catalog).mart_folder() / "model.sql"
    return draft_model(job, winner, find_formatter(project.root, path))


def _full_question(workspace: Workspace, request: Request) -> str | None:
    if request.wish.kind not in (None, "analysis", "model"):
        raise UsageError(f"{request.wish.kind!r} is no kind of file.", "Use analysis or model.")
    if request.question is None:
        return None
    question = clean_question(request.question)
    if not request.wish.revise:
        return question
    return f"{find_answer(workspace.project, request.wish.revise).evidence.question}\n{question}"


def _runnable(project: Project, earlier: SavedAnswer) -> str:
    """A revision replaces the file's text, so it would freeze what hand-written Jinja renders."""
    if (text := plain_sql(earlier.sql)) is None:
        path = project.layout.relative(earlier.sql_path)
        raise UsageError(
            f"{path} holds hand-written Jinja, which a revision would lose.", "Edit it by hand."
        )
    return text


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
    project: Project,
    job: Job,
    destination: Destination,
    answer: Answer,
    evidence: Evidence,
    model: Model | None,
) -> Answer:
    if model:
        properties = ModelYaml(project, model).properties()
        files = model_files(destination, model.text, properties, evidence, job.warn)
    else:
        files = answer_files(destination, answer.dbt_sql or "", evidence)
    write_all(files)
    return replace(
        answer,
        name=destination.name,
        files=tuple(map(project.layout.relative, files)),
        confidence="medium" if evidence.confidence == "medium" else answer.confidence,
        warnings=tuple(dict.fromkeys((*evidence.warnings, *job.warnings))),
    )
