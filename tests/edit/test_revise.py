"""`generate --revise` puts the new query into the file as `edit` and `fix` do."""

import pytest

MINE = """{{ config(tags=['daily']) }}
-- For the Monday meeting.
select
      status  {# as the shop calls it #}
    , count(*) as n  -- orders, not items
from {{ ref('orders') }}
group by status
"""


@pytest.mark.parametrize("name", ["n", "N"])
def test_comments_layout_and_line_endings_stay(ssev, name):
    ssev.llm.reply("select status, count(*) as n from orders group by status")
    ssev.ask("orders by status", "--name=by_status")
    ssev.write("analyses/by_status.sql", "\ufeff" + MINE.replace("\n", "\r\n"))
    ssev.llm.reply(
        f"select status, count(*) as {name}\nfrom orders\nwhere order_id > 3\ngroup by status"
    )
    answer = ssev.ask("after the third", "--revise=by_status")
    text = ssev.read("analyses/by_status.sql")
    wanted = MINE.replace("group by", "where order_id > 3\ngroup by").replace("as n", f"as {name}")
    assert text == "\ufeff" + wanted.replace("\n", "\r\n")
    assert answer["columns"] == ["status", name]
    assert [saved["edited"] for saved in ssev.json("show")["answers"]] == [False]
