"""How many bytes one command may scan, on an engine that bills by the byte."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ssev_dbt.core.errors import OverBudget


@dataclass
class Reservation:
    allowed: int  # the query's own cap, which is never 0: BigQuery reads that as "no cap"
    billed: int = 0
    scanned: int = 0


class Budget:
    def __init__(self, limit: int, parent: Budget | None = None, share: float = 1) -> None:
        self.scanned: int | None = None  # None on an engine that doesn't count bytes
        self._limit = limit
        self._share = share
        # This budget, then each one that it is a part of.
        self._chain: list[Budget] = [self, *(parent._chain if parent else ())]
        self._billed = 0
        self._reserved = 0  # by queries that still run
        self._changed: threading.Condition = parent._changed if parent else threading.Condition()

    @property
    def limit(self) -> int:
        return int(self._limit * self._share)

    def part(self, share: float) -> Budget:
        """A share of this budget. What it spends is spent here too."""
        return Budget(self._limit, self, self._share * share)

    def start_counting(self, profile_cap: int | None) -> None:
        """Called by an engine that counts bytes. The profile may lower the limit."""
        with self._changed:
            for budget in self._chain:
                budget._limit = min(budget._limit, profile_cap or budget._limit)
                budget.scanned = budget.scanned or 0

    @contextmanager
    def reserve(
        self, estimate: int, margin: int, check: Callable[[], None]
    ) -> Iterator[Reservation]:
        """Reserve bytes for one query, so that parallel queries can't pass the limit together.

        An estimate of 0 may mean "unknown" (external tables), so that query gets all that is left.
        """
        with self._changed:
            while True:
                left = min(it.limit - it._billed for it in self._chain)
                if left < max(estimate, 1):
                    raise self.refusal(f"would scan {_size(estimate)}", left)
                reservation = Reservation(min(estimate + margin, left) if estimate else left)
                if all(it._has_room(reservation.allowed) for it in self._chain):
                    break
                self._changed.wait(0.1)
                check()
            for budget in self._chain:
                budget._reserved += reservation.allowed
        try:
            yield reservation
        finally:
            with self._changed:
                for budget in self._chain:
                    budget._reserved -= reservation.allowed
                    budget._billed += reservation.billed
                    budget.scanned = (budget.scanned or 0) + reservation.scanned
                self._changed.notify_all()

    def refusal(self, need: str, allowed: int) -> OverBudget:
        return OverBudget(
            f"The query {need}, and can have {_size(max(allowed, 0))} "
            f"of this command's budget of {_size(self._limit)}.",
            "Filter on the partition column or read fewer columns. The budget is the lower of "
            "max_bytes in ssev.yml and maximum_bytes_billed in the profile.",
        )

    def _has_room(self, count: int) -> bool:
        return self._billed + self._reserved + count <= self._limit * self._share


def _size(count: int) -> str:
    for unit, size in (("TB", 10**12), ("GB", 10**9), ("MB", 10**6)):
        if count >= size:
            return f"{count / size:.4g} {unit}"
    return f"{count} bytes"
