"""Scaffolding where names are awkward: mixed case, reserved words and nested fields."""

import json

import pytest

from tests.scaffold.test_models import columns_of, kinds
from tests.support.command import Command
from tests.support.engines import fresh_target
from tests.support.shop import dbt

LOAD = """{% macro load() %}
{% do run_query("create schema if not exists " ~ target.schema) %}
{% set sales = target.schema ~ ".sales" %}
{% do run_query("create table " ~ sales ~ ' ("OrderID" int, "ORDER" text, amount int)') %}
{% do run_query("insert into " ~ sales ~ " values (1, 'a', 5), (1, 'b', 6), (2, 'a', 7)") %}
{% do run_query("commit") if target.type == "postgres" %}
{% endmacro %}"""


def project(folder, llm, target, columns):
    ssev = Command(folder, llm)
    ssev.write("dbt_project.yml", "name: p\nprofile: p\n")
    ssev.write("profiles.yml", json.dumps({"p": {"target": "t", "outputs": {"t": target}}}))
    tables = [{"name": "sales", "columns": columns}]
    sources = [{"name": "till", "schema": target["schema"], "tables": tables}]
    ssev.write("models/sources.yml", json.dumps({"sources": sources}))
    return ssev


@pytest.mark.parametrize("engine", ["postgres", "snowflake"])
def test_awkward_names_are_quoted_and_the_result_builds(engine, request, tmp_path, llm):
    target = fresh_target(engine, request, tmp_path)
    ssev = project(tmp_path, llm, target, [{"name": "amount", "description": "In euros."}])
    ssev.write("macros/load.sql", LOAD)
    dbt(tmp_path, "run-operation", "load")
    ssev("scaffold", "x", "--name=sales", code=2)  # it would be built over the source
    llm.reply('select "OrderID", count(*), max("ORDER"), sum(amount) from sales group by 1')
    made = ssev.json("scaffold", "sales by order")
    assert made["warnings"] == []

    staging = ssev.read("models/staging/till/stg_till__sales.sql")
    assert '"OrderID",\n    "ORDER",\n    amount\n' in staging
    assert list(columns_of(tmp_path, "stg_till__sales").values()) == [
        {
            "name": "OrderID",
            "quote": True,
            "description": "The identifier of the order, from sales.OrderID.",
        },
        {"name": "ORDER", "quote": True, "description": "Order, from sales.ORDER."},
        {"name": "amount", "description": "In euros."},
    ]
    mart = columns_of(tmp_path, "sales_by_order")
    assert list(mart) == ["OrderID", "row_count", "max_order", "total_amount"]
    assert kinds(mart["OrderID"]) == ["unique"]
    assert "PASS=4" in dbt(tmp_path, "build", "--warn-error").stdout


def test_nested_fields_keep_their_paths_and_arrays_their_type(tmp_path, llm):
    pytest.importorskip("dbt.adapters.bigquery")
    target = {"type": "bigquery", "method": "oauth-secrets", "token": "none", "project": "acme-1a"}
    target |= {"schema": "shop", "api_endpoint": llm.url}
    columns = [{"name": "tags", "data_type": "ARRAY<STRING>"}]
    for root in ("billing", "shipping"):
        columns += [
            {"name": root, "data_type": "STRUCT<city STRING>"},
            {"name": f"{root}.city", "description": f"The {root} city."},
        ]
    ssev = project(tmp_path, llm, target, columns)
    llm.reply(
        "select tag, s.billing.city, s.shipping.city, count(*) "
        "from `acme-1a.shop.sales` as s, unnest(s.tags) as tag group by 1, 2, 3"
    )
    made = ssev.json("scaffold", "tags by city", "--offline")
    assert [model["reads"] for model in made["models"]] == [["sales"], ["stg_till__sales"]]
    assert "    tags,\n    billing,\n    shipping\n" in made["models"][0]["dbt_sql"]
    assert len(set(made["models"][1]["columns"])) == 4
    staged = columns_of(tmp_path, "stg_till__sales")
    assert staged["tags"]["data_type"] == "ARRAY<STRING>"
    assert staged["shipping.city"] == {"name": "shipping.city", "description": "The shipping city."}
    assert staged["billing.city"]["description"] == "The billing city."
