import sqlite3

import pytest

from ssev_dbt.checks import registry
from ssev_dbt.checks.base import Check
from ssev_dbt.checks.filters import filters
from ssev_dbt.sql.guard import Guard
from tests.support.engines import fresh_target
from tests.support.store import Store, open_warehouse, store_catalog


def test_a_check_that_crashes_is_shown_and_costs_no_other_finding(monkeypatch):
    crashing = Check("crash", lambda context: 1 / 0)
    monkeypatch.setattr(registry, "CHECKS", (crashing, *registry.CHECKS))
    store = Store(None, store_catalog("duckdb"))
    found = store.check("select name from customers", "How many customers?")
    assert [(f.kind, bool(f.hint)) for f in found] == [("no_count", True), ("unchecked", False)]


def test_a_query_that_no_check_can_follow_is_not_called_clean():
    store = Store(None, store_catalog("duckdb"))
    assert store.found("select sum(o.amount) from orders o, customers o") == ["unchecked:"]
    assert store.found("values (1)") == []


def test_a_number_that_a_text_column_never_holds_is_missing(request, tmp_path):
    target = fresh_target("sqlite", request, tmp_path)
    sqlite3.connect(target["schemas_and_paths"]["main"]).close()
    with open_warehouse(target, tmp_path) as (warehouse, catalog):
        store = Store(warehouse.session(), catalog)
        (finding,) = store.check("select count(*) from orders where status = 1", "Finished ones")
        assert (finding.kind, finding.subject) == ("missing_value", "orders.status=1")
        assert "'completed'" in finding.hint
        found = store.found("select count(*) from orders where status = true")
        assert found == ["missing_value:orders.status=true"]


@pytest.mark.parametrize(("where", "probes"), [("amount = 1", 0), ("status in (1, 2.5)", 2)])
def test_a_number_is_looked_up_as_a_number_and_only_in_text(where, probes):
    found = filters(Guard(store_catalog("duckdb")).admit(f"select id from orders where {where}"))
    assert [f"status = {each.value} " in each.probe for each in found] == [True] * probes
