"""A column's type is settled across batches, with no value changed."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssev_dbt.output.export.arrow import to_data_frame, to_table, write_parquet
from ssev_dbt.warehouse.batches import Batch, BatchColumn


def batches(cells, *declared):
    return [Batch([BatchColumn("v", *declared)], [(cell,)]) for cell in cells]


def written(tmp_path, cells, *declared):
    write_parquet(batches(cells, *declared), tmp_path / "a.parquet")
    return pq.read_table(tmp_path / "a.parquet")["v"].to_pylist()


@pytest.mark.parametrize(
    "cells",
    [
        [None, 1, 2**70],
        [Decimal("1.5"), Decimal("-0.000000000000000000012"), Decimal("1E+30"), 7],
        [1, 2.5, None],
        [[], [None], [1, 2]],
        [{"a": None}, {"a": "x"}],
        [b"\xff", None],
        [timedelta(hours=-1), None],
        [time(1, 2), None],
        [datetime(2026, 1, 1, tzinfo=timezone(timedelta(hours=2)))],
    ],
)
def test_values_come_back_equal(tmp_path, cells):
    assert written(tmp_path, cells) == cells


@pytest.mark.parametrize(
    ("cells", "declared", "expected"),
    [
        ([1, "one"], (), ["1", "one"]),
        (["a", b"\xff"], (), ["a", "\\xff"]),
        ([date(2026, 1, 2), "infinity"], (), ["2026-01-02", "infinity"]),
        (["2026-01-02", "infinity"], ("date", True), ["2026-01-02", "infinity"]),
        (["1.5", "NaN"], ("decimal", True), ["1.5", "NaN"]),
        ([".5", "-10.25", "3"], ("decimal", True), [Decimal("0.5"), Decimal("-10.25"), 3]),
        ([{"a": 1}, [2]], ("json",), ['{"a":1}', "[2]"]),
        ([UUID(int=0)], (), [str(UUID(int=0))]),
        ([{}], (), ["{}"]),
        ([2**60 + 1, 0.5], (), [str(2**60 + 1), "0.5"]),
    ],
)
def test_what_no_type_holds_is_text(tmp_path, cells, declared, expected):
    assert written(tmp_path, cells, *declared) == expected


@given(
    st.sampled_from(
        [st.text(), st.booleans(), st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False)]
    ).flatmap(lambda cells: st.lists(cells | st.none(), max_size=20))
)
def test_plain_columns_match_arrows_own(cells):
    table = to_table([Batch([BatchColumn("v")], [(cell,) for cell in cells])])
    table.validate(full=True)
    assert table["v"].to_pylist() == pa.array(cells).to_pylist()


def test_a_data_frame_keeps_long_ids_and_repeated_names():
    rows = [(2**53 + 1, 1), (None, 2)]
    frame = to_data_frame(to_table([Batch([BatchColumn("id")] * 2, rows)]))
    assert list(frame.columns) == ["id", "id_2"] and frame["id"][0] == 2**53 + 1
