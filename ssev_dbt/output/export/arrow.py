"""Arrow tables, DataFrames and Parquet files.

A column's type is known only once all its values are: a Postgres numeric has no fixed scale, and a
SQLite column no fixed type. So each batch takes the types of its own values, and is widened later.
"""

import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import accumulate
from pathlib import Path
from types import NoneType
from typing import Any

import numpy
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ssev_dbt.output.export.text import cell_text
from ssev_dbt.warehouse.batches import Batch, BatchColumn, ValueType, unique_names

ROW_GROUP_BYTES = 4 * 2**20
_DECLARED: dict[ValueType, Any] = {
    "boolean": pa.bool_(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "decimal": pa.decimal128(38, 0),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}
_FLAT = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_NATIVE = {bool, int, float, Decimal, str, bytes, date, datetime, time, timedelta, list, dict}
_UNFIT = (pa.ArrowInvalid, pa.ArrowNotImplementedError, TypeError, ValueError, OverflowError)


def to_table(batches: Iterable[Batch]) -> Any:
    types = _Types()
    parts = [types.record_batch(batch) for batch in batches]
    schema = types.schema()
    return pa.Table.from_batches([_widened(part, schema) for part in parts], schema)


def to_data_frame(table: Any) -> Any:
    import pandas

    # By default an integer column with a NULL becomes floats, which spoils long ids.
    nullable = {pa.int64(): pandas.Int64Dtype(), pa.bool_(): pandas.BooleanDtype()}
    return table.to_pandas(types_mapper=nullable.get)


def write_parquet(batches: Iterable[Batch], path: Path) -> None:
    types = _Types()
    with tempfile.TemporaryFile(dir=path.parent) as spool:  # the system's folder may be memory
        schemas = []
        for part in map(types.record_batch, batches):
            schemas.append(part.schema)
            spool.write(part.serialize())
        spool.seek(0)
        schema = types.schema()
        parts = (pa.ipc.read_record_batch(pa.ipc.read_message(spool), own) for own in schemas)
        with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
            for group in _row_groups(_widened(part, schema) for part in parts):
                writer.write_table(pa.Table.from_batches(group, schema))


class _Types:
    """The types that hold every batch so far."""

    def __init__(self) -> None:
        self._columns: Sequence[BatchColumn] = ()
        self._types: list[Any] = []
        self._past_floats: set[int] = set()  # places with an integer that no float holds

    def record_batch(self, batch: Batch) -> Any:
        arrays = list(map(_array, batch.columns, batch.by_column()))
        own = [it.type for it in arrays]
        self._types = list(map(_common_type, self._types or own, own))
        self._columns = batch.columns
        for place, cells in enumerate(arrays):
            if (
                cells.type == pa.int64()
                and max(map(abs, pc.min_max(cells).as_py().values())) > 2**53
            ):
                self._past_floats.add(place)
        return pa.record_batch(arrays, unique_names(batch.columns))

    def schema(self) -> Any:
        types = list(map(_final_type, self._columns, self._types))
        for place in self._past_floats:
            if types[place] == pa.float64():
                types[place] = pa.string()
        return pa.schema(zip(unique_names(self._columns), types, strict=True))


def _array(column: BatchColumn, cells: Sequence[Any]) -> Any:
    """Values that no one Arrow type holds exactly, such as the date `infinity`, become text."""
    types = set(map(type, cells))
    has_nulls = NoneType in types
    types.discard(NoneType)
    if not types:
        return pa.nulls(len(cells))
    with suppress(*_UNFIT):
        if types == {str}:
            texts = _flat(cells, str, has_nulls)
            return _parsed(texts, column.type) if column.is_text else texts
        if types in ({int}, {float}, {bool}):
            with suppress(OverflowError):
                return _flat(cells, next(iter(types)), has_nulls)
        if types <= {int, Decimal}:
            texts = pa.array([None if it is None else f"{Decimal(it):f}" for it in cells])
            return _parsed(texts, "decimal")
        is_one_type = types == {int, float} or (len(types) == 1 and types <= _NATIVE)
        has_zone = bool(types & {datetime, time}) and any(it and it.tzinfo for it in cells)
        if is_one_type and column.type != "json" and not (has_zone and time in types):
            return pa.array(cells, _DECLARED["timestamptz"] if has_zone else None)
    return _texts(cells)


def _flat(cells: Sequence[Any], kind: type, has_nulls: bool) -> Any:
    """As `pa.array`, which would import pandas where that is installed, and so take 50 MB more."""
    valid = None
    if has_nulls:
        valid = _bits([cell is not None for cell in cells])
        cells = [kind() if cell is None else cell for cell in cells]
    if kind is str:
        data = "".join(cells).encode()
        sizes = map(len, cells if data.isascii() else map(str.encode, cells))
        buffers = [pa.py_buffer(array("i", accumulate(sizes, initial=0))), pa.py_buffer(data)]
    elif kind is bool:
        buffers = [_bits(cells)]
    else:
        buffers = [pa.py_buffer(array("q" if kind is int else "d", cells))]
    return pa.Array.from_buffers(_FLAT[kind], len(cells), [valid, *buffers])


def _bits(flags: Sequence[bool]) -> Any:
    return pa.py_buffer(numpy.packbits(numpy.array(flags, bool), bitorder="little"))


def _parsed(texts: Any, value_type: ValueType) -> Any:
    if value_type != "decimal":
        return texts.cast(_DECLARED[value_type])
    digits = pc.ascii_ltrim(texts, "-")
    fraction = pc.binary_length(pc.ascii_ltrim(digits, "0123456789"))  # with its point
    scale = max(pc.max(fraction).as_py() - 1, 0)
    whole = pc.max(pc.subtract(pc.binary_length(digits), fraction)).as_py()
    return texts.cast(
        (pa.decimal128 if whole + scale <= 38 else pa.decimal256)(whole + scale, scale)
    )


def _texts(cells: Iterable[Any]) -> Any:
    texts = (None if it is None else cell_text(it).encode(errors="replace") for it in cells)
    return pa.array(list(texts), pa.string())


def _common_type(a: Any, b: Any) -> Any:
    if a == b:
        return a
    # Arrow would take text for bytes, and leave an integer too few digits in a decimal.
    if {a, b} != {pa.string(), pa.binary()}:
        if pa.types.is_decimal(a) or pa.types.is_decimal(b):
            a, b = (pa.decimal128(19, 0) if it == pa.int64() else it for it in (a, b))
        with suppress(*_UNFIT):
            schemas = [pa.schema([("value", it)]) for it in (a, b)]
            return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return pa.string()


def _final_type(column: BatchColumn, found: Any) -> Any:
    if pa.types.is_null(found):
        return _DECLARED.get(column.type, pa.string())
    if "struct<>" in str(found):  # Parquet has no struct without fields
        return pa.string()
    # The same from one day's file to the next, whatever the largest value is.
    return pa.decimal128(38, found.scale) if pa.types.is_decimal128(found) else found


def _widened(part: Any, schema: Any) -> Any:
    def widened(cells: Any, wanted: Any) -> Any:
        if cells.type == wanted:
            return cells
        if wanted == pa.string():
            return _texts(cells.to_pylist())
        if pa.types.is_nested(wanted):
            return pa.array(cells.to_pylist(), wanted)
        return cells.cast(wanted, safe=not pa.types.is_floating(wanted))

    return pa.record_batch(list(map(widened, part.columns, schema.types)), schema=schema)


def _row_groups(parts: Iterable[Any]) -> Iterator[list[Any]]:
    group, size = [], 0
    for part in parts:
        group.append(part)
        size += part.nbytes
        if size > ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
