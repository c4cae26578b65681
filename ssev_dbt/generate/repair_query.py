"""Repairing a person's own query: the generators' refinement and vote, from one failed draft."""

from dataclasses import replace

from ssev_dbt.context.build import build_context
from ssev_dbt.core.errors import (
    NotReadOnly,
    OverBudget,
    ReadsOutsideProject,
    TimedOut,
    UnknownTable,
)
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.generation import refine_all
from ssev_dbt.generate.generators import FIRST_ROUND, generators_for
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.outcome import Outcome, count_votes
from ssev_dbt.generate.redact_literals import RedactingModels, personal_values
from ssev_dbt.generate.vote import unanimous
from ssev_dbt.repair.file_edits import named_tables
from ssev_dbt.sql.tokens import code_pieces

TASK = (
    "What does this query's author mean it to return? Change only what is at fault. Keep its "
    "columns and their names, its filters, its layout, and each ref() and source() that is right."
)


def is_repairable(executor: Executor, failed: Candidate, may_change_tables: bool) -> bool:
    """False where the SQL may well be right, so that a model could only make it something else."""
    failure = failed.failure
    if isinstance(failure, TimedOut | OverBudget | NotReadOnly | ReadsOutsideProject):
        return False
    if isinstance(failure, UnknownTable) and not may_change_tables:
        return False
    unreadable = {out.table.id for out in executor.catalog.left_out}
    return not any(
        table.id in unreadable for table in named_tables(failed.text or "", executor.catalog)
    )


def redact_literals(job: Job, *texts: str) -> Job:
    """The job, with no personal value in these texts reaching a model."""
    values = (
        value
        for text in texts
        for value in personal_values(job.executor, text, named_tables(text, job.catalog))
    )
    models = RedactingModels(job.caller.models, values)
    return replace(job, caller=replace(job.caller, models=models))


def repair(job: Job, failed: Candidate, background: str = "") -> Outcome:
    sql = failed.text or ""
    words = (
        piece.text for piece in code_pieces(sql, job.catalog.dialect) if piece.kind != "string"
    )
    readable = {table.id for table in job.catalog.tables}
    tables = [table.id for table in named_tables(sql, job.catalog) if table.id in readable]
    context = replace(
        build_context(job.sources, " ".join(dict.fromkeys(words))[:2000], tables),
        question=TASK,
        examples=(),
        background=background,
        is_own_sql=True,
    )
    generators = generators_for(job.settings)
    opening = len(generators) if job.settings.effort in ("thorough", "deep") else FIRST_ROUND
    candidates: list[Candidate] = []
    for waiting in (generators[:opening], generators[opening:]):
        group = job.caller.reachable(waiting)
        drafts = [replace(failed, generator=generator.name) for generator in group]
        candidates += refine_all(job, context, group, drafts)
        outcome = count_votes(job, context, candidates)
        if unanimous(outcome.ballots):
            break
    job.caller.require_a_model()
    return outcome
