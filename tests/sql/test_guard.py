import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import Refused, Unparsable
from ssev_dbt.sql.dialects import literal
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.parsing import MAX_LENGTH, MAX_NESTING
from tests.sql.catalogs import DIALECTS, cases, guard, shop_catalog, table


@pytest.mark.parametrize(("dialect", "text"), cases("refused.yml"))
def test_refuses(dialect, text):
    with pytest.raises(Refused):
        guard(dialect).admit(text)


@pytest.mark.parametrize(("dialect", "text"), cases("admitted.yml"))
def test_admits_and_every_form_of_it(dialect, text):
    query = guard(dialect).admit(text)
    assert guard(dialect).admit(query.short_sql).canonical == query.canonical


@pytest.mark.parametrize(
    "text",
    [
        "select 1 -- a\r, f()",
        "select 1 -- a\u2028, f()",
        "select\u00a01",
        "select '\x00'",
        "select '\ud800'",
        "select E'a'\n'b\\' , ' , f() --'",
        "",
        ";",
        "-- nothing",
    ],
)
def test_refuses_text_that_engines_cut_up_differently(text):
    with pytest.raises(Refused):
        guard("postgres").admit(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("select * from order_s", "Did you mean orders"),
        ("select * from forecast", "not built yet"),
        ("select * from salaries", "is excluded"),
        ("select * from fct_orders", "Write orders or raw_orders"),
        ("select tax(1)", "allow_functions"),
        ("select 1; select 2", "more than one statement"),
        ("drop table orders", "DROP is not a query"),
        ("select {{ x }}", "Jinja"),
    ],
)
def test_a_refusal_says_why_and_is_not_taken_for_bad_syntax(text, words):
    with pytest.raises(Refused, match=words) as caught:
        guard().admit(text)
    assert not isinstance(caught.value, Unparsable)


@pytest.mark.parametrize("text", ["select top 3 id from orders", "select ifnull(1, 2)", "Sorry"])
def test_another_dialect_is_unparsable(text):
    with pytest.raises(Unparsable) as caught:
        guard("postgres").admit(text)
    assert "\x1b" not in str(caught.value)


def test_allowed_functions_admit_only_themselves():
    own = Guard(shop_catalog("bigquery"), ["Tax", "util.rates"])
    assert own.admit("select tax(1), `acme-1a.util.tax`(2) from util.rates(3)").tables == ()
    for text in ("select other.rates(1)", "select * from util.rates((select 1 from secret))"):
        with pytest.raises(Refused):
            own.admit(text)


@pytest.mark.parametrize(
    "text",
    [
        "select " + "1, " * MAX_LENGTH + "1",
        "select " + "(" * (MAX_NESTING + 1) + "1" + ")" * (MAX_NESTING + 1),
        "select " + "not " * 5000 + "1",
        "select " + "case when a then " * 2000 + "1" + " end" * 2000,
    ],
    ids=["long", "brackets", "not", "case"],
)
def test_limits(text):
    with pytest.raises(Refused, match=r"limit|levels deep"):
        guard().admit(text)


def test_long_flat_queries_are_within_the_limits():
    assert guard().admit(" union all ".join(["select id from orders"] * 1200)).canonical
    assert guard().admit("select 1 from orders where " + " or ".join(["id = 1"] * 1200)).canonical


@pytest.mark.parametrize(
    "code",
    [
        "delete from {{ ref('a') }}",
        "select 1; select 2",
        "select 1) x, (select 2",
        "select * from read_text('canary.txt')",
        "select * from {{ ref('b') }}",
        "select {{ cents('x') }}",
    ],
)
def test_inlined_code_passes_the_guard_too(code):
    tables = (table("a", "x int"), table("b", "x int", relation=None, code=code))
    with pytest.raises(Refused, match="b can't be inlined"):
        Guard(Catalog("duckdb", tables)).admit("select * from b")


def test_inlining_that_doubles_at_each_step_is_cut_short():
    tables = [table("t0", "x int")]
    for n in range(25):
        tables.append(table(f"t{n + 1}", "x int", relation=None, code=f"from t{n} a, t{n} b"))
    with pytest.raises(Refused, match="characters"):
        Guard(Catalog("duckdb", tuple(tables))).admit("select * from t25")


NESTINGS = [
    "select * from ({}) as t",
    "with c as ({}) select 1",
    "select ({})",
    "select abs(({}))",
    "select 1 from orders where id in ({})",
    "select 1 from orders where exists ({})",
    "select 1 from orders join customers on 1 = ({})",
    "select 1 from orders order by ({})",
    "select sum(id) over (partition by ({})) from orders",
    "select case when true then ({}) end",
    "select 1 union all ({})",
    "select '--', ({}) /* ' */",
]
HARMFUL = ["select * from secret", "select unknown_f(1)", "select 1 into t", "delete from orders"]


@given(
    st.sampled_from(DIALECTS),
    st.lists(st.sampled_from(NESTINGS), max_size=4),
    st.sampled_from(HARMFUL),
)
def test_only_what_is_nested_decides(dialect, nestings, harmful):
    harmless = "select id from customers"
    for nesting in nestings:
        harmless, harmful = nesting.format(harmless), nesting.format(harmful)
    assert "customers" in {table.name for table in guard(dialect).admit(harmless).tables}
    with pytest.raises(Refused):
        guard(dialect).admit(harmful)


@given(st.sampled_from(DIALECTS[:-1]), st.text("'\"\\`$;{}%#-/* \nax"))
def test_any_literal_stays_one_string(dialect, text):
    query = guard(dialect).admit(f"select {literal(text, dialect)} as v from orders")
    assert query.tree.expressions[0].this.name == text


WORDS = "select from with as ( ) , . * ' \" ` $$ ; -- /* */ {{ }} ref('orders') orders secret 1 \\"


@given(st.sampled_from(DIALECTS), st.lists(st.sampled_from(WORDS.split()), max_size=10))
def test_noise_is_refused_or_reads_only_the_project(dialect, words):
    try:
        query = guard(dialect).admit(" ".join(["select", *words]))
    except Refused:
        return
    assert {table.name for table in query.tables} <= {"orders"}
