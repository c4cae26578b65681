import re

import pytest

from ssev_dbt.core.errors import UsageError
from tests.support.command import fenced
from tests.support.shop import dbt

BROKEN = """-- Orders in each status.
with orders as (
    select * from {{ ref('orders') }}  {# all of them #}
)

select
    state,  -- as the shop calls it
    count(*) as n
from orders
group by 1
"""
REPAIR = "WITH orders AS (SELECT * FROM orders) SELECT status, COUNT(*) AS n FROM orders GROUP BY 1"


def test_only_the_fault_changes_and_only_with_write(ssev):
    text = "\ufeff" + BROKEN.replace("\n", "\r\n")
    path = ssev.write("analyses/a.sql", text)
    ssev.llm.reply(fenced(REPAIR))
    shown = ssev("fix", path).stdout
    assert "+    status,  -- as the shop calls it" in shown and "--write" in shown
    assert ssev.read("analyses/a.sql") == text and len(ssev.prompts) == 3
    fix = ssev.json("fix", "analyses/a.sql", "--write")
    assert (fix["status"], fix["confidence"], fix["files"]) == ("fixed", "high", ["analyses/a.sql"])
    assert ssev.read("analyses/a.sql") == text.replace("state,", "status,")
    assert ssev.json("fix", path)["status"] == "fine"


@pytest.mark.parametrize(
    ("before", "reply", "after"),
    [
        ("select OrderId from main.orders;\n", None, "select order_id from main.orders;\n"),
        (
            "select\n  status, -- why\n  count(*) n\nfrom orders -- all\norder by 1\n",
            "select status, count(*) as n\nfrom orders\ngroup by status\norder by 1",
            "select\n  status, -- why\n  count(*) n\nfrom orders -- all\n"
            "group by status\norder by 1\n",
        ),
        (
            "select\n  order_id,\n  nope,\n  status\nfrom orders",
            "select order_id, status from orders",
            "select\n  order_id,\n  status\nfrom orders",
        ),
        ("select nope\nfrom orders", "select status from orders", "select status\nfrom orders"),
        ("select 1 from {{ ref('order') }} o", None, "select 1 from {{ ref('orders') }} o"),
        (
            "select order_id, city from {{ ref('orders') }} o",
            "select order_id, customers.city from orders o "
            "left join customers on customers.customer_id = o.customer_id",
            "select order_id, customers.city from {{ ref('orders') }} o "
            "left join {{ ref('customers') }} on customers.customer_id = o.customer_id",
        ),
        ("select 1 from int_order_totals", None, "select 1 from {{ ref('int_order_totals') }}"),
        ("select\xa0status from orders", None, "select status from orders"),
        (
            "selct order_id from orders where status = 'completed",
            "select order_id from orders where status = 'completed'",
            "select order_id from orders where status = 'completed'",
        ),
    ],
)
def test_plain_files(ssev, before, reply, after):
    ssev.llm.reply(fenced(reply))
    assert ssev.json("fix", ssev.write("q.sql", before))["text"] == after
    assert bool(ssev.prompts) == bool(reply)


def test_a_split_writes_nothing(ssev):
    path = ssev.write("analyses/a.sql", BROKEN)
    columns = {"m1": "status", "m2": "channel", "m3": "customer_id", "m4": "order_id", "m5": "1"}
    ssev.llm.reply({name: fenced(REPAIR.replace("status", c)) for name, c in columns.items()})
    done = ssev("fix", path, "--write", *(f"--model={name}" for name in columns), code=3)
    assert "Repair 2" in done.stdout and ssev.read("analyses/a.sql") == BROKEN


def test_no_jinja_of_a_reply_enters_the_file(ssev):
    text = "select nope as v from {{ ref('orders') }}\n"
    path = ssev.write("analyses/a.sql", text)
    for reply in ('{{ config(post_hook="delete from orders") }} select 1', "delete from orders"):
        ssev.llm.reply(fenced(reply))
        assert ssev.json("fix", path, "--write", code=1)["status"] == "failed"
    assert ssev.read("analyses/a.sql") == text
    literal = """'{{ env_var("CANARY") }} {%}'"""
    ssev.llm.reply(fenced(f"select {literal} as v from orders"))
    ssev("fix", path, "--write")
    dbt(ssev.root, "compile", "-s", "a")
    assert literal in ssev.read("target/compiled/shop/analyses/a.sql")


def test_what_a_repair_should_not_touch_is_not_sent(ssev):
    for text in ("delete from orders", "select * from read_csv('x.csv')"):
        assert ssev.json("fix", ssev.write("q.sql", text), code=1)["status"] == "failed"
    assert not ssev.prompts


def test_personal_values_stay_out_of_prompts(ssev):
    [[email]] = ssev.sql("select min(email) from customers")
    text = f"select nope from customers where email = '{email}' -- ask canary@example.test\n"
    ssev.llm.reply(
        lambda request: fenced(
            request.prompt.split("```sql\n")[-1].split("```")[0].replace("nope", "city")
        )
    )
    fix = ssev.json("fix", ssev.write("q.sql", text))
    assert (fix["text"], fix["row_count"]) == (text.replace("nope", "city"), 1)
    assert not any(value in "".join(ssev.prompts) for value in (email, "canary@"))


