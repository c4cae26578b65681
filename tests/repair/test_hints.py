import pytest

from ssev_dbt.core.errors import QueryError
from ssev_dbt.repair.autofix import autofix
from ssev_dbt.repair.hints import repair_hint
from ssev_dbt.sql.guard import Guard
from tests.support.engines import fresh_target
from tests.support.store import Store, open_warehouse, store_catalog

BUYERS = "orders o join customers c on c.id = o.customer_id"
PAID = "order_items i join payments p on p.order_id = i.order_id"


@pytest.fixture(scope="module")
def store(request, tmp_path_factory):
    """Postgres, since it minds case and quotes."""
    folder = tmp_path_factory.mktemp("hints")
    with open_warehouse(fresh_target("postgres", request, folder), folder) as (warehouse, catalog):
        yield Store(warehouse.session(), catalog)


def error_of(store, sql):
    with pytest.raises(QueryError) as raised:
        store.run(sql)
    return str(raised.value)


@pytest.mark.parametrize(
    ("broken", "fixed"),
    [
        ("select p.ListPrice from products p", 'select p."ListPrice" from products p'),
        ('select "Amount", "STATUS" from orders', "select amount, status from orders"),
        ("select orderedAt from orders", "select ordered_at from orders"),
        (
            'with t as (select amount as "Total" from orders) select total from t',
            'with t as (select amount as "Total" from orders) select "Total" from t',
        ),
        ("select id from OrderItem", "select id from order_items"),
        ("select customer.id from customer", "select customer.id from customers as customer"),
        ("select id from {{ ref('product') }}", "select id from {{ ref('products') }}"),
        (
            f"select order_id from {PAID} group by p.order_id",
            f"select p.order_id from {PAID} group by p.order_id",
        ),
    ],
)
def test_a_sure_fix_edits_the_text_in_place(store, broken, fixed):
    assert autofix(broken, error_of(store, broken), store.guard) == fixed
    store.run(fixed)


@pytest.mark.parametrize(
    "broken",
    [
        f"select id from {BUYERS}",
        f"select order_id from {PAID.replace('join', 'left join')}",
        "select c.id from orders o",
        f"select o.city from {BUYERS}",
        "select orders.amount from orders o",
        "select c.customer_id from customers c",
        "select product_title from products",
        "select id, city from orders",
        'select id from orders where status in ("completed", "lost")',
        'select case when id > 1 then "nmae" end from customers',
        'select id from customers where name = "City"',
        'select case when id > 1 then "Ordered At" end from orders',
        'select "amount %" from orders',
        "select max(due_on) as ordered_at from orders group by ordered_at order by orderedAt",
        "select i.id from order_items i join payments p on p.id = i.order_id",
        "select amont from orders",
        "select quantity from orders",  # that join would repeat orders
        "select (select o.city) from orders o",
        "select o.city from (select 1 as n) t cross join orders o",
        "select city from order_items",  # two joins away
        "select * from orders where city = 'Oslo'",
        'select "Oslo" from customers',
        'select id from customers where name = "title"',
        "select id from clients",
        "select amount / 0 from orders where status <> 'Completed'",
        "select from from",
    ],
)
def test_a_guess_is_no_sure_fix(store, broken):
    assert autofix(broken, error_of(store, broken), store.guard) is None


def test_snowflake_spelling():
    guard = Guard(store_catalog("snowflake"))
    error = "SQL compilation error: invalid identifier 'LISTPRICE'"
    fixed = autofix('select listprice, "title", id from products', error, guard)
    assert fixed == 'select "ListPrice", title, id from products'


@pytest.mark.parametrize(
    ("broken", "told"),
    [
        (
            "select title from orders",
            "products has title, joined on orders.id = order_items.order_id, "
            "then order_items.product_id = products.id",
        ),
        ("select city from orders", "customers has city, joined on orders.customer_id = "),
        (f"select o.city from {BUYERS}", "c.city (of customers): use it only if"),
        (f"select o.city from {BUYERS}", "orders has: id, customer_id, status"),
        ("select id from payments", "Nearest: payments.order_id"),
        ("select id from payments", "orders has id, joined on"),
        ("select productTitle from products", "Nearest: products.title"),
        ('select case when id > 1 then "nmae" end from customers', "Nearest: customers.name."),
        ('select id from orders where status = "lost"', "If text is meant, write 'lost'."),
        ("select o.amont from orders o", "Nearest: o.amount"),
        (f"select id from {BUYERS}", "o.id (of orders) or c.id (of customers)"),
        ("with t as (select id from orders) select amount from t", "select it in the CTE"),
        ("select salary from shipments", "Choose from: order_id, carrier"),
    ],
)
def test_a_hint_says_where_the_column_is(store, broken, told):
    query = store.guard.admit(broken)
    assert told in repair_hint(query, error_of(store, broken), store.guard.catalog)


def test_no_hint_for_an_error_about_something_else(store):
    query = store.guard.admit("select amount / 0 from orders")
    assert repair_hint(query, "division by zero", store.guard.catalog) == ""
