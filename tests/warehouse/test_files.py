"""DuckDB and SQLite, whose databases are files, and the profiles that lead to them."""

import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from msgspec.structs import replace

from ssev_dbt.core.errors import QueryFailed, SetupError, TimedOut, WarehouseError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.warehouse.engines import duckdb as engine
from ssev_dbt.warehouse.engines import duckdb_file
from tests.support.engines import duckdb_target, fresh_target
from tests.warehouse.helpers import eventually, load, table_in, unguarded

ENDLESS = "with recursive r(n) as (select 1 union all select n + 1 from r) select {} from r"
WRITER = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"


@pytest.fixture(params=["duckdb", "sqlite"])
def target(request, tmp_path):
    return fresh_target(request.param, request, tmp_path)


@pytest.fixture
def duck(tmp_path):
    target = duckdb_target(tmp_path)
    load(target, "create table orders as select 1 as id")
    return target


def rows(warehouse, sql):
    with warehouse.session() as session:
        return session.run(unguarded(sql)).rows


def writer(target):
    command = [sys.executable, "-c", WRITER, target["path"]]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def file_of(warehouse):
    return warehouse._worker.engine._file


def write_elsewhere(target, sql):
    program = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.argv[2])"
    command = [sys.executable, "-c", program, target["path"], sql]
    return subprocess.run(command, capture_output=True).returncode == 0


@pytest.fixture
def slow_to_open(monkeypatch):
    monkeypatch.setattr(duckdb_file, "SLOW_SECONDS", 0)
    monkeypatch.setattr(duckdb_file, "SLOW_BYTES", 0)


def test_a_missing_file_means_nothing_is_built_yet(target, connect, tmp_path):
    warehouse, table = connect(target), table_in(target, "orders")
    with warehouse.session() as session:
        assert session.columns([table]) == {}
    assert [path.name for path in tmp_path.iterdir()] == ["profiles.yml"]
    load(target, "create table orders (id int)")
    assert list(warehouse.session().columns([table])) == [table.id]


@pytest.mark.parametrize("select", ["count(*)", "n"])
def test_an_endless_query_is_interrupted(target, connect, select):
    session = connect(target).session()
    with pytest.raises(TimedOut):
        session.aside(0.2, 1).run(unguarded(ENDLESS.format(select)))
    assert session.run(unguarded("select 1")).rows == ((1,),)


def test_a_file_that_is_no_database_is_a_connection_error(target, connect):
    Path(target.get("path") or target["schemas_and_paths"]["main"]).write_text("junk" * 5000)
    with pytest.raises(WarehouseError, match="database"):
        rows(connect(target), "select 1")


def test_projects_in_one_process_each_find_their_own_relative_path(target, connect, tmp_path):
    warehouses, before = [], Path.cwd()
    for name in ("one", "deux é"):
        (folder := tmp_path / name).mkdir()
        files = {"path": "warehouse.duckdb", "schemas_and_paths": {"main": "main.db"}}
        relative = target | {key: files[key] for key in files if key in target}
        placed = {"path": f"{folder}/warehouse.duckdb"}
        placed["schemas_and_paths"] = {"main": f"{folder}/main.db"}
        load(target | placed, f"create table who as select '{name}' as name")
        warehouses.append(connect(relative, folder))
    found = parallel_map(lambda warehouse: rows(warehouse, "select name from who"), warehouses)
    assert found == [(("one",),), (("deux é",),)]
    assert Path.cwd() == before


def test_attachments_settings_and_views_over_files_work(duck, connect, tmp_path, monkeypatch):
    (tmp_path / "rates.csv").write_text("rate\n7\n")
    load(duck | {"path": str(tmp_path / "raw.duckdb")}, "create table events as select 5 as n")
    with monkeypatch.context() as in_project:
        in_project.chdir(tmp_path)
        load(duck, "create view rates as select * from 'rates.csv'")
    attach = [{"path": "raw.duckdb", "alias": "lake"}, {"path": "later.duckdb"}]
    extras = {"attach": attach, "settings": {"TimeZone": "Asia/Tokyo"}, "extensions": []}
    warehouse = connect(duck | extras)
    sql = "select rate, n, current_setting('TimeZone') from rates, lake.main.events"
    assert rows(warehouse, sql) == ((7, 5, "Asia/Tokyo"),)
    assert not (tmp_path / "later.duckdb").exists()
    table = table_in(duck, "external")
    table = replace(table, relation=replace(table.relation, sql="'rates.csv'"))
    assert [it.name for it in warehouse.session().columns([table])[table.id]] == ["rate"]


def test_duckdb_writes_no_other_file_but_can_pivot(duck, connect, tmp_path):
    warehouse = connect(duck)
    for source in ("orders", "(pivot orders on id using count(*))"):
        with pytest.raises(QueryFailed, match="Only one SELECT"):
            rows(warehouse, f"copy {source} to '{tmp_path}/out.csv'")
    assert not (tmp_path / "out.csv").exists()
    assert rows(warehouse, "pivot orders on id using count(*)") == ((1,),)


def test_an_error_far_past_the_held_rows_still_fails_the_query(duck, connect):
    late = "select (case range when 2999999 then 'x' else '1' end)::int from range(3000000)"
    with pytest.raises(QueryFailed, match="Conversion"):
        rows(connect(duck), late)


def test_dbt_can_write_while_a_session_waits(duck, connect):
    warehouse = connect(duck)
    warehouse.warm()
    eventually(lambda: warehouse.connected)
    assert file_of(warehouse)._database is None
    with warehouse.session() as session:
        session.run(unguarded("select id from orders"))
        eventually(lambda: file_of(warehouse)._database is None)
        with writer(duck) as process:
            process.communicate("\n")
        assert process.returncode == 0
        assert session.run(unguarded("select id + 1 from orders")).rows == ((2,),)


