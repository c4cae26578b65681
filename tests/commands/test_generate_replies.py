"""What `generate` makes of the things that models really reply."""

import pytest

from tests.support.command import fenced, is_repair
from tests.support.scripted_model import Raw

COUNT = "select count(*) as orders from orders"


@pytest.mark.parametrize(
    ("reply", "rows"),
    [
        ("with a as (select 1 x), b as (select x from a) select x from b", [[1]]),
        ("select 'k;1' as v;", [["k;1"]]),
        ("(select 1) union all (select 2)", [[1], [2]]),
        (fenced("select 1") + "</think>" + fenced("select 2"), [[2]]),
        ("<think>" + fenced("select 1") + "</think>" + fenced("select 2"), [[2]]),
        (fenced("select 1") + "Final answer:\n" + fenced("select 2"), [[2]]),
    ],
)
def test_the_whole_final_query_runs_with_no_repair(ssev, reply, rows):
    ssev.llm.reply(reply)
    answer = ssev.ask("a constant", "--dry-run")
    assert (sorted(answer["rows"]), answer["usage"]["calls"]) == (rows, 3)


@pytest.mark.parametrize("content", ["```sql\nselect count(*) from orders", None])
def test_a_reply_that_was_cut_off_never_votes(ssev, content):
    before = ssev.files()
    ssev.llm.reply(Raw(content=content, finish_reason="length"))
    answer = ssev.ask("How many orders are pending?", code=1)
    assert "output limit" in answer["reason"]
    assert (answer["sql"], ssev.files()) == (None, before)


def test_prose_is_shown_and_not_repaired_into_a_stand_in(ssev):
    before = ssev.files()
    ssev.llm.reply("This project holds no salary data.")
    answer = ssev.ask("average employee salary", code=1)
    assert answer["status"] == "unanswerable"
    assert "not in this project" in answer["reason"]
    assert "holds no salary data" in answer["reason"]
    assert "nearest models" in answer["hints"][0]
    assert (len(ssev.prompts), ssev.files()) == (3, before)


def test_a_stand_in_loses_to_generators_that_decline(ssev):
    no, stand_in = "NOT IN PROJECT: no salaries", "select avg(order_total) from orders"
    answer = ssev.vote("average salary", [stand_in, no, no, stand_in, no], code=1)
    assert (answer["status"], answer["rows"]) == ("unanswerable", [])


def test_repair_stops_when_the_sql_repeats(ssev):
    before = ssev.files()
    ssev.llm.reply("select nope from orders")
    answer = ssev.ask("anything", "--effort=single", code=1)
    first, repair = ssev.prompts
    assert "nope" not in first
    assert "select nope from orders" in repair
    assert "not found" in repair
    assert "nope" in answer["reason"]
    assert ssev.files() == before


def test_repair_is_tried_three_times_at_most(ssev):
    ssev.llm.reply([f"select nope_{n} from orders" for n in range(9)])
    answer = ssev.ask("anything", "--effort=single", code=1)
    assert (answer["usage"]["calls"], answer["candidates"][0]["repairs"]) == (4, 3)


def test_the_same_sql_runs_once(ssev):
    ssev.llm.reply(COUNT)
    ssev.ask("How many orders?", "--dry-run")
    assert ssev.ask("How many orders?", "--dry-run", "--effort=thorough")["usage"]["queries"] == 1


def test_a_repaired_query_wins(ssev):
    ssev.llm.reply(lambda request: COUNT if is_repair(request) else "select zzz from orders")
    answer = ssev.ask("How many orders?", "--dry-run")
    assert (answer["rows"], answer["confidence"]) == (ssev.sql(COUNT), "high")


def test_another_dialect_is_rescued_with_no_repair_call(ssev):
    ssev.llm.reply("select top 2 order_id from orders order by order_id")
    answer = ssev.ask("the first two orders", "--dry-run")
    assert answer["rows"] == ssev.sql("select order_id from orders order by 1 limit 2")
    assert answer["usage"]["calls"] == 3


def test_a_quoted_name_is_never_rescued_into_a_string(ssev):
    ssev.llm.reply('select "zzz" from orders')
    assert ssev.ask("anything", "--effort=single", code=1)["rows"] == []


def test_a_missing_filter_value_is_repaired_from_the_nearest(ssev):
    wrong, right = (f"{COUNT} where status = '{status}'" for status in ("Refunded", "refunded"))
    ssev.llm.reply(lambda request: right if is_repair(request) else wrong)
    answer = ssev.ask("How many refunded orders?", "--dry-run")
    assert (answer["rows"], answer["confidence"]) == (ssev.sql(right), "high")


def test_a_shared_zero_from_an_absent_value_is_flagged(ssev):
    ssev.llm.reply("select count(*) from customers where city = 'zurich'")
    answer = ssev.ask("How many customers in zurich?", "--dry-run", code=3)
    assert (answer["rows"], answer["confidence"]) == ([[0]], "low")
    assert "Zürich" in answer["warnings"][0]
    assert "Zürich" in ssev.prompts[0]


def test_a_value_sought_in_the_wrong_column_is_pointed_home(ssev):
    wrong, right = (
        f"select count(*) from customers where {c} = 'Paris'" for c in ("country", "city")
    )
    ssev.llm.reply(lambda request: right if "value of customers.city" in request.prompt else wrong)
    assert ssev.ask("How many customers in Paris?", "--dry-run")["rows"] == ssev.sql(right)


def test_an_empty_answer_can_be_right(ssev):
    ssev.llm.reply("select order_id from orders where order_total < 0")
    answer = ssev.ask("orders with a negative total", "--dry-run")
    assert (answer["row_count"], answer["warnings"]) == (0, ["The query returns no rows."])
    assert answer["confidence"] == "medium"


def test_a_truncated_prompt_is_never_high(ssev):
    ssev.llm.reply(Raw(content=COUNT, prompt_tokens=2048))
    ssev.write("ssev.yml", "rules: ['" + "Count every order once. " * 1500 + "']")
    answer = ssev.ask("How many orders?", "--dry-run")
    assert answer["confidence"] == "medium"
    assert "truncated" in answer["warnings"][0]
    assert "num_ctx" in answer["warnings"][0]


def test_a_reasoning_model_gets_the_parameters_that_it_takes(ssev):
    def reply(request):
        for name in ("temperature", "max_tokens"):
            if name in request.body:
                error = {"code": "unsupported_parameter", "param": name, "message": name}
                return Raw(status=400, body={"error": error})
        return COUNT

    ssev.llm.reply(reply)
    assert ssev.ask("How many orders?", "--model=team-default")["confidence"] == "high"


def test_one_dead_model_among_several_is_a_warning(ssev):
    dead = Raw(status=404)
    answer = ssev.vote("How many orders?", [dead, COUNT, COUNT, COUNT, COUNT], "--dry-run")
    assert answer["rows"] == ssev.sql(COUNT)
    assert "Some candidates are missing" in answer["warnings"][0]


def test_a_short_repair_does_not_make_up_for_a_truncated_schema(ssev):
    columns = ", ".join(f"1 as measure_number_{n}_of_the_wide_orders" for n in range(1000))
    ssev.sql(f"create or replace table dim_products as select {columns}")
    ssev.write("ssev.yml", "context_tokens: 12000")
    truncated = Raw(content="select zzz from orders", prompt_tokens=2048)
    ssev.llm.reply(lambda request: COUNT if is_repair(request) else truncated)
    answer = ssev.ask("How many orders have products?", "--dry-run")
    assert len(ssev.prompts[0]) > 30_000
    assert (answer["confidence"], "num_ctx" in answer["warnings"][0]) == ("medium", True)
