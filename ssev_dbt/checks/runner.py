"""Runs the checks on a query, and confirms what they find on the warehouse."""

import math
import threading
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module

from ssev_dbt.checks.base import (
    Check,
    CheckContext,
    NotChecked,
    PossibleFinding,
    Reason,
    RuleOutcome,
)
from ssev_dbt.checks.details import describe_difference, position_of
from ssev_dbt.checks.filters import LOOKUP_SHARE, MAX_VALUES, Filter, filters
from ssev_dbt.checks.prechecks import SharedScans
from ssev_dbt.checks.probes import repeats_probe
from ssev_dbt.context.conditions import ProjectRules
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.errors import OverBudget, QueryError, SsevError, TimedOut
from ssev_dbt.core.evidence import FilterValue
from ssev_dbt.core.findings import Finding, Kind, unchecked
from ssev_dbt.core.parallel import in_background, parallel_map
from ssev_dbt.core.result import Result
from ssev_dbt.core.understanding import Understanding
from ssev_dbt.sql.blocks import grain_positions
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.session import Session

_WORKERS = 4
_NOT_FOLLOWED = "The checks could not follow all of this query, so they may have missed a fault."


@dataclass
class ProbeResults:
    """What the warehouse answered. While it answers the same, the verdicts are the same."""

    counts: dict[str, list[int]] = field(default_factory=dict)  # by the probe's text
    same_result: dict[str, bool] = field(default_factory=dict)  # by the corrected query's text


@dataclass(frozen=True)
class CheckRun:
    findings: tuple[Finding, ...]
    ran: tuple[Kind, ...]  # the checks that ran in full
    not_checked: tuple[NotChecked, ...]  # every other check, with the reason
    probed: ProbeResults
    rules: tuple[RuleOutcome, ...] = ()

    def reported(self, query: Query) -> tuple[Finding, ...]:
        """The findings, then an `unchecked` one for each check that did not finish."""
        unfinished = (gap for gap in self.not_checked if gap.message)
        warnings = dict.fromkeys(
            unchecked(f"{gap.message} {gap.hint}".strip(), gap.subject) for gap in unfinished
        )
        return (*self.findings, *warnings, *unresolved_refs(query))


