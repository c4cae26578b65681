"""Generate through each real adapter, then let dbt build what was written."""

import json

from ssev_dbt.project.demo import copy_demo
from tests.support.command import Command, is_repair
from tests.support.shop import dbt

BY_STATUS = "select status, count(*) as order_count from orders group by status"
SWISS = """select count(*) as order_count from orders as o
join customers as c on c.customer_id = o.customer_id where c.city = '{}'"""


def test_generate_then_dbt_build(tmp_path, llm, engine_target, shop):
    ssev = Command(tmp_path / "shop", llm)
    copy_demo(ssev.root)
    profile = {"shop": {"target": "dev", "outputs": {"dev": engine_target}}}
    ssev.write("profiles.yml", json.dumps(profile))
    dbt(ssev.root, "build", "--exclude", "resource_type:test")
    reference = Command(shop, llm)

    llm.reply(lambda request: SWISS.format("Zürich" if is_repair(request) else "zurich"))
    answer = ssev.ask("How many orders came from zurich?", "--name=zurich")
    assert answer["rows"] == reference.sql(SWISS.format("Zürich"), read_only=True)
    assert answer["confidence"] == "high"
    assert "'Zürich'" in ssev.prompts[0]
    assert not any("@example.test" in prompt for prompt in ssev.prompts)

    others = [BY_STATUS.replace("*", "order_id"), f"{BY_STATUS} having count(*) > 50"]
    replies = [BY_STATUS, "delete from orders", *others, BY_STATUS]
    answer = ssev.vote("orders by status", replies, "--as=model", "--name=by_status")
    assert sorted(answer["rows"]) == sorted(reference.sql(BY_STATUS, read_only=True))
    assert [each["reading"] for each in answer["candidates"]] == [1, None, 1, 2, 1]

    dbt(ssev.root, "build", "--select", "by_status")
    assert ssev.json("check")["ok"]
    with ssev.api() as api:
        assert api.verify("x", ["select * from by_status", BY_STATUS]).readings[0].share == 1


def test_defer_reads_production_where_the_developer_has_built_nothing(ssev):
    state = ssev.root / "state"
    ssev.write("state/manifest.json", ssev.read("target/manifest.json"))
    ssev.write("profiles.yml", ssev.read("profiles.yml").replace("schema: main", "schema: mine"))
    ssev.llm.reply(BY_STATUS)
    ssev("generate", "x", code=2)
    answer = ssev.ask("orders by status", "--defer", "--state", state)
    assert sorted(answer["rows"]) == sorted(ssev.sql(BY_STATUS))
    assert "ref('orders')" in ssev.read(answer["files"][0])
