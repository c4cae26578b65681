"""Athena, through its API. It has no dry run, so a query is stopped once it passes the budget."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from botocore.exceptions import BotoCoreError, ClientError

from ssev_dbt.core.errors import QueryFailed
from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.engines.base import TAG, Reader, RowStream, converted, parsed_json
from ssev_dbt.warehouse.engines.trino_sql import TrinoSQL, require_query, value_kind
from ssev_dbt.warehouse.login import Login
from ssev_dbt.warehouse.task import QueryTask

_RUNNING = ("QUEUED", "RUNNING")


def _timestamp(text: str) -> datetime:
    """Such as `2024-03-01 12:00:00.000`, and perhaps a zone's name or offset."""
    day, time, *zone = text.split(" ")
    seconds, _, fraction = time.partition(".")
    local = f"{day} {seconds}.{fraction:0<6.6}"
    if not zone or zone[0][0] in "+-":
        return datetime.fromisoformat("".join([local, *zone]))
    return datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(zone[0]))


# The API gives every value as text. Arrays, maps and rows stay so: their strings have no quotes.
_READERS: dict[str, Reader] = {
    **dict.fromkeys(("tinyint", "smallint", "integer", "bigint"), int),
    **dict.fromkeys(("real", "float", "double"), float),
    **dict.fromkeys(("timestamp", "timestamp with time zone"), _timestamp),
    "boolean": lambda text: text == "true",
    "char": lambda text: text.rstrip(" "),
    "date": date.fromisoformat,
    "decimal": Decimal,
    "json": parsed_json,
    "varbinary": bytes.fromhex,
}


class Athena(TrinoSQL):
    def __init__(self, login: Login) -> None:
        super().__init__(login)
        self._client = login.open()._client

    @contextmanager
    def stream(self, sql: str, task: QueryTask) -> Iterator[RowStream]:
        require_query(sql)
        query_id = self._run(sql, task)
        page = self._client.get_query_results(QueryExecutionId=query_id)
        columns = page["ResultSet"]["ResultSetMetadata"]["ColumnInfo"]
        readers = [_READERS.get(column["Type"]) for column in columns]
        yield RowStream(
            names=[column["Name"] for column in columns],
            kinds=[value_kind(column["Type"]) for column in columns],
            rows=converted(self._rows(query_id, page, task), readers),
            count=lambda _: self.count_rows(sql, len(columns), task),
            types=[column["Type"] for column in columns],
        )

    def is_connection_error(self, error: Exception) -> bool:
        if isinstance(error, ClientError):
            return bool(error.response["Error"]["Code"] != "InvalidRequestException")
        return isinstance(error, BotoCoreError)

    def close(self) -> None:
        self._client.close()

    def _run(self, sql: str, task: QueryTask) -> str:
        """Returns the query's ID once it has succeeded."""
        task.budget.start_counting(None)
        with task.budget.reserve(0, 0, task.raise_if_stopped) as reservation:
            query_id: str = self._client.start_query_execution(**self._request(sql))[
                "QueryExecutionId"
            ]
            status = {"State": "QUEUED"}

            def is_running() -> bool:
                found = self._client.get_query_execution(QueryExecutionId=query_id)
                status.update(found["QueryExecution"]["Status"])
                scanned = found["QueryExecution"].get("Statistics", {}).get("DataScannedInBytes", 0)
                reservation.billed = reservation.scanned = scanned
                if status["State"] in _RUNNING and scanned > reservation.allowed:
                    raise task.budget.refusal("was stopped as it scanned more", reservation.allowed)
                return status["State"] in _RUNNING

            try:
                task.poll(is_running)
            finally:
                if status["State"] in _RUNNING:
                    with suppress(ClientError):
                        self._client.stop_query_execution(QueryExecutionId=query_id)
        if status["State"] != "SUCCEEDED":
            raise QueryFailed(status.get("StateChangeReason") or "Athena cancelled the query.")
        return query_id

    def _request(self, sql: str) -> dict[str, Any]:
        profile = self.login.credentials
        request: dict[str, Any] = {
            "QueryString": f"/* {TAG} */ {sql}",
            "QueryExecutionContext": {"Catalog": profile.database, "Database": profile.schema},
        }
        if profile.work_group:
            request["WorkGroup"] = profile.work_group
        if profile.s3_staging_dir:
            request["ResultConfiguration"] = {"OutputLocation": profile.s3_staging_dir}
        return request

    def _rows(self, query_id: str, page: Any, task: QueryTask) -> Iterator[Row]:
        rows = page["ResultSet"]["Rows"][1:]  # the first holds the column names
        while True:
            yield from (tuple(cell.get("VarCharValue") for cell in row["Data"]) for row in rows)
            if not (token := page.get("NextToken")):
                return
            task.raise_if_stopped()
            page = self._client.get_query_results(QueryExecutionId=query_id, NextToken=token)
            rows = page["ResultSet"]["Rows"]
