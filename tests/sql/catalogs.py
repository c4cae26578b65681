"""A small project, as each dialect would name it."""

from functools import cache
from pathlib import Path

import yaml

from ssev_dbt.core.catalog import Catalog, Column, ForeignKey, LeftOut, Relation, Table
from ssev_dbt.sql.guard import Guard

DIALECTS = ("duckdb", "postgres", "snowflake", "bigquery", "sqlite", "mysql", "tsql", "")
ORDERS = "id int, customer_id int, amount int, status text, note text, updated_at date"
PAID = """{{ config(materialized='ephemeral', meta={'a': {'b': ')}}'}}) }}
{# it's only the paid ones #}
select id, amount from {{ ref('orders') }} where status = 'paid' -- last"""


def table(name, columns, dialect="duckdb", schema="shop", identifier=None, **fields):
    database = "acme-1a" if dialect == "bigquery" else "db"
    path = (database, schema, identifier or name)
    mark = "`" if dialect in ("bigquery", "mysql") else '"'
    defaults = {
        "refs": (("ref", name), ("ref", "shop", name)),
        "relation": Relation(*path, ".".join(f"{mark}{part}{mark}" for part in path)),
        "columns": tuple(Column(*column.split()) for column in columns.split(", ")),
    }
    return Table(id=name, name=name, **defaults | fields)


def shop_catalog(dialect):
    people = "id int, name text, email text"
    tables = (
        table(
            "orders",
            ORDERS,
            dialect,
            identifier="fct_orders",
            unique_keys=(("id",),),
            foreign_keys=(ForeignKey(("customer_id",), "customers", ("id",)),),
        ),
        table(
            "customers",
            people,
            dialect,
            identifier="customers_v1",
            refs=(("ref", "customers"), ("ref", "customers", "v=1"), ("ref", "shop", "customers")),
            unique_keys=(("id",),),
        ),
        table("customers_v2", people, dialect, refs=(("ref", "customers", "v=2"),)),
        table(
            "raw_orders", ORDERS, dialect, "raw", "fct_orders", refs=(("source", "raw", "orders"),)
        ),
        table("int_paid", "id int, amount int", relation=None, code=PAID),
        table("int_pay", "id int", relation=None, code="select id from {{ ref('salaries') }}"),
    )
    left_out = (
        LeftOut(table("salaries", "id int, pay int", dialect), "excluded"),
        LeftOut(table("forecast", "id int", dialect), "unbuilt"),
    )
    return Catalog(dialect, tables, left_out)


@cache
def guard(dialect="duckdb"):
    return Guard(shop_catalog(dialect))


def cases(name):
    """Each (dialect, case) of a file that maps dialects to cases."""
    groups = yaml.safe_load((Path(__file__).parent / "cases" / name).read_text(encoding="utf-8"))
    return [
        (dialect.replace("generic", ""), case)
        for dialects, group in groups.items()
        for dialect in (DIALECTS if dialects == "all" else dialects.split())
        for case in (group.splitlines() if isinstance(group, str) else group)
    ]
