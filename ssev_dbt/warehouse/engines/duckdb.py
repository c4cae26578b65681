"""DuckDB, opened read-only."""

import copy
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import duckdb

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import QueryFailed, WarehouseError
from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.engines.base import (
    HELD_BYTES,
    Columns,
    Comments,
    Engine,
    RowStream,
    columns_by_table,
    comments_by_table,
    fetch_rows,
    relation_of,
    string_literal,
)
from ssev_dbt.warehouse.engines.duckdb_file import DuckDBFile
from ssev_dbt.warehouse.fingerprint_sql import FingerprintSyntax, ValueKind
from ssev_dbt.warehouse.login import Login, PlainDuckDB
from ssev_dbt.warehouse.task import QueryTask

LOCK_WAIT_SECONDS = 2.0
_TIMES = frozenset(
    {"date", "interval", "time_ns", "timestamp", "timestamp with time zone"}
    | {"timestamp_s", "timestamp_ms", "timestamp_ns"}
)
_SIZES = {"varchar": "length(cast({} as varchar))", "blob": "octet_length({})"}
_CHANGED_BY_DRIVER = r"infinity|year|month|\d{9} days|:\d\d\.\d{7}"
_NOT_A_FILE = re.compile(r":memory:|[a-z][a-z0-9_]+:", re.I)


class DuckDB(Engine):
    threads = 4
    syntax = FingerprintSyntax(
        hash="hash({})",
        finite="isfinite({})",
        exact="try_cast({} as decimal(38, 4))",
        json="cast(cast({} as json) as varchar)",
        keeps_order=True,
    )

    def __init__(self, login: Login) -> None:
        super().__init__(login)
        self._adapter: Any = None
        if isinstance(login.credentials, PlainDuckDB):
            only_file = login.path(login.credentials.path).resolve()
        else:
            from dbt.adapters.duckdb.environments import Environment

            self._adapter, only_file, credentials = Environment, None, login.credentials
            credentials.retries = None  # dbt's retries print, and we wait for a lock ourselves
            folders = [str(login.path(folder)) for folder in credentials.module_paths or ()]
            sys.path.extend(folder for folder in folders if folder not in sys.path)  # for plugins
            self._plugins = Environment.initialize_plugins(credentials)
        # MotherDuck has no file to lock, and opening it again would be another login.
        stays_open = login.credentials.path.startswith(("md:", "motherduck:"))
        self._file = DuckDBFile(self._connect, only_file, stays_open)

    def first_rows(
        self, sql: str, count: int, task: QueryTask
    ) -> AbstractContextManager[RowStream]:
        # DuckDB copies thousands of rows into its buffers, however large they are.
        return self.stream(sql, task, HELD_BYTES)

    @contextmanager
    def stream(
        self, sql: str, task: QueryTask, max_bytes: int | None = None
    ) -> Iterator[RowStream]:
        with self._cursor(task) as cursor, task.interruptible(cursor.interrupt):
            _require_one_query(cursor, sql)
            # Hashing makes DuckDB compute every cell, so an error in a late row is not missed.
            counting = f"select count(*), max(hash(columns(*))) from ({sql}\n)"
            relation = cursor.sql(sql)  # bound, and not yet run
            yield RowStream(
                names=relation.columns,
                types=[str(it) for it in relation.types],
                kinds=[
                    ValueKind.FLOAT4 if it.id == "float" else ValueKind.of(str(it))
                    for it in relation.types
                ],
                rows=fetch_rows(_exact_rows(cursor, sql, relation.types, max_bytes), task),
                count=lambda _: cursor.execute(counting).fetchall()[0][0],
            )

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        first = relation_of(tables[0])
        database = string_literal(first.database) if first.database else "current_database()"
        sql = f"""
            select lower(table_name), column_name, data_type, comment from duckdb_columns()
            where lower(database_name) = lower({database})
              and lower(schema_name) = lower({string_literal(first.schema)})
            order by table_oid, column_index"""
        found = columns_by_table(tables, self.all_rows(sql, task))
        for table in tables:
            # A source with an `external_location` is a path or a function call, in no catalog.
            if re.match(r"'|\w*\(", source := relation_of(table).sql):
                with suppress(duckdb.Error):
                    rows = self.all_rows(f"describe select * from {source}", task)
                    found[table.id] = tuple(Column(row[0], row[1]) for row in rows)
        return found

    def comments(self, tables: list[Table], task: QueryTask) -> Comments:
        first = relation_of(tables[0])
        database = string_literal(first.database) if first.database else "current_database()"
        sql = f"""
            select lower(table_name), '', table_comment from information_schema.tables
            where lower(table_catalog) = lower({database})
              and lower(table_schema) = lower({string_literal(first.schema)})"""
        return comments_by_table(tables, self.all_rows(sql, task), lambda it: it.identifier.lower())

    def is_connection_error(self, error: Exception) -> bool:
        return isinstance(error, duckdb.FatalException | duckdb.ConnectionException)

    def open_ahead(self, task: QueryTask) -> None:
        if self._file.may_be_slow:
            with self._file.in_use(task, wait_seconds=0):
                pass

    def pause(self) -> None:
        self._file.pause()

    def release(self) -> None:
        self._file.release()

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def _cursor(self, task: QueryTask) -> Iterator[Any]:
        with (
            self._file.in_use(task, min(LOCK_WAIT_SECONDS, task.seconds / 2)) as database,
            closing(database.cursor()) as cursor,
        ):
            yield self._configure(cursor)

    def _configure(self, cursor: Any) -> Any:
        try:
            # Views over files hold paths that are relative to the project.
            cursor.execute(
                f"set file_search_path = {string_literal(str(self.login.project_dir))};"
                "set enable_progress_bar = false"
            )
            if not self._adapter:
                return cursor
            return self._adapter.initialize_cursor(self.login.credentials, cursor, self._plugins)
        except duckdb.Error as error:
            raise WarehouseError(
                f"DuckDB refused the profile's settings: {error}", "Correct profiles.yml."
            ) from None

    def _connect(self) -> Any:
        credentials = read_only_credentials(self.login.credentials, self.login.project_dir)
        if self._adapter:
            return self._adapter.initialize_db(credentials, self._plugins)
        return duckdb.connect(credentials.path, config=credentials.config_options)


