"""`chat`, at a real terminal and through the API."""

import os
import pty
import re
import select
import signal
import threading
import time

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from ssev_dbt import SsevError
from ssev_dbt.api.conversation import Names
from ssev_dbt.cli.chat_input import ChatCompleter
from tests.support.command import PROGRAM, fenced
from tests.support.scripted_model import Raw

TOTAL = "select sum(order_total) as revenue from orders"
KEPT = f"{TOTAL} where status <> 'refunded'"
BY_CHANNEL = "select channel, sum(order_total) as revenue from orders {} group by 1"
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Terminal:
    """A chat whose controlling terminal is a pseudo-terminal, so that Ctrl-C is a real one."""

    def __init__(self, ssev, *args):
        environment = os.environ | ssev.env | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.execve(PROGRAM[0], [*PROGRAM, "chat", *args], environment)
        self.code = None

    def until_prompt(self):
        """What is printed before the next prompt, which starts by turning on bracketed paste."""
        seen, deadline = b"", time.monotonic() + 120
        while b"\x1b[?2004h" not in seen:
            assert select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0], seen
            seen += os.read(self.fd, 4096)
        return " ".join(_ESCAPES.sub("", seen.decode(errors="replace")).split())

    def until(self, word):
        seen = b""
        while word.encode() not in seen:
            assert select.select([self.fd], [], [], 120)[0], seen
            seen += os.read(self.fd, 4096)

    def press(self, keys):
        os.write(self.fd, keys.encode())

    def say(self, line):
        self.press(line + "\r")
        return self.until_prompt()

    def wait(self):
        self.code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self.code

    def __enter__(self):
        self.until_prompt()
        return self

    def __exit__(self, *_):
        if self.code is None:
            os.kill(self.pid, signal.SIGKILL)
            self.wait()
        os.close(self.fd)


def restating(sql, question):
    return fenced(sql, f"Restated: {question}")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")  # the child only calls exec
def test_five_turns_at_a_terminal(ssev):
    ssev.write("ssev.yml", "generators: 2\n")
    before = ssev.files()
    with Terminal(ssev, "--model=a", "--model=b") as chat:
        # 1. A name is completed, and a split is settled.
        ssev.llm.reply({"a": TOTAL, "b": KEPT})
        chat.press("revenue beside order_it\t")
        chat.until("ems")
        assert "Reading 2" in chat.say("")
        assert ssev.prompts[0].endswith("revenue beside order_items")
        assert "split" in chat.say("/save")
        assert "your pick" in chat.say("2")

        # 2. A follow-up builds on the pick.
        kept = BY_CHANNEL.format("where status <> 'refunded'")
        ssev.llm.reply(restating(kept, "Kept revenue by channel"))
        assert "Kept revenue by channel" in chat.say("and by channel?")
        assert KEPT in ssev.prompts[-1]
        assert "ref('orders')" in chat.say("/sql")
        assert "a/direct: reading 1" in chat.say("why?")

        # 3. Ctrl-C stops the question, and not the chat.
        asked = threading.Event()
        ssev.llm.reply(lambda _: asked.set() or Raw(content=TOTAL, delay=100))
        chat.press("only the web\r")
        assert asked.wait(120)
        chat.press("\x03")
        assert "Stopped." in chat.until_prompt()

        # 4. The file is free for a writer, and the history gives the question back.
        ssev.sql("update orders set order_total = 31337 where order_id = 1")
        ssev.llm.reply("select max(order_total) as most from orders")
        assert re.search("31,?337", chat.say("\x1b[A"))
        assert ssev.prompts[-1].endswith("Kept revenue by channel\nthen: only the web")
        assert "Back at: Kept revenue by channel" in chat.say("/undo")

        # 5. The answer is saved, approved and exported.
        ssev.llm.reply(restating(f"{kept} order by 2 desc", "Kept revenue by channel, most first"))
        chat.say("most first")
        assert ssev.files() == before
        calls = len(ssev.prompts)
        assert "analyses/kept.sql" in chat.say("/save kept")
        assert "Approved" in chat.say("/approve")
        assert "Exported" in chat.say(f"/export {ssev.root / 'kept revenue.csv'}")
        assert ssev.read("kept revenue.csv").lstrip("\ufeff").startswith("channel,revenue")
        assert "Did you mean" in chat.say("/exprot")
        assert "/show kept" in chat.say("/new kept revenue per channel, most first")
        assert len(ssev.prompts) == calls
        chat.press("\x04")
        assert chat.wait() == 0
    [saved] = ssev.json("show")["answers"]
    assert (saved["question"], bool(saved["approved"])) == (
        "Kept revenue by channel, most first",
        True,
    )


