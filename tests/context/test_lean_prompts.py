"""A prompt spends its room on what a query needs."""

import pytest
from msgspec.structs import replace

from ssev_dbt.context.ddl import ddl
from ssev_dbt.context.keys.confirm import find_keys
from ssev_dbt.context.keys.probes import KeyProbes
from ssev_dbt.context.privacy.error_mask import MASK
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.context.retrieval.layers import Layers
from ssev_dbt.context.retrieval.retriever import Retriever
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Column
from ssev_dbt.core.settings import Settings
from tests.support.lab import model
from tests.support.retrieval import NoEmbedder, catalog_of


def tables_text(command):
    tables = command.catalog.tables
    values = command.values.of(tables, "")
    context = PromptContext("", command.catalog, command.privacy, tables, values)
    return "\n".join(context.table_texts)


def test_columns_that_are_always_null_share_a_line(lab):
    lab.execute("create table t as select null::int a, range n, null::text b from range(5)")
    text = tables_text(lab.command(model("t", Column("a", description="Never filled in"))))
    assert "  n BIGINT,\n  a INTEGER, b VARCHAR -- each always NULL\n);" in text
    assert "Never filled" not in text


def test_only_an_empty_table_is_called_empty(lab):
    lab.execute("create table bare (n int); create table nulls as select null::int n")
    command = lab.command(model("bare"), model("nulls"))
    assert command.values_of("bare").sample == "-- This table is empty."
    assert "empty" not in command.values_of("nulls").sample


def test_a_sentence_that_tables_share_is_said_once(lab):
    lab.execute(";".join(f"create table {name} as select 1 fee" for name in "abc"))
    shared = "Whether tax is included depends on the country of the buyer."
    tables = [model(name, Column("fee", "", f"What {name} costs. {shared}")) for name in "abc"]
    text = tables_text(lab.command(*tables))
    assert text.count(shared) == 1 and "What b costs. [1]" in text and f"-- [1] {shared}" in text


def test_a_description_keeps_its_meaning_or_ends_with_a_sentence():
    meanings = "How it moved. " + ", ".join(f"step{n} (moved by {n})" for n in range(20)) + "."
    rambling = " ".join(f"This is remark number {n}." for n in range(50))
    table = model("t", Column("a", "text", meanings), Column("b", "text", rambling))
    text = ddl(table, catalog_of(table))
    assert meanings in text and text.endswith("This is remark number 22...\n);")


def test_generated_ids_are_not_listed(lab):
    lab.execute(
        "create table products as select 'prod_BTN1m9rU6iv' || (range % 3) as product_id,"
        " 'P' || (range % 2) as plan_id from range(9)"
    )
    assert lab.command(model("products")).values_of("products").notes.keys() == {"plan_id"}


def test_a_wide_model_that_matches_keeps_all_its_columns():
    def wide(name):
        columns = (Column(f"attribute_{n}", "varchar", f"{name} fact {n}") for n in range(70))
        return model(name, Column("payment_id", "int"), *columns, Column("failure_code", "text"))

    catalog = catalog_of(*(wide(f"stg_payments_{n}") for n in range(40)))
    choice = Retriever(catalog, Settings(), NoEmbedder(), Cache(None)).choose("payments")
    assert choice.omitted and len(choice.tables) > 8
    assert all(table.column("failure_code") for table in choice.best_first[:-1])


@pytest.mark.parametrize(
    ("code", "question", "shown"),
    [
        ("select fee from {{ ref('ledger') }} where fee > 0", "total fee", "ledger"),
        ("select fee from {{ ref('ledger') }} where fee > 0", "payout fees", "payouts ledger"),
        ("select sum(fee) as fee from {{ ref('ledger') }} group by day", "total fee", "payouts"),
    ],
)
def test_a_report_gives_way_to_the_mart_that_it_picks_from(code, question, shown):
    report = model("payouts", Column("fee"), parents=("ledger",), code=code)
    catalog = catalog_of(model("ledger", Column("fee"), Column("day")), report)
    assert [it.name for it in Layers(catalog).with_mart_behind(report, question)] == shown.split()


@pytest.mark.parametrize(
    ("question", "shown"),
    [("charges by customer", "stg_charges"), ("charges by customer tier", "charges")],
)
def test_a_source_stays_only_for_a_column_that_is_asked_for(question, shown):
    kept = [Column("customer_id"), Column("amount"), Column("paid_at")]
    source = replace(model("charges", *kept, Column("customer_tier")), kind="source")
    staging = model("stg_charges", *kept, parents=("charges",))
    layers = Layers(catalog_of(source, staging))
    assert layers.replacement(source, question, exact=False).name == shown


@pytest.mark.parametrize(
    ("rows", "condition"),
    [
        ("(1, 'a'), (2, 'a')", "orders.customer_id = customers.customer_id:"),
        ("(1, 'a'), (1, 'b'), (2, 'a')", " and "),
    ],
)
def test_a_join_is_listed_once(lab, rows, condition):
    lab.execute(
        f"create table customers as from (values {rows}) t(customer_id, shop);"
        "create table orders as from (values (1, 'a'), (1, 'a'), (2, 'a')) t(customer_id, shop);"
        "create table x as select 1 n; create table y as select 1 n"
    )
    join = "select 1 as n from {{ ref('orders') }} o join {{ ref('customers') }} c on "
    same = "o.customer_id = c.customer_id", "o.shop = c.shop"
    command = lab.command(
        model("customers"),
        model("orders"),
        model("x", parents=("orders", "customers"), code=join + " and ".join(same)),
        model("y", parents=("orders", "customers"), code=join + " and ".join(same[::-1])),
    )
    probes = KeyProbes(command.guard, command.session, lab.cache, "", Settings())
    tables = command.catalog.tables
    [line] = find_keys(tables, command.catalog, probes, lab.cache).join_lines(tables, "duckdb")
    assert condition in line


@pytest.mark.parametrize(
    ("column", "value", "is_shown"),
    [
        ("slot", "08:30", True),
        ("opens", "8:30 PM", True),
        ("lasted", "00:12:45", True),
        ("birth_time", "08:30", False),
        ("slot", "08:30 Maria Gonzalez", False),
    ],
)
def test_a_time_of_day_is_no_personal_value(lab, column, value, is_shown):
    lab.execute(f"create table shifts as select '{value}' as {column}")
    command = lab.command(model("shifts"))
    query = command.guard.admit("select * from shifts")
    masked = command.privacy.mask_result(query, command.session.run(query))
    assert masked.rows == ((value if is_shown else MASK,),)
