"""The vote, its confidence, and what a person can do with a split."""

import pytest
import yaml

from tests.support.command import fenced, is_repair
from tests.support.scripted_model import Raw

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


def test_dissent_brings_in_more_until_the_vote_is_decided_and_rules_out_high(ssev):
    answer = ssev.vote("revenue", [KEPT, TOTAL, TOTAL, TOTAL, WEB], "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("medium", 4)
    assert [each["reading"] for each in answer["candidates"]] == [2, 1, 1, 1]


def test_thorough_runs_both_stages_and_the_second_sees_only_linked_columns(ssev):
    ssev.llm.reply(TOTAL)
    assert ssev.ask("revenue", "--effort=thorough", "--dry-run")["usage"]["calls"] == 10
    assert all("channel" in prompt.split("Example")[0] for prompt in ssev.prompts[:5])
    assert not any("channel" in prompt.split("Example")[0] for prompt in ssev.prompts[5:])
    assert len(set(ssev.prompts)) == 10


def test_a_second_stage_that_agrees_does_not_undo_a_dispute(ssev):
    def reply(request):
        is_first_stage = "channel" in request.prompt.split("Example")[0]
        return SPLIT[int(request.model)] if is_first_stage else TOTAL

    ssev.llm.reply(reply)
    answer = ssev.ask("revenue", *(f"--model={n}" for n in range(5)), "--effort=thorough")
    assert [each["reading"] for each in answer["candidates"]] == [1] * 5
    assert (answer["confidence"], answer["usage"]["calls"]) == ("medium", 10)


def test_a_repair_that_only_drops_the_semicolon_is_the_same_query(ssev):
    ssev.llm.reply(lambda request: fenced(FANNED if is_repair(request) else f"{FANNED};"))
    assert ssev.ask("revenue", "--effort=single", "--dry-run", code=3)["usage"]["calls"] == 2


def test_a_tie_at_the_limit_is_told_but_leaves_the_query_trusted(ssev):
    ssev.llm.reply("select order_id from orders order by status limit 1")
    answer = ssev.ask("one order of the first status", "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("high", 3)
    assert "rows tie on status, and the limit keeps 1 by chance" in answer["warnings"][0]


def test_a_small_model_is_repaired_from_the_hint_alone(ssev):
    ssev.write("ssev.yml", f"models: [{{name: local, base_url: '{ssev.llm.url}'}}]")
    ssev.llm.reply(
        lambda r: TOTAL if "no column takings" in r.prompt else "select takings from orders"
    )
    answer = ssev.json(
        "generate", "revenue", "--effort=single", "--dry-run", env={"SSEV_MODEL": ""}
    )
    assert (answer["columns"], answer["usage"]["calls"]) == (["revenue"], 2)
    assert "select takings" not in ssev.prompts[1]

    agreed = ssev.json("generate", "revenue", "--dry-run", env={"SSEV_MODEL": ""})
    assert (agreed["confidence"], agreed["usage"]["calls"]) == ("medium", 2 + 1)
    assert agreed["reason"].startswith("A small model")  # a third vote would not make it high


def test_a_made_up_constant_is_never_high(ssev):
    ssev.llm.reply("select 1200000 as revenue")
    answer = ssev.ask("revenue", "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("medium", 3)
    assert "reads no table" in answer["warnings"][0]


def test_a_single_candidate_is_unverified(ssev):
    ssev.llm.reply(TOTAL)
    answer = ssev.ask("revenue", "--effort=single", "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("unverified", 1)


def test_a_vote_on_sql_tells_spellings_apart(ssev):
    other = "select sum(order_total + 0) from orders"
    answer = ssev.vote("revenue", [other, TOTAL, TOTAL.upper(), TOTAL, other], "--vote-on=sql")
    assert [each["reading"] for each in answer["candidates"]] == [2, 1, 1, 1]


def test_numbers_compare_by_value(ssev):
    decimal = "select 0.30::decimal(4, 2), 'nan'::double"
    floating = "select 'nan'::double, 0.1::double + 0.2::double"
    answer = ssev.vote("x", [decimal, floating, "select 0.3, null", decimal, floating])
    assert [each["reading"] for each in answer["candidates"]] == [1, 1, 2, 1]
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
    assert [each["reading"] for each in answer["candidates"]] == [1, 1, 2, 1]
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


def test_an_error_that_remains_is_low_and_a_warning(ssev):
    ssev.llm.reply(FANNED)
    answer = ssev.ask("revenue", "--dry-run", code=3)
    assert answer["confidence"] == "low"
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


def test_an_undefined_term_is_named_until_a_rule_defines_it(ssev):
    ssev.llm.reply(fenced(TOTAL, "Ambiguous: takings | all orders | only completed orders"))
    answer = ssev.ask("our takings", "--dry-run")
    assert answer["confidence"] == "medium"
    assert all(part in answer["ambiguities"][0] for part in ("all orders", "only completed"))

    ssev.write("ssev.yml", "terms:\n  takings: the total of all orders\n")
    answer = ssev.ask("our takings", "--dry-run")
    assert (answer["confidence"], answer["ambiguities"]) == ("medium", [])
    assert answer["unchecked_rules"] == ["takings: the total of all orders"]
    assert "the total of all orders" in ssev.prompts[-1]


def test_an_undefined_term_outlives_a_repair(ssev):
    first = fenced("select zzz from orders", "Ambiguous: takings | all orders | paid orders")
    ssev.llm.reply(lambda request: TOTAL if is_repair(request) else first)
    answer = ssev.ask("our takings", "--dry-run")
    assert (answer["confidence"], "paid orders" in answer["ambiguities"][0]) == ("medium", True)


def test_a_split_tells_like_against_like(ssev):
    by_status = "select status, count(*) as n from orders {} group by 1 order by 1 {}"
    every, web = by_status.format("", "asc"), by_status.format("where order_id > 100", "desc")
    answer = ssev.vote("orders by status", [every, web, every, web, TOTAL], code=3)
    (status, whole), part = ssev.sql(every)[0], ssev.sql(web)[-1][1]
    assert f"n {whole} for {status}, the other" in answer["reason"]
    assert f"n {part} for {status};" in answer["reason"]


def test_a_pick_never_lands_on_another_answer_or_on_a_later_edit(ssev):
    ssev.vote("revenue", [TOTAL] * 5, "--name=takings")
    ssev.vote("income", SPLIT, code=3)
    assert "no revision" in ssev("generate", "--revise=takings", "--pick=2", code=2).stderr

    ssev.vote("only real sales", SPLIT, "--revise=takings", code=3)
    sql = ssev.read("analyses/takings.sql")
    ssev.write("analyses/takings.sql", f"{sql}-- mine\n")
    assert "has changed" in ssev("generate", "--pick=2", code=2).stderr
    ssev.write("analyses/takings.sql", sql)
    picked = ssev.json("generate", "--revise=TAKINGS", "--pick=2")
    assert (picked["name"], picked["revision"]["rows_added"]) == ("takings", 1)
    assert "refunded" in ssev.read("analyses/takings.sql")


def test_a_pick_runs_on_todays_data_and_may_become_a_model(ssev):
    with ssev.api() as api:
        assert api.verify("revenue", [TOTAL, KEPT]).status == "split"
    ssev.sql("update orders set order_total = 2")
    picked = ssev.ask("revenue", "--pick=2", "--as=model")
    assert picked["rows"] == ssev.sql(KEPT)
    assert (picked["files"][0].startswith("models/"), ssev.prompts) == (True, [])


@pytest.mark.parametrize(
    ("odd_one", "confidence"), [("NOT IN PROJECT: revenue", "medium"), (Raw(status=400), "high")]
)
def test_one_generator_that_gives_no_query_brings_in_another(ssev, odd_one, confidence):
    answer = ssev.vote("revenue", [odd_one, TOTAL, TOTAL, TOTAL, TOTAL], "--dry-run")
    assert (answer["confidence"], len(answer["readings"][0]["generators"])) == (confidence, 3)


def test_rwma_answers_where_there_is_a_majority_and_owns_up_to_overruling_it(ssev):
    with ssev.api(voting="rwma") as api:
        answers = [
            api.verify(f"revenue {n}", [TOTAL, f"{TOTAL} where true", KEPT]) for n in range(12)
        ]
    seen = {
        (a.exit_code, a.confidence, "refunded" in a.sql, "by lot" in str(a.warnings))
        for a in answers
    }
    assert seen == {(0, "medium", False, False), (0, "unverified", True, True)}
