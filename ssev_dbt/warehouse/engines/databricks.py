"""Databricks: Spark's SQL, through the Databricks connector."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from databricks.sql.exc import ServerOperationError

from ssev_dbt.core.catalog import Table
from ssev_dbt.warehouse.engines.base import (
    Columns,
    Comments,
    columns_by_table,
    comments_by_table,
    escaped_literal,
    fetch_rows,
    relation_of,
)
from ssev_dbt.warehouse.engines.spark import Execution, Spark
from ssev_dbt.warehouse.task import QueryTask


class Databricks(Spark):
    _server_seconds = 0  # the session's time limit, as last set

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        cells = "table_name, column_name, full_data_type, comment"
        sql = f"select {cells} from {_listing('columns', tables)} order by 1, ordinal_position"
        with self.ignoring_query_errors(task):  # only Unity Catalog has an information_schema
            return columns_by_table(tables, self.all_rows(sql, task))
        return super().columns(tables, task)

    def comments(self, tables: list[Table], task: QueryTask) -> Comments:
        sql = f"select table_name, '', comment from {_listing('tables', tables)}"
        with self.ignoring_query_errors(task):
            rows = self.all_rows(sql, task)
            return comments_by_table(tables, rows, lambda it: it.identifier.lower())
        return super().comments(tables, task)

    def is_connection_error(self, error: Exception) -> bool:
        return not isinstance(error, ServerOperationError) and super().is_connection_error(error)

    def run_blocking(self, sql: str) -> None:
        with closing(self._cursor()) as cursor:
            cursor.execute(sql)

    @contextmanager
    def execute(self, sql: str, task: QueryTask) -> Iterator[Execution]:
        if self._server_seconds != task.server_seconds:
            self._server_seconds = task.server_seconds
            with self.ignoring_query_errors(task):  # a cluster may forbid the setting
                self.run_blocking(f"set statement_timeout = {task.server_seconds}")
        # The blocking call can't be cancelled in its first seconds, before it has the query's ID.
        with closing(self._cursor()) as cursor:
            cursor.execute_async(sql)
            try:
                task.poll(cursor.is_query_pending)
            finally:
                if task.stopped:
                    with suppress(Exception):
                        cursor.cancel()
            cursor.get_async_execution_result()
            rows = fetch_rows(cursor.fetchmany, task)
            yield cursor.description, (tuple(map(_without_numpy, row)) for row in rows)

    def _cursor(self) -> Any:
        return self.handle._conn.cursor()  # dbt's handle only runs a statement to its end


def _listing(view: str, tables: list[Table]) -> str:
    """The rows of an information_schema view for the schema of these tables."""
    first = relation_of(tables[0])
    catalog, schema = first.database.replace("`", "``"), escaped_literal(first.schema.lower())
    return f"`{catalog}`.information_schema.{view} where table_schema = {schema}"


def _without_numpy(cell: Any) -> Any:
    """The connector gives an array as numpy's, which does not compare as a value."""
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, dict):
        return {key: _without_numpy(item) for key, item in cell.items()}
    return [_without_numpy(item) for item in cell] if isinstance(cell, list | tuple) else cell