def _require_one_query(cursor: Any, sql: str) -> None:
    """A read-only database still lets COPY write a file."""
    if [step.type.name for step in cursor.extract_statements(sql)] != ["SELECT"]:
        try:
            # A PIVOT counts as several statements, but like any query it can be a subquery.
            cursor.extract_statements(f"select * from ({sql}\n)")
        except duckdb.ParserException:
            raise QueryFailed("Only one SELECT statement may run.") from None


def _exact_rows(
    cursor: Any, sql: str, types: list[Any], max_bytes: int | None
) -> Callable[[int], list[Row]]:
    """Run the query, and give a `fetchmany` that has every value as DuckDB holds it.

    The driver turns `infinity` into 9999-12-31 and a year into 360 days, drops nanoseconds, and
    widens the FLOAT 19.99 to 19.989999771118164. Such a time is read as DuckDB's own text instead.

    With `max_bytes`, the rows end just past that size.
    """
    cells, texts, places, sizes = [], [], [], []
    for place, kind in enumerate(types):
        cell = f"#{place + 1}"
        if kind.id in _SIZES:
            sizes.append(f"coalesce({_SIZES[kind.id].format(cell)}, 0)")
        elif kind.id == "float":
            cell = f"cast(cast({cell} as varchar) as double)"
        elif (as_text := _times_as_text(kind)) != kind:
            changed = f"regexp_matches(cast({cell} as varchar), '{_CHANGED_BY_DRIVER}')"
            texts.append(f"case when {changed} then cast({cell} as {as_text}) end")
            places.append(place)
            if kind.id == "interval":  # a very long one would overflow in the driver
                cell = f"case when not {changed} then {cell} end"
        cells.append(cell)
    selected = ", ".join(cells + texts)
    if sizes and max_bytes:
        size = f"list_sum([{', '.join(sizes)}])"
        total = f"sum({size}) over (rows unbounded preceding)"
        sql = (
            f"select {selected} from (\n{sql}\n) "
            f"qualify {total} - {size} <= {max_bytes} or row_number() over () <= 2"
        )
    elif not all(cell.startswith("#") for cell in cells + texts):
        sql = f"select {selected} from (\n{sql}\n)"
    cursor.execute(sql)

    def merged(row: Row) -> Row:
        values = list(row[: len(cells)])
        for place, text in zip(places, row[len(cells) :], strict=True):
            if text is not None:
                values[place] = text
            elif isinstance(moment := values[place], datetime) and moment.fold:
                # Within one zone, Python takes the two 02:30s of an autumn night for one.
                values[place] = moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()))
        return tuple(values)

    fetch: Callable[[int], list[Row]] = cursor.fetchmany
    return (lambda count: list(map(merged, fetch(count)))) if places else fetch


def _times_as_text(kind: Any) -> Any:
    """The type, with text in place of each time in it."""
    if kind.id in _TIMES:
        return duckdb.sqltype("varchar")
    if kind.id not in ("list", "array", "map", "struct"):
        return kind
    children = [child for child in kind.children if not isinstance(child[1], int)]
    inner = [(name, _times_as_text(child)) for name, child in children]
    if inner == children or not all(name for name, _ in inner):  # a bare row() has no type name
        return kind
    if kind.id == "struct":
        return duckdb.struct_type(dict(inner))
    return (duckdb.map_type if kind.id == "map" else duckdb.list_type)(*dict(inner).values())


def read_only_credentials(profile: Any, project_dir: Path) -> Any:
    """The profile made read-only, less each missing file, which opening would create."""
    credentials = copy.copy(profile)
    credentials.path = _existing_path(credentials.path, project_dir) or ":memory:"
    if not credentials.path.startswith(":memory:"):
        options = credentials.config_options or {}
        credentials.config_options = {**options, "access_mode": "read_only"}
    credentials.attach = []
    for attachment in map(copy.copy, profile.attach or ()):
        options = dict(getattr(attachment, "options", None) or {})  # older adapters have none
        options.pop("read_only", None)
        if (attachment.type or options.get("type") or "duckdb").lower() in ("duckdb", "sqlite"):
            attachment.path = _existing_path(attachment.path, project_dir)
        if attachment.path and not attachment.path.startswith(":memory:"):
            attachment.read_only, attachment.options = True, options
            credentials.attach.append(attachment)
    return credentials


def _existing_path(path: str, project_dir: Path) -> str | None:
    lake = "ducklake:" if path.startswith("ducklake:") else ""
    if _NOT_A_FILE.match(path.removeprefix(lake)):
        return path
    file = project_dir / Path(path.removeprefix(lake)).expanduser()
    return f"{lake}{file}" if file.exists() else None
