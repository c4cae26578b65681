"""Limits on a real Postgres, as the server itself sees them."""

import os
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from ssev_dbt.core.errors import QueryFailed, TimedOut, WarehouseError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.warehouse import worker
from tests.support.engines import free_port, fresh_target, postgres_connection
from tests.warehouse.helpers import eventually, load, table_in, unguarded

SLEEP = unguarded("select pg_sleep(300)")


@pytest.fixture
def target(request):
    return fresh_target("postgres", request, None) | {"application_name": uuid.uuid4().hex}


@pytest.fixture
def backends(target):
    """Something about each of this test's connections, by default those that run a query."""
    with closing(postgres_connection(target)) as connection:

        def ask(what="pid", where="wait_event = 'PgSleep'"):
            cursor = connection.cursor()
            sql = f"select {what} from pg_stat_activity where application_name = %s and {where}"
            cursor.execute(sql, [target["application_name"]])
            return [row[0] for row in cursor]

        yield ask


def while_it_sleeps(session, backends, action):
    def act():
        eventually(backends)
        action()

    parallel_map(lambda step: step(), [lambda: session.run(SLEEP), act])


@pytest.mark.parametrize(
    "sql",
    [
        "select nextval('{schema}.counter')",
        "select 1; commit; select nextval('{schema}.counter')",
        "with gone as (delete from {schema}.kept returning *) select * from gone",
    ],
)
def test_nothing_writes_even_with_autocommit(target, connect, sql):
    load(target, "create sequence {schema}.counter", "create table {schema}.kept as select 1 as n")
    session = connect(target | {"autocommit": True}).session()
    with pytest.raises(QueryFailed):
        session.run(unguarded(sql.format(**target)))
    state = "select is_called, n from {schema}.counter, {schema}.kept".format(**target)
    assert session.run(unguarded(state)).rows == ((False, 1),)


def test_the_profiles_role_lasts_and_decides_which_columns_show(target, connect):
    load(
        target,
        "create role {schema}",
        "create materialized view {schema}.pay as select 1 as id, 2.5::numeric(4, 1) as salary",
        "grant usage on schema {schema} to {schema}; grant select (id) on {schema}.pay to {schema}",
    )
    session, table = connect(target | {"role": target["schema"]}).session(), table_in(target, "pay")
    assert [column.name for column in session.columns([table])[table.id]] == ["id"]
    assert session.run(unguarded("select current_user")).rows == ((target["schema"],),)


def test_one_idle_login_serves_every_thread_and_session(target, connect, backends):
    warehouse, seen = connect(target), set()
    for _ in range(2):
        with warehouse.session() as session:
            queries = [unguarded(f"select pg_backend_pid(), {n}") for n in range(8)]
            seen |= {result.rows[0][0] for result in parallel_map(session.run, queries)}
    assert backends(where="state = 'idle'") == list(seen)
    warehouse.close()
    eventually(lambda: not backends(where="true"))


def test_a_runaway_query_ends_and_a_wait_for_its_turn_costs_another_nothing(
    target, connect, backends
):
    session, waited = connect(target, query_timeout=1).session(), []
    with pytest.raises(TimedOut, match="1 s"):
        while_it_sleeps(
            session, backends, lambda: waited.append(session.run(unguarded("select 1")))
        )
    assert backends() == []
    eventually(lambda: waited)
    limit = session.run(unguarded("select current_setting('statement_timeout')"))
    assert limit.rows == (("2s",),)


def test_leaving_a_session_cancels_its_queries_and_no_others(target, connect, backends):
    warehouse = connect(target)
    other = warehouse.session()
    with warehouse.session() as session, pytest.raises(WarehouseError, match="cancelled"):
        while_it_sleeps(session.aside(60, 1), backends, session.__exit__)
    assert backends() == []
    with pytest.raises(WarehouseError, match="cancelled"):
        session.run(unguarded("select 1"))
    assert other.run(unguarded("select 1")).rows == ((1,),)


