import subprocess
import sys

import duckdb
import jinja2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssev_dbt.core.errors import UsageError
from ssev_dbt.sql.dialects import dialect_for, known_dialect, literal, quote, quote_short
from ssev_dbt.sql.jinja import can_inline, escape, unescape
from tests.sql.catalogs import DIALECTS, ORDERS, guard

ORDERS_REF = "{{ ref('orders') }}"
AWKWARD = st.text("{}%#'\"\\ \r\nx-", max_size=12)


def render(text, dialect="duckdb"):
    names = {ref: table.relation for table in guard(dialect).catalog.tables for ref in table.refs}
    return (
        jinja2.Environment(undefined=jinja2.StrictUndefined)
        .from_string(text)
        .render(
            ref=lambda *args, v=None: names[("ref", *args, *([f"v={v}"] if v else []))].sql,
            source=lambda *args: names[("source", *args)].sql,
        )
    )


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute(f"""
            attach ':memory:' as db; create schema db.shop; create schema db.raw;
            create table db.shop.fct_orders ({ORDERS}); create table db.raw.fct_orders ({ORDERS});
            insert into db.shop.fct_orders (id, amount, status) values (1, 5, 'paid'),
                (2, 7, 'new');
            insert into db.raw.fct_orders (id, amount) values (1, 500)""")
        yield connection


@pytest.mark.parametrize(
    ("dialect", "written", "spliced"),
    [
        ("duckdb", "Orders", ORDERS_REF),
        ("duckdb", 'db . "shop".FCT_ORDERS o', f"{ORDERS_REF} o"),
        ("duckdb", "raw.fct_orders", "{{ source('raw', 'orders') }}"),
        ("duckdb", '{{ref("shop", "orders")}}', ORDERS_REF),
        ("duckdb", "{{- ref('orders',) -}}", ORDERS_REF),
        ("duckdb", "{{ ref('customers', version='1') }}", "{{ ref('customers') }}"),
        ("duckdb", "customers_v2", "{{ ref('customers', v=2) }}"),
        ("duckdb", "customers_v1", "{{ ref('customers') }}"),
        ("snowflake", '"orders"', ORDERS_REF),
        ("snowflake", "DB.SHOP.FCT_ORDERS", ORDERS_REF),
        ("bigquery", "`acme-1a.shop.fct_orders`", ORDERS_REF),
        ("bigquery", "`acme-1a`.`shop`.`fct_orders`", ORDERS_REF),
        ("bigquery", "`acme-1a`.shop.fct_orders", ORDERS_REF),
        ("bigquery", "`acme-1a.shop`.fct_orders", ORDERS_REF),
        ("bigquery", "acme-1a.shop.fct_orders", ORDERS_REF),
        ("bigquery", "orders, unnest(tags)", f"{ORDERS_REF} as orders, unnest(tags)"),
        ("tsql", "[shop].[fct_orders]", ORDERS_REF),
    ],
)
def test_every_spelling_becomes_the_same_ref(dialect, written, spliced):
    query = guard(dialect).admit(f"select  ID\nFROM {written} -- as is")
    assert query.dbt_sql == f"select  ID\nFROM {spliced} -- as is"
    assert len(query.tables) == 1


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("select max(orders.amount) from orders", [(7,)]),
        ("select max(orders.amount) from {{ ref('orders') }}", [(7,)]),
        ("select max(fct_orders.amount) from {{ ref('orders') }}", [(7,)]),
        ("select max({{ ref('orders') }}.amount) from {{ ref('orders') }}", [(7,)]),
        ("select max(fct_orders.amount) from shop.fct_orders", [(7,)]),
        ('select max(amount)from"orders"where id=1', [(5,)]),
        (
            "select shop.fct_orders.amount, db.raw.fct_orders.amount "
            "from shop.fct_orders join raw.fct_orders using (id)",
            [(5, 500)],
        ),
        ("select (select count(*) from raw_orders where id = orders.id) from orders", [(1,), (0,)]),
        ("with orders as (select 9 as amount) select amount from orders", [(9,)]),
        ("with orders as (select * from orders where id = 1) select amount from orders", [(5,)]),
        (
            "with orders as (select 9 as n) "
            "select max(orders.n), max(o.amount) from orders, {{ ref('orders') }} o",
            [(9, 7)],
        ),
        ("with orders as (select 9 as id) select int_paid.amount from int_paid", [(5,)]),
        ("select id from orders order by id desc limit 1 -- top", [(2,)]),
    ],
)
def test_spliced_text_means_the_same(database, text, rows):
    query = guard().admit(text)
    forms = (query, guard().admit(query.short_sql), guard().admit(query.dbt_sql))
    for form in forms:
        assert database.execute(form.sql).fetchall() == rows


