"""Our own time for every command, through the CLI, the Python API and MCP.

python -m benchmarks.speed WORK_FOLDER [--project FOLDER MODEL GROUP_COLUMN SUM_COLUMN]
                                       [--only 5 500 5000 rows NAME] [--fronts CLI API MCP]

The projects are built in WORK_FOLDER once, and a DuckDB project that you name is copied there.
The scripted model replies at once, and no question is asked twice. The first question runs with our
caches deleted. Each other command runs twice and the second run counts, unless the first was slow.
One that mostly waits for dbt on a large project is timed through the first front alone.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import QUIET
from benchmarks.workload import CHANGE, MODEL, PROGRAM, Workload, workload
from tests.support.scripted_model import ScriptedModel

SLOW_SECONDS = 3  # such a command waits for dbt, and gains little from a second run
VERY_SLOW_SECONDS = 15
FIRST = "generate, first question"
MCP_ARGUMENTS = {
    "generate": ["question"],
    "context": ["question"],
    "verify": ["question", "candidates"],
    "show": ["name"],
    "check": [],
    "review": ["names"],
}
# A label, the method of `Ssev`, its arguments and its options.
Call = tuple[str, str, list, dict]


def calls(work: Workload) -> Iterator[Call]:
    """`answer` is written first, for the commands that need a saved one."""
    yield FIRST, "generate", [work.question()], {"name": "answer"}
    for label, options in {"generate": {}, "generate --continue": {"follow_up": True}}.items():
        yield label, "generate", [work.question()], {"name": work.new_name(), **options}
    yield "context", "context", [work.question()], {}
    yield "verify", "verify", [work.question(), [work.sql]], {}
    yield "show", "show", ["answer"], {}
    yield "check", "check", [], {}
    yield "approve", "approve", ["answer"], {}
    yield "eval", "eval", ["cases.yml"], {}
    yield "fix", "fix", ["broken.sql"], {}
    yield "translate", "translate", ["plain.sql"], {"source": "postgres"}
    yield "scaffold", "scaffold", [work.question()], {"dry_run": True, "force": True}
    yield "review", "review", [[MODEL]], {}
    yield "edit", "edit", [MODEL, CHANGE], {}
    yield "unit-test", "unit_test", [MODEL], {"dry_run": True}
    yield "init", "init", [], {}
    yield "doctor", "doctor", [], {}


async def time_calls(work: Workload, run) -> dict[str, float]:
    """`run` makes one call, and returns False if its front has no such command."""
    seconds = {}
    for pair in zip(calls(work), calls(work), strict=True):
        for label, *call in pair:
            started = time.perf_counter()
            if label in work.skipped or await run(*call) is False:
                break
            seconds[label] = time.perf_counter() - started
            if label == FIRST or seconds[label] > SLOW_SECONDS:
                break
    return seconds


async def through_cli(work: Workload) -> dict[str, float]:
    flags = {"source": "from", "follow_up": "continue"}

    async def run(method: str, args: list, options: dict) -> bool:
        if method == "verify":
            return False
        words = [word for arg in args for word in (arg if isinstance(arg, list) else [arg])]
        for key, value in options.items():
            flag = "--" + flags.get(key, key).replace("_", "-")
            words.append(flag if value is True else f"{flag}={value}")
        command = [*PROGRAM, method.replace("_", "-"), *words]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stdout, done.stderr)
        return True

    return await time_calls(work, run)


async def through_api(work: Workload) -> dict[str, float]:
    from ssev_dbt import Ssev

    async def run(method: str, args: list, options: dict) -> None:
        report = getattr(ssev, method)(*args, **options)
        assert not getattr(report, "exit_code", 0), report

    with Ssev() as ssev:
        return await time_calls(work, run)


async def through_mcp(work: Workload) -> dict[str, float]:
    from mcp import Client, StdioServerParameters

    async def run(method: str, args: list, options: dict) -> bool:
        if method not in MCP_ARGUMENTS or "follow_up" in options:
            return False
        arguments = dict(zip(MCP_ARGUMENTS[method], args, strict=True)) | options
        result = await client.call_tool(method, arguments | ({"write": True} if options else {}))
        assert not result.is_error, result
        return True

    arguments = [*PROGRAM[1:], "mcp"]
    server = StdioServerParameters(command=PROGRAM[0], args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        return await time_calls(work, run)


FRONTS = {"CLI": through_cli, "API": through_api, "MCP": through_mcp}


def measure(front: str, work: Workload) -> dict[str, float]:
    os.chdir(work.root)
    shutil.rmtree("target/ssev", ignore_errors=True)
    files = {
        "cases.yml": json.dumps({"questions": [{"question": work.question(), "sql": work.sql}]}),
        "plain.sql": work.sql,
        "broken.sql": work.sql.replace("sum(", "sum(zz + "),
    }
    with work.restored(*files, "ssev.yml"):
        for name, text in files.items():
            Path(name).write_text(text, encoding="utf-8")
        return asyncio.run(FRONTS[front](work))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--project", nargs=4, default=())
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--fronts", nargs="+", choices=FRONTS, default=list(FRONTS))
    args = parser.parse_args()
    os.environ.update(QUIET, PYTHONPATH=str(Path(__file__).parents[1]), PYTHONDONTWRITEBYTECODE="")
    names = args.only or ["5", "500", "5000", *(Path(it).name for it in args.project[:1]), "rows"]
    works = [workload(args.folder, name, args.project) for name in names]
    columns = []
    for work in works:
        columns.append(column := {})
        with ScriptedModel(work.reply) as model:
            os.environ["OPENAI_BASE_URL"] = model.url
            for front in args.fronts:
                # A process of its own, so that it starts cold.
                with ProcessPoolExecutor(1, get_context("spawn")) as apart:
                    seconds = apart.submit(measure, front, work).result()
                rounded = {label: round(taken, 2) for label, taken in seconds.items()}
                print(work.title, front, rounded, file=sys.stderr)
                work.skipped |= {
                    it for it in ("review", "edit") if seconds.get(it, 0) > VERY_SLOW_SECONDS
                }
                for label, taken in seconds.items():
                    column.setdefault(label, {})[front] = f"{taken:.2f}"
    print(f"| Seconds: {' / '.join(args.fronts)} | {' | '.join(work.title for work in works)} |")
    print("|---" * (1 + len(works)) + "|")
    for label in (label for label, *_ in calls(works[0]) if label in columns[0]):
        cells = (" / ".join(it[label].get(front, "-") for front in args.fronts) for it in columns)
        command, comma, rest = label.partition(",")
        print(f"| `{command}`{comma}{rest} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
