"""Generators that look at the data, doubt themselves, and are asked no more than is needed."""

import pytest

from tests.support.command import fenced, is_repair
from tests.support.scripted_model import Raw, call_tool

TOTAL = "select sum(order_total) as revenue from orders"
KEPT = f"{TOTAL} where status <> 'refunded'"
FANNED = "select sum(order_total) from orders join order_items using (order_id)"
LAST_DAY = "select count(*) as n from orders where ordered_at between '2026-01-01' and '2026-01-31'"
LOOK = fenced(TOTAL, "Sure: no\nNeed to look: which statuses there are")


def other_reading(sql, percent, sure="yes"):
    """Only the generator that is told to look for another reading offers one."""
    offer = f"Sure: {sure}\nOther reading: {percent}% | without refunds\n{fenced(sql)}"
    return lambda r: fenced(TOTAL, offer if "most plausible other" in r.prompt else "Sure: yes")


def tool_results(request):
    return [message["content"] for message in request.body["messages"] if message["role"] == "tool"]


def look_with(ssev, *calls, args=()):
    """What a generator that asks to look is told for each of these tool calls."""

    def reply(request):
        if not request.tools:
            return LOOK
        return fenced(KEPT, "Sure: yes") if tool_results(request) else Raw(tool_calls=calls)

    ssev.llm.reply(reply)
    answer = ssev.ask("revenue", "--dry-run", *args)
    return answer, tool_results(ssev.llm.requests[-1])


def test_the_first_round_differs_only_at_the_end_and_has_no_tools(ssev):
    ssev.llm.reply(fenced(TOTAL))
    answer = ssev.ask("revenue", "--dry-run")
    assert (answer["confidence"], answer["reason"], len(set(ssev.prompts))) == ("high", "", 3)
    assert not any(request.tools for request in ssev.llm.requests)
    assert not any("step by step" in prompt for prompt in ssev.prompts)
    every = [p["messages"][-1]["content"] for p in ssev.json("context", "revenue")["prompts"]]
    assert len({each[: each.index(";", each.rindex("CREATE TABLE"))] for each in every}) == 1
    assert "fan_out" in answer["checked"]


def test_a_plausible_other_reading_is_told_with_both_figures_and_no_more_calls(ssev):
    ssev.llm.reply(other_reading(KEPT, 35))
    answer = ssev.ask("revenue")
    [[total]], [[kept]] = ssev.sql(TOTAL), ssev.sql(KEPT)
    assert (answer["confidence"], answer["usage"]["calls"]) == ("medium", 3)
    assert all(part in answer["reason"] for part in ("without refunds", f"{total:,}", f"{kept:,}"))
    assert answer["other_readings"][0]["rows"] == [[float(kept)]]
    stored = ssev.read(answer["files"][1])
    assert "without refunds" in stored and str(int(kept))[-3:] + "." not in stored


