"""`generate`: from a question to an answer, and from an answer to files."""

import dataclasses
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.api.export import deliver
from ssev_dbt.context.build import clean_question
from ssev_dbt.core.answer import Answer
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Evidence, sql_digest
from ssev_dbt.core.journal import write_together
from ssev_dbt.edit.revise import in_old_layout, revisable_sql, revision_doubts, revision_of
from ssev_dbt.generate.answer import build_answer, evidence_for
from ssev_dbt.generate.approved import approved_match, approved_note
from ssev_dbt.generate.build_requests import unmet_requests, with_requests
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.follow_up import remember_answer
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.generate.request import Request, Split, WriteOptions
from ssev_dbt.generate.select_answer import find_split, resume_options, select_answer
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.output.dbt_files import answer_files, model_files
from ssev_dbt.project.destination import Destination, analysis_destination
from ssev_dbt.project.evidence import SavedAnswer, find_answer
from ssev_dbt.project.layout import cached_listings
from ssev_dbt.project.project import Project
from ssev_dbt.project.sql_file import SqlFile
from ssev_dbt.scaffold.conventions import NamingConventions, layer_of, model_destination
from ssev_dbt.scaffold.model import Model, ModelYaml
from ssev_dbt.sql.query import Query

_NO_FILE = "With --schema, no file is written."


def generate(workspace: Workspace, request: Request) -> Answer:
    request, earlier, split = _resolve_request(workspace, request)
    answer = _answer(workspace, request, earlier, split)
    if workspace.has_project:
        remember_answer(workspace.project.cache, answer)
    return answer


def _answer(
    workspace: Workspace,
    request: Request,
    earlier: SavedAnswer | None,
    split: Split | None,
) -> Answer:
    is_new = not (earlier or split or request.after or request.candidates)
    question, options = request.question or "", request.options

    with ExitStack() as stack:
        with cached_listings():
            hints = _note_approved(workspace, question) if is_new else ()
            job = stack.enter_context(workspace.job(request.flags, question=question))
            macros = job.catalog.macros
            earlier_sql = revisable_sql(workspace.project, earlier, macros) if earlier else ""
            find_destination = partial(_destination, workspace, job.catalog, request, earlier)
            # A name that is taken is refused now, before any model call is paid for.
            will_write = workspace.has_project and not request.dry_run
            planned = find_destination() if will_write else None
        materialized = options.materialized if workspace.has_project else None
        # What an earlier question asked for was dealt with then.
        asked = question.removeprefix(earlier.evidence.question) if earlier else question
        for warning in unmet_requests(asked, options.kind == "model", materialized):
            job.log.warn(warning)
        # A model can't read itself.
        if earlier and earlier.kind == "model":
            job = job.without_model(earlier.name)
        if options.kind == "model" and request.force:
            job = job.without_model(planned.name if planned else options.name or "")
        before = job.executor.run(earlier_sql) if earlier else None
        if request.after:
            before = request.after.candidate(job.executor.guard)
        selection = select_answer(workspace, job, request, question, split, before)
        if not ((winner := selection.accepted) and (query := winner.query)):
            return build_answer(job, selection, request.masked, hints=hints)

        if planned and (whole := selection.outcome.context.question) != question:
            restated = dataclasses.replace(request, question=whole)
            with suppress(UsageError):  # if that name is taken, the planned one stands
                find_restated = partial(_destination, workspace, job.catalog, restated, earlier)
                planned, find_destination = find_restated(), find_restated

        model = revision = None
        if options.kind == "model" and workspace.has_project:
            model_path = find_destination(query).sql_path if planned else None
            model = _draft(workspace.project, job, winner, model_path, options)
            winner = job.executor.check_distrusting_keys(model.candidate, winner)
            selection = selection.with_winner(winner)
        text = model.text if model else query.dbt_sql
        if earlier and earlier.kind == options.kind:
            text = in_old_layout(job.executor, earlier, text, winner)
        if before:
            selection = selection.doubted(revision_doubts(before, winner))
        if earlier and before:
            revision = revision_of(job.executor, earlier, text, before, winner, request.masked)

        name, files = None, {}
        if planned:
            project, evidence = workspace.project, evidence_for(job, selection)
            with project.writing(job.log.warn):  # the name may have been taken meanwhile
                is_taken = planned.sql_path.exists() or planned.yaml_path.exists()
                destination = find_destination(query) if model or is_taken else planned
                name = destination.name
                files = _files(project, destination, text, model, evidence, job.log)
                if model and options.unit_test:
                    from ssev_dbt.api.unit_test import unit_test_files

                    files |= unit_test_files(
                        project, job, destination.sql_path, model, request.force
                    )
                if destination.replaces:  # it keeps its BOM and line endings
                    old = SqlFile.read(destination.sql_path, project, confined=False)
                    files[destination.sql_path] = old.to_store(files[destination.sql_path])
                write_together(project.root, files)
        answer = build_answer(
            job,
            selection,
            request.masked,
            model_text=text if model or earlier else None,
            revision=revision,
            name=name,
            files=tuple(workspace.project.layout.relative(path) for path in files),
            hints=(*hints, *(model.notes if model else ()))
            if planned or request.dry_run
            else (_NO_FILE,),
        )
        assert winner.query
        return deliver(workspace, job, answer, winner.query, request.output, request.masked)


