"""Reaches a warehouse as a command does, and loads it behind that command's back."""

import sqlite3
import time
from contextlib import closing

import yaml

from ssev_dbt.core.catalog import Catalog, Relation, Table
from ssev_dbt.core.settings import Connection, Settings
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.warehouse import Warehouse
from tests.support.engines import postgres_connection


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
    database = target.get("project") or target.get("dbname") or target.get("database", "warehouse")
    parts = [schema, name] if kind == "sqlite" else [database, schema, name]
    mark = {"bigquery": "`", "snowflake": ""}.get(kind, '"')
    sql = ".".join(f"{mark}{part}{mark}" for part in parts)
    relation = Relation(database, schema, name, sql)
    return Table(f"model.shop.{name}", name, refs=(("ref", name),), relation=relation)


def guard_for(target, *names):
    return Guard(Catalog(target["type"], tuple(table_in(target, name) for name in names)))


def load(target, *statements):
    """Run statements that may write. `{schema}` stands for the target's schema."""
    kind, schema = target["type"], target["schema"]
    statements = [statement.replace("{schema}", schema) for statement in statements]
    if kind == "bigquery":
        with closing(bigquery_client(target)) as client:
            client.create_dataset(schema, exists_ok=True)
            for statement in statements:
                client.query(statement).result()
        return
    if kind != "sqlite":
        statements.insert(0, f"create schema if not exists {schema}")
    with closing(_connection(target)) as connection:
        for statement in statements:
            connection.cursor().execute(statement)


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
