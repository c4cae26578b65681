"""Reaches a warehouse as a command does, and loads it behind that command's back."""

import re
import sqlite3
import time
from contextlib import closing

import yaml

from ssev_dbt.core.catalog import Catalog, Relation, Table
from ssev_dbt.core.settings import Connection, Settings
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.warehouse import Warehouse
from tests.support import more_engines
from tests.support.engines import postgres_connection

BACKTICKS = ("bigquery", "clickhouse", "databricks", "spark")


def warehouse_for(target, folder, dbt_vars=None, **settings):
    profiles = {"shop": {"target": "dev", "outputs": {"dev": target}}}
    (folder / "profiles.yml").write_text(yaml.safe_dump(profiles), encoding="utf-8")
    connection = Connection(target["type"], str(folder), str(folder), "shop", "dev", dbt_vars)
    return Warehouse(connection, Settings(**settings))


def unguarded(sql):
    """Skips the guard, to show what the warehouse layer does by itself."""
    return Query(sql, sql, sql, sql, "", ())


def table_in(target, name):
    kind, schema = target["type"], target["schema"]
    names = ("project", "dbname", "database", "catalog")
    database = next((target[name] for name in names if name in target), "warehouse")
    parts = (
        [schema, name] if kind in ("sqlite", "spark", "clickhouse") else [database, schema, name]
    )
    mark = "`" if kind in BACKTICKS else "" if kind == "snowflake" else '"'
    sql = ".".join(f"{mark}{part}{mark}" for part in parts)
    relation = Relation(database, schema, name, sql)
    return Table(f"model.shop.{name}", name, refs=(("ref", name),), relation=relation)


def guard_for(target, *names):
    return Guard(Catalog(target["type"], tuple(table_in(target, name) for name in names)))


def load(target, *statements):
    """Run statements that may write. `{schema}` stands for the target's schema."""
    schema, target = target["schema"], more_engines.BEHIND.get(target["type"], target)
    kind = target["type"]
    statements = [_in_dialect(it.replace("{schema}", schema), kind) for it in statements]
    if kind == "bigquery":
        with closing(bigquery_client(target)) as client:
            client.create_dataset(schema, exists_ok=True)
            for statement in statements:
                client.query(statement).result()
        return
    if kind != "sqlite":
        statements.insert(
            0, f"create {'database' if kind == 'clickhouse' else 'schema'} if not exists {schema}"
        )
    with closing(_connection(target)) as connection:
        for statement in statements:
            cursor = connection.cursor()
            cursor.execute(statement)
            if kind == "trino":  # it runs a statement only as far as its result is read
                cursor.fetchall()


def ask(target, sql):
    """The rows of a query on the server itself, past any stand-in."""
    with closing(_connection(more_engines.BEHIND.get(target["type"], target))) as connection:
        cursor = connection.cursor()
        cursor.execute(sql)
        return [tuple(row) for row in cursor.fetchall()]


def _in_dialect(statement, kind):
    if kind == "spark" and statement.startswith("create table"):
        return re.sub(r"\bvarchar\b", "string", statement)
    if kind == "clickhouse" and statement.startswith("create table"):
        statement = re.sub(r"\bstring\b", "String", statement)
        order = "" if "order by" in statement else " order by ()"
        return f"{statement}{order} settings data_type_default_nullable = 1"
    return statement


def bigquery_client(target):
    from google.auth.credentials import AnonymousCredentials
    from google.cloud.bigquery import Client

    options = {"api_endpoint": target["api_endpoint"]}
    return Client(target["project"], AnonymousCredentials(), client_options=options)


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def _connection(target):
    if target["type"] in ("trino", "spark", "clickhouse"):
        return getattr(more_engines, f"{target['type']}_connection")(target)
    if target["type"] == "postgres":
        return postgres_connection(target)
    if target["type"] == "sqlite":
        return sqlite3.connect(target["schemas_and_paths"]["main"], isolation_level=None)
    if target["type"] == "duckdb":
        import duckdb

        return duckdb.connect(target["path"], config=target["config_options"])
    import snowflake.connector

    fields = {key: value for key, value in target.items() if key not in ("type", "connect_retries")}
    return snowflake.connector.connect(**fields)
