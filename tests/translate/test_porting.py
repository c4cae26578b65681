"""A port gives the original's values, and keeps the file's Jinja."""

import datetime
from decimal import Decimal

import duckdb
import jinja2
import pytest

from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.translate.templates import port_file
from tests.support.engines import postgres_connection

TYPES = {"i": "int", "j": "int", "big": "bigint", "n": "decimal(10,4)", "f": "float8", "s": "text"}
TYPES |= {"d": "date", "e": "date", "t": "timestamp", "nothing": "int"}
SETUP = f"""create temp table t ({", ".join(f"{name} {kind}" for name, kind in TYPES.items())});
insert into t values (7, 2, 7, 1.2346, 2.5, 'a_b12', '2024-05-05', '2024-01-31',
'2024-05-05 15:04:05.25', null);
create temp table keyed (id int primary key, s text, nothing int);
insert into keyed values (1, 'a', 2)"""
COLUMNS = tuple(Column(name, kind) for name, kind in TYPES.items())
CATALOG = Catalog("duckdb", (Table("t", "t", refs=(("ref", "t"),), columns=COLUMNS),))

FROM_POSTGRES = """
i / j; -i / j; i / 2.0; i * 3 / j * 2; sum(i) / count(*); sum(big) / count(*); avg(i) / 2; n / j
(select k / 2 from (select i + 2 as k from t) as u)
(with c as (select * from t) select i / j from c)
extract(day from d) / 2; (d - e) / 7; floor(i) / 2; round(i) / 2; length(s) / 2; ceil(n) / 4
coalesce(nothing, i) / nullif(j, 0); case when i > 0 then i else 0 end / 2; count(*) over () / 2
sum(case when i > 0 then 3 else 0 end) / 2; max(i) / min(j); i::float / j; abs(i) / 2
n::numeric; (f / 3)::numeric; round((f / 7)::numeric, 5); round(f); round(n, 2); round(i / 2.0)
(5 / 2.0)::int; f::int; n::int; log(100); greatest(i, nothing); extract(second from t)
to_char(d, 'Month'); to_char(d, 'FMMonth YYYY'); to_char(d, 'Mon DD, YYYY'); to_char(d, 'DAY')
to_char(d, 'dy'); to_char(d, 'YYYY-"Q"Q'); to_char(d, 'D'); to_char(d, 'IYYY-IW'); to_char(d, 'W')
to_char(t, 'HH12:MI AM'); to_char(t, 'HH24:MI:SS'); to_char(d, 'FMDD/FMMM %'); to_char(d, 'yyyy-mm')
to_date('05 May 2024', 'DD Mon YYYY'); s like 'a\\_b%'; 'axb' like 'a\\_b'; s not like 'a\\_b%'
to_char(t::time, 'HH24:MI'); (select s || count(*) from keyed group by id order by nothing)
s::varchar(2); substring(s from '[0-9]+'); substring(s from '_(.)'); d + 1; d - e
(select k from (values (1), (null)) as v(k) order by k desc limit 1)
"""
FROM_DUCKDB = """
i / j; i // j; round(f); round(f / 7, 2); strftime(t, '%d %B %Y at %I:%M %p'); strftime(d, '%-d %a')
extract(second from t); date_diff('month', e, d); log(100); greatest(i, nothing); 'a\\b' like 'a\\b'
"""


def cases(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(";")]


def ported(sql, source="postgres", target="duckdb", catalog=CATALOG):
    return port_file(sql, source, target, catalog, is_jinja=True)


@pytest.fixture(scope="module")
def on_duckdb():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(SETUP)
        yield lambda sql: database.execute(sql).fetchone()[0]


@pytest.fixture(scope="module")
def on_postgres(postgres):
    connection = postgres_connection(postgres)
    cursor = connection.cursor()
    cursor.execute(SETUP)
    yield lambda sql: cursor.execute(sql) or cursor.fetchone()[0]
    connection.close()


def plain(value):
    return round(float(value), 9) if isinstance(value, float | Decimal) else value


@pytest.mark.parametrize("expression", cases(FROM_POSTGRES))
def test_postgres_to_duckdb_keeps_the_value(expression, on_postgres, on_duckdb):
    sql = f"select {expression} from t"
    assert plain(on_duckdb(ported(sql)[0])) == plain(on_postgres(sql))


@pytest.mark.parametrize("expression", cases(FROM_DUCKDB))
def test_duckdb_to_postgres_keeps_the_value(expression, on_postgres, on_duckdb):
    sql = f"select {expression} from t"
    assert plain(on_postgres(ported(sql, "duckdb", "postgres")[0])) == plain(on_duckdb(sql))


