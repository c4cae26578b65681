"""The files that `generate` writes, judged by real dbt."""

import json

import pytest

from tests.support.command import fenced
from tests.support.shop import dbt

COUNT = "select count(*) as n from orders"
HOSTILE = 'Área 売上 for "VIP": {{ name }} {% endraw %} {# */\nsecond line'


def test_dbt_compiles_each_file_to_the_rows_that_won(ssev):
    queries = {
        "alias": "select category, count(*) from products group by 1 order by 1",
        "source": "select count(*) from raw_payments",
        "ephemeral": "select max(order_total)::double from int_order_totals",
        "shadow": "with orders as (select 7 as n from customers limit 1) select n from orders",
        "by_ref": "select count(*) from {{ ref('orders') }} o -- {% if %}",
        "literal": """select '{{ env_var("CANARY") }}' as v, count(*) from orders """
        "where channel not like '{%}'",
    }
    answers = {}
    for name, sql in queries.items():
        ssev.llm.reply(fenced(sql, "Assumption: {{ nothing }}: {% at all"))
        answers[name] = ssev.ask(HOSTILE, f"--name={name}")
    assert answers["literal"]["rows"][0][0] == '{{ env_var("CANARY") }}'

    dbt(ssev.root, "compile", "--warn-error", "-s", "resource_type:analysis")
    manifest = json.loads(ssev.read("target/manifest.json"))
    for name, answer in answers.items():
        node = manifest["nodes"][f"analysis.shop.{name}"]
        assert ssev.sql(node["compiled_code"]) == answer["rows"], name
        assert node["description"] == node["config"]["meta"]["ssev"]["question"] == HOSTILE
    assert ssev.json("approve", "literal")["question"] == HOSTILE


def test_a_dry_run_writes_nothing(ssev):
    before = ssev.files()
    ssev.llm.reply(COUNT)
    answer = ssev.ask("How many orders?", "--dry-run")
    assert (answer["rows"], answer["files"], ssev.files()) == (ssev.sql(COUNT), [], before)


def test_an_answer_is_replaced_only_with_force(ssev):
    ssev.llm.reply(COUNT)
    files = ssev.ask("How many orders?")["files"]
    assert files == ["analyses/count_of_orders.sql", "analyses/count_of_orders.yml"]
    before, calls = ssev.files(), len(ssev.prompts)
    ssev.llm.reply("select count(order_id) as n from orders")
    assert "--force" in ssev("generate", "How many orders?", code=2).stderr
    assert (ssev.files(), len(ssev.prompts)) == (before, calls)

    ssev.write(files[1], "# mine\n" + ssev.read(files[1]))
    assert ssev.ask("How many orders?", "--force")["files"] == files
    assert "count(order_id)" in ssev.read(files[0])
    assert ssev.read(files[1]).startswith("# mine\n")


@pytest.mark.parametrize("name", ["orders", "Orders", "raw_orders", "../escape", "1st"])
def test_a_name_that_would_break_dbt_is_refused_even_with_force(ssev, name):
    before = ssev.files()
    ssev("generate", "x", f"--name={name}", "--force", code=2)
    assert (ssev.files(), ssev.prompts) == (before, [])


def test_a_name_made_from_the_question_steps_round_those_in_use(ssev):
    ssev.llm.reply(COUNT)
    assert ssev.ask("the orders")["name"] == "orders_2"
    assert ssev.ask("all orders")["name"] == "orders_3"
    assert ssev.ask("売上")["name"].startswith("answer_")


def test_the_projects_own_paths_are_used(ssev):
    ssev.write("dbt_project.yml", ssev.read("dbt_project.yml") + "analysis-paths: [ad hoc]\n")
    ssev.llm.reply(COUNT)
    assert ssev.ask("x", "--name=n")["files"][0] == "ad hoc/n.sql"


def test_our_own_analysis_forces_no_parse(ssev):
    manifest = ssev.root / "target/manifest.json"
    before = manifest.stat().st_mtime_ns
    ssev.llm.reply(COUNT)
    ssev.ask("one")
    ssev.ask("two")
    assert manifest.stat().st_mtime_ns == before


