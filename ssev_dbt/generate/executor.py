"""Runs SQL through the guard, the warehouse and the checks."""

from dataclasses import dataclass, replace

from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import Mistyped, OverBudget, QueryError, QueryFailed, TimedOut, TooLarge
from ssev_dbt.core.result import Result
from ssev_dbt.core.settings import VoteOn
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.repair.hints import autofix
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import validate
from ssev_dbt.sql.transpile.port import ports_from_other_dialects
from ssev_dbt.warehouse.session import Session

MAX_AUTOFIXES = 4
PREVIEW_ROWS = 50


@dataclass(frozen=True)
class Executor:
    guard: Guard
    privacy: Privacy
    checker: Checker
    session: Session | None  # None offline, where names are only checked against the catalog

    @property
    def catalog(self) -> Catalog:
        return self.guard.catalog

    def run(self, text: str, generator: str = "") -> Candidate:
        """Run `text` exactly as it is. A failure is returned in the candidate, not raised."""
        query = None
        try:
            query = self.guard.admit(text)
            if self.session is None:
                return Candidate(generator, text, query, columns=validate(query))
            result = self.session.run(query)
            return Candidate(generator, text, query, result, result.columns)
        except QueryError as failure:
            error = str(failure)
            if query and self.session and type(failure) is QueryFailed:
                error = self.privacy.mask_error(query, error)
            return Candidate(generator, text, query, failure=failure, error=error)

    def check(self, candidate: Candidate, question: str = "") -> Candidate:
        """The candidate with its findings."""
        if candidate.query is None or candidate.error:
            return candidate
        findings = self.checker.check(candidate.query, candidate.result, question)
        return replace(candidate, findings=findings)

    def check_distrusting_keys(self, candidate: Candidate) -> Candidate:
        """Also probe its joins on tested keys, which may have broken since dbt tested them."""
        assert candidate.query
        found = self.checker.check(candidate.query, candidate.result, "", trust_keys=False)
        known = {(finding.kind, finding.subject) for finding in candidate.findings}
        more = (finding for finding in found if (finding.kind, finding.subject) not in known)
        return replace(candidate, findings=(*candidate.findings, *more))

    def agree(self, a: Candidate, b: Candidate, ordered: bool, on: VoteOn = "result") -> bool:
        assert a.query and b.query
        if a.query.sql == b.query.sql:
            return True
        if self.session is None or on == "sql":
            return a.query.canonical == b.query.canonical
        return self.session.same(a.query, b.query, ordered)

    def preview(self, candidate: Candidate, masked: bool) -> Result:
        """Its first rows. With `masked`, they show no personal data."""
        if candidate.query is None or candidate.result is None:
            return Result(candidate.columns, (), 0)
        preview = replace(candidate.result, rows=candidate.result.rows[:PREVIEW_ROWS])
        return self.privacy.mask_result(candidate.query, preview) if masked else preview


def execute_candidate(executor: Executor, generator: str, text: str, question: str) -> Candidate:
    """Try `text`. If it fails, try the fixes that need no language model."""
    first = executor.run(text, generator)
    if not first.works and not isinstance(first.failure, TimedOut | OverBudget | TooLarge):
        first = _respelled(executor, first) or _ported(executor, first) or first
    return executor.check(first, question)


def _respelled(executor: Executor, failed: Candidate) -> Candidate | None:
    latest = failed
    for _ in range(MAX_AUTOFIXES):
        fixed = autofix(latest.text or "", latest.error, executor.guard)
        if fixed is None:
            break
        latest = executor.run(fixed, failed.generator)
        if latest.works:
            return latest
    return None


def _ported(executor: Executor, failed: Candidate) -> Candidate | None:
    """The text as another dialect's, if all such readings that work give the same result."""
    if isinstance(failed.failure, Mistyped):  # a port could quote the stray character as an alias
        return None
    readings = ports_from_other_dialects(
        failed.text or "", executor.catalog.dialect, executor.catalog
    )
    working = [each for text in readings if (each := executor.run(text, failed.generator)).works]
    if working and all(executor.agree(working[0], other, ordered=False) for other in working[1:]):
        return working[0]
    return None
