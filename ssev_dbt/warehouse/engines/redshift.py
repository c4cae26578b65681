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
    Comments,
    Reader,
    RowStream,
    columns_by_table,
    comments_by_table,
    converted,
    escaped_literal,
    fetch_rows,
    float4,
    parsed_json,
    relation_of,
)
from ssev_dbt.warehouse.engines.generic import Generic
from ssev_dbt.warehouse.fingerprint_sql import FingerprintSyntax, ValueKind
from ssev_dbt.warehouse.task import QueryTask

_MAX_FETCH_ROWS = 1000  # on a cluster of one node
_CANCEL_REQUEST = struct.pack("!ii", 16, 80877102)  # the protocol's length and code for it
_TYPES = {  # by OID
    16: "boolean", 20: "bigint", 21: "smallint", 23: "integer", 700: "float4", 701: "float",
    1042: "char", 1082: "date", 1114: "timestamp", 1184: "timestamp with time zone",
    1700: "numeric", 4000: "super",
}  # fmt: skip
_READERS: dict[str, Reader] = {
    "char": lambda text: text.rstrip(" "),  # Redshift ignores the padding
    "float4": float4,
    "super": parsed_json,
}


class Redshift(Generic):
    syntax = FingerprintSyntax(
        hash="farmFingerprint64({})",
        finite="abs({}) < 'Infinity'",  # here NaN is greater than infinity
        exact="case when abs({0}) < 1e33 then cast({0} as decimal(38, 4)) end",
        float="double precision",
        text="varchar(65535)",  # a plain varchar would cut at 256 bytes
        json="json_serialize({})",
    )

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
            cursor.execute("rollback")
            return self.count_rows(sql, len(types), task)

        try:
            with task.interruptible(self._cancel):
                cursor.execute("begin read only")
                cursor.execute(f"set local statement_timeout = {task.server_seconds * 1000}")
                cursor.execute(f"/* {TAG} */ declare {name} cursor for ({sql}\n)")
                first = [tuple(row) for row in fetch(1)]  # describes the result
                description = cursor.description
                types = [_TYPES.get(column[1], "text") for column in description]
                rows = chain(first, fetch_rows(fetch, task))
                yield RowStream(
                    names=[column[0] for column in description],
                    kinds=[ValueKind.of(name) for name in types],
                    rows=converted(rows, [_READERS.get(name) for name in types]),
                    count=count,
                    types=types,
                )
        finally:
            with suppress(Exception):
                cursor.execute("rollback")

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        # This view also lists late-binding views, external tables and other databases.
        sql = f"""
            select lower(table_name), column_name, data_type, remarks from svv_all_columns
            where {_in_schema(tables)} order by table_name, ordinal_position"""
        return columns_by_table(tables, self.all_rows(sql, task))

    def comments(self, tables: list[Table], task: QueryTask) -> Comments:
        sql = (
            f"select lower(table_name), '', remarks from svv_all_tables where {_in_schema(tables)}"
        )
        return comments_by_table(tables, self.all_rows(sql, task), lambda it: it.identifier.lower())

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


def _in_schema(tables: list[Table]) -> str:
    first = relation_of(tables[0])
    database, schema = (escaped_literal(name.lower()) for name in (first.database, first.schema))
    return f"lower(database_name) = {database} and lower(schema_name) = {schema}"
