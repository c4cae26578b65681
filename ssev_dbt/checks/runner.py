"""Checks on a query that need no language model: dbt's tested keys, and counts on real data."""

from collections.abc import Sequence
from dataclasses import replace

from ssev_dbt.checks.base import Check
from ssev_dbt.checks.filters import Filter, filters
from ssev_dbt.checks.missing_value import missing_value
from ssev_dbt.checks.probes import repeats_probe
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.errors import OverBudget, QueryError, SsevError, TimedOut
from ssev_dbt.core.evidence import FilterValue
from ssev_dbt.core.findings import Finding, unchecked
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.result import Result
from ssev_dbt.sql.blocks import grain_positions
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.session import Session

MAX_VALUES = 100  # looked up for one query
_WORKERS = 4


class Checker:
    """With no session, it reports only what keys, types and accepted values prove."""

    def __init__(
        self, guard: Guard, session: Session | None, values: Values | None, privacy: Privacy
    ) -> None:
        self._guard = guard
        self._session = session
        self._values = values
        self._privacy = privacy

    def check(
        self, query: Query, result: Result | None, question: str, trust_keys: bool = True
    ) -> tuple[Finding, ...]:
        """An empty question skips the checks that compare the query with it.

        Without `trust_keys`, joins on tested keys are probed too, in case a key has broken.
        """
        from ssev_dbt.checks.registry import suspects  # no prompt needs to wait for these

        try:
            of_values = self._value_findings(query, result, question)
        except SsevError:
            raise
        except Exception:  # SQL that a check can't follow must not cost the user an answer
            of_values = [unchecked("The check of the filter values broke off.", "filter values")]
        is_missing = any(finding.kind == "missing_value" for finding in of_values)
        trust_keys = trust_keys or self._session is None
        suspected = suspects(query, self._guard.catalog, question, result, trust_keys)
        probed = [suspect for suspect in suspected if suspect.probes]
        settled = parallel_map(self._settle, probed, _WORKERS)
        plain = [suspect.finding for suspect in suspected if not suspect.probes]
        findings: dict[tuple[str, str], Finding] = {}
        for finding in filter(None, [*of_values, *settled, *plain, *unresolved_refs(query)]):
            # The missing value is the cause, and its own finding says whether a repair can help.
            explained = finding.kind == "all_null" and is_missing
            kept = replace(finding, hint="", repairable=False) if explained else finding
            if self._session is None:  # only the data can confirm an error
                kept = replace(kept, level="doubt")
            findings.setdefault((finding.kind, finding.subject), kept)
        return tuple(findings.values())

    def filter_values(self, query: Query) -> tuple[FilterValue, ...]:
        """The values that the query filters on, which exist and may be stored."""
        try:
            every = filters(query)
        except Exception:  # `check` has reported it
            return ()
        stored = (
            FilterValue(found.table.id, found.column.name, found.value)
            for found, exists in self._looked_up(every)
            if exists
            and not found.probe
            and self._privacy.may_show(found.table, found.column.name, [found.value])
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
        counts = self._counts(repeats_probe(query, columns)) if columns else None
        return None if counts is None else not counts[0]

    def _value_findings(self, query: Query, result: Result | None, question: str) -> list[Finding]:
        has_rows = bool(result and result.row_count)
        unproven = [each for each in filters(query) if not (has_rows and each.proven_by_rows)]
        looked_up = self._looked_up(unproven)
        missing = (
            self._missing(found, query, question) for found, exists in looked_up if exists is False
        )
        unknown = [_unchecked(found) for found, exists in looked_up if exists is None]
        if len(unproven) > MAX_VALUES:
            message = f"Only the first {MAX_VALUES} filter values were looked up."
            unknown.append(unchecked(message, "filter values"))
        return [*filter(None, missing), *(unknown if result else ())]

    def _settle(self, suspect: Check) -> Finding | None:
        if self._session is None:
            return suspect.finding if suspect.declared else None
        try:
            return suspect.settle([n for probe in suspect.probes for n in self._first_row(probe)])
        except (TimedOut, OverBudget) as error:
            why = str(error)
        except QueryError:  # the warehouse's own words may quote data
            why = "The query that tests it can't run here."
        except SsevError:
            raise
        except Exception:  # a crash must not cost the user an answer
            why = "Its counts could not be read."
        what = f"{suspect.finding.kind.replace('_', ' ')} in {suspect.finding.subject}"
        return unchecked(f"The check for {what} did not finish. {why}", what)

    def _counts(self, probe: str) -> list[int] | None:
        try:
            return self._first_row(probe) if self._session else None
        except QueryError:
            return None

    def _first_row(self, probe: str) -> list[int]:
        assert self._session
        return [int(count or 0) for count in self._session.run(self._guard.admit(probe)).rows[0]]

    def _looked_up(self, found: Sequence[Filter]) -> list[tuple[Filter, bool | None]]:
        found = found[:MAX_VALUES]
        return list(zip(found, parallel_map(self._exists, found, _WORKERS), strict=True))

    def _exists(self, found: Filter) -> bool | None:
        if found.probe:
            counts = self._counts(found.probe)
            return None if counts is None else bool(counts[0])
        if self._values:
            return self._values.exists(found.table, found.column.name, found.value)
        accepted = found.column.accepted_values
        return False if accepted and found.value not in accepted else None

    def _missing(self, found: Filter, query: Query, question: str) -> Finding | None:
        personal = self._is_personal(found)
        nearest: Sequence[str] = ()
        if self._values and not personal:
            nearest = self._values.nearest(found.table, found.column.name, found.value.strip("%"))
        # Looking at its values may have shown the column to be personal.
        personal = self._is_personal(found)
        home = self._values.home_of(found.value) if self._values and not personal else None
        shows_values = self._privacy.shows_values
        return missing_value(found, query, question, nearest, personal, shows_values, home)

    def _is_personal(self, found: Filter) -> bool:
        return self._privacy.is_personal(found.table, found.column.name)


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


def _unchecked(found: Filter) -> Finding:
    column = f"{found.table.name}.{found.column.name}"
    return unchecked(f"The filter value on {column} could not be looked up.", column)
