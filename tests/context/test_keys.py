"""Keys and joins that no test declares, confirmed on real engines."""

from contextlib import closing

import pytest
from msgspec.structs import replace

from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.budget import prompt_budget
from ssev_dbt.context.keys.candidates import End
from ssev_dbt.context.keys.confirm import find_keys
from ssev_dbt.context.keys.probes import Counts, KeyProbes
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Entity, ForeignKey
from ssev_dbt.core.settings import ModelSpec, Settings
from tests.support.lab import Command, model
from tests.warehouse.helpers import load, table_in, warehouse_for

NO_CACHE = Cache(None)
SHOP = """
    create table customers as select n as id from range(5) t(n);
    create table orders as select n as id, n % 5 as customer_id from range(20) t(n);"""
CUSTOMER_JOIN = "orders.customer_id = customers.id: many to one"


def keys_of(command, cache=NO_CACHE):
    probes = KeyProbes(command.guard, command.session, cache, "", Settings())
    return find_keys(command.catalog.tables, command.catalog, probes, cache)


def lines(command, cache=NO_CACHE):
    return keys_of(command, cache).join_lines(command.catalog.tables, command.catalog.dialect)


def test_joins_are_confirmed_on_each_engine(engine_target, tmp_path):
    load(
        engine_target,
        "create table {schema}.customers (id int)",
        "insert into {schema}.customers values (1), (2), (3)",
        "create table {schema}.orders (id int, customer_id int)",
        "insert into {schema}.orders values (1, 1), (2, 1), (3, 2), (4, null)",
    )
    tables = tuple(table_in(engine_target, name) for name in ("customers", "orders"))
    with closing(warehouse_for(engine_target, tmp_path)) as warehouse:
        [found] = lines(Command(warehouse, NO_CACHE, Catalog(engine_target["type"], tables)))
    assert found.lower().replace('"', "") == (
        f"{CUSTOMER_JOIN}; some left rows have no match; some right rows have no match"
    )


def test_three_queries_serve_all_tables_and_then_the_cache_does(lab):
    lab.execute(SHOP)
    for queries in (3, 0):
        command = lab.command(model("customers"), model("orders"))
        before = command.session.queries
        assert lines(command, lab.cache) == [CUSTOMER_JOIN]
        assert command.session.queries - before == queries


def test_tested_keys_need_no_query(lab):
    lab.execute(SHOP)
    key = ForeignKey(("customer_id",), "model.lab.customers", ("id",))
    command = lab.command(
        model("customers", unique_keys=(("id",),)),
        model("orders", unique_keys=(("id",),), foreign_keys=(key,)),
    )
    before = command.session.queries
    assert lines(command) == [CUSTOMER_JOIN]
    assert command.session.queries == before


def test_a_failing_table_costs_the_others_nothing(lab):
    lab.execute(SHOP + "create view refunds as select error('no')::int as order_id")
    command = lab.command(model("customers"), model("orders"), model("refunds"))
    assert lines(command) == [CUSTOMER_JOIN]
    assert keys_of(command).unchecked == ("refunds",)


def test_a_table_that_was_not_read_to_its_end_has_no_key(lab, monkeypatch):
    monkeypatch.setattr(KeyProbes, "_limit", lambda *_: 10)
    lab.execute(SHOP + "insert into orders values (0, 0)")
    keys = keys_of(lab.command(model("customers"), model("orders")))
    assert [key.table for key in keys.unique] == ["model.lab.customers"]
    assert not keys.joins[0].all_match


def test_a_table_too_long_to_finish_is_read_only_briefly_unless_it_owns_the_key(lab, monkeypatch):
    monkeypatch.setattr("ssev_dbt.context.keys.probes._DEPTH", 0.0001)  # 200 rows
    lab.execute("create table customers as select n as id from range(300) t(n);")
    lab.execute("create table orders as select 199 - n % 200 as customer_id from range(300) t(n)")
    command = lab.command(*(model(name, materialized="table") for name in ("customers", "orders")))
    join = End("model.lab.orders", ("customer_id",)), End("model.lab.customers", ("id",))
    probes = KeyProbes(command.guard, command.session, NO_CACHE, "", Settings())
    assert probes.count([join]) == {join: Counts(rows=10, distinct=10, found=10, whole=False)}


def test_a_repeated_parent_gives_many_to_many_even_if_a_test_denies_it(lab):
    lab.execute(SHOP + "insert into customers values (0)")
    command = lab.command(model("customers", unique_keys=(("id",),)), model("orders"))
    assert lines(command) == ["orders.customer_id = customers.id: many to many"]
    assert keys_of(command).applied_to(command.catalog.tables)[0].unique_keys == ()


def test_a_name_does_not_join_two_source_systems(lab):
    lab.execute(SHOP + "create view crm__customers as from customers;")
    lab.execute("create view shop__orders as from orders")
    assert lines(lab.command(model("crm__customers"), model("shop__orders"))) == []


@pytest.mark.parametrize(
    "how", ["using (site, ref_no)", "on a.site = b.site and b.ref_no = a.ref_no"]
)
def test_a_models_join_on_two_columns_stays_whole(lab, how):
    lab.execute("""
        create table heads as select n % 2 as site, n // 2 as ref_no from range(6) t(n);
        create table parts as select n % 2 as site, n % 3 as ref_no from range(12) t(n);
        create table mart as select 1 as n""")
    code = f"select 1 as n from {{{{ ref('heads') }}}} a join {{{{ ref('parts') }}}} b {how}"
    mart = model("mart", code=code, parents=["heads", "parts"])
    assert lines(lab.command(model("heads"), model("parts"), mart)) == [
        "parts.site = heads.site and parts.ref_no = heads.ref_no: many to one"
    ]


