"""dbt 2 parses the project, and a dbt 1 adapter in our own environment reaches the warehouse."""

import json
import os
import subprocess
from pathlib import Path

import pytest

DBT_2 = os.environ.get("TEST_DBT_2")


@pytest.mark.skipif(not DBT_2, reason="needs dbt 2, which .ci/dbt-versions installs")
def test_we_read_its_manifest_and_it_reads_our_files(ssev):
    def parse():
        subprocess.run([DBT_2, "parse"], cwd=ssev.root, check=True)
        return json.loads(ssev.read("target/manifest.json"))

    assert parse()["metadata"]["dbt_version"].startswith("2.")
    sql = "select status, count(order_id) as order_count from orders group by status"
    ssev.llm.reply(sql)
    ssev.ask("orders by status", "--offline", "--as=model", "--name=by_status")
    assert "REFERENCES customers" in ssev.prompts[0]
    parse()
    assert sorted(ssev.ask("orders by status", "--name=counts")["rows"]) == sorted(ssev.sql(sql))
    ssev.write("models/newcomer.sql", "select 1 as n")
    ssev("context", "x", env={"PATH": f"{Path(DBT_2).parent}:{os.environ['PATH']}"})
    ours = json.loads(ssev.read("target/manifest.json"))
    assert (ours["metadata"]["dbt_version"][0], "model.shop.newcomer" in ours["nodes"]) == (
        "2",
        True,
    )
    assert {"model.shop.by_status", "analysis.shop.counts"} <= parse()["nodes"].keys()
