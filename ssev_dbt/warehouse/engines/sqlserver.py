"""SQL Server, Fabric and Synapse: each query in a transaction that is rolled back."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ssev_dbt.core.catalog import Table
from ssev_dbt.warehouse.engines.base import RowStream, relation_of, string_literal
from ssev_dbt.warehouse.engines.generic import Generic
from ssev_dbt.warehouse.task import QueryTask


class SQLServer(Generic):
    def connect(self) -> Any:
        handle = self.login.open()
        with suppress(AttributeError):  # ADBC's connection has no such switch
            handle.autocommit = False  # dbt turns it on, which would leave nothing to roll back
        return handle

    @contextmanager
    def stream(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        # The ODBC driver cancels at this limit by itself, which also covers an old mssql-python,
        # whose cursor has no `cancel`. It applies to cursors that are made afterwards.
        self.handle.timeout = task.server_seconds
        with super().stream(sql, task) as stream:
            yield stream

    def columns_sql(self, table: Table) -> str:
        relation = relation_of(table)
        # In capitals, because Fabric's collation is case-sensitive.
        return f"""
            select lower(TABLE_NAME), COLUMN_NAME, DATA_TYPE
            from [{relation.database.replace("]", "]]")}].INFORMATION_SCHEMA.COLUMNS
            where lower(TABLE_SCHEMA) = N{string_literal(relation.schema.lower())}
            order by TABLE_NAME, ORDINAL_POSITION"""

    def interrupt(self, cursor: Any) -> None:
        # dbt's own cancel does nothing here.
        (getattr(cursor, "cancel", None) or cursor.adbc_cancel)()
