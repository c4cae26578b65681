"""The data diff on each engine, through its real dbt adapter."""

from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.errors import OverBudget
from ssev_dbt.core.settings import Settings
from ssev_dbt.output.review_report import diff_sections
from ssev_dbt.review.data_diff import Side, data_diff
from ssev_dbt.warehouse.session import Session
from tests.support.engines import ENGINES, fresh_target
from tests.warehouse.helpers import guard_for, load, warehouse_for

ROWS = 60
FLOATS = {"bigquery": "float64", **dict.fromkeys(("postgres", "redshift"), "double precision")}
only_duckdb = pytest.mark.parametrize("diff", ["duckdb"], indirect=True)


@pytest.fixture(scope="module", params=ENGINES)
def diff(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    target = fresh_target(request.param, request, folder)
    text = "string" if request.param == "bigquery" else "varchar"
    floating = FLOATS.get(request.param, "double")
    tiers = ("'gold'", "'silver'", "null")
    values = ", ".join(f"({n}, {n * 10}, {n / 7!r}, {tiers[n % 3]})" for n in range(ROWS))
    load(
        target,
        f"create table {{schema}}.orders (id int, amount int, ratio {floating}, tier {text})",
        f"insert into {{schema}}.orders values {values}",
    )
    warehouse, guard = warehouse_for(target, folder, query_timeout=10), guard_for(target, "orders")
    privacy = Privacy(guard.catalog, Settings(), Cache(None))

    def compare(new, old=None, key=("id",), left_out=False):
        with warehouse.session() as session:
            queries = [guard.admit(sql) for sql in (old or orders(), new)]
            sides = [Side(query, privacy, session.describe(query)) for query in queries]
            found, gaps = data_diff(*sides, [key], session)
        assert bool(gaps) == left_out, gaps
        return found

    compare.engine = request.param
    yield compare
    warehouse.close()


def orders(rest="", **changed):
    columns = {name: name for name in ("id", "amount", "ratio", "tier")} | changed
    listed = ", ".join(f"{sql} as {name}" for name, sql in columns.items() if sql)
    return f"select {listed} from orders as o {rest}"


def counts(found):
    return found.rows_added, found.rows_removed, found.rows_changed


def lower(mapping):
    return {name.lower(): value for name, value in mapping.items()}


@pytest.mark.parametrize("key", [("id",), ()])
def test_a_refactor_with_float_noise_changes_nothing(diff, key):
    new = "select tier, o.ratio * 0.1 * 10 as ratio, amount, id from orders as o -- the same"
    found = diff(new, key=key)
    assert (found.changed, found.rows_before, found.rows_after, found.totals) == (False, 60, 60, {})


@pytest.mark.parametrize("key", [("id",), ()])
def test_one_changed_value_is_found_with_its_row(diff, key):
    found = diff(orders(amount="case when id = 7 then 71 else o.amount end"), key=key)
    assert lower(found.totals) == {"amount": (17700, 17701)}
    if not key and diff.engine == "sqlite":  # with no hash, the columns that stayed are not known
        assert counts(found) == (1, 1, 0)
        return
    assert (counts(found), lower(found.columns_changed)) == ((0, 0, 1), {"amount": 1})
    [example] = found.examples
    assert (lower(example.before)["amount"], lower(example.after)["amount"]) == (70, 71)


@pytest.mark.parametrize("key", [("id",), ()])
def test_values_that_only_swap_rows_are_a_change(diff, key):
    found = diff(orders(amount="case id when 1 then 20 when 2 then 10 else o.amount end"), key=key)
    assert found.changed and not found.totals
    assert counts(found) in ((0, 0, 2), (2, 2, 0))


def test_a_small_change_in_a_float_is_no_noise(diff):
    assert diff(orders(ratio="case when id = 9 then o.ratio + 1e-8 else o.ratio end")).changed


def test_lost_and_repeated_rows(diff):
    found = diff(f"{orders('where id > 4')} union all {orders('where id > 57')}")
    assert (found.rows_after, counts(found)) == (57, (2, 5, 0))
    assert {(row.before is None, row.after is None) for row in found.examples} == {
        (True, False),
        (False, True),
    }


def test_categories_and_null_shares(diff):
    found = diff(orders(tier="coalesce(o.tier, 'gold')"))
    assert lower(found.categories) == {"tier": {"gold": (20, 40)}}
    assert lower(found.null_shares) == {"tier": (1 / 3, 0)}


def test_columns_added_and_removed(diff):
    found = diff(orders(tier=None, doubled="o.amount * 2"))
    names = [name.lower() for name in (*found.columns_added, *found.columns_removed)]
    assert (found.changed, names, counts(found)) == (True, ["doubled", "tier"], (0, 0, 0))


def test_the_time_of_the_run_is_no_change(diff):
    assert not diff(orders("where 1 = 1", day="current_date"), orders(day="current_date")).changed


def test_a_result_that_became_empty(diff):
    found = diff(orders("where id < 0"))
    assert (found.changed, counts(found)) == (True, (0, 60, 0))


@only_duckdb
def test_a_retyped_column_with_the_same_values(diff):
    found = diff(orders(amount="cast(o.amount as decimal(9, 2))", id="cast(o.id as varchar)"))
    assert found.columns_retyped == {
        "id": ("INTEGER", "VARCHAR"),
        "amount": ("INTEGER", "DECIMAL(9,2)"),
    }
    assert (found.changed, counts(found)) == (True, (0, 0, 0))


@only_duckdb
def test_a_column_that_each_run_makes_anew_is_named_and_hides_no_change(diff):
    old = orders(token="uuid()", at_="now()")
    same = diff(f"{old} where true", old)
    assert (same.changed, same.columns_unstable) == (False, ("token",))
    assert diff(orders(token="uuid()", at_="now()", amount="1"), old).rows_changed == 60
    assert diff(orders(amount="cast(random() * 1e6 as int)")).changed


@only_duckdb
def test_what_the_budget_leaves_out_is_said(diff, monkeypatch):
    original = Session._all_rows

    def only_the_first_pass(session, sql):
        if not sql.startswith("select side, count(*)"):
            raise OverBudget("The query would scan too much.")
        return original(session, sql)

    monkeypatch.setattr(Session, "_all_rows", only_the_first_pass)
    found = diff(orders(amount="o.amount * 2"), left_out=True)
    assert (found.changed, counts(found)) == (True, (None, None, None))
    assert found.totals == {"amount": (17700, 35400)}


@only_duckdb
@pytest.mark.parametrize("key", [("id",), ()])
def test_matching_a_part_at_a_time_counts_the_same(diff, key, monkeypatch):
    new = f"{orders('where id > 4', amount='o.amount + id % 2')} union all {orders('where id = 8')}"
    at_once = diff(new, key=key)
    monkeypatch.setattr("ssev_dbt.warehouse.diff.ROWS_A_PASS", 20)
    assert counts(diff(new, key=key)) == counts(at_once) == ((1, 5, 28) if key else (29, 33, 0))


_ROWS = st.lists(st.tuples(*[st.sampled_from(["1", "2", "null"])] * 2), min_size=1, max_size=5)


@only_duckdb
@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(old=_ROWS, new=_ROWS, key=st.sampled_from([(), ("a",)]))
def test_counts_agree_with_the_difference_of_two_multisets(diff, old, new, key):
    def sql(rows):
        return " union all ".join(f"select {a}::int as a, {b}::int as b" for a, b in rows)

    found, before, after = diff(sql(new), sql(old), key), Counter(old), Counter(new)
    assert found.changed == (before != after)
    assert found.rows_added + found.rows_changed == (after - before).total()
    assert found.rows_removed + found.rows_changed == (before - after).total()


@only_duckdb
def test_a_ratio_is_reported_by_its_average_and_floats_are_rounded(diff):
    found = diff(orders(ratio="ratio * 2", amount="amount / 7.0"))
    assert found.averages == {"ratio": pytest.approx((29.5 / 7, 59 / 7))}
    assert {label: lines for label, lines, _ in diff_sections(found)}["Totals"] == [
        "amount 17,700 -> 2,528.571429 (-85.7%)",
        "average ratio 4.214286 -> 8.428571 (+100.0%)",
    ]