@pytest.mark.parametrize("parent", ["invoices", "billing"])
def test_a_child_that_is_unique_by_chance_is_not_the_parent(lab, parent):
    lab.execute(f"""
        create table {parent} as select n as invoice_id from range(2) t(n);
        create table items as select n as item_id, n as invoice_id from range(3) t(n);
        create table mart as select 1 as n""")
    joined = f"{{{{ ref('{parent}') }}}} join {{{{ ref('items') }}}} using (invoice_id)"
    mart = model("mart", code=f"select 1 as n from {joined}", parents=[parent, "items"])
    assert lines(lab.command(model(parent), model("items"), mart)) == [
        f"items.invoice_id = {parent}.invoice_id: one to one; some left rows have no match"
    ]


def test_a_condition_on_two_earlier_tables_is_no_join(lab):
    for name in ("a", "b", "c", "mart"):
        lab.execute(f"create table {name} as select n, 'x' as site from range(3) t(n)")
    code = """select a.n from {{ ref('a') }} a
        join {{ ref('b') }} b on a.n = b.n and a.site = b.site
        join {{ ref('c') }} c on c.n = b.n and a.site = b.site"""
    mart = model("mart", code=code, parents=["a", "b", "c"])
    assert lines(lab.command(model("a"), model("b"), model("c"), mart)) == [
        "a.n = b.n and a.site = b.site: one to one",
        "b.n = c.n: one to one",
    ]


def test_a_key_that_only_the_data_supports_says_so(lab):
    lab.execute(SHOP)
    command = lab.command(model("customers", unique_keys=(("id",),)), model("orders"))
    keys, (customers, orders) = keys_of(command), command.catalog.tables
    assert keys.noted(customers, {}) == {}
    assert keys.noted(orders, {"id": "0 to 19"}) == {"id": "unique today, but untested; 0 to 19"}


def test_narrowed_tables_keep_the_columns_that_join_them(lab):
    lab.execute(SHOP)
    command = lab.command(model("customers"), model("orders"))
    keys, (customers, orders) = keys_of(command), command.catalog.tables
    narrow = [customers, replace(orders, columns=orders.columns[:1])]
    assert keys.join_lines(narrow, "duckdb") == []
    whole = keys.with_join_columns(narrow, command.catalog)
    assert keys.join_lines(whole, "duckdb") == [CUSTOMER_JOIN]


def findings(command, sql):
    query = command.guard.admit(sql)
    checker = Checker(command.guard, command.session, command.values, command.privacy)
    return [each.kind for each in checker.check(query, command.session.run(query), "")]


def test_checks_do_not_trust_an_entity(lab):
    lab.execute("""
        create table policy as select n as id, 10 as amount from range(4) t(n);
        create table cover as select n % 4 as policy_ref, 50 + n as limit_ref from range(8) t(n)""")
    command = lab.command(
        model("policy", entities=(Entity("policy", "primary", ("id",)),)),
        model("cover", entities=(Entity("policy", "primary", ("policy_ref",)),)),
    )
    joined = "from policy p join cover c on p.id = "
    assert findings(command, f"select p.id, c.limit_ref {joined} c.policy_ref") == []
    assert findings(command, f"select sum(p.amount) {joined} c.policy_ref") == ["fan_out"]
    assert "wrong_join" in findings(command, f"select p.id, c.limit_ref {joined} c.limit_ref")


@pytest.mark.parametrize(("first_id", "expected"), [(2, []), (4, ["wrong_join"])])
def test_a_subtype_may_be_joined_on_the_key_that_it_shares(lab, first_id, expected):
    lab.execute(f"""
        create table parties as select n as id, 'x' as kind from range(6) t(n);
        create table persons as select {first_id} + n as id, 0 as employer_id from range(4) t(n)""")
    employer = ForeignKey(("employer_id",), "model.lab.parties", ("id",))
    command = lab.command(
        model("parties", unique_keys=(("id",),)),
        model("persons", unique_keys=(("id",),), foreign_keys=(employer,)),
    )
    sql = "select p.id, q.kind from persons p left join parties q on q.id = p.id"
    assert findings(command, sql) == expected


@pytest.mark.parametrize(
    ("models", "tokens", "tables", "total"),
    [
        ([ModelSpec("hosted")], None, 8000, 12_000),
        ([ModelSpec("hosted", context_window=10**6)], None, 8000, 12_000),
        ([ModelSpec("hosted"), ModelSpec("small", context_window=6000)], None, 2000, 3000),
        ([ModelSpec("local")], None, 4000, 4750),
        ([ModelSpec("hosted")], 1000, 1000, 1750),
        ([ModelSpec("hosted", context_window=6000)], 16_000, 16_000, 19_000),
    ],
)
def test_the_budget_follows_the_smallest_window_unless_it_is_set(models, tokens, tables, total):
    budget = prompt_budget(Settings(models=tuple(models), context_tokens=tokens))
    assert (budget.tables, budget.tables + budget.values) == (tables * 4, total * 4)
