"""Bad input gets one message with a next step, the right exit code, and no partial file."""

import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from tests.support.command import fenced, strict_json
from tests.support.scripted_model import Raw


def refused(ssev, *args, env=None):
    before = ssev.files()
    done = ssev(*args, code=2, env=env)
    assert (done.stdout, done.stderr.count("Error:"), ssev.files()) == ("", 1, before)
    return done.stderr


def test_no_project(ssev, tmp_path):
    assert "--project-dir" in refused(ssev, "generate", "x", "--project-dir", tmp_path)


@pytest.mark.parametrize(
    ("args", "says"), [([], "empty"), (["  "], "empty"), (["x" * 10_001], "10,000")]
)
def test_an_unusable_question(ssev, args, says):
    assert says in refused(ssev, "generate", *args)


def test_a_broken_manifest(ssev):
    ssev.write("target/manifest.json", ssev.read("target/manifest.json")[:5000])
    assert "dbt parse" in refused(ssev, "generate", "x")


def test_a_broken_profile(ssev):
    assert "nowhere" in refused(ssev, "generate", "x", "--target=nowhere")
    ssev.write("profiles.yml", "shop: [")
    assert "profiles.yml" in refused(ssev, "generate", "x")


def test_nothing_built(ssev):
    (ssev.root / "shop.duckdb").unlink()
    assert "dbt build" in refused(ssev, "generate", "x")


def test_no_key(ssev):
    assert "OPENAI_API_KEY" in refused(ssev, "generate", "x", env={"OPENAI_BASE_URL": None})


def test_a_dead_endpoint(ssev):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        assert address in refused(ssev, "generate", "x", f"--base-url=http://{address}/v1")


def test_an_error_is_json_too(ssev):
    assert ssev.json("generate", " ", code=2)["error"] == "The question is empty."


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_does_not_wait_for_the_model(ssev, stop):
    before = ssev.files()
    ssev.llm.reply(Raw(content="select 1", delay=600))
    process = ssev.start("generate", "x")
    while not ssev.llm.requests and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(stop)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, ssev.files()) == (130, before)
    assert errors.startswith(b"Interrupted.")


def test_a_locale_that_is_not_utf8(ssev):
    legacy = {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONIOENCODING": "cp1252",
    }
    docs = ssev.read("models/marts/_marts.yml").replace("One row per order.", "Área 売上")
    ssev.write("models/marts/_marts.yml", docs.replace("\n", "\r\n"))
    ssev.llm.reply(fenced("select '東京' as city, 2 as n union all select 'Área', 1"))
    process = ssev.start("generate", "ventas en 東京", "--name=tokyo", env=legacy)
    shown, errors = process.communicate()
    assert (process.returncode, errors) == (0, b"")
    assert "Área" in shown.decode("cp1252")
    assert "Área 売上" in ssev.prompts[0]
    assert "'東京'" in ssev.read("analyses/tokyo.sql")
    assert "ventas en 東京" in ssev.read("analyses/tokyo.yml")


def test_two_commands_at_once_do_not_share_a_name(ssev):
    ssev.llm.reply(lambda request: Raw(content=f"select '{request.model}' as who", delay=1))
    args = ("generate", "x", "--name=same", "--json")
    processes = {name: ssev.start(*args, f"--model={name}") for name in ("one", "two")}
    printed = {name: strict_json(p.communicate()[0]) for name, p in processes.items()}
    [winner] = [name for name, answer in printed.items() if "error" not in answer]
    assert sorted(process.returncode for process in processes.values()) == [0, 2]
    assert winner in ssev.read("analyses/same.sql")
    assert f"{winner}/direct" in ssev.read("analyses/same.yml")


KILLED_BEFORE_THE_YAML = """
import os, pathlib, signal
from ssev_dbt.cli.main import main

replace = pathlib.Path.replace
def killing(source, target):
    if target.suffix == ".yml":
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(source, target)
pathlib.Path.replace = killing
main()
"""


def test_a_kill_between_two_files_loses_nothing(ssev):
    ssev.llm.reply("select count(*) as n from orders")
    ssev.ask("orders", "--name=kept")

    ssev.llm.reply("select count(*) as n from customers")
    args = ["generate", "customers", "--name=kept", "--force"]
    command = [sys.executable, "-c", KILLED_BEFORE_THE_YAML, *args]
    assert subprocess.run(command, env=os.environ | ssev.env).returncode == -signal.SIGKILL

    assert "customers" in ssev.read("analyses/kept.sql")
    assert ssev.json("check")["files"][0]["status"] == "passed"
    assert "description: customers" in ssev.read("analyses/kept.yml")
    assert "customers" in ssev.read("analyses/kept.sql")
    ssev(*args)
    assert ssev.json("check")["files"][0]["status"] == "passed"


def test_a_corrupt_cache_changes_nothing(ssev):
    first = ssev.json("context", "orders in zurich")
    for path in (ssev.root / "target/ssev").rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:-9] + b"\xff\x00 garbage")
    assert ssev.json("context", "orders in zurich") == first


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from ssev_dbt.cli.main import cli\n"
        "for args in (['--help'], ['generate', '--help']): cli(args, standalone_mode=False)\n"
        "print({'dbt', 'openai', 'sqlglot', 'rich', 'numpy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.endswith("set()\n")
