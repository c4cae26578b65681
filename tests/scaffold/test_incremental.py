"""An incremental model equals its full refresh after new, late and changed rows, or is refused."""

import json
from contextlib import closing
from dataclasses import replace

import duckdb
import pytest

from ssev_dbt.generate.build_requests import with_requests
from ssev_dbt.generate.request import WriteOptions
from ssev_dbt.sql import dialects
from tests.support.command import Command
from tests.support.engines import fresh_target, postgres_connection
from tests.support.shop import build_once, dbt, private_copy

LOAD = """
create table orders (id int, customer_id int, status text, amount int,
    ordered_at timestamp, updated_at timestamp);
insert into orders values
    (1, 1, 'paid', 10, '2024-01-05', '2024-01-05'), (2, 1, 'paid', 15, '2024-01-20', '2024-01-20'),
    (3, 2, 'open', 20, '2024-01-20', '2024-01-20'), (4, 2, null, 5, '2024-02-27', '2024-02-27'),
    (5, 3, 'paid', 7, '2024-02-29', '2024-02-29'), (6, 3, null, 9, '2024-03-01', '2024-03-01'),
    (7, 2, 'paid', 3, null, '2024-03-01'), (8, 1, 'paid', 4, '2099-01-01', '2024-03-01'),
    (9, 1, 'paid', 6, '2024-02-10', '2024-02-10'), (20, 3, 'open', 1, '2024-01-09', '2024-01-09');
create table customers (id int, country text, updated_at timestamp);
insert into customers values (1, 'DE', '2024-01-01'), (2, 'FR', '2024-01-01'),
    (3, null, '2024-01-01');
create table items (id int, order_id int, quantity int, updated_at timestamp);
insert into items values (1, 1, 2, '2024-01-05'), (2, 2, 1, '2024-01-20'), (3, 2, 4, '2024-01-20');
create table visits (id int, page text, visited_at timestamp);
insert into visits values (1, 'a', '2024-02-01'), (2, 'b', '2024-02-28'), (3, 'a', '2024-03-01');
create table plans (id int, tier text);
insert into plans values (1, 'free'), (2, 'pro'), (3, 'pro');
"""
CHANGES = """
insert into orders values (10, 1, 'paid', 50, '2024-03-02', '2024-03-02'),
    (11, 2, null, 60, '2024-02-29', '2024-02-29'), (12, 2, 'paid', 70, '2024-01-20', '2024-03-02');
update orders set status = 'refunded', updated_at = '2024-03-02' where id = 1;
update orders set amount = 99, status = 'paid', updated_at = '2024-03-02' where id = 3;
update customers set country = 'IT', updated_at = '2024-03-02' where id = 1;
insert into items values (4, 20, 8, '2024-03-02');
insert into visits values (4, 'a', '2024-03-02'), (5, 'b', '2024-02-28');
update visits set page = 'c' where id = 3;
"""
DAY = "cast(ordered_at as date) as order_date"
SAFE = {
    "every_order": "select id, status, amount from orders order by id",
    "paid_orders": "select id, amount, ordered_at from orders where status = 'paid'",
    "daily": f"select {DAY}, status, sum(amount) as total from orders group by 1, 2",
    "daily_paid": f"select {DAY}, count(*) as n from orders where status = 'paid' group by 1",
    "monthly": "select date_trunc('month', visited_at) as month_start, count(*) as n "
    "from visits group by 1",
    "by_country": f"select {DAY}, c.country, sum(o.amount) as total "
    "from orders o left join customers c on c.id = o.customer_id group by 1, 2",
    "quantities": "select o.id, sum(i.quantity) as quantity "
    "from orders o left join items i on i.order_id = o.id group by 1",
    "every_visit": "select id, page, visited_at from visits",
    "pages_by_day": "select distinct page, cast(visited_at as date) as visited_on from visits",
    "visits_by_day": "select cast(visited_at as date) as visited_on, count(*) as n "
    "from visits group by 1",
    "daily_labelled": f"select {DAY}, coalesce(status, 'none') as label, sum(amount) as total "
    "from orders group by 1, 2",
}


