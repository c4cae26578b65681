"""ClickHouse, over HTTP or its native protocol, with `readonly` set on every query."""

import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from importlib import import_module
from typing import Any

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.engines.base import (
    TAG,
    Columns,
    Comments,
    Engine,
    RowStream,
    columns_by_table,
    comments_by_table,
    converted,
    escaped_literal,
    float4,
    relation_of,
    string_literal,
)
from ssev_dbt.warehouse.fingerprint_sql import FingerprintSyntax, ValueKind
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

_SETTINGS = {
    "readonly": 2,  # 1 would also refuse a view that has a SETTINGS clause
    "cancel_http_readonly_queries_on_client_close": 1,
    # A profile's `break` would end a result at a limit without saying so.
    **dict.fromkeys(
        (f"{it}_overflow_mode" for it in ("result", "read", "timeout", "group_by", "sort")), "throw"
    ),
}
_WRAPPERS = re.compile(r"(?:(?:Nullable|LowCardinality)\(|SimpleAggregateFunction\(\w+, )*(\w+)")


def _renamed(sql: str, names: Sequence[str]) -> str:
    """Older servers have no column aliases on a subquery."""
    cells = ", ".join(f"cells.{place} as {name}" for place, name in enumerate(names, 1))
    return f"(select {cells} from (select tuple(*) as cells from ({sql}\n))) as answer"


class ClickHouse(Engine):
    syntax = FingerprintSyntax(
        hash="cityHash64({})",
        finite="isFinite({})",
        exact="toDecimal128OrNull(toString(round({}, 4)), 4)",  # a cast would truncate a float
        float="Nullable(Float64)",
        integer="Nullable(Int8)",
        text="Nullable(String)",
        timestamp="toTimeZone(toDateTime64({}, 6), 'UTC')",
        json="toString({})",
        renamed=_renamed,
        rtrim="trim(trailing {1} from {0})",
    )

    def __init__(self, login: Login) -> None:
        super().__init__(login)
        self._client = _Client(login.credentials)
        # A user who is read-only already may be allowed to change no setting.
        names = ", ".join(map(string_literal, [*_SETTINGS, "max_execution_time"]))
        changeable = (
            f"select name, value from system.settings where name in ({names}) and not readonly"
        )
        with self._client.rows(changeable, {}) as rows:
            self._changeable = {name for name, value in rows if name != "readonly" or value == "0"}

    def first_rows(
        self, sql: str, count: int, task: QueryTask
    ) -> AbstractContextManager[RowStream]:
        # Closing a result early makes the HTTP driver download the rest.
        return self.stream(sql, task, count)

    @contextmanager
    def stream(self, sql: str, task: QueryTask, limit: int | None = None) -> Iterator[RowStream]:
        settings = {**_SETTINGS, "max_execution_time": task.server_seconds}
        settings = {name: value for name, value in settings.items() if name in self._changeable}
        comment = f"/* {TAG} {uuid.uuid4()} */"

        def kill() -> None:
            with closing(_Client(self.login.credentials)) as other:
                other.command(f"kill query where startsWith(query, '{comment}')")

        def count(_: int) -> int:
            result.close()
            return self.count_rows(sql, len(names), task)

        with task.interruptible(kill), ExitStack() as result:
            # An empty result comes without its columns, and only a query can be described.
            with self._client.rows(f"{comment} describe ({sql}\n)", settings) as described:
                names, types = zip(*(row[:2] for row in described), strict=True)
            kinds = [ValueKind.of(_WRAPPERS.sub(r"\1 ", name).split()[0]) for name in types]
            sent = f"select * from ({sql}\n) limit {limit}" if limit else f"{sql}\n"
            rows = result.enter_context(self._client.rows(f"{comment} {sent}", settings))
            readers = [float4 if kind is ValueKind.FLOAT4 else None for kind in kinds]
            yield RowStream(names, kinds, converted(rows, readers), count, types)

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        database = escaped_literal(relation_of(tables[0]).schema)
        sql = f"""
            select table, name, type, comment from system.columns
            where database = {database} order by table, position"""
        return columns_by_table(tables, self.all_rows(sql, task), lambda it: it.identifier)

    def comments(self, tables: list[Table], task: QueryTask) -> Comments:
        database = escaped_literal(relation_of(tables[0]).schema)
        sql = f"select name, '', comment from system.tables where database = {database}"
        return comments_by_table(tables, self.all_rows(sql, task), lambda it: it.identifier)

    def is_connection_error(self, error: Exception) -> bool:
        try:
            self._client.command("select 1")
        except Exception:
            return True
        return False

    def error_message(self, error: Exception) -> str:
        # The drivers add the server's address, its version and a stack trace.
        message = str(error).partition("DB::Exception: ")[2] or str(error)
        return re.split(r"\s*(?:\(version \d|\(for url |Stack trace)", message)[0]

    def close(self) -> None:
        self._client.close()


class _Client:
    """The driver's client as dbt-clickhouse configures it, but without that adapter's login.

    Its login creates the target's database, and two tables to try out EXCHANGE TABLES.
    """

    def __init__(self, credentials: Any) -> None:
        self._is_native = _uses_native_protocol(credentials)
        module, name = ("native", "ChNativeClient") if self._is_native else ("http", "ChHttpClient")
        wrapper = object.__new__(
            getattr(import_module(f"dbt.adapters.clickhouse.{module}client"), name)
        )
        wrapper._conn_settings = dict(credentials.custom_settings or {})
        if credentials.database_engine == "Shared":  # read what another replica has just written
            wrapper._conn_settings.setdefault("select_sequential_consistency", "1")
        self._driver = wrapper._client = wrapper._create_client(credentials)
        self.command, self.close = wrapper.command, wrapper.close

    @contextmanager
    def rows(self, sql: str, settings: dict[str, Any]) -> Iterator[Iterator[Row]]:
        if self._is_native:
            try:
                yield self._driver.execute_iter(sql, settings=settings)
            finally:
                if self._driver.connection.is_query_executing:
                    self._driver.disconnect()  # the next query connects again
        else:
            # A session takes one query at a time, and one that we left may still be ending.
            settings = {**settings, "session_id": str(uuid.uuid4())}
            formats = {"FixedString": "string"}
            with self._driver.query_rows_stream(sql, None, settings, formats) as rows:
                yield rows


def _uses_native_protocol(credentials: Any) -> bool:
    return bool(
        credentials.driver == "native" if credentials.driver else credentials.port in (9000, 9440)
    )