def test_an_ephemeral_model_is_inlined_to_run_and_a_ref_to_write():
    query = guard().admit("select * from int_paid;")
    assert query.text == query.short_sql == "select * from int_paid"
    assert query.dbt_sql == "select * from {{ ref('int_paid') }} as int_paid"
    assert '"fct_orders" where' in query.sql


def test_line_endings_are_escaped_only_inside_strings():
    query = guard().admit("select 'a\r\nb' -- c\r\nfrom orders")
    assert query.dbt_sql == "select 'a{{ '\\r' }}\nb' -- c\nfrom " + ORDERS_REF


@given(
    st.sampled_from(DIALECTS[:-1]),
    st.lists(
        st.sampled_from(["orders", "raw.fct_orders", ORDERS_REF, "customers_v2", "customers c"]),
        min_size=1,
        max_size=3,
    ),
    st.one_of(AWKWARD, st.sampled_from(["{%}", '{{ env_var("CANARY") }}', ORDERS_REF])),
    st.sampled_from(["", "/* {{ x }} {# */", "-- {% endraw %}\n", f"-- {ORDERS_REF} {{\n"]),
)
def test_dbt_renders_the_text_that_ran(dialect, tables, text, comment):
    query = guard(dialect).admit(
        f"select {literal(text, dialect)} from {comment}{f', {comment}'.join(tables)} {comment}"
    )
    assert render(query.dbt_sql, dialect) == query.sql
    assert guard(dialect).admit(unescape(query.dbt_sql)).tables == query.tables


@given(AWKWARD)
def test_escape_survives_jinja(text):
    assert render(escape(text)) == text == unescape(escape(text))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("{{ config(tags=['a)']) }} {# {{ x }} #} select * from {{ source('a', 'b') }}", True),
        (escape("select '{# kept #}'"), True),
        ("select '{{ var(\"x\") }}'", False),
        ("{% if a %} select 1 {% endif %}", False),
        ("{{ config(a=1) }}", False),
    ],
)
def test_can_inline(code, expected):
    assert can_inline(code) is expected


def test_jinja_helpers_load_no_sqlglot_and_the_guard_no_optimizer():
    code = (
        "import sys, ssev_dbt.sql.jinja; assert 'sqlglot' not in sys.modules;"
        "import ssev_dbt.sql.guard; assert 'sqlglot.optimizer.qualify' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("dialect", "name", "spelled"),
    [
        ("snowflake", "OrderID", '"OrderID"'),
        ("snowflake", "ORDER", '"ORDER"'),
        ("snowflake", "AMOUNT", "amount"),
        ("snowflake", "amount", '"amount"'),
        ("postgres", "OrderID", '"OrderID"'),
        ("postgres", "user", '"user"'),
        ("postgres", "date", "date"),
        ("duckdb", "OrderID", "OrderID"),
        ("duckdb", 'a"b', '"a""b"'),
        ("bigquery", "range", "`range`"),
        ("sqlite", "18_49", '"18_49"'),
    ],
)
def test_quote(dialect, name, spelled):
    assert quote(name, dialect) == spelled


def test_every_duckdb_keyword_can_be_a_column(database):
    for (word,) in database.execute("select keyword_name from duckdb_keywords()").fetchall():
        name = quote(word, "duckdb")
        query = guard().admit(f'select {name} from (select 1 as "{word}") where {name} = 1')
        assert database.execute(query.sql).fetchall() == [(1,)]


def test_dialect_names():
    assert (dialect_for("sqlserver"), dialect_for("unheard_of")) == ("tsql", "")
    assert known_dialect("PostgreSQL") == "postgres"
    assert quote_short("orders", "snowflake") == "orders"
    with pytest.raises(UsageError, match="Did you mean snowflake"):
        known_dialect("snowflak")
