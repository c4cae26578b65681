"""Long calls, cancelled calls, and a driver that prints."""

import asyncio
import threading

from mcp import Client

from ssev_dbt.mcp import build_server
from ssev_dbt.warehouse.login import Login

COUNT = "select count(*) as n from orders"


def test_a_long_call_sends_progress_and_a_cancelled_one_writes_nothing(ssev, monkeypatch):
    monkeypatch.setattr("ssev_dbt.mcp.PROGRESS_SECONDS", 0.05)
    asked, released, progress = threading.Event(), threading.Event(), []

    def reply(request):
        asked.set()
        released.wait(60)
        return COUNT

    async def heard(done, total, message):
        progress.append(done)

    async def drive(api):
        async with Client(build_server(api)) as client:
            arguments = {"question": "orders", "write": True}
            call = asyncio.ensure_future(
                client.call_tool("generate", arguments, progress_callback=heard)
            )
            while not (asked.is_set() and len(progress) > 1):
                assert not call.done()
                await asyncio.sleep(0.05)
            call.cancel()
            assert not (await client.call_tool("context", {"question": "orders"})).is_error
            released.set()

    before = ssev.files()
    ssev.llm.reply(reply)
    with ssev.api(models=["m"]) as api:
        asyncio.run(drive(api))  # which waits for the call's thread to end
    assert progress == sorted(set(progress))
    assert ssev.files() == before


def test_a_sign_on_prompt_does_not_spoil_the_json(ssev, monkeypatch):
    log_in = Login.__init__

    def noisy(*args):
        print("Initiating login request with your identity provider.")
        log_in(*args)

    monkeypatch.setattr(Login, "__init__", noisy)
    ssev.llm.reply(COUNT)
    assert ssev.ask("orders", "--dry-run")["status"] == "answered"
