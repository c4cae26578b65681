"""SQLite: the generic path, made read-only, and kept from creating a file that is not there."""

import copy
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ssev_dbt.core.catalog import Table
from ssev_dbt.warehouse.engines.base import RowStream, relation_of, string_literal
from ssev_dbt.warehouse.engines.generic import Generic
from ssev_dbt.warehouse.task import QueryTask


class SQLite(Generic):
    def connect(self) -> Any:
        credentials = copy.copy(self.login.credentials)
        credentials.schema_directory = str(self.login.path(credentials.schema_directory))
        self._files = self._existing_files()
        credentials.schemas_and_paths = {
            schema: str(file)
            for schema, path in credentials.schemas_and_paths.items()
            if (file := self.login.path(path)) in self._files
        }
        built = "main" in credentials.schemas_and_paths
        handle = self.login.open(credentials) if built else sqlite3.connect(":memory:")
        # SQLite stores whatever bytes it was given, and one bad cell must not fail a query.
        handle.text_factory = lambda raw: raw.decode(errors="backslashreplace")
        handle.execute("pragma query_only = on")
        handle.execute("select count(*) from sqlite_master").fetchall()  # is it a database?
        return handle

    @contextmanager
    def stream(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        if self._files != self._existing_files():  # dbt has built a schema, which is a new file
            self.handle.close()
            self.handle = self.connect()
        with super().stream(sql, task) as stream:
            yield stream

    def columns_sql(self, table: Table) -> str:
        schema = relation_of(table).schema
        quoted = '"' + schema.replace('"', '""') + '"'
        return f"""
            select lower(t.name), c.name, c.type
            from {quoted}.sqlite_master as t,
                pragma_table_xinfo(t.name, {string_literal(schema)}) as c
            where t.type in ('table', 'view') and c.hidden <> 1
            order by t.name, c.cid"""

    def interrupt(self, cursor: Any) -> None:
        self.handle.interrupt()

    def _existing_files(self) -> dict[Path, int]:
        credentials = self.login.credentials
        named = map(self.login.path, credentials.schemas_and_paths.values())
        files = (*named, *self.login.path(credentials.schema_directory).glob("*.db"))
        return {file: file.stat().st_ino for file in files if file.exists()}
