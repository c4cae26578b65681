from contextlib import closing

import pytest

from tests.support.engines import fresh_target
from tests.warehouse.helpers import bigquery_client, load, table_in, warehouse_for

STANDARD = (
    "create table {schema}.ledger (amt int)",
    "comment on table {schema}.ledger is 'No reversals'",
    "comment on column {schema}.ledger.amt is 'In cents'",
)
SNOWFLAKE = ("create table {schema}.ledger (amt int comment 'In cents') comment = 'No reversals'",)


@pytest.mark.parametrize("name", ["duckdb", "postgres", "snowflake", "bigquery"])
def test_comments_are_read(name, request, tmp_path):
    target = fresh_target(name, request, tmp_path)
    if name == "bigquery":
        from google.cloud.bigquery import SchemaField, Table

        made = Table(f"{target['project']}.{target['schema']}.ledger")
        made.schema = [SchemaField("amt", "INTEGER", description="In cents")]
        made.description = "No reversals"
        load(target)
        with closing(bigquery_client(target)) as client:
            client.create_table(made)
    else:
        load(target, *(SNOWFLAKE if name == "snowflake" else STANDARD))
    table = table_in(target, "ledger")
    with closing(warehouse_for(target, tmp_path)) as warehouse, warehouse.session() as session:
        assert session.comments([table]) == {table.id: {"": "No reversals"}}
        [column] = session.columns([table])[table.id]
    if name != "snowflake":  # its emulator lists no column's comment
        assert column.description == "In cents"
