import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client, StdioServerParameters

from ssev_dbt import SsevError
from tests.support.command import PROGRAM, strict_json
from tests.support.shop import dbt

COUNTS = [f"select count({what}) as n from orders" for what in ("*", "order_id", "status")]


def test_sixteen_threads_each_get_their_own_answer(ssev, capfd):
    sql = "select count(*) as n from orders where order_id <= {}"
    ssev.llm.reply(lambda request: sql.format(request.prompt.split()[-1]))
    limits = [row[0] for row in ssev.sql("select order_id from orders order by 1 limit 16")]
    with ssev.api() as api, ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda limit: api.generate(f"orders up to {limit}"), limits))
    assert [answer.rows for answer in answers] == [((n,),) for n in range(1, 17)]
    assert len({answer.files for answer in answers}) == 16
    assert tuple(capfd.readouterr()) == ("", "")


def test_it_works_inside_a_running_event_loop_and_raises_our_errors(ssev):
    ssev.llm.reply(COUNTS[0])

    async def notebook():
        with ssev.api() as api:
            with pytest.raises(SsevError, match="Did you mean `effort`"):
                api.generate("x", efort="single")
            for question, candidates in ((7, ["select 1"]), ("\ud800", ["select 1"]), ("x", [7])):
                with pytest.raises(SsevError, match="text"):
                    api.verify(question, candidates)
            return api.generate("How many orders?", dry_run=True)

    assert asyncio.run(notebook()).confidence == "high"


def test_verify_gives_the_guards_verdict_the_checks_and_the_vote(ssev):
    fanned = "select sum(order_total) from orders join order_items using (order_id)"
    with ssev.api() as api:
        assert api.verify("How many orders?", COUNTS).confidence == "high"
        assert api.verify("How many orders?", [COUNTS[0]] * 3).confidence == "unverified"
        answer = api.verify("revenue", ["drop table orders", "select city from orders", fanned])
    refused, failed, ran = answer.candidates
    assert (refused.status, failed.status, ran.status) == ("refused", "failed", "ran")
    assert "customers" in failed.error
    assert "times" in ran.findings[0]
    assert (ssev.prompts, answer.files) == ([], ())


def test_a_confined_object_follows_no_link_out_of_the_project(ssev, tmp_path):
    outside = (ssev.root / "analyses").rename(tmp_path / "outside")
    (ssev.root / "analyses").symlink_to(outside)
    with ssev.api(confined=True) as api, pytest.raises(SsevError, match="outside the project"):
        api.verify("x", COUNTS, write=True)


def test_the_official_client_drives_every_tool(ssev):
    server = StdioServerParameters(
        command=PROGRAM[0], args=[*PROGRAM[1:], "mcp"], env={**os.environ, **ssev.env}
    )

    async def drive():
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                text = result.content[0].text
                assert "@example.test" not in text
                return text if result.is_error else strict_json(text)

            tools = {tool.name for tool in (await client.list_tools()).tools}
            assert tools == {"generate", "verify", "context", "show", "check", "review"}
            assert "orders" in (await call("context", question="orders"))["tables"]
            assert "empty" in await call("context", question=" ")

            before = ssev.files()
            ssev.llm.reply("select customer_id, email from customers order by 1")
            assert (await call("generate", question="addresses"))["rows"][0][0] == 1
            verdict = await call("verify", question="How many orders?", candidates=COUNTS)
            assert (verdict["confidence"], ssev.files()) == ("high", before)

            written = await call("generate", question="addresses", write=True)
            assert written["files"][0] == "analyses/addresses.sql"
            assert (await call("show"))["answers"][0]["name"] == "addresses"
            assert (await call("show", name="addresses"))["rows"] == written["rows"]
            assert (await call("check"))["ok"]

            await call("show", name="addresses", output="addresses.csv")
            assert "@" not in ssev.read("addresses.csv")
            assert ssev.read("addresses.csv").count("\n") == written["row_count"] + 1
            assert "outside" in await call("generate", question="addresses", output="../a.csv")

            assert "needs a git repository" in await call("review", base="HEAD")
            ssev.write("analyses/odd.sql", "select cast(email as int) from {{ ref('customers') }}")
            [odd] = (await call("review", names=["odd"]))["models"]
            assert [finding["kind"] for finding in odd["findings"]] == ["run"]

            ssev.write("models/newcomer.sql", "select 5 as n")
            dbt(ssev.root, "run", "-s", "newcomer")
            verdict = await call("verify", question="n", candidates=["select n from newcomer"])
            assert verdict["rows"] == [[5]]

    asyncio.run(drive())
