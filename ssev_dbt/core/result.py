"""What a query returned, and each cell's text and size whatever type the driver gave it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

Row = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Result:
    columns: tuple[str, ...]
    rows: tuple[Row, ...]  # in the warehouse's order; only the first ones of a large result
    row_count: int  # of the whole result

    @property
    def complete(self) -> bool:
        return len(self.rows) == self.row_count


_MOST_PLAIN_DIGITS = 40
_OBJECT_BYTES = 16


def is_finite(number: int | float | Decimal) -> bool:
    """Unlike `math.isfinite`, true of a number that is too large for a float."""
    return isinstance(number, int) or Decimal(number).is_finite()


def value_text(value: Any, most: int | None = None) -> str:
    """The value as SQL clients show it, cut to `most` characters."""
    text = value if isinstance(value, str) else _literal(value)
    return text if most is None or len(text) <= most else f"{text[: most - 3]}..."


def size_of(value: Any) -> int:
    """Roughly the bytes that a cell or a row holds."""
    if isinstance(value, (tuple, list)):  # a union would be built anew for each cell
        return _OBJECT_BYTES + sum(map(size_of, value))
    if isinstance(value, (str, bytes, bytearray, memoryview)):
        return _OBJECT_BYTES + len(value)
    return size_of(list(value.items())) if isinstance(value, dict) else _OBJECT_BYTES


def _literal(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, float | Decimal):
        return _number(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return f"\\x{value.hex()}"
    if isinstance(value, timedelta) and value.days < 0:
        return f"-{-value}".replace(", ", ", -")  # Python writes -1 hour as "-1 day, 23:00:00"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, Mapping):
        fields = (f"{_literal(key)}: {_literal(item)}" for key, item in value.items())
        return f"{{{', '.join(fields)}}}"
    return str(value)


def _number(value: float | Decimal) -> str:
    if not is_finite(value):
        return str(Decimal(value))
    if isinstance(value, float):
        return str(value + 0.0)  # -0.0 is 0.0
    # Cutting a long run of digits short would hide how large or small the number is.
    return f"{value:f}" if abs(value.adjusted()) <= _MOST_PLAIN_DIGITS else f"{value.normalize():e}"
