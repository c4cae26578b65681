"""The command line, killed between two files. tests/core/test_journal.py tries every step."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.command import fenced
from tests.support.shop import dbt

KILLED_BEFORE_THE_YAML = """
import os, runpy, signal, sys

def step(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("total.yml"):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(step)
runpy.run_module("ssev_dbt", run_name="__main__")
"""


@pytest.fixture
def half_written(ssev):
    ssev.llm.reply(fenced("select count(*) as n from orders"))
    before = ssev.files()
    command = [sys.executable, "-c", KILLED_BEFORE_THE_YAML, "generate", "Orders?", "--name=total"]
    done = subprocess.run([*command, "--offline"], env=os.environ | ssev.env)
    assert done.returncode == -signal.SIGKILL
    assert "analyses/total.sql" in ssev.files() and "analyses/total.yml" not in ssev.files()
    return lambda: sorted(ssev.files().keys() - before.keys())


@pytest.mark.parametrize("command", [("check", "total"), ("context", "Orders?")])
def test_the_next_command_finds_both_files(ssev, half_written, command):
    assert "Finished an interrupted write" in ssev(*command, "--offline").output
    assert half_written() == ["analyses/total.sql", "analyses/total.yml"]


def test_so_it_does_after_dbt_clean(ssev, half_written):
    dbt(ssev.root, "clean")
    assert not (ssev.root / "target").exists()
    with ssev.api() as api:
        api.add_rule("Count all orders.")
    assert half_written() == ["analyses/total.sql", "analyses/total.yml", "ssev.yml"]
