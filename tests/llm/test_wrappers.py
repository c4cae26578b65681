"""SQL in the rarer wrappers is read whole, or passed on in a form that the guard sends back."""

import pytest

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import Refused
from ssev_dbt.llm.reply import read_reply
from ssev_dbt.sql.guard import Guard
from tests.support.lab import model

SQL = "select a from orders where b > 1 and c = 'x </think> y: <sql> &amp;'"


@pytest.mark.parametrize(
    "wrapper",
    [
        "```{sql}\n@\n```",
        "```sql:q.sql\n@\n```",
        "```\nsql\n@\n```",
        "｀｀｀sql\n@\n｀｀｀",
        "> ```sql\n> @\n> ```",
        "```sql\\n@\\n```",
        '"@"',
        "**@**",
        "SQL：@",
        "@\n这个查询返回结果。",
        '```python\nq = """@"""\n```',
        "Here: <sql>@</sql>",
        '<sql dialect="duckdb"><![CDATA[@]]></sql>',
        "<response><sql_query>@</sql_query><why>x</why></response>",
        "<answer><sql>@</sql></answer>",
        "[SQL]@[/SQL]",
        "@<|im_end|>",
        'Here you go:\n{"sql": "@"}\nDone.',
        '[{"answer": {"sqlQuery": "@"}}]',
        '<tool_call>\n{"name": "run", "arguments": {"query": "@"}}\n</tool_call>',
        "◁think▷select 2◁/think▷@",
        "<seed:think>select 2</seed:think>@",
        "@\n<reflection>\nselect 2 from orders\n</reflection>",
        "```sql\n@\n```\nDo not write:\n```sql\nselect 2\n```",
        "```sql\n@\n```\nFor example, to see all:\n```sql\nselect 2\n```",
        "```sql\n@\n```\nThe filter is:\n```sql\nWHERE b > 1\n```",
        "```sql\n@\n```\nIf that is too many, add:\n```sql\nlimit 5\n```",
    ],
)
def test_read_whole(wrapper):
    assert read_reply(wrapper.replace("@", SQL)).sql == SQL


def test_an_escaped_line_break_ends_a_comment_but_stays_in_a_string():
    assert read_reply("select a -- all\\nfrom t").sql == "select a -- all\nfrom t"
    assert read_reply("select 'a\\nb' from t").sql == "select 'a\\nb' from t"


@pytest.mark.parametrize(
    "reply",
    [
        '{"sql": "select a from orders',
        "{'sql': 'select a from orders where c = 'x''}",
        "<|begin_of_box|>select a from orders<|end_of_box|>",
        "```sql\nselect a from orders\n```\nand then:\n```sql\nwhere b > 1\n```",
        "```sql\nselect a from orders -- all\\nwhere b > 1\n```",
    ],
)
def test_sent_back(reply):
    sql = read_reply(reply).sql
    assert sql
    with pytest.raises(Refused):
        Guard(Catalog("duckdb", (model("orders"),))).admit(sql)


def test_sql_quoted_in_a_refusal_is_not_an_answer():
    assert read_reply('I would need "select pay from staff", and there is none.').sql is None
