"""A difference that the data or the question rules out costs no call, and no confidence."""

import pytest

COUNT = "select count(*) as n from orders where status = '{}'"
BUSIEST = "select channel{} from orders group by channel order by count(*) desc limit 1"


def test_a_value_in_another_case_is_respelt_where_that_gives_a_sound_result(ssev):
    replies = [COUNT.format(value) for value in ("Completed", "completed", "completed")]
    answer = ssev.vote("How many completed orders?", replies, "--dry-run")
    assert (answer["confidence"], answer["usage"]["calls"]) == ("high", 3)
    assert answer["sql"].endswith("status = 'completed'")


@pytest.mark.parametrize(
    ("question", "confidence"),
    [
        ("Which channel has the most orders?", "high"),
        ("Which channel has the most orders, and how many?", "medium"),
    ],
)
def test_the_figure_of_a_ranking_is_optional_unless_more_is_asked(ssev, question, confidence):
    replies = [BUSIEST.format(figure) for figure in (", count(*) as n", "", "")]
    assert ssev.vote(question, replies, "--dry-run")["confidence"] == confidence


def test_a_declared_join_that_matches_nothing_is_named_and_not_sent_back(ssev):
    ssev.sql("update orders set customer_id = customer_id + 100000")
    ssev.llm.reply("select o.order_id, c.city from orders o join customers c using (customer_id)")
    answer = ssev.ask("Each order's city", "--dry-run")
    assert answer["usage"]["calls"] == 3 and "match no row" in answer["warnings"][0]
