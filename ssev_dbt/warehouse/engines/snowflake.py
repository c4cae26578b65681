"""Snowflake: one tagged statement a call on the raw cursor, timed out at both ends."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from snowflake.connector import errors
from snowflake.connector.constants import FIELD_ID_TO_NAME

from ssev_dbt.core.catalog import Column, Relation, Table
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.engines.base import (
    TAG,
    Columns,
    Comments,
    Engine,
    RowStream,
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

_SEMI_STRUCTURED = ("VARIANT", "OBJECT", "ARRAY", "MAP")
_NO_SUCH_OBJECT = (2003, 2043)
_DESCRIBE_THREADS = 16
_TEXT_SIZE = re.compile(r"(?<=VARCHAR)\(\d+\)")
_NO_WAREHOUSE = 606
_SESSION_ERRORS = range(390_000, 391_000)  # a token has expired, or the session is gone


class Snowflake(Engine):
    syntax = FingerprintSyntax(
        hash="hash({})",
        finite="abs({}) < cast('inf' as double)",  # here NaN is greater than infinity
        exact="case when abs({0}) < 1e33 then cast({0} as number(38, 4)) end",
        timestamp="cast(cast({} as timestamp_ltz) as timestamp_ntz)",
        json="cast(cast({} as variant) as varchar)",
    )

    def __init__(self, login: Login) -> None:
        super().__init__(login)
        # A team's own tag may feed its cost reports, so it is left as it is.
        login.credentials.query_tag = login.credentials.query_tag or TAG
        self._handle = login.open()

    @contextmanager
    def stream(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        # The server's limit is a second later than ours, for when this process is gone.
        seconds = math.ceil(task.seconds) + 1
        with self._handle.cursor() as cursor, task.interruptible(lambda: self._abort(cursor, sql)):
            try:
                cursor.execute(
                    sql,
                    num_statements=1,
                    timeout=seconds,
                    _statement_params={"STATEMENT_TIMEOUT_IN_SECONDS": seconds},
                )
            except Exception as error:
                if self.is_connection_error(error):  # the query may have arrived, and still run
                    with suppress(Exception):
                        self._abort(cursor, sql)
                raise
            types = [FIELD_ID_TO_NAME[column.type_code] for column in cursor.description]
            rows = fetch_rows(cursor.fetchmany, task)
            yield RowStream(
                names=[column.name for column in cursor.description],
                types=types,
                kinds=[ValueKind.of(name) for name in types],
                rows=(_decoded(row, types) for row in rows),
                count=lambda _: int(cursor.rowcount),
            )

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        # Only DESCRIBE shows a reading role the masking policies. It also needs no running
        # warehouse, and can't meet INFORMATION_SCHEMA's "too much data" error.
        found: Columns = {}

        def describe(table: Table) -> None:
            with suppress(errors.ProgrammingError):
                found[table.id] = self._describe(table, task)

        parallel_map(describe, tables, _DESCRIBE_THREADS)
        # A server may refuse statements that run at once, so those that failed run again alone.
        found |= {
            table.id: self._describe(table, task) for table in tables if table.id not in found
        }
        return {table_id: columns for table_id, columns in found.items() if columns}

    def comments(self, tables: list[Table], task: QueryTask) -> Comments:
        sql = f"select table_name, '', comment from {_listing('tables', relation_of(tables[0]))}"
        rows = self.all_rows(sql, task)
        return comments_by_table(tables, rows, lambda it: stored_name(it.identifier, it, str.upper))

    def is_connection_error(self, error: Exception) -> bool:
        number = getattr(error, "errno", None)
        if self._handle.is_closed() or number == _NO_WAREHOUSE or number in _SESSION_ERRORS:
            return True
        # The connector reports whatever the server says of a statement as one of these.
        of_query = (errors.ProgrammingError, errors.IntegrityError, errors.DataError)
        if isinstance(error, of_query) or "Failed to convert" in str(error):
            return False
        return isinstance(error, errors.Error | OSError)

    def close(self) -> None:
        self._handle.close(retry=False)

    def _describe(self, table: Table, task: QueryTask) -> tuple[Column, ...]:
        task.raise_if_stopped()
        task.restart_clock()
        with self._handle.cursor() as cursor:
            try:
                sql = f"describe table {relation_of(table).sql}"
                rows = cursor.execute(sql, num_statements=1, timeout=math.ceil(task.seconds))
            except errors.ProgrammingError as error:
                if error.errno not in _NO_SUCH_OBJECT:
                    raise
                return ()
            names = [column.name.lower() for column in cursor.description]
            described = [dict(zip(names, row, strict=True)) for row in rows]
        return tuple(
            Column(
                row["name"],
                _TEXT_SIZE.sub("", row["type"]),
                row.get("comment") or "",
                personal=bool(row.get("policy name")) or None,
            )
            for row in described
        )

    def _abort(self, cursor: Any, sql: str) -> None:
        # What the connector's own timeout calls. The public ways need the query's ID, which
        # comes only with the result, or stop every query of the login.
        if cursor._request_id:
            self._handle._cancel_query(sql, cursor._request_id)


def _decoded(row: Row, types: list[str]) -> Row:
    """The connector gives a VARIANT as JSON text, in which `"a"` would not equal `a`."""
    return tuple(
        parsed_json(cell) if kind in _SEMI_STRUCTURED and isinstance(cell, str) else cell
        for cell, kind in zip(row, types, strict=True)
    )


def _listing(view: str, relation: Relation) -> str:
    """An information_schema view, with a WHERE for the relation's schema."""
    database = stored_name(relation.database, relation, str.upper).replace('"', '""')
    schema = stored_name(relation.schema, relation, str.upper).replace("\\", "\\\\")
    return f'"{database}".information_schema.{view} where table_schema = {string_literal(schema)}'
