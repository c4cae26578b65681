"""The real dbt-bigquery on bqemulator. It counts no bytes, so a proxy writes those in."""

import re
import threading
from contextlib import closing

import pytest
from msgspec.structs import replace

from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import OverBudget, QueryFailed, TimedOut, WarehouseError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.warehouse import session as session_module
from tests.support.engines import fresh_target
from tests.support.lab import Command
from tests.warehouse.helpers import bigquery_client, load, table_in, unguarded
from tests.warehouse.proxy import proxy_to

MB, GB = 10**6, 10**9


def priced(request):
    """A query costs what its comment says, and one on INFORMATION_SCHEMA the minimum."""
    status, reply = request.forward()
    sql = reply.get("configuration", {}).get("query", {}).get("query", "")
    if price := re.search(r"costs (\d+)|INFORMATION_SCHEMA", sql):
        counts = dict.fromkeys(["totalBytesProcessed", "totalBytesBilled"], price[1] or 10 * MB)
        reply["statistics"]["query"].update(counts)
    return status, reply


def costing(count, value=1):
    return unguarded(f"select {value} as v -- costs {count}")


def jobs(proxy, dry=False):
    sent = [it.body["configuration"] for it in proxy.requests if "configuration" in it.body]
    return [job for job in sent if job.get("dryRun", False) == dry]


@pytest.fixture
def proxy(bigquery):
    with proxy_to(int(bigquery["api_endpoint"].rpartition(":")[2])) as proxy:
        proxy.answer = priced
        yield proxy


@pytest.fixture
def direct(request):
    return fresh_target("bigquery", request, None)


@pytest.fixture
def target(direct, proxy):
    return direct | {"api_endpoint": f"http://127.0.0.1:{proxy.port}"}


def test_a_job_follows_a_dry_run_and_carries_its_limits(proxy, target, connect):
    session = connect(target, query_timeout=30).session()
    session.run(costing(400 * MB))
    [job] = jobs(proxy)
    assert len(jobs(proxy, dry=True)) == 1
    assert job["labels"] == {"app": "dbt-ssev"}
    assert int(job["jobTimeoutMs"]) == 31_000
    assert 400 * MB <= int(job["query"]["maximumBytesBilled"]) < 450 * MB
    assert session.bytes_scanned == 400 * MB


@pytest.mark.parametrize(("ours", "profile"), [(GB, 0), (GB, 50 * GB), (50 * GB, GB)])
def test_one_budget_covers_queries_that_run_at_once(proxy, target, connect, ours, profile):
    warehouse = connect(target | {"maximum_bytes_billed": profile}, max_bytes=ours)
    session = warehouse.session()
    with pytest.raises(OverBudget, match=r"2 TB.*budget of 1 GB"):
        session.run(costing(2000 * GB))
    assert jobs(proxy) == []

    def ran(value):
        try:
            return bool(session.run(costing(400 * MB, value)))
        except OverBudget:
            return False

    assert sum(parallel_map(ran, range(10))) == len(jobs(proxy)) == 2
    assert sum(int(job["query"]["maximumBytesBilled"]) for job in jobs(proxy)) <= GB
    assert session.bytes_scanned == 800 * MB
    assert warehouse.session().run(costing(400 * MB)).row_count == 1


def test_a_query_of_unknown_cost_is_capped_at_what_is_left(proxy, target, connect):
    session = connect(target, max_bytes=GB).session()
    session.run(costing(700 * MB))
    session.run(costing(0))
    assert int(jobs(proxy)[-1]["query"]["maximumBytesBilled"]) == 300 * MB
    session.run(costing(300 * MB))
    with pytest.raises(OverBudget):  # a cap of 0 would mean no cap
        session.run(costing(0, 2))


def test_side_work_gets_only_its_share_and_counts_in_the_whole(target, connect):
    session = connect(target, max_bytes=GB).session()
    subsession = session.aside(10, 0.25)
    subsession.run(costing(200 * MB))
    with pytest.raises(OverBudget):
        subsession.run(costing(100 * MB))
    with pytest.raises(OverBudget):
        session.run(costing(900 * MB))
    session.run(costing(800 * MB))
    assert (session.bytes_scanned, session.queries) == (GB, 4)


