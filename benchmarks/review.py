"""`review` on a real project: planted bugs, harmless refactors, and two speed ratios.

python -m benchmarks.review DATA --bugs bugs.yml --refactors refactors.yml
python -m benchmarks.review DATA --speed [--rows N]

DATA holds projects/stripe. Each list has items of `id`, `path`, and `old` and `new` text, or
several such pairs under `edits`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import yaml

from benchmarks.harness import QUIET
from ssev_dbt import Ssev

DBT = shutil.which("dbt", path=Path(sys.executable).parent) or "dbt"
REVIEW = (sys.executable, "-m", "ssev_dbt", "review", "--json")
ORDERS = """select id as order_id, customer_id, status, ordered_at, {amount} as amount, quantity
from {{{{ source('raw', 'events') }}}} where status <> 'void'"""
CHANGES = {
    "one value": "case when id = 1001 then amount + 1 else amount end",
    "every row": "amount * 10",
}
# What dbt-audit-helper's compare_relations runs: the rows in both, and in only one.
AUDIT = """
with a as (select * from base.orders), b as (select * from pr.orders)
select in_a, in_b, count(*) from (
    select *, true as in_a, true as in_b from (select * from a intersect select * from b)
    union all select *, true, false from (select * from a except select * from b)
    union all select *, false, true from (select * from b except select * from a)
) group by 1, 2"""


def run(folder, *command, check=True):
    """Returns wall seconds, CPU seconds, peak megabytes and the output."""
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=os.environ | QUIET, stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if check and status:
        raise SystemExit(f"{command} failed: {output.decode()[-2000:]}")
    cpu = usage.ru_utime + usage.ru_stime
    return time.perf_counter() - started, cpu, usage.ru_maxrss / 1024, output


def commit(folder):
    (folder / ".gitignore").write_text("target\nlogs\n*.duckdb\n.user.yml\n")
    who = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com")
    for args in (("init", "-q", "-b", "main"), ("add", "-A"), (*who, "commit", "-qm", "Base")):
        run(folder, "git", *args)


def stripe(data, work):
    folder = shutil.copytree(
        data / "projects/stripe", work / "stripe", copy_function=shutil.copyfile
    )
    if not (folder / "stripe.duckdb").exists():
        run(folder, DBT, "seed")
        run(folder, DBT, "run")
    commit(folder)
    return folder


def ancestors(folder):
    """By each model's path: its own path, and those of all that it is built on."""
    nodes = json.loads((folder / "target/manifest.json").read_text())["nodes"]

    def above(node):
        parents = (nodes[key] for key in node["depends_on"].get("nodes", ()) if key in nodes)
        return {node["original_file_path"]}.union(*map(above, parents))

    return {
        n["original_file_path"]: above(n) for key, n in nodes.items() if key.startswith("model.")
    }


def batches(items, interfere):
    """Edits that can't affect each other's model share one review."""
    groups = []
    for item in items:
        fits = (g for g in groups if not any(interfere(item["path"], it["path"]) for it in g))
        if group := next(fits, None):
            group.append(item)
        else:
            groups.append([item])
    return groups


def reviewed(ssev, folder, items):
    """For each edit, the models that stand for it: its own, or all of them for a macro."""
    for item in items:
        path = folder / item["path"]
        text = path.read_text()
        for edit in item.get("edits", [item]):
            assert edit["old"] in text, item["id"]
            text = text.replace(edit["old"], edit["new"], 1)
        path.write_text(text)
    models = ssev.review(base="main").models
    run(folder, "git", "checkout", "-q", ".")
    return [(item, [m for m in models if m.path == item["path"]] or models) for item in items]


