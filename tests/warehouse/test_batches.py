"""A whole result, read in batches."""

import time
from datetime import date, datetime, timezone
from decimal import Decimal

import pytest

from ssev_dbt.core.errors import QueryFailed, TimedOut
from ssev_dbt.output.export.arrow import to_table
from tests.support.engines import fresh_target
from tests.warehouse.helpers import guard_for, load, unguarded

NUMBERS = "from generate_series(1, 20000) as numbers(n)"


@pytest.fixture(params=["duckdb", "postgres"])
def target(request, tmp_path):
    return fresh_target(request.param, request, tmp_path)


def test_every_engine_gives_the_rows_that_a_run_does(connect, engine_target):
    engine = engine_target["type"]
    amount = "numeric" if engine == "bigquery" else "decimal(9, 2)"
    day = "'2026-01-02'" if engine == "sqlite" else "date '2026-01-02'"
    load(
        engine_target,
        f"create table {{schema}}.sales (id integer, amount {amount}, day date)",
        f"insert into {{schema}}.sales values (1, 2.5, {day}), (2, null, null)",
    )
    query = guard_for(engine_target, "sales").admit("select * from sales order by id")
    with connect(engine_target).session() as session:
        table = to_table(session.batches(query, allow_text=True))
        assert [tuple(row.values()) for row in table.to_pylist()] == list(session.run(query).rows)


def test_text_is_read_back_as_the_same_values_in_order(connect, target):
    query = unguarded(
        f"""select n, cast(n / 4.0 as decimal(9, 2)) as n, date '2026-01-02' as day,
        timestamptz '2026-01-02 03:00:00.5+05:30' as at {NUMBERS} order by 1 desc -- end"""
    )
    with connect(target).session() as session:
        table = to_table(session.batches(query, allow_text=True))
    at = datetime(2026, 1, 1, 21, 30, 0, 500_000, timezone.utc)
    assert list(table.to_pylist()[1].values()) == [19999, Decimal("4999.75"), date(2026, 1, 2), at]
    assert table["n"].to_pylist() == list(range(20_000, 0, -1))


def test_a_late_error_is_raised_and_an_early_stop_frees_the_connection(connect, target):
    failing = f"select cast(case when n < 19000 then '1' else 'x' || n end as integer) {NUMBERS}"
    with connect(target).session() as session:
        with pytest.raises(QueryFailed):
            list(session.batches(unguarded(failing), allow_text=False))
        batches = session.batches(unguarded(f"select n {NUMBERS}"), allow_text=False)
        next(batches)
        batches.close()
        assert session.run(unguarded("select 1")).rows == ((1,),)


def test_the_time_limit_counts_reading_and_not_writing(connect, postgres):
    with connect(postgres, query_timeout=1).session() as session:
        batches = session.batches(unguarded(f"select n {NUMBERS}"), allow_text=False)
        first = next(batches)
        time.sleep(1.5)
        assert len(first.rows) + sum(len(batch.rows) for batch in batches) == 20_000
        slow = f"select pg_sleep(case when n % 2000 = 0 then 0.2 else 0 end) {NUMBERS}"
        with pytest.raises(TimedOut):
            list(session.batches(unguarded(slow), allow_text=False))
