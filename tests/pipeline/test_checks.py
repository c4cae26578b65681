import sqlite3

import duckdb
import pytest

from ssev_dbt.core.evidence import FilterValue
from ssev_dbt.core.result import Result
from tests.support.engines import ENGINES, fresh_target
from tests.support.store import Store, open_warehouse, store_catalog

ITEMS = "orders o join order_items i on i.order_id = o.id"
JANUARY = "select count(*) as n from orders where ordered_at"

# Each needs a probe of another build, so these run on every engine.
PORTABLE = {
    f"select sum(o.amount) as total from {ITEMS}": ["fan_out:orders.amount"],
    f"with j as (select o.amount, i.quantity from {ITEMS}) select avg(amount) as mean from j": [
        "fan_out:orders.amount"
    ],
    "select sum(p.paid) as total from payments p join order_items i on i.order_id = p.order_id": [
        "fan_out:payments.paid"
    ],
    "select o.id, p.title from orders o, products p where o.amount > 10": [
        "cross_join:orders, products"
    ],
    "select id from orders where id not in (select order_id from shipments)": [
        "not_in_nulls:shipments.order_id"
    ],
    f"{JANUARY} between '2024-01-01' and '2024-01-31'": ["last_day:orders.ordered_at"],
    "select id from customers where city = 'Zurich'": ["missing_value:customers.city=Zurich"],
    "select id from customers where lower(city) = 'Oslo'": ["missing_value:customers.city=Oslo"],
    "select o.id from orders o join customers c on o.amount = c.id": [
        "wrong_join:customers.id=orders.amount"
    ],
}
FAULTY = {
    f"select o.id, sum(o.amount) from {ITEMS} group by 1": "fan_out:orders.amount",
    f"select o.status, sum(o.amount) from {ITEMS} group by all": "fan_out:orders.amount",
    f"select o.status, sum(o.amount) from {ITEMS} group by rollup (1)": "fan_out:orders.amount",
    f"select count(o.id) from {ITEMS}": "fan_out:orders",
    f"select count(*) as order_count from {ITEMS}": "fan_out:orders",
    f"select sum(coalesce(o.amount, 0)) / 100 from {ITEMS}": "fan_out:orders.amount",
    f"select sum(case when i.quantity > 1 then o.amount else 0 end) from {ITEMS}": (
        "fan_out:orders.amount"
    ),
    f"select sum(x) from (select y as x from (select o.amount * 2 as y from {ITEMS}))": (
        "fan_out:orders.amount"
    ),
    "with orders as (select * from {{ ref('orders') }}), items as (select * from order_items) "
    "select sum(amount) from orders join items on items.order_id = orders.id": (
        "fan_out:orders.amount"
    ),
    "with t as (select order_id, sum(paid) as paid from payments group by 1) "
    "select sum(paid) from t join order_items using (order_id)": "fan_out:paid",
    "select sum(i.quantity * p.price) from order_items i join products p on p.id = i.product_id "
    "join payments y on y.order_id = i.order_id": "fan_out:order_items.quantity, products.price",
    f"select count(*) from {ITEMS} join payments p on p.order_id = o.id": "fan_out:order_items",
    f"select (select sum(o.amount) from {ITEMS} where o.customer_id = c.id) from customers c": (
        "fan_out:orders.amount"
    ),
    "select sum(o.amount) from orders o, unnest([1, 2]) as t(n)": "fan_out:orders.amount",
    "select o.id from orders o join customers c on c.id = o.id": "wrong_join:customers.id=orders.id",
    "select o.id from orders o join products p on p.id = o.id": "wrong_join:orders.id=products.id",
    "select id from products where id in (select order_id from order_items)": (
        "wrong_join:order_items.order_id=products.id"
    ),
    "select o.id from orders o join products p on 1 = 1": "cross_join:orders, products",
    "select id from customers where id <> all (select referrer_id from customers)": (
        "not_in_nulls:customers.referrer_id"
    ),
    "select id from orders where id not in (1, null)": "not_in_nulls:the list for orders.id",
    f"{JANUARY} <= date '2024-01-31'": "last_day:orders.ordered_at",
    f"{JANUARY} = '2024-01-31'": "last_day:orders.ordered_at",
    "select id from orders where due_on >= '2024-01-01' and due_on < '2024-01-31'": (
        "last_day:orders.due_on"
    ),
    "select id from orders where status in ('completed', 'done')": "missing_value:orders.status=done",
    "select id from orders where status <> 'Refunded'": "missing_value:orders.status=Refunded",
    "select case status when 'done' then 1 else 0 end from orders": "missing_value:orders.status=done",
    "with o as (select status as state from orders) select count(*) from o where 'done' = state": (
        "missing_value:orders.status=done"
    ),
    "select id from products where title like '%tea%'": "missing_value:products.title=%tea%",
    "select sum(amount) from orders where amount > 99": "all_null:result",
    "select id, max(try_cast(status as int)) from orders group by 1": "all_null:result",
}
PROVEN_BY_KEYS = [
    "select status, sum(amount) from orders group by status",
    "select c.city, sum(o.amount) from customers c left join orders o on o.customer_id = c.id group by 1",
    f"select count(*), count(distinct o.id), max(o.amount), sum(i.quantity) from {ITEMS}",
    f"select sum(i.quantity * p.price) from {ITEMS} join products p on p.id = i.product_id",
    f"select sum(case when o.status is null then 0 else i.quantity end) from {ITEMS}",
    f"select o.id, avg(o.amount), count(o.id) from {ITEMS} group by o.id",
    f"select i.id, sum(o.amount) from {ITEMS} group by i.id",
    "with t as (select order_id, sum(paid) as paid from payments group by 1) "
    "select sum(o.amount), sum(t.paid) from orders o join t on t.order_id = o.id",
    "select sum(amount) from orders o join (select distinct order_id from payments) p on p.order_id = o.id",
    "select sum(amount) from orders o join (select order_id, row_number() over (partition by "
    "order_id order by paid) as n from payments) p on p.order_id = o.id and p.n = 1",
    "select sum(amount) from orders o semi join payments p on p.order_id = o.id",
    "select sum(amount) from orders o where exists (select 1 from payments p where p.order_id = o.id)",
    f"select sum(amount) from (select distinct o.id, o.amount from {ITEMS})",
    "select o.amount / t.total from orders o cross join (select sum(amount) as total from orders) t",
    "select o.id from orders o, customers c where o.customer_id = c.id",
    "select c.name, r.name from customers c join customers r on r.id = c.referrer_id",
    "select i.id from order_items i join payments p on p.order_id = i.order_id",
    "select o.id, n from orders o cross join range(3) t(n)",
    "with pairs as (select c.id as c, p.id as p from customers c cross join products p) "
    "select c, p from pairs left join order_items i on i.product_id = pairs.p",
    "select order_id from payments where order_id not in (select id from orders)",
    "select id from orders where id not in (select order_id from shipments where order_id is not null)",
    "select id from orders where due_on between '2024-01-01' and '2024-01-31'",
    f"{JANUARY} >= '2024-01-01' and ordered_at < '2024-02-01'",
    "select id from orders where status = 'completed'",
    "select amount / 3 from orders",
    "with recursive n as (select 1 as i union all select i + 1 from n where i < 3) select sum(i) from n",
]
CLEARED_BY_DATA = [
    "select sum(o.amount) from orders o join shipments s on s.order_id = o.id",
    f"select i.product_id, sum(o.amount) from {ITEMS} group by 1",
    f"select sum(o.amount) from {ITEMS} where i.product_id = 1",
    f"select sum(o.amount) filter (where i.product_id = 1) from {ITEMS}",
    f"select sum(case when i.product_id = 1 then o.amount else 0 end) from {ITEMS}",
    "select sum(p.paid) from payments p left join shipments s on s.order_id = p.order_id",
    "select o.id from orders o, products p where p.title = 'Tea'",
    "select id from customers where id not in (select customer_id from orders)",
    f"{JANUARY} <= '2024-01-30'",
    "select id from orders where status <> 'lost'",
    "select id from products where title like 'T%' or upper(title) = 'JAM'",
]


