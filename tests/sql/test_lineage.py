from contextlib import nullcontext

import pytest
from sqlglot import exp

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import QueryFailed
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import columns_read, link_schema, output_sources, validate
from ssev_dbt.sql.lineage.models import model_sources
from tests.sql.catalogs import guard, table


def names(sources):
    return " ".join(sorted({column for _, column in sources}))


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [
        ("duckdb", "select email as contact, upper(name) from customers", ["email", "name"]),
        ("duckdb", "select count(email), count(*), email like 'a' from customers", ["", "", ""]),
        ("duckdb", "select case when email = '' then name end from customers", ["name"]),
        ("duckdb", "select max(id) over (partition by email) from customers", ["id"]),
        ("duckdb", "select email as e, lower(e) from customers", ["email", "email"]),
        ("duckdb", "select email.lower(), c.name.lower() from customers c", ["email", "name"]),
        ("duckdb", "select c, to_json(c) from customers c", ["email id name"] * 2),
        ("duckdb", "select s.e from (select {'e': email} as s from customers)", ["email"]),
        ("duckdb", "select * exclude (id) replace (email as name) from customers", ["email"] * 2),
        ("duckdb", "select x from customers, unnest([email]) u (x)", ["email"]),
        ("duckdb", "select list_transform([email], x -> x) from customers", ["email"]),
        ("duckdb", "select (select max(email) from customers) from orders", ["email"]),
        ("duckdb", "select note from orders union select email from customers", ["email note"]),
        ("duckdb", "select c from (select * from customers) t (a, b, c)", ["email"]),
        (
            "duckdb",
            "select email from (select '' email union by name select columns(*) from customers)",
            ["email id name"],
        ),
        ("postgres", "select max from (select id, max(email) from customers) t", ["email"]),
        (
            "duckdb",
            "with t as (select '' email, email from customers) select email_1 from t",
            ["email"],
        ),
        (
            "duckdb",
            "select email from (select columns(*), '' email from customers)",
            ["email id name"],
        ),
        ("duckdb", "select * like 'e%' from customers", None),
        ("duckdb", "select c.* not similar to 'id' from customers c", None),
        ("duckdb", "select #3 from customers", ["email id name"]),
        ("duckdb", "select value from (unpivot customers on email)", ["email id name"]),
        (
            "duckdb",
            "with recursive r (a, b, c) as (select '', '', email from customers "
            "union all select b, c, a from r) select a from r",
            ["email"],
        ),
        (
            "duckdb",
            "select * from customers join (select 1 email) using (email)",
            ["id", "name", "email"],
        ),
        (
            "postgres",
            "select * from customers join (select 1 email) t using (email)",
            ["email", "id", "name"],
        ),
        ("postgres", "select c.row_to_json, to_json(c.*) from customers c", ["email id name"] * 2),
        ("postgres", "select l.e from customers c, lateral (select c.email e) l", ["email"]),
        ("snowflake", "select object_construct(*) from customers", ["email id name"]),
        (
            "snowflake",
            "select f.value from customers, lateral flatten(split(email, '@')) f",
            ["email"],
        ),
        ("bigquery", "select x from customers, unnest(split(email)) x", ["email"]),
        ("duckdb", "select columns('e.*') from customers", None),
        ("duckdb", "pivot customers on email", None),
    ],
)
def test_output_sources(dialect, text, expected):
    outputs = output_sources(guard(dialect).admit(text))
    assert (outputs and [names(output.sources) for output in outputs]) == expected


def test_stars_that_double_at_each_step_are_given_up_on():
    steps = ", ".join(f"c{n + 1} as (select *, * from c{n})" for n in range(40))
    query = guard().admit(f"with c0 as (from orders), {steps} from c40")
    assert output_sources(query) is None


def test_only_an_unchanged_column_is_direct():
    query = guard().admit("with c as (from customers) select email e, trim(email) t from c")
    assert [(o.name, o.direct) for o in output_sources(query)] == [("e", True), ("t", False)]


SOURCE = "from {{ ref('customers') }}"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            f"{{{{ config(a='b') }}}} with c as (select * {SOURCE}) select email as contact from c",
            "email",
        ),
        (f"select phone as contact {SOURCE}", "phone"),
        (f"select * {SOURCE}", "contact"),
        (f"select {{{{ clean('email') }}}} as contact {SOURCE}", "email"),
        (f"select {{{{ best_contact() }}}} as contact {SOURCE}", "email id name"),
        (f"select cast({{{{ var('x') }}}} as {{{{ dbt.type_string() }}}}) as contact {SOURCE}", ""),
        (
            "select {% if a %} name {% elif b %} id {% else %} email {% endif %} contact " + SOURCE,
            "email id name",
        ),
        (
            f"select email contact {SOURCE} {{% if is_incremental() %}} "
            "where id > (select max(id) from {{ this }}) {% endif %}",
            "email",
        ),
        (
            "{% set s = ['act'] %} select {% for x in s %} email as cont{{ x }}, {% endfor %} id "
            + SOURCE,
            "email",
        ),
        (f"select id as i\n{{{{ more_columns() }}}}\n{SOURCE}", "contact email id name"),
        (
            f"with f as (select {{{{ fill() }}}} {SOURCE}) select phone contact from f",
            "email id name phone",
        ),
        ("select email as contact from {{ var('people') }}", "email"),
        ("{{ dbt_utils.union_relations([ref('customers')]) }}", None),
    ],
)
def test_model_sources(code, expected):
    model = table("m", "contact text", code=code, parents=("customers",))
    found = model_sources(model, guard().catalog)
    assert (found and names(found["contact"])) == expected


