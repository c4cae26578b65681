"""BigQuery: a dry run before each query, and one byte budget for all of a session's jobs."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from google.api_core import exceptions
from google.auth.exceptions import GoogleAuthError
from google.cloud.bigquery import DEFAULT_RETRY, QueryJobConfig

from ssev_dbt.core.catalog import Relation, Table
from ssev_dbt.core.errors import QueryFailed
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.result import Result, Row
from ssev_dbt.warehouse.engines.base import TAG, Columns, Engine, Stream, by_table, relation_of
from ssev_dbt.warehouse.fingerprint_sql import Spelling
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

SAMPLE_ROWS = 3
LEAST_BILLED = 10 * 2**20  # for each table that a query reads
# Asking for one table's schema is free, and a query on INFORMATION_SCHEMA is not.
TABLES_ASKED_SINGLY = 40
_PAGE_ROWS = 10_001  # all that a session holds, in one request
_STANDARD_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}


class BigQuery(Engine):
    threads = 8
    spelling = Spelling(
        hash="farm_fingerprint({})",
        finite="not (is_nan({0}) or is_inf({0}))",
        exact="round(safe_cast({} as numeric), 4)",
        float="float64",
        text="string",
        moment="cast({} as datetime)",
        json="to_json_string({})",
        renames=False,
    )

    def __init__(self, login: Login) -> None:
        super().__init__(login)
        self._client = login.open()

    @contextmanager
    def stream(self, sql: str, job: QueryTask) -> Iterator[Stream]:
        job.budget.open(self.login.credentials.maximum_bytes_billed)
        plan = self._client.query(sql, self._config(dry_run=True), job_retry=None, **_patience(job))
        if (plan.statement_type or "SELECT") != "SELECT":  # emulators leave it out for a UNION
            raise QueryFailed("Only one SELECT statement may run.")
        estimate = plan.total_bytes_processed or 0
        margin = LEAST_BILLED * (len(plan.referenced_tables) + 1) + estimate // 20
        with job.budget.claim(estimate, margin, job.check) as claim:
            config = self._config(maximum_bytes_billed=claim.allowed)
            # A little after our own limit: it is for when we are no longer there to cancel.
            config.job_timeout_ms = int(job.seconds * 1000) + 1000
            job_id = f"{TAG}-{uuid.uuid4()}"

            def cancel() -> None:
                self._client.cancel_job(job_id, location=plan.location, retry=None, timeout=5)

            try:
                with job.interruptible(cancel):
                    claim.billed = estimate  # a job that we cancel or lose may be billed in full
                    run = self._start(sql, config, job_id, plan.location, job)
                    rows = run.result(page_size=_PAGE_ROWS, job_retry=None, **_patience(job, 2))
            except Exception as error:
                if job.stopped or self.is_lost(error):
                    with suppress(Exception):
                        cancel()
                    raise
                claim.billed = 0  # BigQuery doesn't bill a query that fails
                if "bytesBilledLimitExceeded" in _reasons(error):
                    raise job.budget.refusal("would be billed for more", claim.allowed) from None
                raise
            claim.scanned = run.total_bytes_processed or 0
            claim.billed = max(run.total_bytes_billed or 0, claim.scanned)
        yield Stream(
            names=[field.name for field in rows.schema],
            types=["ARRAY" if it.mode == "REPEATED" else it.field_type for it in rows.schema],
            rows=(row.values() for row in rows),
            count=lambda _: int(rows.total_rows),
        )

    def peek(self, table: Table, job: QueryTask) -> Result | None:
        # LIMIT doesn't cut a query's bill. Listing rows is free, and needs no partition filter.
        found = self._table(relation_of(table), job)
        if found is None or found.table_type != "TABLE":
            return None
        wanted = [column.name.lower() for column in table.columns]
        # Cells come in the table's own order, whatever order they were asked in.
        fields = [field for field in found.schema if field.name.lower() in wanted]
        if not fields or len(fields) != len(wanted):
            return None
        places = [[field.name.lower() for field in fields].index(name) for name in wanted]
        listed = self._client.list_rows(found, fields, SAMPLE_ROWS, **_patience(job))
        rows = tuple(tuple(row[place] for place in places) for row in listed)
        return Result(tuple(fields[place].name for place in places), rows, len(rows))

    def columns(self, tables: list[Table], job: QueryTask) -> Columns:
        rows: list[Row] = []
        singly = tables
        if len(tables) > TABLES_ASKED_SINGLY:
            first = relation_of(tables[0])
            sql = f"""
                select table_name, column_name, data_type
                from `{first.database}`.`{first.schema}`.INFORMATION_SCHEMA.COLUMNS
                where is_hidden = 'NO' order by table_name, ordinal_position"""
            try:
                with suppress(QueryFailed, exceptions.Forbidden):
                    rows = self.all_rows(sql, job)
                    singly = [it for it in tables if relation_of(it).identifier.endswith("*")]
            except exceptions.NotFound:
                return {}

        def ask(table: Table) -> list[Row]:
            relation = relation_of(table)
            found = self._table(relation, job)
            fields = found.schema if found else ()
            return [(relation.identifier, field.name, _type_text(field)) for field in fields]

        rows += [row for found in parallel_map(ask, singly, 8) for row in found]
        return by_table(tables, rows, lambda relation: relation.identifier)

    def is_lost(self, error: Exception) -> bool:
        unreachable = (exceptions.RetryError, exceptions.Unauthorized, GoogleAuthError, OSError)
        return isinstance(error, unreachable) or "bigquery.jobs.create" in str(error)

    def message(self, error: Exception) -> str:
        # The client's own text adds the request's URL and the job's ID.
        details = [item.get("message", "") for item in getattr(error, "errors", None) or ()]
        return "\n".join(dict.fromkeys(filter(None, details))) or str(error)

    def close(self) -> None:
        self._client.close()

    def _start(self, sql: str, config: Any, job_id: str, location: str, job: QueryTask) -> Any:
        try:
            # No `job_retry`: a second job would be billed too, under an ID that we don't know.
            return self._client.query(sql, config, job_id=job_id, job_retry=None, **_patience(job))
        except exceptions.Conflict:  # the request was sent again, though the first had arrived
            return self._client.get_job(job_id, location=location, **_patience(job))

    def _config(self, **limits: Any) -> Any:
        config = QueryJobConfig(use_legacy_sql=False, labels={"app": TAG}, **limits)
        if reservation := getattr(self.login.credentials, "reservation", None):
            config.reservation = reservation
        return config

    def _table(self, relation: Relation, job: QueryTask) -> Any:
        job.check()
        dataset, name = f"{relation.database}.{relation.schema}", relation.identifier
        try:
            if name.endswith("*"):  # a set of shards, which has the columns of its newest
                listed = self._client.list_tables(dataset, page_size=1000, **_patience(job))
                shards = [it.table_id for it in listed if it.table_id.startswith(name[:-1])]
                if not shards:
                    return None
                name = max(shards)
            return self._client.get_table(f"{dataset}.{name}", **_patience(job))
        except (exceptions.NotFound, exceptions.Forbidden) as error:
            if {"rateLimitExceeded", "quotaExceeded"} & _reasons(error):
                raise
            return None


def _patience(job: QueryTask, extra: float = 0) -> dict[str, Any]:
    """By default the client waits without end, and retries for ten minutes."""
    retry = DEFAULT_RETRY.with_timeout(min(job.seconds / 2, 15))
    return {"retry": retry, "timeout": job.seconds + extra}


def _reasons(error: Exception) -> set[str]:
    return {item.get("reason", "") for item in getattr(error, "errors", None) or ()}


def _type_text(field: Any) -> str:
    """A field's type as INFORMATION_SCHEMA writes it."""
    name: str = _STANDARD_TYPES.get(field.field_type, field.field_type)
    if name in ("RECORD", "STRUCT"):
        name = f"STRUCT<{', '.join(f'{it.name} {_type_text(it)}' for it in field.fields)}>"
    return f"ARRAY<{name}>" if field.mode == "REPEATED" else name
