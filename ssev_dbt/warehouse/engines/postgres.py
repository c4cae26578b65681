"""Postgres: each query in a read-only transaction, with a timeout, read through a cursor."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import psycopg2
from psycopg2 import extensions

from ssev_dbt.core.catalog import Table
from ssev_dbt.warehouse.engines.base import (
    TAG,
    Columns,
    Comments,
    Engine,
    RowStream,
    columns_by_table,
    comments_by_table,
    fetch_rows,
    parsed_json,
    relation_of,
    stored_name,
    string_literal,
)
from ssev_dbt.warehouse.fingerprint_sql import FingerprintSyntax, ValueKind
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

_KINDS = {  # by type OID
    16: ValueKind.BOOLEAN,
    **dict.fromkeys((20, 21, 23), ValueKind.INTEGER),
    700: ValueKind.FLOAT4,
    701: ValueKind.FLOAT,
    1700: ValueKind.DECIMAL,
    **dict.fromkeys((1082, 1114), ValueKind.TIMESTAMP),
    1184: ValueKind.TIMESTAMP_TZ,
    1186: ValueKind.INTERVAL,
    114: ValueKind.NESTED,
}
_TYPES = {16: "boolean", 20: "bigint", 21: "smallint", 23: "integer", 25: "text", 114: "json"}
_TYPES |= {700: "real", 701: "double precision", 1043: "text", 1082: "date", 1114: "timestamp"}
_TYPES |= {1184: "timestamptz", 1186: "interval", 1700: "numeric", 2950: "uuid", 3802: "jsonb"}
# Each type's OID, and its array's: date, time, timetz, timestamp, timestamptz, interval, ranges.
_TIMES = {1082: 1182, 1083: 1183, 1266: 1270, 1114: 1115, 1184: 1185, 1186: 1187}
_TIMES |= {3908: 3909, 3910: 3911, 3912: 3913}
_INTERVAL = 1186
_CHANGED_BY_DRIVER = re.compile(r"infinity|BC|year|mon")


class Postgres(Engine):
    syntax = FingerprintSyntax(
        hash="hashtextextended({}, 0)",
        float="double precision",
        finite="abs({}) < 'Infinity'",  # here NaN is greater than infinity
        exact="round(cast({} as numeric), 4)",
        json="cast(cast({} as jsonb) as text)",
        barrier=" offset 0",
        keeps_order=True,
    )

    def __init__(self, login: Login) -> None:
        super().__init__(login)
        if login.credentials.application_name == "dbt":
            login.credentials.application_name = TAG
        self._connect()

    @contextmanager
    def stream(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        with self._transaction(task) as cursor:
            # The brackets make a second statement a syntax error.
            cursor.execute(f"declare answer no scroll cursor for ({sql}\n)")
            cursor.execute("fetch 0 from answer")  # describes the result
            passed = 0

            def fetch(count: int) -> Any:
                nonlocal passed
                cursor.execute(f"fetch {count} from answer")
                passed += cursor.rowcount
                return cursor.fetchall()

            def count(_: int) -> int:
                cursor.execute("move all in answer")  # counts the rest without sending it
                return passed + int(cursor.rowcount)

            yield RowStream(
                names=[column.name for column in cursor.description],
                types=[_TYPES.get(it.type_code, str(it.type_code)) for it in cursor.description],
                kinds=[
                    _KINDS.get(column.type_code, ValueKind.OTHER) for column in cursor.description
                ],
                rows=fetch_rows(fetch, task),
                count=count,
            )

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        first = relation_of(tables[0])
        # information_schema leaves out materialized views.
        sql = f"""
            select c.relname, a.attname, format_type(a.atttypid, a.atttypmod),
                col_description(c.oid, a.attnum)
            from pg_catalog.pg_attribute as a
            join pg_catalog.pg_class as c on c.oid = a.attrelid
            join pg_catalog.pg_namespace as n on n.oid = c.relnamespace
            where n.nspname = {string_literal(stored_name(first.schema, first, str.lower))}
              and c.relkind in ('r', 'p', 'v', 'm', 'f') and a.attnum > 0 and not a.attisdropped
              and has_column_privilege(c.oid, a.attnum, 'select')
            order by c.oid, a.attnum"""
        rows = self.all_rows(sql, task)
        return columns_by_table(tables, rows, lambda it: stored_name(it.identifier, it, str.lower))

    def comments(self, tables: list[Table], task: QueryTask) -> Comments:
        first = relation_of(tables[0])
        sql = f"""
            select c.relname, '', obj_description(c.oid, 'pg_class')
            from pg_catalog.pg_class as c
            join pg_catalog.pg_namespace as n on n.oid = c.relnamespace
            where n.nspname = {string_literal(stored_name(first.schema, first, str.lower))}"""
        rows = self.all_rows(sql, task)
        return comments_by_table(tables, rows, lambda it: stored_name(it.identifier, it, str.lower))

    def is_connection_error(self, error: Exception) -> bool:
        return bool(self._handle.closed)

    def error_message(self, error: Exception) -> str:
        # The driver's own text quotes our cursor declaration.
        if report := getattr(error, "diag", None):
            parts = (report.message_primary, report.message_detail, report.message_hint)
            return "\n".join(filter(None, parts)) or str(error)
        return str(error)

    def close(self) -> None:
        self._handle.close()

    def _connect(self) -> None:
        handle = self.login.open()
        handle.commit()  # or our first rollback would undo the profile's `role`
        _register_exact_types(handle)
        handle.set_session(readonly=True, autocommit=False)
        # Local settings, because a pooler may hand this connection to someone else.
        self._limits = "set local standard_conforming_strings = on;"
        self._limits += "set local cursor_tuple_fraction = 1;"
        with suppress(psycopg2.Error):  # needs Postgres 14, and not on Windows
            check_client = "set local client_connection_check_interval = 500;"
            handle.cursor().execute(check_client)
            self._limits += check_client
        handle.rollback()
        self._handle = handle

    @contextmanager
    def _transaction(self, task: QueryTask) -> Iterator[Any]:
        # The server's limit is a second later than ours, for when this process is gone.
        timeout = f"set local statement_timeout = {int(task.seconds * 1000) + 1000}"
        try:
            self._handle.cursor().execute(self._limits + timeout)
        except psycopg2.Error:  # it was dropped while idle, so no work is lost
            self._handle.close()
            self._connect()
            self._handle.cursor().execute(self._limits + timeout)
        try:
            with task.interruptible(self._handle.cancel):
                yield self._handle.cursor()
        finally:
            with suppress(psycopg2.Error):
                self._handle.rollback()


def _register_exact_types(connection: Any) -> None:
    """Read as text the values that psycopg2 would change or fail on.

    It turns `infinity` into 9999-12-31, a year into 365 days and 24:00 into 00:00, and raises on a
    year outside 1 to 9999.
    """

    def register(oid: int, array_oid: int, read: Callable[[str, Any], Any]) -> None:
        def cast(text: str | None, cursor: Any) -> Any:
            return None if text is None else read(text, cursor)

        one = extensions.new_type((oid,), f"exact_{oid}", cast)
        many = extensions.new_array_type((array_oid,), f"exact_{array_oid}", one)
        extensions.register_type(one, connection)
        extensions.register_type(many, connection)

    for oid, array_oid in _TIMES.items():
        register(oid, array_oid, partial(_read_time, oid))
    register(114, 199, lambda text, _: parsed_json(text))
    register(3802, 3807, lambda text, _: parsed_json(text))
    register(1042, 1014, lambda text, _: text.rstrip(" "))  # Postgres ignores char(n)'s padding
    register(17, 1001, lambda text, cursor: bytes(extensions.string_types[17](text, cursor)))


def _read_time(oid: int, text: str, cursor: Any) -> Any:
    if not _CHANGED_BY_DRIVER.search(text) and (oid == _INTERVAL or not text.startswith("24:")):
        with suppress(ValueError, OverflowError, NotImplementedError):
            return extensions.string_types[oid](text, cursor)
    return text
