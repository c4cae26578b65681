"""The catalog, once the warehouse has been asked."""

import pytest
from msgspec.structs import replace

from ssev_dbt.context.live import forget_live_catalog, live_catalog, with_real_columns
from ssev_dbt.core.catalog import Catalog, Column, ForeignKey, LeftOut
from ssev_dbt.core.settings import Settings
from tests.support.lab import model

ORDERS = model(
    "orders",
    Column("amount", "numeric", "Paid, in euros."),
    Column("orderid"),
    Column("dropped", description="Long gone."),
    unique_keys=(("orderid",), ("dropped",)),
    foreign_keys=(
        ForeignKey(("buyer",), "model.lab.customers", ("id",)),
        ForeignKey(("buyer",), "model.lab.customers", ("dropped",)),
    ),
)
CUSTOMERS = model("customers")


@pytest.fixture
def read(lab):
    lab.execute("""
        create table orders ("OrderID" int, "AMOUNT" double, "Buyer" int);
        create table customers ("ID" int)""")

    def read(*tables, left_out=(), stamp="", hours=24, **options):
        session, catalog = lab.warehouse().session(), Catalog("duckdb", tables, left_out)
        settings = Settings(sample_hours=hours)
        return live_catalog(catalog, session, lab.cache, stamp, settings, **options), session

    return read


def test_real_columns_take_their_docs_and_keys_follow_them(read):
    orders = read(ORDERS, CUSTOMERS)[0].tables[0]
    assert orders.columns == (
        Column("OrderID", "INTEGER"),
        Column("AMOUNT", "DOUBLE", "Paid, in euros."),
        Column("Buyer", "INTEGER"),
    )
    assert orders.unique_keys == (("OrderID",),)
    assert orders.foreign_keys == (ForeignKey(("Buyer",), "model.lab.customers", ("ID",)),)


def test_documented_fields_of_a_struct_survive():
    paths = ("billing.city", "shipping.city", "billing.gone", "gone.city")
    real = (
        Column("Billing", "STRUCT<city STRING>"),
        Column("shipping", "STRUCT<city STRING>"),
        Column("tags", "ARRAY<STRING>"),
    )
    table = with_real_columns(model("t", *map(Column, paths), Column("tags", "string")), real)
    assert table.columns == (*real, Column("Billing.city"), Column("shipping.city"))


def test_names_that_differ_only_in_case_keep_their_own_docs_and_share_a_mark():
    documented = model("t", Column("code", description="Lower.", personal=True))
    table = with_real_columns(documented, (Column("CODE"), Column("code")))
    assert [(c.description, c.personal) for c in table.columns] == [("", True), ("Lower.", True)]


def test_an_unbuilt_model_is_left_out_until_the_warehouse_is_asked_again(lab, read):
    later = model("later")
    assert read(later)[0].left_out == (LeftOut(later, "unbuilt"),)
    lab.execute("create table later (id int)")
    assert not read(later)[0].tables
    forget_live_catalog(lab.cache)
    assert read(later)[0].tables[0].columns == (Column("id", "INTEGER"),)


def test_deferring_takes_production_only_where_the_developer_lacks_the_table(lab, read):
    lab.execute("create schema prod; create table prod.orders (a int); create table prod.x (b int)")
    names = ("orders", "x", "nowhere")
    production = Catalog("duckdb", tuple(model(name, schema="prod") for name in names))
    catalog, _ = read(*map(model, names), deferred=production)
    assert [(t.name, t.relation.schema) for t in catalog.tables] == [
        ("orders", "main"),
        ("x", "prod"),
    ]
    assert [out.table.name for out in catalog.left_out] == ["nowhere"]


def ephemeral(name, code, parent):
    return model(name, relation=None, materialized="ephemeral", code=code, parents=[parent])


def test_ephemeral_models_get_columns_from_their_code(read):
    tables = (
        ephemeral("second", "select * from {{ ref('first') }}", "first"),
        ephemeral("first", "select amount as paid, 1 as one from {{ ref('orders') }}", "orders"),
        ephemeral("broken", "select nope from {{ ref('orders') }}", "orders"),
        ephemeral("early", "select * from {{ ref('later') }}", "later"),
        ORDERS,
        model("later"),
    )
    catalog, _ = read(*tables)
    assert catalog.tables[0].columns == (Column("paid", "DOUBLE"), Column("one"))
    assert {out.table.name: out.cause for out in catalog.left_out} == {
        "later": "unbuilt",
        "broken": "ephemeral",
        "early": "unbuilt",
    }


def test_an_excluded_ancestor_gets_real_columns(read):
    child = replace(ORDERS, parents=(CUSTOMERS.id,))
    catalog, _ = read(child, left_out=(LeftOut(CUSTOMERS, "excluded"),))
    assert catalog.left_out[0].table.columns == (Column("ID", "INTEGER"),)


def test_a_warm_run_asks_nothing_even_after_the_docs_change(read):
    passing = ephemeral("passing", "select * from {{ ref('orders') }}", "orders")
    cold, _ = read(ORDERS, passing)
    warm, session = read(ORDERS, passing)
    assert (warm, session.queries) == (cold, 0)
    edited, session = read(replace(ORDERS, description="New."), passing)
    assert (edited.tables[0].description, session.queries) == ("New.", 0)
    assert edited.stamp != cold.stamp


def test_the_stamp_changes_with_the_content_and_only_then(lab, read):
    first, _ = read(ORDERS)
    again, session = read(ORDERS, stamp="after a dbt run")
    assert session.queries > 0
    assert again.stamp == first.stamp
    lab.execute("alter table orders add column note text")
    assert read(ORDERS, stamp="after a dbt run", hours=0)[0].stamp != first.stamp