def test_an_unbuilt_model_is_left_out_and_named(ssev):
    ssev.write("models/refunds.sql", "select 1 as refund_amount")
    ssev.llm.reply("NOT IN PROJECT: refunds")
    answer = ssev.ask("total refunds", code=1)
    assert "dbt build -s +refunds" in answer["hints"][-1]
    assert "refund_amount" not in ssev.prompts[0]


def test_a_revision_shows_its_change_in_sql_and_rows(ssev):
    by_status = "select status, count(*) as n\nfrom orders\n{}group by status"
    ssev.llm.reply(fenced(by_status.format("")))
    ssev.ask("orders by status", "--name=by_status")
    ssev.json("approve", "by_status")
    ssev.llm.reply(fenced(by_status.format("where status <> 'pending'\n")))
    answer = ssev.ask("leave out pending", "--revise=by_status")

    assert by_status.format("") in ssev.prompts[-1]
    assert ssev.prompts[-1].endswith("orders by status\nleave out pending")
    revision = answer["revision"]
    assert "+where status <> 'pending'" in revision["sql_diff"]
    assert (revision["rows_added"], revision["removed"][0][0]) == (0, "pending")
    assert "pending" in ssev.read("analyses/by_status.sql")
    assert "approved" not in ssev.read("analyses/by_status.yml")


def test_a_revision_never_flattens_hand_written_jinja(ssev):
    ssev.llm.reply(COUNT)
    ssev.ask("How many orders?", "--name=n")
    ssev.write("analyses/n.sql", "select {{ var('n', 1) }} as n")
    assert "Jinja" in ssev("generate", "double it", "--revise=n", code=2).stderr


def test_a_tested_key_that_has_broken_is_noticed_before_writing(ssev):
    ssev.sql("insert into customers from customers")
    ssev.llm.reply("select sum(order_total) from orders join customers using (customer_id)")
    for answer in (ssev.ask("revenue", code=3), ssev.ask("revenue", "--pick=1")):
        assert (answer["confidence"], "times" in answer["warnings"][0]) == ("low", True)
    assert ssev.json("check")["ok"]


def test_the_report_shows_sql_rows_a_chart_confidence_and_cost(ssev):
    sql = "select status, count(*) as n from orders group by 1 order by 2 desc"
    ssev.llm.reply(fenced(sql, "Explanation: Counts orders.\nAssumption: All years count."))
    done = ssev("generate", "orders by status")
    for part in ("ref('orders')", "completed", "█" * 24, "high: 3 of 3", "Counts orders."):
        assert part in done.stdout
    assert all(part in done.stdout for part in ("All years count.", "3 model calls"))
    assert (done.stderr, "\x1b" in done.stdout) == ("", False)


def test_a_revision_keeps_the_config_and_says_when_it_changed_nothing(ssev):
    ssev.llm.reply(COUNT)
    ssev.ask("How many orders?", "--name=n")
    text = "{{ config(tags=['daily']) }}\n" + ssev.read("analyses/n.sql")
    ssev.write("analyses/n.sql", text)
    answer = ssev.ask("only the late ones", "--revise=n", "--name=n")
    assert (ssev.read("analyses/n.sql"), answer["revision"]["sql_diff"]) == (text, "")
    assert (answer["confidence"], "same as before" in answer["warnings"][0]) == ("medium", True)


def test_an_edit_made_while_the_model_thinks_is_kept(ssev):
    ssev.llm.reply(COUNT)
    ssev.ask("How many orders?", "--name=n")
    ssev.llm.reply(lambda _: ssev.write("analyses/n.sql", "select 1 as mine\n") and "select 2")
    done = ssev("generate", "double it", "--revise=n", "--effort=single", code=2)
    assert "changed while" in done.stderr
    assert ssev.read("analyses/n.sql") == "select 1 as mine\n"
