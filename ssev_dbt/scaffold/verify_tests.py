"""Trying a model's would-be tests on its data. A test that can't be tried is not written."""

from collections.abc import Sequence

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.result import Row
from ssev_dbt.generate.executor import Executor
from ssev_dbt.scaffold.infer_tests import Total
from ssev_dbt.sql.dialects import literal, quote, quote_short
from ssev_dbt.sql.query import Query

MAX_VALUES = 10
ROWS_PER_VALUE = 10  # fewer, and the next row may well bring a new value


class TestVerifier:
    def __init__(self, executor: Executor, query: Query) -> None:
        self._executor = executor
        self._dialect = query.dialect
        self._model = f"(\n{query.short_sql}\n) as tested"

    def never(self, conditions: Sequence[str]) -> set[str]:
        """The conditions that no row meets."""
        counts = ", ".join(f"count(case when {condition} then 1 end)" for condition in conditions)
        rows = self._rows(f"select {counts} from {self._model}") if conditions else None
        return {c for c, n in zip(conditions, rows[0], strict=True) if not n} if rows else set()

    def is_null(self, column: str) -> str:
        return f"{self._name(column)} is null"

    def is_other(self, column: str, values: Sequence[str]) -> str:
        return (
            f"{self._name(column)} not in ({', '.join(literal(v, self._dialect) for v in values)})"
        )

    def unique_on(self, expression: str) -> bool:
        keys = f"select {expression} as joined from {self._model}"
        return self._none(f"({keys}) as keyed group by joined having count(*) > 1")

    def refers_to(self, column: str, parent: Table, key: Column) -> bool:
        ours, theirs = f"tested.{self._name(column)}", f"parents.{self._name(key.name)}"
        return self._none(
            f"{self._model} left join {self._table(parent)} as parents on {ours} = {theirs} "
            f"where {ours} is not null and {theirs} is null"
        )

    def reconciles(self, column: str, total: Total) -> bool:
        """With a tenth of the test's own tolerance, so that float noise won't fail it later."""
        where = f" where {total.filter}" if total.filter else ""
        ours = f"select coalesce(sum({self._name(column)}), 0) as total from {self._model}"
        theirs = f"select coalesce(sum({total.expression}), 0) as total from "
        return self._none(
            f"({ours}) as ours cross join ({theirs}{self._table(total.parent)}{where}) as theirs "
            "where not (abs(ours.total - theirs.total) <= 0.0001)"
        )

    def few_values(self, table: Table, column: Column) -> tuple[str, ...]:
        """Every value of a stored column, if they are few and each is common."""
        name = self._name(column.name)
        rows = self._rows(
            f"select {name}, count(*) from {self._table(table)} "
            f"where {name} is not null group by {name} limit {MAX_VALUES + 1}"
        )
        values = [row[0] for row in rows or ()]
        privacy = self._executor.privacy
        if not rows or privacy.screen(table, column.name, values):
            return ()
        if not privacy.judge(table, column.name, values, shared=True):
            return ()
        common = sum(row[1] for row in rows) >= ROWS_PER_VALUE * len(rows)
        fits = common and 1 < len(rows) <= MAX_VALUES and all(isinstance(v, str) for v in values)
        return tuple(sorted(values)) if fits else ()

    def _none(self, rows: str) -> bool:
        return self._rows(f"select 1 as found from {rows} limit 1") == ()

    def _rows(self, text: str) -> tuple[Row, ...] | None:
        try:
            session = self._executor.session
            return session.run(self._executor.guard.admit(text)).rows if session else None
        except QueryError:
            return None

    def _name(self, column: str) -> str:
        return quote(column, self._dialect)

    def _table(self, table: Table) -> str:
        return quote_short(table.name, self._dialect)
