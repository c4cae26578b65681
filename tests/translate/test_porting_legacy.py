"""Ports from engines that can't run here. Each value is the one that the engine documents."""

import datetime
from decimal import Decimal

import duckdb
import pytest

from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.translate.templates import port_file
from tests.support.engines import postgres_connection

TABLES = {
    "customers": (
        "id int, name text, title text",
        "(1, 'Ash', 'Dr'), (2, 'Birch', null), (3, 'Cedar', null)",
    ),
    "orders": (
        "id int, customer_id int, status text, amount int",
        "(1, 1, 'paid', 10), (2, 1, 'PAID', 15), (3, 2, 'open', 20)",
    ),
    "items": ("order_id int, sku text", "(1, 'tea')"),
    "t": (
        "i int, f float8, s text, z text, nothing int, d date, t timestamp",
        "(7, 2.7, 'ab  ', null, null, '2024-05-05', '2024-05-04 23:00:05.25')",
    ),
}
SETUP = ";".join(
    f"create temp table {name} ({columns}); insert into {name} values {rows}"
    for name, (columns, rows) in TABLES.items()
)
CATALOG = Catalog(
    "duckdb",
    tuple(
        Table(name, name, columns=tuple(Column(*each.split()) for each in columns.split(", ")))
        for name, (columns, _) in TABLES.items()
    ),
)
OUTER = "from customers c, orders o where c.id = o.customer_id(+)"
EVERYONE = [("Ash", 10), ("Ash", 15), ("Birch", 20), ("Cedar", None)]


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def rows(request):
    if request.param == "duckdb":
        connection = cursor = duckdb.connect(config={"autoinstall_known_extensions": False})
    else:
        connection = postgres_connection(request.getfixturevalue("postgres"))
        connection.autocommit = True
        cursor = connection.cursor()
    cursor.execute(SETUP)

    def run(source, sql):
        ported, differences = port_file(sql, source, request.param, CATALOG, is_jinja=False)
        assert not any(each.unported for each in differences)
        cursor.execute(ported)
        return cursor.fetchall()

    yield run
    connection.close()


def differences(source, sql, target="duckdb"):
    sql = sql if sql.startswith("select") else f"select {sql} from t"
    return port_file(sql, source, target, CATALOG, is_jinja=False)[1]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (f"select c.name, o.amount {OUTER} order by 1, 2", EVERYONE),
        (
            "select name, amount from orders, customers c "
            "where customer_id(+) = c.id order by 1, 2",
            EVERYONE,
        ),
        (
            f"select c.name, o.amount {OUTER} and o.status(+) = 'open' order by 1",
            [("Ash", None), ("Birch", 20), ("Cedar", None)],
        ),
        (f"select c.name {OUTER} and (o.id is null or c.id = 9)", [("Cedar",)]),
        (
            "select count(*), count(i.sku) from items i, orders o, customers c "
            "where i.order_id(+) = o.id and o.customer_id(+) = c.id",
            [(4, 1)],
        ),
        (
            "select * from items i, orders o where i.order_id(+) = o.id and o.id = 3",
            [(None, None, 3, 2, "open", 20)],
        ),
        (f"select (select count(*) {OUTER} and c.id > x.id) from orders x where id = 1", [(2,)]),
        ("select count(*) from customers c, orders o where o.id(+) = 1", [(3,)]),
        (
            "select title || ' ' || name from customers order by id",
            [("Dr Ash",), (" Birch",), (" Cedar",)],
        ),
        ("select * from (select id from orders order by id desc) x where rownum < 3", [(3,), (2,)]),
        ("select id from orders where rownum = 2", []),
        (
            "select id from orders where rownum = 1 and id = 3 union all select 4 from dual",
            [(3,), (4,)],
        ),
        ("select customer_id from orders order by 1 fetch first 1 rows with ties", [(1,), (1,)]),
    ],
)
def test_oracle_s_rows(rows, sql, expected):
    assert rows("oracle", sql) == expected


