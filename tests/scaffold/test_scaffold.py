"""`scaffold`: what it plans, reuses and refuses, and that real dbt builds what it writes."""

import pytest

from tests.scaffold.test_models import columns_of, entry_of, kinds
from tests.support.command import fenced
from tests.support.shop import dbt

PAID = """with unused as (select 1 as one),
paid as (
    -- an order may be paid in parts
    select order_id, count(id) as parts, sum(amount_cents) as cents
    from payments group by order_id
)
select o.status, c.country, sum(paid.cents) as cents, max(paid.parts)
from raw__orders as o
join paid on paid.order_id = o.id
join (select id, max(country) as country from raw__customers group by id) c on c.id = o.customer_id
group by 1, 2"""
BY_METHOD = "select method, sum(amount_cents) as cents from payments group by method"


def plan(scaffold):
    return [(model["action"], model["name"]) for model in scaffold["models"]]


def test_a_layered_mart_builds_and_a_second_run_changes_nothing(ssev):
    before = ssev.files()
    ssev.llm.reply(fenced(PAID))
    description = "Build a mart of takings by status and country"
    shown = ssev("scaffold", description, "--dry-run").stdout
    assert all(part in shown for part in ("Plan", "reuse", "one per payment_id", "high: 3 of 3"))
    assert ssev.files() == before

    tables = ssev.sql("select count(*) from information_schema.tables")
    made = ssev.json("scaffold", description)
    mart = "takings_by_status_and_country"
    assert sorted(plan(made)) == [
        ("create", "int_customers_by_customer"),
        ("create", "int_payments_by_order"),
        ("create", "stg_payments"),
        ("create", mart),
        ("reuse", "stg_customers"),
        ("reuse", "stg_orders"),
    ]
    assert made["usage"]["calls"] == 3 and made["warnings"] == []
    assert ssev.sql("select count(*) from information_schema.tables") == tables
    after = ssev.files()
    assert after.items() >= before.items() and after.keys() - before.keys() == set(made["files"])
    assert "source(" not in ssev.read(f"models/marts/{mart}.sql")
    assert "paid in parts" in ssev.read("models/intermediate/int_payments_by_order.sql")
    staged = columns_of(ssev.root, "stg_payments")
    assert staged["method"]["description"] == "How it was paid."
    assert [kinds(column) for column in staged.values()] == [
        ["unique", "not_null"],
        ["relationships"],
        ["accepted_values"],
        [],  # amount, converted as in the other staging models
        [],
        [],
    ]

    # Before it is built, the staging model is reused by its code.
    ssev.llm.reply(BY_METHOD)
    other = ssev.json("scaffold", "takings by method", "--dry-run")
    assert plan(other) == [("reuse", "stg_payments"), ("create", "takings_by_method")]
    calls = len(ssev.prompts)
    for again in (description, "stage the payments source"):
        assert ssev.json("scaffold", again)["status"] == "exists"
    assert (ssev.files(), len(ssev.prompts)) == (after, calls)

    new = [name for action, name in plan(made) if action == "create"]
    assert "eprecat" not in dbt(ssev.root, "build", "--warn-error", "-s", *new).stdout
    won = ssev.sql(made["answer"]["readings"][0]["sql"])
    assert sorted(ssev.sql(f"select * from {mart}")) == sorted(won) != []
    checked = ssev("check", "--json").stdout
    assert all(name in checked for name in new)

    ssev.llm.reply(fenced(PAID))
    forced = ssev.json("scaffold", description, "--force")
    assert ("replace", mart) in plan(forced) and ("reuse", "stg_payments") in plan(forced)
    assert ssev.files() == after


@pytest.mark.parametrize(
    "description", ["stage the payments source", "Staging models for the raw source"]
)
def test_staging_alone_needs_no_language_model(ssev, description):
    made = ssev.json("scaffold", description)
    assert made["files"] == ["models/staging/stg_payments.sql", "models/staging/stg_payments.yml"]
    assert ssev.prompts == []