def test_a_fingerprint_past_the_budget_is_no_agreement(target, connect, monkeypatch):
    monkeypatch.setattr(session_module, "HELD_ROWS", 1)
    session = connect(target, max_bytes=GB).session()
    a, b = (costing(400 * MB, f"1 as {name} union all select 2") for name in "ab")
    assert not session.same(a, b, ordered=False)
    assert "could not be compared" in session.notes[0]
    assert session.bytes_scanned == 800 * MB


def test_a_script_never_runs(proxy, target, connect):
    def as_script(request):
        status, reply = request.forward()
        reply["statistics"]["query"]["statementType"] = "SCRIPT"
        return status, reply

    proxy.answer = as_script
    with pytest.raises(QueryFailed, match="Only one SELECT"):
        connect(target).session().run(unguarded("select 1; select 2"))
    assert jobs(proxy) == []


def test_a_runaway_job_is_cancelled_by_its_id(proxy, target, connect):
    cancelled = threading.Event()

    def answer(request):
        if "/cancel" in request.path:
            cancelled.set()
        elif "configuration" in request.body and not request.body["configuration"].get("dryRun"):
            cancelled.wait(20)
            status = {"state": "DONE", "errorResult": {"reason": "stopped", "message": "Stopped"}}
            return 200, request.body | {"status": status}
        return None

    proxy.answer = answer
    with pytest.raises(TimedOut):
        connect(target, query_timeout=2).session().run(costing(0))
    *_, started = (it.body for it in proxy.requests if "configuration" in it.body)
    assert any(f"{started['jobReference']['jobId']}/cancel" in it.path for it in proxy.requests)


def test_a_bad_token_is_a_connection_error_that_hides_it(proxy, target, connect):
    proxy.answer = lambda request: (401, {"error": {"message": f"Bad token {target['token']}"}})
    with pytest.raises(WarehouseError) as caught:
        connect(target).session().run(costing(0))
    assert target["token"] not in str(caught.value)


def test_a_table_is_sampled_with_no_job_but_a_view_needs_one(proxy, direct, target, connect):
    load(
        direct,
        "create table {schema}.events as select date '2024-01-01' as day, 'x' as email, 1 as n",
        "create view {schema}.recent as select * from {schema}.events",
    )
    with closing(bigquery_client(direct)) as client:
        events = client.get_table(f"{direct['schema']}.events")
        events.require_partition_filter = True
        client.update_table(events, ["require_partition_filter"])
    session = connect(target).session()
    for name, job_count in (("events", 0), ("recent", 1)):
        table = table_in(target, name)
        table = replace(table, columns=session.columns([table])[table.id][2:])
        query = unguarded(f"select n from {table.relation.sql} limit 3")
        assert session.sample(query, table).rows == ((1,),)
        assert len(jobs(proxy)) == job_count


@pytest.mark.parametrize("others", [0, 45, 5000])
def test_nested_types_are_whole_and_cost_no_query(proxy, direct, target, connect, others):
    from google.cloud.bigquery import SchemaField, Table

    city = [SchemaField("city", "STRING")]
    schema = [
        SchemaField("billing", "RECORD", fields=city),
        SchemaField("stops", "RECORD", "REPEATED", fields=city),
        SchemaField("tags", "STRING", "REPEATED"),
    ]
    load(direct)
    with closing(bigquery_client(direct)) as client:
        client.create_table(Table(f"acme-1a.{direct['schema']}.people_2024", schema))
    names = ["people_2024", "people_*", *(f"unbuilt_{n}" for n in range(others))]
    found = connect(target, max_bytes=1).session().columns(table_in(target, n) for n in names)
    assert sorted(found) == ["model.shop.people_*", "model.shop.people_2024"]
    for columns in found.values():
        assert [(it.name, it.type.replace("`", "")) for it in columns] == [
            ("billing", "STRUCT<city STRING>"),
            ("stops", "ARRAY<STRUCT<city STRING>>"),
            ("tags", "ARRAY<STRING>"),
        ]
    assert jobs(proxy) == []


