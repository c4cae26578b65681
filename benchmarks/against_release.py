"""Our own time for a question, side by side with another checkout and with one `dbt show`.

python -m benchmarks.against_release WORK_FOLDER OTHER_CHECKOUT [--models N] [--rows ROW ...]

The scripted model replies at once. Each checkout has its own copy of a synthetic project.
"""

import argparse
import asyncio
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.harness import QUIET
from benchmarks.speed import PROGRAM, Work
from benchmarks.synthetic import build_project
from tests.support.scripted_model import Raw, ScriptedModel

ROWS = ("first", "later", "context", "api", "mcp")
WARM_RUNS = 5
DBT = str(Path(sys.executable).with_name("dbt"))
API = """
import json, sys, time
from ssev_dbt import Ssev
times = []
with Ssev() as ssev:
    for name in sys.argv[2:]:
        wall, cpu = time.perf_counter(), time.process_time()
        ssev.generate(sys.argv[1], name=name)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
print(json.dumps(times[1:]))"""


class Checkout:
    """Each measure gives wall and CPU seconds."""

    def __init__(self, code: Path, project: Path, question: str) -> None:
        self.project, self.question = project, question
        self.env = os.environ | QUIET | {"PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": ""}
        self.names = (f"answer_{number}" for number in count())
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
        return self.run(*PROGRAM, "generate", self.question, "--name", next(self.names), "--json")

    def context(self) -> tuple[float, float]:
        return self.run(*PROGRAM, "context", self.question)

    def api(self) -> tuple[float, ...]:
        names = [next(self.names) for _ in range(1 + WARM_RUNS)]
        self.run(sys.executable, "-c", API, self.question, *names)
        return medians(json.loads(self.output))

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
                    request = {"question": self.question, "write": True, "name": next(self.names)}
                    started = time.perf_counter()
                    result = await client.call_tool("generate", request)
                    found.append(time.perf_counter() - started)
                    assert not result.is_error, result
            return found

        return (median(asyncio.run(times())[1:]),)


def medians(runs):
    return tuple(map(median, zip(*runs, strict=True)))


def cell(numbers) -> str:
    return " / ".join(f"{number:.2f}" for number in numbers)


def ratio(ours, theirs) -> str:
    return cell(one / other for one, other in zip(ours, theirs, strict=False))


def report(both: list[Checkout], rows: list[str], show: tuple[float, float] | None) -> None:
    print("| Wall / CPU | This, s | The other, s | Ratio | Of `dbt show` |\n" + "|---" * 5 + "|")
    for row in rows:
        if row in ("later", "context"):
            runs = [[getattr(it, row)() for it in both] for _ in range(1 + WARM_RUNS)]
            ours, theirs = map(medians, zip(*runs[1:], strict=True))
        else:
            ours, theirs = (getattr(it, row)() for it in both)
        cells = row, cell(ours), cell(theirs), ratio(ours, theirs), ratio(ours, show or ())
        print(f"| {' | '.join(cells)} |", flush=True)
        if row == "first":  # only an engine that bills by the byte counts them
            usages = [json.loads(it.output)["usage"] for it in both]
            for name in ("queries", "bytes_scanned"):
                print(f"| first: {name} | {usages[0][name]} | {usages[1][name]} | | |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("--models", type=int, default=2000)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--no-show", action="store_true", help="Leave out `dbt show`.")
    args = parser.parse_args()
    os.environ.update(QUIET)
    root = args.folder.resolve() / str(args.models)
    if not root.exists():
        build_project(root, args.models)
    work = Work(root, args.models)
    question = work.question()
    with tempfile.TemporaryDirectory() as folder, ScriptedModel(Raw(content=work.sql)) as model:
        os.environ["OPENAI_BASE_URL"] = model.url
        both = [
            Checkout(code.resolve(), Path(shutil.copytree(root, Path(folder, name))), question)
            for name, code in (("this", Path(__file__).parents[1]), ("other", args.other))
        ]
        inline = work.sql.replace(work.table, f"{{{{ ref('{work.table}') }}}}")
        untouched = Checkout(Path(), root, question)
        show = None if args.no_show else untouched.run(DBT, "show", "--inline", inline)
        report(both, args.rows, show)


if __name__ == "__main__":
    main()