class Checker:
    """With no session, it reports only what keys, types and accepted values prove."""

    def __init__(
        self,
        guard: Guard,
        session: Session | None,
        values: Values | None,
        privacy: Privacy,
        rules: ProjectRules | None = None,
    ) -> None:
        self.rules = rules
        self._catalog = guard.catalog
        self._admit = cache(guard.admit)  # many queries call for the same probe
        self._session = session
        self._values = values
        self._privacy = privacy
        self._sessions = {1.0: session} if session else {}  # by share of the byte budget
        self._lock = threading.Lock()

    def check(
        self,
        query: Query,
        result: Result | None,
        question: str,
        trust_keys: bool = True,
        understood: Understanding | None = None,
    ) -> tuple[Finding, ...]:
        """What `run` has to report."""
        run = self.run(query, result, question, trust_keys=trust_keys, understood=understood)
        return run.reported(query)

    def run(
        self,
        query: Query,
        result: Result | None,
        question: str = "",
        *,
        checks: Sequence[Check] | None = None,
        trust_keys: bool = True,
        accepted: Collection[str] = (),
        recorded_values: Sequence[FilterValue] = (),
        understood: Understanding | None = None,
        in_english: str = "",
    ) -> CheckRun:
        """Run `checks`, or all of them. Findings whose keys are `accepted` are left out.

        Without `trust_keys`, joins on tested keys are probed too, in case a key has broken.
        """
        from ssev_dbt.checks.registry import CHECKS  # no prompt needs to wait for these

        checks = CHECKS if checks is None else checks
        probed, session = ProbeResults(), self._session

        def confirm(possible: PossibleFinding) -> Finding | NotChecked | None:
            return self._confirm(query, possible, 1, SharedScans(()), probed)

        context = CheckContext(
            query=query,
            result=result,
            question=question and (in_english or question),
            typed_question=question,
            catalog=self._catalog,
            privacy=self._privacy,
            values=self._values,
            trust_keys=trust_keys or self._session is None,
            recorded_values=recorded_values,
            understood=understood,
            rules=self.rules,
            run=(lambda sql: session.run(self._admit(sql))) if session else None,
            confirm=confirm if session else None,
        )
        found = [item for check in checks for item in _find(check, context)]
        possible = [item for item in found if isinstance(item, PossibleFinding)]
        possible = [item for item in possible if item.finding.key not in accepted]
        on_data = [item for item in possible if item.probes or item.correction]
        shares = {check.kind: check.byte_share for check in checks}
        scans = SharedScans(precheck for item in on_data for precheck in item.prechecks)
        outcomes = parallel_map(
            lambda item: self._confirm(
                query, item, shares.get(item.finding.kind, 1), scans, probed
            ),
            on_data,
            _WORKERS,
        )
        plain = [item for item in possible if not (item.probes or item.correction)]
        outcomes += [self._finalize(item.finding, item, query) for item in plain]
        if self._session is None:
            outcomes += [NotChecked(item.finding.kind, "no_warehouse") for item in on_data]
            outcomes += [NotChecked(c.kind, "no_warehouse") for c in checks if c.reads_rows]

        findings = [item for item in outcomes if isinstance(item, Finding)]
        gaps = dict.fromkeys(item for item in (*found, *outcomes) if isinstance(item, NotChecked))
        unfinished = {gap.kind for gap in gaps}
        return CheckRun(
            _merged([finding for finding in findings if finding.key not in accepted], checks),
            tuple(check.kind for check in checks if check.kind not in unfinished),
            tuple(gaps),
            probed,
            tuple(item for item in found if isinstance(item, RuleOutcome)),
        )

    def counts(self, probe: str, byte_share: float = 1) -> list[int]:
        """A probe's first row, or nothing where it has none. Raises QueryError."""
        assert self._session
        with self._lock:
            if byte_share not in self._sessions:
                self._sessions[byte_share] = self._session.aside(math.inf, byte_share)
        rows = self._sessions[byte_share].run(self._admit(probe)).rows
        return [int(count or 0) for row in rows[:1] for count in row]

    def same_result(self, query: Query, corrected_sql: str) -> bool:
        """Whether the two give the same rows, in the same order if the query has one."""
        assert self._session
        corrected = self._admit(corrected_sql)
        if self._session.same(query, corrected, query.ordered):
            return True
        # `same` also says no where it could not finish on two large results, and leaves a note.
        before, after = self._session.run(query), self._session.run(corrected)
        if self._session.notes and not before.complete and before.row_count == after.row_count:
            raise QueryError("The two results could not be compared.")
        return False

    def filter_values(self, query: Query) -> tuple[FilterValue, ...]:
        """The values that the query filters on, which exist and may be stored."""
        if self._session is None:
            return ()
        try:
            every = filters(query)[:MAX_VALUES]
        except Exception:  # `run` has reported it
            return ()

        def is_held(found: Filter) -> bool:
            try:
                return any(self.counts(found.lookup_sql(query.dialect), LOOKUP_SHARE))
            except QueryError:
                return False

        plain = [found for found in every if not (found.probe or found.table.required_filter)]
        exist = parallel_map(is_held, plain, _WORKERS)
        stored = (
            found.stored
            for found, exists in zip(plain, exist, strict=True)
            if exists and self._privacy.may_show(found.table, found.column.name, [found.value])
        )
        return tuple(dict.fromkeys(stored))

    def grain(self, query: Query, result: Result | None) -> tuple[str, ...]:
        """The output columns that are unique together by construction, and on the data."""
        places = grain_positions(query)
        if not result or not places or places[-1] >= len(result.columns):
            return ()
        names = tuple(result.columns[place] for place in places)
        if not result.complete:
            return names if self.is_unique(query, names) else ()
        keys = {repr([row[place] for place in places]) for row in result.rows}
        return names if len(keys) == result.row_count else ()

    def is_unique(self, query: Query, columns: Sequence[str]) -> bool | None:
        """Whether no two rows of the result agree on these columns. None if it can't be told."""
        if not columns or self._session is None:
            return None
        try:
            return not self.counts(repeats_probe(query, columns))[0]
        except QueryError:
            return None

    def _confirm(
        self,
        query: Query,
        possible: PossibleFinding,
        byte_share: float,
        scans: SharedScans,
        probed: ProbeResults,
    ) -> Finding | NotChecked | None:
        if self._session is None:
            declared = possible.finding if possible.declared else None
            return declared and self._finalize(declared, possible, query)
        try:
            finding = self._probe(possible, byte_share, scans, probed)
            if finding and possible.correction:
                finding = self._compare(query, finding, possible, probed)
        except QueryError as error:
            return probe_failure(possible.finding.kind, possible.finding.subject, error)
        except SsevError:
            raise
        except Exception:  # a crash must not cost the user an answer
            kind, subject = possible.finding.kind, possible.finding.subject
            return _unfinished(kind, subject, "not_followed", "Its counts could not be read.")
        return finding and self._finalize(finding, possible, query)

    def _probe(
        self, possible: PossibleFinding, byte_share: float, scans: SharedScans, probed: ProbeResults
    ) -> Finding | None:
        def run(probe: str) -> list[int]:
            return probed.counts.setdefault(probe, self.counts(probe, byte_share))

        if scans.rule_out(possible.prechecks, run):
            return None
        counts = [count for probe in possible.probes for count in run(probe) or [0]]
        if possible.verdict:
            return possible.verdict(counts)
        return possible.finding if all(counts) else None

    def _compare(
        self, query: Query, finding: Finding, possible: PossibleFinding, probed: ProbeResults
    ) -> Finding | None:
        assert self._session and possible.correction
        sql = possible.correction()
        try:
            same = probed.same_result[sql] = self.same_result(query, sql)
        except QueryError:
            if possible.stands_if_equal or possible.stands_uncorrected:
                return finding
            raise
        if same:
            return finding if possible.stands_if_equal else None
        before, after = (
            self._privacy.mask_result(version, self._session.run(version))
            for version in (query, self._admit(sql))
        )
        return replace(finding, corrected_sql=sql, figures=describe_difference(before, after))

    def _finalize(self, finding: Finding, possible: PossibleFinding, query: Query) -> Finding:
        """Add its position. With no warehouse it is a doubt: only data can confirm an error."""
        position = position_of(possible.node, query) if possible.node else None
        level = finding.level if self._session else "doubt"
        return replace(finding, position=position, level=level)


