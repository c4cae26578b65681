"""Trying one SQL text: the guard, the warehouse, the checks, and repairs that need no model."""

from dataclasses import replace

from ssev_dbt.core.errors import Mistyped, OverBudget, QueryError, QueryFailed, TimedOut, TooLarge
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.hints import sure_fix
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.voting.grouping import agree
from ssev_dbt.sql.lineage.validate import validate
from ssev_dbt.sql.porting.transpile import rescues

MAX_SURE_FIXES = 4


def trial(job: Job, generator: str, text: str, question: str) -> Candidate:
    """Try `text`. If it fails, try the sure fixes and its readings in other dialects."""
    first = run(job, generator, text)
    if not first.works and not isinstance(first.failure, TimedOut | OverBudget | TooLarge):
        first = _respelled(job, first) or _ported(job, first) or first
    return checked(job, first, question)


def run(job: Job, generator: str, text: str) -> Candidate:
    """Try `text` exactly as it is."""
    query = None
    try:
        query = job.guard.admit(text)
        if job.session is None:
            return Candidate(generator, text, query, columns=validate(query))
        result = job.session.run(query)
        return Candidate(generator, text, query, result, result.columns)
    except QueryError as failure:
        error = str(failure)
        if query and job.session and type(failure) is QueryFailed:
            error = job.privacy.mask_error(query, error)
        return Candidate(generator, text, query, failure=failure, error=error)


def checked(job: Job, candidate: Candidate, question: str) -> Candidate:
    if candidate.query is None or candidate.error:
        return candidate
    findings = job.checker.check(candidate.query, candidate.result, question)
    return replace(candidate, findings=findings)


def _respelled(job: Job, failed: Candidate) -> Candidate | None:
    latest = failed
    for _ in range(MAX_SURE_FIXES):
        fixed = sure_fix(latest.text or "", latest.error, job.guard)
        if fixed is None:
            break
        latest = run(job, failed.generator, fixed)
        if latest.works:
            return latest
    return None


def _ported(job: Job, failed: Candidate) -> Candidate | None:
    """The text as another dialect's, if all such readings that work give the same result."""
    if isinstance(failed.failure, Mistyped):  # a port could quote the stray character as an alias
        return None
    readings = rescues(failed.text or "", job.catalog.dialect, job.catalog)
    working = [each for text in readings if (each := run(job, failed.generator, text)).works]
    if working and all(agree(job, working[0], other, ordered=False) for other in working[1:]):
        return working[0]
    return None