@pytest.mark.parametrize(
    ("source", "expression", "value"),
    [
        ("oracle", "nvl('', 'none')", "none"),
        ("oracle", "z || z", None),
        ("oracle", "concat(z, i)", "7"),
        ("oracle", "nvl(trim('  '), 'none')", "none"),
        ("oracle", "replace('a-b', '-', '')", "ab"),
        ("oracle", "replace('a-b', '-', z)", "ab"),
        ("oracle", "decode(z, '', 1, 2)", 1),
        ("oracle", "decode(nothing, null, 1, 2)", 1),
        ("oracle", "greatest(i, nothing)", None),
        ("oracle", "i / 2", 3.5),
        ("oracle", "cast(1.23456 as number)", Decimal("1.23456")),
        ("oracle", "d + 0.5", datetime.datetime(2024, 5, 5, 12)),
        ("oracle", "trunc(t) - 1", datetime.date(2024, 5, 3)),
        ("oracle", "to_char(d, 'DD-MON-YY')", "05-MAY-24"),
        ("oracle", "to_char(d, 'FMDD/MM')", "5/5"),
        ("tsql", "(select avg(amount) from orders where customer_id = 1)", 12),
        ("tsql", "(select avg(-amount) / 5 from orders where customer_id = 1)", -2),
        ("tsql", "(select avg(amount * 1.0) from orders where customer_id = 1)", 12.5),
        ("tsql", "(select top 1 avg(amount) over () from orders where customer_id = 1)", 12),
        ("tsql", "len(s)", 2),
        ("tsql", "'1' + '2' + s", "12ab  "),
        ("tsql", "s + z", None),
        ("tsql", "concat(z, 'a')", "a"),
        ("tsql", "isnull(nothing, 1.9)", 1),
        ("tsql", "convert(int, f)", 2),
        ("tsql", "convert(varchar(1), s)", "a"),
        ("tsql", "cast(f as decimal)", 3),
        ("tsql", "power(2, 0.5)", 1),
        ("tsql", "round(1.29, 1, 1)", Decimal("1.2")),
        ("tsql", "datepart(weekday, d)", 1),
        ("tsql", "datepart(millisecond, t)", 250),
        ("tsql", "datediff(day, t, d)", 1),
        ("tsql", "dateadd(day, 1.9, d)", datetime.date(2024, 5, 6)),
        ("tsql", "dateadd(month, datediff(month, 0, d), 0)", datetime.datetime(2024, 5, 1)),
        ("redshift", "(select avg(amount) from orders where customer_id = 1)", 12),
        ("redshift", "concat(s, z)", None),
        ("redshift", "datediff(day, t, d)", 1),
        ("redshift", "datediff(day, t, d) / 2", 0),
        ("oracle", "extract(second from t)", 5.25),
        ("tsql", "left(s, 1) + right('xy', 1)", "ay"),
        ("tsql", "cast(1.23456 as money)", Decimal("1.2346")),
        ("mysql", "round(2.5)", 3),
        ("mysql", "5.9 div 2", 2),
        ("mysql", "concat(s, z)", None),
        ("mysql", "datediff(d, t)", 1),
        ("snowflake", "datediff(day, t, d)", 1),
        ("snowflake", "least(i, nothing)", None),
        ("snowflake", """parse_json('{"a": "x"}'):a::string""", "x"),
        ("bigquery", "countif(nothing > 1)", 0),
        ("bigquery", "date_trunc(d, month)", datetime.date(2024, 5, 1)),
    ],
)
def test_the_value_is_kept(rows, source, expression, value):
    assert rows(source, f"select {expression} from t") == [(value,)]


def test_ties_are_kept(rows):
    sql = "select top 1 with ties customer_id as buyer from orders order by buyer"
    assert rows("tsql", sql) == [(1,), (1,)]


@pytest.mark.parametrize(
    ("source", "sql", "construct"),
    [
        ("oracle", "rownum", "ROWNUM"),
        ("oracle", "t - d", "date arithmetic"),
        ("oracle", "cast(t as date)", "cast to date"),
        ("oracle", "'a' || f", "cast to text"),
        ("oracle", "stddev(i)", "spread of one row"),
        ("oracle", "instr(s, 'b', -1)", "text search"),
        ("oracle", "select id from orders connect by prior id = customer_id", "CONNECT BY"),
        ("tsql", "select avg(x) from elsewhere", "average of integers"),
        ("tsql", "isnull(z, 'unknown')", "ISNULL"),
        ("tsql", "select i from t where s like '[a-c]%'", "LIKE"),
        ("tsql", "charindex('B', s)", "text search"),
        ("tsql", "select distinct s from t", "text comparison"),
        ("tsql", "try_convert(int, s)", "cast to integer"),
        ("tsql", "datename(day, d)", "DATENAME"),
        ("tsql", "max(s)", "text comparison"),
        ("tsql", "select s from t union select z from t", "text comparison"),
        ("tsql", "rank() over (partition by s order by i)", "text comparison"),
        ("tsql", "select s from t order by 1", "text order"),
        ("tsql", "cast(t as smalldatetime)", "cast to smalldatetime"),
        ("oracle", "last_day(t)", "time of day"),
        ("redshift", "s = 'ab'", "trailing blanks"),
        ("redshift", "add_months(d, 1)", "adding months"),
        ("redshift", "datediff(week, t, d)", "date difference"),
        ("mysql", "d + 30", "date arithmetic"),
        ("mysql", "i / 3", "decimal places"),
        ("snowflake", "listagg(z)", "LISTAGG"),
        ("bigquery", "safe_cast(s as int64)", "cast to integer"),
    ],
)
def test_what_may_differ_is_named(source, sql, construct):
    assert construct in {each.construct for each in differences(source, sql) if not each.mended}


@pytest.mark.parametrize(
    ("source", "target", "sql"),
    [
        ("oracle", "duckdb", "select 1 from t, elsewhere where i = x(+) and y(+) = i(+)"),
        ("oracle", "duckdb", f"select 1 {OUTER} and c.id(+) = o.id"),
        ("oracle", "duckdb", "select 1 from customers c join orders o on c.id = o.customer_id(+)"),
        ("oracle", "duckdb", "select id from orders where rownum <= 2 order by amount"),
        ("oracle", "duckdb", "select count(*) from orders where rownum <= 2"),
        ("oracle", "postgres", "select id from orders connect by prior id = customer_id"),
        ("oracle", "postgres", "select id from orders fetch first 10 percent rows only"),
        ("oracle", "duckdb", "select level from dual connect by level <= 3"),
        ("tsql", "duckdb", "select id from orders for xml path('')"),
        ("snowflake", "postgres", "lag(i) ignore nulls over (order by d)"),
    ],
)
def test_what_would_be_lost_is_unported(source, target, sql):
    assert any(each.unported for each in differences(source, sql, target))


def test_percent_rounds_up():
    sql = "select top 40 percent id from orders order by amount desc"
    ported = port_file(sql, "tsql", "duckdb", CATALOG, is_jinja=False)[0]
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        assert database.execute(f"{SETUP}; {ported}").fetchall() == [(3,), (2,)]


@pytest.mark.parametrize("join", ["*=", "=*"])
def test_the_old_outer_joins_of_sql_server_are_refused(join):
    with pytest.raises(Refused):
        differences("tsql", f"select 1 from customers c, orders o where c.id {join} o.customer_id")