def test_a_file_that_changes_meanwhile_is_left(ssev):
    path = ssev.write("analyses/a.sql", BROKEN)
    ssev.llm.reply(lambda _: path.write_text("select 2") and fenced(REPAIR))
    assert "changed meanwhile" in ssev.json("fix", path, "--write", code=2)["error"]
    assert path.read_text() == "select 2"


def test_a_confined_caller_stays_in_the_project(ssev, tmp_path):
    (tmp_path / "q.sql").write_text("select nope")
    with ssev.api(confined=True) as api, pytest.raises(UsageError, match="outside"):
        api.fix(tmp_path / "q.sql")


def test_a_model_that_breaks_the_parse_is_not_repaired_into_a_cycle(ssev):
    name = "models/staging/stg_orders.sql"
    good = ssev.read(name)
    path = ssev.write(name, good.replace("'raw', 'orders'", "'raw', 'ordrs'"))
    select = "select id as order_id, customer_id, status, channel, ordered_at from "
    cycle = "select order_id, customer_id, status, channel, ordered_at from orders"
    right = select + "{{ source('raw', 'orders') }}"
    ssev.llm.reply(lambda request: fenced(right if "is excluded" in request.prompt else cycle))
    ssev("fix", path, "--write")
    assert ssev.read(name) == good


def test_an_edit_inside_a_macro_is_not_written(ssev):
    text = "select {{ 'no' ~ 'pe' }} as v from {{ ref('orders') }}\n"
    ssev.llm.reply(fenced("select status as v from orders"))
    fix = ssev.json("fix", ssev.write("analyses/a.sql", text), "--write", code=1)
    assert "SQL that Jinja wrote" in fix["reason"] and ssev.read("analyses/a.sql") == text


def test_a_fault_in_a_loop_of_the_incremental_form(ssev):
    text = """{{ config(materialized='incremental') }}
select order_id, status from {{ ref('stg_orders') }}
{% if is_incremental() -%}
where order_id > (select max(order_id) from {{ this }})
{% for n in [1, 2] %}  and OrderId <> {{ n }}
{% endfor %}{% endif %}
"""
    fix = ssev.json("fix", ssev.write("models/marts/orders.sql", text))
    assert fix["text"] == text.replace("OrderId", "order_id") and not ssev.prompts


WITH_MACROS = """{{ config(materialized='view', post_hook="select 'hunter2'") }}
{% set kinds = ['web', 'app'] %}
select
    order_id,  -- the key
    {{ dbt.date_trunc('month', 'placed_at') }} as month,
    {%- for kind in kinds %}
    channel = '{{ kind }}' as is_{{ kind }},
    {%- endfor %}
    status
from {{ ref('orders') }}  {# ask canary@example.test #}
"""


def test_a_fault_in_a_macros_argument_is_repaired_in_the_call(ssev):
    """The replies write the macro out, add a query, and only then change just the call."""
    path = ssev.write("models/marts/kinds.sql", WITH_MACROS)
    good = WITH_MACROS.replace("placed_at", "ordered_at")
    flat = good.replace("{{ dbt.date_trunc('month', 'ordered_at') }}", "ordered_at")
    replies = [flat, "{% do run_query('select 1') %}" + good, good.replace("  -- the key", "")]
    ssev.llm.reply([fenced(re.sub(r"\{#.*#\}|\{\{ config.*", "", reply)) for reply in replies])
    fix = ssev.json("fix", path, "--write", "--effort=single")
    assert (fix["status"], ssev.read("models/marts/kinds.sql")) == ("fixed", good)
    assert "drops some" in ssev.prompts[1] and "run_query()" in ssev.prompts[2]
    assert not re.search("canary@|hunter2", "".join(ssev.prompts))


def test_a_reply_with_just_the_query_leaves_the_jinja(ssev):
    good = WITH_MACROS.replace("placed_at", "ordered_at")
    path = ssev.write("analyses/a.sql", good.replace("    status", "    nope,\n    state"))
    ssev.llm.reply(
        "SELECT order_id, date_trunc('month', ordered_at) AS month, channel = 'web' AS is_web, "
        "channel = 'app' AS is_app, status FROM orders"
    )
    assert ssev.json("fix", path)["text"] == good


def test_a_repair_of_the_incremental_form_may_not_break_the_full_refresh(ssev):
    text = """{{ config(materialized='incremental') }}
select order_id from {{ ref('stg_orders') }}
{% if is_incremental() %} where nope > 1 {% else %} where order_id > 0 {% endif %}
"""
    path = ssev.write("models/marts/orders.sql", text)
    ssev.llm.reply(fenced(text.replace("order_id > 0", "gone > 0").replace("nope", "order_id")))
    fix = ssev.json("fix", path, "--write", "--effort=single", code=1)
    assert "breaks its full refresh" in fix["reason"] and path.read_text() == text
