"""BigQuery: a dry run before each query, and one byte budget for all of a session's jobs."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from google.api_core import exceptions
from google.auth.exceptions import GoogleAuthError
from google.cloud.bigquery import DEFAULT_RETRY, QueryJobConfig

from ssev_dbt.core.catalog import INGESTION_TIME, Column, Relation, Table
from ssev_dbt.core.errors import QueryFailed
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.result import Result
from ssev_dbt.warehouse.budget import Budget
from ssev_dbt.warehouse.engines.base import (
    TAG,
    Columns,
    Comments,
    Engine,
    RowStream,
    relation_of,
)
from ssev_dbt.warehouse.fingerprint_sql import FingerprintSyntax, ValueKind
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

HIDDEN_COST_QUERIES = 25
MIN_BILLED_BYTES = 10 * 2**20  # for each table that a query reads
MAX_BLIND_LOOKUPS = 40  # with more tables, the dataset is listed first to see which exist
_LOOKUP_THREADS = 16
_PAGE_ROWS = 10_001  # all that a session holds, in one request
_STANDARD_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}


def _renamed(sql: str, names: Sequence[str]) -> str:
    """BigQuery has no column aliases on a subquery, but a union takes its first part's names."""
    header = ", ".join(f"null as {name}" for name in names)
    return f"(select {header} from unnest([1]) where false union all ({sql}\n)) as answer"


