"""The time that a follow-up in a chat adds to the model's, on a copy of a synthetic project.

The scripted model takes a second a reply, in another process, and writes a new query each turn.
Printing the answer is included. PROJECT is built with 500 models if it is not there.

Usage: python -m benchmarks.follow_up PROJECT
"""

import gc
import io
import os
import shutil
import sys
import tempfile
import time
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.harness import QUIET
from benchmarks.synthetic import build_project, model_names
from tests.support.scripted_model import Raw, ScriptedModel

MODELS, REPLY_SECONDS = 500, 1
TABLE = model_names(MODELS)[-1]
FOLLOW_UPS = [f"only where the total is over {floor}" for floor in range(10, 160, 10)]


def reply(request) -> Raw:
    floor = request.prompt.split()[-1]
    sql = f"select channel, sum(total) as total from {TABLE} where total > {floor} group by channel"
    restated = f"Total by channel for {TABLE.replace('_', ' ')}, where the total is over {floor}"
    return Raw(content=f"```sql\n{sql}\n```\nRestated: {restated}", delay=REPLY_SECONDS)


def serve(pipe: Connection) -> None:
    with ScriptedModel(reply) as model:
        pipe.send(model.url)
        pipe.recv()


def measure(project: Path, url: str) -> None:
    from rich.console import Console

    from ssev_dbt import Ssev
    from ssev_dbt.output.answer_report import print_answer

    gc.set_threshold(200_000)  # as the command line does
    added, cpu = [], []
    with Ssev(project, profiles_dir=project, base_url=url, models=["scripted"]) as ssev:
        chat = ssev.chat()
        chat.ask(f"Total by channel for {TABLE.replace('_', ' ')}, where the total is over 0")
        for follow_up in FOLLOW_UPS:
            started, used = time.perf_counter(), time.process_time()
            answer = chat.ask(follow_up)
            print_answer(Console(file=io.StringIO()), answer, brief=True)
            added.append(time.perf_counter() - started - REPLY_SECONDS)
            cpu.append(time.process_time() - used)
            assert (answer.confidence, answer.usage.calls) == ("high", 3), answer
    print(f"{len(added)} follow-ups at {MODELS} models, load {os.getloadavg()[0]:.1f}")
    print(f"Added to the model's time: median {median(added):.3f} s, at most {max(added):.3f} s")
    print(f"CPU: median {median(cpu):.3f} s")
    print(f"Of that, opening and closing the DuckDB file: {reopening(project):.3f} s")


def reopening(project: Path) -> float:
    """The file is let go while the model answers, so each turn pays for this."""
    seconds = []
    for _ in range(5):
        started = time.process_time()
        duckdb.connect(project / "data.duckdb", read_only=True).close()
        seconds.append(time.process_time() - started)
    return median(seconds)


def main(folder: str) -> None:
    os.environ.update(QUIET)
    if not Path(folder).exists():
        build_project(Path(folder), MODELS)
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    server = context.Process(target=serve, args=(theirs,), daemon=True)
    server.start()
    with tempfile.TemporaryDirectory() as work:
        measure(Path(shutil.copytree(folder, Path(work, "project"))), ours.recv())
    ours.send("done")
    server.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
