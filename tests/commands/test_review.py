"""`review` on the shop, with real dbt and git. Each review starts dbt, so each test asks much."""

import json
import shutil
import subprocess

import pytest

from ssev_dbt.review.review import review_edits
from tests.support.shop import dbt

FAN_OUT = """{{ config(materialized='incremental') }}

select
    {{ dbt.date_trunc('month', 'orders.ordered_at') }} as month,
    sum(orders.order_total) as revenue
from {{ ref('orders') }} as orders
join {{ ref('order_items') }} as items on items.order_id = orders.order_id
{% if is_incremental() or flags.WHICH not in ('run', 'build') %} where no_such_column {% endif %}
group by 1
"""
TOTALS = "models/intermediate/int_order_totals.sql"


def git(root, *args):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *who, *args], cwd=root, check=True, capture_output=True)


def commit(ssev):
    ssev.write(".gitignore", "target\nlogs\n*.duckdb\n")
    for args in (("init", "-b", "main"), ("add", "-A"), ("commit", "-m", "Base")):
        git(ssev.root, *args)


def edit(ssev, path, old, new):
    assert old in ssev.read(path)
    ssev.write(path, ssev.read(path).replace(old, new))


def by_name(report):
    return {model["name"]: model for model in report["models"]}


def every_file(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_any_model_is_reviewed_as_dbt_would_build_it(ssev):
    ssev.write("models/revenue.sql", FAN_OUT)
    ssev.write("models/lines.sql", "select order_id from {{ ref('order_items') }}")
    ssev.write("models/on_unbuilt.sql", "select count(*) as n from {{ ref('lines') }}")
    ssev.write(
        "models/looks.sql",
        "select 1 as n{% for c in adapter.get_columns_in_relation(ref('lines')) %}, 2{% endfor %}",
    )
    ssev.write("models/typo.sql", "select\n  order_id,\n  nope\nfrom {{ ref('orders') }}")
    ssev.write("models/lost.sql", "select * from {{ ref('gone') }}")
    ssev.write("models/scores.py", "def model(dbt, session):\n    return dbt.ref('orders')\n")
    ssev.write(
        "models/more.yml",
        "models: [{name: lines, columns: [{name: order_id, data_tests: [unique]}]}]",
    )
    models = by_name(ssev.json("review", code=1))

    found = {
        name: [(it["kind"], it["line"]) for it in model["findings"] if it["level"] == "error"]
        for name, model in models.items()
    }
    assert {name: errors for name, errors in found.items() if errors} == {
        "revenue": [("fan_out", 5)],
        "lines": [("grain", 1)],
        "typo": [("run", 3)],
        "lost": [("compile", 1)],
    }
    gaps = {name: m["status"] for name, m in models.items() if m["status"] != "reviewed"}
    assert gaps == {"scores": "skipped", "looks": "partly"}
    assert models["completed_orders_by_channel"]["diff"] is None


def test_names_paths_and_selectors(ssev):
    report = ssev.json("review", "customers", "models/marts/orders.sql", "stg_products+")
    assert {"customers", "orders", "stg_products", "products"} <= by_name(report).keys()
    assert "stg_orders" not in by_name(report)
    assert "Did you mean orders?" in ssev("review", "ordrs", code=2).output


def test_a_change_is_followed_downstream_and_nothing_is_touched(ssev):
    ssev.write("macros/scale.sql", "{% macro scale() %}1{% endmacro %}")
    edit(ssev, TOTALS, "unit_price)", "unit_price) * {{ scale() }}")
    ssev.write(
        "models/stamp.sql", "select '{{ run_started_at }}' as at_, '{{ invocation_id }}' as id"
    )
    ssev.write("analyses/total.sql", "select sum(order_total) as total from {{ ref('orders') }}")
    ssev.write("analyses/cities.sql", "select city from {{ ref('customers') }}")
    ssev.write("tests/small.sql", "select 1 from {{ ref('orders') }} where order_total > 100000")
    ssev.write(
        "models/exposures.yml",
        "exposures: [{name: board, type: dashboard, owner: {name: BI}, "
        "depends_on: [ref('orders')]}]",
    )
    commit(ssev)
    edit(ssev, "macros/scale.sql", "%}1{%", "%}1000{%")
    edit(ssev, "models/marts/products.sql", "select", "-- Only a comment\nselect")
    edit(ssev, "models/marts/customers.sql", "    city,\n", "")
    edit(ssev, "models/marts/customers.sql", "email,", "upper(email) as email,")
    before = every_file(ssev.root)
    report = ssev("review", "--base", "main", "--json", code=1).stdout
    assert every_file(ssev.root) == before

    assert "@" not in report
    models = by_name(json.loads(report))
    assert models.keys() == {
        "int_order_totals",
        "orders",
        "total",
        "products",
        "customers",
        "cities",
    }
    assert not models["products"]["diff"]["changed"]
    assert models["customers"]["diff"]["columns_removed"] == ["city"]
    assert models["customers"]["downstream"] == [
        {"kind": "analysis", "name": "cities", "effect": "breaks"}
    ]
    old, new = models["total"]["diff"]["totals"]["total"]
    assert new == pytest.approx(old * 1000)
    assert {tuple(it.values()) for it in models["int_order_totals"]["downstream"]} == {
        ("model", "orders", "moves"),
        ("analysis", "total", "moves"),
        ("test", "small", "breaks"),
        ("exposure", "board", "moves"),
    }


def test_a_manifest_is_a_base_too(ssev, tmp_path):
    ssev.write(
        "models/few.sql",
        "select * from {{ ref('stg_products') }} where product_id <= {{ var('most') }}",
    )
    ssev.write("dbt_project.yml", ssev.read("dbt_project.yml") + "vars: {most: 3}\n")
    dbt(ssev.root, "run", "--select", "few")
    shutil.copy(ssev.root / "target/manifest.json", tmp_path)
    edit(ssev, "dbt_project.yml", "most: 3", "most: 5")
    edit(ssev, TOTALS, "unit_price)", "unit_price) * 10")
    ssev.write("models/fresh.sql", "select order_id from {{ ref('orders') }}")
    (ssev.root / "analyses/completed_orders_by_channel.sql").unlink()
    shown = ssev("review", "--state", tmp_path, "--fail-on", "change", code=1).output
    assert "(+900.0%)" in shown
    assert "3 -> 5 rows: 2 added" in shown
    assert "models/fresh.sql  added" in shown
    assert "completed_orders_by_channel.sql  removed" in shown


def test_text_that_is_not_written_yet(ssev):
    text = ssev.read("models/staging/stg_orders.sql") + "where status <> 'pending'\n"
    with ssev.api() as api:
        review = review_edits(api._workspace, {ssev.root / "models/staging/stg_orders.sql": text})
    [[pending]] = ssev.sql("select count(*) from orders where status = 'pending'")
    assert [(m.name, m.diff.rows_removed) for m in review.models[:2]] == [
        ("stg_orders", pending),
        ("orders", pending),
    ]


def test_a_change_that_leaves_no_rows_is_a_finding(ssev):
    text = ssev.read("models/marts/products.sql") + "where product_id < 0\n"
    with ssev.api() as api:
        review = review_edits(api._workspace, {ssev.root / "models/marts/products.sql": text})
    assert ("emptied", "doubt") in [(it.kind, it.level) for it in review.models[0].findings]


SEMANTIC = """
semantic_models:
  - name: sales
    model: ref('sales')
    defaults: {agg_time_dimension: ordered_at}
    entities: [{name: sale, type: primary, expr: order_id}]
    dimensions:
      - {name: ordered_at, type: time, type_params: {time_granularity: day}}
      - {name: is_online, type: categorical, expr: "channel <> 'store'"}
    measures: [{name: takings, agg: sum, expr: order_total}]
metrics: [{name: takings, label: Takings, type: simple, type_params: {measure: takings}}]
"""


def test_a_change_is_held_to_untested_keys_and_to_semantic_models(ssev):
    orders = "{{ ref('orders') }}"
    items = " join {{ ref('order_items') }} using (order_id)"
    sales = f"select order_id, ordered_at, order_total, channel, status from {orders}"
    ids, buyers = (f"select {name} from {orders}" for name in ("order_id", "customer_id"))
    ssev.write("models/metricflow_time_spine.sql", "select date '2026-01-01' as date_day")
    ssev.write("models/semantic.yml", SEMANTIC)
    ssev.write("models/sale_ids.sql", "select order_id from {{ ref('sales') }}")
    changes = {
        "sales": (sales, sales.replace(", channel, status", "") + items),
        "ids": (ids, ids + items),
        "more_ids": (f"{ids} where status = 'completed'", ids),
        "buyers": (buyers, buyers + items),  # customer_id never was unique
    }
    for name, (before, _) in changes.items():
        ssev.write(f"models/{name}.sql", before)
    with ssev.api() as api:
        files = {ssev.root / f"models/{name}.sql": sql for name, (_, sql) in changes.items()}
        models = {model.name: model for model in review_edits(api._workspace, files).models}

    own = ("grain", "lost_key", "semantic_model")
    assert {
        name: [(it.kind, it.level, it.subject) for it in model.findings if it.kind in own]
        for name, model in models.items()
    } == {
        "sales": [("semantic_model", "error", "channel"), ("lost_key", "error", "order_id")],
        "ids": [("lost_key", "doubt", "order_id")],
        "more_ids": [],
        "buyers": [],
        "sale_ids": [],
    }
    assert "the dimension is_online" in models["sales"].findings[0].message
    assert models["sales"].diff.key == ("order_id",)


def test_a_base_that_cannot_be_used_says_why(ssev, tmp_path):
    assert "needs a git repository" in ssev("review", "--base", "main", code=2).output
    ssev.write("models/lost.sql", "select * from {{ ref('gone') }}")
    commit(ssev)
    assert "does not know the ref mian" in ssev("review", "--base", "mian", code=2).output
    assert "No model differs from main." in ssev("review", "--base", "main").output
    (ssev.root / "models/lost.sql").unlink()
    assert "The base, main, does not parse" in ssev("review", "--base", "main", code=2).output

    git(ssev.root, "checkout", "-b", "feature")
    git(ssev.root, "commit", "-am", "Drop it")
    git(tmp_path, "clone", "--depth", "1", ssev.root.as_uri(), "clone")
    shallow = ssev("review", "--base", "origin/main", "--project-dir", tmp_path / "clone", code=2)
    assert "git fetch --unshallow" in shallow.output
