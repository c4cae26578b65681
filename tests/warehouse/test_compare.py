import math
import uuid
from collections import Counter
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssev_dbt.core.result import Result
from ssev_dbt.warehouse.compare import same_rows
from ssev_dbt.warehouse.fingerprint import fingerprint_rows, matching_plans

TOKYO, UTC = timezone(timedelta(hours=9)), timezone.utc
NAN, ID = float("nan"), uuid.UUID(int=7)


def result(*rows):
    return Result(("same_name",) * len(rows[0]), tuple(map(tuple, rows)), len(rows))


def same_fingerprints(a, b):
    takes = (
        lambda plan: fingerprint_rows(a.rows, plan),
        lambda plan: fingerprint_rows(b.rows, plan),
    )
    held = (Result(it.columns, it.rows[:1], it.row_count) for it in (a, b))
    return any(matching_plans(*held, *takes))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (Decimal("0.30"), 0.1 + 0.2),
        (3, Decimal("3.000")),
        (True, 1),
        (NAN, Decimal("NaN")),
        (math.inf, Decimal("Infinity")),
        (0.1 + 0.2 - 0.3, 0),
        (-0.0, 0),
        (0.12345649999999999, 0.12345650000000001),  # either side of a rounding boundary
        (1234567890.1200004, Decimal("1234567890.12")),
        (Decimal("3.3333333333333333"), Decimal("3.33333333333333333333")),
        (1.0000000000000002e20, 1e20),
        (date(2024, 3, 1), datetime(2024, 3, 1)),
        (date(2024, 3, 1), datetime(2024, 3, 1, tzinfo=TOKYO)),
        (datetime(2024, 3, 1, 9, tzinfo=TOKYO), datetime(2024, 3, 1, tzinfo=UTC)),
        ({"a": [1, 0.1 + 0.2], "b": NAN}, {"b": NAN, "a": (1.0, Decimal("0.3"))}),
        (memoryview(b"x"), b"x"),
        (ID, str(ID)),
    ],
)
def test_spellings_of_one_value(a, b):
    assert same_rows(result([a]), result([b]))
    assert same_rows(result([b]), result([a]))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (NAN, None),
        (None, 0),
        (None, ""),
        ("x", "X"),
        ("1", 1),
        (math.inf, -math.inf),
        (9007199254740992, 9007199254740993),
        (10**400, 10**400 + 1),
        (Decimal("1234567.891"), Decimal("1234567.892")),
        (1e-7, 2e-7),
        (0.33, 1 / 3),
        (date(2024, 3, 1), datetime(2024, 3, 1, 0, 0, 1)),
        (datetime(2024, 3, 1, tzinfo=TOKYO), datetime(2024, 3, 1, tzinfo=UTC)),
        ([1, 2], [2, 1]),
        ({"a": 1}, {"b": 1}),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_different_values(a, b):
    assert not same_rows(result([a]), result([b]))


def test_a_float_nearby_does_not_join_two_ids():
    near = float(2**60)
    assert not same_rows(result([2**60 + 1, near]), result([2**60 + 2, near]))


@pytest.mark.parametrize("same", [same_rows, same_fingerprints])
def test_rows_stay_rows_and_duplicates_count(same):
    assert not same(result([1, "a"], [2, "b"]), result([1, "b"], [2, "a"]))
    assert not same(result([1, 2], [3, 4]), result([1, 2], [4, 3]))
    assert not same(result([1], [1], [2]), result([1], [2], [2]))
    assert same(result([1, 2, "a"], [2, 1, "b"]), result([2, 1, "a"], [1, 2, "b"]))


def test_order_counts_only_when_asked_and_never_among_ties():
    a = result(["x", 9], ["y", 9], ["z", 1])
    tie, upside_down = result([9, "y"], [9, "x"], [1, "z"]), result(*reversed(a.rows))
    assert same_rows(a, upside_down)
    assert not same_rows(a, upside_down, True, (1,), (1,))
    assert same_rows(a, tie, True, (1,), (0,))
    assert same_rows(a, tie, True, None, (0,))
    assert not same_rows(a, tie, True)


def test_wide_and_symmetric_results_finish():
    assert same_rows(result(range(3000)), result(list(reversed(range(3000)))))
    ring = [[int(n in (row, (row + 1) % 20)) for n in range(20)] for row in range(20)]
    two_rings = [[int(n in (row, (row + 2) % 20)) for n in range(20)] for row in range(20)]
    assert not same_rows(result(*ring), result(*two_rings))
    assert not same_fingerprints(result(*ring), result(*two_rings))


def tables(cells, width, height):
    return st.lists(st.tuples(*[cells] * width), min_size=height, max_size=height)


@given(st.data(), st.integers(1, 3), st.integers(1, 4))
def test_both_ways_agree_with_trying_every_column_order(data, width, height):
    a, b = (data.draw(tables(st.sampled_from([0, 1, None]), width, height)) for _ in "ab")
    expected = any(
        Counter(a) == Counter(tuple(row[n] for n in order) for row in b)
        for order in permutations(range(width))
    )
    assert same_rows(result(*a), result(*b)) is expected
    assert same_fingerprints(result(*a), result(*b)) is expected


CELLS = st.one_of(
    st.none(),
    st.text(max_size=2),
    st.integers(-(10**9), 10**9),
    st.floats(-1e9, 1e9),
    st.decimals(-(10**9), 10**9, places=2),
    st.dates(),
)


@given(st.data(), st.integers(1, 3), st.integers(1, 6))
def test_shuffling_and_float_noise_change_nothing(data, width, height):
    def noisy(cell):
        is_number = isinstance(cell, int | float | Decimal)
        return math.nextafter(float(cell), math.inf) if is_number else cell

    rows, order = data.draw(tables(CELLS, width, height)), data.draw(st.permutations(range(width)))
    other = [[noisy(row[n]) for n in order] for row in data.draw(st.permutations(rows))]
    assert same_rows(result(*rows), result(*other))
    assert same_fingerprints(result(*rows), result(*other))


@given(st.lists(st.integers(-(10**15), 10**15), min_size=1, max_size=5), st.booleans())
def test_a_cent_always_shows(cents, as_float):
    def totals(values):
        return result(*([n / 100 if as_float else Decimal(n) / 100] for n in values))

    assert not same_rows(totals(cents), totals([cents[0] + 1, *cents[1:]]))
    small = [n // 1000 for n in cents] if as_float else cents  # see TIDY_FLOATS_END
    assert not same_fingerprints(totals(small), totals([small[0] + 1, *small[1:]]))
