"""`generate --as model`: the text, the docs and the tests that it writes, judged by real dbt."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.command import Command, fenced
from tests.support.shop import build_once, dbt, private_copy

REPOSITORY = Path(__file__).parents[2]
HOSTILE = 'Área 売上 for "VIP": {{ name }} {% endraw %} {# */\nsecond line'
BY_STATUS = (
    "select status, channel, count(*), sum(order_total) as revenue from orders {} group by 1, 2"
)
QUERIES = {
    "grouped": BY_STATUS.format("where status <> 'pending'"),
    "joined": "-- kept\nselect * from orders o join customers c on o.customer_id = c.customer_id",
    "shadow": "WITH orders AS (SELECT order_id FROM stg_orders WHERE status = 'completed') "
    "SELECT dim_products.category, COUNT(DISTINCT orders.order_id) FROM orders "
    "JOIN order_items USING (order_id) JOIN dim_products USING (product_id) GROUP BY 1",
    "stacked": "select * from products union all select * from products",
    "made_up": "with counted as (select count(*) from payments) select * from counted",
    "ephemeral": "select order_id, order_total from int_order_totals where order_total > 100",
    "versioned": "select n from {{ ref('tiers') }} union all select n from tiers_v2",
    "literal": """select '{{ env_var("CANARY") }}' as "Odd Name", count(*) as "order" """
    "from orders where channel not like '{%}' -- {% if %}",
    "padded": "select c.customer_id, lower(c.email) as contact, c.city, o.order_id, o.status, "
    "case when o.order_total > 50 then 'yes' else 'no' end as is_large "
    "from customers c left join orders o on o.customer_id = c.customer_id",
    "recursive": "with recursive n(i) as (select 1 union all select i + 1 from n "
    "where i < (select count(*) from products)) select i from n",
}


def entry_of(root, name):
    files = (yaml.safe_load(path.read_bytes()) for path in root.glob("models/**/*.yml"))
    [entry] = (entry for file in files for entry in file.get("models", ()) if entry["name"] == name)
    return entry


def columns_of(root, name):
    return {column["name"]: column for column in entry_of(root, name)["columns"]}


def kinds(holder):
    return [next(iter(t)) if isinstance(t, dict) else t for t in holder.get("data_tests", ())]


@pytest.fixture(scope="module")
def packaged(shop, tmp_path_factory):
    """The shop, with the ssev package and a versioned model."""

    def build(folder):
        private_copy(shop, folder)
        shutil.copytree(REPOSITORY / "macros", folder / "dbt_packages/tests/macros")
        shutil.copy(REPOSITORY / "dbt_project.yml", folder / "dbt_packages/tests")
        versions = {"name": "tiers", "latest_version": 1, "versions": [{"v": 1}, {"v": 2}]}
        (folder / "models/tiers.yml").write_text(json.dumps({"models": [versions]}))
        for version in (1, 2):
            (folder / f"models/tiers_v{version}.sql").write_text(f"select {version} as n")
        dbt(folder, "run", "-s", "tiers")

    return build_once(tmp_path_factory, "packaged_shop", build)


def test_models_build_and_hold_the_rows_that_won(packaged, llm, tmp_path):
    ssev = Command(private_copy(packaged, tmp_path / "shop"), llm)
    answers, files = {}, {}
    for name, sql in QUERIES.items():
        llm.reply(fenced(sql))
        answers[name] = answer = ssev.ask(HOSTILE, "--as=model", f"--name={name}")
        assert answer["files"] == [f"models/marts/{name}.sql", f"models/marts/{name}.yml"]
        assert ssev.read(answer["files"][0]) == answer["dbt_sql"] + "\n"
        assert not [warning for warning in answer["warnings"] if "as it ran" in warning], name
        for path in answer["files"]:  # set aside, so that the next question needs no parse
            files[path] = ssev.read(path)
            (ssev.root / path).unlink()
    for path, text in files.items():
        ssev.write(path, text)

    built = dbt(ssev.root, "build", "--warn-error", "-s", *QUERIES)
    assert "eprecat" not in built.stdout
    nodes = json.loads(ssev.read("target/manifest.json"))["nodes"]
    for name, answer in answers.items():
        won = answer["readings"][0]["sql"]
        rows = ssev.sql(f'select * from "{name}"')
        assert sorted(map(repr, rows)) == sorted(map(repr, ssev.sql(won))), name
        names = [row[0] for row in ssev.sql(f'describe "{name}"')]
        evidence = nodes[f"model.shop.{name}"]["config"]["meta"]["ssev"]
        assert names == answer["columns"] == evidence["columns"], name
        assert nodes[f"model.shop.{name}"]["description"] == HOSTILE
    assert answers["grouped"]["columns"] == ["status", "channel", "row_count", "revenue"]
    assert answers["made_up"]["columns"] == ["count_star"]
    assert len(set(answers["joined"]["columns"])) == 12
    assert "*" not in answers["joined"]["dbt_sql"]
    assert answers["joined"]["dbt_sql"].startswith("-- kept\nwith orders as (\n    select\n")
    assert "ref('tiers', v=2)" in answers["versioned"]["dbt_sql"]

    grouped = columns_of(ssev.root, "grouped")
    assert kinds(entry_of(ssev.root, "grouped")) == ["ssev.not_empty", "ssev.grain"]
    assert [kinds(column) for column in grouped.values()] == [
        ["accepted_values"],
        ["accepted_values"],
        ["not_null"],
        ["ssev.totals_reconcile"],
    ]
    reconciles = grouped["revenue"]["data_tests"][0]["ssev.totals_reconcile"]["arguments"]
    assert reconciles["filter"] == "status <> 'pending'"

    padded = columns_of(ssev.root, "padded")
    assert padded["contact"] == {
        "name": "contact",
        "description": "Contact, computed from customers.email.",
        "config": {"meta": {"pii": True}},
    }
    assert padded["city"] == {"name": "city", "description": "Where the customer lives."}
    assert kinds(padded["customer_id"]) == ["not_null", "relationships"]
    assert kinds(padded["order_id"]) == ["relationships"]
    assert padded["is_large"]["data_tests"][1]["accepted_values"]["arguments"] == {
        "values": ["yes", "no"]
    }
    assert [column["quote"] for column in columns_of(ssev.root, "literal").values()] == [True] * 2


def test_only_tests_that_the_data_bears_out_are_written(ssev):
    ssev.sql("update orders set status = 'lost', customer_id = null where order_id = 1")
    ssev.sql("update orders set customer_id = 9999, order_id = 3 where order_id = 2")
    ssev.llm.reply("select order_id, customer_id, status, order_total from orders")
    ssev.ask("x", "--as=model", "--name=m")
    columns = columns_of(ssev.root, "m")
    assert "unique" not in kinds(columns["order_id"]) and "not_null" in kinds(columns["order_id"])
    assert [kinds(columns[name]) for name in ("customer_id", "status", "order_total")] == [[]] * 3


def test_with_samples_off_no_value_is_listed(ssev):
    ssev.llm.reply("select method, count(*) as n from payments group by 1")
    ssev.ask("x", "--as=model", "--name=m", "--no-samples")
    assert "card" not in ssev.read("models/marts/m.yml")
    assert kinds(columns_of(ssev.root, "m")["method"]) == ["unique"]


def test_a_text_that_cannot_be_proven_gives_way_to_the_one_that_ran(ssev):
    ssev.llm.reply("select order_id, random() as luck from orders")
    answer = ssev.ask("x", "--as=model", "--name=m")
    assert answer["dbt_sql"] == "select order_id, random() as luck from {{ ref('orders') }}"
    assert "written as it ran" in answer["warnings"][-1]


def test_repeated_names_that_cannot_be_fixed_are_refused(ssev):
    before = ssev.files()
    ssev.llm.reply("select random() as a, 1 as a from orders")
    assert "share a name" in ssev("generate", "x", "--as=model", code=1).stderr
    assert ssev.files() == before


@pytest.mark.parametrize(
    ("version", "key", "nested", "mark"),
    [
        ("1.7.4", "tests", False, "meta"),
        ("1.9.0", "data_tests", False, "meta"),
        ("1.10.5", "data_tests", False, "config"),
        ("1.10.8", "data_tests", True, "config"),
    ],
)
def test_offline_only_keys_prove_tests_in_each_versions_form(ssev, version, key, nested, mark):
    manifest = json.loads(ssev.read("target/manifest.json"))
    manifest["metadata"] |= {"dbt_version": version, "not_known_yet": 1}
    ssev.write("target/manifest.json", json.dumps(manifest))
    ssev.llm.reply(
        "select o.order_id, o.customer_id, o.order_total, c.email "
        "from orders o join customers c on c.customer_id = o.customer_id"
    )
    answer = ssev.ask("x", "--as=model", "--name=m", "--offline")
    assert (answer["usage"]["queries"], answer["dbt_sql"].count("select * from")) == (0, 2)
    columns = columns_of(ssev.root, "m")
    arguments = {"to": "ref('customers')", "field": "customer_id"}
    assert columns["order_id"][key][:2] == ["unique", "not_null"]
    assert columns["customer_id"][key] == [
        "not_null",
        {"relationships": {"arguments": arguments} if nested else arguments},
    ]
    assert key not in columns["order_total"] and mark in columns["email"]


def test_a_revision_updates_our_yaml_and_keeps_a_persons(ssev):
    ssev.llm.reply(BY_STATUS.format(""))
    sql_path, path = ssev.ask("x", "--as=model", "--name=m")["files"]
    ssev.write(sql_path, "{{ config(materialized='view') }}\n\n" + ssev.read(sql_path))
    text = ssev.read(path).replace("      - name: revenue\n", "      - name: revenue  # net\n")
    text = text.replace("      - name: channel\n", "      - name: channel\n        tags: [mine]\n")
    text = re.sub(r"(name: status\n +description:).*", r"\1 My words.", text)
    ssev.write(path, "# top\n" + text.replace("description: x", "description: Mine."))

    ssev.llm.reply(
        "select status, sum(order_total) as revenue, count(*) as n from orders group by 1"
    )
    answer = ssev.ask("drop the channel", "--revise=m")
    entry, columns = entry_of(ssev.root, "m"), columns_of(ssev.root, "m")
    assert list(columns) == entry["config"]["meta"]["ssev"]["columns"] == ["status", "revenue", "n"]
    assert (entry["description"], kinds(entry)) == ("Mine.", [])
    assert columns["status"]["description"] == "My words."
    assert sorted(kinds(columns["status"])) == ["accepted_values", "unique"]
    assert all(kept in ssev.read(path) for kept in ("# top\n", "# net", "# tags: [mine]"))
    assert "channel" in answer["warnings"][-1] and answer["revision"]["row_count_before"] == 12
    assert ssev.read(sql_path).startswith("{{ config(materialized='view') }}\n\nwith orders as")


def test_a_hand_written_model_is_never_replaced(ssev):
    before = ssev.files()
    ssev("generate", "x", "--as=model", "--name=orders", "--force", code=2)
    assert (ssev.files(), ssev.prompts) == (before, [])
