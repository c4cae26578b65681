"""What is particular to Trino, Athena, Spark, Databricks and ClickHouse."""

import pytest

from ssev_dbt.core.errors import OverBudget, QueryFailed, TimedOut, WarehouseError
from tests.support.engines import ENGINES, free_port, fresh_target
from tests.support.more_engines import java_environment
from tests.support.store import Store, open_warehouse
from tests.warehouse.helpers import ask, eventually, load, table_in, unguarded
from tests.warehouse.test_servers import SQL

MB = 10**6


def on(engine):
    return pytest.mark.skipif(engine not in ENGINES, reason="`.ci/more-engines` runs this")


@on("trino")
def test_trino_keeps_the_profiles_own_time_limit(trino, connect):
    target = trino | {"session_properties": {"query_max_run_time": "1s"}}
    with connect(target).session() as session, pytest.raises(QueryFailed, match=r"1\.00s"):
        session.run(unguarded(SQL["trino"][0]))


@on("trino")
def test_trino_runs_for_a_user_who_may_set_no_session_property(trino, connect):
    with connect(trino | {"user": "restricted"}).session() as session:
        assert session.run(unguarded("select 1 as n")).rows == ((1,),)


@on("trino")
def test_trino_compares_binary_values_in_large_results(trino, connect, monkeypatch):
    monkeypatch.setattr("ssev_dbt.warehouse.session.HELD_ROWS", 1)
    a, b, c = (unguarded(f"select * from (values x'00', x'{it}')") for it in ("ff", "FF", "fe"))
    with connect(trino).session() as session:
        assert (session.same(a, b, False), session.same(a, c, False)) == (True, False)
        assert session.notes == []


@pytest.mark.parametrize(
    "engine", [pytest.param(it, marks=on(it)) for it in ("trino", "spark", "clickhouse")]
)
def test_a_server_that_is_down_is_not_taken_for_a_bad_query(engine, request, connect):
    target = request.getfixturevalue(engine) | {"port": free_port()}
    with pytest.raises(WarehouseError, match=f"Can't connect to {engine}"):
        connect(target).session().run(unguarded("select 1"))


@on("athena")
def test_athena_queries_share_one_byte_budget(athena, athena_api, connect, monkeypatch):
    with connect(athena, max_bytes=100 * MB).session() as session:
        monkeypatch.setattr(athena_api, "scanned", 60 * MB)
        session.run(unguarded("select 1 as n"))
        assert session.bytes_scanned == 60 * MB
        with pytest.raises(OverBudget, match="can have 40 MB"):
            session.run(unguarded(SQL["trino"][0]))
        eventually(lambda: not ask(athena, SQL["trino"][1]))
        *_, stopped = athena_api.queries.values()
        assert stopped.status["State"] == "CANCELLED"
        assert stopped.request["WorkGroup"] == "analysts"
        with pytest.raises(OverBudget):
            session.run(unguarded("select 2 as n"))
        assert list(athena_api.queries.values())[-1] is stopped


@on("clickhouse")
def test_logging_in_to_clickhouse_creates_nothing(request, connect):
    target = fresh_target("clickhouse", request, None)
    with connect(target).session() as session:
        assert session.run(unguarded("select getSetting('readonly')")).rows == ((2,),)
    assert ask(target, f"select name from system.databases where name = '{target['schema']}'") == []


@on("clickhouse")
def test_a_clickhouse_profile_cannot_cut_a_result_short(clickhouse, connect):
    cut = {"max_result_rows": 5000, "result_overflow_mode": "break", "max_block_size": 10}
    target = clickhouse | {"custom_settings": cut}
    with connect(target).session() as session, pytest.raises(QueryFailed, match="Limit for result"):
        session.run(unguarded("select number from numbers(9000)"))


@on("databricks")
def test_databricks_reads_a_schema_from_unity_catalog_in_one_query(request, connect):
    target = fresh_target("databricks", request, None)
    load(
        target | {"schema": "information_schema"},
        f"""create view {{schema}}.columns as select '{target["schema"]}' as table_schema,
        'listed' as table_name, 'net' as column_name, 'decimal(9,2)' as full_data_type,
        'After tax' as comment, 0 as ordinal_position""",
    )
    table = table_in(target, "listed")
    try:
        [column] = connect(target).session().columns([table])[table.id]
    finally:
        load(target, "drop schema information_schema cascade")
    assert (column.name, column.type, column.description) == ("net", "decimal(9,2)", "After tax")


@on("spark")
def test_spark_lists_a_partition_column_once(request, connect):
    target = fresh_target("spark", request, None)
    load(
        target, "create table {schema}.daily (id int, day date) using parquet partitioned by (day)"
    )
    table = table_in(target, "daily")
    assert [it.name for it in connect(target).session().columns([table])[table.id]] == ["id", "day"]


@on("spark")
def test_a_spark_session_in_this_process(connect, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in java_environment().items():
        monkeypatch.setenv(name, value)
    settings = {"spark.master": "local[1]", "spark.ui.enabled": "false"}
    target = {"type": "spark", "method": "session", "host": "NA", "schema": "default"}
    warehouse = connect(target | {"server_side_parameters": settings}, query_timeout=240)
    with warehouse.session() as session:
        result = session.run(unguarded("select id, float(19.99) from range(12000) order by id"))
        assert (result.row_count, result.rows[-1]) == (12_000, (9999, 19.99))
        with pytest.raises(TimedOut):
            session.aside(2, 1).run(unguarded(SQL["spark"][0]))
        with pytest.raises(QueryFailed, match="PARSE_SYNTAX_ERROR"):
            session.run(unguarded("create table made (id int)"))
        assert session.run(unguarded("select 1")).rows == ((1,),)


@on("clickhouse")
def test_not_in_skips_null_on_clickhouse_so_it_is_no_finding(clickhouse, tmp_path):
    sql = "select id from orders where id not in (select order_id from shipments)"
    with open_warehouse(clickhouse, tmp_path) as (warehouse, catalog):
        store = Store(warehouse.session(), catalog)
        assert (store.run(sql)[1].rows, store.found(sql)) == (((3,),), [])


@on("clickhouse")
def test_clickhouse_sends_only_the_first_rows_of_a_large_result(clickhouse, connect):
    target = clickhouse | {"custom_settings": {"max_result_rows": 20_000}}
    sql = "select number as n, number, number from numbers_mt(3000000) order by n desc"
    result = connect(target).session().run(unguarded(sql))
    assert result.row_count == 3_000_000
    assert result.rows == tuple((n, n, n) for n in range(2_999_999, 2_989_999, -1))
