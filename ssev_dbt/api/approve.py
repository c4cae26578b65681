"""`approve`: records that a person has confirmed an answer."""

from datetime import datetime, timezone

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import QueryFailed, SsevError
from ssev_dbt.core.evidence import sql_digest
from ssev_dbt.core.files import write_file
from ssev_dbt.generate.answer import with_measurements
from ssev_dbt.generate.generators import generators_for
from ssev_dbt.generate.weights import Standing, learned_weights
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.output.dbt_files import require_unchanged
from ssev_dbt.project.compiled import runnable_sql
from ssev_dbt.project.evidence import find_answer, saved_answers, with_evidence
from ssev_dbt.review.recheck import not_compiled


class Approval(Struct, frozen=True):
    name: str
    question: str
    renewed: bool  # the SQL had been edited by hand
    warnings: tuple[str, ...]
    files: tuple[str, ...]
    generators: tuple[Standing, ...]


def approve(workspace: Workspace, name: str) -> Approval:
    project = workspace.project
    saved = find_answer(project, name)
    text = runnable_sql(project, [saved.sql_path])[saved.sql_path]
    if isinstance(text, SsevError):
        cause = not_compiled(text, saved.sql, Catalog("", ()))
        raise QueryFailed(f"{saved.name} does not compile: {cause.message}", cause.hint)
    # `check` compares with this record, so measure as it does: fresh columns, no trusted keys.
    workspace.forget_columns()
    with workspace.job() as job:
        candidate = job.executor.run(text, saved.name)
        if not (candidate.works and candidate.query):
            raise QueryFailed(f"{saved.name} does not run: {candidate.error}", "Fix it first.")
        candidate = job.executor.check_distrusting_keys(candidate)
        warnings = tuple(finding.message for finding in candidate.findings)
        # Offline we learn less than is recorded, so keep the record unless the SQL has changed.
        keep_record = job.executor.session is None and not saved.stale
        evidence = (
            saved.evidence
            if keep_record
            else with_measurements(job.executor, saved.evidence, candidate)
        )
    if saved.stale:  # the votes were cast for other SQL
        evidence = replace(
            evidence, votes=(), picked=False, confidence="unverified", warnings=warnings
        )
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    approved = now if saved.stale else evidence.approved or now
    evidence = replace(evidence, sql_digest=sql_digest(saved.sql), approved=approved)
    with job.cache.lock("write"):
        require_unchanged(saved)
        write_file(saved.yaml_path, with_evidence(saved, evidence))

    generators = [generator.name for generator in generators_for(job.settings)]
    current = (answer.evidence for answer in saved_answers(project) if not answer.stale)
    weights = learned_weights(job.settings.voting, len(generators), current)
    return Approval(
        saved.name,
        evidence.question,
        saved.stale,
        warnings,
        (project.layout.relative(saved.yaml_path),),
        weights.standings(),
    )
