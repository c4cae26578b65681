"""On Trino, Spark and ClickHouse, a command leaves the heavy work on the server."""

import json
import subprocess

import pytest

from ssev_dbt.warehouse.engines.base import RowStream
from ssev_dbt.warehouse.session import HELD_ROWS
from tests.support.command import Command
from tests.support.engines import ENGINES, fresh_target
from tests.support.shop import dbt

ROWS = 100_000
DIGITS = " union all ".join(f"select {n} as n" for n in range(10))
MODELS = {
    "numbers": "{{ config(materialized='table') }}\n"
    f"with digits as ({DIGITS})\n"
    "select cast(a.n + 10 * b.n + 100 * c.n + 1000 * d.n + 10000 * e.n as int) as sale_id\n"
    "from digits as a cross join digits as b cross join digits as c\n"
    "cross join digits as d cross join digits as e",
    "sales": """select sale_id, case when sale_id < 100 then 'void' else 'paid' end as status,
        cast(case when sale_id = 99999 then 2.50 else 1.50 end as decimal(9, 2)) as amount
        from {{ ref('numbers') }}""",
    "revenue": "select status, sum(amount) as total from {{ ref('sales') }} group by status",
}


@pytest.fixture(params=[it for it in ENGINES if it in ("trino", "spark", "clickhouse")])
def ssev(request, tmp_path, llm):
    ssev = Command(tmp_path, llm)
    target = fresh_target(request.param, request, tmp_path)
    ssev.write("dbt_project.yml", "name: p\nprofile: p\n")
    ssev.write("profiles.yml", json.dumps({"p": {"target": "t", "outputs": {"t": target}}}))
    ssev.write(".gitignore", "target\nlogs\n.user.yml\n")
    for name, sql in MODELS.items():
        ssev.write(f"models/{name}.sql", sql)
    key = {"name": "sale_id", "data_tests": ["unique", "not_null"]}
    ssev.write("models/_models.yml", json.dumps({"models": [{"name": "sales", "columns": [key]}]}))
    dbt(tmp_path, "run")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
    for command in ("init", "add .", "commit -m base"):
        git = ["git", *identity, *command.split()]
        subprocess.run(git, cwd=tmp_path, check=True, capture_output=True)
    return ssev


@pytest.fixture
def fetched(monkeypatch):
    """How many rows each query has sent here."""
    counts, made = [], RowStream.__init__

    def counted(rows):
        counts.append(0)
        place = len(counts) - 1
        for row in rows:
            counts[place] += 1
            yield row

    def init(stream, names, kinds, rows, *args, **kwargs):
        made(stream, names, kinds, counted(rows), *args, **kwargs)

    monkeypatch.setattr(RowStream, "__init__", init)
    return counts


def test_generate_and_review_base(ssev, fetched):
    listed = "select sale_id, {} as price from sales order by sale_id"
    replies = [listed.format(it) for it in ("amount", "amount * 1", "least(amount, 2)")]
    answer = ssev.vote("List the price of each sale", replies, "--dry-run")
    assert answer["row_count"] == ROWS
    assert [each["reading"] for each in answer["candidates"][:3]] == [1, 1, 2]  # by the last row
    assert max(fetched) == HELD_ROWS + 1

    fetched.clear()
    ssev.write("models/sales.sql", MODELS["sales"].replace("2.50", "4.75") + " where sale_id > 9")
    models = {it["name"]: it for it in ssev.json("review", "--base", "HEAD")["models"]}
    assert {name: it["status"] for name, it in models.items()} == dict.fromkeys(
        ("sales", "revenue"), "reviewed"
    )
    sales, revenue = models["sales"]["diff"], models["revenue"]["diff"]
    assert (sales["rows_before"], sales["rows_after"]) == (ROWS, ROWS - 10)
    assert (sales["rows_removed"], sales["rows_changed"]) == (10, 1)
    assert [float(total) for total in sales["totals"]["amount"]] == [150_001, 149_988.25]
    assert (revenue["rows_changed"], revenue["columns_changed"]) == (2, {"total": 2})
    assert max(fetched) <= HELD_ROWS + 1
    assert sum(fetched) < ROWS / 4