def execute(target, script):
    if target["type"] == "duckdb":
        with duckdb.connect(target["path"]) as database:
            return database.execute(script).fetchall()
    with closing(postgres_connection(target)) as connection, connection.cursor() as cursor:
        cursor.execute(
            "create schema if not exists {0}; set search_path = {0}".format(target["schema"])
        )
        cursor.execute(script)
        return cursor.fetchall() if cursor.description else []


def project(folder, llm, target):
    ssev = Command(folder, llm)
    ssev.write("dbt_project.yml", "name: p\nprofile: p\n")
    ssev.write("profiles.yml", json.dumps({"p": {"target": "t", "outputs": {"t": target}}}))
    tables = [{"name": name} for name in ("orders", "customers", "items", "visits", "plans")]
    sources = [{"name": "app", "schema": target.get("schema", "main"), "tables": tables}]
    ssev.write("models/sources.yml", json.dumps({"sources": sources}))
    execute(target, LOAD)
    return ssev


def offer_strategies(monkeypatch, dialect, *strategies):
    """So that DuckDB and Postgres get the model that another engine would."""
    changed = replace(dialects.traits(dialect), incremental_strategies=strategies)
    monkeypatch.setitem(dialects._TRAITS, dialect, changed)


@pytest.mark.parametrize("strategy", ["delete+insert", "merge"])
@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_it_equals_a_full_refresh_after_new_late_and_changed_rows(
    engine, strategy, request, tmp_path, llm, monkeypatch
):
    if strategy == "merge":
        offer_strategies(monkeypatch, engine, "merge", "delete+insert")
    target = fresh_target(engine, request, tmp_path)
    ssev, texts = project(tmp_path, llm, target), {}
    with ssev.api(models=["m"], effort="single") as api:
        for name, sql in SAFE.items():  # a dry run spares a parse after each
            llm.reply(sql)
            answer = api.generate("figures", materialized="incremental", dry_run=True)
            assert "gave the rows of a full refresh" in answer.hints[-1]
            texts[name] = answer.dbt_sql
    for name, text in texts.items():
        may_be_null = name in ("daily", "by_country", "pages_by_day")  # a part of its key
        used = "delete+insert" if may_be_null else strategy
        assert "unique_key=" in text and f"incremental_strategy='{used}'" in text
        ssev.write(f"models/{name}.sql", text)
    assert "unique_key=['order_date', 'label']" in texts["daily_labelled"]

    def rows():
        return {name: sorted(execute(target, f"select * from {name}"), key=repr) for name in SAFE}

    dbt(tmp_path, "run")
    before = rows()
    execute(target, CHANGES)
    dbt(tmp_path, "run")
    incremental = rows()
    assert all(incremental[name] != before[name] for name in SAFE)
    # No run sees a change that leaves updated_at alone, so old rows are indeed not read again.
    execute(target, "update orders set amount = 0 where id = 2")
    dbt(tmp_path, "run", "--select", "every_order")
    assert rows() == incremental
    execute(target, "update orders set amount = 15 where id = 2")
    dbt(tmp_path, "run", "--full-refresh")
    assert rows() == incremental


@pytest.fixture(scope="session")
def parsed(tmp_path_factory):
    def build(folder):
        folder.mkdir()
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            model = type("Unused", (), {"url": ""})
            project(folder, model, {"type": "duckdb", "path": "shop.duckdb"})
        dbt(folder, "parse")

    return build_once(tmp_path_factory, "incremental_sources", build)


