"""Redshift: each query in a read-only transaction, with a timeout, read through a cursor."""

import socket
import struct
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

from ssev_dbt.core.catalog import Table
from ssev_dbt.warehouse.engines.base import (
    TAG,
    Columns,
    RowStream,
    columns_by_table,
    converted,
    fetch_rows,
    float4,
    parsed_json,
    relation_of,
    string_literal,
)
from ssev_dbt.warehouse.engines.generic import Generic
from ssev_dbt.warehouse.fingerprint_sql import ValueKind
from ssev_dbt.warehouse.task import QueryTask

_MAX_FETCH_ROWS = 1000  # on a cluster of one node
_CANCEL_REQUEST = struct.pack("!ii", 16, 80877102)  # the protocol's length and code for it
# By type OID: real, char(n), whose padding Redshift ignores, and super.
_READERS = {700: float4, 1042: lambda text: text.rstrip(" "), 4000: parsed_json}


class Redshift(Generic):
    def connect(self) -> Any:
        self.login.credentials.autocommit = True  # we begin each transaction, as read-only
        handle = self.login.open()
        self._address = handle._usock.getpeername()[:2]
        return handle

    @contextmanager
    def stream(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        cursor = self.handle.cursor()
        # The driver buffers a whole result, unless the server holds it in a cursor. It also caches
        # a statement's column types by its text, so each cursor needs a name of its own.
        name = f"answer_{uuid.uuid4().hex}"

        def fetch(count: int) -> Any:
            return cursor.execute(f"fetch {min(count, _MAX_FETCH_ROWS)} from {name}").fetchall()

        def count(_: int) -> int:
            cursor.execute(f"close {name}")
            return int(cursor.execute(f"select count(*) from ({sql}\n) as answer").fetchone()[0])

        try:
            with task.interruptible(self._cancel):
                cursor.execute("begin read only")
                cursor.execute(f"set local statement_timeout = {task.server_seconds * 1000}")
                cursor.execute(f"/* {TAG} */ declare {name} cursor for ({sql}\n)")
                first = [tuple(row) for row in fetch(1)]  # describes the result
                description = cursor.description
                rows = chain(first, fetch_rows(fetch, task))
                yield RowStream(
                    names=[column[0] for column in description],
                    kinds=[ValueKind.OTHER] * len(description),
                    rows=converted(rows, [_READERS.get(column[1]) for column in description]),
                    count=count,
                )
        finally:
            with suppress(Exception):
                cursor.execute("rollback")

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        # This view also lists late-binding views, external tables and other databases.
        first = relation_of(tables[0])
        database, schema = (
            string_literal(name.lower().replace("\\", "\\\\"))
            for name in (first.database, first.schema)
        )
        sql = f"""
            select lower(table_name), column_name, data_type, remarks from svv_all_columns
            where lower(database_name) = {database} and lower(schema_name) = {schema}
            order by table_name, ordinal_position"""
        return columns_by_table(tables, self.all_rows(sql, task))

    def error_message(self, error: Exception) -> str:
        fields = error.args[0] if error.args else None  # the server's message, detail and hint
        if isinstance(fields, dict):
            return "\n".join(fields[key] for key in "MDH" if key in fields)
        return str(error)

    def _cancel(self) -> None:
        """The driver has no cancel, and dbt's needs a second login. The protocol's needs none."""
        with socket.create_connection(self._address, timeout=5) as wire:
            wire.sendall(_CANCEL_REQUEST + self.handle._backend_key_data)
            wire.recv(1)  # the server closes it once it has acted
