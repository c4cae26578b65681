"""Cheap tests of one table that spare a probe or a correction. Those on one table share a scan."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import QueryError
from ssev_dbt.sql.dialects import quote, quote_short


@dataclass(frozen=True)
class Precheck:
    """Whether any row of a source meets a condition. Both are SQL."""

    source: str
    condition: str


def any_row(table: Table, condition: str, dialect: str) -> Precheck:
    return Precheck(quote_short(table.name, dialect), condition)


def any_null(table: Table, column: Column, dialect: str) -> Precheck:
    return any_row(table, f"{quote(column.name, dialect)} is null", dialect)


def any_repeat(table: Table, columns: Iterable[Column], dialect: str) -> Precheck:
    names = ", ".join(sorted(quote(column.name, dialect) for column in columns))
    counted = f"select count(*) as n from {quote_short(table.name, dialect)} group by {names}"
    return Precheck(f"({counted}) as probed", "n > 1")


class SharedScans:
    """Answers the prechecks of one query, with one probe for each source."""

    def __init__(self, prechecks: Iterable[Precheck]) -> None:
        self._conditions: dict[str, list[str]] = defaultdict(list)
        for precheck in dict.fromkeys(prechecks):
            self._conditions[precheck.source].append(precheck.condition)

    def rule_out(self, prechecks: Sequence[Precheck], run: Callable[[str], list[int]]) -> bool:
        """Whether there are prechecks, and no row meets any of them."""
        try:
            return bool(prechecks) and not any(self._count(each, run) for each in prechecks)
        except QueryError:  # a whole table may cost too much where the query's own rows don't
            return False

    def _count(self, precheck: Precheck, run: Callable[[str], list[int]]) -> int:
        conditions = self._conditions[precheck.source]
        counts = ", ".join(
            f"count(case when {condition} then 1 end) as n{place}"
            for place, condition in enumerate(conditions)
        )
        return run(f"select {counts} from {precheck.source}")[conditions.index(precheck.condition)]
