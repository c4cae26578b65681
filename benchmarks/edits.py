"""Asks for edits to a built DuckDB project, and checks each against a real `dbt build`.

python -m benchmarks.edits PROJECT EDITS.yml BASE_URL MODEL

EDITS.yml is a list of {model, change}. All are asked at once, each in its own copy of the project.
"""

import argparse
import json
import os
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from math import isclose
from pathlib import Path
from tempfile import mkdtemp

import duckdb
import yaml

from benchmarks.harness import QUIET, ssev_json


def ask(copy: Path, edit: dict, args: argparse.Namespace) -> dict:
    shutil.copytree(args.project, copy, symlinks=True)
    (copy / "ssev.yml").write_text("version: 1\nmodel_timeout: 3600\n")
    options = ["--model", args.model, "--base-url", args.base_url, "--effort", args.effort]
    try:
        report = ssev_json(copy, "edit", edit["model"], edit["change"], "--write", *options)
    except SystemExit as error:
        report = {"status": "error", "reason": str(error)}
    copy.with_suffix(".json").write_text(json.dumps(report, indent=1))
    return report


def build(project: Path, names: list[str]) -> bool:
    command = ["dbt", "build", "--profiles-dir", ".", "--select", *(f"{name}+" for name in names)]
    done = subprocess.run(command, cwd=project, env=os.environ | QUIET, capture_output=True)
    return done.returncode == 0


def tables(project: Path) -> dict[str, tuple[list, list]]:
    """The columns and rows of each built model."""
    nodes = json.loads((project / "target/manifest.json").read_text())["nodes"].values()
    found = {}
    with duckdb.connect(next(project.glob("*.duckdb")), read_only=True) as database:
        for node in nodes:
            if node["resource_type"] == "model" and node["relation_name"]:
                result = database.execute(f"select * from {node['relation_name']}")
                found[node["name"]] = [it[0] for it in result.description], result.fetchall()
    return found


def rows_in(table: tuple[list, list], names: list[str]) -> Counter:
    places = [table[0].index(name) for name in names]
    cells = ([row[at] for at in places] for row in table[1])
    return Counter(repr([round(c, 6) if isinstance(c, float) else c for c in row]) for row in cells)


def total(table: tuple[list, list], name: str) -> float:
    return float(sum(row[table[0].index(name)] or 0 for row in table[1]))


def mismatches(diff: dict | None, old: tuple[list, list], new: tuple[list, list]) -> list[str]:
    """Where a reported diff is not that of the real tables. None stands for "does not move"."""
    shared = [name for name in old[0] if name in new[0]]
    gone = (rows_in(old, shared) - rows_in(new, shared)).total()
    real = {
        "changed": bool(gone) or set(old[0]) != set(new[0]) or len(old[1]) != len(new[1]),
        "rows_before": len(old[1]),
        "rows_after": len(new[1]),
        "columns_added": [name for name in new[0] if name not in shared],
        "columns_removed": [name for name in old[0] if name not in shared],
    }
    if diff is None:
        return ["moves, and was not reported"] * real["changed"]
    wrong = [key for key in real if diff[key] != real[key]]
    wrong += ["rows removed or changed"] * (diff["rows_removed"] + diff["rows_changed"] != gone)
    for name in shared:
        values = [row[old[0].index(name)] for row in old[1]]
        if any(hasattr(it, "real") and not isinstance(it, bool) for it in values):
            sums = total(old, name), total(new, name)
            reported = [float(it or 0) for it in diff["totals"].get(name, (sums[0], sums[0]))]
            wrong += [f"total of {name}"] * (not all(map(isclose, reported, sums)))
    return wrong


def verify(copy: Path, report: dict, before: dict) -> dict:
    if report["status"] != "edited":
        return {"reason": " ".join([report["reason"], *report.get("warnings", ())])}
    sql_files = [Path(path) for path in report["files"] if path.endswith(".sql")]
    builds = build(copy, [path.stem for path in sql_files])
    diffs = {model["name"]: model["diff"] for model in report["models"]}
    after = tables(copy)
    lines = Counter(
        Path(change["path"]).suffix + line[0]
        for change in report["changes"]
        for line in change["diff"].split("\n")[2:]
        if line[0] in "+-"
    )
    wrong = {name: mismatches(diffs.get(name), before[name], after[name]) for name in before}
    return {
        "confidence": report["confidence"],
        "calls": report["usage"]["calls"],
        "builds": builds,
        "sql_files": len(sql_files),
        "lines": dict(lines),
        "diffs": len(diffs),
        "wrong": {name: found for name, found in wrong.items() if found},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("edits", type=Path)
    parser.add_argument("base_url")
    parser.add_argument("model")
    parser.add_argument("--effort", default="standard")
    args = parser.parse_args()
    edits, work = yaml.safe_load(args.edits.read_text()), Path(mkdtemp(prefix="edits-"))
    before = tables(args.project)
    print(f"Copies and reports are kept in {work}", flush=True)

    def one(number: int) -> bool:
        copy, edit = work / str(number), edits[number]
        report = ask(copy, edit, args)
        result = verify(copy, report, before)
        print(number, edit["model"], report["status"], json.dumps(result), flush=True)
        return bool(result.get("builds")) and not result["wrong"]

    with ThreadPoolExecutor(len(edits)) as pool:
        right = sum(pool.map(one, range(len(edits))))
    print(f"{right} of {len(edits)} build, and have the data diff of the real tables.")


if __name__ == "__main__":
    main()
