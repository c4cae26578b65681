import sqlite3

import duckdb
import pytest
import sqlglot

from ssev_dbt.context import examples
from ssev_dbt.context.examples import similar
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Example, Relation
from ssev_dbt.sql.guard import Guard
from tests.support.retrieval import NoEmbedder, WordEmbedder, catalog_of, table

ORDERS = table(
    "orders", "id amount", refs=(("ref", "orders"),), relation=Relation("db", "s", "o", "db.s.o")
)
BIRDS = """
create table sites (site_id int, site_name text, habitat text, region text);
create table observers (observer_id int, observer_name text, joined_on date, mentor_id int);
create table species (species_id int, common_name text, family text, wingspan_cm int);
create table surveys (
  survey_id int, site_id int, observer_id int, surveyed_on date, minutes int, weather text);
create table sightings (sighting_id int, survey_id int, species_id int, birds int);
create table nests (nest_id int, site_id int, species_id int, eggs int, fledged int);
"""


def find(question, own=(), dialect="duckdb", embedder=None, folder=None, count=3):
    guard = Guard(catalog_of(ORDERS, dialect=dialect))
    return similar(question, own, guard, embedder or NoEmbedder(), Cache(folder), count)


def saved(question, sql="select sum(amount) from {{ ref('orders') }}", origin="project"):
    return Example(question, sql, origin)


def test_every_built_in_example_runs():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(BIRDS)
        found = find("anything", count=99)
        assert len(found) >= 20
        assert all(database.execute(example.sql).description for example in found)


def test_built_in_examples_run_on_sqlite_or_are_left_out():
    database = sqlite3.connect(":memory:")
    database.executescript(BIRDS)
    found = find("anything", dialect="sqlite", count=99)
    assert len(found) >= 18
    assert all(database.execute(example.sql).description for example in found)
    database.close()


@pytest.mark.parametrize("dialect", ["postgres", "snowflake", "bigquery", ""])
def test_built_in_examples_port(dialect):
    found = find("anything", dialect=dialect, count=99)
    assert len(found) == len(find("anything", count=99))
    assert all(sqlglot.parse_one(example.sql, dialect).selects for example in found)


@pytest.mark.parametrize(
    ("question", "shape"),
    [
        ("Which customers have never ordered?", "not exists"),
        ("Top 3 products", "limit 5"),
        ("Cumulative revenue", "over (order by"),
        ("Signups in the past 7 days", "current_date"),
        ("What share of orders are returned?", "nullif"),
    ],
)
def test_built_in_examples_match_the_shape_of_the_question(question, shape):
    assert shape in find(question)[0].sql.lower()


def test_ports_are_cached_by_dialect(tmp_path, monkeypatch):
    find("monthly trend", folder=tmp_path)
    ported = find("monthly trend", dialect="bigquery", folder=tmp_path)
    assert "'month'" not in ported[0].sql.lower()
    monkeypatch.setattr(examples, "port", None)
    assert find("monthly trend", dialect="bigquery", folder=tmp_path) == ported


def test_related_examples_of_the_project_lead_with_short_names():
    found = find("revenue by month", [saved("Staff on leave", "select 1"), saved("Total revenue")])
    assert [example.origin for example in found] == ["project", "built-in", "built-in"]
    assert found[0].sql == "select sum(amount) from orders"


def test_an_approved_answer_leads_and_is_shown_once():
    found = find("revenue", [saved("Total revenue"), saved("Total revenue", origin="approved")])
    assert [example.origin for example in found] == ["approved", "built-in", "built-in"]


@pytest.mark.parametrize(
    "sql", ["delete from orders", "select * from {{ ref('gone') }}", "select {{ my_macro() }}"]
)
def test_examples_that_the_guard_refuses_are_skipped(sql):
    assert {example.origin for example in find("revenue", [saved("revenue", sql)])} == {"built-in"}


def test_the_model_is_started_only_to_choose_among_many():
    own = [
        saved(name, f"select {n}") for n, name in enumerate(["Staff", "Stock", "Revenue", "Tax"])
    ]
    embedder = WordEmbedder()
    find("turnover", own[:3], embedder=embedder)
    assert not embedder.loaded
    assert find("turnover", own, embedder=embedder)[0].question == "Revenue"
