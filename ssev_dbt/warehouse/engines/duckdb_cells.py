"""Reads the DuckDB values that its driver would change on their way to Python.

The driver makes 9999-12-31 of `infinity` and 360 days of a year, drops nanoseconds, and widens the
FLOAT 19.99 to 19.989999771118164. Such a time comes as DuckDB's own text instead.
"""

from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from typing import Any

import duckdb

from ssev_dbt.core.errors import QueryFailed
from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.engines.base import HELD_BYTES

_TIMES = frozenset(
    {"date", "interval", "time_ns", "timestamp", "timestamp with time zone"}
    | {"timestamp_s", "timestamp_ms", "timestamp_ns"}
)
_SIZES = {"varchar": "length(cast({} as varchar))", "blob": "octet_length({})"}
_CHANGED = r"infinity|year|month|\d{9} days|:\d\d\.\d{7}"


def exact_rows(cursor: Any, sql: str, types: list[Any]) -> Callable[[int], list[Row]]:
    """Run the query, and give a `fetchmany` that has every value as DuckDB holds it.

    The rows end just past what a session holds. DuckDB would otherwise copy thousands of them into
    its buffers, however large they are.
    """
    cells, texts, places, sizes = [], [], [], []
    for place, kind in enumerate(types):
        cell = f"#{place + 1}"
        if kind.id in _SIZES:
            sizes.append(f"coalesce({_SIZES[kind.id].format(cell)}, 0)")
        elif kind.id == "float":
            cell = f"cast(cast({cell} as varchar) as double)"
        elif (as_text := _times_as_text(kind)) != kind:
            changed = f"regexp_matches(cast({cell} as varchar), '{_CHANGED}')"
            texts.append(f"case when {changed} then cast({cell} as {as_text}) end")
            places.append(place)
            if kind.id == "interval":  # a very long one would overflow in the driver
                cell = f"case when not {changed} then {cell} end"
        cells.append(cell)
    selected = ", ".join(cells + texts)
    if sizes:
        size = f"list_sum([{', '.join(sizes)}])"
        total = f"sum({size}) over (rows unbounded preceding)"
        sql = (
            f"select {selected}, row_number() over (), {total} from (\n{sql}\n) "
            f"qualify {total} - {size} <= {HELD_BYTES} or row_number() over () <= 2"
        )
    elif not all(cell.startswith("#") for cell in cells + texts):
        sql = f"select {selected} from (\n{sql}\n)"
    cursor.execute(sql)

    def merged(row: Row) -> Row:
        values = list(row[: len(cells)])
        for place, text in zip(places, row[len(cells) :], strict=False):
            if text is not None:
                values[place] = text
            elif isinstance(moment := values[place], datetime) and moment.fold:
                # Within one zone, Python takes the two 02:30s of an autumn night for one.
                values[place] = moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()))
        return tuple(values)

    is_cut = False

    def fetch(count: int) -> list[Row]:
        nonlocal is_cut
        rows = cursor.fetchmany(count)
        if is_cut and not rows:
            raise QueryFailed("The result is too large to read whole.")
        is_cut = bool(sizes and rows and rows[-1][-1] > HELD_BYTES and rows[-1][-2] > 1)
        return [merged(row) for row in rows]

    return fetch


def _times_as_text(kind: Any) -> Any:
    """The type, with text in place of each time in it."""
    if kind.id in _TIMES:
        return duckdb.sqltype("varchar")
    if kind.id not in ("list", "array", "map", "struct"):
        return kind
    children = [child for child in kind.children if not isinstance(child[1], int)]
    inner = [(name, _times_as_text(child)) for name, child in children]
    if inner == children or not all(name for name, _ in inner):  # a bare row() has no type name
        return kind
    if kind.id == "struct":
        return duckdb.struct_type(dict(inner))
    return (duckdb.map_type if kind.id == "map" else duckdb.list_type)(*dict(inner).values())
