"""What must hold on each engine that is a server: limits, cancelling, comments and heavy work."""

import threading
from datetime import date, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest

from ssev_dbt.core.errors import QueryFailed, TimedOut, WarehouseError
from tests.support.engines import ENGINES, STAND_INS, fresh_target
from tests.warehouse.helpers import ask, eventually, load, table_in, unguarded, warehouse_for

# For each engine: a query that never ends, the running queries' text, and the numbers up to `{}`.
SQL = {
    "postgres": (
        "select pg_sleep(600)",
        "select query from pg_stat_activity where wait_event = 'PgSleep'",
        "generate_series(1, {}) as numbers(n)",
    ),
    "trino": (
        "select max(a + b + c) from unnest(sequence(1, 9999)) as x(a), "
        "unnest(sequence(a, a + 9999)) as y(b), unnest(sequence(b, b + 9999)) as z(c)",
        "select query from system.runtime.queries where state = 'RUNNING' and user <> 'admin'",
        "(select (a - 1) * 1000 + b as n from unnest(sequence(1, {} / 1000)) as x(a), "
        "unnest(sequence(1, 1000)) as y(b))",
    ),
    "spark": (
        "select max(hash(id)) from range(0, 1000000000000000, 1, 2)",
        None,
        "(select id + 1 as n from range({}))",
    ),
    "clickhouse": (
        "select max(sleepEachRow(0.1)) from numbers(6000) settings max_block_size = 1",
        "select query from system.processes where query like '%sleep' || 'EachRow%'",
        "(select number + 1 as n from numbers({}))",
    ),
}
SERVERS = [engine for engine in ENGINES if STAND_INS.get(engine, engine) in SQL]


@pytest.fixture(scope="module", params=SERVERS)
def server(request, tmp_path_factory):
    name = request.param
    target = fresh_target(name, request, None)
    endless, running, numbers = SQL[STAND_INS.get(name, name)]
    warehouse = warehouse_for(target, tmp_path_factory.mktemp(name))

    def is_busy():
        if running:
            return bool(ask(target, running))
        # Spark lists no queries, but the endless one takes both cores, so that another must wait.
        other = threading.Thread(target=ask, args=[target, "select sum(id) from range(9)"])
        other.start()
        other.join(8)
        return other.is_alive()

    with warehouse.session() as session:  # so that no time limit below has to cover a cold start
        session.run(unguarded(f"select max(n) from {numbers.format(1000)}"))
    yield SimpleNamespace(
        name=name,
        target=target,
        warehouse=warehouse,
        endless=unguarded(endless),
        is_busy=is_busy,
        numbers=numbers.format,
    )
    warehouse.close()


@pytest.fixture
def session(server):
    with server.warehouse.session() as session:
        yield session


def test_values_arrive_as_their_own_types(session):
    sql = """select 7 as a, cast(12.5 as decimal(9, 2)) as b, 'é' as c, date '2024-02-29' as d,
        timestamp '2024-02-29 10:30:00' as e, null as f, 1 < 2 as g"""
    [row] = session.run(unguarded(sql)).rows
    assert row == (
        7,
        Decimal("12.5"),
        "é",
        date(2024, 2, 29),
        datetime(2024, 2, 29, 10, 30),
        None,
        1,
    )
    assert isinstance(row[1], Decimal)


def test_a_result_of_many_batches_arrives_whole_and_in_order(server, session):
    result = session.run(unguarded(f"select n from {server.numbers(9000)} order by n desc"))
    assert result.complete
    assert result.rows == tuple((n,) for n in range(9000, 0, -1))


def test_a_large_result_is_counted_and_compared_without_fetching_it(server, session, monkeypatch):
    rows = 30_000 if server.name == "athena" else 500_000  # its stand-in holds each whole result

    def halves(odd_one):
        half = f"case when n = {odd_one} then 0 else n * 0.5 end"
        return unguarded(f"select n, {half} as half from {server.numbers(rows)} order by n")

    fetched = []
    monkeypatch.setattr("ssev_dbt.warehouse.session.size_of", lambda row: fetched.append(1) or 1)
    monkeypatch.setattr("ssev_dbt.warehouse.session.fingerprint_rows", None)
    first = session.run(halves(0))
    assert (first.row_count, len(first.rows), first.rows[-1][0]) == (rows, 10_000, 10_000)
    assert session.same(halves(0), halves(-1), ordered=True)
    assert not session.same(halves(0), halves(rows - 1), ordered=False)
    assert (len(fetched), session.notes) == (3 * 10_001, [])


def test_a_query_past_the_time_limit_ends_on_the_server(server, session):
    with pytest.raises(TimedOut):
        session.aside(2, 1).run(server.endless)
    eventually(lambda: not server.is_busy())
    assert session.run(unguarded("select 1 as n")).rows == ((1,),)


def test_a_cancelled_query_ends_on_the_server(server, session):
    errors = []

    def run():
        with pytest.raises(WarehouseError) as caught:
            session.run(server.endless)
        errors.append(caught.value.message)

    (thread := threading.Thread(target=run)).start()
    eventually(server.is_busy, 40)
    session.cancel()
    thread.join()
    assert errors == ["The command was cancelled."]
    eventually(lambda: not server.is_busy())
    with server.warehouse.session() as later:
        assert later.run(unguarded("select 1 as n")).rows == ((1,),)


def test_the_server_ends_a_query_that_we_fail_to_cancel(server, session, monkeypatch):
    if server.name in ("athena", "databricks"):
        pytest.skip("Athena takes no limit for one query, and Spark ignores that of Databricks")
    monkeypatch.setattr("ssev_dbt.warehouse.worker.ConnectionWorker.stop", lambda *_: None)
    with pytest.raises(QueryFailed, match=r"(?i)time"):
        session.aside(1, 1).run(server.endless)
    eventually(lambda: not server.is_busy())


def test_columns_come_with_their_comments(server, session):
    if server.name in ("postgres", "redshift"):
        load(
            server.target,
            "create table {schema}.noted (id int, net int)",
            "comment on column {schema}.noted.net is 'After tax'",
            "comment on table {schema}.noted is 'Sales'",
        )
    else:
        columns = "(id int, net int comment 'After tax')"
        order = "order by ()" if server.name == "clickhouse" else ""
        load(server.target, f"create table {{schema}}.noted {columns} {order} comment 'Sales'")
    table = table_in(server.target, "noted")
    columns = session.columns([table])[table.id]
    assert [(it.name, it.description) for it in columns] == [("id", ""), ("net", "After tax")]
    if server.name != "athena":  # only its Glue catalog has a table's comment
        assert session.comments([table]) == {table.id: {"": "Sales"}}


def test_an_error_is_the_servers_own_sentence(session):
    with pytest.raises(QueryFailed) as caught:
        session.run(unguarded("select nope from (select 1 as n) as t"))
    assert "nope" in caught.value.message
    assert len(caught.value.message) < 400
    assert not any(noise in caught.value.message for noise in ("127.0.0.1", "Exception", "{'"))
