"""Puts one saved file through the guard and the warehouse again, and says what is wrong."""

import re
from collections.abc import Callable, Iterator
from functools import partial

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
from ssev_dbt.repair.hints import repair_hint
from ssev_dbt.review.drift import Drift
from ssev_dbt.review.files import CheckedFile
from ssev_dbt.review.probe_log import ProbeLog
from ssev_dbt.review.results import Cause

_FROM_THE_WAREHOUSE = re.compile(r"Database Error|Runtime Error in ")


def recheck(
    executor: Executor, log: ProbeLog, file: CheckedFile, text: str
) -> tuple[list[Cause], Callable[[], list[Cause]]]:
    """What can fail the file, and a function that runs the checks that can only warn."""
    candidate = executor.run(text, file.name)
    if not (candidate.works and candidate.query):
        return [_failure(executor, file, candidate)], list
    causes = [
        Cause("compile", finding.message, "Try it with `dbt show`.", "skipped")
        for finding in unresolved_refs(candidate.query)
    ]
    saved, result = file.saved, candidate.result
    evidence, edited = (saved.evidence, saved.stale) if saved else (None, False)
    drift = Drift(executor, log, file.name, candidate.query, evidence, edited)
    causes += drift.columns(candidate.columns, result)
    if not result:
        return causes, list
    causes += [*drift.rows(result), *drift.grain(result), *drift.failing_checks(result)]
    return causes, partial(drift.warning_checks, result)


def hand_edit(file: CheckedFile) -> Iterator[Cause]:
    if file.saved and file.saved.stale:
        message = "It was edited by hand, so its evidence is stale."
        hint = f"If it is right, run `dbt-ssev approve {file.name}`."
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


def _failure(executor: Executor, file: CheckedFile, candidate: Candidate) -> Cause:
    failure, fix = candidate.failure, f"Correct it, or run `dbt-ssev fix {file.label}`."
    assert failure
    if isinstance(failure, TimedOut | OverBudget):
        return Cause.of("run", failure, "incomplete")
    if isinstance(failure, Unparsable):
        return Cause("syntax", failure.message, fix)
    if candidate.query is None:
        # What ssev.yml keeps from the generators is no fault in a person's own analysis.
        if file.saved is None and isinstance(failure, ExcludedTable):
            return Cause("guard", failure.message, "Allow it in ssev.yml to check this.", "skipped")
        return Cause.of("guard", failure)
    if executor.session is None:
        return Cause("run", failure.message, f"{failure.hint} {fix}".strip())
    hint = repair_hint(candidate.query, candidate.error, executor.catalog)
    # Past its first paragraph, an error only quotes the SQL.
    error = " ".join(candidate.error.partition("\n\n")[0].split())
    return Cause("run", f"It does not run: {error}", f"{' '.join(hint.split())} {fix}".strip())
