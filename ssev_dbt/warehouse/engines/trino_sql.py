"""What Trino and Athena share: their SQL. Each has its own way to send it."""

import re

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import QueryFailed
from ssev_dbt.warehouse.engines.base import (
    Columns,
    Engine,
    columns_by_table,
    relation_of,
    string_literal,
)
from ssev_dbt.warehouse.fingerprint_sql import FingerprintSyntax, ValueKind
from ssev_dbt.warehouse.task import QueryTask

_QUERY_START = re.compile(
    r"(?:\s|--[^\r\n]*[\r\n]|/\*(?:[^*]|\*(?!/))*\*/)*(?:\(|(?:select|with|values|table)\b)", re.I
)


class TrinoSQL(Engine):
    syntax = FingerprintSyntax(
        hash="from_big_endian_64(xxhash64(to_utf8({})))",
        finite="is_finite({})",
        exact="try_cast({} as decimal(38, 4))",
        timestamp="at_timezone(cast({} as timestamp(9) with time zone), 'UTC')",
        json="json_format(cast({} as json))",
    )

    def columns(self, tables: list[Table], task: QueryTask) -> Columns:
        first = relation_of(tables[0])
        catalog = '"' + first.database.replace('"', '""') + '"'
        sql = f"""
            select table_name, column_name, data_type, comment
            from {catalog}.information_schema.columns
            where table_schema = {string_literal(first.schema.lower())}
            order by table_name, ordinal_position"""
        try:
            return columns_by_table(tables, self.all_rows(sql, task))
        except Exception as error:
            if "CATALOG_NOT_FOUND" in str(error):  # the error's code
                return {}
            raise


def require_query(sql: str) -> None:
    """Trino takes one statement a call, and none that starts like a query can write."""
    if not _QUERY_START.match(sql):
        raise QueryFailed("Only one SELECT statement may run.")


def value_kind(type_name: str) -> ValueKind:
    name = type_name.partition("(")[0]
    if name in ("real", "float"):
        return ValueKind.FLOAT4
    return ValueKind.TIMESTAMP if name.startswith("timestamp") else ValueKind.of(name)
