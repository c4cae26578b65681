"""Puts one saved file through the guard and the warehouse again, and says what is wrong."""

import re
from collections.abc import Iterator

from ssev_dbt.checks.runner import unresolved_refs
from ssev_dbt.context.privacy.error_mask import mask_values
from ssev_dbt.context.privacy.shapes import has_personal_shape
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import (
    DbtFailed,
    ExcludedTable,
    OverBudget,
    Refused,
    SsevError,
    TimedOut,
    Unparsable,
)
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.repair.hints import repair_hint
from ssev_dbt.review.drift import Drift
from ssev_dbt.review.files import CheckedFile
from ssev_dbt.review.probe_log import ProbeLog
from ssev_dbt.review.results import Cause

_FROM_THE_WAREHOUSE = re.compile(r"Database Error|Runtime Error in ")


def recheck(job: Job, log: ProbeLog, subject: CheckedFile, text: str) -> Iterator[Cause]:
    candidate = job.executor.run(text, subject.name)
    if not (candidate.works and candidate.query):
        yield _failure(job.executor, subject, candidate)
        return
    for finding in unresolved_refs(candidate.query):
        yield Cause("compile", finding.message, "Try it with `dbt show`.", "skipped")
    saved, result = subject.saved, candidate.result
    evidence, edited = (saved.evidence, saved.stale) if saved else (None, False)
    drift = Drift(job, log, subject.name, candidate.query, evidence, edited)
    yield from drift.columns(candidate.columns, result)
    if result:
        yield from drift.rows(result)
        yield from drift.grain(result)
        yield from drift.values_and_joins(result)


def hand_edit(subject: CheckedFile) -> Iterator[Cause]:
    if subject.saved and subject.saved.stale:
        message = "It was edited by hand, so its evidence is stale."
        hint = f"If it is right, run `dbt-ssev approve {subject.name}`."
        yield Cause("hand_edit", message, hint, "stale")


def not_compiled(error: SsevError, code: str, catalog: Catalog) -> Cause:
    """A macro may run a query, whose error dbt then repeats with the data that it quotes."""
    message = error.message
    if isinstance(error, DbtFailed) and error.command == "compile":
        cause = error.cause
        if _FROM_THE_WAREHOUSE.search(cause) or has_personal_shape(cause):
            masked = mask_values(cause, code, [table.name for table in catalog.tables])
            message = message.removesuffix(cause) + masked
    return Cause("guard" if isinstance(error, Refused) else "compile", message, error.hint)


def _failure(executor: Executor, subject: CheckedFile, candidate: Candidate) -> Cause:
    failure, fix = candidate.failure, f"Mend it, or run `dbt-ssev fix {subject.label}`."
    assert failure
    if isinstance(failure, TimedOut | OverBudget):
        return Cause.of("run", failure, "incomplete")
    if isinstance(failure, Unparsable):
        return Cause("syntax", failure.message, fix)
    if candidate.query is None:
        # What ssev.yml keeps from the generators is no fault in a person's own analysis.
        if subject.saved is None and isinstance(failure, ExcludedTable):
            return Cause("guard", failure.message, "Allow it in ssev.yml to check this.", "skipped")
        return Cause.of("guard", failure)
    if executor.session is None:
        return Cause("run", failure.message, f"{failure.hint} {fix}".strip())
    hint = repair_hint(candidate.query, candidate.error, executor.catalog)
    # Past its first paragraph, an error only quotes the SQL.
    error = " ".join(candidate.error.partition("\n\n")[0].split())
    return Cause("run", f"It does not run: {error}", f"{' '.join(hint.split())} {fix}".strip())
