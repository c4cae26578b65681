"""Any other dbt adapter. Its driver is not trusted to return a whole result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ssev_dbt.core.errors import IncompleteResult, SetupError
from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.engines.base import FIRST_BATCH_ROWS, RowStream
from ssev_dbt.warehouse.engines.generic import Generic
from ssev_dbt.warehouse.task import QueryTask


class Untested(Generic):
    def connect(self) -> Any:
        handle = self.login.open()
        if not hasattr(handle, "cursor"):
            raise SetupError(
                f"dbt-ssev can't run queries through dbt's {self.login.adapter} adapter: "
                "its connection does not follow Python's database API.",
                "Use a target on a supported warehouse, or pass --offline.",
            )
        return handle

    @contextmanager
    def stream(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        task.warnings.append(
            f"dbt-ssev is untested on dbt's {self.login.adapter} adapter. "
            "Use a role that can only read."
        )
        with super().stream(sql, task) as stream:
            rows = self._checked(sql, stream.rows, task)
            yield replace(stream, rows=rows, count=lambda read: read + sum(1 for _ in rows))

    def rows(self, cursor: Any, task: QueryTask) -> Iterator[Row]:
        # An adapter's own cursor is built for dbt, which fetches once: it may drop the rest.
        if type(cursor).__module__.startswith("dbt.") or not hasattr(cursor, "fetchmany"):
            return (tuple(row) for row in cursor.fetchall())
        return super().rows(cursor, task)

    def _checked(self, sql: str, rows: Iterator[Row], task: QueryTask) -> Iterator[Row]:
        """The rows, then an error if the server counts more than the driver gave."""
        received = 0
        for row in rows:
            received += 1
            yield row
        if received < FIRST_BATCH_ROWS:  # a driver cuts at a batch's end or at a far higher cap
            return
        counted = None
        counting = f"select count(*) from ({sql}\n) answer"
        with self.ignoring_query_errors(task), super().stream(counting, task) as stream:
            counted = int(next(stream.rows)[0])
        if counted is None:
            task.warnings.append(
                f"The warehouse could not count a result, so its {received:,} rows may not be all."
            )
        elif counted > received:
            raise IncompleteResult(
                f"The {self.login.adapter} driver returned {received:,} of {counted:,} rows.",
                "Raise its row limit in the profile, or ask for fewer rows.",
            )
