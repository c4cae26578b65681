"""Compares results of ten million rows on a real Postgres, and reports our own peak memory.

python -m benchmarks.large_result [--rows N]
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import yaml

from ssev_dbt.core.catalog import Catalog, Relation, Table
from ssev_dbt.core.settings import Connection, Settings
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.warehouse import Warehouse
from tests.support.engines import postgres_connection, postgres_server

LEADER = "select id, amount, tier from orders"
# Each rival, and whether it holds the same rows. What differs is in the last rows of the table.
RIVALS = {
    "other column order, money as floats": (
        "select tier, amount::float8 * 0.1 * 10, id from orders",
        True,
    ),
    "one amount is a cent more": (
        "select id, amount + case when id = {rows} then 0.01 else 0 end, tier from orders",
        False,
    ),
    "two rows trade their IDs": (
        "select case when id >= {rows} - 1 then 2 * {rows} - 1 - id else id end, amount, tier "
        "from orders",
        False,
    ),
}


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def compare(session, rows):
    relation = Relation("postgres", "public", "orders", "public.orders")
    guard = Guard(Catalog("postgres", (Table("orders", "orders", relation=relation),)))
    leader, all_right = guard.admit(LEADER), True
    print("| Rival | Rows | Same | Right | Seconds | Peak MB so far |\n|---|---|---|---|---|---|")
    for name, (text, expected) in RIVALS.items():
        started, rival = time.monotonic(), guard.admit(text.format(rows=rows))
        same, count = session.same(leader, rival, ordered=False), session.run(rival).row_count
        right = same == expected and count == rows and not session.notes
        all_right &= right
        seconds = time.monotonic() - started
        print(f"| {name} | {count:,} | {same} | {right} | {seconds:.0f} | {peak_megabytes():.0f} |")
    print(*session.notes, sep="\n")
    return all_right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows
    os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
    with postgres_server() as target, tempfile.TemporaryDirectory() as folder:
        with closing(postgres_connection(target)) as connection:
            connection.cursor().execute(
                "create unlogged table orders as select n as id, 'tier ' || n % 7 as tier, "
                "(n % 100003 / 100.0)::numeric(12, 2) as amount "
                f"from generate_series(1, {rows}) as n"
            )
        profiles = {"bench": {"outputs": {"dev": target}}}
        Path(folder, "profiles.yml").write_text(yaml.safe_dump(profiles))
        warehouse = Warehouse(Connection("postgres", folder, folder, "bench", "dev"), Settings())
        with closing(warehouse), warehouse.session() as session:
            return 0 if compare(session, rows) else 1


if __name__ == "__main__":
    sys.exit(main())
