"""SQL Server, Fabric and untested adapters, on made-up drivers over SQLite: none can run here."""

import sqlite3
from types import SimpleNamespace

import pytest

from ssev_dbt.core.errors import IncompleteResult, SetupError, TimedOut
from tests.warehouse.helpers import unguarded

COUNTING = "with recursive n(i) as (select 1 union all select i + 1 from n{}) select i from n"
ENDLESS = unguarded(COUNTING.format("").replace("select i from", "select max(i) from"))


def numbers(count):
    return unguarded(COUNTING.format(f" where i < {count}"))


@pytest.fixture
def session_on(connect, monkeypatch):
    def opened(adapter, handle):
        login = SimpleNamespace(adapter=adapter, open=lambda: handle)
        monkeypatch.setattr("ssev_dbt.warehouse.worker.Login", lambda *_: login)
        return connect({"type": adapter}).session()

    return opened


def driver(cursor_class=sqlite3.Cursor):
    class Connection(sqlite3.Connection):
        def cursor(self):
            return super().cursor(cursor_class)

    return sqlite3.connect(":memory:", factory=Connection, check_same_thread=False)


class OneBatch(sqlite3.Cursor):
    """As dbt-trino's cursor does, it drops the rows that follow the first batch."""

    def fetchmany(self, size):
        return self.fetchall()[:size]


def test_an_untested_adapter_is_called_so_once(session_on):
    session = session_on("exotic", driver())
    assert [session.run(numbers(n)).row_count for n in (3, 5000, 12_000)] == [3, 5000, 12_000]
    assert session.notes == [
        "dbt-ssev is untested on dbt's exotic adapter. Use a role that can only read."
    ]


def test_a_cut_result_is_an_error(session_on):
    with pytest.raises(IncompleteResult, match="32 of 5,000 rows"):
        session_on("exotic", driver(OneBatch)).run(numbers(5000))


def test_an_adapters_own_cursor_is_read_in_one_call(session_on):
    cursor = type("Wrapper", (OneBatch,), {"__module__": "dbt.adapters.exotic.connections"})
    assert len(session_on("exotic", driver(cursor)).run(numbers(5000)).rows) == 5000


def test_a_result_that_cannot_be_counted_is_not_called_whole(session_on):
    session = session_on("exotic", driver())
    session.run(unguarded(f"{numbers(40).sql};"))  # which is no subquery
    assert "its 40 rows may not be all" in session.notes[-1]


def test_a_handle_with_no_cursor_is_named_as_the_cause(session_on):
    with pytest.raises(SetupError, match="exotic adapter"):
        session_on("exotic", object()).run(numbers(1))


class OdbcConnection:
    """As dbt opens it: in autocommit, and with no `cancel` of its own."""

    def __init__(self):
        self.autocommit, self.timeout, self.timeouts = True, 0, []
        self.database = sqlite3.connect(":memory:", check_same_thread=False)
        self.database.execute("create table kept as select 1 as n")
        self.rollback, self.close = self.database.rollback, self.database.close

    def cursor(self):
        self.timeouts.append(self.timeout)
        self.database.isolation_level = None if self.autocommit else ""
        cancel = staticmethod(self.database.interrupt)
        return self.database.cursor(type("Cursor", (sqlite3.Cursor,), {"cancel": cancel}))


@pytest.mark.parametrize("adapter", ["sqlserver", "fabric"])
def test_t_sql_queries_are_cancelled_timed_and_rolled_back(session_on, adapter):
    session = session_on(adapter, handle := OdbcConnection())
    with pytest.raises(TimedOut):
        session.aside(0.1, 1).run(ENDLESS)
    session.run(unguarded("delete from kept returning n"))
    assert session.run(unguarded("select n from kept")).rows == ((1,),)
    assert (handle.timeouts, session.notes) == ([2, 61, 61], [])