@pytest.mark.parametrize(
    ("source", "expression", "value"),
    [
        ("mysql", "s like 'A%'", True),
        ("mysql", "cast(n as decimal)", 1),
        ("mysql", "week(d)", 18),
        ("mysql", "date_add(d, interval 1 day)", datetime.date(2024, 5, 6)),
        ("mysql", "greatest(i, nothing)", None),
        ("snowflake", "to_char(d, 'MMMM DD, YYYY')", "May 05, 2024"),
        ("snowflake", "dateadd(month, 1, e)", datetime.date(2024, 2, 29)),
        ("snowflake", "cast(f as int)", 3),
        ("bigquery", "cast(n as numeric)", 1.2346),
        ("bigquery", "extract(week from e)", 4),
        ("sqlite", "cast(n + 0.5 as integer)", 1),
    ],
)
def test_other_engines_documented_values(source, expression, value, on_duckdb):
    assert plain(on_duckdb(ported(f"select {expression} from t", source)[0])) == value


@pytest.mark.parametrize(
    ("target", "expression", "expected"),
    [
        ("mysql", "i / j", "i DIV j"),
        ("mysql", "d - e", "DATEDIFF(d, e)"),
        ("bigquery", "i / j", "DIV(i, j)"),
        ("bigquery", "log(f)", "LOG(f, 10)"),
        ("bigquery", "f::numeric(9, 2)", "ROUND(CAST(f AS NUMERIC), 2)"),
        ("bigquery", "least(i, j)", "LEAST(COALESCE(i, j), COALESCE(j, i))"),
        ("snowflake", "s ~ 'b'", "(REGEXP_INSTR(s, 'b') > 0)"),
        ("snowflake", "to_char(d, 'FMMonth')", "TO_CHAR(d, 'MMMM')"),
    ],
)
def test_spelling_for_engines_that_are_not_here(target, expression, expected):
    assert ported(f"select {expression} from t", target=target)[0] == f"SELECT {expected} FROM t"


def test_snowflake_holds_integers_as_numbers_with_no_scale():
    columns = (Column("I", "NUMBER(38,0)"), Column("N", "NUMBER(10,2)"))
    catalog = Catalog("snowflake", (Table("t", "t", columns=columns),))
    sql, _ = ported("select i / 2, n / 2 from t", target="snowflake", catalog=catalog)
    assert sql == "SELECT CAST(TRUNC(i / 2) AS BIGINT), n / 2 FROM t"


def test_what_may_differ_is_named():
    sql = "select a / b, to_char(i, '999.9'), my_udf(s), to_char(d, 'CC'), i / j from t order by s"
    found = {(each.construct, each.mended) for each in ported(sql)[1]}
    doubts = {"integer division", "to_char", "my_udf()", "date pattern", "text order"}
    assert found >= {(construct, False) for construct in doubts} | {("integer division", True)}
    assert ported("select i + j from t where s = 'x'")[1] == ()


def test_jinja_and_comments_are_kept():
    head = (
        "-- Halves.\n{{ config(meta={'a': {'b': '}}'}}) }}\n{% set n = 3 %}\n"
        "-- depends_on: {{ ref('u') }}\n\n"
    )
    body = (
        "select i / j as half, {# why #} {{ cents('n') }} as c -- a note\n"
        "from {{ref(\"t\")}} where s = '{{ var('s') }}' or s like '{{ '{' }}%}' limit {{ n }}\n"
    )
    sql, differences = ported(head + body)
    assert sql.startswith(head) and sql.endswith("\n")
    kept = ["i // j", "{# why #}", "{{ cents('n') }} AS c", "a note", '{{ref("t")}}']
    for part in [*kept, "'{{ var('s') }}'", "'{{ '{' }}%}'", "LIMIT {{ n }}"]:
        assert part in sql
    assert any("cents" in each.detail and not each.mended for each in differences)


@pytest.mark.parametrize("a", [True, False])
@pytest.mark.parametrize("b", [0, 1, 2])
def test_each_branch_renders_to_its_own_port(a, b, on_duckdb):
    text = """select
    i / j {%- if a %} + 10 {% endif %} as x
from t
{% if b == 0 -%} where i / j = 3 {% elif b == 1 %} where s::varchar(1) = 'a' {%- endif %}"""
    rendered = jinja2.Template(ported(text)[0]).render(a=a, b=b)
    assert on_duckdb(rendered) == (13 if a else 3)
    assert ("WHERE" in rendered) == (b < 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("select {% for c in cs %}{{ c }},{% endfor %} 1", "line 1, {% for c in cs %}"),
        ("select i from t {{ my_filter() }}", "my_filter"),
        ("select i {% if a %} from t", "whole `if` block"),
        ("select\n{% set a = 1 %} i from t", "line 2"),
        ("select 1; select 2", "more than one"),
        ("delete from t", "DELETE|delete"),
    ],
)
def test_what_is_not_safe_is_refused(text, cause):
    with pytest.raises(Refused, match=cause):
        ported(text)


def test_a_port_makes_no_jinja_of_a_string():
    sql = ported(r"select '\x7b\x7b x }}' as v", "bigquery")[0]
    assert "{{ x" not in sql
