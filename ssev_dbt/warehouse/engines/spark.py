"""Spark, by each of dbt-spark's connection methods."""

import re
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from datetime import date
from itertools import dropwhile, takewhile
from typing import Any

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import QueryFailed
from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.engines.base import (
    TAG,
    Columns,
    Comments,
    Engine,
    Reader,
    RowStream,
    columns_by_table,
    converted,
    fetch_rows,
    float4,
    parsed_json,
    relation_of,
)
from ssev_dbt.warehouse.fingerprint_sql import FingerprintSyntax, ValueKind
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

# A cursor's description, and its rows.
Execution = tuple[Any, Iterator[Row]]
_CLASS_NAMES = re.compile(
    r"^(?:(?:\w+\.)+\w*Exception: |Error running query: |\[[A-Z_.]+\] (?=org\.))+"
)
_TRACE_OR_PLAN = re.compile(r"(?:;\n|\n\s*(?:at \w+\.|JVM stacktrace)).*", re.S)


class Spark(Engine):
    cancel_delay = 6.0  # the server holds a request for a query's state for up to five seconds
    syntax = FingerprintSyntax(
        hash="xxhash64({})",
        finite="abs({}) < double('inf')",  # here NaN is greater than infinity
        exact="try_cast({} as decimal(38, 4))",
        text="string",
        timestamp="unix_micros(cast({} as timestamp))",
        json="to_json({})",
        rtrim="trim(trailing {1} from {0})",  # Spark's rtrim takes the characters first
    )

    def __init__(self, login: Login) -> None:
        super().__init__(login)
        self.handle = login.open()
        self.run_blocking("select 1")  # the session method starts Spark on its first query

    def stream(self, sql: str, task: QueryTask) -> AbstractContextManager[RowStream]:
        # Spark has no read-only mode, but only a query parses between brackets.
        return self._statement(f"({sql}\n)", task)

    @contextmanager
    def first_rows(self, sql: str, count: int, task: QueryTask) -> Iterator[RowStream]:
        # Spark's driver collects the whole result before it sends any, so it needs the limit.
        with self._statement(f"({sql}\n) limit {count}", task) as stream:
            yield replace(stream, count=lambda _: self.count_rows(sql, len(stream.names), task))

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        """Spark has no information_schema, and only DESCRIBE works on every kind of table."""
        found: Columns = {}
        for table in tables:
            # Sections on partitions follow the columns.
            described = self._describe("table", table, task)
            listed = takewhile(lambda row: row[0] and not row[0].startswith("# "), described)
            name = relation_of(table).identifier.lower()
            found |= columns_by_table([table], ((name, *row) for row in listed))
        return found

    def comments(self, tables: list[Table], task: QueryTask) -> Comments:
        found: Comments = {}
        for table in tables:
            described = self._describe("table extended", table, task)
            details = dropwhile(lambda row: row[0] != "# Detailed Table Information", described)
            if comment := next((row[1] for row in details if row[0] == "Comment"), None):
                found[table.id] = {"": comment}
        return found

    def is_connection_error(self, error: Exception) -> bool:
        if isinstance(error, QueryFailed):
            return False
        try:
            # The drivers share no class for a lost connection, so see whether it still answers.
            self.run_blocking("select 1")
        except Exception:
            return True
        return False

    def error_message(self, error: Exception) -> str:
        status = getattr(error.args[0] if error.args else None, "status", None)  # from Thrift
        return _without_trace(getattr(status, "errorMessage", None) or str(error))

    def close(self) -> None:
        self.handle.close()

    def run_blocking(self, sql: str) -> None:
        with closing(self.handle.handle.cursor()) as cursor:
            cursor.execute(sql)

    def execute(self, sql: str, task: QueryTask) -> AbstractContextManager[Execution]:
        """dbt's own cursor polls every five seconds, and can't be cancelled meanwhile."""
        ways = {"session": self._by_session, "odbc": self._by_odbc}
        return ways.get(self.login.credentials.method, self._by_thrift)(sql, task)

    def _describe(self, what: str, table: Table, task: QueryTask) -> list[Row]:
        """No rows for a table that is not built. Each table has the whole time limit."""
        task.restart_clock()
        sql = f"describe {what} {relation_of(table).sql}"
        with self.ignoring_query_errors(task), self._statement(sql, task) as stream:
            return list(stream.rows)
        return []

    @contextmanager
    def _statement(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        with self.execute(f"/* {TAG} */ {sql}", task) as (description, rows):
            types = [_type_name(column[1]) for column in description]
            rows = converted(rows, [_READERS.get(name) for name in types])
            yield RowStream(
                names=[column[0] for column in description],
                kinds=[ValueKind.FLOAT4 if it == "float" else ValueKind.of(it) for it in types],
                rows=rows,
                count=lambda read: read + sum(1 for _ in rows),
                types=types,
            )

    @contextmanager
    def _by_thrift(self, sql: str, task: QueryTask) -> Iterator[Execution]:
        from TCLIService.ttypes import TOperationState as State

        running = (State.INITIALIZED_STATE, State.PENDING_STATE, State.RUNNING_STATE)
        client = self.handle.handle.client

        def send_with_limit(request: Any) -> Any:
            # PyHive leaves this field out. A SET could outlast us, where users share one session.
            request.queryTimeout = task.server_seconds
            del client.ExecuteStatement
            return client.ExecuteStatement(request)

        # Only one thread may use a Thrift connection, so this one polls, and cancels too.
        with closing(self.handle.handle.cursor()) as cursor:
            client.ExecuteStatement = send_with_limit
            cursor.execute(sql, async_=True)
            try:
                task.poll(lambda: cursor.poll().operationState in running)
            finally:
                if task.stopped:
                    with suppress(Exception):
                        cursor.cancel()
            status = cursor.poll()
            if status.operationState != State.FINISHED_STATE:
                state = State._VALUES_TO_NAMES.get(status.operationState)
                raise QueryFailed(_without_trace(status.errorMessage or f"Spark reports {state}."))
            yield cursor.description, fetch_rows(cursor.fetchmany, task)

    @contextmanager
    def _by_odbc(self, sql: str, task: QueryTask) -> Iterator[Execution]:
        self.handle.handle.timeout = task.server_seconds
        with closing(self.handle.handle.cursor()) as cursor, task.interruptible(cursor.cancel):
            cursor.execute(sql)
            yield cursor.description, fetch_rows(cursor.fetchmany, task)

    @contextmanager
    def _by_session(self, sql: str, task: QueryTask) -> Iterator[Execution]:
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.getOrCreate()  # dbt's cursor has made it
        tag = f"{TAG}-{uuid.uuid4()}"
        if type(spark).__module__.startswith("pyspark.sql.connect"):
            spark.addTag(tag)
            cancel = spark.interruptTag
        else:
            spark.sparkContext.setJobGroup(tag, TAG, interruptOnCancel=True)
            cancel = spark.sparkContext.cancelJobGroup
        with task.interruptible(lambda: cancel(tag)):
            frame = spark.sql(sql)
            rows = (tuple(row) for row in frame.toLocalIterator())
            yield frame.dtypes, rows


def _type_name(type_code: Any) -> str:
    """Thrift says `DECIMAL_TYPE`, a session `decimal(18,2)`, and ODBC gives a Python class."""
    if isinstance(type_code, type):
        return "double" if type_code is float else type_code.__name__.lower()
    return re.split(r"[(< ]|_TYPE", type_code)[0].lower().replace("interval", "string")


def _date(value: Any) -> Any:
    return date.fromisoformat(value) if isinstance(value, str) else value


def _nested(value: Any) -> Any:
    return parsed_json(value) if isinstance(value, str) else value


def _without_trace(message: str) -> str:
    return _TRACE_OR_PLAN.sub("", _CLASS_NAMES.sub("", message)).strip()


# Thrift sends dates and nested values as text.
_READERS: dict[str, Reader] = {
    "date": _date,
    "float": float4,
    **dict.fromkeys(("array", "map", "struct", "variant"), _nested),
}
