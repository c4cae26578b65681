"""`check` of 200 analyses beside `dbt compile` of them. Run: python -m benchmarks.check [FOLDER]

The analyses are written by dbt-ssev into the demo shop, so each has evidence to be held to. Both
commands run as new processes, in turn. A fresh checkout has no target folder, so both must parse.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path

from ssev_dbt import Ssev
from ssev_dbt.project.demo import copy_demo
from ssev_dbt.project.runner import find_dbt

ANALYSES = 200
REPEATS = 3
# What is deleted before each run.
STARTS = {"fresh checkout": "target", "first check after a dbt command": "target/ssev", "warm": ""}
SWITCHES = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
SHAPES = (
    "select count(*) as orders from orders where status = '{status}' and order_total > {n}",
    """select channel, date_trunc('month', ordered_at) as month, sum(order_total) as revenue
    from orders where status = '{status}' and order_id > {n} group by 1, 2 order by 1, 2""",
    """select c.country, count(*) as orders, avg(o.order_total) as mean_total
    from orders as o join customers as c on c.customer_id = o.customer_id
    where o.channel = '{channel}' and o.order_total > {n} group by c.country""",
    """select p.category, sum(i.line_total) as revenue, sum(i.quantity) as units
    from order_items as i join products as p on p.product_id = i.product_id
    join orders as o on o.order_id = i.order_id
    where o.status in ('{status}', 'refunded') and o.order_id > {n} group by 1""",
    """with spend as (select customer_id, sum(order_total) as spent from orders
    where status <> '{status}' group by 1)
    select c.customer_id, c.city, s.spent from customers as c
    join spend as s on s.customer_id = c.customer_id order by s.spent desc limit {n}""",
    """select order_id, customer_id, ordered_at,
    row_number() over (partition by customer_id order by ordered_at) as nth
    from orders where channel = '{channel}' and order_id > {n}""",
    """select c.city, count(*) as customers from customers as c where not exists (
    select 1 from orders as o where o.customer_id = c.customer_id and o.status = '{status}'
    and o.order_total > {n}) group by c.city""",
    """select channel, sum(case when status = '{status}' then order_total else 0 end)
    / nullif(sum(order_total), 0) as share from orders where order_id > {n} group by channel""",
    """select t.order_id, t.order_total, count(*) as lines from int_order_totals as t
    join order_items as i on i.order_id = t.order_id where t.order_total > {n} group by 1, 2""",
)


def queries() -> Iterator[str]:
    """No two are the same text, so none is spared its run."""
    statuses = cycle(("completed", "pending", "cancelled", "refunded"))
    for n, shape, status, channel in zip(
        count(1), cycle(SHAPES), statuses, cycle(("web", "store"))
    ):
        yield shape.format(n=n, status=status, channel=channel)


def timed(root: Path, command: list[str]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode or ("check" in command and f"{ANALYSES} passed" not in done.stdout):
        sys.exit(done.stdout + done.stderr)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def build(root: Path) -> None:
    copy_demo(root)
    shutil.rmtree(root / "analyses")
    timed(root, [find_dbt(), "build"])
    with Ssev(root, profiles_dir=root) as ssev:
        for number, sql in enumerate(islice(queries(), ANALYSES)):
            ssev.verify(f"Question {number}", [sql], write=True, name=f"answer_{number}")


def main(root: Path) -> None:
    os.environ.update(SWITCHES)
    if not root.exists():
        build(root)
    commands = (
        [find_dbt(), "compile", "--select", "resource_type:analysis"],
        [sys.executable, "-m", "ssev_dbt", "check"],
    )
    print("| Start | dbt compile, wall / CPU s | check, wall / CPU s | Ratio, wall / CPU |")
    print("|---|---|---|---|")
    for start, cleared in STARTS.items():
        runs: tuple[list[tuple[float, float]], ...] = ([], [])
        for _ in range(REPEATS):
            for command, times in zip(commands, runs, strict=True):
                if cleared:
                    shutil.rmtree(root / cleared, ignore_errors=True)
                times.append(timed(root, command))
        theirs, ours = ([*map(statistics.median, zip(*times, strict=True))] for times in runs)
        ratio = [one / other for one, other in zip(ours, theirs, strict=True)]
        cells = (f"{wall:.2f} / {cpu:.2f}" for wall, cpu in (theirs, ours, ratio))
        print(f"| {start} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve() if sys.argv[1:] else Path(folder, "shop"))
