"""`generate`: from a question to an answer, and from an answer to files."""

import dataclasses
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.api.settling import Request, as_written, settle
from ssev_dbt.core.answer import Answer
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import sql_digest
from ssev_dbt.core.journal import write_together
from ssev_dbt.output.dbt_files import answer_files, model_files
from ssev_dbt.output.destination import Destination, analysis_destination, model_destination
from ssev_dbt.output.model_yaml import ModelYaml
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.explain import doubted, warned
from ssev_dbt.pipeline.gather import clean_question
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.models.model import Model
from ssev_dbt.pipeline.record import evidence_for, model_evidence
from ssev_dbt.pipeline.revision import revisable_sql, with_revision
from ssev_dbt.pipeline.trial import run
from ssev_dbt.pipeline.unmet import unmet_requests
from ssev_dbt.pipeline.voting.picks import Split, find_split, resumed
from ssev_dbt.pipeline.workspace import Workspace
from ssev_dbt.project.evidence import SavedAnswer, find_answer
from ssev_dbt.project.habits import Habits
from ssev_dbt.project.layout import one_look
from ssev_dbt.project.project import Project
from ssev_dbt.sql.query import Query


def generate(workspace: Workspace, request: Request) -> Answer:
    request, earlier, split = _completed(workspace, request)
    question, wish = request.question or "", request.wish
    earlier_sql = revisable_sql(workspace.project, earlier) if earlier else ""

    with ExitStack() as held:
        with one_look():
            job = held.enter_context(workspace.job(request.flags, question=question))
            destination = partial(_destination, workspace, job.catalog, request, earlier)
            # A name that is taken is refused now, before any model call is paid for.
            planned = destination() if workspace.has_project and not request.dry_run else None
        for unmet in unmet_requests(question, is_model=wish.kind == "model"):
            job.warn(unmet)
        # A model can't read itself.
        if earlier and earlier.kind == "model":
            job = job.without_model(earlier.name)
        if wish.kind == "model" and request.force:
            job = job.without_model(planned.name if planned else wish.name or "")
        before = run(job, "", earlier_sql) if earlier else None
        settled = settle(workspace, job, request, question, split, before)
        answer, winner, model = settled.answer, settled.winner, None
        if not (winner and (query := winner.query)):
            return replace(answer, usage=job.usage())

        if wish.kind == "model" and workspace.has_project:
            place = destination(query).sql_path if planned else None
            model = _draft(workspace.project, job, winner, place)
            answer, winner = as_written(job, answer, model, request.masked), model.candidate
        if earlier and before:
            answer = with_revision(job, answer, earlier, before, winner, request.masked)
        if planned:
            evidence = (
                model_evidence(job, answer, model, settled.votes)
                if model
                else evidence_for(job, answer, winner, settled.votes)
            )
            with workspace.project.writing(job.warn):  # the name may have been taken meanwhile
                is_free = not (model or planned.sql_path.exists() or planned.yaml_path.exists())
                final = planned if is_free else destination(query)
                if model:
                    properties = ModelYaml(workspace.project, model).properties()
                    files = model_files(final, model.text, properties, evidence, job.warn)
                else:
                    files = answer_files(final, query.dbt_sql, evidence)
                write_together(workspace.project.root, files)
            names = tuple(map(workspace.project.layout.relative, files))
            answer = doubted(answer, [w for w in evidence.warnings if w not in answer.warnings])
            answer = replace(warned(answer, job.warnings), name=final.name, files=names)
        elif not request.dry_run:
            answer = replace(answer, hints=(*answer.hints, "With --schema, no file is written."))
        return replace(answer, usage=job.usage())


def _completed(
    workspace: Workspace, request: Request
) -> tuple[Request, SavedAnswer | None, Split | None]:
    """The request with all that it left unsaid, the answer to revise and the vote to pick from."""
    question, wish, earlier, split = request.question, request.wish, None, None
    if wish.kind not in (None, "analysis", "model"):
        raise UsageError(f"{wish.kind!r} is no kind of file.", "Use analysis or model.")
    if question is not None or request.pick is None:
        question = clean_question(question or "")
    if wish.revise:
        earlier = find_answer(workspace.project, wish.revise)
        wish = replace(wish, revise=earlier.name, revised_digest=sql_digest(earlier.sql))
        question = question and clean_question(f"{earlier.evidence.question}\n{question}")
    if request.pick is not None:
        split = find_split(workspace.project.cache, question)
        question, (wish, earlier) = split.question, resumed(workspace.project, split, wish)
    wish = replace(wish, kind=wish.kind or (earlier.kind if earlier else "analysis"))
    return dataclasses.replace(request, question=question, wish=wish), earlier, split


def _destination(
    workspace: Workspace,
    catalog: Catalog,
    request: Request,
    earlier: SavedAnswer | None,
    query: Query | None = None,
) -> Destination:
    project, question, wish = workspace.project, request.question or "", request.wish
    if earlier and wish.name in (None, earlier.name) and wish.kind == earlier.kind:
        place = Destination.of(project, earlier)
    elif wish.kind == "analysis":
        place = analysis_destination(project, question, wish.name, request.force)
    else:
        place = model_destination(project, catalog, question, wish.name, request.force, query)
    if request.confined:
        place.require_inside(project.root)
    return place


def _draft(project: Project, job: Job, winner: Candidate, path: Path | None) -> Model:
    from ssev_dbt.pipeline.models.drafting import draft_model
    from ssev_dbt.project.formatter import find_formatter

    path = path or Habits(project, job.catalog).mart_folder() / "model.sql"
    return draft_model(job, winner, find_formatter(project.root, path))
