"""The typed lines of a reply."""

from datetime import date

import pytest

from ssev_dbt.core.understanding import Period, SortKey, Understanding
from ssev_dbt.llm.reply import read_reply
from tests.support.command import fenced

SQL, OTHER = "select 1 as a", "select 2 as b"
STATED = (
    '{"grain": ["Month"], "order": ["o.revenue DESC"], "limit": 5, '
    '"period": ["2024-01-01", null], "filters": ["orders.status"]}'
)


@pytest.mark.parametrize(
    "line", ["Understood: {}", "**Understood:** `{}`", "Understood:\n```json\n{}\n```"]
)
def test_what_was_understood_is_typed(line):
    reply = read_reply(f"{line.format(STATED)}\n{fenced(SQL)}")
    period = Period(date(2024, 1, 1), None)
    assert reply.sql == SQL
    assert reply.understood == Understanding(
        ("month",), (SortKey("revenue", True),), 5, period, ("status",)
    )


@pytest.mark.parametrize(
    ("stated", "understood"),
    [
        ('{"grain": [], "limit": "five", "period": ["May", "June"]}', Understanding(grain=())),
        ('{"order": ["a desc", "b"], "limit": 0, "filters": 3}', Understanding()),
        ("{grain: month}", None),
    ],
)
def test_a_malformed_part_is_not_stated(stated, understood):
    reply = read_reply(f"Understood: {stated}\n{fenced(SQL)}")
    assert (reply.sql, reply.understood) == (SQL, understood)


def test_a_bare_query_states_nothing():
    reply = read_reply(f"Sure: here it is.\n{fenced(SQL)}")
    assert (reply.understood, reply.sure, reply.look, reply.other_reading) == (None, None, "", None)


def test_another_reading_is_never_taken_for_the_answer():
    after = (
        f"Sure: no, two roles fit\nOther reading: 30% | one total\n{fenced(OTHER)}Explanation: x"
    )
    reply = read_reply(fenced(SQL, after))
    other = reply.other_reading
    assert (reply.sql, reply.explanation) == (SQL, "x")
    assert (reply.sure, reply.why_unsure) == (False, "two roles fit")
    assert (other.percent, other.meaning, other.sql) == (30, "one total", OTHER)


def test_lines_may_come_between_another_reading_and_its_query():
    reply = read_reply(fenced(SQL, f"Other reading: one total\nExplanation: x\n\n{fenced(OTHER)}"))
    assert (reply.sql, reply.explanation, reply.other_reading.sql) == (SQL, "x", OTHER)
    assert read_reply(f"Other reading: none\n{fenced(SQL)}").sql == SQL


@pytest.mark.parametrize(("line", "look"), [("the role codes", "the role codes"), ("none", "")])
def test_a_request_to_look(line, look):
    reply = read_reply(fenced(SQL, f"Sure: yes\nNeed to look: {line}\nOther reading: none"))
    assert (reply.sql, reply.sure, reply.look, reply.other_reading) == (SQL, True, look, None)


def test_a_reason_keeps_the_quote_that_it_starts_with():
    reply = read_reply('```sql\nselect 1\n```\nSure: "no", "all rows" is unclear')
    assert reply.why_unsure == '"all rows" is unclear'