def with_statistics(change):
    def answer(request):
        status, reply = priced(request)
        if statistics := reply.get("statistics"):
            change(statistics["query"])
        return status, reply

    return answer


def test_a_dry_run_is_never_answered_from_the_query_cache(proxy, target, connect):
    connect(target).session().run(costing(MB))
    assert jobs(proxy, dry=True)[0]["query"]["useQueryCache"] is False


def test_a_lower_bound_is_capped_at_what_is_left(proxy, target, connect):
    proxy.answer = with_statistics(lambda it: it.update(totalBytesProcessedAccuracy="LOWER_BOUND"))
    session = connect(target, max_bytes=GB).session()
    session.run(costing(100 * MB))
    assert int(jobs(proxy)[0]["query"]["maximumBytesBilled"]) == GB
    with pytest.raises(OverBudget):
        session.run(costing(2 * GB))


def test_queries_whose_cost_is_hidden_stay_within_the_budget_together(proxy, target, connect):
    def hide(statistics):
        statistics.pop("totalBytesProcessed", None)
        statistics.pop("totalBytesBilled", None)

    proxy.answer = with_statistics(hide)
    session = connect(target, max_bytes=GB).session()
    with pytest.raises(OverBudget):
        for value in range(40):
            session.run(costing(0, value))
    caps = [int(job["query"]["maximumBytesBilled"]) for job in jobs(proxy)]
    assert len(caps) == 25 and sum(caps) <= GB


def described_as(change):
    """Alters what BigQuery says of the table `events`."""

    def answer(request):
        status, reply = priced(request)
        if reply.get("tableReference", {}).get("tableId") == "events":
            change(reply)
        return status, reply

    return answer


def events_command(direct, target, connect):
    rows = "select date '2024-01-01' as day, 'web' as channel, 'gold' as tier"
    load(
        direct,
        f"create table {{schema}}.events as {' union all '.join([rows] * 5)}",
        "insert into {schema}.events values (date '2024-01-02', 'store', 'gold')",
    )
    catalog = Catalog("bigquery", (table_in(target, "events"),))
    return Command(connect(target), Cache(None), catalog)


@pytest.mark.parametrize(("field", "required"), [({"field": "day"}, "day"), ({}, "_PARTITIONTIME")])
def test_policy_tags_and_partition_filters_come_from_the_warehouse(
    proxy, direct, target, connect, field, required
):
    def change(table):
        table.update(requirePartitionFilter=True, timePartitioning={"type": "DAY", **field})
        table["schema"]["fields"][2]["policyTags"] = {"names": ["projects/p/policyTags/1"]}

    proxy.answer = described_as(change)
    command = events_command(direct, target, connect)
    [events] = command.catalog.tables
    assert [column.name for column in events.columns] == ["day", "channel", "tier"]
    assert (events.required_filter, command.personal("events")) == (required, {"tier"})
    assert "gold" not in repr(command.values_of("events", "events"))


def test_a_large_table_s_values_are_listed_with_no_job(proxy, direct, target, connect):
    proxy.answer = described_as(lambda table: table.update(numRows="900000000"))
    values = events_command(direct, target, connect).values_of("events", "events")
    assert values.notes["channel"].startswith("partial list")
    assert "'store'" in values.notes["channel"]
    assert jobs(proxy) == []


def test_a_table_that_may_not_be_listed_is_sampled_by_a_query(proxy, direct, target, connect):
    denied = {"error": {"code": 403, "message": "Denied", "errors": [{"reason": "accessDenied"}]}}
    proxy.answer = lambda request: (403, denied) if "/data?" in request.path else priced(request)
    values = events_command(direct, target, connect).values_of("events", "events")
    assert "'web'" in values.sample
