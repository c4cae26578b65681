"""Dumps as the tools write them. mariadb.dump is mariadb-dump's own output, binary rows and all."""

import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from ssev_dbt.core.errors import QueryFailed, UsageError
from ssev_dbt.project.schema_files.read import read_schema
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import validate
from tests.support.engines import postgres_connection

DUMPS = Path(__file__).parent / "cases" / "dumps"
QUERYABLE = """
select relname::text, array_agg(attname::text order by attnum)
from pg_class c join pg_attribute on attrelid = c.oid and attnum > 0
where relkind in ('r', 'p', 'v', 'm') and relnamespace::regnamespace::text !~ '^(pg_|information_)'
group by 1"""


def columns(catalog):
    return {table.name: [column.name for column in table.columns] for table in catalog.tables}


def named(catalog, name):
    return next(table for table in catalog.tables if table.name == name)


@pytest.fixture
def read(tmp_path):
    def read(text, dialect="postgres", encoding="utf-8"):
        (tmp_path / "schema").write_bytes(text.encode(encoding))
        return read_schema(tmp_path / "schema", dialect)

    return read


def test_pg_dump_gives_just_what_postgres_itself_lists(postgres, tmp_path):
    if not shutil.which("pg_dump"):
        pytest.skip("pg_dump is not installed")
    with closing(postgres_connection(postgres)) as server:
        server.cursor().execute("create database dumped")
    with closing(postgres_connection(postgres | {"dbname": "dumped"})) as database:
        cursor = database.cursor()
        cursor.execute((DUMPS / "postgres_source.sql").read_text(encoding="utf-8"))
        cursor.execute(QUERYABLE)
        listed = dict(cursor.fetchall())
    address = "postgresql://{user}@{host}:{port}/dumped".format(**postgres)
    for options in ([], ["--inserts", "--clean", "--create"], ["--quote-all-identifiers"]):
        command = ["pg_dump", address, "-f", tmp_path / "dump", *options]
        subprocess.run(command, env=os.environ | {"PGPASSWORD": postgres["password"]}, check=True)
        catalog = read_schema(tmp_path / "dump", "postgres")
        assert columns(catalog) == listed
        assert not any(table.docs_only for table in catalog.tables)
        assert named(catalog, "big").description == "Over nine"
        assert named(catalog, "big").column("total").type == "numeric(9,2)"
        assert not named(catalog, "invoices").unique_keys  # Postgres doesn't pass a key down


def test_mysqldump():
    catalog = read_schema(DUMPS / "mariadb.dump", "mysql")
    lines = "id it's a`b check index unique_code photo kind total place note"
    assert columns(catalog) == {
        "2020_sales": ["id", "größe", "line_id"],
        "big": ["id", "doubled", "count(*)"],
        "order lines": lines.split(),
    }
    assert named(catalog, "order lines").column("it's").description == "a \\ b, it's (odd"
    assert named(catalog, "2020_sales").foreign_keys[0].to_columns == ("id",)


def test_namesakes_in_two_databases_stay_apart(read):
    text = "USE `a`;\nCREATE TABLE `t` (`x` int);\nUSE `b`;\nCREATE TABLE `t` (`y` int);"
    assert columns(read(text, "mysql")) == {"a_t": ["x"], "b_t": ["y"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_sql_server_script(read, encoding):
    text = (DUMPS / "ssms.sql").read_text(encoding="utf-8").replace("\n", "\r\n")
    catalog = read(text, "tsql", encoding)
    assert columns(catalog) == {
        "Parts": ["PartID", "Maker's Code", 'Size (mm, "net"', "a]b; --c", "Größe", "From"],
        "Order Lines": ["PartID", "Qty"],
        "Heavy": ["PartID", "Twice", "Maker"],
        "Lines": ["PartID", "Qty", "Mark"],
        "OL": ["PartID", "Qty"],
    }
    parts = named(catalog, "Parts")
    assert (parts.unique_keys, parts.description) == ((("PartID",), ("Größe",)), "")
    assert (parts.columns[1].type, parts.columns[1].description) == ("nvarchar(max)", "Who's it by")
    assert named(catalog, "Order Lines").foreign_keys[0].to_table == parts.id


def test_a_name_in_an_old_code_page_is_not_misread(read):
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        read("create table größe (a int)", encoding="cp1252")


def test_a_table_is_open_to_any_name_only_where_we_cannot_list_them(read):
    guard = Guard(
        read(
            """create table t (id int);
            create table copied as select id as n from t;
            create table twin (like t including all, more int);
            create table part partition of t default;
            create view listed (a) as select id from t;
            create view outside as select *, 1 as one from elsewhere;
            create table child (own int) inherits (elsewhere);"""
        )
    )
    known = {"copied": "n", "twin": "id", "part": "id", "listed": "a"}
    for table, column in (known | {"outside": "other", "child": "other"}).items():
        assert validate(guard.admit(f"select {column} from {table}")) == (column,)
    for table in known:
        with pytest.raises(QueryFailed, match="does not exist"):
            validate(guard.admit(f"select other from {table}"))
