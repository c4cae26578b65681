import pytest

from ssev_dbt.checks import registry
from ssev_dbt.checks.base import Check, PossibleFinding
from ssev_dbt.core.findings import Finding
from tests.support.store import Store, store_catalog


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


def corrected(store, sql, correction):
    possible = PossibleFinding(Finding("mine", "Wrong."), correction=lambda: correction)
    return store.checker.run(*store.run(sql), checks=[Check("mine", lambda _: iter([possible]))])


@pytest.mark.parametrize(
    ("selected", "figures"),
    [
        ("id from customers", "It gives 3 rows as written, and 2 when corrected."),
        ("count(*) as n from customers", "n is 3 as written, and 2 when corrected."),
        ("max(email) as e from customers", None),
        ("min(name) as e from customers", "It gives 1 row either way, but not the same."),
        # Personal, so its numbers are masked.
        ("sum(length(email)) as n from customers", "It gives 1 row either way, but not the same."),
    ],
)
def test_a_correction_is_reported_only_if_it_changes_the_result(store, selected, figures):
    correction = f"select {selected} where id > 1"
    run = corrected(store, f"select {selected}", correction)
    expected = [("Wrong.", figures, correction)] if figures else []
    assert [(f.message, f.figures, f.corrected_sql) for f in run.findings] == expected
    assert run.ran == ("mine",)


@pytest.mark.parametrize("correction", ["drop table orders", "select status::int from orders"])
def test_a_correction_that_does_not_run_proves_nothing(store, correction):
    run = corrected(store, "select id from orders", correction)
    assert (run.findings, run.ran) == ((), ())
    assert [gap.reason for gap in run.not_checked] == ["rejected"]
    assert "completed" not in repr(run.not_checked)


def test_a_finding_has_its_place_in_the_text_as_written(store):
    sql = """-- January
select count(*) from {{
    ref('orders')
}} as o
join {{ ref('customers') }} as c on c.id = o.customer_id and c.city = 'Zurich'
where o.ordered_at <= '2024-01-31'"""
    query, result = store.run(sql)
    lines = query.text.splitlines()
    starts = {
        finding.kind: lines[finding.position.line - 1][finding.position.column - 1 :]
        for finding in store.checker.run(query, result).findings
    }
    assert starts["missing_value"] == "'Zurich'"
    (finding,) = store.check(sql.replace("Zurich", "Zürich"))
    assert lines[finding.position.line - 1] == lines[-1]


def test_every_check_either_ran_or_has_a_reason(store):
    sql = "select sum(o.amount) from orders o join shipments s on s.order_id = o.id"
    run = store.checker.run(*store.run(sql))
    needing = [check.kind for check in registry.CHECKS if check.needs_question]
    assert [(gap.kind, gap.reason) for gap in run.not_checked] == [
        (kind, "no_question") for kind in needing
    ]
    assert {*run.ran, *needing} == {check.kind for check in registry.CHECKS}

    offline = Store(None, store_catalog("duckdb"))
    run = offline.checker.run(*offline.run(sql), "Revenue")
    assert {gap.reason for gap in run.not_checked} == {"no_warehouse"}
    assert "fan_out" not in run.ran and "wrong_join" in run.ran


def test_an_accepted_finding_is_not_probed(store):
    query, result = store.run("select id from orders where ordered_at <= '2024-01-31'")
    run = store.checker.run(query, result, accepted=["last_day:orders.ordered_at"])
    assert (run.findings, store.session.queries) == ((), 1)


FANNED = "select o.status, o.amount, i.id from orders o join order_items i on i.order_id = o.id"


@pytest.mark.parametrize(
    ("sql", "where"),
    [
        (f"with r as ({FANNED} union select 'x', 0, 0) select sum(amount) from r", "r"),
        (f"with r as ({FANNED} except select 'x', 0, 0) select sum(amount) from r", "r"),
        (f"with r as ({FANNED} union all by name select 0 as id) select sum(amount) from r", "r"),
        (
            f"with recursive r as ({FANNED} union all select * from r where id < 0) "
            "select sum(amount) from r",
            "r",
        ),
        (f"select * from ({FANNED}) pivot (sum(amount) for status in ('completed'))", "PIVOT"),
    ],
)
def test_a_sum_that_is_not_traced_to_its_join_is_not_called_clean(store, sql, where):
    assert store.found(sql) == [f"unchecked:fan out in {where}"]
