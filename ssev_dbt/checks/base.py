"""What a pass is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.findings import Finding
from ssev_dbt.core.result import Result
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.query import Query


@dataclass(frozen=True)
class CheckContext:
    query: Query
    blocks: list[Block]
    catalog: Catalog
    # A question may add findings but never take one away: CI repeats the checks without it.
    question: str
    result: Result | None
    trust_keys: bool  # False where a tested key may since have stopped being unique


@dataclass(frozen=True)
class Check:
    finding: Finding
    probes: tuple[str, ...] = ()  # each gives one row of counts; none where no data is needed
    # Reads the counts of all the probes. Without it, the finding stands if none is zero.
    verdict: Callable[[Sequence[int]], Finding | None] | None = None
    declared: bool = False  # keys and types make the case, should there be no warehouse to ask

    def settle(self, counts: Sequence[int]) -> Finding | None:
        if self.verdict:
            return self.verdict(counts)
        return self.finding if all(counts) else None
