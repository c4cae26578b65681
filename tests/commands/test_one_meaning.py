"""A query is corrected with no model call only where it can mean one thing."""

import sqlite3

import pytest

from tests.support.command import is_repair
from tests.support.engines import fresh_target
from tests.support.store import Store, open_warehouse

RIGHT = "select count(*) as orders from orders"
BUYERS = "orders o join customers c on c.customer_id = o.customer_id"


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("select city, count(*) from orders group by 1", "customers has city"),
        (f"select o.city from {BUYERS}", "c.city (of customers)"),
        ("select id from orders", "orders.customer_id"),
        ('select case when customer_id > 1 then "ctiy" end from customers', "customers.city"),
        ('select `order_id` from orders where status = "pending"', "orders"),
    ],
)
def test_the_model_is_asked_again_with_the_choices(ssev, reply, choice):
    ssev.llm.reply(lambda request: RIGHT if is_repair(request) else reply)
    answer = ssev.ask("How many orders?", "--dry-run", "--effort=single")
    assert (answer["columns"], answer["usage"]["calls"]) == (["orders"], 2)
    assert choice in ssev.prompts[1].split(reply)[-1]


def test_readings_of_another_dialect_must_agree(ssev):
    # HH is 03 in Postgres, and 15 in Snowflake.
    reply = "select to_char(timestamp '2024-05-05 15:00:00', 'HH') as hour, count(*) from orders"
    ssev.llm.reply(lambda request: RIGHT if is_repair(request) else reply)
    answer = ssev.ask("How many orders?", "--dry-run", "--effort=single")
    assert (answer["columns"], answer["usage"]["calls"]) == (["orders"], 2)


@pytest.fixture(scope="module")
def sqlite(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sqlite")
    target = fresh_target("sqlite", request, folder)
    sqlite3.connect(target["schemas_and_paths"]["main"]).close()
    with open_warehouse(target, folder) as (warehouse, catalog):
        yield Store(warehouse.session(), catalog)


@pytest.mark.parametrize(
    ("sql", "choice"),
    [
        ('select case when id > 1 then "nmae" end from customers', "write name."),
        ('select "surname", id from customers', "write 'surname'."),
        ('select "Ordered At" from orders', "write ordered_at."),
        ("select id from customers where \"town\" <> 'Oslo'", "write 'town'."),
        ('select id from customers where city <> "nmae"', "write name."),
        ('select "city", count(*) from orders group by 1', "write 'city'."),
    ],
)
def test_sqlite_reads_an_unknown_name_as_text(sqlite, sql, choice):
    hints = [each.hint for each in sqlite.check(sql) if each.kind == "name_read_as_text"]
    assert len(hints) == 1 and choice in hints[0]


@pytest.mark.parametrize(
    "sql",
    [
        'select "NAME" from customers where city in ("Oslo", "Zürich")',
        'select strftime("%Y", ordered_at) || " " as "Year" from orders order by "Year"',
        'with t as (select id as "Buyer" from customers) select "Buyer" from t',
    ],
)
def test_sqlite_names_and_plain_values_pass(sqlite, sql):
    assert sqlite.found(sql) == []
