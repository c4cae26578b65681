from pathlib import Path

import pytest

from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.schema_files.read import read_schema
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import validate

SCHEMAS = sorted((Path(__file__).parent / "cases" / "schemas").iterdir())


@pytest.fixture
def read(tmp_path):
    def read(text, dialect="postgres"):
        (tmp_path / "schema").write_bytes(text.encode())
        return read_schema(tmp_path / "schema", dialect)

    return read


@pytest.mark.parametrize("path", SCHEMAS, ids=lambda path: path.name)
def test_every_format_gives_the_same_school_from_a_windows_file(read, path):
    catalog = read("\ufeff" + path.read_text(encoding="utf-8").replace("\n", "\r\n"))
    grades, students = sorted(catalog.tables, key=lambda table: table.name)
    assert [column.name for column in students.columns] == ["id", "name", "key"]
    assert [column.name for column in grades.columns] == ["student_id", "score"]
    assert students.unique_keys == (("id",),)
    assert students.column("name").description == ("" if path.suffix == ".txt" else "Full name")
    [key] = grades.foreign_keys
    assert (key.columns, key.to_table, key.to_columns) == (("student_id",), students.id, ("id",))
    query = Guard(catalog).admit("select name from Students join grades on id = student_id")
    assert validate(query) == ("name",)
    assert query.dbt_sql == query.sql


def test_names_keep_the_case_that_the_engine_would(read):
    [table] = read(
        'create table Sales ("OrderID" int, amount struct<a int, b int>)', "snowflake"
    ).tables
    assert [(column.name, column.type) for column in table.columns] == [
        ("OrderID", "int"),
        ("AMOUNT", "struct<a int, b int>"),
    ]
    assert table.relation.sql == "sales"


def test_namesakes_in_two_schemas_get_their_own_names(read):
    catalog = read("create table a.t (x int); create table b.t (y int check (y in ('p', 'q')));")
    assert [table.name for table in catalog.tables] == ["a_t", "b_t"]
    assert catalog.tables[1].columns[0].accepted_values == ("p", "q")
    assert Guard(catalog).admit("select y from b_t").sql == "select y from b.t"


@pytest.mark.parametrize(
    "text",
    [
        '{"t": ["a", "b"]}',
        '[{"table_name": "t", "column_name": "a"}, {"table_name": "t", "column_name": "b"}]',
        '{"table": "t", "fields": [{"name": "a"}, {"name": "b"}]}',
        '[{"db_id": "d", "table_names_original": ["t"], "column_types": ["", "", ""],'
        ' "column_names_original": [[-1, "*"], [0, "a"], [0, "b"]], "primary_keys": [1]}]',
        "CREATE TABLE [dbo].[t] ([a] [int] NOT NULL, [b] [nvarchar](max))\nGO\n",
        "create table `acme-1a.shop.t` (a int64 options (description = 'x, y'), b array<string>)",
        "create table t (a int); alter table t add column b int;",
        "- t (a, b)",
    ],
)
def test_other_shapes(read, text):
    [table] = read(text, "bigquery").tables
    assert (table.name, [column.name for column in table.columns]) == ("t", ["a", "b"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no tables"),
        ("a(x)\nWhat a lovely day", "line 2"),
        ('{"a": [', "not valid JSON"),
        ('{"a": [1]}', "not tables that hold columns"),
        ("create table t (a int", "never closed"),
        ("Table t {\n a int", "never closed"),
        ("erDiagram\n t {\n int a", "never closed"),
    ],
)
def test_a_bad_file_gets_its_cause(read, text, cause):
    with pytest.raises(UsageError, match=cause):
        read(text)
