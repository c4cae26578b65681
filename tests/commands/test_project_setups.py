"""Projects that override ref(), that rest on hooks, or that have no database file."""

import json

import pytest

from ssev_dbt.sql.hooks import may_define
from tests.support.command import Command
from tests.support.engines import duckdb_target

TOTAL = "select sum(amount) as total from orders"


def small_project(root, llm, target, settings=""):
    ssev = Command(root, llm)
    ssev.write("dbt_project.yml", f"name: p\nprofile: p\n{settings}")
    ssev.write("profiles.yml", json.dumps({"p": {"target": "t", "outputs": {"t": target}}}))
    ssev.write("seeds/customers.csv", "id,name\n1,Ash\n2,Birch\n3,Cedar\n")
    ssev.write("seeds/orders.csv", "id,amount\n1,10\n2,15\n3,20\n")
    return ssev


def seeded(root, llm, settings=""):
    target = duckdb_target(root) | {"path": str(root / "shop.duckdb")}
    ssev = small_project(root, llm, target, settings)
    for seed in ("customers", "orders"):
        ssev.sql(f"create table {seed} as from '{root}/seeds/{seed}.csv'")
    return ssev


def test_an_overridden_ref_is_followed_or_else_doubted(tmp_path, llm):
    ssev = seeded(tmp_path, llm)
    ssev.sql("create schema prod; create table prod.orders as select 4500 as amount")
    ssev.write(
        "macros/ref.sql",
        """{% macro ref(name) %}{% set table = builtins.ref(name) %}
        {% if name == 'orders' %}{{ return(table.replace_path(schema='prod')) }}{% endif %}
        {{ return('(select * from ' ~ table ~ ' limit 1)') }}{% endmacro %}""",
    )
    llm.reply(TOTAL)
    answer = ssev.ask("Total amount?", "--name=total")
    assert (answer["rows"], answer["confidence"], answer["warnings"]) == ([[4500]], "high", [])
    assert "{{ ref('orders') }}" in ssev.read("analyses/total.sql")

    llm.reply("select count(*) as customer_count from customers")
    answer = ssev.ask("How many customers?", "--name=counted")
    assert answer["confidence"] == "medium"
    assert "its own ref()" in answer["warnings"][0]
    statuses = {file["name"]: file["status"] for file in ssev.json("check")["files"]}
    assert statuses == {"total": "passed", "counted": "skipped"}

    ssev.write("analyses/built.sql", "select amount from main.orders")
    assert "own ref()" in ssev.json("fix", "analyses/built.sql", code=1)["reason"]


def test_fix_leaves_sql_that_may_rest_on_a_hook_or_header(tmp_path, llm):
    temp = "create or replace temp table customer as select 1 as id"
    settings = {
        "on-run-start": ["{{ make_rates() }}"],
        "models": {"p": {"folder": {"+pre-hook": temp}}},
    }
    ssev = seeded(tmp_path, llm, "".join(f"{k}: {json.dumps(v)}\n" for k, v in settings.items()))
    ssev.write(
        "macros/m.sql",
        """{% macro make_rates() %}create or replace macro rated(x) as x * 2{% endmacro %}
        {% macro taxed() %}{{ config(sql_header='create macro tax(x) as x') }}{% endmacro %}""",
    )
    in_yaml = {"models": [{"name": "in_yaml", "config": {"pre_hook": temp}}]}
    ssev.write("models/schema.yml", json.dumps(in_yaml))
    header = "{% call set_sql_header(config) %}create temp macro tax(x) as x * 1.25;{% endcall %}"
    models = {
        "in_file": (f"{{{{ config(pre_hook='{temp}') }}}} select id from customer", "pre-hook"),
        "in_yaml": ("select id from customer", "pre-hook"),
        "folder/in_project": ("select id from customer", "pre-hook"),
        "header": (header + "select tax(amount) as gross from {{ ref('orders') }}", "sql_header"),
        "in_macro": ("{{ taxed() }} select tax(amount) from {{ ref('orders') }}", "sql_header"),
        "at_start": ("select rated(amount) as gross from {{ ref('orders') }}", "rated"),
    }
    for name, (code, _) in models.items():
        ssev.write(f"models/{name}.sql", code)
    inert = "{{ config(pre_hook='analyze {{ this }}') }} select amuont from {{ ref('orders') }}"
    ssev.write("models/inert.sql", inert)
    llm.reply("select amount from orders")
    for name, (code, cause) in models.items():
        report = ssev.json("fix", f"models/{name}.sql", "--write", code=1)
        assert cause in report["reason"]
        assert ssev.read(f"models/{name}.sql") == code
    assert not llm.requests
    assert ssev.json("fix", "models/inert.sql")["status"] == "fixed"


@pytest.mark.parametrize(
    ("hook", "defines"),
    [
        ("grant select on {{ this }} to bi; analyze {{ this }};", False),
        ("{% if is_incremental() %} delete from {{ this }} {% endif %}", False),
        ("", False),
        ("-- tidy\ndelete from a; set search_path = other", True),
        ("{{ prepare() }}", True),
        ("attach 'other.duckdb'", True),
    ],
)
def test_which_hooks_may_define_something(hook, defines):
    assert may_define(hook) == defines


def test_a_database_in_memory_is_named_as_the_cause(tmp_path, llm):
    target = duckdb_target(tmp_path)
    del target["path"]
    ssev = small_project(tmp_path, llm, target)
    for command in (("generate", "Total amount?"), ("doctor",)):
        said = " ".join(ssev(*command, code=2).output.split())
        assert "is in memory" in said
        assert "path: dev.duckdb" in said
        assert "Run `dbt build`" not in said