def _warehouse(engine, request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(engine)
    target = fresh_target(engine, request, folder)
    if engine == "duckdb":
        duckdb.connect(target["path"]).close()
    elif engine == "sqlite":
        sqlite3.connect(target["schemas_and_paths"]["main"]).close()
    return open_warehouse(target, folder)


@pytest.fixture(scope="module")
def duck(request, tmp_path_factory):
    with _warehouse("duckdb", request, tmp_path_factory) as opened:
        yield opened


@pytest.fixture
def store(duck):
    warehouse, catalog = duck
    with warehouse.session() as session:
        yield Store(session, catalog)


@pytest.mark.parametrize("engine", ENGINES)
def test_probes_run_on_every_engine(engine, request, tmp_path_factory):
    with _warehouse(engine, request, tmp_path_factory) as (warehouse, catalog):
        store = Store(warehouse.session(), catalog)
        assert {sql: store.found(sql) for sql in PORTABLE} == PORTABLE

        name = "`ListPrice`" if engine == "bigquery" else '"ListPrice"'
        mixed_case = (
            f"with j as (select p.* from products p join order_items i on i.product_id = p.id) "
            f"select sum({name}) as total from j"
        )
        assert store.found(mixed_case) == ["fan_out:products.listprice"]

        query, result = store.run(f"select o.id, i.quantity from {ITEMS}")
        columns = result.columns
        assert store.checker.is_unique(query, columns[:1]) is False
        assert store.checker.is_unique(store.run("select id from orders")[0], columns[:1]) is True

        truncates = engine in ("postgres", "sqlite")
        for sql in (
            "select status, sum(amount) / count(*) / 3 as x from orders group by 1",
            "select sum(amount / 3) as x from orders",
            "select id from orders where amount / 20 > 1",
        ):
            assert {f.kind for f in store.check(sql)} == (
                {"integer_division"} if truncates else set()
            )
        for sql in (
            "select amount / 5 as x from orders",
            "select amount * 1.0 / 3 as x from orders",
            "select amount / 20 * 20 as x from orders",
            "select amount / 20 as band, count(*) as n from orders group by 1",
        ):
            assert store.found(sql) == []


@pytest.mark.parametrize("sql", FAULTY)
def test_finds(store, sql):
    assert store.found(sql) == [FAULTY[sql]]


@pytest.mark.parametrize("sql", PROVEN_BY_KEYS)
def test_keys_clear_a_query_with_no_probe(store, sql):
    assert store.found(sql) == []
    assert store.session.queries == 1


@pytest.mark.parametrize("sql", CLEARED_BY_DATA)
def test_data_clears_a_suspect(store, sql):
    assert store.found(sql) == []
    assert store.session.queries > 1


def test_fan_out_says_how_often(store):
    (finding,) = store.check(f"select sum(o.amount) from {ITEMS}")
    assert "each order is counted 2.3 times" in finding.message
    assert "order_items" in finding.hint


def test_a_count_is_of_what_the_question_names(store):
    sql = f"select count(*) from {ITEMS}"
    assert store.found(sql, "How many orders have items?") == ["fan_out:orders"]
    assert store.found(sql, "How many order items are there?") == []


def test_a_probe_that_fails_gives_no_finding(store):
    sql = f"select sum(cast(o.status as int)) from {ITEMS}"
    assert store.checker.check(store.guard.admit(sql), None, "") == ()


def test_a_count_of_zero_from_a_missing_value_is_flagged_with_the_nearest(store):
    (finding,) = store.check("select count(*) from customers where city = 'zurich'", "in zurich")
    assert finding.kind == "missing_value"
    assert "'Zürich'" in finding.message
    assert "'Zürich'" in finding.hint


@pytest.mark.parametrize("where", ["c.city = 'Atlantis'", "o.status = 'lost'"])
def test_no_repair_for_a_value_that_is_meant_and_absent(store, where):
    sql = f"select sum(amount) from orders o join customers c on c.id = o.customer_id where {where}"
    findings = store.check(sql, "Revenue in Atlantis?")
    assert [(f.kind, f.hint) for f in findings] == [("missing_value", ""), ("all_null", "")]


def test_an_invented_value_is_repaired_from_the_real_ones(store):
    (finding,) = store.check("select id from orders where status = 'done'", "Finished orders")
    assert "'completed'" in finding.hint


def test_a_personal_column_shows_no_values(store):
    sql = "select id from customers where email in ('kanary@example.test', 'bo@example.test')"
    (finding,) = store.check(sql)
    assert finding.subject == "customers.email"
    assert "canary" not in repr(finding)
    assert store.checker.filter_values(store.guard.admit(sql)) == ()


def test_filter_values_are_those_that_exist(store):
    query = store.guard.admit("select id from orders where status in ('completed', 'done')")
    expected = FilterValue("model.store.orders", "status", "completed")
    assert store.checker.filter_values(query) == (expected,)


@pytest.mark.parametrize(
    ("question", "sql", "kinds"),
    [
        ("How many customers are there?", "select id, name from customers", ["no_count"]),
        ("How many units are in item 3?", "select quantity from order_items where id = 3", []),
        ("Top 2 orders", "select id from orders limit 2", ["top_n"]),
        ("Top two orders", "select id from orders order by amount desc limit 1", ["top_n"]),
        ("The 2 largest orders", "select id from orders order by amount desc", ["top_n"]),
        ("Top 2 orders", "select id from orders order by amount desc limit 2", []),
        ("Top 10 orders", "select id from orders order by amount desc", []),
        ("Top 2% of orders", "select id from orders", []),
        ("Top 2", "select id from orders qualify rank() over (order by amount desc) <= 2", []),
        ("Revenue in 2024", "select sum(amount) from orders", ["absent_filter"]),
        ("Orders after 2023", "select id from orders where year(due_on) >= 2024", []),
        ("Customers in 'Oslo'", "select name from customers", ["absent_filter"]),
        (
            "Customers in 'Oslo' with ids",
            "select name from customers where id > 1",
            ["absent_filter"],
        ),
        ('Who are our "top performers"?', "select name from customers", []),
        ("Customers' names as 'who'", "select name from customers", []),
        ("Count refunded orders", "select count(*) as refunded from orders", ["absent_filter"]),
        ("Refunded orders", "select status, count(*) from orders group by 1", []),
        ("How many orders were placed?", "select count(*) from orders", []),
    ],
)
def test_shape(store, question, sql, kinds):
    assert [finding.kind for finding in store.check(sql, question)] == kinds
    assert store.check(sql) == ()


@pytest.mark.parametrize(
    ("sql", "grain"),
    [
        ("select name, id from customers", ("id",)),
        ("select name from customers", ()),
        ("select count(*) from orders", ()),
        ("select count(*) as n, status from orders group by status", ("status",)),
        ("select sum(amount) from orders group by status", ()),
        ("select c.id, c.name, count(*) from customers c group by 1, 2", ("id",)),
        (
            "select date_trunc('month', due_on) as month, sum(amount) from orders group by 1",
            ("month",),
        ),
        ("select distinct customer_id, status from orders", ("customer_id", "status")),
        (f"select o.id as o, i.id as i from {ITEMS}", ("i",)),
        ("select o.id from orders o join shipments s on s.order_id = o.id", ()),
        ("select o.id from customers c left join orders o on o.customer_id = c.id", ()),
        ("with t as (select order_id from payments group by 1) select * from t", ("order_id",)),
        ("select id from orders union select id from customers", ("id",)),
        ("select id from orders union all select id + 9 from customers", ()),
        ("select status, count(*) from orders group by rollup (status)", ()),
    ],
)
def test_grain_is_by_construction(store, sql, grain):
    assert store.checker.grain(*store.run(sql)) == grain


def test_grain_is_confirmed_on_the_data(store):
    query = store.guard.admit("select id from orders")
    assert store.checker.grain(query, Result(("id",), ((1,), (1,)), 2)) == ()
    assert store.checker.grain(query, Result(("id",), ((1,),), 3)) == ("id",)
    assert store.session.queries == 1


def test_with_no_warehouse_only_what_is_declared_counts():
    offline = Store(None, store_catalog("duckdb"))
    assert offline.found(f"select sum(o.amount) from {ITEMS}") == ["fan_out:orders.amount"]
    assert offline.found("select id from orders where status = 'done'") == [
        "missing_value:orders.status=done"
    ]
    for sql in (*PROVEN_BY_KEYS, CLEARED_BY_DATA[0], "select id from customers where city = 'X'"):
        assert offline.found(sql) == []
