from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssev_dbt.core.result import Result
from ssev_dbt.output.cells import shown_cells
from ssev_dbt.output.charts.choice import chart_for, time_ticks
from ssev_dbt.output.charts.text import bar_chart, bars, line_chart

MONTHS = [date(2026, month, 1) for month in (1, 2, 3, 4)]


def chart(columns, *cells, total=None):
    rows = tuple(zip(*cells, strict=True))
    return chart_for(Result(tuple(columns.split()), rows, total or len(rows)))


@pytest.mark.parametrize(
    ("columns", "cells", "expected"),
    [
        ("month revenue", (MONTHS, [3, 1, 4, 2]), ("line", "revenue")),
        ("month revenue", (MONTHS, [1, 2, 3, 4]), ("line", "revenue")),
        ("month revenue", (["2026-03", "2026-01", "2026-02"], [9, 5, 1]), ("bar", "revenue")),
        ("quarter n", (["2026-Q1", "2026-Q2", "2026-Q3"], [1, 3, 2]), ("line", "n")),
        ("year month n", ([2025, 2025, 2026], [11, 12, 1], [1, 3, 2]), ("line", "n")),
        ("month country n", (MONTHS * 2, "aaaabbbb", [1, 3] * 4), ("line", "n")),
        ("customer_id revenue orders", ([7, 3, 5], [9, 5, 1], [1, 3, 2]), ("bar", "revenue")),
        ("name joined total", ("abcd", MONTHS, [3, 1, 4, 2]), ("bar", "total")),
        ("rating reviews", ([1, 2, 3], [5, 9, 2]), ("bar", "reviews")),
        ("price units", ([1.5, 2.5, 1.5], [5, 9, 2]), ("scatter", "units")),
        ("name customer_id", ("abc", [1, 2, 3]), None),
        ("name year", ("abc", [2024, 2025, 2026]), None),
        ("name revenue", ("a", [1]), None),
        ("name revenue", ("aab", [1, 2, 3]), None),
    ],
)
def test_the_shape_chooses_the_chart(columns, cells, expected):
    found = chart(columns, *cells)
    assert (found and (found.kind, found.y_title)) == expected


def test_a_chart_says_what_it_leaves_out():
    names = [f"n{number}" for number in range(30)]
    assert chart("name n", names, range(30, 0, -1), total=20_000).note.startswith("The first 25")
    assert chart("name n", names, [1, 2] * 15).note == "The largest 25 of 30 rows."
    assert chart("month n", MONTHS, [3, 1, 4, 2], total=20_000) is None
    assert chart("month n", MONTHS, [1, 2, 3, 4], total=20_000) is None


def test_negative_bars_run_left_of_zero():
    assert bars([-1, 2, None], "#") == ["#" * 8, " " * 8 + "#" * 16, " " * 8]


def test_a_long_run_of_days_is_marked_by_month():
    days = [datetime(2026, 1, 1) + timedelta(number) for number in range(300)]
    assert {tick.day for tick in time_ticks(days, 6)} == {1}


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("revenue", [Decimal("1234567.50"), -2000], ["1,234,567.50", "-2,000.00"]),
        ("orders", [2024, None], ["2,024", "NULL"]),
        ("TOTAL_PAID", [12345], ["12,345"]),
        ("revenue_last_year", [2000], ["2,000"]),
        ("order_year", [2024.0], ["2024"]),
        ("customerId", [1234567], ["1234567"]),
        ("CUSTOMERID", [1234567], ["1234567"]),
        ("zip_code", [90210], ["90210"]),
        ("n", [10**20 + 1], ["100,000,000,000,000,000,001"]),
    ],
)
def test_amounts_are_grouped_and_labels_are_not(name, cells, expected):
    assert shown_cells(name, cells) == expected


@given(
    st.lists(
        st.tuples(
            st.none() | st.dates() | st.datetimes(),
            st.none() | st.floats() | st.integers() | st.decimals(allow_nan=False),
        ),
        max_size=6,
    )
)
def test_any_values_are_drawn_within_the_width(rows):
    found = chart_for(Result(("day", "amount"), tuple(rows), len(rows)))
    if found and found.kind == "line":
        assert max(map(len, line_chart(found, 60, False).plain.splitlines())) <= 60
    elif found:
        assert len(bar_chart(found).plain.splitlines()) == len(found.points) + 1
