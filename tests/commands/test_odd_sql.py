"""Mistyped and outsized SQL, from the reply to the answer."""

import pytest

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import TooLarge
from ssev_dbt.sql.guard import Guard
from tests.support.command import fenced


def test_a_sure_character_is_retyped_with_no_repair(ssev):
    ssev.llm.reply(fenced("select\xa0max(5) −1 as n，‘a，b’ as s from orders；"))
    answer = ssev.ask("a constant", "--dry-run")
    assert (answer["rows"], answer["usage"]["calls"]) == ([[4, "a，b"]], 3)


@pytest.mark.parametrize("value", ["max(5) –1", "max(1) + 1０"])
def test_an_unclear_character_is_sent_back(ssev, value):
    ssev.llm.reply([fenced(f"select {value} from orders"), fenced("select max(4) n from orders")])
    assert ssev.ask("a constant", "--dry-run", "--effort=single")["rows"] == [[4]]
    assert "not plain SQL" in ssev.prompts[1]


@pytest.mark.parametrize(
    ("start", "part", "most", "words"),
    [
        ("select 1", " union all (with a as (select 1) select 1)", 250, "500 CTEs"),
        ("select 1 from (values (1))", " cross join (values (1))", 200, "200 joins"),
        ("select 1", " + 1", 1498, "1,500 operators"),
    ],
)
def test_limits_on_a_querys_parts(start, part, most, words):
    guard = Guard(Catalog("duckdb", ()))
    assert guard.admit(start + part * most)
    with pytest.raises(TooLarge, match=words):
        guard.admit(start + part * (most + 1))


def test_a_query_too_large_to_check_is_answered_and_says_so(ssev):
    whens = " ".join(f"when status = 'v{n}' then {n}" for n in range(2600))
    ssev.llm.reply(fenced(f"select count(case {whens} end) as n from orders"))
    answer = ssev.ask("How many orders?", "--dry-run")
    assert (answer["rows"], answer["confidence"]) == ([[0]], "medium")
    assert "could not follow" in " ".join(answer["warnings"])
