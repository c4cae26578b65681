"""Compares results that are too large to hold, by a few sums over all their rows.

Sums don't depend on the order of rows. A hash of each row is summed, which notices duplicates and
which values share a row. A hash needs one spelling for each number, and rounding gives that only to
a *tidy* column, whose numbers all lie on four decimals: counts, IDs, money. Any other column
(averages, ratios) would have some number on a rounding boundary. Its numbers set the angle of a
wave instead, which noise barely moves and a real difference moves a long way.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from ssev_dbt.core.result import Result, Row
from ssev_dbt.warehouse.values import NOISE_AT_ZERO, plain

TIDY_NOISE = 1e-12  # relative
MOST_TIDY_NOISE = 2e-5
TIDY_FLOATS_END = 1e11  # past this, a float's own steps are near the fourth decimal
# A number's level on the wave is ln(1 + size / unit), in a form that no float overflows.
LEVEL_UNIT = 0.01
LEVEL_ZERO = math.log(LEVEL_UNIT)
PHASES = 65521
MAX_PAIRINGS = 12  # each one is another pass over the result


@dataclass(frozen=True)
class FingerprintPlan:
    """What goes into a row's hash: these columns in this order, and perhaps its place."""

    positions: tuple[int, ...]
    loose: frozenset[int]  # positions that are not tidy
    numbered: bool = False


@dataclass(frozen=True)
class Sums:
    hashes: int
    wave: complex
    tidy: bool = True


@dataclass(frozen=True)
class Fingerprint:
    row_count: int
    rows: Sums
    columns: tuple[Sums, ...]  # in the plan's order


Take = Callable[[FingerprintPlan], Fingerprint]


def frequency(place: int) -> float:
    """Of a column's wave. Each place in the row has its own, so two values can't trade places."""
    return 10_000 * (1 + place * 0.6180339887 % 1)


def pairings(
    a: Result, b: Result, take_a: Take, take_b: Take
) -> Iterator[tuple[FingerprintPlan, FingerprintPlan]]:
    """The ways to line b's columns up with a's under which all the rows are the same."""
    first, second = take_a(_first_plan(a)), take_b(_first_plan(b))
    slack = _slack(first.row_count, 1)
    partners = [
        [
            position
            for position, theirs in enumerate(second.columns)
            if (
                ours.hashes == theirs.hashes
                if ours.tidy and theirs.tidy
                else abs(ours.wave - theirs.wave) <= slack
            )
        ]
        for ours in first.columns
    ]
    for order in islice(_orders(partners), MAX_PAIRINGS):
        loose = [
            (ours, theirs)
            for ours, theirs in enumerate(order)
            if not (first.columns[ours].tidy and second.columns[theirs].tidy)
        ]
        plan_a = FingerprintPlan(tuple(range(len(order))), frozenset(ours for ours, _ in loose))
        plan_b = FingerprintPlan(order, frozenset(theirs for _, theirs in loose))
        if agree(take_a(plan_a), take_b(plan_b), len(loose)):
            yield plan_a, plan_b


def agree(a: Fingerprint, b: Fingerprint, loose_columns: int) -> bool:
    if a.row_count != b.row_count or a.rows.hashes != b.rows.hashes:
        return False
    return not loose_columns or abs(a.rows.wave - b.rows.wave) <= _slack(a.row_count, loose_columns)


def streamed(rows: Iterable[Row], plan: FingerprintPlan) -> Fingerprint:
    """The fingerprint for an engine whose SQL we don't know, in flat memory."""
    width = len(plan.positions)
    hashes, waves, tidy = [0] * width, [0.0] * width, [True] * width
    frequencies = [frequency(place) for place in range(width)]
    count, row_hashes, row_wave = 0, 0, 0j
    for count, row in enumerate(rows, 1):
        parts, angle = [count if plan.numbered else 0], 0.0
        for place, position in enumerate(plan.positions):
            cell = row[position]
            part = hash(repr(plain(cell, _spelled)))
            hashes[place] += part
            if _is_finite_number(cell):
                level = math.copysign(math.log(LEVEL_UNIT + abs(float(cell))) - LEVEL_ZERO, cell)
                waves[place] += math.sin(frequency(0) * level)
                tidy[place] = tidy[place] and _is_tidy(cell)
                if position in plan.loose:
                    part, angle = 0, angle + frequencies[place] * level
            parts.append(part)
        row_hashes += (row_hash := hash(repr(parts)))
        angle += row_hash % PHASES
        row_wave += complex(math.cos(angle), math.sin(angle))
    columns = tuple(Sums(*sums) for sums in zip(hashes, waves, tidy, strict=True))
    return Fingerprint(count, Sums(row_hashes, row_wave), columns)


def _first_plan(result: Result) -> FingerprintPlan:
    # The held rows nearly always tell which columns are tidy, which saves a second pass.
    positions = tuple(range(len(result.columns)))
    loose = (
        position
        for position in positions
        if any(
            _is_finite_number(row[position]) and not _is_tidy(row[position]) for row in result.rows
        )
    )
    return FingerprintPlan(positions, frozenset(loose))


def _orders(partners: Sequence[list[int]]) -> Iterator[tuple[int, ...]]:
    if any(partners.count(choices) > len(choices) for choices in partners):
        return
    unfinished: list[tuple[int, ...]] = [()]
    while unfinished:
        order = unfinished.pop()
        if len(order) == len(partners):
            yield order
        else:
            choices = reversed(partners[len(order)])
            unfinished.extend((*order, choice) for choice in choices if choice not in order)


def _slack(row_count: int, loose_columns: int) -> float:
    """How far noise can move a wave: a little for each row, and more for an odd row."""
    return min(frequency(0) * loose_columns * (1e-9 + row_count * 1e-13), 0.05)


def _is_finite_number(cell: Any) -> bool:
    return isinstance(cell, int | float | Decimal) and math.isfinite(Decimal(cell))


def _is_tidy(number: Any) -> bool:
    if isinstance(number, float) and abs(number) >= TIDY_FLOATS_END:
        return False
    value = float(number)
    noise = min(max(abs(value) * TIDY_NOISE, NOISE_AT_ZERO), MOST_TIDY_NOISE)
    return abs(value - round(value, 4)) <= noise


def _spelled(value: Any) -> tuple[str]:
    if isinstance(value, datetime):
        return (value.replace(tzinfo=None).isoformat(),)
    if isinstance(value, int):
        return (f"{value:d}.0000",)
    return (f"{value:.4f}".replace("-0.0000", "0.0000"),)
