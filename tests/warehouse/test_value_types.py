"""Every type of value that an engine returns is compared and shown rightly, in bounded memory."""

import io
import re
import tracemalloc
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
import yaml
from rich.console import Console

from ssev_dbt.core.result import Result
from ssev_dbt.output.strict_json import to_json
from ssev_dbt.output.terminal import result_table
from ssev_dbt.warehouse import session as session_module
from ssev_dbt.warehouse.compare import same_rows
from tests.support.engines import ENGINES, fresh_target
from tests.warehouse.helpers import load, unguarded, warehouse_for

PAIRS = yaml.safe_load(Path(__file__).with_name("value_pairs.yml").read_text())
REAL = ("duckdb", "postgres", "sqlite")


@pytest.fixture(scope="module")
def open_session(request, tmp_path_factory):
    warehouses = {}

    def opened(engine):
        if engine not in warehouses:
            folder = tmp_path_factory.mktemp(engine)
            target = fresh_target(engine, request, folder)
            load(target, "create table {schema}.t (a int)")
            if engine == "duckdb":
                target["settings"] = {"timezone": "Europe/Berlin"}
            warehouses[engine] = warehouse_for(target, folder)
        return warehouses[engine].session()

    yield opened
    for warehouse in warehouses.values():
        warehouse.close()


def two_rows(value, name="v"):
    return unguarded(f"select 'x' as k, {value} as {name} union all select 'y', {value}")


@pytest.mark.parametrize("held", [2, 1], ids=["whole", "fingerprint"])
@pytest.mark.parametrize("engine", ENGINES)
def test_pairs(open_session, monkeypatch, engine, held):
    monkeypatch.setattr(session_module, "HELD_ROWS", held)
    wrong = []
    with open_session(engine) as session:
        for line in PAIRS[engine].splitlines():
            a, sign, b = re.split(" ([=!]=) ", line)
            if session.same(two_rows(a), two_rows(b), False) != (sign == "=="):
                wrong.append(line)
            if engine not in ("snowflake", "bigquery") and not session.same(
                two_rows(a), two_rows(a, "w"), False
            ):
                wrong.append(a)
        assert (wrong, session.notes) == ([], [])


@pytest.mark.parametrize(
    ("engine", "value", "in_terminal", "in_json"),
    [
        ("duckdb", "'infinity'::date", "infinity", '"infinity"'),
        ("duckdb", "interval 14 month", "1 year 2 months", '"1 year 2 months"'),
        ("duckdb", "interval '-25 hour'", "-1 day, -1:00:00", '"-1 day, -1:00:00"'),
        ("duckdb", "19.99::float", "19.99", "19.99"),
        ("duckdb", "1e308", "1e+308", "1e308"),
        ("duckdb", "-0.0::double", "0", "-0.0"),
        ("duckdb", "'nan'::double", "NaN", '"NaN"'),
        ("duckdb", "0::decimal(18, 9)", "0", "0E-9"),
        ("duckdb", "[1.5, null]", "[1.5, NULL]", "[1.5,null]"),
        ("duckdb", "{'d': date '2024-01-02'}", "{'d': 2024-01-02}", '{"d":"2024-01-02"}'),
        ("duckdb", "'1:02:03.000000004'::time_ns", "01:02:03.000000004", '"01:02:03.000000004"'),
        ("postgres", "'0044-03-15 BC'::date", "0044-03-15 BC", '"0044-03-15 BC"'),
        ("postgres", "'10000-01-01'::date", "10000-01-01", '"10000-01-01"'),
        ("postgres", "'\\xff00'::bytea", "\\xff00", '"ff00"'),
        ("postgres", "'a'::char(5)", "a", '"a"'),
        ("postgres", "10::numeric ^ 400 * 1.0", "1e+400", "1" + "0" * 400 + "." + "0" * 17),
        ("postgres", "'[0.1234567890123456789]'::json", *["[0.1234567890123456789]"] * 2),
        ("sqlite", "cast(x'ff41' as text)", "\\xffA", '"\\\\xffA"'),
    ],
    ids=lambda value: value[:30],
)
def test_shown(open_session, engine, value, in_terminal, in_json):
    with open_session(engine) as session:
        result = session.run(two_rows(value))
    console = Console(file=io.StringIO(), width=120)
    console.print(result_table(console, result.columns, result.rows, 2))
    assert console.file.getvalue().splitlines()[2].strip(" █")[1:].strip() == in_terminal
    assert to_json(result.rows[0][1]) == in_json


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_repeated_names_and_order_survive_beside_a_date(open_session, engine):
    sql = "select date '2024-01-01' a, n a from (values (1), (3), (2)) t(n) order by 2 desc -- x"
    with open_session(engine) as session:
        result = session.run(unguarded(sql))
    assert result.columns == ("a", "a")
    assert result.rows == tuple((date(2024, 1, 1), n) for n in (3, 2, 1))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (Decimal("1e-12"), Decimal("2e-12")),
        (Decimal("123456789012.123456"), Decimal("123456789012.123466")),
        (10**400, 1.0),
    ],
    ids=["tiny", "fine", "huge"],
)
def test_exact_numbers_differ(a, b):
    assert not same_rows(Result(("v",), ((a,),), 1), Result(("v",), ((b,),), 1))


@pytest.mark.parametrize("engine", REAL)
def test_large_cells_are_held_in_part_and_compared_whole(open_session, monkeypatch, engine):
    monkeypatch.setattr(session_module, "HELD_BYTES", 2**20)
    filler = "hex(zeroblob(48000))" if engine == "sqlite" else "repeat('0', 96000)"

    def bodies(tail, more=""):
        numbers = "with recursive t(n) as (select 1 union all select n + 1 from t where n < 400)"
        return unguarded(f"{numbers} select n, {filler} || {tail} as body from t {more}")

    with open_session(engine) as session:
        session.run(unguarded("select 1"))
        tracemalloc.start()
        result = session.run(bodies("'a'"))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (len(result.rows), result.row_count) == (10, 400)
        assert peak < 400 * 96000 / 4
        assert session.same(bodies("'a'"), bodies("'a'", "where n > 0"), True)
        one_letter_off = bodies("case n when 399 then 'b' else 'a' end")
        assert not session.same(bodies("'a'"), one_letter_off, False)


def test_results_of_which_unlike_parts_are_held(open_session, monkeypatch):
    monkeypatch.setattr(session_module, "HELD_BYTES", 1000)
    rows = "select n, repeat('x', n * 20) from range(20) t(n) order by n"
    with open_session("duckdb") as session:
        assert session.same(unguarded(rows), unguarded(f"{rows} desc"), False)
        assert not session.same(unguarded(rows), unguarded(f"{rows} desc"), True)


@pytest.mark.parametrize(("size", "count", "held"), [(17, 1, 1), (17, 3, 1), (5, 3, 3), (5, 9, 3)])
def test_duckdb_counts_the_rows_that_it_does_not_send(open_session, size, count, held):
    sql = f"select n, repeat('x', {size * 2**20}) from range({count}) t(n) order by n desc"
    with open_session("duckdb") as session:
        result = session.run(unguarded(sql))
    assert [row[0] for row in result.rows] == list(reversed(range(count)))[:held]
    assert result.row_count == count


def test_duckdb_keeps_the_order_of_many_rows_with_text(open_session):
    with open_session("duckdb") as session:
        result = session.run(unguarded("select n, n::text from range(400000) t(n) order by n desc"))
    assert [row[0] for row in result.rows] == list(range(399999, 389999, -1))
