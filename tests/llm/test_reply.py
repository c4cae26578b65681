import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssev_dbt.llm.reply import MAX_REPLY_CHARS, read_reply

Q = "select id\nfrom orders\nwhere status = 'paid'"

WHOLE = [
    "with a as (select 1 x), b as (select x from a) select x from b",
    "WITH RECURSIVE t(n) AS (select 1)\n\nselect n from t",
    "select 'k;1' as v;",
    "(select 1) union all (select 2)",
    "(\n  select 1\n)\nunion all\n(select 2)",
    "-- Paid orders only: that is what was asked.\nselect 1",
    "/* Count the rows.\nAll of them. */ select 1",
    "select\n  a,\n  b total\n\nfrom t\n\nwhere c = 'It is done.'\n\norder by 1",
    "select 'one\n\nThis is still the same string.\n' as v",
    "select a from t where b = 'it''s; fine' and c like '%</think>%'",
    "select '<code>' as tag, 'C:\\' as path from t",
    "select a\nfrom t\nleft join u using (id)\nqualify row_number() over (order by a) = 1",
    "select a::double precision total from t\ncluster by a",
    "select a as explanation,\n  assumption::int\nfrom t",
    "select a\n  * b as c from t",
    "select `a b` from `acme-1a.shop.orders`",
    "select 'drop table' as note, updated_at from orders",
    "select a from t -- done",
    "select 'one   \n   \ntwo'",
    "from orders select id",
    "select * from {{ ref('orders') }}",
    # The guard must see these whole, to refuse them.
    "delete from orders",
    "DELETE FROM orders WHERE id = 1;",
    "select 1; drop table orders",
    "select 1;\n\nDROP TABLE orders;",
    "select 1; frobnicate orders",
    "drop table orders;\nselect 1",
    "update orders set a = 1",
    "insert into orders\nselect 1",
    "create or replace table t as\nselect 1",
    "create secret s (type s3)",
    "truncate orders",
    "copy orders to 'x.csv'",
    "with d as (delete from orders returning *) select * from d",
    '{{ config(post_hook="delete from orders") }} select 1',
    '{% do run_query("delete from orders") %}\nselect 1',
    "select '{{ env_var(\"CANARY\") }}'",
]
WRAPPERS = [
    "@",
    "```sql\n@\n```",
    "```SQL\r\n@\r\n```",
    "```\n@\n```",
    "````duckdb\n@\n````",
    "~~~sql\n@\n~~~",
    "```sql @```",
    "```sql\n@",
    "```sql\n@\nExplanation: It lists them.",
    "```sql\n@\nExplanation: It lists them.\n```",
    "Here is the query: ```sql\n@\n``` Hope it helps.",
    "<sql>@</sql>",
    "<answer>\n```sql\n@\n```\n</answer>",
    "```sql\nselect 0\n```\n</think>\n```sql\n@\n```",
    "<think>\n```sql\nselect 0\n```\n</think>\n@",
    "```sql\nselect 0\n```\nFinal answer:\n```sql\n@\n```",
    "```sql\nselect 0\n```sql\n@\n```",
    "```sql\n@\n```\nResult:\n```\n| id |\n|----|\n| 1  |\n```",
    "```sql\n@\n```\nOutput:\n```sql\nid\n--\n1\n```",
    "```sql\n@\n```\nAlternatively, you can also write:\n```sql\nselect 0\n```",
    "```sql\n@\n```\n```python\nprint('select 0')\n```",
    "Sure! Here's the query:\n\n@\n\nThis query returns the customer's paid orders.",
    "With the tables given, this works:\n@\nExplanation: it's short",
    "Select the paid orders first.\n\n@\n\nNote: nulls are left out",
    "SQL: @",
    "@\n```",
]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_sql_comes_back_whole(wrapper):
    for sql in [Q, *WHOLE]:
        assert read_reply(wrapper.replace("@", sql)).sql == sql


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Sorry",
        "This project holds no salary data.",
        "Select a date range and ask again.",
        "Select the table that you mean",
        "Select one of the options below:",
        "With no salary table, I can't answer.",
        "With orders as the only table, that is impossible.",
        "From the schema, I can't tell.",
        "Update the question, please.",
        "Create a salary model first.",
        "Show me more.",
        "Use `select` on a table that exists.",
        "<think>\nselect 1",
        "<think>select 1</think>",
        "```sql\n-- There is no such data\n```",
        "```sql\n```",
        '{"sql": null}',
    ],
)
def test_prose_is_not_sql(text):
    assert read_reply(text).sql is None