def test_a_staging_model_with_logic_is_the_query_that_won(ssev):
    ssev.llm.reply("select id as payment_id, amount_cents / 100.0 as amount from payments")
    made = ssev.json("scaffold", "a staging model of payments with amounts in euros")
    assert plan(made) == [("create", "stg_payments")]
    assert entry_of(ssev.root, "stg_payments")["config"]["meta"]["ssev"]["confidence"] == "high"


@pytest.mark.parametrize(
    ("sql", "model"),
    [
        ("select customer_id, city as town from customers order by 1", "customers"),
        (
            "select id as product_id, name, category, price_cents * 0.01 from raw__products",
            "products",
        ),
    ],
)
def test_a_model_that_already_answers_is_named(ssev, sql, model):
    before = ssev.files()
    ssev.llm.reply(sql)
    made = ssev.json("scaffold", f"a list of {model}")
    assert (made["status"], ssev.files()) == ("exists", before)
    assert made["models"][0]["name"].endswith(model) and model in made["reason"]


def test_a_staging_model_does_not_answer_a_request_for_a_mart(ssev):
    ssev.llm.reply("select order_item_id, unit_price from stg_order_items")
    assert ssev.json("scaffold", "unit prices")["status"] == "exists"
    assert plan(ssev.json("scaffold", "a mart of unit prices"))[-1] == ("create", "unit_prices")


def test_a_filter_that_drops_no_row_today_is_still_a_new_model(ssev):
    ssev.llm.reply("select * from products where price > 0")
    assert plan(ssev.json("scaffold", "priced products"))[-1] == ("create", "priced_products")


def test_a_staging_model_that_changes_a_column_is_not_read_for_it(ssev):
    ssev.llm.reply("select category, max(price_cents) as top from raw__products group by 1")
    made = ssev.json("scaffold", "top prices")
    assert plan(made) == [("create", "top_prices")] and "read directly" in made["warnings"][0]


def test_a_renamed_column_gets_its_old_name_back_where_the_text_needs_it(ssev):
    ssev.llm.reply("select count(*) as n from payments join raw__orders using (id)")
    made = ssev.json("scaffold", "matches")
    assert made["models"][-1]["reads"] == ["stg_payments", "stg_orders"]
    assert made["answer"]["rows"] == [[700]]


def test_a_name_clash_writes_nothing(ssev):
    before = ssev.files()
    assert "models/staging" in ssev("scaffold", "x", "--name=stg_orders", "--force", code=2).stderr
    assert "taken" in ssev("scaffold", "a model called orders", code=2).stderr
    assert "a table of" in ssev("scaffold", "x", "--name=dim_products", code=2).stderr  # an alias
    assert (ssev.files(), ssev.prompts) == (before, [])

    ssev.write("analyses/stg_payments.sql", "select 1")
    before = ssev.files()
    ssev.llm.reply(BY_METHOD)
    assert "analyses/stg_payments.sql" in ssev("scaffold", "takings", "--force", code=2).stderr
    assert ssev.files() == before


def test_a_split_writes_nothing_until_a_reading_is_picked(ssev):
    before = ssev.files()
    ssev.llm.reply({"a": BY_METHOD, "b": BY_METHOD.replace("sum", "max"), "c": "select 1 as n"})
    models = ("--model=a", "--model=b", "--model=c")
    assert ssev.json("scaffold", "takings", "--name=t", *models, code=3)["status"] == "split"
    assert ssev.files() == before
    made = ssev.json("scaffold", "takings", "--pick=2")
    assert plan(made) == [("create", "stg_payments"), ("create", "t")]
    assert "max(amount_cents)" in ssev.read("models/marts/t.sql")


def test_no_answer_writes_nothing(ssev):
    ssev.llm.reply("NOT IN PROJECT: salaries")
    made = ssev.json("scaffold", "salaries by team", code=1)
    assert (made["status"], made["files"]) == ("unanswerable", [])