def score(folder, bugs, refactors):
    above = ancestors(folder)

    def related(a, b):
        return a not in above or b not in above or a in above[b] or b in above[a]

    with Ssev(folder, profiles_dir=folder) as ssev:
        whole = ssev.review().models
        statuses = [model.status for model in whole]
        known = {(m.name, f.kind, f.subject) for m in whole for f in m.findings}
        print(
            f"{statuses.count('reviewed')} of {len(whole)} models reviewed, {len(known)} findings"
        )
        shown = by_finding = 0
        for batch in batches(bugs, related):
            for bug, models in reviewed(ssev, folder, batch):
                kinds = {
                    f.kind
                    for m in models
                    for f in m.findings
                    if (m.name, f.kind, f.subject) not in known
                }
                moved = any(model.diff and model.diff.changed for model in models)
                shown, by_finding = shown + bool(kinds or moved), by_finding + bool(kinds)
                gaps = [gap for model in models for gap in model.not_checked]
                print(bug["id"], "diff" if moved else "no diff", *sorted(kinds), *gaps, flush=True)
        print(f"Bugs shown: {shown} of {len(bugs)}, {by_finding} with a new finding")
        quiet = 0
        for batch in batches(refactors, str.__eq__):
            for refactor, models in reviewed(ssev, folder, batch):
                if models and all(model.diff and not model.diff.changed for model in models):
                    quiet += 1
                else:
                    print(refactor["id"], models)
        print(f"Refactors that show no change: {quiet} of {len(refactors)}")


def ratio(label, ours, theirs):
    print(
        f"{label}: {ours[0]:.1f} s against {theirs[0]:.1f} s, ratio {ours[0] / theirs[0]:.2f} "
        f"(CPU {ours[1] / theirs[1]:.2f}); peak {ours[2]:.0f} MB",
        flush=True,
    )


def whole_project(folder):
    run(folder, DBT, "parse")
    pairs = [(run(folder, *REVIEW, check=False), run(folder, DBT, "run")) for _ in range(2)]
    ratio("The whole project against `dbt run`", *map(min, zip(*pairs, strict=True)))


def large_change(folder, rows):
    (folder / "models").mkdir(parents=True)
    output = {"type": "duckdb", "path": "large.duckdb"}
    output["config_options"] = {"autoinstall_known_extensions": False}
    outputs = {name: output | {"schema": name} for name in ("base", "pr")}
    files = {
        "profiles.yml": {"large": {"target": "pr", "outputs": outputs}},
        "dbt_project.yml": {
            "name": "large",
            "profile": "large",
            "models": {"+materialized": "table"},
        },
        "models/schema.yml": {
            "sources": [{"name": "raw", "schema": "main", "tables": [{"name": "events"}]}],
            "models": [
                {"name": "orders", "columns": [{"name": "order_id", "data_tests": ["unique"]}]}
            ],
        },
    }
    for name, content in files.items():
        (folder / name).write_text(yaml.safe_dump(content))
    with duckdb.connect(folder / "large.duckdb") as database:
        database.execute(
            f"""create table events as select range as id, hash(range) % 500000 as customer_id,
            ['paid', 'open', 'refunded', 'late', 'void'][1 + (range % 1000 = 0)::int * 4
                + (range % 1000 > 0)::int * range % 4] as status,
            timestamp '2024-01-01' + to_seconds(range) as ordered_at,
            (hash(range, 1) % 100000 / 100)::decimal(12, 2) as amount, range % 7 as quantity
            from range({rows})"""
        )
    model = folder / "models/orders.sql"
    model.write_text(ORDERS.format(amount="amount"))
    commit(folder)
    base = run(folder, DBT, "run", "--target", "base")
    audit = f"import duckdb; print(duckdb.connect('large.duckdb').execute({AUDIT!r}).fetchall())"
    for label, amount in CHANGES.items():
        model.write_text(ORDERS.format(amount=amount))
        steps = base, run(folder, DBT, "run"), run(folder, sys.executable, "-c", audit)
        ours = run(folder, *REVIEW, "--base", "main")
        diff = json.loads(ours[3])["models"][0]["diff"]
        label = f"{label} ({diff['rows_changed']:,} of {diff['rows_after']:,} rows)"
        ratio(label, ours, [sum(step[at] for step in steps) for at in (0, 1)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--bugs", type=Path)
    parser.add_argument("--refactors", type=Path)
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--rows", type=int, default=10_000_000)
    args = parser.parse_args()
    os.environ.update(QUIET)
    with tempfile.TemporaryDirectory() as work:
        folder = stripe(args.data, Path(work))
        if args.speed:
            whole_project(folder)
            large_change(Path(work, "large"), args.rows)
        else:
            lists = (args.bugs, args.refactors)
            score(folder, *(yaml.safe_load(path.read_text()) if path else [] for path in lists))


if __name__ == "__main__":
    main()
