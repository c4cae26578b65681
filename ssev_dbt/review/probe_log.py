"""Remembers which probes a clean file called for, and what they returned.

Working out a query's probes costs more than running them. So they are kept, and run again each
time: the same answers from the live warehouse give the same verdict, and any other starts afresh.
"""

from functools import cache
from importlib.metadata import version

from ssev_dbt.checks.probes import repeats_probe
from ssev_dbt.checks.runner import ProbeResults
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.errors import QueryError
from ssev_dbt.generate.executor import Executor
from ssev_dbt.sql.dialects import quote, quote_short, traits
from ssev_dbt.sql.query import Query

_KEPT = 30_000
MANY_FILES = 20


class ProbeLog:
    def __init__(self, executor: Executor, store: Cache, files: int) -> None:
        self._executor = executor
        self._store = store
        self._files = files
        self._key_probe = cache(self._write_key_probe)
        self.table_digest = cache(digest)
        self._stamp = version("dbt-ssev")
        self._known = store.get("probe_results", self._stamp, dict[str, ProbeResults]) or {}
        self._new: dict[str, ProbeResults] = {}

    @property
    def bytes_are_billed(self) -> bool:
        session = self._executor.session
        return session is not None and session.bytes_scanned is not None

    def keys_hold(self, query: Query, counts: dict[str, list[int]]) -> bool:
        """Whether the tested keys of its tables are still unique. The probes go into `counts`.

        One probe of each key serves every file, and spares most probes of joins. But it reads the
        whole table, which pays only across many files, and where a scan is free.
        """
        is_billed = self.bytes_are_billed or traits(query.dialect).bills_running_time
        if self._files < MANY_FILES or is_billed:
            return False
        try:
            for table in query.tables:
                for key in table.unique_keys:
                    probe = self._key_probe(table.name, key)
                    counts[probe] = self._executor.checker.counts(probe)
                    if any(counts[probe]):
                        return False
        except QueryError:
            return False
        return True

    def still_clean(self, key: str, query: Query) -> bool:
        known, checker = self._known.get(key), self._executor.checker
        if known is None:
            return False
        try:
            if any(checker.counts(probe) != was for probe, was in known.counts.items()):
                return False
            compared = known.same_result.items()
            return all(checker.same_result(query, sql) == was for sql, was in compared)
        except QueryError:
            return False

    def note_clean(self, key: str, probed: ProbeResults) -> None:
        self._new[key] = probed

    def save(self) -> None:
        if self._new:
            latest = list((self._known | self._new).items())[-_KEPT:]
            self._store.put("probe_results", self._stamp, dict(latest))

    def _write_key_probe(self, table_name: str, key: tuple[str, ...]) -> str:
        dialect = self._executor.catalog.dialect
        names = ", ".join(quote(name, dialect) for name in key)
        rows = self._executor.guard.admit(f"select {names} from {quote_short(table_name, dialect)}")
        return repeats_probe(rows, key)
