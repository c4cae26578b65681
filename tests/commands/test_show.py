"""`show`: a saved answer on today's data."""

import pytest

COUNT = "select count(*) as n from orders"
BY_COUNTRY = """select c.country, sum(o.order_total) as revenue
    from orders as o join customers as c on c.customer_id = o.customer_id group by 1"""


@pytest.fixture
def saved(ssev):
    ssev.llm.reply(COUNT)
    ssev.ask("How many orders?", "--name=n_orders")
    ssev.llm.requests.clear()
    return ssev


def test_it_runs_on_todays_data_with_no_model_and_writes_nothing(saved):
    before, first = saved.files(), saved.json("show", "n_orders")
    saved.sql("delete from orders where order_id = (select min(order_id) from orders)")
    second = saved.json("show", "analyses/n_orders.sql")
    assert second["rows"] == [[first["rows"][0][0] - 1]]
    assert (second["question"], second["confidence"]) == ("How many orders?", "high")
    assert second["checked"] and not second["files"]
    assert (saved.prompts, saved.files()) == ([], before)
    assert "high: 3 of 3 queries agreed when it was saved" in saved("show", "n_orders").stdout


def test_alone_it_lists_the_answers_and_names_a_damaged_one(saved):
    saved("approve", "n_orders")
    saved.write("analyses/bad.sql", "select 1")
    saved.write("analyses/bad.yml", "analyses: [{name: bad, meta: {ssev: {format: x}}}]")
    listed = saved.json("show")
    assert [(a["name"], bool(a["approved"])) for a in listed["answers"]] == [("n_orders", True)]
    assert "bad.yml" in listed["warnings"][0]
    assert "How many orders?" in saved("show").stdout


def test_an_empty_project_and_a_wrong_name_say_what_to_do(ssev):
    assert "dbt-ssev generate" in ssev("show").stdout
    assert "is called nothing" in ssev("show", "nothing", code=2).stderr


def test_a_hand_edit_loses_the_vote_and_a_broken_one_fails(saved):
    saved.write("analyses/n_orders.sql", "select count(*) as n from {{ ref('customers') }}")
    edited = saved.json("show", "n_orders")
    assert (edited["confidence"], edited["saved"]["edited"]) == ("unverified", True)
    saved.write("analyses/n_orders.sql", "select gone from {{ ref('customers') }}")
    assert "gone" in saved("show", "n_orders", code=1).stdout


def test_an_error_that_the_data_brought_makes_it_low(ssev):
    with ssev.api() as api:
        api.verify("revenue by country", [BY_COUNTRY], write=True, name="by_country")
    ssev.sql("insert into customers select * from customers")
    shown = ssev.json("show", "by_country", code=3)
    assert (shown["status"], shown["confidence"]) == ("low", "low")
    assert "dbt-ssev fix" in ssev("show", "by_country", code=3).stdout


def test_a_masked_object_shows_no_personal_value(ssev):
    with ssev.api(masked=True) as api:
        api.verify("addresses", ["select customer_id, email from customers"], write=True, name="a")
        shown = api.show("a")
    assert shown.row_count and "@example.test" not in repr(shown)
