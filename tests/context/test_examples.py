import pytest

from ssev_dbt.context.examples import from_models, similar, without_personal_values
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Example, Relation
from ssev_dbt.core.settings import Settings
from ssev_dbt.sql.guard import Guard
from tests.support.retrieval import NoEmbedder, WordEmbedder, catalog_of, table

ORDERS = table(
    "orders", "id amount", refs=(("ref", "orders"),), relation=Relation("db", "s", "o", "db.s.o")
)


def find(question, own=(), dialect="duckdb", embedder=None, folder=None, count=3):
    guard = Guard(catalog_of(ORDERS, dialect=dialect))
    return similar(question, own, guard, embedder or NoEmbedder(), Cache(folder), count)


def saved(question, sql="select sum(amount) from {{ ref('orders') }}", origin="project"):
    return Example(question, sql, origin)


def test_related_examples_of_the_project_lead_with_short_names():
    found = find("revenue by month", [saved("Staff on leave", "select 1"), saved("Total revenue")])
    assert [example.origin for example in found] == ["project"]
    assert found[0].sql == "select sum(amount) from orders"


def test_an_approved_answer_leads_and_is_shown_once():
    found = find("revenue", [saved("Total revenue"), saved("Total revenue", origin="approved")])
    assert [example.origin for example in found] == ["approved"]


@pytest.mark.parametrize(
    "sql", ["delete from orders", "select * from {{ ref('gone') }}", "select {{ my_macro() }}"]
)
def test_examples_that_the_guard_refuses_are_skipped(sql):
    assert find("revenue", [saved("revenue", sql)]) == ()


def test_the_model_is_started_only_to_choose_among_many():
    own = [
        saved(name, f"select {n}") for n, name in enumerate(["Staff", "Stock", "Revenue", "Tax"])
    ]
    embedder = WordEmbedder()
    find("turnover", own[:3], embedder=embedder)
    assert not embedder.texts
    assert find("turnover", own, embedder=embedder)[0].question == "Revenue"


def test_a_model_is_an_example_only_if_the_tables_that_it_reads_are_shown():
    code = "-- Ask Ann\nselect id, sum(amount) as revenue from {{ ref('orders') }} group by 1"
    mart = table("revenue", "id revenue", parents=("orders",), code=code)
    guard = Guard(catalog_of(ORDERS, mart))
    [found] = from_models("revenue by month", [ORDERS], guard)
    assert found.sql == "select id, sum(amount) as revenue from orders group by 1"
    assert not list(from_models("revenue by month", [mart], guard))
    assert not list(from_models("staff on leave", [ORDERS], guard))


def test_an_example_holds_no_personal_literal():
    catalog = catalog_of(table("users", "id email status", relation=ORDERS.relation))
    sql = "select id from users where email = 'ann@example.com' and status = 'active'"
    privacy = Privacy(catalog, Settings(), Cache(None))
    masked = without_personal_values(saved("Users", sql), Guard(catalog), privacy).sql
    assert "ann@" not in masked and "'active'" in masked
