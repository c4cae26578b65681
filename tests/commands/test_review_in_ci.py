"""The Action's own steps against a mock of GitHub's API, and the other ways to run in CI."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from ssev_dbt.review.base import git_base
from tests.commands.test_review import FAN_OUT, TOTALS, by_name, commit, edit, git
from tests.support.shop import dbt

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
MARKER = "<!-- dbt-ssev review . -->"


class Api(BaseHTTPRequestHandler):
    def answer(self):
        comments, url = self.server.comments, urlsplit(self.path)
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        code, reply = 200, {}
        if url.path == "/user" or self.headers["Authorization"] != "Bearer writer":
            code = 403
        elif (self.command, url.path) == ("GET", "/repos/o/r/issues/7/comments"):
            page = int(parse_qs(url.query)["page"][0])
            reply = comments[(page - 1) * 100 : page * 100]
        elif (self.command, url.path) == ("POST", "/repos/o/r/issues/7/comments"):
            comments.append({"id": len(comments), "user": {"type": "Bot"}, **sent})
        else:
            comments[int(url.path.removeprefix("/repos/o/r/issues/comments/"))] |= sent
        self.send_response(code)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.comments = [{"id": n, "user": {"type": "User"}, "body": MARKER} for n in range(120)]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def run_action(ssev, github, temp, **inputs):
    """Runs each step as a runner would. Returns the last exit code, the log and the outputs."""
    inputs = {"project-dir": ".", "base": "main", "fail-on": "", "token": "writer"} | inputs
    values = {f"inputs.{name}": value for name, value in inputs.items()}
    values |= {"github.event.pull_request.number": "7", "github.event.pull_request.head.sha": "abc"}
    runner = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "NO_PROXY": "127.0.0.1",
        "RUNNER_TEMP": str(temp),
        "GITHUB_OUTPUT": str(temp / "output"),
        "GITHUB_STEP_SUMMARY": str(temp / "summary"),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
        "GITHUB_SERVER_URL": "https://github.test",
        "GITHUB_REPOSITORY": "o/r",
        "GITHUB_RUN_ID": "1",
    }
    log = ""
    for step in ACTION["runs"]["steps"]:
        assert "${{" not in step["run"]  # an input would be run as code
        own = {name: values[text.strip("${} ")] for name, text in step["env"].items()}
        env = os.environ | ssev.env | runner | own
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(shell, cwd=ssev.root, env=env, capture_output=True, text=True)
        log += done.stdout + done.stderr
        if done.returncode:
            break
        outputs = dict(re.findall(r"(\w+)=(.*)", (temp / "output").read_text()))
        values |= {f"steps.review.outputs.{name}": value for name, value in outputs.items()}
    return done.returncode, log, Path(outputs["reports"])


def test_the_action_keeps_one_comment_up_to_date(ssev, github, tmp_path):
    commit(ssev)
    assert run_action(ssev, github, tmp_path)[0] == 0
    assert len(github.comments) == 120

    edit(ssev, TOTALS, "unit_price)", "unit_price) * 10")
    code, log, reports = run_action(ssev, github, tmp_path, **{"fail-on": "doubt, change"})
    assert code == 1 and f"::error file={TOTALS},line=1," in log
    assert {path.suffix for path in reports.iterdir()} == {".json", ".md", ".sarif", ".xml"}
    assert "+900.0%" in github.comments[120]["body"]
    assert "+900.0%" in (tmp_path / "summary").read_text()

    assert run_action(ssev, github, tmp_path, base="no such ref")[0] == 2
    assert "did not finish" in github.comments[120]["body"]
    assert [comment["body"] for comment in github.comments[:-1]] == [MARKER] * 120

    edit(ssev, TOTALS, " * 10", "")
    code, log, _ = run_action(ssev, github, tmp_path, token="a fork's")
    assert code == 0 and "::warning" in log and "HTTP 403" in log


def test_only_findings_that_are_new_and_not_accepted_fail(ssev):
    for name in ("old", "meant"):
        ssev.write(f"models/{name}.sql", FAN_OUT)
    accept = "{ssev_accept: [{kind: fan_out, reason: Weighted by lines}]}"
    ssev.write("models/meant.yml", f"models: [{{name: meant, config: {{meta: {accept}}}}}]")
    models = by_name(ssev.json("review", "old", "meant", "--update-baseline"))
    assert models["meant"]["accepted"][0]["reason"] == "Weighted by lines"
    assert "meant" not in ssev.read("ssev-baseline.json")

    ssev.write("models/old.sql", f"-- Moved\n\n{FAN_OUT}")
    ssev.write("models/new.sql", FAN_OUT)
    models = by_name(ssev.json("review", "old", "new", code=1))
    assert [name for name, model in models.items() if model["findings"]] == ["new"]


def test_check_shows_what_a_change_does_to_approved_answers(ssev, tmp_path):
    with ssev.api() as api:
        for name in ("approved", "other"):
            api.verify(
                name, ["select sum(order_total) as total from orders"], write=True, name=name
            )
        api.approve("approved")
    dbt(ssev.root, "parse")
    shutil.copy(ssev.root / "target/manifest.json", tmp_path)
    edit(ssev, TOTALS, "unit_price)", "unit_price) * 10")
    report = tmp_path / "report.json"
    shown = ssev("check", "--state", tmp_path, f"--report=json={report}").output
    assert "(+900.0%)" in shown and "Data moves in 1 approved answer." in shown
    approved, other = json.loads(report.read_text())["files"]
    assert (approved["status"], approved["diff"]["examples"], other["diff"]) == ("passed", [], None)


def test_a_hook_finds_a_project_below_the_top_of_the_repository(ssev, monkeypatch):
    top = ssev.root.parent
    for args in (("init",), ("add", "*.sql", "*.yml", "*.csv"), ("commit", "-m", "Base")):
        git(top, *args)
    edit(ssev, TOTALS, "unit_price)", "unit_price) * 10")
    monkeypatch.setenv("GIT_DIR", str(top / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    with ssev.api() as api:
        assert list(git_base(api._workspace.project, "HEAD").files) == [ssev.root / TOTALS]
