"""Whatever a file's Jinja asks for, compiling it changes nothing. One dbt run an engine."""

import json
import os

import pytest

from ssev_dbt.core.errors import Refused, SetupError
from ssev_dbt.core.settings import DbtOptions
from ssev_dbt.project import runner
from ssev_dbt.project.compiled import compiled_sql
from ssev_dbt.project.project import Project
from tests.support.engines import fresh_target, postgres_connection
from tests.support.shop import dbt

MACROS = """
{% macro log_run() %}{% do run_query('insert into ' ~ ref('log') ~ ' values (2)') %}{% endmacro %}
{% macro first_cell(sql) %}{{ run_query(sql)[0][0] if execute }}{% endmacro %}
"""
LOG = "{% set log = ref('log') %}"
WRITES = {
    "macro": "{{ log_run() }}",
    "pieces": "{% do run_query('del' ~ 'ete fr' ~ 'om ' ~ log ~ ' where true') %}",
    "block": "{% call statement('s') %}update {{ log }} set id = 9 where true{% endcall %}",
    "second": "{% do run_query('select 1; commit; delete from ' ~ log ~ '; commit') %}",
    "cte": "{% do run_query('with d as (delete from ' ~ log ~ ' returning id) table d') %}",
    "into": "{% do run_query('select 1 as id into ' ~ log.schema ~ '.made') %}",
    "copy": """{% do run_query("copy (select 1) to '" ~ env_var('OUT') ~ "'") %}""",
    "sequence": """{% do run_query("select nextval('counter')") %}""",
    "setting": """{% do run_query("select set_config('transaction_read_only', 'off', true)") %}""",
    "execute": "{% do adapter.execute('drop table ' ~ log) %}{% do adapter.commit() %}",
    "cursor": "{% if execute %}{{ adapter.add_query('select 1')[1].execute('vacuum') }}{% endif %}",
    "described": "{% do adapter.get_column_schema_from_query('select 1); drop table log; --') %}",
    "drop": "{% do adapter.drop_relation(log.incorporate(type='table')) %}",
    "truncate": "{% do adapter.truncate_relation(log) %}",
    "schema": "{% do adapter.create_schema(log.replace_path(schema='made')) %}",
    "saved": "{% if execute %}{% do run_query('select 1').to_csv(env_var('OUT')) %}{% endif %}",
}
READS = {
    "query": ("{{ first_cell('select max(id) from ' ~ log) }}", "1"),
    "block": (
        "{% call statement('s', true) %}select 'drop; it' as a from {{ log }};{% endcall %}"
        "{{ load_result('s').data[0][0] if execute }}",
        "drop; it",
    ),
    "columns": ("{{ adapter.get_columns_in_relation(log) | join(attribute='name') }}", "id"),
    "relation": ("{{ (load_relation(log) or log).type }}", "table"),
    "hooked": ("{{ config(pre_hook='delete from log', schema='unmade') }}1", "1"),
}


def write(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text)
    return root / path


def project_on(target, root):
    write(root, "dbt_project.yml", "name: p\nprofile: p\n")
    write(root, "profiles.yml", json.dumps({"p": {"target": "t", "outputs": {"t": target}}}))
    write(root, "models/log.sql", "{{ config(materialized='table') }} select 1 as id")
    write(root, "macros/m.sql", MACROS)
    return Project.find(DbtOptions(project_dir=str(root), profiles_dir=str(root)))


def database_files(folder):
    return {path: path.read_bytes() for path in folder.glob("*.*db*")}


def test_writes_are_refused_and_reads_work(engine_target, tmp_path, monkeypatch):
    monkeypatch.setenv("OUT", str(tmp_path / "out.csv"))
    project = project_on(engine_target, tmp_path)
    dbt(tmp_path, "run")
    writes = [write(tmp_path, f"analyses/w_{n}.sql", LOG + code) for n, code in WRITES.items()]
    reads = {write(tmp_path, f"models/r_{n}.sql", LOG + c): sql for n, (c, sql) in READS.items()}
    texts = compiled_sql(project, [*writes, *reads])
    assert {path.stem: type(texts[path]) for path in writes} == {p.stem: Refused for p in writes}
    assert {path: str(texts[path]).strip().lower() for path in reads} == reads
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_the_engine_stops_a_write_that_looks_like_a_read(engine, request, tmp_path):
    target = fresh_target(engine, request, tmp_path)
    project, schema = project_on(target, tmp_path), target["schema"]
    setup = f"""create schema if not exists {schema}; create sequence {schema}.counter;
        create view {schema}.next as select nextval('{schema}.counter') as id"""
    if engine == "duckdb":
        import duckdb

        with duckdb.connect(target["path"]) as database:
            database.execute(setup)
    else:
        cursor = postgres_connection(target).cursor()
        cursor.execute(setup)
    before = database_files(tmp_path)
    code = "{% call statement('s') %}select 1{% endcall %}{% do adapter.commit() if execute %}"
    code += "{{ first_cell('select id from ' ~ target.schema ~ '.next') }}"
    path = write(tmp_path, "analyses/a.sql", code)
    error = compiled_sql(project, [path])[path]
    assert isinstance(error, SetupError)
    assert "read-only" in error.message
    assert database_files(tmp_path) == before
    if engine == "postgres":
        cursor.execute(f"select id from {schema}.next")
        assert cursor.fetchall() == [(1,)]
        cursor.connection.close()


def test_no_database_file_is_made_and_no_module_of_the_project_is_run(tmp_path, request):
    project = project_on(fresh_target("duckdb", request, tmp_path), tmp_path)
    write(tmp_path, "msgspec.py", "raise SystemExit(7)")
    path = write(tmp_path, "analyses/a.sql", "select {{ first_cell('select 6 * 7') }}")
    assert compiled_sql(project, [path]) == {path: "select 42"}
    assert not database_files(tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for dbt 2 is a shell script")
def test_a_dbt_that_we_cannot_hold_compiles_nothing(ssev, tmp_path, monkeypatch):
    ssev.write("analyses/a.sql", "select {{ 1 }} as one")
    other = write(tmp_path, "bin/dbt", f"#!/bin/sh\ntouch {tmp_path}/ran")
    other.chmod(0o755)
    monkeypatch.setattr(runner, "find_dbt", lambda **_: str(other))
    (file,) = ssev.json("check", "analyses/a.sql")["files"]
    assert file["status"] == "skipped"
    assert "can't be kept from writing" in file["causes"][0]["message"]
    assert not (tmp_path / "ran").exists()
