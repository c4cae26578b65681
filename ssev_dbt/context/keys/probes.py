"""Counts a key's values, and how many of them another table has. No value leaves the warehouse."""

import threading
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ssev_dbt.context.keys.candidates import End
from ssev_dbt.context.values.probes import ValueProbes, portable
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.settings import Settings
from ssev_dbt.sql.dialects import traits
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.session import Session

# A key, a join as its referring end and its owner, or a table's size as a key of no columns.
Probe = tuple[End, ...]

_ENTRY = "keys"
_STORED = ("table", "incremental", "snapshot")
_PER_QUERY = 40
_WORKERS = 4
_QUERY_SECONDS, _TOTAL_SECONDS = 10, 30
_BYTES_SHARE = 0.1
_RETRY_SECONDS = 900
_DEPTH = 5  # a key is one narrow column, so we read this many times the rows of a value probe
_SHALLOW = 20  # and this many times fewer where the end of the table is out of reach anyway


class Counts(NamedTuple):
    rows: int
    distinct: int  # without NULL
    found: int  # for a key, the rows that have a value; for a join, the values that the owner has
    whole: bool  # the scan reached the end of the table


_Stored = dict[str, tuple[float, Counts | None]]  # when each was read; None if it could not be


class KeyProbes:
    def __init__(
        self, guard: Guard, session: Session, cache: Cache, stamp: str, settings: Settings
    ) -> None:
        self._guard = guard
        self._session = session.aside(_QUERY_SECONDS, _BYTES_SHARE)
        self._cache = cache
        self._stamp = stamp
        self._lifetime = settings.sample_hours * 3600
        self._known: _Stored | None = None
        self._too_large: set[str] = set()  # Table.ids
        self._lock = threading.Lock()

    def count(self, probes: Iterable[Probe]) -> dict[Probe, Counts]:
        """Those that the warehouse could not count are left out."""
        probes = list(probes)
        tables = {probe[0].table for probe in probes}
        sizes = self._count((End(table, ()),) for table in tables if self._is_free_to_count(table))
        self._too_large |= {end.table for (end,), counts in sizes.items() if not counts.whole}
        return self._count(probes)

    def _is_free_to_count(self, table_id: str) -> bool:
        catalog = self._guard.catalog
        table = catalog.by_id[table_id]
        is_stored = table.kind == "source" or table.materialized in _STORED
        return is_stored and traits(catalog.dialect).is_column_store

    def _count(self, probes: Iterable[Probe]) -> dict[Probe, Counts]:
        by_id = self._guard.catalog.by_id
        names = {
            probe: self._name(probe)
            for probe in probes
            if not any(by_id[end.table].required_filter for end in probe)
        }
        with self._lock:
            known = self._known = self._stored() if self._known is None else self._known
            if unread := sorted(probe for probe, name in names.items() if name not in known):
                read = self._read(unread, time.monotonic() + _TOTAL_SECONDS)
                known |= {names[probe]: (time.time(), counts) for probe, counts in read.items()}
                if self._lifetime:
                    self._cache.put(_ENTRY, self._stamp, self._stored() | known)
            found = {probe: known[name][1] for probe, name in names.items() if name in known}
        return {probe: counts for probe, counts in found.items() if counts}

    def _stored(self) -> _Stored:
        stored: _Stored = self._cache.get(_ENTRY, self._stamp, _Stored) or {}
        retry = min(self._lifetime, _RETRY_SECONDS)
        return {
            name: (read_at, counts)
            for name, (read_at, counts) in stored.items()
            if time.time() - read_at < (self._lifetime if counts else retry)
        }

    def _name(self, probe: Probe) -> str:
        tables = (self._guard.catalog.by_id[end.table] for end in probe)
        return digest(probe, [table.relation or table.code for table in tables])

    def _read(self, probes: Sequence[Probe], deadline: float) -> dict[Probe, Counts | None]:
        def read(batch: Sequence[Probe]) -> dict[Probe, Counts | None]:
            if time.monotonic() > deadline:
                return {}
            try:
                return dict(self._run(batch))
            except QueryError:
                if len(batch) == 1:
                    return {batch[0]: None}
            # One slow or failing table must not cost the others their counts.
            return read_all([[probe] for probe in batch])

        def read_all(batches: Sequence[Sequence[Probe]]) -> dict[Probe, Counts | None]:
            parts = parallel_map(read, batches, _WORKERS)
            return {probe: counts for part in parts for probe, counts in part.items()}

        return read_all([probes[n : n + _PER_QUERY] for n in range(0, len(probes), _PER_QUERY)])

    def _run(self, batch: Sequence[Probe]) -> dict[Probe, Counts]:
        union = " union all ".join(self._sql(place, probe) for place, probe in enumerate(batch))
        text = portable(f"select * from ({union}) as together", self._guard.catalog.dialect)
        counted = {}
        for row in self._session.run(self._guard.admit(text)).rows:
            place, rows, distinct, found = (int(cell or 0) for cell in row)
            whole = rows < self._limit(batch[place][0])
            counted[batch[place]] = Counts(rows, distinct, found, whole)
        return counted

    def _sql(self, place: int, probe: Probe) -> str:
        columns = [f"c{n}" for n in range(len(probe[0].columns))]
        if not columns:
            scan = self._table(probe[0]).scan((), self._limit(probe[0]))
            counts = "count(*) as scanned, 0 as kinds, 0 as hits"
            return f"select {place} as place, {counts} from ({scan}) as part_read"
        filled = " and ".join(f"g.{name} is not null" for name in columns)
        found = f"case when {filled} then g.times else 0 end"
        source = f"({self._grouped(probe[0], columns, self._limit(probe[0]))}) as g"
        if len(probe) == 2:
            equal = " and ".join(f"o.{name} = g.{name}" for name in columns)
            owner = self._grouped(probe[1], columns, self._deepest(probe[1]))
            source += f" left join ({owner}) as o on {equal}"
            found = "case when o.c0 is not null then 1 else 0 end"
        return (
            f"select {place} as place, sum(g.times) as scanned,"
            f" sum(case when {filled} then 1 else 0 end) as kinds, sum({found}) as hits"
            f" from {source}"
        )

    def _grouped(self, end: End, columns: Sequence[str], rows: int) -> str:
        scan, names = self._table(end).scan(end.columns, rows), ", ".join(columns)
        return f"select {names}, count(*) as times from ({scan}) as part_read group by {names}"

    def _limit(self, end: End) -> int:
        rows = self._deepest(end)
        return rows // _SHALLOW if end.columns and end.table in self._too_large else rows

    def _deepest(self, end: End) -> int:
        return int(self._table(end).scan_rows * _DEPTH)

    def _table(self, end: End) -> ValueProbes:
        return ValueProbes(self._guard.catalog.by_id[end.table], self._guard.catalog.dialect)
