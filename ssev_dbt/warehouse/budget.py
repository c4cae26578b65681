"""One command's allowance of bytes, on an engine that bills for them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ssev_dbt.core.errors import OverBudget


@dataclass
class Claim:
    allowed: int  # the job's own cap, which is never 0: BigQuery reads that as "no cap"
    billed: int = 0
    scanned: int = 0


class Budget:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.scanned: int | None = None  # None on an engine that doesn't count bytes
        self._billed = 0
        self._claimed = 0  # by jobs that still run
        self._settled = threading.Condition()

    def open(self, profile_cap: int | None) -> None:
        with self._settled:
            self.limit = min(self.limit, profile_cap or self.limit)
            self.scanned = self.scanned or 0

    @contextmanager
    def claim(self, estimate: int, margin: int, share: float = 1) -> Iterator[Claim]:
        """Set bytes aside for one job, so that jobs at once can't pass the limit between them.

        An estimate of 0 may mean "unknown" (external tables), so that job gets all that is left.
        No job gets more than its `share` of the whole limit.
        """
        most = int(self.limit * share)
        wanted = min(estimate + margin, most) if estimate else most
        with self._settled:
            self._settled.wait_for(
                lambda: not self._claimed or self._billed + self._claimed + wanted <= self.limit
            )
            claim = Claim(min(wanted, self.limit - self._billed - self._claimed))
            if claim.allowed < max(estimate, 1):
                raise self.refusal(f"would scan {_size(estimate)}", claim.allowed)
            self._claimed += claim.allowed
        try:
            yield claim
        finally:
            with self._settled:
                self._claimed -= claim.allowed
                self._billed += claim.billed
                self.scanned = (self.scanned or 0) + claim.scanned
                self._settled.notify_all()

    def refusal(self, need: str, allowed: int) -> OverBudget:
        return OverBudget(
            f"The query {need}, and can have {_size(max(allowed, 0))} "
            f"of this command's budget of {_size(self.limit)}.",
            "Filter on the partition column or read fewer columns. The budget is the lower of "
            "max_bytes in ssev.yml and maximum_bytes_billed in the profile.",
        )


def _size(count: int) -> str:
    for unit, size in (("TB", 10**12), ("GB", 10**9), ("MB", 10**6)):
        if count >= size:
            return f"{count / size:.4g} {unit}"
    return f"{count} bytes"