def test_link_keeps_the_columns_used_and_the_keys_that_join():
    first = guard().admit("with o as (select * from orders) select amount from o where note > ''")
    assert names(columns_read(first)) == "amount note"
    linked = link_schema(
        [first, guard().admit("select count(name) from customers")], guard().catalog
    )
    assert {t.name: [column.name for column in t.columns] for t in linked} == {
        "customers": ["id", "name"],
        "orders": ["id", "customer_id", "amount", "note"],
    }
    assert link_schema([first], guard().catalog)[0].foreign_keys == ()


def test_resolved_columns_lead_to_their_tables():
    query = guard("snowflake").admit("with c as (select Email e from CUSTOMERS) select E from c")
    column = query.resolved.selects[0].find(exp.Column)
    inner = query.source_of(column).expression.selects[0].this
    assert (query.table_of(query.source_of(inner)).name, inner.name) == ("customers", "email")
    assert column.is_type("text")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("select amont from orders", "amont does not exist. Did you mean amount"),
        ("select o.email from orders o, customers c", "Did you mean c.email"),
        ("select x.id from orders o", "no table or alias x"),
        ("select id from orders, customers", "orders.id or customers.id"),
        ("with c as (select id from orders) select note from c", "note does not exist"),
        ("select 1 from orders group by id having max(nope) > 1", "nope does not exist"),
        ("select 1 from orders order by nope", "nope does not exist"),
    ],
)
def test_validate_names_the_fault(text, message):
    with pytest.raises(QueryFailed, match=message):
        validate(guard().admit(text))


@pytest.mark.parametrize(
    ("code", "is_known"),
    [
        (f"select id, email as contact {SOURCE}", True),
        (f"with c as (select id, {{{{ f() }}}} as contact {SOURCE}) select * from c", True),
        (f"select id {{% if a %}}, email as contact {{% endif %}} {SOURCE}", True),
        (f"select * {SOURCE}", False),
        (f"select id, {{{{ more_columns() }}}} {SOURCE}", False),
        (f"select id\n{{{{ more_columns() }}}}\n{SOURCE}", False),
        (f"select email as contact {SOURCE}", False),  # the docs show that we misread it
        ("", False),
    ],
)
def test_validate_rejects_an_undocumented_column_only_if_the_code_rules_it_out(code, is_known):
    partly = Guard(Catalog("duckdb", (table("m", "id int", code=code, docs_only=True),)))
    assert validate(partly.admit("select contact from m")) == ("contact",)
    with pytest.raises(QueryFailed, match="nope") if is_known else nullcontext():
        validate(partly.admit("select m.nope from m"))


def test_on_sqlite_a_join_condition_may_name_a_later_table():
    text = "select a.id from orders a join orders b on a.id = c.id join customers c on c.id = b.id"
    assert validate(guard("sqlite").admit(text)) == ("id",)
    with pytest.raises(QueryFailed):
        validate(guard("postgres").admit(text))


def test_validate_gives_the_output_names():
    text = "select id, o.amount as a, count(*) from orders o join customers using (id) order by a"
    assert validate(guard().admit(text)) == ("id", "a", "column_3")


@pytest.mark.parametrize(
    ("text", "ordered", "positions"),
    [
        ("select * from (select id from orders order by id)", False, None),
        ("select id, sum(amount) as s from orders order by s desc, 1", True, (1, 0)),
        ("select status, sum(o.amount) from orders o order by sum(AMOUNT)", True, (1,)),
        ("select * from orders order by amount", True, (2,)),
        ("(select id from orders order by id)", True, (0,)),
        ("select id from orders union select 1 order by id", True, (0,)),
        ("select id, note from orders order by all", True, (0, 1)),
        ("select id from orders order by amount", True, None),
    ],
)
def test_order(text, ordered, positions):
    query = guard().admit(text)
    assert (query.ordered, query.order_columns) == (ordered, positions)


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        (
            "select o.id as x from orders o order by x",
            "SELECT ID\nFROM shop.fct_orders ORDER BY id -- c",
            True,
        ),
        (
            "with a as (select id i from orders) select i from a",
            "with b as (select id j from orders) select z.j from b z",
            True,
        ),
        (
            "select count(*) n from orders order by n",
            "select count(*) from orders order by count(*)",
            True,
        ),
        (
            "select 1 from orders a inner join customers b on a.id = b.id",
            "select 1 from orders b join customers a on b.id = a.id",
            True,
        ),
        ("select 1 from orders where note = 'x'", "select 1 from orders where note = 'X'", False),
        ("select a.id from orders a, orders b", "select b.id from orders a, orders b", False),
        (
            "select a from (select id a, amount b from orders)",
            "select a from (select id b, amount a from orders)",
            False,
        ),
        ("select id from orders", "select id from raw_orders", False),
    ],
)
def test_canonical(a, b, same):
    assert (guard().admit(a).canonical == guard().admit(b).canonical) is same


@pytest.mark.parametrize(
    "output", ["columns('x')", "* like 'x'", "a", "to_json(a)", "to_json(a.*)"]
)
def test_canonical_keeps_column_names_that_the_result_depends_on(output):
    a = guard().admit(f"with a as (select id x, amount y from orders) select {output} from a")
    b = guard().admit(f"with a as (select id y, amount x from orders) select {output} from a")
    assert a.canonical != b.canonical


def test_canonical_tells_apart_columns_that_the_catalog_lacks():
    a, b = (guard().admit(f"select o.{name} from (select * from orders) o") for name in "xy")
    assert a.canonical != b.canonical