@cache
def warm_checks() -> None:
    """Import the checks in the background. Call it before a wait for dbt or a language model."""
    in_background(lambda: import_module("ssev_dbt.checks.registry"))


def _find(
    check: Check, context: CheckContext
) -> Iterator[PossibleFinding | NotChecked | RuleOutcome]:
    if check.needs_question and not context.question:
        yield NotChecked(check.kind, "no_question")
        return
    try:
        if context.query.tables and not context.blocks:
            yield NotChecked(check.kind, "not_followed", _NOT_FOLLOWED)
        for number, item in enumerate(check.find(context)):
            if number == check.limit:
                yield NotChecked(check.kind, "not_followed", _NOT_FOLLOWED)
                return
            yield item
    except Exception as error:  # SQL that a check can't follow must not cost the user an answer
        if isinstance(error, SsevError) and not isinstance(error, QueryError):
            raise
        name = check.kind.replace("_", " ")
        message = f"The check for {name} broke off: it could not follow this query."
        yield NotChecked(check.kind, "not_followed", message, name)


def _merged(findings: Sequence[Finding], checks: Sequence[Check]) -> tuple[Finding, ...]:
    """The first finding of each key. One that another explains leaves the repair to that one."""
    kinds = {finding.kind for finding in findings}
    explained = {check.kind for check in checks if check.explained_by in kinds}
    by_key: dict[str, Finding] = {}
    for finding in findings:
        kept = replace(finding, hint="", repairable=False) if finding.kind in explained else finding
        by_key.setdefault(finding.key, kept)
    return tuple(by_key.values())


def probe_failure(kind: Kind, subject: str, error: QueryError) -> NotChecked:
    if isinstance(error, TimedOut | OverBudget):
        return replace(_unfinished(kind, subject, "over_limit", error.message), hint=error.hint)
    # The warehouse's own words may quote data.
    return _unfinished(kind, subject, "rejected", "The query that tests it can't run here.")


def _unfinished(kind: Kind, subject: str, reason: Reason, why: str) -> NotChecked:
    what = f"{kind.replace('_', ' ')} in {subject}"
    return NotChecked(kind, reason, f"The check for {what} did not finish. {why}", what)


def unresolved_refs(query: Query) -> list[Finding]:
    return [
        unchecked(
            f"The project has its own ref() or source() macro, and it is not known that dbt reads "
            f"{table.name} as this query did. The result may differ under dbt.",
            table.name,
        )
        for table in query.tables
        if table.ref_unresolved
    ]
