"""`scaffold`: writes the planned models, all of them or none."""

import dataclasses
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.api.unit_test import unit_test_files
from ssev_dbt.context.build import clean_question
from ssev_dbt.core.errors import DbtParseFailed, UsageError
from ssev_dbt.core.evidence import Evidence
from ssev_dbt.core.files import read_bytes
from ssev_dbt.core.journal import write_together
from ssev_dbt.generate.answer import build_answer, evidence_for, unvoted_evidence
from ssev_dbt.generate.build_requests import with_requests
from ssev_dbt.generate.request import Request
from ssev_dbt.generate.select_answer import find_split, resume_options
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.output.dbt_files import model_files
from ssev_dbt.project.destination import destination_at
from ssev_dbt.project.missing_models import MissingModels, find_missing_models
from ssev_dbt.project.partial import PartialProject
from ssev_dbt.project.project import Project
from ssev_dbt.scaffold.conventions import model_names
from ssev_dbt.scaffold.model import ModelYaml
from ssev_dbt.scaffold.plan import NewModel
from ssev_dbt.scaffold.scaffold import (
    PlannedModel,
    Proposal,
    Scaffold,
    propose,
    reused_model,
    scaffold_result,
)
from ssev_dbt.scaffold.staging import mentions_staging, tables_to_stage


def scaffold(workspace: Workspace, request: Request) -> Scaffold:
    description, project = clean_question(request.question or ""), workspace.project
    options = request.options
    if request.pick is not None:
        options, _ = resume_options(project, find_split(project.cache, description), options)
    request = dataclasses.replace(request, options=with_requests(options, description))
    with PartialProject(project) as partial:
        missing = _missing_models(workspace, partial, request, description)
        return _scaffold(workspace, request, description, missing)


def _missing_models(
    workspace: Workspace, partial: PartialProject, request: Request, description: str
) -> MissingModels | None:
    """A staging model that was removed can be written again while other models still ref() it."""
    if request.options.name or not mentions_staging(description):
        return None
    workspace.settings(request.flags)  # a mistake there is reported before dbt is started
    try:
        workspace.project.catalog(workspace.progress, workspace.offline)
    except DbtParseFailed as error:
        missing = find_missing_models(partial, error)
        if not tables_to_stage(description, missing.catalog):
            raise
        return missing
    return None


def _scaffold(
    workspace: Workspace, request: Request, description: str, missing: MissingModels | None
) -> Scaffold:
    project = missing.project if missing else workspace.project
    with workspace.job(request.flags, description, missing.catalog if missing else None) as job:
        proposal = propose(workspace, job, request, description, missing)
        if isinstance(proposal, Scaffold):
            return proposal
        models, files = _write(project, proposal, request)
        answer, last = None, proposal.models[-1]
        if proposal.selection:
            answer = build_answer(
                proposal.job,
                proposal.selection,
                request.masked,
                model_text=last.model.text,
                name=last.path.name,
                files=files,
                hints=last.model.notes,
            )
        return scaffold_result(job.log, description, answer, models, files)


def _write(
    project: Project, proposal: Proposal, request: Request
) -> tuple[list[PlannedModel], tuple[str, ...]]:
    """Returns the plan as it is shown to the user, and the paths that were written."""
    job, relative = proposal.job, project.layout.relative
    names = [new.path.name for new in proposal.models]
    if len(set(map(str.lower, names))) < len(names):
        raise UsageError(f"Two of {', '.join(names)} share a name.", "Choose another --name.")
    evidence = [_evidence(proposal, new) for new in proposal.models]
    reused = {table.name: table for table in proposal.existing}
    files: dict[Path, str] = {}
    planned = []
    with project.writing(job.log.warn):  # a name may have been taken meanwhile
        taken = model_names(project, job.catalog)
        for new, its_evidence in zip(proposal.models, evidence, strict=True):
            model, shared = new.model, _shared_yaml(new, files)
            yaml = ModelYaml(project, model, shared)
            # Other models may read a staging model, so --force never replaces one.
            force = request.force and new.layer != "staging"
            destination = destination_at(project, taken, new.path, "model", force)
            if new.has_yaml:
                into = (new.shared_yaml, shared) if new.shared_yaml else None
                files |= model_files(
                    destination, model.text, yaml.properties(), its_evidence, job.log.warn, into
                )
            else:
                files[destination.sql_path] = model.text
            files |= model.new_macros
            is_asked_for = new is proposal.models[-1] or (new.has_yaml and not proposal.selection)
            if request.options.unit_test and is_asked_for:
                files |= unit_test_files(project, job, destination.sql_path, model, request.force)
            query, result = model.candidate.query, model.candidate.result
            assert query
            reused |= {t.name: t for t in query.tables if t.kind == "model" and t.name not in names}
            planned.append(
                PlannedModel(
                    destination.name,
                    new.layer,
                    action="replace" if destination.sql_path.exists() else "create",
                    path=relative(destination.sql_path),
                    reads=tuple(table.name for table in query.tables),
                    dbt_sql=model.text,
                    columns=its_evidence.columns,
                    grain=model.grain,
                    row_count=result.row_count if result else None,
                    tests=yaml.test_count() if new.has_yaml and not destination.entry else 0,
                    macros={relative(path): text for path, text in model.new_macros.items()},
                )
            )
        for path in files if request.confined else ():
            if not path.resolve().is_relative_to(project.root):
                raise UsageError(f"{path} lies outside the project.", "Use the command line.")
        if not request.dry_run:
            write_together(project.root, files)
    written = () if request.dry_run else tuple(map(relative, files))
    return [*map(reused_model, reused.values()), *planned], written


def _shared_yaml(new: NewModel, files: dict[Path, str]) -> str:
    """Its text, with its BOM and line endings, and the entries that this command has added."""
    path = new.shared_yaml
    if path in files:
        return files[path]
    return read_bytes(path, limit=None).decode() if path and path.exists() else ""


def _evidence(proposal: Proposal, new: NewModel) -> Evidence:
    if proposal.selection and new is proposal.models[-1]:
        evidence = evidence_for(proposal.job, proposal.selection)
    else:
        evidence = unvoted_evidence(proposal.job.executor, new.purpose, new.model.candidate)
    return replace(evidence, grain=new.model.grain)
