"""Compares two results that fit in memory, however a driver or a query typed their values."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from typing import Any

from ssev_dbt.core.result import Result

Keys = tuple[int, ...] | None  # the positions of a query's sort keys; None where not known
Cells = tuple[Hashable, ...]
# Columns that hold the same values can be paired in very many ways. Past this we say "different".
MAX_PAIRING_STEPS = 5000

Number = int | float | Decimal
NAN = ("NaN",)  # equal to itself, and not to NULL

RELATIVE_NOISE = 1e-9
NOISE_AT_ZERO = 1e-11
# Under half a cent, and not a round number, so that no real difference equals it.
MAX_NOISE = 0.0004321
MAX_FLOAT_WITH_CENTS = 2.0**46  # past this, a float can't hold a cent
# A decimal with more digits and more places than these may be a truncated quotient, such as 1/3.
MAX_EXACT_DIGITS, MAX_EXACT_PLACES = 14, 6


def same_rows(
    a: Result, b: Result, ordered: bool = False, a_keys: Keys = None, b_keys: Keys = None
) -> bool:
    """Whether some order of b's columns gives a's rows. Column names don't count.

    With `ordered`, rows must come in the same order too, but for those that tie on the sort keys.
    """
    if len(a.columns) != len(b.columns) or len(a.rows) != len(b.rows):
        return False
    if a.rows == b.rows:
        return True
    left, right = comparable_columns(a, b)
    if not ordered:
        return _can_pair(left, right)
    # Rows may move only among ties, so each sort key must read the same from top to bottom.
    if not a_keys and not b_keys:
        return Counter(left) == Counter(right)
    return any(
        _can_pair(first, second, keys)
        for first, second, keys in ((left, right, a_keys), (right, left, b_keys))
        if keys
    )


def comparable_columns(a: Result, b: Result) -> tuple[list[Cells], list[Cells]]:
    """The columns of each result, with cells that are equal where their values are the same."""
    form = canonical_values(chain.from_iterable(chain(a.rows, b.rows))).__getitem__
    left, right = (
        [
            tuple(hashable(cell, form) for cell in column)
            for column in zip(*result.rows, strict=True)
        ]
        for result in (a, b)
    )
    return left, right


def _can_pair(left: list[Cells], right: list[Cells], keys: Sequence[int] = ()) -> bool:
    """Search for a column order under which both hold the same rows. `keys` keep row order."""
    spare = Counter(right)  # identical columns are one choice
    by_values: dict[Hashable, list[Cells]] = {}
    for column in spare:
        by_values.setdefault(_values(column), []).append(column)
    choices = [
        (column, [column] if position in keys else by_values.get(_values(column), []))
        for position, column in enumerate(left)
    ]
    choices.sort(key=lambda choice: len(choice[1]))  # columns with few partners first

    def extend(depth: int, ours: list[int], theirs: list[int]) -> Iterator[tuple[list[int], ...]]:
        """Pair one more column. A row's label stands for its values in those paired so far."""
        column, partners = choices[depth]
        labels: dict[Hashable, int] = {}
        ours = [labels.setdefault(pair, len(labels)) for pair in zip(ours, column, strict=True)]
        wanted = sorted(ours)
        for partner in partners:
            if spare[partner]:
                tried = [labels.get(pair, -1) for pair in zip(theirs, partner, strict=True)]
                if sorted(tried) == wanted:
                    spare[partner] -= 1
                    yield ours, tried
                    spare[partner] += 1

    blank = [0] * len(left[0])
    path = [extend(0, blank, blank)]  # a stack, as a wide result would overflow recursion
    for _ in range(len(left) + MAX_PAIRING_STEPS):
        if paired := next(path[-1], None):
            if len(path) == len(left):
                return True
            path.append(extend(len(path), *paired))
        else:
            path.pop()
            if not path:
                break
    return False


def _values(column: Cells) -> Hashable:
    return frozenset(Counter(column).items())


def _is_close(a: Number, b: Number) -> bool:
    size = abs(float(Decimal(a)))  # a huge int would overflow
    if isinstance(a, float) or isinstance(b, float):
        gap = abs(float(Decimal(a)) - float(Decimal(b)))
        if size >= MAX_FLOAT_WITH_CENTS:
            return gap <= size * 1e-14 < math.inf
        most = max(MAX_NOISE, min(size * 1e-13, 10 * MAX_NOISE))
        return gap <= min(max(size * RELATIVE_NOISE, NOISE_AT_ZERO), most)
    # Integers and decimals must be equal, unless the engine truncated a division.
    if not (_may_be_truncated(a) or _may_be_truncated(b)):
        return a == b
    return abs(float(Decimal(a) - Decimal(b))) <= min(max(size * 1e-15, NOISE_AT_ZERO), MAX_NOISE)


def _may_be_truncated(number: int | Decimal) -> bool:
    whole, _, places = f"{abs(Decimal(number)):f}".partition(".")
    places = places.rstrip("0")
    return len(places) > MAX_EXACT_PLACES and len((whole + places).lstrip("0")) > MAX_EXACT_DIGITS


def hashable(value: Any, leaf: Callable[[Any], Hashable]) -> Hashable:
    """A hashable form of a cell. Finite numbers and timestamps are passed through `leaf`."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int | float | Decimal):
        if value != value:
            return NAN
        return ("infinite", value > 0) if abs(value) == math.inf else leaf(value)
    if isinstance(value, date):
        return leaf(value if isinstance(value, datetime) else datetime.combine(value, time()))
    if isinstance(value, list | tuple):
        return ("list", *(hashable(item, leaf) for item in value))
    if isinstance(value, Mapping):
        fields = sorted(value.items(), key=lambda field: str(field[0]))
        return ("map", *((str(key), hashable(item, leaf)) for key, item in fields))
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    return str(value)  # a UUID, a time of day, an interval


def canonical_values(cells: Iterable[Any]) -> dict[Any, Hashable]:
    """Maps each number and timestamp in the cells to a key that all its equals share.

    Numbers are grouped with their neighbours, not rounded: rounding would separate two that lie
    just on either side of a rounding boundary.
    """
    exact: set[Number] = set()
    floats: set[Number] = set()
    moments: set[datetime] = set()

    def note(value: Any) -> None:
        kind: set[Any] = floats if isinstance(value, float) else exact
        (moments if isinstance(value, datetime) else kind).add(value)

    for cell in cells:
        hashable(cell, note)
    forms: dict[Any, Hashable] = {}
    anchor: Number | None = None
    group = 0
    for number in sorted(exact | floats):
        if anchor is None or not _is_close(anchor, number):
            anchor, group = number, group + 1
        elif isinstance(anchor, float) and not isinstance(number, float):
            anchor = number  # so that a float can't join two different IDs
        forms[number] = group
    # A timestamp with a zone equals the one without that shows the same time on the clock.
    naive = {moment for moment in moments if moment.tzinfo is None}
    for moment in moments:
        forms[moment] = moment
        if moment.tzinfo and (local := moment.replace(tzinfo=None)) in naive:
            naive.remove(local)
            forms[moment] = local
    return forms
