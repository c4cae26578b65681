import pytest
from msgspec.structs import replace

from ssev_dbt.checks.filters import filters
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.evidence import FilterValue
from ssev_dbt.core.result import Result
from ssev_dbt.sql.guard import Guard
from tests.support.engines import ENGINES
from tests.support.store import Store, store_catalog
from tests.warehouse.helpers import BACKTICKS

ITEMS = "orders o join order_items i on i.order_id = o.id"


@pytest.mark.parametrize("engine", ENGINES)
def test_probes_keep_the_case_of_names(store, engine):
    if engine == "redshift":
        pytest.skip("Redshift folds quoted names too, which its stand-in does not")
    name = "`ListPrice`" if engine in BACKTICKS else '"ListPrice"'
    mixed_case = (
        f"with j as (select p.* from products p join order_items i on i.product_id = p.id) "
        f"select sum({name}) as total from j"
    )
    assert store.found(mixed_case) == ["fan_out:products.listprice"]
    (distrusting,) = store.checker.check(*store.run(mixed_case), "", False)
    assert distrusting.figures.lower() == "total is 35 as written, and 15 when corrected."

    query, result = store.run(f"select o.id, i.quantity from {ITEMS}")
    columns = result.columns
    assert store.checker.is_unique(query, columns[:1]) is False
    assert store.checker.is_unique(store.run("select id from orders")[0], columns[:1]) is True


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


def test_a_value_that_a_model_lists_beside_one_that_exists_is_no_mistake(store):
    sql = "select count(*) from payments where method in ('card', 'wallet')"
    question = "Cashless payments, in all"
    assert store.found(sql, question) == ["missing_value:payments.method=wallet"]
    catalog = store.guard.catalog
    code = "select 1 as n where 'card' in ('wallet', 'card')"
    model = replace(catalog.tables[0], id="model.store.cashless", name="cashless", code=code)
    listed = Store(store.session, replace(catalog, tables=(*catalog.tables, model)))
    assert listed.found(sql, question) == []


def test_deleted_rows_may_be_asked_for_in_the_words_of_the_docs(store):
    def documented(table):
        about = {"deleted_at": "When it was removed as spam"}
        columns = (replace(it, description=about.get(it.name, "")) for it in table.columns)
        return replace(table, columns=tuple(columns))

    catalog = store.guard.catalog
    store = Store(store.session, replace(catalog, tables=tuple(map(documented, catalog.tables))))
    sql = "select count(*) from visits"
    assert store.found(sql, "How many visits, spam included?") == []
    [finding] = store.check(sql, "How many visits, weekends included?")
    assert finding.figures == "count(*) is 3 as written, and 2 when corrected."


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
    for sql in (
        "select sum(o.amount) from orders o join shipments s on s.order_id = o.id",
        "select id from customers where city = 'X'",
    ):
        assert offline.found(sql) == []


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_number_that_a_text_column_never_holds_is_missing(store, engine):
    (finding,) = store.check("select count(*) from orders where status = 1", "Finished ones")
    assert (finding.kind, finding.subject) == ("missing_value", "orders.status=1")
    assert "'completed'" in finding.hint
    found = store.found("select count(*) from orders where status = true")
    assert found == ["missing_value:orders.status=true"]


@pytest.mark.parametrize(("where", "probes"), [("amount = 1", 0), ("status in (1, 2.5)", 2)])
def test_a_number_is_looked_up_as_a_number_and_only_in_text(where, probes):
    found = filters(Guard(store_catalog("duckdb")).admit(f"select id from orders where {where}"))
    assert [f"status = {each.value} " in each.probe for each in found] == [True] * probes


def test_with_no_tests_the_names_of_two_ids_show_a_wrong_join(store):
    catalog = store.guard.catalog
    bare = tuple(replace(table, unique_keys=(), foreign_keys=()) for table in catalog.tables)
    untested = Store(store.session, Catalog("duckdb", bare))
    sql = "select o.id, c.name from orders o join customers c on c.id = o.{}"
    assert untested.found(sql.format("id")) == ["wrong_join:customers.id=orders.id"]
    assert untested.found(sql.format("customer_id")) == []