def test_a_saved_turn_has_the_evidence_that_generate_writes(ssev):
    other = f"Other reading: 30% | without refunds\n{fenced(KEPT)}"
    ssev.llm.reply(fenced(TOTAL, f"Explanation: Adds up.\nAssumption: All years.\n{other}"))
    with ssev.api(models=["m"]) as api:
        api.generate("revenue", name="direct")
        chat = api.chat()
        assert chat.ask("revenue").confidence == "medium"
        assert chat.save("later").confidence == "medium"
        assert ssev.read("analyses/later.yml") == ssev.read("analyses/direct.yml").replace(
            "name: direct", "name: later"
        )
        with pytest.raises(SsevError, match="another name"):
            chat.save("direct")
        assert "refunded" in chat.pick(2).dbt_sql
        assert chat.save("kept", "model").files[0].endswith("kept.sql")
    assert "agreed: true" not in next(ssev.root.rglob("models/**/kept.yml")).read_text()


def test_a_pick_keeps_the_votes_against_it(ssev):
    ssev.llm.reply({"a": TOTAL, "b": KEPT})
    with ssev.api(models=["a", "b"], generators=2) as api:
        chat = api.chat()
        chat.ask("revenue")
        chat.pick(1)
        chat.pick(2)
        chat.save()
        shown = chat.show("revenue")
    assert [vote.agreed for vote in shown.saved.votes] == [False, True]
    assert (shown.status, shown.picked, "refunded" in shown.sql) == ("answered", True, True)


def test_undo_takes_back_each_step_and_keeps_a_hand_edit(ssev):
    ssev.llm.reply(TOTAL)
    start = ssev.files()
    with ssev.api() as api:
        chat = api.chat()
        chat.ask("revenue")
        chat.save()
        saved = ssev.files()
        chat.approve()
        assert (chat.undo(), ssev.files()) == ("approving revenue", saved)
        ssev.write("analyses/revenue.sql", "select 1")
        with pytest.raises(SsevError, match="edited since"):
            chat.undo()
        (ssev.root / "analyses/revenue.sql").write_bytes(saved["analyses/revenue.sql"])
        assert (chat.undo(), ssev.files()) == ("saving revenue", start)
        chat.undo()
        with pytest.raises(SsevError, match="nothing to undo"):
            chat.undo()
        with pytest.raises(SsevError, match="no last answer"):
            api.chat(resume=True)


def test_an_error_that_appears_before_the_save_stops_it(ssev):
    ssev.llm.reply(
        "select sum(order_total) as total from orders join customers using (customer_id)"
    )
    with ssev.api() as api:
        chat = api.chat()
        assert chat.ask("total of orders with a customer").status == "answered"
        ssev.sql("insert into customers select * from customers")
        with pytest.raises(SsevError, match="not saved"):
            chat.save()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("revenue in ord", ["orders"]),
        ("Payments", ["stg_payments"]),
        ("sum of orders.to", ["total"]),
        ("/s", ["/sql"]),
        ("/show rev", ["revenue"]),
    ],
)
def test_completion(typed, offered):
    names = Names({"orders": ["total"], "stg_orders": [], "stg_payments": []}, ["revenue"])
    found = ChatCompleter({"/sql": ""}, names).get_completions(Document(typed), CompleteEvent())
    assert [each.text for each in found] == offered
