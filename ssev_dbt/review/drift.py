"""Holds a query that runs to what was recorded when it was written."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ssev_dbt.checks.base import CheckContext
from ssev_dbt.checks.fan_out import fan_outs
from ssev_dbt.checks.filters import Filter, filters
from ssev_dbt.checks.missing_value import missing_value
from ssev_dbt.checks.probes import repeats_probe
from ssev_dbt.checks.registry import MAX_SUSPECTS
from ssev_dbt.checks.runner import MAX_VALUES
from ssev_dbt.context.values.probes import ValueProbes
from ssev_dbt.core.cache import digest
from ssev_dbt.core.errors import OverBudget, QueryError, SsevError, TimedOut
from ssev_dbt.core.evidence import Evidence, FilterValue
from ssev_dbt.core.findings import Finding
from ssev_dbt.core.result import Result
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.job import Job
from ssev_dbt.review.probe_log import Counts, ProbeLog
from ssev_dbt.review.results import Cause, Level
from ssev_dbt.review.traits import has_join, has_text
from ssev_dbt.sql.blocks import blocks_of, grain_positions
from ssev_dbt.sql.query import Query

_COVER = "Cover it with a dbt test."
_UNNAMED = re.compile(r"column_\d+")  # offline, for an expression that has no alias
_PIVOT = re.compile(r"\bpivot\b", re.IGNORECASE)


@dataclass(frozen=True)
class Drift:
    """With no evidence there is nothing to have drifted from, so findings are only warnings."""

    job: Job
    log: ProbeLog
    name: str
    query: Query
    evidence: Evidence | None
    edited: bool
    _seen: Counts = field(default_factory=dict)

    def columns(self, names: Sequence[str], result: Result | None) -> Iterator[Cause]:
        if self.evidence is None or self._same_columns(names):
            return
        if result:  # a pivot makes column names of values
            names = self.job.executor.privacy.mask_result(self.query, result).columns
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
                [surplus] = self.log.counts(repeats_probe(self.query, names))
            except QueryError as error:
                yield _unchecked("grain", "Its grain", error)
                return
            extent = f"several rows share each of {counted(surplus, 'key')}"
        if surplus:
            # An edit that changed the columns may have set a new grain on purpose.
            reshaped = self.edited and not self._same_columns(result.columns)
            regrained = reshaped and set(grain_positions(self.query) or ()) != set(places)
            yield Cause(
                "grain",
                f"Its grain, one row per {', '.join(grain)}, no longer holds: {extent}.",
                f"Look for duplicates upstream, or {self._accept}.",
                "warning" if regrained else "failed",
            )

    def values_and_joins(self, result: Result) -> list[Cause]:
        query = self.query
        key = digest(query.text, query.tables, self.evidence, self.edited, bool(result.row_count))
        if self.log.still_clean(key):
            return []
        causes = list(_finished("missing_value", "Its filter values", self._values(result)))
        if has_join(query):
            causes += _finished("fan_out", "Its joins", self._fan_outs(result))
        if not causes:
            self.log.note_clean(key, self._seen)
        return causes

    def _values(self, result: Result) -> Iterator[Cause]:
        """Read from the SQL as it is now, so a filter that an edit removed is not looked up."""
        if not has_text(self.query):
            return
        if self.query.tables and not blocks_of(self.query):
            yield _not_followed("missing_value", "Its filter values")
        recorded = self.evidence.filter_values if self.evidence else ()
        open_ = (f for f in filters(self.query) if not (result.row_count and f.proven_by_rows))
        for number, found in enumerate(open_):
            existed = FilterValue(found.table.id, found.column.name, found.value) in recorded
            if number == MAX_VALUES:
                message = f"Past the first {MAX_VALUES}, only recorded values were looked up."
                yield Cause("missing_value", message, _COVER, "warning")
            if found.table.required_filter or (number >= MAX_VALUES and not existed):
                continue
            try:
                if not self._exists(found):
                    yield from self._missing(found, existed)
            except QueryError as error:
                what = f"A filter on {found.table.name}.{found.column.name}"
                yield _unchecked("missing_value", what, error)

    def _fan_outs(self, result: Result) -> Iterator[Cause]:
        blocks = blocks_of(self.query)
        context = CheckContext(self.query, blocks, self.job.catalog, "", result, self._keys_hold())
        suspects = list(islice(fan_outs(context), MAX_SUSPECTS + 1))
        if len(suspects) > MAX_SUSPECTS or (self.query.tables and not blocks):
            yield _not_followed("fan_out", "Its joins")
        for suspect in suspects[:MAX_SUSPECTS]:
            if self._stood(suspect.finding):
                continue
            try:
                counts = [count for probe in suspect.probes for count in self._counts(probe)]
            except QueryError as error:
                yield _unchecked("fan_out", f"Fan-out of {suspect.finding.subject}", error)
                continue
            if finding := suspect.settle(counts):
                hint = f"Look for duplicate keys upstream. {finding.hint}"
                if self.evidence:
                    yield Cause("fan_out", finding.message, f"{hint} Or {self._accept}.")
                else:
                    yield Cause("fan_out", finding.message, hint, "warning")

    def _keys_hold(self) -> bool:
        """A join mostly begins to fan out when a tested key gains duplicates, so none is trusted
        unproven. One proof of each key serves every file, and spares most probes of joins.
        """
        if not self.log.proves_keys:
            return False
        keys = ((table, key) for table in self.query.tables for key in table.unique_keys)
        try:
            return not any(self._counts(self.log.key_probe(*each))[0] for each in keys)
        except QueryError:
            return False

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

    def _exists(self, found: Filter) -> bool:
        probes = ValueProbes(found.table, self.query.dialect)
        return any(self._counts(found.probe or probes.exists(found.column.name, found.value)))

    def _missing(self, found: Filter, existed: bool) -> Iterator[Cause]:
        table, column, values = found.table, found.column.name, self.job.sources.values
        finding = missing_value(found, self.query, "", (), personal=False)
        if not existed and (finding is None or self._stood(finding)):
            return
        nearest = values.nearest(table, column, found.value.strip("%")) if values else ()
        # Looking at its values may have shown the column to be personal.
        if self.job.executor.privacy.is_personal(table, column):
            message = f"No row of {table.name}.{column} has a value that it filters on."
        elif finding := missing_value(found, self.query, "", nearest, personal=False):
            message = finding.message
        else:
            message = f"No row of {table.name}.{column} holds '{found.value}'."
        # After an edit, a value that was not recorded may never have existed.
        level: Level = "failed" if existed or (self.evidence and not self.edited) else "warning"
        hint = "See if it was renamed upstream, and mend the filter"
        hint += f", or {self._accept}." if self.evidence else "."
        yield Cause("missing_value", message, hint, level)

    def _stood(self, finding: Finding) -> bool:
        """The finding of a personal column was stored without its `=value`."""
        key, stood = f"{finding.kind}:{finding.subject}", self.evidence and self.evidence.findings
        return bool(stood) and not {key, key.partition("=")[0]}.isdisjoint(stood or ())

    def _counts(self, probe: str) -> list[int]:
        return self._seen.setdefault(probe, self.log.counts(probe))


def _finished(kind: str, what: str, causes: Iterator[Cause]) -> Iterator[Cause]:
    """A check that crashes is reported, and stops no other."""
    try:
        yield from causes
    except SsevError:
        raise
    except Exception:
        yield _not_followed(kind, what)


def _not_followed(kind: str, what: str) -> Cause:
    message = f"{what} were not all checked: the check could not follow this query."
    return Cause(kind, message, _COVER, "skipped")


def _unchecked(kind: str, what: str, error: QueryError) -> Cause:
    if isinstance(error, TimedOut | OverBudget):
        return Cause(kind, f"{what} was not checked. {error.message}", error.hint, "incomplete")
    # The warehouse's own words may quote data.
    message = f"{what} was not checked: the query that tests it can't run here."
    return Cause(kind, message, _COVER, "skipped")
