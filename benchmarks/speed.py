"""Every command's time and peak memory, through the CLI, the Python API and MCP.

The model is scripted, and takes two seconds a reply. The baseline is what a one-shot tool does:
one such call and one `dbt show`. "Cold" is the first run with our caches deleted, and "warm" the
median of the next three, each with a question that is new.

Usage: python -m benchmarks.speed WORK_FOLDER [MODELS]...
"""

import asyncio
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks.harness import QUIET
from benchmarks.synthetic import build_project, dbt, model_names
from tests.support.scripted_model import Raw, ScriptedModel

REPLY_SECONDS, WARM_RUNS = 2, 3
PROGRAM = [sys.executable, "-m", "ssev_dbt"]
Row = tuple[str, str, float, float, float]  # interface, command, cold, warm, peak MB


class Work:
    """What to ask of one project."""

    def __init__(self, root: Path, size: int) -> None:
        self.root, self.table = root, model_names(size)[-1]
        self.sql = f"select channel, sum(total) as total from {self.table} group by channel"
        self.numbers = count()

    def question(self) -> str:
        return f"Total by channel for {self.table.replace('_', ' ')}, take {next(self.numbers)}"

    def reset(self) -> None:
        for folder in ("analyses", "target/ssev"):
            shutil.rmtree(self.root / folder, ignore_errors=True)
        cases = {"questions": [{"question": self.question(), "sql": self.sql}]}
        (self.root / "cases.yml").write_text(json.dumps(cases), encoding="utf-8")
        (self.root / "plain.sql").write_text(self.sql, encoding="utf-8")
        (self.root / "broken.sql").write_text(self.sql.replace("sum(", "sum(zz + "), "utf-8")

    def commands(self) -> dict[str, Callable[[], tuple[list, dict]]]:
        """Each command's arguments and options. Only the first meets empty caches."""
        return {
            "generate": lambda: ([self.question()], {"name": f"answer_{next(self.numbers)}"}),
            "context": lambda: ([self.question()], {}),
            "check": lambda: ([], {}),
            "approve": lambda: ([min((self.root / "analyses").glob("*.sql")).stem], {}),
            "eval": lambda: ([self.root / "cases.yml"], {}),
            "fix": lambda: ([self.root / "broken.sql"], {}),
            "translate": lambda: ([self.root / "plain.sql"], {"source": "postgres"}),
            "scaffold": lambda: ([self.question()], {"dry_run": True}),
            "doctor": lambda: ([], {}),
        }


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def cold_and_warm(action: Callable[[], object]) -> tuple[float, float]:
    return timed(action), median(timed(action) for _ in range(WARM_RUNS))


def peak(who: int) -> float:
    return resource.getrusage(who).ru_maxrss / 1024


def through_cli(work: Work) -> Iterator[Row]:
    def run(name: str, peaks: list[float]) -> None:
        args, options = work.commands()[name]()
        for key, value in options.items():
            flag = "--" + key.replace("_", "-").replace("source", "from")
            args.append(flag if value is True else f"{flag}={value}")
        process = subprocess.Popen(
            [*PROGRAM, name, *args], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, (name, args)
        peaks.append(usage.ru_maxrss / 1024)

    for name in work.commands():
        peaks: list[float] = []
        yield "CLI", name, *cold_and_warm(partial(run, name, peaks)), max(peaks)


def through_api(work: Work) -> Iterator[Row]:
    from ssev_dbt import Ssev

    def run(name: str) -> None:
        args, options = work.commands()[name]()
        getattr(ssev, name)(*args, **options)

    with Ssev() as ssev:
        for name in work.commands():
            yield "API", name, *cold_and_warm(partial(run, name)), peak(resource.RUSAGE_SELF)


def through_mcp(work: Work) -> Iterator[Row]:
    from mcp import Client, StdioServerParameters

    tools = {
        "generate": lambda: {
            "question": work.question(),
            "write": True,
            "name": f"a{next(work.numbers)}",
        },
        "context": lambda: {"question": work.question()},
        "verify": lambda: {"question": work.question(), "candidates": [work.sql]},
        "check": dict,
    }
    times: dict[str, list[float]] = {name: [] for name in tools}

    async def drive() -> None:
        args = [*PROGRAM[1:], "mcp"]
        async with Client(
            StdioServerParameters(command=PROGRAM[0], args=args, env=dict(os.environ))
        ) as client:
            for name in (name for name in tools for _ in range(1 + WARM_RUNS)):
                started = time.perf_counter()
                result = await client.call_tool(name, tools[name]())
                times[name].append(time.perf_counter() - started)
                assert not result.is_error, result

    asyncio.run(drive())
    for name, (cold, *warm) in times.items():
        yield "MCP", name, cold, median(warm), peak(resource.RUSAGE_CHILDREN)


def measure(interface: Callable[[Work], Iterator[Row]], root: Path, size: int) -> list[Row]:
    work = Work(root, size)
    work.reset()
    return list(interface(work))


def main(folder: str, *sizes: str) -> None:
    os.environ.update(QUIET)
    for size in map(int, sizes or (5, 500, 2000, 5000)):
        root = Path(folder).resolve() / str(size)
        if not root.exists():
            build_project(root, size)
        work = Work(root, size)
        work.reset()
        parse = min(timed(partial(dbt, root, "parse")) for _ in range(2))
        inline = work.sql.replace(work.table, f"{{{{ ref('{work.table}') }}}}")
        show = median(timed(partial(dbt, root, "show", "--inline", inline)) for _ in range(3))
        baseline = REPLY_SECONDS + show
        print(f"\n{size} models: baseline {baseline:.2f} s, partial dbt parse {parse:.2f} s\n")
        print(
            "| Interface | Command | Cold s | Warm s | Warm / baseline | Peak MB |\n"
            + "|---" * 6
            + "|"
        )
        with ScriptedModel(Raw(content=work.sql, delay=REPLY_SECONDS)) as model:
            os.environ.update(
                OPENAI_BASE_URL=model.url, DBT_PROJECT_DIR=str(root), DBT_PROFILES_DIR=str(root)
            )
            for interface in (through_cli, through_api, through_mcp):
                # A process of its own, so that it starts cold and its memory is its own.
                with ProcessPoolExecutor(1, get_context("spawn")) as apart:
                    rows = apart.submit(measure, interface, root, size).result()
                for front, name, cold, warm, memory in rows:
                    cells = f"{cold:.2f} | {warm:.2f} | {warm / baseline:.2f} | {memory:.0f}"
                    print(f"| {front} | {name} | {cells} |", flush=True)
            del os.environ["DBT_PROJECT_DIR"]


if __name__ == "__main__":
    main(*sys.argv[1:])
