"""One short walk through the product. `.ci/lowest-versions` takes it on the oldest libraries."""

import asyncio
import os

from mcp import Client, StdioServerParameters, stdio_client

from tests.support.command import PROGRAM, strict_json

TOTAL = "select sum(order_total) as revenue from orders"
FANNED = "select sum(order_total) from orders join order_items using (order_id)"


def test_a_right_query_is_high_and_is_written_checked_and_approved(ssev):
    ssev.llm.reply(TOTAL)
    with ssev.api() as api:
        api.add_rule("Revenue is the sum of order totals.")
    shown = ssev("generate", "revenue of all orders", "--name", "revenue").output
    assert "high" in shown.lower()
    assert "Revenue is the sum of order totals." in ssev.prompts[0]
    assert "{{ ref('orders') }}" in ssev.read("analyses/revenue.sql")
    assert ssev.json("check")["ok"]
    ssev("approve", "revenue")


def test_a_fan_out_is_low(ssev):
    ssev.llm.reply(FANNED)
    with ssev.api() as api:
        answer = api.generate("revenue of all orders")
    assert (answer.confidence, answer.files) == ("low", ())


def test_mcp_serves_tables_and_values(ssev):
    server = StdioServerParameters(
        command=PROGRAM[0], args=[*PROGRAM[1:], "mcp"], env=os.environ | ssev.env
    )

    async def call():
        async with Client(stdio_client(server)) as client:
            return await client.call_tool("context", {"question": "orders that were refunded"})

    context = strict_json(asyncio.run(call()).content[0].text)
    assert "orders" in context["tables"]
    assert "'refunded'" in str(context)
