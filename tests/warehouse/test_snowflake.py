"""The real dbt-snowflake on fakesnow, which enforces no limit: so these read the requests."""

import threading

import pytest

from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import TimedOut, WarehouseError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.warehouse import task
from ssev_dbt.warehouse.engines.base import stored_name
from tests.support.engines import fresh_target
from tests.support.lab import Command
from tests.warehouse.helpers import load, table_in, unguarded
from tests.warehouse.proxy import proxy_to


@pytest.fixture
def proxy(snowflake):
    with proxy_to(snowflake["port"]) as proxy:
        yield proxy


@pytest.fixture
def target(request, proxy):
    return fresh_target("snowflake", request, None) | {"port": proxy.port}


def sent(proxy, path):
    return [request for request in proxy.requests if path in request.path]


def refusal(code, message):
    return 200, {"success": False, "code": code, "message": message, "data": {"sqlState": "57014"}}


@pytest.mark.parametrize(("own", "tag"), [({}, "dbt-ssev"), ({"query_tag": "finance"}, "finance")])
def test_one_tagged_login_serves_every_thread_and_session(proxy, target, connect, own, tag):
    warehouse = connect(target | own)
    warehouse.warm()
    for _ in range(2):
        with warehouse.session() as session:
            results = parallel_map(session.run, [unguarded(f"select {n}") for n in range(6)])
        assert [result.rows[0][0] for result in results] == list(range(6))
    [login] = sent(proxy, "login-request")
    assert login.body["data"]["SESSION_PARAMETERS"]["QUERY_TAG"] == tag


def test_text_goes_whole_as_one_statement_with_a_timeout(proxy, target, connect):
    sql = "select 'a;b%s' as v"
    assert connect(target, query_timeout=30).session().run(unguarded(sql)).rows == (("a;b%s",),)
    request = sent(proxy, "query-request")[-1].body
    assert request["sqlText"] == sql
    assert request["parameters"]["MULTI_STATEMENT_COUNT"] == 1
    assert request["parameters"]["STATEMENT_TIMEOUT_IN_SECONDS"] == 31


def test_a_runaway_query_is_aborted_by_its_request_id(proxy, target, connect):
    aborted = threading.Event()

    def answer(request):
        if "abort-request" in request.path:
            aborted.set()
        elif request.body.get("sqlText") == "select 'slow'":
            aborted.wait(20)
            return refusal("000604", "SQL execution canceled")
        return None

    proxy.answer = answer
    session = connect(target).session()
    with pytest.raises(TimedOut):
        session.aside(0.3, 1).run(unguarded("select 'slow'"))
    request_id = sent(proxy, "abort-request")[0].body["requestId"]
    assert request_id in sent(proxy, "query-request")[-1].path
    assert session.run(unguarded("select 1")).rows == ((1,),)


def test_a_query_that_will_not_stop_gives_the_connection_up(proxy, target, connect, monkeypatch):
    monkeypatch.setattr(task, "GRACE_SECONDS", 0.3)
    warehouse, released = connect(target), threading.Event()
    session = warehouse.session()
    session.run(unguarded("select 1"))
    proxy.answer = lambda request: released.wait(20) and None  # as a dead network would
    with pytest.raises(WarehouseError, match="did not confirm"):
        session.aside(0.1, 1).run(unguarded("select 2"))
    released.set()
    assert warehouse.session().run(unguarded("select 3")).rows == ((3,),)


def test_a_refused_login_is_tried_once_and_shows_no_password(proxy, target, connect):
    proxy.answer = lambda request: refusal("390100", f"Wrong password {target['password']}")
    session = connect(target).session()
    for n in range(3):
        with pytest.raises(WarehouseError, match=r"Wrong password \*\*\*"):
            session.run(unguarded(f"select {n}"))
    assert len(sent(proxy, "login-request")) == 1


def test_a_session_that_is_gone_is_a_connection_error(proxy, target, connect):
    warehouse = connect(target)
    gone = refusal("390111", "Session no longer exists.")
    proxy.answer = lambda request: gone if request.body.get("sqlText") == "select 1" else None
    with pytest.raises(WarehouseError, match="Lost the connection"):
        warehouse.session().run(unguarded("select 1"))
    assert warehouse.session().run(unguarded("select 2")).rows == ((2,),)


def test_mixed_case_reserved_and_variant_columns(target, connect):
    load(
        target,
        'create table {schema}.odd ("OrderID" int, "ORDER" int, amount number(9, 2), doc variant)',
        """insert into {schema}.odd select 1, 2, 3.5, parse_json('{"b": [1, 2], "a": "x"}')""",
    )
    table, session = table_in(target, "odd"), connect(target).session()
    assert [(it.name, it.type) for it in session.columns([table])[table.id]] == [
        ("OrderID", "NUMBER(38,0)"),
        ("ORDER", "NUMBER(38,0)"),
        ("AMOUNT", "NUMBER(9,2)"),
        ("DOC", "VARIANT"),
    ]
    whole, field, cast = (
        unguarded(f"select {it} as v from {table.relation.sql}")
        for it in ("doc", "doc:a", "doc:a::string")
    )
    assert session.run(whole).rows == (({"a": "x", "b": [1, 2]},),)
    assert session.same(field, cast, ordered=False)


def test_a_quoted_lower_case_relation_is_built(target, connect):
    load(target, 'create table {schema}."events" (n int)')
    plain = table_in(target, "events")
    quoted = table_in(target, '"events"')  # as a source's identifier may be written
    assert list(connect(target).session().columns([quoted])) == [quoted.id]
    assert stored_name(quoted.relation.identifier, quoted.relation, str.upper) == "events"
    assert stored_name(plain.relation.identifier, plain.relation, str.upper) == "EVENTS"


def test_a_masking_policy_marks_its_column_with_no_information_schema(proxy, target, connect):
    def answer(request):
        sql = request.body.get("sqlText", "")
        if "information_schema" in sql.lower():
            return refusal("090030", "Information schema query returned too much data.")
        if not sql.startswith("describe table"):
            return None
        text = {"type": "text", "nullable": True, "length": 99, "precision": None, "scale": None}
        data = {
            "rowtype": [text | {"name": it} for it in ("name", "type", "comment", "policy name")],
            "rowset": [
                ["TIER", "VARCHAR(9)", None, "DB.S.MASK"],
                ["KIND", "VARCHAR(9)", "Why", None],
            ],
            "queryResultFormat": "json",
            "total": 2,
        }
        return 200, {"success": True, "data": data}

    proxy.answer = answer
    catalog = Catalog("snowflake", (table_in(target, "plans"),))
    command = Command(connect(target), Cache(None), catalog)
    [plans] = command.catalog.tables
    assert [(it.type, it.description) for it in plans.columns] == [
        ("VARCHAR", ""),
        ("VARCHAR", "Why"),
    ]
    assert command.personal("plans") == {"TIER"}
