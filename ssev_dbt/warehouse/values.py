"""What makes two cells the same value, however a driver or a query spelled them."""

import json
import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from itertools import accumulate
from typing import Any

Number = int | float | Decimal
NAN = ("NaN",)  # equal to itself, and not to NULL

RELATIVE_NOISE = 1e-9
NOISE_AT_ZERO = 1e-11
# Under half a cent, and off the decimal grid so that no round difference sits on the edge.
MOST_NOISE = 0.0004321
CENTS_END = 2.0**46  # past this, a float can't hold a cent
# A quotient that an engine cut off has more digits and more decimal places than these.
WHOLE_DIGITS, WHOLE_PLACES = 14, 6
MOST_JSON_DEPTH = 100
_JSON_MARK = re.compile(r'"(?:[^"\\]|\\.)*"|([\[{])|([\]}])')


def close(a: Number, b: Number) -> bool:
    size = abs(float(Decimal(a)))  # a huge int would overflow
    if isinstance(a, float) or isinstance(b, float):
        gap = abs(float(Decimal(a)) - float(Decimal(b)))
        if size >= CENTS_END:
            return gap <= size * 1e-14 < math.inf
        most = max(MOST_NOISE, min(size * 1e-13, 10 * MOST_NOISE))
        return gap <= min(max(size * RELATIVE_NOISE, NOISE_AT_ZERO), most)
    # Exact numbers have no noise, but for where a division was cut off.
    if not (_may_be_cut(a) or _may_be_cut(b)):
        return a == b
    return abs(float(Decimal(a) - Decimal(b))) <= min(max(size * 1e-15, NOISE_AT_ZERO), MOST_NOISE)


def _may_be_cut(number: int | Decimal) -> bool:
    whole, _, places = f"{abs(Decimal(number)):f}".partition(".")
    places = places.rstrip("0")
    return len(places) > WHOLE_PLACES and len((whole + places).lstrip("0")) > WHOLE_DIGITS


def parsed_json(text: str) -> Any:
    """With every digit of its numbers. What Python can't hold, or is not JSON, stays text."""
    steps = (bool(opens) - bool(closes) for opens, closes in _JSON_MARK.findall(text))
    if max(accumulate(steps), default=0) > MOST_JSON_DEPTH:
        return text
    try:
        return json.loads(text, parse_float=_json_number)
    except ValueError:  # Snowflake writes a NULL in an array as `undefined`
        return text


def _json_number(digits: str) -> float | Decimal:
    return float(digits) if Decimal(repr(float(digits))) == Decimal(digits) else Decimal(digits)


def plain(value: Any, leaf: Callable[[Any], Hashable]) -> Hashable:
    """A hashable form of a cell. Finite numbers and moments in time are passed through `leaf`."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int | float | Decimal):
        if value != value:
            return NAN
        return ("infinite", value > 0) if abs(value) == math.inf else leaf(value)
    if isinstance(value, date):
        return leaf(value if isinstance(value, datetime) else datetime.combine(value, time()))
    if isinstance(value, list | tuple):
        return ("list", *(plain(item, leaf) for item in value))
    if isinstance(value, Mapping):
        fields = sorted(value.items(), key=lambda field: str(field[0]))
        return ("map", *((str(key), plain(item, leaf)) for key, item in fields))
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    return str(value)  # a UUID, a time of day, an interval


def common_forms(cells: Iterable[Any]) -> dict[Any, Hashable]:
    """For each number and moment in the cells, one form that all its spellings share.

    Numbers are grouped with their neighbours, not rounded: rounding would part two that lie a
    hair to either side of a boundary.
    """
    exact: set[Number] = set()
    floats: set[Number] = set()
    moments: set[datetime] = set()

    def note(value: Any) -> None:
        kind: set[Any] = floats if isinstance(value, float) else exact
        (moments if isinstance(value, datetime) else kind).add(value)

    for cell in cells:
        plain(cell, note)
    forms: dict[Any, Hashable] = {}
    anchor: Number | None = None
    group = 0
    for number in sorted(exact | floats):
        if anchor is None or not close(anchor, number):
            anchor, group = number, group + 1
        elif isinstance(anchor, float) and not isinstance(number, float):
            anchor = number  # so that a float can't join two different IDs
        forms[number] = group
    # Drivers give a zoned time in the session's zone, where the warehouse reads a bare one too.
    unclaimed = {moment for moment in moments if moment.tzinfo is None}
    for moment in moments:
        forms[moment] = moment
        if moment.tzinfo and (on_the_clock := moment.replace(tzinfo=None)) in unclaimed:
            unclaimed.remove(on_the_clock)
            forms[moment] = on_the_clock
    return forms