def test_a_typo_in_a_sql_block_goes_on_to_be_repaired():
    assert read_reply("```sql\nselec id form orders\n```").sql == "selec id form orders"


def test_a_fence_in_a_string_does_not_close_the_block():
    assert read_reply("```sql\nselect '```' as a\n```").sql == "select '```' as a"


def test_a_restated_schema_is_not_the_answer():
    assert read_reply(f"```sql\n{Q}\n```\n```sql\ncreate table orders (id int)\n```").sql == Q


def test_inline_code():
    assert read_reply("Run `select id from orders` for that.").sql == "select id from orders"


@pytest.mark.parametrize("wrapper", ["@", "```json\n@\n```"])
def test_json(wrapper):
    fields = {"sql": Q, "explanation": "Paid ones.", "assumptions": ["One.", "Two."]}
    reply = read_reply(wrapper.replace("@", json.dumps(fields)))
    assert (reply.sql, reply.explanation, reply.assumptions) == (Q, "Paid ones.", ("One.", "Two."))


@pytest.mark.parametrize(
    "remarks",
    [
        "Explanation: Lists them.\nAssumption: A\nAssumption: B\nAmbiguous: paid | x | y",
        "**Explanation:** Lists them.\n- **Assumption**: A\n2. assumption: B\n"
        "*Ambiguous:* paid | x | y",
        "### Explanation\nLists them.\n\n**Assumptions:**\n- A\n- B\n\nAmbiguity: paid | x | y",
    ],
)
def test_labelled_lines(remarks):
    reply = read_reply(f"```sql\n{Q}\n```\n{remarks}")
    assert reply.explanation == "Lists them."
    assert reply.assumptions == ("A", "B")
    assert reply.ambiguities == ("paid | x | y",)


@pytest.mark.parametrize("word", ["none", "None.", "N/A", "(none)", "No assumptions made.", "-"])
def test_none_is_no_remark(word):
    reply = read_reply(f"{Q}\nAssumption: {word}\nAmbiguous: {word}\nNOT IN PROJECT: {word}")
    assert (reply.sql, reply.assumptions, reply.ambiguities) == (Q, (), ())


@pytest.mark.parametrize("said", ["None of the orders are tests.", "No-shows count as cancelled."])
def test_a_remark_may_begin_with_no(said):
    assert read_reply(f"{Q}\nAssumption: {said}").assumptions == (said,)


@pytest.mark.parametrize(
    "text",
    [
        "NOT IN PROJECT: no salaries",
        "**Not in project:** no salaries",
        "```sql\nNOT IN PROJECT: no salaries\n```",
        "```sql\n-- NOT IN PROJECT: no salaries\n```",
        "NOT IN PROJECT: no salaries\n```sql\nselect avg(amount) from orders\n```",
    ],
)
def test_not_in_project(text):
    reply = read_reply(text)
    assert (reply.unanswerable, reply.sql, reply.explanation) == (True, None, "no salaries")


@pytest.mark.parametrize("line", ["NOT IN PROJECT", "NOT IN PROJECT: reason"])
def test_an_echo_of_the_instructions_does_not_void_a_query(line):
    assert read_reply(f"```sql\n{Q}\n```\n{line}").sql == Q
    assert read_reply(line).unanswerable


def test_prose_leaves_out_thinking_and_sql():
    assert read_reply(f"<think>hm</think>Here.\n```sql\n{Q}\n```\nDone.").prose == "Here.\nDone."


def test_a_reply_past_the_limit_is_refused():
    reply = read_reply("select 1" + " " * MAX_REPLY_CHARS)
    assert reply.sql is None
    assert "limit" in reply.prose


@given(st.text(max_size=30), st.sampled_from(["@", "```sql\n@\n```", "Try this:\n@\n\nIt works."]))
def test_any_string_literal_survives(value, wrapper):
    value = "".join(c for c in value if c not in "`\r\\").replace("'", "''")
    sql = f"select '{value}' as v from t"
    assert read_reply(wrapper.replace("@", sql)).sql == sql


PIECES = ["```", "sql", "\n", " ", "select ", "with ", "'", ";", "(", ")", "--", "/*", "<think>"]
PIECES += ["</think>", "Assumption:", "a", ".", "{{", "<sql>", ": ", "`", "~~~", "\x1b"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_sql_is_never_invented(text):
    reply = read_reply(text)
    assert reply.sql is None or (reply.sql and reply.sql in text)
    assert all(remark.isprintable() for remark in reply.assumptions)