@pytest.mark.parametrize("end", ["server", "network"])
def test_a_dropped_connection_is_reported_and_the_next_session_reconnects(
    target, connect, backends, end
):
    warehouse = connect(target)

    def drop():
        if end == "server":
            backends("pg_terminate_backend(pid)")
        else:
            with socket.socket(fileno=os.dup(warehouse._worker.engine._handle.fileno())) as wire:
                wire.shutdown(socket.SHUT_RDWR)

    with pytest.raises(WarehouseError, match="Lost the connection to postgres"):
        while_it_sleeps(warehouse.session(), backends, drop)
    assert not warehouse.connected
    eventually(lambda: not backends())
    assert warehouse.session().run(unguarded("select 1")).rows == ((1,),)


def test_a_connection_dropped_while_idle_is_replaced_unseen(target, connect, backends):
    warehouse = connect(target)
    warehouse.session().run(unguarded("select 1"))
    backends("pg_terminate_backend(pid, 5000)", "true")
    assert warehouse.session().run(unguarded("select 2")).rows == ((2,),)


PROGRAM = """
import sys
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.settings import Connection, Settings
from ssev_dbt.warehouse.warehouse import Warehouse
from types import SimpleNamespace

queries = [SimpleNamespace(sql=f"select pg_sleep(30{n})") for n in range(3)]
warehouse = Warehouse(Connection("postgres", ".", ".", "shop", "dev"), Settings())
try:
    with warehouse.session() as session:
        session.run(queries[0]) if sys.argv[1] == "main" else parallel_map(session.run, queries)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()
"""


@pytest.mark.parametrize("runner", ["main", "workers", "killed"])
def test_ctrl_c_or_a_kill_leaves_no_query(target, connect, backends, tmp_path, runner):
    connect(target)
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM, runner],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
        text=True,
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
    ) as process:
        eventually(backends, 60)
        if runner == "killed":
            process.kill()
            eventually(lambda: not backends())
        else:
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n"
            assert backends("state", "true") == ["idle"]  # while the process still lives
            assert process.communicate("\n") == ("", "")
    assert [path.name for path in tmp_path.iterdir()] == ["profiles.yml"]


@pytest.mark.parametrize("fault", ["password", "port"])
def test_a_failed_login_surfaces_on_use_without_the_password(target, connect, fault):
    wrong = target | {fault: "wrong-canary" if fault == "password" else free_port()}
    warehouse = connect(wrong)
    warehouse.warm()
    with pytest.raises(WarehouseError, match=r"Can't connect to postgres.*dbt debug") as caught:
        warehouse.session().run(unguarded("select 1"))
    assert wrong["password"] not in str(caught.value)
    assert not warehouse.connected


def test_special_numbers_and_json_in_a_large_result(target, connect):
    def query(kind, last, document):
        cell = f"case n when 1 then 'NaN'::{kind} when 20000 then {last} else n::{kind} / 3 end"
        return unguarded(f"select {cell}, '{document}'::json from generate_series(1, 20000) as n")

    session, base = connect(target).session(), query("float8", "'NaN'", '{"a": 1, "b": 2}')
    assert session.same(base, query("numeric", "'NaN'", '{"b":2,"a":1}'), ordered=False)
    assert not session.same(base, query("float8", "null", '{"a": 1, "b": 2}'), ordered=False)
    assert session.notes == []


def test_large_ids_held_as_decimals_stay_exact(target, connect):
    a, b = (
        unguarded(f"select 9007199254700000.0 + n + {it} from generate_series(1, 20000) as n")
        for it in ("0", "(n = 20000)::int")
    )
    session = connect(target).session()
    assert not session.same(a, b, ordered=False)
    assert session.notes == []


def test_the_generic_path_works_on_a_server_too(target, connect, backends, monkeypatch):
    monkeypatch.delitem(worker._ENGINES, "postgres")
    load(target, "create table {schema}.kept as select 1 as n")
    session, table = connect(target).session(), table_in(target, "kept")
    found = session.columns([table, table_in(target, "unbuilt")])
    assert [(it.name, it.type) for columns in found.values() for it in columns] == [
        ("n", "integer")
    ]
    session.run(unguarded(f"delete from {table.relation.sql} returning n"))  # and is rolled back
    assert session.run(unguarded(f"select n from {table.relation.sql}")).rows == ((1,),)
    with pytest.raises(TimedOut):
        session.aside(0.2, 1).run(SLEEP)
    assert backends() == []
    with pytest.raises(WarehouseError, match="Lost the connection"):
        while_it_sleeps(session, backends, lambda: backends("pg_terminate_backend(pid)"))
