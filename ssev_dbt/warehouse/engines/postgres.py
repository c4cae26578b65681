"""Postgres: each query in a read-only transaction, with a timeout, read through a cursor."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg2

from ssev_dbt.core.catalog import Table
from ssev_dbt.warehouse.engines.base import (
    TAG,
    Columns,
    Engine,
    Stream,
    by_table,
    fetched,
    relation_of,
    stored_name,
    text,
)
from ssev_dbt.warehouse.engines.postgres_cells import read_exactly
from ssev_dbt.warehouse.fingerprint_sql import Spelling
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

_TYPES = {
    16: "boolean",
    **dict.fromkeys((20, 21, 23), "integer"),
    700: "float4",
    701: "float",
    1700: "numeric",
    **dict.fromkeys((1082, 1114), "timestamp"),
    1184: "timestamp with time zone",
    1186: "interval",
    114: "json",
}


class Postgres(Engine):
    spelling = Spelling(
        hash="hashtextextended({}, 0)",
        float="double precision",
        finite="abs({}) < 'Infinity'",  # here NaN is greater than infinity
        exact="round(cast({} as numeric), 4)",
        json="cast(cast({} as jsonb) as text)",
        fence=" offset 0",
        keeps_order=True,
    )

    def __init__(self, login: Login) -> None:
        super().__init__(login)
        if login.credentials.application_name == "dbt":
            login.credentials.application_name = TAG
        self._connect()

    @contextmanager
    def stream(self, sql: str, job: QueryTask) -> Iterator[Stream]:
        with self._transaction(job) as cursor:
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

            yield Stream(
                names=[column.name for column in cursor.description],
                types=[_TYPES.get(column.type_code, "") for column in cursor.description],
                rows=fetched(fetch, job),
                count=count,
            )

    def columns(self, tables: list[Table], job: QueryTask) -> Columns:
        first = relation_of(tables[0])
        # information_schema leaves out materialized views.
        sql = f"""
            select c.relname, a.attname, format_type(a.atttypid, a.atttypmod)
            from pg_catalog.pg_attribute as a
            join pg_catalog.pg_class as c on c.oid = a.attrelid
            join pg_catalog.pg_namespace as n on n.oid = c.relnamespace
            where n.nspname = {text(stored_name(first.schema, first, str.lower))}
              and c.relkind in ('r', 'p', 'v', 'm', 'f') and a.attnum > 0 and not a.attisdropped
              and has_column_privilege(c.oid, a.attnum, 'select')
            order by c.oid, a.attnum"""
        rows = self.all_rows(sql, job)
        return by_table(tables, rows, lambda it: stored_name(it.identifier, it, str.lower))

    def is_lost(self, error: Exception) -> bool:
        return bool(self._handle.closed)

    def message(self, error: Exception) -> str:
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
        read_exactly(handle)
        handle.set_session(readonly=True, autocommit=False)
        # Local settings, because a pooler may hand this connection to someone else.
        self._limits = "set local standard_conforming_strings = on;"
        self._limits += "set local cursor_tuple_fraction = 1;"
        with suppress(psycopg2.Error):  # needs Postgres 14, and not on Windows
            notice_a_drop = "set local client_connection_check_interval = 500;"
            handle.cursor().execute(notice_a_drop)
            self._limits += notice_a_drop
        handle.rollback()
        self._handle = handle

    @contextmanager
    def _transaction(self, job: QueryTask) -> Iterator[Any]:
        # A little after our own limit: it is for when we are no longer there to cancel.
        timeout = f"set local statement_timeout = {int(job.seconds * 1000) + 1000}"
        try:
            self._handle.cursor().execute(self._limits + timeout)
        except psycopg2.Error:  # it was dropped while idle, so no work is lost
            self._handle.close()
            self._connect()
            self._handle.cursor().execute(self._limits + timeout)
        try:
            with job.interruptible(self._handle.cancel):
                yield self._handle.cursor()
        finally:
            with suppress(psycopg2.Error):
                self._handle.rollback()
