"""Runs the probes of `check`, and remembers which ones a clean file called for.

Working out a query's probes costs more than running them. So they are kept, and run again each
time: the same counts from the live warehouse give the same verdict, and any other starts afresh.
"""

from functools import cache
from importlib.metadata import version

from ssev_dbt.checks.probes import repeats_probe
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import QueryError
from ssev_dbt.generate.job import Job
from ssev_dbt.sql.dialects import quote, quote_short

Counts = dict[str, list[int]]  # by the probe's text
_KEPT = 10_000
MANY_FILES = 20


class ProbeLog:
    def __init__(self, job: Job, files: int) -> None:
        self._job = job
        self._files = files
        self._admit = cache(job.executor.guard.admit)  # many files look up the same value
        self._stamp = version("dbt-ssev")
        self._known: dict[str, Counts] = (
            job.cache.get("probes", self._stamp, dict[str, Counts]) or {}
        )
        self._new: dict[str, Counts] = {}

    @property
    def proves_keys(self) -> bool:
        """That reads whole tables, which pays only across many files, and where bytes are free."""
        session = self._job.executor.session
        return self._files >= MANY_FILES and session is not None and session.bytes_scanned is None

    def key_probe(self, table: Table, key: tuple[str, ...]) -> str:
        dialect = self._job.catalog.dialect
        names = ", ".join(quote(name, dialect) for name in key)
        rows = self._admit(f"select {names} from {quote_short(table.name, dialect)}")
        return repeats_probe(rows, key)

    def counts(self, probe: str) -> list[int]:
        """Its first row, or nothing where it has none."""
        assert self._job.executor.session
        rows = self._job.executor.session.run(self._admit(probe)).rows
        return [int(count or 0) for row in rows[:1] for count in row]

    def still_clean(self, key: str) -> bool:
        if key not in self._known:
            return False
        try:
            return all(self.counts(probe) == was for probe, was in self._known[key].items())
        except QueryError:
            return False

    def note_clean(self, key: str, seen: Counts) -> None:
        self._new[key] = seen

    def save(self) -> None:
        if self._new:
            latest = list((self._known | self._new).items())[-_KEPT:]
            self._job.cache.put("probes", self._stamp, dict(latest))
