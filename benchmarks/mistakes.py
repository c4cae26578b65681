"""How many analysts' mistakes the checks flag, and how many right queries that look like them.

    python -m benchmarks.mistakes [--set a|b|c|d|e|f|g] [--kind KIND] [--show] [--work FOLDER]

The cases are model-labelled. Set c, and the mistakes of set g, did not serve in development.
No language model is called, so a business rule counts only by the condition written for it.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import duckdb
import msgspec
import yaml

from benchmarks.harness import QUIET
from ssev_dbt.core.findings import UNCHECKED
from ssev_dbt.core.progress import SILENT
from ssev_dbt.core.settings import DbtOptions
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.runner import find_dbt

DATA = Path(__file__).parent / "data"
SETS = {
    "a": DATA / "mistakes",
    "b": DATA / "mistakes",
    "d": DATA / "mistakes",
    "c": DATA / "mistakes_held_out",
    "e": DATA / "mistakes_any_kind",
    "f": DATA / "mistakes_any_kind",
    "g": DATA / "mistakes_any_kind_held_out",
}


class Case(msgspec.Struct):
    id: str
    kind: str  # of a right query, the mistake that it resembles
    question: str
    sql: str
    right: bool


def build(root: Path, data: Path) -> None:
    """A dbt project with one model for each table of schema.sql."""
    (root / "models").mkdir(parents=True, exist_ok=True)
    database = root / "hire.duckdb"
    database.unlink(missing_ok=True)
    with duckdb.connect(database) as connection:
        connection.execute("create schema raw; use raw")
        connection.execute((data / "schema.sql").read_text(encoding="utf-8"))
        tables = [name for (name,) in connection.execute("show tables").fetchall()]
    for name in tables:
        (root / "models" / f"{name}.sql").write_text(f"select * from raw.{name}\n")
    shutil.copy(data / "schema.yml", root / "models")
    output = {"type": "duckdb", "path": str(database)}
    models = {"+materialized": "table"}
    files = {
        "dbt_project.yml": {"name": "hire", "profile": "hire", "models": models},
        "profiles.yml": {"hire": {"target": "dev", "outputs": {"dev": output}}},
    }
    for name, content in files.items():
        (root / name).write_text(yaml.safe_dump(content), encoding="utf-8")
    subprocess.run([find_dbt(), "run", "--quiet"], cwd=root, check=True)
    (root / "built").touch()


def measure(executor: Executor, cases: list[Case], show: bool) -> None:
    flagged: dict[tuple[str, bool], list[bool]] = defaultdict(list)
    by_check: Counter[tuple[str, bool]] = Counter()
    started = time.process_time()
    for case in cases:
        candidate = executor.check(executor.run(case.sql), case.question)
        kinds = {finding.kind for finding in candidate.findings}
        by_check.update((kind, case.right) for kind in kinds)
        is_flagged = bool(candidate.error or kinds - {UNCHECKED})
        for kind in (case.kind, "all"):
            flagged[kind, case.right].append(is_flagged)
        if show and (is_flagged == case.right or UNCHECKED in kinds):
            verdict = "right" if case.right else "mistake"
            print(f"{case.id} {verdict} ({case.kind}): {case.question}\n    {case.sql}")
            for finding in candidate.findings:
                print(f"    [{finding.kind}] {finding.message} {finding.figures}")
            if candidate.error:
                print(f"    [did not run] {candidate.error}")

    print(f"\n{'Kind of case':28} {'mistakes flagged':>18} {'right ones flagged':>18}")
    for kind in [*sorted({case.kind for case in cases}), "all"]:
        print(f"{kind:28} {share(flagged[kind, False]):>18} {share(flagged[kind, True]):>18}")
    print(f"\n{'Check':28} {'on mistakes':>18} {'on right ones':>18}")
    for kind in sorted({kind for kind, _ in by_check}):
        print(f"{kind:28} {by_check[kind, False]:18} {by_check[kind, True]:18}")
    print(f"\n{(time.process_time() - started) / len(cases) * 1000:.0f} ms of CPU a query")


def share(flags: list[bool]) -> str:
    return f"{sum(flags)}/{len(flags)} {sum(flags) / len(flags):6.1%}" if flags else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, default="a")
    parser.add_argument("--kind", action="append", help="only the cases whose kind holds this")
    parser.add_argument("--show", action="store_true", help="print misses and false findings")
    parser.add_argument(
        "--settings", type=Path, help="the ssev.yml; by default, the set's conditions.yml"
    )
    default = Path(tempfile.gettempdir(), f"ssev-mistakes-{DATA.parents[1].name}")
    parser.add_argument("--work", type=Path, default=default, help="built once, then reused")
    options = parser.parse_args()

    data = SETS[options.set]
    listed = msgspec.yaml.decode((data / f"cases_{options.set}.yml").read_bytes(), type=list[Case])
    cases = [case for case in listed if any(part in case.kind for part in options.kind or [""])]
    if not cases:
        parser.error(f"--kind is one of {', '.join(sorted({case.kind for case in listed}))}")
    os.environ.update(QUIET)
    root = options.work.resolve() / data.name
    if not (root / "built").exists():
        build(root, data)
    shutil.copy(options.settings or data / "conditions.yml", root / "ssev.yml")
    workspace = Workspace(DbtOptions(str(root), str(root)), {}, SILENT)
    try:
        with workspace.job() as job:
            job.executor.checker.rules.start_answering()
            measure(job.executor, cases, options.show)
    finally:
        workspace.close()


if __name__ == "__main__":
    main()