@pytest.mark.parametrize(
    "reply",
    [
        other_reading(KEPT, 5),
        other_reading(f"{TOTAL} where order_id > 0", 40),
        other_reading(f"{TOTAL} where order_id > 0", 40, sure="no"),
        other_reading(FANNED, 40),
    ],
)
def test_a_reading_that_is_far_fetched_the_same_or_faulty_changes_nothing(ssev, reply):
    ssev.llm.reply(reply)
    answer = ssev.ask("revenue", "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("high", 3)
    assert answer["other_readings"] == []


def test_one_models_doubt_rules_out_high_but_two_sure_models_outweigh_it(ssev):
    replies = [fenced(TOTAL, 'Sure: "no", refunds may not count'), TOTAL, TOTAL]
    assert ssev.vote("revenue", replies, "--dry-run")["confidence"] == "high"
    ssev.llm.reply(replies)
    answer = ssev.ask("revenue", "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("medium", 3)
    assert "refunds may not count" in answer["reason"]
    ssev.llm.reply(replies[0])
    assert "refunds may not count" in ssev("generate", "revenue", "--dry-run").stdout


def test_framings_of_one_model_weigh_less_than_models(ssev):
    ssev.llm.reply({"a": TOTAL, "b": KEPT, "c": KEPT})
    ssev.write("ssev.yml", "generators: 4")
    answer = ssev.ask("revenue", "--model=a", "--model=b", "--model=c", "--dry-run")
    assert (answer["confidence"], "refunded" in answer["sql"]) == ("medium", True)


@pytest.mark.parametrize(
    ("replies", "args", "why"),
    [
        ([KEPT, TOTAL, TOTAL, TOTAL], [], "56,374.50, and this one gives 60,807.60"),
        ([TOTAL], ["--effort=single"], "Only 1 query voted"),
        ([TOTAL], ["--offline"], "no warehouse"),
        ([f"{TOTAL} group by status having count(*) < 0"], [], "no rows"),
        (["NOT IN PROJECT: none", TOTAL, TOTAL, TOTAL], [], "can't answer"),
        (["select 12 as revenue"], [], "warning"),
    ],
)
def test_an_answer_that_is_not_high_says_why(ssev, replies, args, why):
    answer = ssev.vote("revenue", replies, "--dry-run", *args)
    assert answer["confidence"] != "high" and why in answer["reason"]


def test_generators_that_ask_to_look_share_one_look(ssev):
    answer, [seen] = look_with(ssev, ("run_query", {"sql": "select distinct status from orders"}))
    assert "'refunded'" in seen
    assert (answer["confidence"], answer["usage"]["calls"]) == ("high", 3 + 2)
    assert "refunded" in answer["sql"]


def test_each_tool_finds_what_it_is_for(ssev):
    _, (described, searched, found) = look_with(
        ssev,
        ("describe_table", {"table": "ORDERS"}),
        ("search_tables", {"words": "product price"}),
        ("find_value", {"value": "zurich", "table": "customers"}),
    )
    assert "order_total" in described and "'refunded'" in described
    assert "products(" in searched
    assert found == "customers.city: 'Zürich'"


def test_tools_pass_the_guard_and_the_masking(ssev):
    [[email]] = ssev.sql("select min(email) from customers")
    orders = ssev.sql("select count(*) from orders")
    _, results = look_with(
        ssev,
        ("run_query", {"sql": "delete from orders"}),
        ("run_query", {"sql": "select email, country from customers"}),
        ("run_query", {"sql": "select cast(email as int) from customers"}),
        ("describe_table", {"table": "customers"}),
        ("find_value", {"value": email}),
    )
    assert results[0].startswith("-- Failed") and "Returned" in results[1]
    assert not any("@example.test" in result for result in results)
    assert ssev.sql("select count(*) from orders") == orders


def test_tools_know_no_table_that_is_excluded(ssev):
    ssev.write("ssev.yml", "exclude: [products]")
    _, (described, queried) = look_with(
        ssev, ("describe_table", {"table": "products"}), ("run_query", {"sql": "from products"})
    )
    assert described.startswith("There is no such table") and queried.startswith("-- Failed")


def test_a_bad_tool_call_is_explained(ssev):
    calls = [("nope", {}), ("run_query", "{not json"), ("run_query", {"sql": 3})]
    answer, results = look_with(ssev, *calls, *[("search_tables", {"words": "orders"})] * 3)
    assert "no such tool" in results[0] and all("`sql`" in result for result in results[1:3])
    assert results[-1].startswith("Not run") and answer["confidence"] == "high"


def test_a_model_that_never_stops_looking_keeps_its_first_query(ssev):
    endless = call_tool("run_query", sql="select 1")
    ssev.llm.reply([LOOK, endless])
    answer = ssev.ask("revenue", "--effort=single", "--dry-run")
    assert (answer["columns"], answer["usage"]["calls"]) == (["revenue"], 1 + 4)


def test_a_model_with_no_tool_calls_still_answers(ssev):
    ssev.write("ssev.yml", "models: [{name: m, tool_calls: false}]")
    ssev.llm.reply(LOOK)
    answer = ssev.json("generate", "revenue", "--dry-run", env={"SSEV_MODEL": ""})
    assert (answer["confidence"], answer["usage"]["calls"]) == ("medium", 3)
    assert "Need to look" not in ssev.prompts[0]


def test_a_dispute_goes_to_a_generator_with_both_results_and_tools(ssev):
    ssev.vote("revenue", [KEPT, TOTAL, TOTAL, TOTAL, TOTAL], "--dry-run")
    *_, judge = ssev.llm.requests
    assert (judge.model, len(judge.tools)) == ("m4", 4)
    assert all(part in judge.prompt for part in (KEPT, "56374.5", "60807.6"))
    assert judge.prompt.endswith("Question: revenue")


@pytest.mark.parametrize("repaired", [FANNED, "select 5 as revenue", f"{TOTAL} where status = 'X'"])
def test_a_repair_that_keeps_the_finding_or_brings_another_replaces_nothing(ssev, repaired):
    ssev.llm.reply(lambda request: repaired if is_repair(request) else FANNED)
    answer = ssev.ask("revenue", "--dry-run", code=3)
    assert (answer["confidence"], "order_items" in answer["sql"]) == ("low", True)


def test_a_shared_finding_is_sent_back_once_with_its_correction(ssev):
    ssev.llm.reply(LAST_DAY)
    answer = ssev.ask("orders in January 2026", "--dry-run", code=3)
    assert (answer["confidence"], answer["usage"]["calls"]) == ("low", 3 + 1)
    assert all(part in ssev.prompts[-1] for part in ("Corrected for this alone", "when corrected"))


def test_a_correction_that_gives_the_others_result_needs_no_call(ssev):
    right = "select count(*) from orders where date_trunc('month', ordered_at) = '2026-01-01'"
    answer = ssev.vote("orders in January 2026", [LAST_DAY, right, right], "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("high", 3)
    assert answer["rows"] == ssev.sql(right) != ssev.sql(LAST_DAY)


def test_a_flaw_that_four_models_keep_is_not_put_to_a_fifth(ssev):
    answer = ssev.vote("revenue", [FANNED] * 5, "--dry-run", code=3)
    assert [request.model for request in ssev.llm.requests[3:]] == ["m1", "m4"]
    assert answer["confidence"] == "low"


def test_a_generator_may_stand_by_a_doubt_which_then_remains(ssev):
    ssev.llm.reply("select count(*) as n from orders where status = 'competed'")
    answer = ssev.ask("competed orders", "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("medium", 3 + 1)
    assert "or the same one if it is right" in ssev.prompts[-1] and answer["warnings"]


SHARE = "avg(case when status = 'refunded' then 1.0 else 0 end)"
FORMS = {
    "fraction": f"select {SHARE} as share from orders",
    "percent": f"select 100 * {SHARE} as share from orders",
    "rounded": f"select round(100 * {SHARE}, 1) as share from orders",
}


@pytest.mark.parametrize(
    ("question", "form"),
    [
        ("What percentage of orders is refunded?", "percent"),
        ("What fraction of orders is refunded?", "fraction"),
        ("Refunded orders in percent, to one decimal", "rounded"),
    ],
)
def test_rounding_and_a_percent_scale_are_one_reading(ssev, question, form):
    answer = ssev.vote(question, list(FORMS.values()), "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("high", 3)
    assert answer["rows"] == ssev.sql(FORMS[form])


def test_an_extra_label_is_one_reading_and_is_kept_where_it_is_asked_for(ssev):
    by_city = "select city, {} count(*) as n from customers group by city, country"
    replies = [by_city.format(label) for label in ("", "country,", "")]
    assert ssev.vote("customers by city", replies, "--dry-run")["columns"] == ["city", "n"]
    answer = ssev.vote("customers by city and country", replies, "--dry-run")
    assert (answer["confidence"], answer["columns"]) == ("high", ["city", "country", "n"])
    in_germany = "select {} city from customers where country = 'Germany'"
    replies = [in_germany.format(label) for label in ("country,", "", "")]
    assert ssev.vote("cities in the country Germany", replies, "--dry-run")["columns"] == ["city"]


@pytest.mark.parametrize(
    "pair",
    [
        (TOTAL, "select sum(order_total) * 100 from orders"),
        (TOTAL, "select sum(order_total), count(*) from orders"),
        ("select avg(order_total) from orders", "select avg(order_total) + 0.001 from orders"),
        ("select avg(quantity) from order_items", "select avg(quantity) / 100 from order_items"),
        (
            "select round(avg(order_total), 1) from orders",
            "select avg(order_total) + 0.2 from orders",
        ),
        (
            "select * from (values ('a', round(1.04, 1)), ('b', 2.0))",
            "select * from (values ('b', 1.04), ('a', 2.0))",
        ),
    ],
)
def test_cents_another_measure_and_other_figures_are_other_readings(ssev, pair):
    with ssev.api() as api:
        assert len(api.verify("a figure", list(pair)).readings) == 2


def test_cached_tokens_are_reported(ssev):
    usage = {"prompt_tokens": 9000, "prompt_tokens_details": {"cached_tokens": 1024}}
    ssev.llm.reply(Raw(body={"choices": [{"message": {"content": TOTAL}}], "usage": usage}))
    assert "(3,072 cached)" in ssev("generate", "revenue", "--dry-run").stdout
