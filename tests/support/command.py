"""The command line, aimed at a private copy of the shop and at the scripted model."""

import json
import os
import subprocess
import sys

import duckdb
import pytest
from click.testing import CliRunner

from ssev_dbt import Ssev
from ssev_dbt.cli.main import cli

PROGRAM = [sys.executable, "-m", "ssev_dbt"]


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def fenced(sql, after=""):
    return f"```sql\n{sql}\n```\n{after}"


def is_repair(request):
    return "Write the corrected query" in request.prompt


class Command:
    def __init__(self, root, llm):
        self.root, self.llm = root, llm
        self.env = {
            "DBT_PROJECT_DIR": str(root),
            "DBT_PROFILES_DIR": str(root),
            "OPENAI_BASE_URL": llm.url,
            "SSEV_MODEL": "m",
        }

    def __call__(self, *args, code=0, env=None):
        """Run in this process, which spares the adapter's import."""
        done = CliRunner().invoke(
            cli, list(map(str, args)), env=self.env | (env or {}), catch_exceptions=False
        )
        assert done.exit_code == code, done.output
        return done

    def json(self, *args, code=0, env=None):
        return strict_json(self(*args, "--json", code=code, env=env).stdout)

    def ask(self, question, *args, code=0):
        return self.json("generate", question, *args, code=code)

    def vote(self, question, replies, *args, code=0):
        """Each reply comes from a model of its own, in order."""
        script = {f"m{number}": reply for number, reply in enumerate(replies, 1)}
        self.llm.reply(script)
        return self.ask(question, *(f"--model={name}" for name in script), *args, code=code)

    def api(self, **options):
        return Ssev(self.root, profiles_dir=self.root, base_url=self.llm.url, **options)

    def start(self, *args, env=None):
        """Run as a real process."""
        return subprocess.Popen(
            [*PROGRAM, *map(str, args)],
            env=os.environ | self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def sql(self, text, read_only=False):
        """Run SQL straight on the shop's database."""
        settings = {"autoinstall_known_extensions": False}
        with duckdb.connect(self.root / "shop.duckdb", read_only, config=settings) as database:
            return [list(row) for row in database.execute(text).fetchall()]

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())
        return self.root / path

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def files(self):
        """The project's own files and their bytes."""
        skipped = ("target", "logs", "shop.duckdb", ".user.yml")
        paths = (path for path in self.root.rglob("*") if path.is_file())
        found = {path.relative_to(self.root).as_posix(): path for path in paths}
        return {name: p.read_bytes() for name, p in found.items() if not name.startswith(skipped)}

    @property
    def prompts(self):
        return [request.prompt for request in self.llm.requests]


@pytest.fixture
def ssev(shop_copy, llm):
    return Command(shop_copy, llm)
