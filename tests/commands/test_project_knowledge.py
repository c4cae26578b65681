"""Snapshots, function nodes and the warehouse's comments, in a project that real dbt builds."""

import json
import shutil
from importlib.metadata import version

import pytest
from packaging.version import Version

from tests.support.command import Command
from tests.support.engines import duckdb_target
from tests.support.shop import build_once, dbt

GROSS = "select id, {{ function('with_tax') }}(amount) as gross from {{ ref('orders') }}\n"
FILES = {
    "dbt_project.yml": "name: p\nprofile: p\n",
    "seeds/orders.csv": "id,status,amount\n1,paid,10\n2,paid,15\n3,open,20\n",
    "snapshots/history.yml": """snapshots:
  - name: order_history
    relation: ref('orders')
    config:
      unique_key: id
      strategy: check
      check_cols: all
      dbt_valid_to_current: "timestamp '9999-12-31'"
      snapshot_meta_column_names: {dbt_valid_to: ended_at}
""",
    "functions/with_tax.sql": "x * 1.25",
    "functions/functions.yml": """functions:
  - name: with_tax
    description: Adds sales tax.
    arguments: [{name: x, data_type: double}]
    returns: {data_type: double}
""",
    "macros/functions.sql": "{% macro duckdb__scalar_function_sql(r) %}create or replace macro "
    "{{ r.render() }}(x) as {{ model.compiled_code }}{% endmacro %}",
    "models/gross.sql": GROSS,
    "macros/halve.sql": "{% macro half_price(x, parts=2) %}{{ x }} / {{ parts }}{% endmacro %}",
    "models/sales.sql": "select id, status, {{ half_price('amount') }} as half, "
    "date '2024-01-01' as sold_on from {{ ref('orders') }}",
    "models/metricflow_time_spine.sql": "select date '2024-01-01' as date_day",
    "models/semantic.yml": """semantic_models:
  - name: sales
    model: ref('sales')
    description: Orders in the sale.
    defaults: {agg_time_dimension: sold_on}
    entities: [{name: sale, type: primary, expr: id, description: The till's number.}]
    dimensions:
      - {name: sold_on, type: time, type_params: {time_granularity: day}}
      - {name: stage, type: categorical, expr: status, description: Whether it is settled.}
    measures: [{name: takings, agg: sum, expr: half, description: Money taken.}]
metrics: [{name: takings, label: Takings, type: simple, type_params: {measure: takings}}]
saved_queries:
  - name: weekly_report
    description: For the board.
    query_params: {metrics: [takings], group_by: ["Dimension('sale__stage')"]}
""",
    "models/sources.yml": "sources: [{name: erp, schema: erp, tables: [{name: ledger}]}]",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if Version(version("dbt-adapters")) < Version("1.17"):
        pytest.skip("dbt-sqlite holds dbt-adapters at 1.16, which can't build a function")

    def build(root):
        project = Command(root, type("NoModel", (), {"url": ""}))
        for path, text in FILES.items():
            project.write(path, text)
        target = duckdb_target(root) | {"path": "shop.duckdb"}
        project.write("profiles.yml", json.dumps({"p": {"target": "t", "outputs": {"t": target}}}))
        dbt(root, "build")
        project.sql("update orders set status = 'paid' where id = 3")
        dbt(root, "snapshot")
        project.sql(
            """create schema erp; create table erp.ledger as select 1 id, 250 amt;
            comment on table erp.ledger is 'Reversals are left out';
            comment on column erp.ledger.amt is 'In cents'"""
        )

    return build_once(tmp_path_factory, "knowledge", build)


@pytest.fixture
def ssev(built, tmp_path, llm):
    return Command(shutil.copytree(built, tmp_path / "p"), llm)


def test_the_prompt_gives_the_filter_for_a_snapshots_current_rows(ssev):
    prompt = ssev("context", "Total amount of current orders in order_history").stdout
    assert "one row for each version of id" in prompt
    current = prompt.partition("Current rows: ")[2].splitlines()[0]
    assert ssev.sql("select sum(amount) from order_history") == [[65]]
    assert ssev.sql(f"select sum(amount) from order_history {current}") == [[45]]


def test_the_warehouses_comments_are_shown(ssev):
    prompt = ssev("context", "total amount in ledger").stdout
    assert "-- Reversals are left out\nCREATE TABLE ledger" in prompt
    assert "amt INTEGER -- In cents" in prompt


def test_semantic_docs_macros_and_saved_queries_reach_the_prompt(ssev):
    prompt = ssev("context", "the board report at half price").stdout
    for fact in (
        "-- Orders in the sale.",
        "-- sale: The till's number",
        "-- stage: Whether it is settled",
        "-- Its sum is takings: Money taken; = orders.amount / 2",
        "- half_price(x) is x / 2",
    ):
        assert fact in prompt
    example = prompt.partition("weekly report: For the board.\n```sql")[2].partition("```")[0]
    assert dict(ssev.sql(example)) == {"paid": 22.5}


def test_a_function_is_offered_and_written_as_a_dependency(ssev, llm):
    llm.reply("select sum(with_tax(amount)) as total from orders")
    answer = ssev.ask("Total amount with sales tax?", "--name=total", "--as=model")
    assert float(answer["rows"][0][0]) == 56.25
    assert "with_tax(x double) returns double: Adds sales tax." in ssev.prompts[0]
    [written] = ssev.root.glob("models/**/total.sql")
    assert "{{ function('with_tax') }}(" in written.read_text()
    assert [file["status"] for file in ssev.json("check")["files"]] == ["passed"]


def test_fix_takes_no_function_for_a_fault_and_keeps_it_in_a_repair(ssev, llm):
    llm.reply("select id, amount as gross from orders")
    assert ssev.json("fix", "models/gross.sql")["status"] == "fine"
    assert not llm.requests

    ssev.write("models/gross.sql", GROSS.replace("(amount)", "(price)"))
    llm.reply("select id, with_tax(amount) as gross from orders")
    assert ssev.json("fix", "models/gross.sql", "--write")["status"] == "fixed"
    assert ssev.read("models/gross.sql") == GROSS
