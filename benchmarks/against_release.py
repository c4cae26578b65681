"""Our own time for a question, side by side with another checkout and with one `dbt show`.

python -m benchmarks.against_release WORK_FOLDER OTHER_CHECKOUT [--on N|rows|NAME] [--rows ROW ...]

Each checkout has its own copy of the project, and no question is asked twice. The scripted model
replies at once to the CLI. For the API and MCP it takes a second, which is not counted.
"""

import argparse
import asyncio
import csv
import io
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import duckdb
import yaml

from benchmarks.harness import QUIET
from benchmarks.workload import PROGRAM, Workload, workload
from tests.support.scripted_model import Raw, ScriptedModel

ROWS = ("first", "later", "context", "api", "mcp", "scanned")
WARM_RUNS, REPLY_SECONDS = 5, 1
DBT = str(Path(sys.executable).with_name("dbt"))
API = """
import json, sys, time
from ssev_dbt import Ssev
times = []
with Ssev() as ssev:
    for question, name in zip(sys.argv[1::2], sys.argv[2::2]):
        wall, cpu = time.perf_counter(), time.process_time()
        ssev.generate(question, name=name)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
print(json.dumps(times[1:]))"""


class Checkout:
    """Each measure gives wall and CPU seconds."""

    def __init__(self, code: Path, work: Workload) -> None:
        self.project, self.work = work.root, work
        self.env = os.environ | QUIET | {"PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": ""}
        self.output = b""

    def run(self, *command: str) -> tuple[float, float]:
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        self.output = subprocess.check_output(
            command, cwd=self.project, env=self.env, stderr=subprocess.DEVNULL
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter() - started, sum(after[:2]) - sum(before[:2])

    def first(self) -> tuple[float, float]:
        shutil.rmtree(self.project / "target/ssev", ignore_errors=True)
        return self.later()

    def later(self) -> tuple[float, float]:
        question, name = self.work.question(), self.work.new_name()
        return self.run(*PROGRAM, "generate", question, "--name", name, "--json")

    def context(self) -> tuple[float, float]:
        return self.run(*PROGRAM, "context", self.work.question())

    def api(self) -> tuple[float, ...]:
        asked = [(self.work.question(), self.work.new_name()) for _ in range(1 + WARM_RUNS)]
        self.run(sys.executable, "-c", API, *(text for pair in asked for text in pair))
        wall, cpu = medians(json.loads(self.output))
        return wall - REPLY_SECONDS, cpu

    def scanned(self) -> tuple[int, float]:
        """A first question's queries, and the megabytes that their table scans give."""
        file = self.project / "profiles.yml"
        before = file.read_text("utf-8")
        [profile] = (profiles := yaml.safe_load(before)).values()
        target = profile["outputs"][profile["target"]]
        target["settings"] = {"logging_sink": "stdout", "enable_logging": True}
        file.write_text(yaml.safe_dump(profiles, sort_keys=False), "utf-8")
        self.first()
        file.write_text(before, "utf-8")
        log, _, answer = self.output.decode().partition('{"question"')
        csv.field_size_limit(len(log))
        rows = csv.reader(io.StringIO(log), delimiter="\t")
        size = 0
        with duckdb.connect(self.project / target["path"], read_only=True) as database:
            for sql in (row[-1] for row in rows if "QueryLog" in row):
                if database.extract_statements(sql)[0].type.name == "SELECT":
                    plan = database.execute(f"explain (analyze, format json) {sql}").fetchone()[1]
                    size += sum(map(scanned_bytes, json.loads(plan).get("operator", ())))
        usage = json.JSONDecoder().raw_decode('{"question"' + answer)[0]["usage"]
        return usage["queries"], size / 1e6

    def mcp(self) -> tuple[float]:
        """Wall seconds only, as the server is another process."""
        from mcp import Client, StdioServerParameters

        server = StdioServerParameters(
            command=PROGRAM[0], args=[*PROGRAM[1:], "mcp"], env=self.env, cwd=self.project
        )

        async def times() -> list[float]:
            found = []
            async with Client(server) as client:
                for _ in range(1 + WARM_RUNS):
                    question, name = self.work.question(), self.work.new_name()
                    request = {"question": question, "write": True, "name": name}
                    started = time.perf_counter()
                    result = await client.call_tool("generate", request)
                    found.append(time.perf_counter() - started)
                    assert not result.is_error, result
            return found

        return (median(asyncio.run(times())[1:]) - REPLY_SECONDS,)


def scanned_bytes(operator: dict) -> int:
    own = operator["intermediate_size_bytes"] if "Table" in operator["extra_info"] else 0
    return own + sum(map(scanned_bytes, operator.get("children", ())))


def medians(runs):
    return tuple(map(median, zip(*runs, strict=True)))


def cell(numbers) -> str:
    return " / ".join(f"{number:.2f}" for number in numbers)


def ratio(ours, theirs) -> str:
    return cell(one / other for one, other in zip(ours, theirs, strict=False))


def report(both: list[Checkout], model: ScriptedModel, rows: list[str], show: tuple) -> None:
    print("| Wall / CPU | This, s | The other, s | Ratio | Of `dbt show` |\n" + "|---" * 5 + "|")
    for row in rows:
        delay = REPLY_SECONDS if row in ("api", "mcp") else 0
        model.reply(Raw(content=both[0].work.sql, delay=delay))
        if row in ("later", "context"):
            runs = [[getattr(it, row)() for it in both] for _ in range(1 + WARM_RUNS)]
            ours, theirs = map(medians, zip(*runs[1:], strict=True))
        else:
            ours, theirs = (getattr(it, row)() for it in both)
        label, whole = ("queries / MB scanned", ()) if row == "scanned" else (row, show)
        cells = label, cell(ours), cell(theirs), ratio(ours, theirs), ratio(ours, whole)
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("--on", default="2000", help="As `--only` of benchmarks.speed.")
    parser.add_argument("--project", nargs=4, default=(), help="As in benchmarks.speed.")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--no-show", action="store_true", help="Leave out `dbt show`.")
    args = parser.parse_args()
    os.environ.update(QUIET)
    work = workload(args.folder, args.on, args.project)
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        os.environ["OPENAI_BASE_URL"] = model.url
        both = [
            Checkout(
                code.resolve(), replace(work, root=shutil.copytree(work.root, Path(folder, name)))
            )
            for name, code in (("this", Path(__file__).parents[1]), ("other", args.other))
        ]
        untouched = Checkout(Path(), work)
        show = () if args.no_show else untouched.run(DBT, "show", "--inline", work.dbt_sql)
        report(both, model, args.rows, show)


if __name__ == "__main__":
    main()
