import pytest

from tests.support.command import fenced

HALF = "select order_id / 2 as half -- whole\nfrom {{ ref('orders') }}\nwhere order_id = 7\n"


def translate(ssev, path, *args, code=0):
    return ssev.json("translate", path, "--from", "postgres", *args, code=code)


def test_a_port_that_runs_needs_no_model_and_stdout_is_the_sql(ssev):
    path = ssev.write("analyses/half.sql", HALF)
    done = ssev("translate", path, "--from", "postgresql")
    assert ssev.sql(done.stdout.replace("{{ ref('orders') }}", "orders")) == [[3]]
    assert "whole" in done.stdout and "integer division" in done.stderr and "1 row" in done.stderr
    assert not ssev.prompts and ssev.read("analyses/half.sql") == HALF


def test_write_keeps_the_mark_and_the_line_endings(ssev):
    path = ssev.write("q.sql", "\ufeff-- Área 売上\r\nselect 7 / 2 as x\r\nfrom main.orders;\r\n")
    assert translate(ssev, path, "--write")["files"] == ["q.sql"]
    expected = "\ufeff-- Área 売上\r\nSELECT\r\n  7 // 2 AS x\r\nFROM main.orders;\r\n"
    assert ssev.read("q.sql") == expected


def test_a_port_that_fails_is_refined_with_the_original_in_view(ssev):
    path = ssev.write("q.sql", "select to_char(order_id, 'FM000') as code from orders\n")
    ssev.llm.reply(fenced("select lpad(order_id::text, 3, '0') as code from orders"))
    port = translate(ssev, path)
    assert (port["status"], port["confidence"]) == ("repaired", "high")
    assert ["007"] in ssev.sql(port["sql"])
    assert all("postgres original" in prompt for prompt in ssev.prompts)


def test_a_port_that_stays_broken_is_not_written(ssev):
    text = "select to_char(order_id, 'FM000') as code from orders\n"
    ssev.llm.reply(fenced("select nope from orders"))
    assert translate(ssev, ssev.write("q.sql", text), "--write", code=1)["status"] == "failed"
    assert ssev.read("q.sql") == text


@pytest.mark.parametrize(
    ("table", "to", "why"),
    [("public.elsewhere", "duckdb", "not in this project"), ("orders", "bigquery", "no bigquery")],
)
def test_what_can_not_be_run_is_unverified(ssev, table, to, why):
    port = translate(ssev, ssev.write("q.sql", f"select order_id from {table}"), "--to", to)
    assert port["status"] == "unverified" and why in port["reason"] and table in port["sql"]
    assert not ssev.prompts


def test_with_no_project(ssev, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "q.sql").write_text("select a / b, '{{1},{2}}' from t")
    (tmp_path / "schema.sql").write_text("create table t (a int, b int)")
    env, args = {"DBT_PROJECT_DIR": None}, ("translate", "q.sql", "--from", "postgres")
    bare = ssev.json(*args, "--to", "duckdb", env=env)
    assert (bare["status"], bare["sql"]) == ("unverified", "SELECT a / b, '{{1},{2}}' FROM t")
    typed = ssev.json(*args, "--to", "duckdb", "--schema", "schema.sql", env=env)
    assert typed["status"] == "unverified" and "a // b" in typed["sql"]
    assert "--to" in ssev.json(*args, code=2, env=env)["hint"]
    assert "mysql" in ssev.json(*args, "--to", "mysq", code=2, env=env)["hint"]


def test_oracle_s_outer_join_keeps_its_rows(ssev):
    text = "select count(*) n from customers c, orders o where c.customer_id = -o.customer_id(+)"
    port = ssev.json("translate", ssev.write("q.sql", text), "--from", "oracle", "--write")
    assert port["status"] == "ran"
    assert ssev.sql(ssev.read("q.sql")) == ssev.sql("select count(*) from customers") != [[0]]


@pytest.mark.parametrize("to", ["duckdb", "postgres"])
def test_a_port_that_would_lose_a_construct_is_not_written(ssev, to):
    text = "select order_id from orders for xml path('')"
    args = ("--from", "tsql", "--to", to, "--write")
    done = ssev("translate", ssev.write("q.sql", text), *args, code=1)
    assert "Not ported" in done.stderr and "no equivalent" in done.stderr
    assert ssev.read("q.sql") == text and not ssev.prompts
