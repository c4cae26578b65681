"""CPU seconds of a warm `context`, against another checkout's, on two copies of a built project.

Usage: python -m benchmarks.context_speed PROJECT OTHER_CHECKOUT "question"
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.harness import QUIET

WARM_RUNS = 7


def cpu_seconds(checkout: Path, project: Path, question: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-m", "ssev_dbt", "context", question],
        cwd=project,
        env={**os.environ, **QUIET, "PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": ""},
        capture_output=True,
        check=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(project: str, other: str, question: str) -> None:
    checkouts = Path(__file__).parents[1], Path(other).resolve()
    with tempfile.TemporaryDirectory() as work:
        copies = [Path(shutil.copytree(project, Path(work, name))) for name in ("this", "other")]
        runs = [
            [cpu_seconds(*pair, question) for pair in zip(checkouts, copies, strict=True)]
            for _ in range(1 + WARM_RUNS)
        ]
    ours, theirs = map(median, zip(*runs[1:], strict=True))
    print(f"This checkout {ours:.2f} s, the other {theirs:.2f} s: {ours / theirs:.2f} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
