"""The base for engines whose handle follows Python's database API. Nothing is ever committed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.engines.base import (
    Columns,
    Engine,
    RowStream,
    columns_by_table,
    fetch_rows,
    relation_of,
    string_literal,
)
from ssev_dbt.warehouse.fingerprint_sql import ValueKind
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

_ALWAYS_LISTED = ("table", "incremental", "seed", "snapshot")


class Generic(Engine):
    def __init__(self, login: Login) -> None:
        super().__init__(login)
        self.handle = self.connect()

    def connect(self) -> Any:
        return self.login.open()

    @contextmanager
    def stream(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        cursor = self.handle.cursor()
        try:
            with task.interruptible(lambda: self.interrupt(cursor)):
                cursor.execute(sql)
                rows = self.rows(cursor, task)
                yield RowStream(
                    names=[column[0] for column in cursor.description],
                    kinds=[ValueKind.OTHER] * len(cursor.description),
                    rows=rows,
                    count=lambda read: read + sum(1 for _ in rows),
                )
        finally:
            with suppress(Exception):
                cursor.close()
            self._roll_back()

    def rows(self, cursor: Any, task: QueryTask) -> Iterator[Row]:
        return fetch_rows(cursor.fetchmany, task)

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        found: Columns = {}
        to_probe = tables
        with self.ignoring_query_errors(task):
            found = columns_by_table(tables, self.all_rows(self.columns_sql(tables[0]), task))
            # An engine may leave views and outside tables off its list.
            to_probe = [table for table in tables if table.materialized not in _ALWAYS_LISTED]
        for table in to_probe:
            if table.id not in found:
                task.restart_clock()
                probe = f"select * from {relation_of(table).sql} where 1 = 0"
                with self.ignoring_query_errors(task), self.stream(probe, task) as stream:
                    found[table.id] = tuple(Column(name) for name in stream.names)
        return found

    def columns_sql(self, table: Table) -> str:
        relation = relation_of(table)
        # Catalog, schema and name, or only the last two: this keeps dbt's own quoting.
        prefix = "".join(f"{part}." for part in relation.sql.split(".")[:-2])
        return f"""
            select lower(table_name), column_name, data_type from {prefix}information_schema.columns
            where lower(table_schema) = {string_literal(relation.schema.lower())}
            order by table_name, ordinal_position"""

    def is_connection_error(self, error: Exception) -> bool:
        try:
            # Drivers share no class for a lost connection, so see whether it still answers.
            self.handle.cursor().execute("select 1")
        except Exception:
            return True
        self._roll_back()
        return False

    def close(self) -> None:
        self.handle.close()

    def interrupt(self, cursor: Any) -> None:
        own = getattr(cursor, "cancel", None) or getattr(self.handle, "cancel", None)
        (own or self.login.cancel)()

    def _roll_back(self) -> None:
        with suppress(Exception):  # not every engine has transactions
            self.handle.rollback()
