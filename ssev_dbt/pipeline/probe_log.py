"""Runs the probes of `check`, and remembers which ones a clean file called for.

Working out a query's probes costs more than running them. So they are kept, and run again each
time: the same counts from the live warehouse give the same verdict, and any other starts afresh.
"""

from functools import cache
from importlib.metadata import version

from ssev_dbt.core.errors import QueryError
from ssev_dbt.pipeline.job import Job

Counts = dict[str, list[int]]  # by the probe's text
_KEPT = 10_000


class ProbeLog:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._admit = cache(job.guard.admit)  # many files look up the same value
        self._stamp = version("dbt-ssev")
        self._known: dict[str, Counts] = (
            job.cache.get("probes", self._stamp, dict[str, Counts]) or {}
        )
        self._new: dict[str, Counts] = {}

    def counts(self, probe: str) -> list[int]:
        """Its first row, or nothing where it has none."""
        assert self._job.session
        rows = self._job.session.run(self._admit(probe)).rows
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
