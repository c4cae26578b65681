"""`generate --continue`, and the note that a question has an approved answer."""

import pytest

from ssev_dbt import SsevError
from ssev_dbt.generate.approved import _meaning
from tests.support.command import fenced

TOTAL = "select sum(order_total) as revenue from orders"
KEPT = f"{TOTAL} where status <> 'refunded'"
BY_CHANNEL = "select channel, sum(order_total) as revenue from orders group by 1"
TOP = "select order_id, order_total from orders order by order_total desc, order_id limit {}"


def restating(sql, question):
    return fenced(sql, f"Restated: {question}\nExplanation: It adds up orders.")


def test_it_builds_on_an_unwritten_answer_and_saves_one_whole_question(ssev):
    ssev.llm.reply(TOTAL)
    ssev.ask("What is our revenue?", "--dry-run")
    assert "Restated" not in ssev.prompts[0]
    ssev.llm.reply(restating(BY_CHANNEL, "Revenue by channel"))
    answer = ssev.ask("and by channel?", "--continue")
    assert TOTAL in ssev.prompts[-1]
    assert ssev.prompts[-1].endswith("What is our revenue?\nthen: and by channel?")
    assert (answer["question"], answer["confidence"]) == ("Revenue by channel", "high")
    assert (answer["usage"]["calls"], answer["explanation"]) == (3, "It adds up orders.")
    assert "question: Revenue by channel" in ssev.read("analyses/revenue_by_channel.yml")


def test_with_no_restatement_both_parts_are_kept_and_no_file_is_replaced(ssev):
    ssev.llm.reply(TOTAL)
    ssev.ask("revenue")
    before = ssev.files()
    ssev.llm.reply(BY_CHANNEL)
    assert ssev.ask("and by channel?", "--continue")["question"] == "revenue; then: and by channel?"
    ssev.llm.reply(restating(TOTAL, "revenue"))
    assert ssev.ask("drop the channel", "--continue")["files"]
    assert before.items() <= ssev.files().items()


@pytest.mark.parametrize("restated", ["The top 10 orders by total", "The top 5 orders", ""])
@pytest.mark.parametrize("effort", ["standard", "deep"])
def test_a_follow_up_overrides_the_question_before_it(ssev, restated, effort):
    ssev.llm.reply(TOP.format(5))
    ssev.ask("The top 5 orders by total", "--dry-run")
    ssev.llm.reply(restating(TOP.format(10), restated))
    answer = ssev.ask("make it 10", "--continue", "--dry-run", f"--effort={effort}")
    assert "10" in answer["question"]
    assert not any(each["findings"] for each in answer["candidates"])


@pytest.mark.parametrize("restated", ["Revenue in 2025", ""])
def test_a_new_period_draws_no_finding_about_the_old(ssev, restated):
    year = f"{TOTAL} where extract(year from ordered_at) = {{}}"
    ssev.llm.reply(year.format(2024))
    ssev.ask("Revenue in 2024", "--dry-run")
    ssev.llm.reply(restating(year.format(2025), restated))
    assert not ssev.ask("and in 2025?", "--continue", "--dry-run")["warnings"]


def test_only_a_follow_up_can_be_restated(ssev):
    ssev.llm.reply(restating(TOTAL, "Something else"))
    assert ssev.ask("revenue", "--dry-run")["question"] == "revenue"


def test_a_split_follow_up_is_picked_with_the_same_command(ssev):
    ssev.write("ssev.yml", "generators: 2\n")
    ssev.llm.reply(BY_CHANNEL)
    ssev.ask("revenue by channel", "--dry-run")
    replies = [restating(TOTAL, "All revenue"), restating(KEPT, "Revenue kept")]
    split = ssev.vote("in all?", replies, "--continue", code=3)
    assert split["question"] == "revenue by channel; then: in all?"
    assert "waiting" in ssev.ask("other", "--continue", "--pick=2", code=2)["error"]
    picked = ssev.ask("in all?", "--continue", "--pick=2")
    assert (picked["name"], picked["usage"]["calls"]) == ("revenue_kept", 0)


def test_it_takes_a_hand_edit_a_shown_answer_and_skips_a_failure(ssev):
    assert "no last answer" in ssev.ask("and?", "--continue", code=2)["error"]
    ssev.llm.reply(TOTAL)
    ssev.ask("revenue")
    ssev.write("analyses/revenue.sql", "select sum(order_total) as mine from {{ ref('orders') }}")
    ssev.llm.reply("NOT IN PROJECT: weather")
    ssev.ask("the weather", code=1)
    ssev.llm.reply(BY_CHANNEL)
    ssev.ask("by channel", "--continue", "--dry-run")
    assert "as mine" in ssev.prompts[-1] and "weather" not in ssev.prompts[-1]
    ssev("show", "revenue")
    ssev.ask("by status", "--continue", "--dry-run")
    assert ssev.prompts[-1].endswith("Question: revenue\nthen: by status")


def test_the_api_builds_on_the_answer_that_it_is_given(ssev):
    ssev.llm.reply(TOTAL)
    with ssev.api() as api:
        first = api.generate("revenue", dry_run=True)
        api.generate("something else", dry_run=True)
        same = api.generate("by channel", follow_up=first, dry_run=True)
        assert (same.question, same.confidence) == ("revenue; then: by channel", "medium")
        with pytest.raises(SsevError, match="together"):
            api.generate("x", follow_up=True, revise="revenue")


def test_an_approved_answer_is_named_before_any_call(ssev):
    ssev.llm.reply(BY_CHANNEL)
    ssev.ask("revenue by channel")
    assert "approved" not in ssev("generate", "Revenue per channel?", "--dry-run").output
    ssev("approve", "revenue_by_channel")
    ssev.llm.requests.clear()
    assert "show revenue_by_channel" in ssev("generate", "revenue by channel", code=2).stderr
    assert not ssev.prompts
    hints = ssev.ask("What is the revenue for each channel?", "--dry-run")["hints"]
    assert "show revenue_by_channel" in hints[0]


@pytest.mark.parametrize(
    "other", ["orders not shipped", "orders shipped in 2024", "most orders shipped", "orders"]
)
def test_a_word_that_changes_the_meaning_is_no_match(other):
    assert _meaning("Shipped orders") == _meaning("which orders were shipped?") != _meaning(other)
