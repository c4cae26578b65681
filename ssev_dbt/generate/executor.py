"""Runs SQL through the guard, the warehouse and the checks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import (
    Mistyped,
    OverBudget,
    QueryError,
    QueryFailed,
    Refused,
    TimedOut,
    TooLarge,
)
from ssev_dbt.core.findings import Kind
from ssev_dbt.core.result import Result
from ssev_dbt.core.settings import VoteOn
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.follow_up import last_follow_up
from ssev_dbt.llm.reply import Reply
from ssev_dbt.repair.autofix import autofix
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import validate
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.transpile.port import ports_from_other_dialects
from ssev_dbt.warehouse.session import Session

MAX_AUTOFIXES = 4
PREVIEW_ROWS = 50
_ABOUT_DEFINITIONS = (Kind("broken_rule"), Kind("metric_differs"))


@dataclass(frozen=True)
class Executor:
    guard: Guard
    privacy: Privacy
    checker: Checker
    session: Session | None  # None offline, where names are only checked against the catalog
    # The guard's verdict on each text whose macro calls dbt has rendered.
    templates: Mapping[str, Query | Refused] = field(default_factory=dict)

    @property
    def catalog(self) -> Catalog:
        return self.guard.catalog

    def run(self, text: str, generator: str = "") -> Candidate:
        """Run `text` exactly as it is. A failure is returned in the candidate, not raised."""
        query = None
        try:
            admitted = self.templates.get(text) or self.guard.admit(text)
            if isinstance(admitted, Refused):
                raise admitted
            query = admitted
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
        understood = candidate.reply.understood if candidate.reply else None
        question = question and ((candidate.reply and candidate.reply.restated) or question)
        check = partial(self.checker.run, candidate.query, candidate.result, understood=understood)
        run = check(question, in_english=candidate.in_english)
        if run.findings and (follow_up := last_follow_up(question)):
            # It may override the words before it, as "make it 10" does "the top 5".
            still = {finding.key for finding in check(follow_up).findings}
            kept = (f for f in run.findings if f.key in still or f.kind in _ABOUT_DEFINITIONS)
            run = replace(run, findings=tuple(kept))
        findings = run.reported(candidate.query)
        return replace(candidate, findings=findings, checks=run, question=question)

    def check_distrusting_keys(
        self, candidate: Candidate, voted: Candidate | None = None
    ) -> Candidate:
        """Check it as `check` will: with no question, and probing joins on tested keys too.

        What its question settles is recorded, and not reported. If it is a restyled `voted`, the
        question is that one's.
        """
        query, result, voted = candidate.query, candidate.result, voted or candidate
        assert query
        check = partial(self.checker.run, query, result, trust_keys=False)
        found = {finding.key: finding for finding in candidate.findings}
        for finding in check().reported(query):
            found.setdefault(finding.key, finding)
        new = sorted(found.keys() - {finding.key for finding in voted.findings})
        settled = []
        if new and voted.question:
            understood = voted.reply.understood if voted.reply else None
            run = check(voted.question, understood=understood, in_english=voted.in_english)
            standing = {finding.key: finding for finding in run.reported(query)}
            settled = [key for key in new if key not in standing]
            found |= {key: standing[key] for key in new if key in standing}
        findings = tuple(finding for key, finding in found.items() if key not in settled)
        return replace(candidate, findings=findings, settled=tuple(settled))

    def agree(self, a: Candidate, b: Candidate, ordered: bool, on: VoteOn = "result") -> bool:
        """Whether two working candidates give the same result or, offline, are the same SQL."""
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


def execute_candidate(
    executor: Executor, generator: str, text: str, question: str, reply: Reply | None = None
) -> Candidate:
    """Run and check `text`. If it fails, first try the fixes that need no language model."""
    candidate = executor.run(text, generator)
    if not candidate.works and not isinstance(candidate.failure, TimedOut | OverBudget | TooLarge):
        candidate = _autofixed(executor, candidate) or _transpiled(executor, candidate) or candidate
    return executor.check(replace(candidate, reply=reply), question)


def _autofixed(executor: Executor, failed: Candidate) -> Candidate | None:
    latest = failed
    for _ in range(MAX_AUTOFIXES):
        fixed = autofix(latest.text or "", latest.error, executor.guard)
        if fixed is None:
            break
        latest = executor.run(fixed, failed.generator)
        if latest.works:
            return latest
    return None


def _transpiled(executor: Executor, failed: Candidate) -> Candidate | None:
    """Read the text as other dialects. Accept it if every version that runs agrees."""
    if isinstance(failed.failure, Mistyped):  # a port could quote the stray character as an alias
        return None
    versions = ports_from_other_dialects(
        failed.text or "", executor.catalog.dialect, executor.catalog
    )
    candidates = (executor.run(text, failed.generator) for text in versions)
    working = [candidate for candidate in candidates if candidate.works]
    if working and all(executor.agree(working[0], other, ordered=False) for other in working[1:]):
        return working[0]
    return None
