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

    ssev.env["PATH"] = f"{Path(DBT_2).parent}{os.pathsep}{os.environ['PATH']}"
    assert parse()["metadata"]["dbt_version"].startswith("2.")
    sql = "select status, count(order_id) as order_count from orders group by status"
    ssev.llm.reply(sql)
    ssev.ask("orders by status", "--offline", "--as=model", "--name=by_status")
    assert "REFERENCES customers" in ssev.prompts[0]
    assert sorted(ssev.ask("orders by status", "--name=counts")["rows"]) == sorted(ssev.sql(sql))
    assert json.loads(ssev.read("target/manifest.json"))["metadata"]["dbt_version"][0] == "2"
    assert {"model.shop.by_status", "analysis.shop.counts"} <= parse()["nodes"].keys()