@pytest.fixture
def app(parsed, tmp_path, llm):
    return Command(private_copy(parsed, tmp_path / "app"), llm)


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("select id, tier from plans", "no date or time"),
        (
            "select status, sum(amount) as total from orders group by 1",
            "may move to another status",
        ),
        ("select id, sum(amount) over (order by id) as so_far from orders", "window"),
        ("select id, amount from orders order by amount desc limit 3", "limit"),
        ("select id from orders where ordered_at < current_date", "clock"),
        ("select id from orders where amount > (select avg(amount) from orders)", "subquery"),
        ("select distinct status from orders", "may move to another status"),
        ("select sum(amount) as total from orders", "no columns identify"),
        (
            "select o.id, p.tier from orders o left join plans p on p.id = o.customer_id",
            "plans has no column such as updated_at",
        ),
    ],
)
def test_with_no_safe_form_it_says_why_and_writes_nothing(app, sql, reason):
    app.llm.reply(sql)
    before = app.files()
    said = app("generate", "figures", "--materialized=incremental", code=2).output
    assert reason in " ".join(said.split())
    assert app.files() == before


def test_an_engine_that_can_only_merge_refuses_a_key_with_a_null_part(app, monkeypatch):
    offer_strategies(monkeypatch, "duckdb", "merge")
    app.llm.reply(SAFE["daily"])
    said = app("generate", "figures", "--materialized=incremental", code=2).output
    assert "status may be NULL" in " ".join(said.split())


def test_the_proof_catches_an_increment_that_loses_rows(app, monkeypatch):
    from ssev_dbt.scaffold.incremental import _Increment

    monkeypatch.setattr(
        _Increment, "cutoff", lambda _, this: f"(select max(visited_at) from {this})"
    )
    app.sql("insert into visits values (9, 'a', '2024-02-27'), (8, 'a', '2024-03-02')")
    app.llm.reply(SAFE["every_visit"])
    said = app("generate", "figures", "--materialized=incremental", code=2).output
    assert "is not a full refresh" in " ".join(said.split())


def test_words_ask_for_it_and_what_is_written_builds_checks_and_is_not_replaced(app):
    app.llm.reply(SAFE["daily"])
    question = "An incremental mart of daily totals, with a look-back of 7 days and a unit test"
    made = app.json("scaffold", question, "--name=daily")
    assert "not incremental" not in " ".join(made["warnings"])
    assert "- 7" in app.read("models/marts/daily.sql")
    dbt(app.root, "run")
    assert "test_daily" in dbt(app.root, "build").stdout
    app("check")
    said = app("generate", "x", "--as=model", "--name=daily", "--force", code=2).output
    assert "is an incremental model" in " ".join(said.split())


@pytest.mark.parametrize(
    ("question", "materialized"),
    [
        ("Each visit with its page, incrementally", "incremental"),
        ("Visits by day. Load it incrementally.", "incremental"),
        ("Which pages grew incrementally?", None),
    ],
)
def test_incrementally_asks_for_a_model_only_where_it_says_how_to_build(question, materialized):
    assert with_requests(WriteOptions(), question).materialized == materialized


def test_a_view_can_become_a_table(app):
    app.llm.reply(SAFE["every_visit"])
    [path, _] = app.ask("visits, materialized as a view", "--name=seen")["files"]
    assert app.read(path).startswith("{{ config(materialized='view') }}\n")
    app.ask("visits", "--materialized=table", "--name=seen", "--force")
    assert app.read(path).startswith("{{ config(materialized='table') }}\n\nwith")
    app("generate", "visits", "--as=analysis", "--materialized=table", code=2)


def test_its_unit_test_passes_on_postgres(request, tmp_path, llm):
    ssev = project(tmp_path, llm, fresh_target("postgres", request, tmp_path))
    llm.reply(SAFE["by_country"].replace("sum(o.amount) as total", "avg(o.amount) / 7 as mean"))
    assert len(ssev.ask("figures", "--materialized=incremental", "--unit-test")["files"]) == 3
    dbt(tmp_path, "run")
    assert "PASS=1 " in dbt(tmp_path, "test", "--select", "test_type:unit").stdout
