import pytest

from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.guard.macro_sql import check_macro_sql


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("duckdb", '/* {"app": "dbt"} */ DESCRIBE (select 1 as a)'),
        ("duckdb", "select a from read_parquet('a.parquet') group by 1; -- done"),
        ("duckdb", "select * from 'a.csv'; select * from duckdb_columns()"),
        ("duckdb", 'select column_name from (describe "a"."b"."c")'),
        ("duckdb", "summarize select 1 as a"),
        ("postgres", "select pg_catalog.format_type(atttypid, atttypmod) from pg_attribute"),
        ("snowflake", 'describe table db."a b".c\n/* {"app": "dbt"} */;'),
        ("snowflake", "show objects in a.b limit 9; select * from table(result_scan(-1))"),
        ("sqlite", "PRAGMA main.table_info('a')"),
        ("databricks", "show table extended in `a`.b like '*'"),
    ],
)
def test_reads_pass(dialect, sql):
    assert check_macro_sql(sql, dialect) is None


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("duckdb", "select * from checkpoint()"),
        ("duckdb", "select * from postgres_execute('db', 'drop table a')"),
        ("duckdb", "describe (select 1); drop table a"),
        ("duckdb", "explain analyze delete from a"),
        ("duckdb", "attach 'new.duckdb'"),
        ("postgres", "select 1 --\r; select '\n; drop table a; --'"),
        ("postgres", "select 1; /* /* */ show '*/ delete from a --'"),
        ("postgres", "select lo_unlink(1)"),
        ("postgres", "select ('slot').pg_drop_replication_slot"),
        ("postgres", "do $$ begin delete from a; end $$"),
        ("postgres", "commit"),
        ("snowflake", "show tables ->> delete from a"),
        ("snowflake", "show tables; drop table a"),
        ("snowflake", "select system$abort_session(1)"),
        ("snowflake", "select counter.nextval"),
        ("snowflake", "call tidy()"),
        ("bigquery", "export data options(uri='x') as select 1"),
        ("bigquery", "execute immediate 'drop table a'"),
        ("sqlite", "pragma query_only = off"),
        ("mysql", "desc analyze delete from a"),
        ("tsql", "show a delete from b"),
    ],
)
def test_all_else_is_refused(dialect, sql):
    with pytest.raises(Refused):
        check_macro_sql(sql, dialect)


def test_a_function_of_the_projects_needs_allowing():
    with pytest.raises(Refused, match="tax"):
        check_macro_sql("select tax(1)", "duckdb")
    check_macro_sql("select tax(1)", "duckdb", ["tax"])
