"""Compares two results that are held whole."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain

from ssev_dbt.core.result import Result
from ssev_dbt.warehouse.values import common_forms, plain

Keys = tuple[int, ...] | None  # the positions of a query's sort keys; None where not known
Cells = tuple[Hashable, ...]
# Columns that hold the same values can be paired in very many ways. Past this we say "different".
MAX_PAIRING_STEPS = 5000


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
    """Each result by columns, in forms that are equal where the values are the same."""
    form = common_forms(chain.from_iterable(chain(a.rows, b.rows))).__getitem__
    left, right = (
        [tuple(plain(cell, form) for cell in column) for column in zip(*result.rows, strict=True)]
        for result in (a, b)
    )
    return left, right


def _can_pair(left: list[Cells], right: list[Cells], keys: Sequence[int] = ()) -> bool:
    spare = Counter(right)  # identical columns are one choice
    by_values: dict[Hashable, list[Cells]] = {}
    for column in spare:
        by_values.setdefault(_values(column), []).append(column)
    choices = [
        (column, [column] if position in keys else by_values.get(_values(column), []))
        for position, column in enumerate(left)
    ]
    choices.sort(key=lambda choice: len(choice[1]))  # the forced ones rule out the most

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
