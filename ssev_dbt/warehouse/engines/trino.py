"""Trino: the client's own cursor, since dbt's reads a whole result and hands over one batch."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from trino.exceptions import TrinoDataError, TrinoQueryError

from ssev_dbt.core.catalog import Table
from ssev_dbt.warehouse.engines.base import (
    TAG,
    Comments,
    RowStream,
    comments_by_table,
    converted,
    fetch_rows,
    parsed_json,
    relation_of,
    string_literal,
)
from ssev_dbt.warehouse.engines.trino_sql import TrinoSQL, require_query, value_kind
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

_TIME_LIMIT = "query_max_run_time"


class Trino(TrinoSQL):
    def __init__(self, login: Login) -> None:
        super().__init__(login)
        if (
            login.credentials.cert is None
        ):  # dbt would ask a flag of the project, which is not loaded
            login.credentials.cert = True
        self._connection = login.open().handle
        self._properties = self._connection._client_session.properties
        self._sets_time_limit = _TIME_LIMIT not in self._properties
        try:
            self._cursor(60).execute("select 1").fetchall()  # the first request is the login
        except TrinoQueryError as error:
            if error.error_name != "PERMISSION_DENIED" or not self._sets_time_limit:
                raise
            # Access control may forbid session properties.
            self._sets_time_limit = False
            del self._properties[_TIME_LIMIT]
            self._connection._http_session.headers.pop("X-Trino-Session", None)
            self._cursor(60).execute("select 1").fetchall()

    @contextmanager
    def stream(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        require_query(sql)
        cursor = self._cursor(task.server_seconds)

        def count(_: int) -> int:
            cursor.cancel()
            return self.count_rows(sql, len(names), task)

        try:
            with task.interruptible(cursor.cancel):
                cursor.execute(f"/* {TAG} */ {sql}")
                task.raise_if_stopped()
                names, types = zip(*(column[:2] for column in cursor.description), strict=True)
                readers = [_reader(name) for name in types]
                rows = converted(fetch_rows(cursor.fetchmany, task), readers)
                yield RowStream(names, [value_kind(name) for name in types], rows, count, types)
                task.raise_if_stopped()  # the client ends a cancelled query's rows without an error
        finally:
            with suppress(Exception):
                cursor.cancel()

    def comments(self, tables: list[Table], task: QueryTask) -> Comments:
        first = relation_of(tables[0])
        sql = f"""
            select table_name, '', comment from system.metadata.table_comments
            where catalog_name = {string_literal(first.database.lower())}
              and schema_name = {string_literal(first.schema.lower())}"""
        return comments_by_table(tables, self.all_rows(sql, task), lambda it: it.identifier.lower())

    def is_connection_error(self, error: Exception) -> bool:
        return not isinstance(error, TrinoQueryError | TrinoDataError | ValueError)

    def error_message(self, error: Exception) -> str:
        return str(error.message if isinstance(error, TrinoQueryError) else error)

    def close(self) -> None:
        self._connection.close()

    def _cursor(self, seconds: int) -> Any:
        if self._sets_time_limit:
            self._properties[_TIME_LIMIT] = f"{seconds}s"
        return self._connection.cursor()


def _reader(type_name: str) -> Any:
    if type_name.startswith("char("):  # Trino ignores the padding
        return lambda text: text.rstrip(" ")
    return parsed_json if type_name == "json" else None
