"""How long the checks take beyond running a query, on ten million rows in DuckDB.

python -m benchmarks.check_speed [--rows N]

Each query runs in a new session, once on tables with tested keys and once on tables with none.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.false_findings import Bench
from ssev_dbt.core.catalog import Catalog
from tests.support.lab import Lab, model

TABLES = """
create table customers as
select i as customer_id, 'r' || i % 20 as region, i % 50 = 0 as is_test from range(100000) t(i);
create table products as select i as product_id, 1 + i % 90 as price from range(2000) t(i);
create table orders as
select i as order_id, hash(i) % 90000 as customer_id, hash(i, 1) % 2000 as product_id,
    ['paid', 'paid', 'sent', 'returned'][1 + i % 4] as status, (1 + i % 7)::integer as quantity,
    (i % 500)::decimal(9, 2) as amount, date '2022-01-01' + (i % 1000)::integer as ordered_on,
    case when i % 101 = 0 then timestamp '2025-01-01' end as deleted_at
from range({rows}) t(i);
create table refunds as select i // 2 * 50 as order_id, 5 as refunded from range({rows} // 25) t(i);
"""
JOINED = "orders o join customers c on c.customer_id = o.customer_id"
REAL = "o.deleted_at is null and not c.is_test"
QUERIES = {
    "one table": "select status, sum(amount) from orders where deleted_at is null group by 1",
    "a lookup": f"select region, sum(amount), count(*) from {JOINED} where {REAL} group by 1",
    "two lookups": f"select region, sum(quantity * price) from {JOINED} join products p "
    f"on p.product_id = o.product_id where {REAL} and status <> 'returned' group by 1",
    "a CTE and a left join": "with r as (select order_id, sum(refunded) as refunded from refunds "
    "group by 1) select status, sum(amount), sum(refunded) from orders o left join r "
    "on r.order_id = o.order_id where deleted_at is null group by 1",
    "mistake: deleted rows": "select status, sum(amount) from orders group by 1",
    "mistake: fan-out": "select sum(amount) from orders o join refunds r "
    "on r.order_id = o.order_id where deleted_at is null",
}
KEYS = {"customers": "customer_id", "products": "product_id", "orders": "order_id", "refunds": ""}


def catalog(tested: bool) -> Catalog:
    tables = (
        model(name, unique_keys=((key,),) if key and tested else ()) for name, key in KEYS.items()
    )
    return Catalog("duckdb", tuple(tables))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows, checking = parser.parse_args().rows, []
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder))
        lab.execute(TABLES.format(rows=rows))
        warehouse = lab.warehouse()
        print("| Query | Keys | Run, s | Check, s | Check, CPU s | Findings |\n" + "|---" * 6 + "|")
        for name, sql in QUERIES.items():
            for tested in (True, False):
                with warehouse.session() as session:
                    bench = Bench(session, catalog(tested))
                    started = time.perf_counter()
                    session.run(bench.guard.admit(sql))
                    running, cpu = time.perf_counter() - started, time.process_time()
                    *_, findings, seconds = bench.check(sql, "")
                    cpu = time.process_time() - cpu
                checking.append(seconds)
                kinds = ", ".join(finding.kind for finding in findings)
                keys = "tested" if tested else "none"
                print(f"| {name} | {keys} | {running:.2f} | {seconds:.2f} | {cpu:.2f} | {kinds} |")
        lab.close()
    print(f"\nMedian check {median(checking):.2f} s, slowest {max(checking):.2f} s")


if __name__ == "__main__":
    main()
