"""The vote, its confidence, and what a person can do with a split."""

import pytest
import yaml

from tests.support.command import fenced

TOTAL = "select sum(order_total) as revenue from orders"
KEPT = f"{TOTAL} where status <> 'refunded'"
WEB = f"{TOTAL} where status = 'completed'"
FANNED = "select sum(order_total) from orders join order_items using (order_id)"
SPLIT = [TOTAL, KEPT, TOTAL, KEPT, WEB]


def test_three_that_agree_on_the_result_settle_it(ssev):
    spellings = [TOTAL, "select sum(o.order_total) * 1.0 from orders o", f"select * from ({TOTAL})"]
    answer = ssev.vote("revenue", [*spellings, KEPT, KEPT], "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("high", 3)
    assert answer["dbt_sql"].startswith("select sum(order_total) as revenue from {{ ref('orders')")


def test_dissent_brings_in_the_rest_and_rules_out_high(ssev):
    answer = ssev.vote("revenue", [KEPT, TOTAL, TOTAL, TOTAL, WEB], "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("medium", 5)
    assert [each["reading"] for each in answer["candidates"]] == [2, 1, 1, 1, 3]


def test_thorough_runs_both_stages_and_the_second_sees_only_linked_columns(ssev):
    ssev.llm.reply(TOTAL)
    assert ssev.ask("revenue", "--effort=thorough", "--dry-run")["usage"]["calls"] == 10
    assert all("channel" in prompt.split("Example")[0] for prompt in ssev.prompts[:5])
    assert not any("channel" in prompt.split("Example")[0] for prompt in ssev.prompts[5:])
    assert len(set(ssev.prompts)) == 10


def test_a_single_candidate_is_unverified(ssev):
    ssev.llm.reply(TOTAL)
    answer = ssev.ask("revenue", "--effort=single", "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("unverified", 1)


def test_a_vote_on_sql_tells_spellings_apart(ssev):
    other = "select sum(order_total + 0) from orders"
    answer = ssev.vote("revenue", [other, TOTAL, TOTAL.upper(), TOTAL, other], "--vote-on=sql")
    assert [each["reading"] for each in answer["candidates"]] == [2, 1, 1, 1, 2]


def test_numbers_compare_by_value(ssev):
    decimal = "select 0.30::decimal(4, 2), 'nan'::double"
    floating = "select 'nan'::double, 0.1::double + 0.2::double"
    answer = ssev.vote("x", [decimal, floating, "select 0.3, null", decimal, floating])
    assert [each["reading"] for each in answer["candidates"]] == [1, 1, 2, 1, 1]
    assert answer["rows"] == [[0.3, "NaN"]]


def test_big_integers_stay_exact(ssev):
    even, odd = "select 9007199254740992", "select 9007199254740993"
    answer = ssev.vote("x", [odd, even, odd, odd, odd], "--dry-run")
    assert (answer["rows"], answer["confidence"]) == ([[9007199254740993]], "medium")


@pytest.mark.parametrize("size", [5_000, 30_000])
def test_results_compare_in_full_whatever_the_preview(ssev, size):
    rows = f"select n from range({size}) t(n)"
    late = f"select case when n = {size - 1} then -1 else n end from range({size}) t(n)"
    answer = ssev.vote("numbers", [rows, f"{rows} order by n desc", late, rows, rows])
    assert [each["reading"] for each in answer["candidates"]] == [1, 1, 2, 1, 1]
    assert (answer["row_count"], len(answer["rows"])) == (size, 50)
    assert "limit" not in ssev.read(answer["files"][0]).lower()


def test_row_order_counts_where_the_question_asks_for_one(ssev):
    up, down = (f"select product_id from products order by 1 {way}" for way in ("asc", "desc"))
    replies = [up, down, down, down, down]
    assert ssev.vote("product ids", replies, "--dry-run")["confidence"] == "high"
    answer = ssev.vote("product ids, sorted from high to low", replies, "--dry-run")
    assert (answer["confidence"], answer["sql"].endswith("desc")) == ("medium", True)


def test_a_limit_and_a_last_comment_survive(ssev):
    sql = "select order_id as credit_limit from orders order by order_id desc limit 3 -- top"
    ssev.llm.reply(fenced(sql))
    assert ssev.ask("the last three orders")["rows"] == ssev.sql(sql)


def test_a_clean_minority_beats_a_shared_fan_out(ssev):
    answer = ssev.vote("revenue", [FANNED, FANNED, FANNED, TOTAL, TOTAL], "--dry-run")
    assert answer["rows"][0][0] == pytest.approx(float(ssev.sql(TOTAL)[0][0]))
    assert answer["confidence"] == "medium"


def test_a_finding_that_remains_is_a_warning(ssev):
    ssev.llm.reply(FANNED)
    answer = ssev.ask("revenue", "--dry-run")
    assert answer["confidence"] == "medium"
    assert "times" in answer["warnings"][0]


def test_a_split_asks_and_a_pick_writes_with_no_model_call(ssev):
    before = ssev.files()
    answer = ssev.vote("revenue", SPLIT, "--name=takings", code=3)
    assert (answer["confidence"], ssev.files()) == ("split", before)
    assert "refunded" in answer["reason"]
    assert answer["reason"].endswith("Which do you mean?")
    assert "--effort deep" in answer["hints"][-1]

    calls = len(ssev.prompts)
    assert "Pick 1 to 3" in ssev("generate", "revenue", "--pick=4", code=2).stderr
    picked = ssev.json("generate", "--pick=2")
    assert (picked["files"][0], len(ssev.prompts)) == ("analyses/takings.sql", calls)
    assert "refunded" in ssev.read("analyses/takings.sql")
    evidence = yaml.safe_load(ssev.read("analyses/takings.yml"))["analyses"][0]["config"]["meta"]
    assert [vote["agreed"] for vote in evidence["ssev"]["votes"]] == [0, 1, 0, 1, 0]

    # The pick is a known answer, so those who were right now weigh more.
    assert "refunded" in ssev.vote("income", SPLIT, "--dry-run")["sql"]
    ssev.vote("income", SPLIT, "--dry-run", "--voting=naive", code=3)


def test_a_pick_needs_a_split(ssev):
    assert "No split vote" in ssev("generate", "revenue", "--pick=1", code=2).stderr


def test_an_undefined_term_is_not_high_until_a_rule_defines_it(ssev):
    ssev.llm.reply(fenced(TOTAL, "Ambiguous: takings | all orders | only completed orders"))
    answer = ssev.ask("our takings", "--dry-run")
    assert answer["confidence"] == "medium"
    assert all(part in answer["ambiguities"][0] for part in ("all orders", "only completed"))

    ssev.write("ssev.yml", "terms:\n  takings: the total of all orders\n")
    answer = ssev.ask("our takings", "--dry-run")
    assert (answer["confidence"], answer["ambiguities"]) == ("high", [])
    assert answer["rules"] == ["takings: the total of all orders"]
    assert "the total of all orders" in ssev.prompts[-1]
