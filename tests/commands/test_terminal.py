"""The command at a real terminal."""

import os
import pty
import subprocess
from contextlib import suppress

from tests.support.command import PROGRAM
from tests.support.scripted_model import Raw

TOTAL = "select sum(order_total) as revenue from orders"
KEPT = f"{TOTAL} where status <> 'refunded'"


def test_a_person_settles_a_split_and_saves_the_choice_as_a_rule(ssev):
    ssev.write("ssev.yml", "# ours\ngenerators: 2\n")
    ssev.llm.reply({"a": TOTAL, "b": Raw(content=KEPT, delay=2)})
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*PROGRAM, "generate", "revenue", "--model=a", "--model=b"],
        env=os.environ | ssev.env | {"TERM": "xterm"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    os.close(theirs)
    os.write(ours, b"2\ny\n\n")
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            screen += chunk
    os.close(ours)

    assert process.wait() == 0, screen.decode()
    assert b"Writing 2 queries" in screen
    assert screen.index(b"Provisional") < screen.index(b"60,807.6") < screen.index(b"Reading 1")
    assert "refunded" in ssev.read("analyses/revenue.sql")
    assert ssev.read("ssev.yml").startswith("# ours\ngenerators: 2\nrules:")
    assert "refunded" in ssev("context", "revenue by month").stdout.partition("Business rules")[2]
