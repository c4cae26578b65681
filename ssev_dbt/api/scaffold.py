"""`scaffold`: from a description to staging, intermediate and mart models, all written or none."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.context.build import clean_question
from ssev_dbt.core.answer import Answer
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Evidence, intermediate_question
from ssev_dbt.core.journal import write_together
from ssev_dbt.generate.answer import build_answer, evidence_for, unvoted_evidence
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.select_answer import Request, find_split, select_answer
from ssev_dbt.generate.warnings import unmet_requests
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.output.dbt_files import model_files
from ssev_dbt.project.destination import MART_PREFIXES, MAX_NAME, destination_at
from ssev_dbt.project.evidence import saved_answers
from ssev_dbt.project.project import Project
from ssev_dbt.scaffold.conventions import is_raw, layer_of, model_destination, model_names
from ssev_dbt.scaffold.data_tests import aggregates
from ssev_dbt.scaffold.model import ModelYaml
from ssev_dbt.scaffold.plan import Plan
from ssev_dbt.scaffold.scaffold import PlannedModel, Scaffold, existing_answer
from ssev_dbt.scaffold.staging import asks_for_staging, tables_to_stage

_A_MART = re.compile(r"\b(marts?|dim|dimension|fct|fact)(\b|_)", re.IGNORECASE)
_GIVEN_NAME = re.compile(
    r"\b(?:model|mart|table|dimension)\s+(?:called|named)\s+[`'\"]?([A-Za-z_]\w*)"
    rf"|^(?:(?:create|build|make|add|write)\s+)?(?:an?\s+)?`?((?:{'|'.join(MART_PREFIXES)})_\w+)"
    r"`?(?=$|:|,| with\b| model\b| mart\b)",
    re.IGNORECASE,
)


def scaffold(workspace: Workspace, request: Request) -> Scaffold:
    description, project = clean_question(request.question or ""), workspace.project
    with workspace.job(request.flags, description) as job:
        for unmet in unmet_requests(description, is_model=True):
            job.log.warn(unmet)
        raws = [] if request.options.name else tables_to_stage(description, job.catalog)
        if raws:
            return _staging_only(Plan(job, project), project, request, raws, description)
        return _layered(workspace, job, request, description)


def _result(
    job: Job,
    description: str,
    answer: Answer | None = None,
    models: Iterable[PlannedModel] = (),
    files: tuple[str, ...] = (),
    exists: str = "",
) -> Scaffold:
    """`exists` says why nothing needed to be written."""
    return Scaffold(
        description,
        "exists" if exists else answer.status if answer else "answered",
        answer.confidence if answer else None,
        exists or (answer.reason if answer else ""),
        models=tuple(models),
        answer=answer,
        warnings=answer.warnings if answer else tuple(job.log.warnings),
        files=files,
        usage=job.log.usage(),
    )


def _staging_only(
    plan: Plan, project: Project, request: Request, raws: list[Table], description: str
) -> Scaffold:
    known = [model for raw in raws for model in plan.staging_of(raw)]
    # Offline, the manifest may not know yet of what an earlier run wrote.
    ours = {answer.name: answer.sql_path for answer in saved_answers(project)}
    for raw in (raw for raw in raws if not plan.staging_of(raw)):
        name = plan.staging_path(raw).name
        if name in ours and not any(t.name == name for t in plan.job.catalog.by_id.values()):
            known.append(Table("", name, path=project.layout.relative(ours[name])))
        else:
            plan.stage(raw)
    if not plan.models:
        return _exists(plan.job, description, known, "each of these tables is staged")
    models, files = _write(plan, project, request, known)
    return _result(plan.job, description, None, models, files)


def _layered(workspace: Workspace, job: Job, request: Request, description: str) -> Scaffold:
    project, saved = workspace.project, saved_answers(workspace.project)
    split = find_split(job.cache, description) if request.pick is not None else None
    given = _GIVEN_NAME.search(description)
    name = request.options.name or (split.options.name if split else None)
    name = name or (given[1] or given[2] if given else None)
    for earlier in saved if not request.force else ():
        same = (earlier.kind, earlier.evidence.question) == ("model", description)
        if same and name in (None, earlier.name):
            models = [t for t in job.catalog.by_id.values() if ("ref", earlier.name) in t.refs]
            return _exists(job, description, models[:1], "it was written for this description")

    # A name that is taken is refused now, before any model call is paid for.
    mart = model_destination(project, job.catalog, description, name, request.force)
    steps = {
        a.name
        for a in saved
        if mart.replaces and a.evidence.question == intermediate_question(mart.name)
    }
    for own in (mart.name, *steps):
        job = job.without_model(own)
    selection = select_answer(workspace, job, request, description, split)
    if not ((winner := selection.accepted) and winner.query):
        return _result(job, description, build_answer(job, selection, request.masked))
    marts_only, shown = bool(name or _A_MART.search(description)), selection.outcome.context.tables
    if not request.force and (found := existing_answer(job.executor, winner, shown, marts_only)):
        answer = build_answer(job, selection, request.masked)
        return _exists(job, description, [found[0]], found[1], answer)

    plan, (first, *others) = Plan(job, project), winner.query.tables or (None,)
    unstaged = first and is_raw(first) and not others and not plan.staging_of(first)
    is_staging = asks_for_staging(description) and not (name or aggregates(winner.query))
    if first and unstaged and is_staging:
        plan.add(plan.staging_path(first), "staging", description, winner)
    else:
        mart = model_destination(
            project, job.catalog, description, name, request.force, winner.query, layered=True
        )
        query = plan.through_staging(winner)
        taken = model_names(project, job.catalog).keys() - steps | {mart.name.lower()}
        query = plan.through_steps(query, mart.name, lambda stem: _step_path(plan, stem, taken))
        plan.add(mart.sql_path.with_suffix(""), "mart", description, query)
        for unused in sorted(steps - {planned.path.name for planned in plan.models}):
            job.log.warn(f"{mart.name} no longer reads {unused}. Delete it if nothing else does.")
    last = plan.models[-1]
    selection = selection.with_winner(
        plan.job.executor.check_distrusting_keys(last.model.candidate)
    )
    planned, files = _write(plan, project, request, (), evidence_for(plan.job, selection))
    answer = build_answer(
        plan.job,
        selection,
        request.masked,
        model_text=last.model.text,
        name=last.path.name,
        files=files,
    )
    return _result(job, description, answer, planned, files)


def _step_path(plan: Plan, stem: str, taken: set[str]) -> Path:
    stem = re.sub(r"[^a-z0-9]+", "_", stem.lower()).removeprefix("int_")[: MAX_NAME - 20]
    used = taken | {planned.path.name for planned in plan.models}
    stems = (stem if number == 1 else f"{stem}_{number}" for number in itertools.count(1))
    return next(path for path in map(plan.conventions.intermediate, stems) if path.name not in used)


def _exists(
    job: Job, description: str, models: list[Table], why: str, answer: Answer | None = None
) -> Scaffold:
    names = ", ".join(model.name for model in models)
    reason = f"This is already answered by {names}: {why}. Nothing was written."
    return _result(job, description, answer, map(_reused, models), exists=reason)


def _reused(model: Table) -> PlannedModel:
    return PlannedModel(model.name, layer_of(model), "reuse", model.path)


def _write(
    plan: Plan,
    project: Project,
    request: Request,
    known: Iterable[Table],
    voted: Evidence | None = None,
) -> tuple[tuple[PlannedModel, ...], tuple[str, ...]]:
    """Returns the plan as it is shown, and the files. `voted` is the last model's evidence."""
    job, relative = plan.job, project.layout.relative
    names = [planned.path.name for planned in plan.models]
    if len(set(map(str.lower, names))) < len(names):
        raise UsageError(f"Two of {', '.join(names)} share a name.", "Choose another --name.")
    evidence = [
        voted
        if voted and planned is plan.models[-1]
        else unvoted_evidence(job.executor, planned.purpose, planned.model.candidate)
        for planned in plan.models
    ]
    reused = {table.name: table for table in known}
    files: dict[Path, str] = {}
    shown = []
    with project.writing(job.log.warn):  # a name may have been taken meanwhile
        taken = model_names(project, job.catalog)
        for planned, proof in zip(plan.models, evidence, strict=True):
            model, yaml = planned.model, ModelYaml(project, planned.model)
            # --force is for what this description wrote, and no staging model is only that.
            force = request.force and planned.layer != "staging"
            place = destination_at(project, taken, planned.path, "model", force)
            if request.confined:
                place.require_inside(project.root)
            proof = replace(proof, grain=model.grain)
            files |= model_files(place, model.text, yaml.properties(), proof, job.log.warn)
            query, rows = model.candidate.query, model.candidate.result
            assert query
            reused |= {t.name: t for t in query.tables if t.kind == "model" and t.name not in names}
            shown.append(
                PlannedModel(
                    place.name,
                    planned.layer,
                    "replace" if place.sql_path.exists() else "create",
                    relative(place.sql_path),
                    tuple(table.name for table in query.tables),
                    model.text,
                    proof.columns,
                    model.grain,
                    rows.row_count if rows else None,
                    yaml.test_count(),
                )
            )
        if not request.dry_run:
            write_together(project.root, files)
    written = () if request.dry_run else tuple(map(relative, files))
    return (*map(_reused, reused.values()), *shown), written