class BigQuery(Engine):
    threads = 8
    syntax = FingerprintSyntax(
        hash="farm_fingerprint({})",
        finite="not (is_nan({0}) or is_inf({0}))",
        exact="round(safe_cast({} as numeric), 4)",
        float="float64",
        text="string",
        timestamp="cast({} as datetime)",
        json="to_json_string({})",
        renamed=_renamed,
    )

    def __init__(self, login: Login) -> None:
        super().__init__(login)
        self._client = login.open()

    @contextmanager
    def stream(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        task.budget.start_counting(self.login.credentials.maximum_bytes_billed)
        # A dry run that the query cache answers says 0 bytes, though the entry may expire.
        dry_run = self._config(dry_run=True, use_query_cache=False)
        plan = self._client.query(sql, dry_run, job_retry=None, **_request_limits(task))
        if (plan.statement_type or "SELECT") != "SELECT":  # emulators leave it out for a UNION
            raise QueryFailed("Only one SELECT statement may run.")
        with task.budget.reserve(*_cost(plan, task.budget), task.raise_if_stopped) as reservation:
            config = self._config(maximum_bytes_billed=reservation.allowed)
            # The server's limit is a second later than ours, for when this process is gone.
            config.job_timeout_ms = int(task.seconds * 1000) + 1000
            job_id = f"{TAG}-{uuid.uuid4()}"

            def cancel() -> None:
                self._client.cancel_job(job_id, location=plan.location, retry=None, timeout=5)

            try:
                with task.interruptible(cancel):
                    # A job that we cancel or lose may be billed in full.
                    reservation.billed = plan.total_bytes_processed or reservation.allowed
                    run = self._start(sql, config, job_id, plan.location, task)
                    rows = run.result(
                        page_size=_PAGE_ROWS, job_retry=None, **_request_limits(task, 2)
                    )
            except Exception as error:
                if task.stopped or self.is_connection_error(error):
                    with suppress(Exception):
                        cancel()
                    raise
                reservation.billed = 0  # BigQuery doesn't bill a query that fails
                if "bytesBilledLimitExceeded" in _reasons(error):
                    raise task.budget.refusal(
                        "would be billed for more", reservation.allowed
                    ) from None
                raise
            reservation.scanned = run.total_bytes_processed or 0
            reservation.billed = max(run.total_bytes_billed or 0, reservation.scanned)
            if run.total_bytes_processed is None:  # row-level security hides what was billed
                reservation.billed = reservation.allowed
        yield RowStream(
            names=[field.name for field in rows.schema],
            types=[field.field_type for field in rows.schema],
            kinds=[
                ValueKind.NESTED if it.mode == "REPEATED" else ValueKind.of(it.field_type)
                for it in rows.schema
            ],
            rows=(row.values() for row in rows),
            count=lambda _: int(rows.total_rows),
        )

    def free_sample(self, table: Table, count: int, task: QueryTask) -> Result | None:
        # LIMIT doesn't cut a query's bill. Listing rows is free, and needs no partition filter.
        found = self._table(relation_of(table), task)
        if found is None or found.table_type != "TABLE":
            return None
        wanted = [column.name.lower() for column in table.columns]
        # Cells come in the table's own order, whatever order they were asked in.
        fields = [field for field in found.schema if field.name.lower() in wanted]
        if not fields or len(fields) != len(wanted):
            return None
        places = [[field.name.lower() for field in fields].index(name) for name in wanted]
        try:
            listed = self._client.list_rows(found, fields, count, **_request_limits(task))
            rows = tuple(tuple(row[place] for place in places) for row in listed)
        except exceptions.Forbidden:  # row-level security allows queries, but no listing
            return None
        names = tuple(fields[place].name for place in places)
        return Result(names, rows, max(found.num_rows or 0, len(rows)))

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        found = self._tables(tables, task)
        return {table_id: _columns(table) for table_id, table in found.items() if table.schema}

    def comments(self, tables: list[Table], task: QueryTask) -> Comments:
        found = self._tables(tables, task)
        return {table_id: {"": it.description} for table_id, it in found.items() if it.description}

    def is_connection_error(self, error: Exception) -> bool:
        unreachable = (exceptions.RetryError, exceptions.Unauthorized, GoogleAuthError, OSError)
        return isinstance(error, unreachable) or "bigquery.jobs.create" in str(error)

    def error_message(self, error: Exception) -> str:
        # The client's own text adds the request's URL and the job's ID.
        details = [item.get("message", "") for item in getattr(error, "errors", None) or ()]
        return "\n".join(dict.fromkeys(filter(None, details))) or str(error)

    def close(self) -> None:
        self._client.close()

    def _start(self, sql: str, config: Any, job_id: str, location: str, task: QueryTask) -> Any:
        try:
            # No `job_retry`: a second job would be billed too, under an ID that we don't know.
            return self._client.query(
                sql, config, job_id=job_id, job_retry=None, **_request_limits(task)
            )
        except exceptions.Conflict:  # the request was sent again, though the first had arrived
            return self._client.get_job(job_id, location=location, **_request_limits(task))

    def _config(self, **limits: Any) -> Any:
        config = QueryJobConfig(use_legacy_sql=False, labels={"app": TAG}, **limits)
        if reservation := getattr(self.login.credentials, "reservation", None):
            config.reservation = reservation
        return config

    def _tables(self, tables: list[Table], task: QueryTask) -> dict[str, Any]:
        """BigQuery's record of each one that exists. Unlike INFORMATION_SCHEMA, these are free."""
        if len(tables) > MAX_BLIND_LOOKUPS:
            first = relation_of(tables[0])
            with suppress(exceptions.Forbidden):
                names = self._table_names(f"{first.database}.{first.schema}", task)
                tables = [
                    table
                    for table in tables
                    if (name := relation_of(table).identifier) in names or name.endswith("*")
                ]

        def look_up(table: Table) -> Any:
            task.restart_clock()
            return self._table(relation_of(table), task)

        found = zip(tables, parallel_map(look_up, tables, _LOOKUP_THREADS), strict=True)
        return {table.id: record for table, record in found if record}

    def _table_names(self, dataset: str, task: QueryTask) -> set[str]:
        try:
            listed = self._client.list_tables(dataset, page_size=1000, **_request_limits(task))
            return {table.table_id for table in listed}
        except exceptions.NotFound:
            return set()

    def _table(self, relation: Relation, task: QueryTask) -> Any:
        task.raise_if_stopped()
        dataset, name = f"{relation.database}.{relation.schema}", relation.identifier
        try:
            if name.endswith("*"):  # a set of shards, which has the columns of its newest
                shards = [it for it in self._table_names(dataset, task) if it.startswith(name[:-1])]
                if not shards:
                    return None
                name = max(shards)
            return self._client.get_table(f"{dataset}.{name}", **_request_limits(task))
        except (exceptions.NotFound, exceptions.Forbidden) as error:
            if {"rateLimitExceeded", "quotaExceeded"} & _reasons(error):
                raise
            return None


def _cost(plan: Any, budget: Budget) -> tuple[int, int]:
    """The least that a query will be billed, and how much more its job may be."""
    estimate = plan.total_bytes_processed
    if estimate is None:
        # Row-level security hides the figure, afterwards too. So each such query is capped at a
        # part of the budget, and is charged all of it.
        return 1, budget.limit // HIDDEN_COST_QUERIES
    # The client has no property for this field of the REST reply.
    accuracy = plan._properties["statistics"]["query"].get("totalBytesProcessedAccuracy")
    if accuracy in ("LOWER_BOUND", "UNKNOWN"):  # an external table is read too
        return estimate, budget.limit
    return estimate, MIN_BILLED_BYTES * (len(plan.referenced_tables) + 1) + estimate // 20


def _columns(table: Any) -> tuple[Column, ...]:
    partitioning = table.time_partitioning or table.range_partitioning
    required = ""
    if partitioning and table.require_partition_filter:
        required = partitioning.field or INGESTION_TIME
    columns = [
        Column(
            field.name,
            _type_text(field),
            field.description or "",
            personal=_has_policy_tag(field) or None,
            filter_required=field.name == required,
        )
        for field in table.schema
    ]
    if required == INGESTION_TIME:
        columns.append(Column(INGESTION_TIME, filter_required=True))
    return tuple(columns)


def _has_policy_tag(field: Any) -> bool:
    tags = field.policy_tags and field.policy_tags.names
    return bool(tags) or any(map(_has_policy_tag, field.fields))


def _request_limits(task: QueryTask, extra: float = 0) -> dict[str, Any]:
    """By default the client waits without end, and retries for ten minutes."""
    retry = DEFAULT_RETRY.with_timeout(min(task.seconds / 2, 15))
    return {"retry": retry, "timeout": task.seconds + extra}


def _reasons(error: Exception) -> set[str]:
    return {item.get("reason", "") for item in getattr(error, "errors", None) or ()}


def _type_text(field: Any) -> str:
    """A field's type as INFORMATION_SCHEMA writes it."""
    name: str = _STANDARD_TYPES.get(field.field_type, field.field_type)
    if name in ("RECORD", "STRUCT"):
        name = f"STRUCT<{', '.join(f'{it.name} {_type_text(it)}' for it in field.fields)}>"
    return f"ARRAY<{name}>" if field.mode == "REPEATED" else name