def _note_approved(workspace: Workspace, question: str) -> tuple[str, ...]:
    if workspace.has_project and (approved := approved_match(workspace.project, question)):
        workspace.progress.note(note := approved_note(approved))
        return (note,)
    return ()


def _files(
    project: Project,
    destination: Destination,
    text: str,
    model: Model | None,
    evidence: Evidence,
    log: UsageLog,
) -> dict[Path, str]:
    if model is None:
        return answer_files(destination, text, evidence)
    properties = ModelYaml(project, model).properties()
    return model_files(
        destination, text, properties, replace(evidence, grain=model.grain), log.warn
    )


def _resolve_request(
    workspace: Workspace, request: Request
) -> tuple[Request, SavedAnswer | None, Split | None]:
    """The request with defaults filled in, the answer to revise, and the vote to pick from."""
    question, options, earlier, split = request.question, request.options, None, None
    if options.kind not in (None, "analysis", "model"):
        raise UsageError(f"{options.kind!r} is no kind of file.", "Use analysis or model.")
    if question is not None or request.pick is None:
        question = clean_question(question or "")
    options = with_requests(options, question or "")
    if options.revise and request.after:
        raise UsageError("--continue and --revise don't go together.", "Leave out one of them.")
    if options.revise:
        earlier = find_answer(workspace.project, options.revise)
        options = replace(options, revise=earlier.name, revised_digest=sql_digest(earlier.sql))
        question = question and clean_question(f"{earlier.evidence.question}\n{question}")
    if request.pick is not None:
        split = request.vote or find_split(workspace.project.cache, question, bool(request.after))
        question, request = split.question, dataclasses.replace(request, after=None)
        options, earlier = resume_options(workspace.project, split, options)
    elif request.after and question:
        question = clean_question(request.after.followed_by(question))
    options = replace(options, kind=options.kind or (earlier.kind if earlier else "analysis"))
    return dataclasses.replace(request, question=question, options=options), earlier, split


def _destination(
    workspace: Workspace,
    catalog: Catalog,
    request: Request,
    earlier: SavedAnswer | None,
    query: Query | None = None,
) -> Destination:
    project, question, options = workspace.project, request.question or "", request.options
    if earlier and options.name in (None, earlier.name) and options.kind == earlier.kind:
        destination = Destination.of(project, earlier)
    elif options.kind == "analysis":
        destination = analysis_destination(project, question, options.name, request.force)
    else:
        destination = model_destination(
            project, catalog, question, options.name, request.force, query
        )
    if request.confined:
        destination.require_inside(project.root)
    return destination


def _draft(
    project: Project, job: Job, winner: Candidate, path: Path | None, options: WriteOptions
) -> Model:
    # Imported here, so that writing an analysis does not load them.
    from ssev_dbt.scaffold.formatter import find_formatter
    from ssev_dbt.scaffold.house_style import learn_house_style
    from ssev_dbt.scaffold.materialization import draft_materialized

    path = path or NamingConventions(project, job.catalog).mart_folder() / "model.sql"
    layer = layer_of(Table("", path.stem, path=project.layout.relative(path)))
    style, formatter = (
        learn_house_style(project, job.catalog, layer),
        find_formatter(project.root, path),
    )
    return draft_materialized(job.executor, job.log, winner, formatter, style, options)
