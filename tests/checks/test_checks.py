import sqlite3

import duckdb
import pytest
from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.evidence import FilterValue
from ssev_dbt.core.result import Result
from tests.checks.check_cases import CLEARED_BY_DATA, FAULTY, ITEMS, PORTABLE, PROVEN_BY_KEYS
from tests.support.engines import ENGINES, fresh_target
from tests.support.store import Store, open_warehouse, store_catalog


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
        assert store.checker.check(*store.run(mixed_case), "", False) == store.check(mixed_case)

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


@pytest.mark.parametrize(
    ("selected", "subject"),
    [("sum(o.amount)", "orders.amount"), ("count(*)", "orders"), ("o.amount, c.name", "orders")],
)
def test_distrusting_keys_finds_a_join_that_has_begun_to_fan_out(store, selected, subject):
    def found(store):
        sql = f"select {selected} from orders o join customers c on c.id = o.customer_id"
        return [f.subject for f in store.checker.check(*store.run(sql), "", trust_keys=False)]

    customers, *others = store.guard.catalog.tables
    doubled = replace(customers, code=f"{customers.code} union all {customers.code}")
    assert found(store) == []
    assert found(Store(store.session, Catalog("duckdb", (doubled, *others)))) == [subject]

    # Repeats in the measured table itself are not the join's doing.
    orders = replace(others[0], code=f"{others[0].code} union all {others[0].code}")
    assert found(Store(store.session, Catalog("duckdb", (customers, orders)))) == []


@pytest.mark.parametrize("sql", [*PROVEN_BY_KEYS, *CLEARED_BY_DATA])
def test_distrusting_keys_finds_nothing_new_while_they_hold(store, sql):
    assert store.checker.check(*store.run(sql), "", trust_keys=False) == ()


def test_a_probe_that_fails_is_reported_and_proves_nothing(store):
    sql = f"select sum(cast(o.status as int)) from {ITEMS}"
    (finding,) = store.checker.check(store.guard.admit(sql), None, "")
    assert (finding.kind, finding.level, finding.repairable) == ("unchecked", "doubt", False)
    assert "fan out" in finding.message and "completed" not in finding.message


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
        ("Average amount", "select sum(amount) from orders", ["no_average"]),
        ("Average amount", "select sum(amount) / count(*) from orders", []),
        ("Top 2 orders", "select id from orders limit 2", ["top_n"]),
        ("Top two orders", "select id from orders order by amount desc limit 1", ["top_n"]),
        ("The 2 largest orders", "select id from orders order by amount desc", ["top_n"]),
        ("Top 2 orders", "select id from orders order by amount desc limit 2", []),
        ("Top 10 orders", "select id from orders order by amount desc", []),
        ("Top 2% of orders", "select id from orders", []),
        ("Top 2", "select id from orders qualify rank() over (order by amount desc) <= 2", []),
        ("Revenue in 2024", "select sum(amount) from orders", ["absent_filter"]),
        ("2023 revenue", "select id from orders where year(due_on) = 2024", ["absent_filter"]),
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


BOUGHT = f"{ITEMS} join products p on p.id = i.product_id"
RANKED = "select product_id from order_items group by product_id order by count(*)"
PAIRS = "order_items a join order_items b on b.order_id = a.order_id"
NOT_JAM = f"select distinct o.id from {BOUGHT} where p.title <> 'Jam'"
REPEATED = "select c.name from customers c join orders o on o.customer_id = c.id"
JUDGED = {
    (f"{RANKED} limit 1", ""): "2 rows tie on count(*), and the limit keeps 1 by chance.",
    (f"{RANKED} desc limit 2", ""): "2 rows tie on count(*), and the limit keeps 1 by chance.",
    (f"{RANKED} limit 2", ""): None,
    (f"{RANKED} desc limit 1", ""): None,
    (f"{RANKED}, product_id limit 1", ""): None,
    ("select quantity from order_items order by quantity limit 1", ""): None,
    (f"select a.id as n from {PAIRS} group by a.id, b.id order by count(*) desc limit 1", ""): (
        "All 17 rows have the same count(*), so the order ranks nothing."
    ),
    (NOT_JAM, "Which orders don't contain jam?"): (
        "The test of products.title goes row by row, so the answer keeps 2 that also have a row "
        "it drops."
    ),
    (NOT_JAM, "Which orders contain something other than jam?"): None,
    ("select customer_id from orders where status <> 'refunded'", "Who never had a refund?"): (
        "The test of orders.status goes row by row, so the answer keeps 1 that also have a row "
        "it drops."
    ),
    ("select id from orders where status <> 'refunded'", "Orders never refunded"): None,
    (REPEATED, "List the customers"): (
        "Nothing is read from orders, yet the join repeats rows: 2 are listed as 3."
    ),
    (REPEATED, "List the customer of each order"): None,
    (f"{REPEATED} where o.amount > 5", "List the big spenders"): None,
}


@pytest.mark.parametrize("engine", ENGINES)
def test_ties_nevers_and_idle_joins(engine, request, tmp_path_factory):
    with _warehouse(engine, request, tmp_path_factory) as (warehouse, catalog):
        store = Store(warehouse.session(), catalog)
        said = {case: next((f.message for f in store.check(*case)), None) for case in JUDGED}
    assert said == JUDGED


def test_what_only_sqlite_lets_pass_is_a_finding(request, tmp_path_factory):
    sql = "select id from orders where customer_id = (select id from customers where city = '{}')"
    with _warehouse("sqlite", request, tmp_path_factory) as (warehouse, catalog):
        store = Store(warehouse.session(), catalog)
        assert store.found(sql.format("Oslo")) == ["several_rows:customers.id"]
        assert store.found(sql.format("Zürich")) == []
        by_name = "select count(*) from orders where customer_id = '{}'"
        assert store.found(by_name.format("Ada")) == ["missing_value:orders.customer_id=Ada"]
        assert store.found(by_name.format("1")) == []
