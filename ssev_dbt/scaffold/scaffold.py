"""`scaffold`: decides which staging, intermediate and mart models a description needs."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from ssev_dbt.core.answer import Answer, Confidence, Status, Usage
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import intermediate_question
from ssev_dbt.generate.answer import build_answer
from ssev_dbt.generate.build_requests import unmet_requests
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.generate.request import Request
from ssev_dbt.generate.select_answer import Selection, find_split, select_answer
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.destination import MART_PREFIXES
from ssev_dbt.project.evidence import saved_answers
from ssev_dbt.project.missing_models import MissingModels
from ssev_dbt.project.project import Project
from ssev_dbt.scaffold.conventions import is_raw, layer_of, model_destination, model_names
from ssev_dbt.scaffold.data_tests import aggregates
from ssev_dbt.scaffold.plan import NewModel, Plan
from ssev_dbt.scaffold.restyle import same_answer, top_level_columns
from ssev_dbt.scaffold.staging import asks_for_staging, tables_to_stage
from ssev_dbt.sql.ctes import only_reads
from ssev_dbt.sql.dialects import quote, quote_short

MAX_COMPARED = 5  # existing models that are run to see if they hold the answer
_ASKS_FOR_MART = re.compile(r"\b(marts?|dim|dimension|fct|fact)(\b|_)", re.IGNORECASE)
_GIVEN_NAME = re.compile(
    r"\b(?:model|mart|table|dimension)\s+(?:called|named)\s+[`'\"]?([A-Za-z_]\w*)"
    rf"|^(?:(?:create|build|make|add|write)\s+)?(?:an?\s+)?`?((?:{'|'.join(MART_PREFIXES)})_\w+)"
    r"`?(?=$|:|,| with\b| model\b| mart\b)",
    re.IGNORECASE,
)


class PlannedModel(Struct, frozen=True):
    name: str
    layer: str  # staging, intermediate or mart
    action: Literal["create", "replace", "reuse"]
    path: str
    reads: tuple[str, ...] = ()
    dbt_sql: str = ""  # this and the rest are not given for a model that is reused
    columns: tuple[str, ...] = ()
    grain: tuple[str, ...] = ()
    row_count: int | None = None  # None where it was not run
    tests: int = 0
    macros: dict[str, str] = {}  # the text of each new macro file that it needs, by path


class Scaffold(Struct, frozen=True):
    """The result of `scaffold`. `--json` prints these fields."""

    description: str
    status: Status | Literal["exists"]
    confidence: Confidence | None = None  # of the vote on the mart's query
    reason: str = ""  # why nothing is written
    models: tuple[PlannedModel, ...] = ()  # parents first
    answer: Answer | None = None  # the vote; None where no language model was needed
    warnings: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)

    @property
    def exit_code(self) -> int:
        return self.answer.exit_code if self.answer else 0


@dataclass(frozen=True)
class Proposal:
    """Models that are planned and tested, and only need to be written."""

    job: Job  # its executor can read the planned models
    models: Sequence[NewModel]  # parents first
    existing: Sequence[Table] = ()  # staging models that were asked for, and are already there
    selection: Selection | None = None  # the vote on the last model's query


def propose(
    workspace: Workspace,
    job: Job,
    request: Request,
    description: str,
    missing: MissingModels | None = None,
) -> Proposal | Scaffold:
    """The models to write, or the final result if there is nothing to write."""
    options = request.options
    for warning in unmet_requests(description, True, options.materialized):
        job.log.warn(warning)
    if not options.name and (raws := tables_to_stage(description, job.catalog)):
        if options.materialized:
            raise UsageError(
                "Staging models are built as their folder says.",
                "Leave out --materialized, or describe one model.",
            )
        project = missing.project if missing else workspace.project
        return _propose_staging(job, project, raws, description, missing.readers if missing else {})
    return _propose_layers(workspace, job, request, description)


def scaffold_result(
    log: UsageLog,
    description: str,
    answer: Answer | None,
    models: Iterable[PlannedModel] = (),
    files: tuple[str, ...] = (),
) -> Scaffold:
    return Scaffold(
        description,
        status=answer.status if answer else "answered",
        confidence=answer.confidence if answer else None,
        reason=answer.reason if answer else "",
        models=tuple(models),
        answer=answer,
        warnings=answer.warnings if answer else tuple(log.warnings),
        files=files,
        usage=log.usage(),
    )


def reused_model(model: Table) -> PlannedModel:
    return PlannedModel(model.name, layer_of(model), "reuse", model.path)


def _propose_staging(
    job: Job, project: Project, raws: list[Table], description: str, missing: dict[str, list[str]]
) -> Proposal | Scaffold:
    """Staging models alone, which need no language model."""
    plan = Plan(job, project, missing)
    existing = [model for raw in raws for model in plan.staging_models(raw)]
    # Offline, the manifest may not list yet what an earlier run wrote.
    written = {answer.name: answer.sql_path for answer in saved_answers(project)}
    for raw in raws:
        if plan.staging_models(raw):
            continue
        name = plan.staging_path(raw).name
        in_manifest = any(table.name == name for table in plan.executor.catalog.by_id.values())
        if name in written and not in_manifest:
            existing.append(Table("", name, path=project.layout.relative(written[name])))
        else:
            plan.add_staging_model(raw)
    planned = {new.path.name for new in plan.models}
    for name, readers in missing.items():
        if name not in planned:
            job.log.warn(f"dbt still can't parse the project: {name} is missing.")
        elif readers:
            job.log.warn(
                f"{name} may not have the columns that it had before. Check "
                f"{', '.join(readers)} with `dbt build -s {name}+`."
            )
    if not plan.models:
        return _already_exists(job.log, description, existing, "each of these tables is staged")
    return Proposal(dataclasses.replace(job, executor=plan.executor), plan.models, existing)


def _propose_layers(
    workspace: Workspace, job: Job, request: Request, description: str
) -> Proposal | Scaffold:
    """Vote on one query for the description, and then split it into layers."""
    project, saved = workspace.project, saved_answers(workspace.project)
    split = find_split(job.cache, description) if request.pick is not None else None
    name = request.options.name or (split.options.name if split else None) or _name_in(description)
    for earlier in saved if not request.force else ():
        is_same = (earlier.kind, earlier.evidence.question) == ("model", description)
        if is_same and name in (None, earlier.name):
            models = [t for t in job.catalog.by_id.values() if ("ref", earlier.name) in t.refs]
            why = "it was written for this description"
            return _already_exists(job.log, description, models[:1], why)

    # A name that is taken is refused now, before any model call is paid for.
    mart = model_destination(project, job.catalog, description, name, request.force)
    old_steps = {
        a.name
        for a in saved
        if mart.replaces and a.evidence.question == intermediate_question(mart.name)
    }
    for replaced in (mart.name, *old_steps):
        job = job.without_model(replaced)
    selection = select_answer(workspace, job, request, description, split)
    if not ((winner := selection.accepted) and winner.query):
        return scaffold_result(job.log, description, build_answer(job, selection, request.masked))
    options = request.options
    if not (request.force or options.materialized):
        marts_only = bool(name or _ASKS_FOR_MART.search(description))
        shown = selection.outcome.context.tables
        if found := _model_with_answer(job.executor, winner, shown, marts_only):
            model, why = found
            answer = build_answer(job, selection, request.masked)
            return _already_exists(job.log, description, [model], why, answer)

    plan, tables = Plan(job, project), winner.query.tables
    reads_unstaged = len(tables) == 1 and is_raw(tables[0]) and not plan.staging_models(tables[0])
    if reads_unstaged and asks_for_staging(description) and not (name or aggregates(winner.query)):
        plan.add(plan.staging_path(tables[0]), "staging", description, winner, options)
    else:
        mart = model_destination(
            project, job.catalog, description, name, request.force, winner.query, layered=True
        )
        candidate = plan.read_from_staging(winner)
        taken = (model_names(project, job.catalog).keys() - old_steps) | {mart.name.lower()}
        if options.materialized != "incremental":  # its filter must come before any grouping
            candidate = plan.extract_intermediate_models(candidate, mart.name, taken)
        plan.add(mart.sql_path.with_suffix(""), "mart", description, candidate, options)
        for unused in sorted(old_steps - {new.path.name for new in plan.models}):
            job.log.warn(f"{mart.name} no longer reads {unused}. Delete it if nothing else does.")
    final = plan.executor.check_distrusting_keys(plan.models[-1].model.candidate, winner)
    job = dataclasses.replace(job, executor=plan.executor)
    return Proposal(job, plan.models, selection=selection.with_winner(final))


def _name_in(description: str) -> str | None:
    """The name that the description gives, as in "a model called fct_orders"."""
    match = _GIVEN_NAME.search(description)
    return (match[1] or match[2]) if match else None


def _already_exists(
    log: UsageLog, description: str, models: list[Table], why: str, answer: Answer | None = None
) -> Scaffold:
    names = ", ".join(model.name for model in models)
    reason = f"This is already answered by {names}: {why}. Nothing was written."
    result = scaffold_result(log, description, answer, map(reused_model, models))
    return replace(result, status="exists", reason=reason)


def _model_with_answer(
    executor: Executor, winner: Candidate, shown: Sequence[Table], marts_only: bool
) -> tuple[Table, str] | None:
    """An existing model that gives the answer, and how we know. `shown` is the prompt's tables."""
    query, catalog = winner.query, executor.catalog
    assert query

    def is_eligible(table: Table) -> bool:
        return table.kind == "model" and (not marts_only or layer_of(table) == "mart")

    if only_reads(query) and is_eligible(query.tables[0]):
        return query.tables[0], "the query that won only reads its columns"
    if not (winner.result and winner.result.row_count):
        return None

    # A table that the query filters or joins may equal the result today, and not tomorrow.
    upstream = catalog.with_ancestors(query.tables).keys()
    shown_ids = {table.id for table in shown}
    to_compare: list[tuple[Table, list[Column]]] = []
    for table in catalog.tables:
        is_related = table.id in shown_ids or not upstream.isdisjoint(table.parents)
        if is_eligible(table) and is_related and table.id not in upstream:
            same_names = [column for name in winner.columns if (column := table.column(name))]
            if len(same_names) == len(winner.columns):
                to_compare.insert(0, (table, same_names))
            elif len(table.columns) == len(winner.columns) and winner.result.row_count > 1:
                to_compare.append((table, top_level_columns(table)))
    for table, columns in to_compare[:MAX_COMPARED]:
        listed = ", ".join(quote(column.name, catalog.dialect) for column in columns)
        rows = executor.run(f"select {listed} from {quote_short(table.name, catalog.dialect)}")
        if same_answer(executor, winner, rows):
            return table, "it holds the same rows as the query that won"
    return None
