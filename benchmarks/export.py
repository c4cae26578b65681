"""Exports a million rows from DuckDB and Postgres, against the time that the driver takes.

python -m benchmarks.export [--rows N] [--repeat N]

Each measurement has a process of its own, so that its peak memory is its own.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing, nullcontext
from pathlib import Path

from benchmarks.large_result import peak_megabytes
from ssev_dbt.core.answer import Answer
from ssev_dbt.output.export.formats import export
from ssev_dbt.output.export.whole_result import WholeResult
from tests.support.engines import duckdb_target, postgres_connection, postgres_server
from tests.warehouse.helpers import guard_for, load, warehouse_for

TABLE = """create table {{schema}}.orders as select n as id, 'customer ' || n % 50021 as customer,
    case when n % 11 > 0 then 'tier ' || n % 7 end as tier,
    cast(n % 100003 / 100.0 as decimal(12, 2)) as amount, cast(n % 997 as float8) / 1000 as rate,
    date '2020-01-01' + cast(n % 2000 as integer) as day,
    timestamp '2020-01-01' + n * interval '37 seconds' as ordered_at, n % 3 = 0 as is_paid
    from generate_series(1, {rows}) as numbers(n)"""


def fetch(target, query):
    """The bare driver, with no row kept."""
    if target["type"] == "duckdb":
        import duckdb

        cursor = duckdb.connect(target["path"], read_only=True)
    else:
        connection = postgres_connection(target)
        connection.autocommit = False
        cursor = connection.cursor("rows")
    started = time.perf_counter(), time.process_time()
    cursor.execute(query.sql)
    while cursor.fetchmany(10_000):
        pass
    return started


def write(target, query, path):
    with closing(warehouse_for(target, path.parent)) as warehouse, warehouse.session() as session:
        held, columns = session.run(query), session.declared_columns(query)
        whole = WholeResult(query, held, columns, None, False, lambda: nullcontext(session))
        started = time.perf_counter(), time.process_time()
        export(Answer("orders", "answered"), whole, path)
    return started


def measure(target, folder, what):
    query = guard_for(target, "orders").admit("select * from orders")
    path = Path(folder, f"orders.{what}")
    wall, cpu = fetch(target, query) if what == "driver" else write(target, query, path)
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak_megabytes()]))


def report(target, folder, rows, repeat):
    load(target, TABLE.format(rows=rows))
    for what in ("driver", "csv", "parquet"):
        job = json.dumps([target, folder, what])
        command = [sys.executable, "-m", "benchmarks.export", "--measure", job]
        runs = [json.loads(subprocess.check_output(command)) for _ in range(repeat)]
        (wall, cpu, _), peak = min(runs), max(run[2] for run in runs)
        if what == "driver":
            driver = wall
        cells = f"{wall:.2f} | {wall / driver:.2f} | {cpu:.2f} | {peak:.0f}"
        print(f"| {target['type']} | {what} | {cells} |", flush=True)
    with Path(folder, "orders.csv").open() as file:
        assert sum(1 for _ in file) == rows + 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeat", type=int, default=2)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
    if options.measure:
        return measure(*json.loads(options.measure))
    print("| Engine | Work | Seconds | Times the driver | Our CPU seconds | Peak MB |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, postgres_server() as postgres:
        for target in (duckdb_target(Path(folder)), postgres):
            report(target, folder, options.rows, options.repeat)
    return None


if __name__ == "__main__":
    main()