def test_a_burst_opens_the_file_once(duck, connect, monkeypatch):
    opened, real = [], duckdb.connect
    monkeypatch.setattr(duckdb_file, "MIN_IDLE_SECONDS", 30)
    monkeypatch.setattr(duckdb, "connect", lambda *a, **k: opened.append(a) or real(*a, **k))
    with connect(duck).session() as session:
        for n in range(5):
            session.run(unguarded(f"select {n}"))
    assert len(opened) == 1
    load(duck, "drop table orders")  # leaving the session let go at once


def test_a_file_that_is_soon_needed_again_stays_open_for_longer(duck, connect, monkeypatch):
    monkeypatch.setattr(duckdb_file, "MAX_IDLE_SECONDS", 30)
    warehouse = connect(duck)
    with warehouse.session() as session:
        session.run(unguarded("select 1"))
        eventually(lambda: file_of(warehouse)._database is None)
        session.run(unguarded("select 2"))
        assert file_of(warehouse)._timer.interval == 30


@pytest.mark.parametrize("ending", ["", "; pragma disable_checkpoint_on_shutdown"])
def test_a_slow_file_stays_open_but_lets_a_writer_in(duck, connect, slow_to_open, ending):
    warehouse = connect(duck)
    with warehouse.session() as session:
        session.open_ahead()
        eventually(lambda: warehouse.connected and file_of(warehouse)._is_unlocked)
        opened = file_of(warehouse)._database
        assert session.run(unguarded("select id from orders")).rows == ((1,),)
        assert file_of(warehouse)._database is opened and session.queries == 1
        eventually(lambda: file_of(warehouse)._is_unlocked)
        assert write_elsewhere(duck, f"update orders set id = 2{ending}")
        assert session.run(unguarded("select max(id) from orders")).rows == ((2,),)
    eventually(lambda: file_of(warehouse)._database is None)
    load(duck, "drop table orders")


def test_a_slow_file_is_locked_again_for_a_query(duck, connect, slow_to_open, monkeypatch):
    monkeypatch.setattr(engine, "LOCK_WAIT_SECONDS", 0)
    warehouse = connect(duck)
    with warehouse.session() as session:
        session.run(unguarded("select 1"))
        eventually(lambda: file_of(warehouse)._is_unlocked)
        batches = session.batches(unguarded("select * from range(100000000)"), allow_text=False)
        next(batches)
        assert not write_elsewhere(duck, "drop table orders")
        batches.close()
        eventually(lambda: file_of(warehouse)._is_unlocked)
        with writer(duck) as process:
            process.stdout.readline()
            with pytest.raises(WarehouseError, match="Another program"):
                session.run(unguarded("select id from orders"))
            process.communicate("\n")


def test_a_second_login_is_not_given_an_old_copy(duck, connect, slow_to_open):
    first = connect(duck)
    with first.session() as session:
        session.run(unguarded("select id from orders"))
        eventually(lambda: file_of(first)._is_unlocked)
        assert write_elsewhere(duck, "update orders set id = 2")
        assert rows(connect(duck), "select id from orders") == ((2,),)


def test_only_a_target_that_names_a_file_goes_without_the_adapter(duck, connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "dbt.adapters.duckdb", None)
    mode = "select current_setting('access_mode'), current_setting('autoinstall_known_extensions')"
    assert rows(connect(duck), mode) == (("read_only", False),)
    with pytest.raises(SetupError, match="adapter"):
        rows(connect(duck | {"settings": {"threads": 1}}), "select 1")


def test_a_lock_is_named_and_the_query_works_once_it_is_gone(duck, connect, monkeypatch):
    monkeypatch.setattr(engine, "LOCK_WAIT_SECONDS", 0)
    session, query = connect(duck).session(), unguarded("select id from orders")
    with writer(duck) as process:
        process.stdout.readline()
        with pytest.raises(WarehouseError, match=r"Another program.*dbt run"):
            session.run(query)
        process.communicate("\n")
    assert session.run(query).rows == ((1,),)


def test_a_profile_is_rendered_as_dbt_would(duck, connect, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_NAME", "warehouse")
    target = duck | {"path": "{{ env_var('DBT_ENV_SECRET_NAME') }}.{{ var('ending') }}"}
    assert rows(connect(target, dbt_vars="{ending: duckdb}"), "select id from orders") == ((1,),)
    with pytest.raises(SetupError, match="NEVER_SET"):
        rows(connect(duck | {"path": "{{ env_var('NEVER_SET') }}"}), "select 1")


@pytest.mark.parametrize(
    ("extras", "cause"),
    [
        ({"secrets": {"secret": "canary-4711"}}, "'secrets' has a value of the wrong kind"),
        ({"settings": {"threads": "s3://me:canary-4711@bucket"}}, "settings"),
    ],
)
def test_a_broken_profile_shows_no_secret(duck, connect, extras, cause):
    with pytest.raises((SetupError, WarehouseError), match=cause) as caught:
        rows(connect(duck | extras), "select 1")
    assert "canary" not in str(caught.value)
    assert caught.value.__cause__ is None


@pytest.mark.parametrize(
    ("adapter", "remedy"), [("snowflake", '"dbt-ssev[snowflake]"'), ("trino", "dbt-trino")]
)
def test_a_missing_adapter_names_what_to_install(connect, monkeypatch, adapter, remedy):
    monkeypatch.setitem(sys.modules, f"dbt.adapters.{adapter}", None)
    with pytest.raises(SetupError) as caught:
        rows(connect({"type": adapter}), "select 1")
    assert remedy in caught.value.hint
