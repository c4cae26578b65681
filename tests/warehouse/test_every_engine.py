"""What must hold on each engine, through its real dbt adapter."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from ssev_dbt.core.errors import QueryFailed
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.warehouse import session as session_module
from tests.support.engines import ENGINES, fresh_target
from tests.warehouse.helpers import guard_for, load, table_in, unguarded, warehouse_for

ROWS = 300
FLOATS = {"bigquery": "float64", **dict.fromkeys(("postgres", "redshift"), "double precision")}


@pytest.fixture(scope="module", params=ENGINES)
def engine(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    target = fresh_target(request.param, request, folder)
    text = "string" if request.param == "bigquery" else "varchar"
    floating = FLOATS.get(request.param, "double")
    values = ", ".join(
        f"({n}, {n * 1000}.{n % 100:02}, {n / 7!r}, {repr(f'g{n % 3}') if n % 10 else 'null'})"
        for n in range(ROWS)
    )
    money = "numeric" if request.param == "bigquery" else "decimal(18, 2)"
    load(
        target,
        f"create table {{schema}}.orders (id int, amount {money}, ratio {floating}, tier {text})",
        f"insert into {{schema}}.orders values {values}",
        "create view {schema}.big_orders as select id, amount from {schema}.orders where id > 9",
    )
    warehouse = warehouse_for(target, folder)
    guard = guard_for(target, "orders", "big_orders")
    yield SimpleNamespace(
        name=request.param,
        target=target,
        warehouse=warehouse,
        admit=lambda text: guard.admit(text.replace("FLOAT", floating)),
    )
    warehouse.close()


@pytest.fixture
def session(engine):
    with engine.warehouse.session() as session:
        yield session


@pytest.fixture
def few_held(monkeypatch):
    monkeypatch.setattr(session_module, "HELD_ROWS", 20)


def test_a_query_keeps_its_own_limit_order_and_closing_comment(engine, session, capfd):
    result = session.run(engine.admit("select id from orders order by id desc limit 3 -- top"))
    assert [name.lower() for name in result.columns] == ["id"]
    assert (result.rows, result.row_count) == (((299,), (298,), (297,)), 3)
    assert capfd.readouterr() == ("", "")


def test_an_empty_result_has_its_columns(engine, session):
    result = session.run(engine.admit("select id, tier from orders where tier like '%s%'"))
    assert (len(result.columns), result.rows, result.complete) == (2, (), True)


def test_the_same_sql_runs_once_across_threads(engine, session):
    queries = [engine.admit(f"select count(*) + {n % 2} as n from orders") for n in range(8)]
    results = list(parallel_map(session.run, queries, 8))
    assert [result.rows[0][0] for result in results] == [ROWS, ROWS + 1] * 4
    assert results[0] is results[2]
    assert session.queries == 2


def test_a_bad_query_names_its_fault_and_spoils_nothing(engine, session):
    with pytest.raises(QueryFailed, match=r"(?i)nope"):
        session.run(engine.admit("select nope from orders"))
    assert session.run(engine.admit("select max(id) as n from orders")).rows == ((299,),)


@pytest.mark.parametrize(
    "sql",
    [
        "delete from {} where true",
        "select 1; delete from {} where true",
        "/* select */ insert into {0} select * from {0}",
        "with one as (select 1) insert into {0} select * from {0}",
    ],
)
def test_a_write_that_got_past_the_guard_changes_nothing(engine, session, sql):
    if engine.name == "snowflake":
        pytest.skip("Snowflake has no read-only session; its statement count is tested apart")
    if engine.name == "bigquery" and ";" in sql:
        pytest.skip("the emulator really runs a script's dry run; scripts are tested apart")
    with pytest.raises(QueryFailed):
        session.run(unguarded(sql.format(table_in(engine.target, "orders").relation.sql)))
    assert session.run(engine.admit("select count(*) as n from orders")).rows == ((ROWS,),)


def test_columns_come_in_order_and_unbuilt_tables_are_absent(engine, session):
    tables = [table_in(engine.target, name) for name in ("orders", "big_orders", "unbuilt")]
    elsewhere = replace(table_in(engine.target | {"schema": "unbuilt"}, "orders"), id="other")
    found = session.columns([*tables, elsewhere, replace(tables[0], id="inline", relation=None)])
    assert {key: [it.name.lower() for it in columns] for key, columns in found.items()} == {
        "model.shop.orders": ["id", "amount", "ratio", "tier"],
        "model.shop.big_orders": ["id", "amount"],
    }
    assert all(column.type for column in found["model.shop.orders"])
    assert session.queries == 2


def test_a_sample_holds_the_columns_asked_for(engine, session):
    table = table_in(engine.target, "orders")
    columns = session.columns([table])[table.id]
    table = replace(table, columns=(columns[3], columns[0]))
    result = session.sample(engine.admit("select tier, id from orders limit 3"), table)
    assert [name.lower() for name in result.columns] == ["tier", "id"]
    assert len(result.rows) == 3
    assert all(tier == (f"g{n % 3}" if n % 10 else None) for tier, n in result.rows)


def test_a_large_result_is_capped_and_counted(engine, session):
    text = "select a.id as credit_limit from orders as a cross join orders as b where b.id < 40"
    result = session.run(engine.admit(text))
    assert (len(result.rows), result.row_count, result.complete) == (10_000, 12_000, False)


BASE = "select id, amount, ratio, tier from orders order by id"
# Differences come after the held rows.
LIKE_BASE = {
    "select tier as a, ratio as b, amount as c, id as d from orders order by id desc": True,
    "select id * 1.0, cast(amount as FLOAT) * 0.1 * 10, ratio * 0.1 * 10, tier from orders": True,
    "select id, amount + case when id = 299 then 0.01 else 0 end, ratio, tier from orders": False,
    "select id, amount, ratio + case when id = 299 then 0.001 else 0 end, tier from orders": False,
    "select case when id > 297 then 597 - id else id end, amount, ratio, tier from orders": False,
    "select id, amount, ratio, coalesce(tier, case when id = 290 then '' end) from orders": False,
}


@pytest.mark.parametrize("held", [20, 10_000])
@pytest.mark.parametrize(("text", "same"), LIKE_BASE.items())
def test_whole_results_compare_by_value(engine, session, monkeypatch, held, text, same):
    monkeypatch.setattr(session_module, "HELD_ROWS", held)
    assert session.same(engine.admit(BASE), engine.admit(text), ordered=False) is same
    assert session.notes == []


AWKWARD = [
    ("id + 9007199254740000", "id + 9007199254740000 + case id when 299 then 1 else 0 end", False),
    ("case when id < 200 then 1 else 2 end", "case when id < 201 then 1 else 2 end", False),
    ("case when id > 99 then id end", "case when id > 99 then id * 1.0 end", True),
    ("case when id > 99 then ratio end", "case when id > 99 then ratio * 0.1 * 10 end", True),
    ("id, 299 - id, tier", "299 - id, id, tier", True),
    ("id, ratio", "id, case when id > 297 then (597 - id) / 7e0 else ratio end", False),
]


@pytest.mark.parametrize(("a", "b", "same"), AWKWARD)
def test_fingerprints_on_awkward_columns(engine, session, few_held, a, b, same):
    first, second = (engine.admit(f"select {it} from orders order by orders.id") for it in (a, b))
    assert session.same(first, second, ordered=False) is same
    assert session.notes == []


def test_large_ordered_results_may_differ_only_among_ties(engine, session, few_held):
    def sorted_by(keys):
        inner = "select id, case when id < 100 then 1 when id < 200 then 2 else 3 end as band"
        return engine.admit(f"select band, id from ({inner} from orders) as t order by {keys}")

    by_band = sorted_by("band")
    assert session.same(by_band, sorted_by("band, id desc"), ordered=True)
    assert not session.same(by_band, sorted_by("band desc"), ordered=True)
    if engine.name in ("duckdb", "postgres", "sqlite"):  # elsewhere only held rows tell
        assert not session.same(by_band, sorted_by("case band when 2 then 4 else band end"), True)
    assert session.notes == []


def test_a_date_equals_its_midnight_in_a_large_result(engine, session, few_held):
    if engine.name == "sqlite":
        pytest.skip("SQLite has no date type")
    day, midnight, noon = (
        engine.admit(f"select id, cast('2024-03-01{time}' as {kind}) as at_time from orders")
        for time, kind in (("", "date"), (" 00:00:00", "timestamp"), (" 12:00:00", "timestamp"))
    )
    assert session.same(day, midnight, ordered=False)
    assert not session.same(day, noon, ordered=False)
    assert session.notes == []
