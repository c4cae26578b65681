"""Holds a query that runs to what was recorded when it was written."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from ssev_dbt.checks import broken_rule, fan_out, missing_value
from ssev_dbt.checks.base import Check, NotChecked
from ssev_dbt.checks.filters import filters
from ssev_dbt.checks.probes import repeats_probe
from ssev_dbt.checks.registry import CHECKS
from ssev_dbt.checks.runner import probe_failure
from ssev_dbt.core.cache import digest
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.evidence import Evidence
from ssev_dbt.core.findings import UNCHECKED, Finding, Kind
from ssev_dbt.core.result import Result
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.executor import Executor
from ssev_dbt.review.probe_log import ProbeLog
from ssev_dbt.review.results import Cause, Level
from ssev_dbt.sql.blocks import grain_positions
from ssev_dbt.sql.query import Query

_GRAIN = Kind("grain")
# Only these fail a file. Older evidence holds no record of newer checks, so those only warn.
_CAN_FAIL = (missing_value.KIND, fan_out.KIND, broken_rule.KIND)
_COVER = "Cover it with a dbt test."
_UNNAMED = re.compile(r"column_\d+")  # offline, for an expression that has no alias
_PIVOT = re.compile(r"\bpivot\b", re.IGNORECASE)


@dataclass(frozen=True)
class Drift:
    """With no evidence there is nothing to have drifted from, so findings are only warnings."""

    executor: Executor
    log: ProbeLog
    name: str
    query: Query
    evidence: Evidence | None
    edited: bool

    def columns(self, names: Sequence[str], result: Result | None) -> Iterator[Cause]:
        if self.evidence is None or self._same_columns(names):
            return
        if result:  # a pivot makes column names of values
            names = self.executor.privacy.mask_result(self.query, result).columns
        if not self._same_columns(names):
            now, before = ", ".join(names), ", ".join(self.evidence.columns)
            expected = self.edited or _PIVOT.search(self.query.text)
            yield Cause(
                "columns",
                f"Its columns are now ({now}), and were ({before}).",
                f"Undo the change upstream, or {self._accept}.",
                "warning" if expected else "failed",
            )

    def rows(self, result: Result) -> Iterator[Cause]:
        if self.evidence and self.evidence.expects_rows and not result.row_count:
            yield Cause(
                "no_rows",
                "It had rows, and now has none.",
                f"Look for an empty table or a filter that no longer matches, or {self._accept}.",
            )

    def grain(self, result: Result) -> Iterator[Cause]:
        grain = self.evidence.grain if self.evidence else ()
        positions = {name.lower(): place for place, name in enumerate(result.columns)}
        places = [positions.get(name.lower(), -1) for name in grain]
        if not places or -1 in places:  # the check of its columns has said so
            return
        if result.complete:
            keys = [repr([row[place] for place in places]) for row in result.rows]
            surplus = len(keys) - len(set(keys))
            extent = f"{surplus:,} of {counted(len(keys), 'row')} repeat another's"
        else:
            try:
                names = [result.columns[place] for place in places]
                [surplus] = self.executor.checker.counts(repeats_probe(self.query, names))
            except QueryError as error:
                yield _not_checked(probe_failure(_GRAIN, ", ".join(grain), error))
                return
            extent = f"several rows share each of {counted(surplus, 'key')}"
        if surplus:
            # An edit that changed the columns may have set a new grain on purpose.
            reshaped = self.edited and not self._same_columns(result.columns)
            regrained = reshaped and set(grain_positions(self.query) or ()) != set(places)
            yield Cause(
                _GRAIN,
                f"Its grain, one row per {', '.join(grain)}, no longer holds: {extent}.",
                f"Look for duplicates upstream, or {self._accept}.",
                "warning" if regrained else "failed",
            )

    def failing_checks(self, result: Result) -> list[Cause]:
        """They may use the whole byte budget, since there are no candidates to keep it for."""
        checks = [replace(check, byte_share=1) for check in CHECKS if check.kind in _CAN_FAIL]
        others = [check for check in checks if check.kind != broken_rule.KIND]
        return [*self._run(others, result), *self._broken_rules(result)]

    def _broken_rules(self, result: Result) -> list[Cause]:
        """A condition in ssev.yml fails any file. The saved question says which ones apply."""
        if not ((rules := self.executor.checker.rules) and rules.conditions):
            return []
        run = self.executor.checker.run(
            self.query,
            result,
            self.evidence.question if self.evidence else "",
            checks=[broken_rule.CHECK],
            accepted=self._accepted,
            in_english=self.evidence.question_in_english if self.evidence else "",
        )
        causes = [cause for cause in map(self._cause, run.findings) if cause]
        return [*causes, *(_not_checked(gap) for gap in run.not_checked if gap.subject)]

    def warning_checks(self, result: Result) -> list[Cause]:
        """Those that read rows are cached apart, so that new data leaves the others cached."""
        checks = [c for c in CHECKS if c.kind not in _CAN_FAIL and not c.needs_question]
        causes = self._run([check for check in checks if not check.reads_rows], result)
        causes += self._run([check for check in checks if check.reads_rows], result)
        return causes

    def _run(self, checks: Sequence[Check], result: Result) -> list[Cause]:
        query, evidence = self.query, self.evidence
        kinds = [check.kind for check in checks]
        rows: object = bool(result.row_count)
        if any(check.reads_rows for check in checks):
            rows = result.row_count, sorted(map(repr, result.rows))
        key = digest(
            kinds,
            query.text,
            [*map(self.log.table_digest, query.tables)],
            evidence,
            self.edited,
            rows,
        )
        if self.log.still_clean(key, query):
            return []
        # A join mostly begins to fan out when a tested key gains duplicates.
        key_counts: dict[str, list[int]] = {}
        may_fan_out = fan_out.KIND in kinds and query.tree.find(exp.Join, exp.Lateral)
        run = self.executor.checker.run(
            query,
            result,
            checks=checks,
            trust_keys=not may_fan_out or self.log.keys_hold(query, key_counts),
            accepted=self._accepted,
            recorded_values=evidence.filter_values if evidence else (),
        )
        causes = [cause for cause in map(self._cause, run.findings) if cause]
        causes += map(_not_checked, run.not_checked)
        if not causes:
            run.probed.counts.update(key_counts)
            self.log.note_clean(key, run.probed)
        return causes

    def _cause(self, finding: Finding) -> Cause | None:
        if finding.kind == missing_value.KIND:
            return self._missing_value(finding)
        message = f"{finding.message} {finding.figures}".strip()
        hint, level = finding.hint, _level(fails=finding.kind == broken_rule.KIND)
        if finding.kind == fan_out.KIND:
            hint, level = f"Look for duplicate keys upstream. {hint}", _level(bool(self.evidence))
        if self.evidence:
            hint = f"{hint} Or {self._accept}." if hint else f"If it is right, {self._accept}."
        return Cause(finding.kind, message, hint or _COVER, level)

    def _missing_value(self, finding: Finding) -> Cause | None:
        """Read from the SQL as it is now, so a filter that an edit removed is not looked up."""
        evidence, subject_of = self.evidence, missing_value.subject_of
        matching = [
            found
            for found in filters(self.query)
            if finding.subject in (subject_of(found, True), subject_of(found, False))
        ]
        recorded = evidence.filter_values if evidence else ()
        existed = any(found.stored in recorded for found in matching)
        # The column may have become personal, or ceased to be, since its finding was stored.
        keys = {f"{finding.kind}:{subject_of(f, hide)}" for f in matching for hide in (True, False)}
        if not existed and evidence and not keys.isdisjoint(evidence.findings):
            return None
        message, first = finding.message, matching[0]
        if self.executor.privacy.is_personal(first.table, first.column.name):
            message = f"No row of {first.column_label} has a value that it filters on."
        # After an edit, a value that was not recorded may never have existed.
        harmless = all(missing_value.is_harmless(found, self.query) for found in matching)
        fails = existed or bool(evidence and not self.edited and not harmless)
        hint = "See if it was renamed upstream, and correct the filter"
        hint += f", or {self._accept}." if evidence else "."
        return Cause(finding.kind, message, hint, _level(fails))

    @property
    def _accepted(self) -> list[str]:
        """The findings that stood when it was written. `_missing_value` decides on its own kind."""
        keys = self.evidence.findings if self.evidence else ()
        return [key for key in keys if not key.startswith(f"{missing_value.KIND}:")]

    @property
    def _accept(self) -> str:
        return f"accept this with `dbt-ssev approve {self.name}`"

    def _same_columns(self, names: Sequence[str]) -> bool:
        recorded = self.evidence.columns if self.evidence else ()
        if not recorded or "*" in (*recorded, *names):
            return True
        return len(names) == len(recorded) and all(
            one.lower() == other.lower() or _UNNAMED.fullmatch(one) or _UNNAMED.fullmatch(other)
            for one, other in zip(names, recorded, strict=True)
        )


def _level(fails: bool) -> Level:
    return "failed" if fails else "warning"


def _not_checked(gap: NotChecked) -> Cause:
    level: Level = "warning" if gap.reason == "left_out" else "skipped"
    if gap.reason == "over_limit" and gap.kind in (_GRAIN, *_CAN_FAIL):
        level = "incomplete"
    # Where no check could follow the query, one cause says so for all of them.
    return Cause(gap.kind if gap.subject else UNCHECKED, gap.message, gap.hint or _COVER, level)
