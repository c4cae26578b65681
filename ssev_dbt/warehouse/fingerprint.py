"""Compares results that are too large to hold, by a few sums over all their rows.

Each row is hashed and the hashes are summed, so row order does not count, but duplicates do.

Equal numbers must hash alike, so they are rounded to four decimals first. That is safe in an
*exact* column, where no number has more decimals: counts, IDs, money. In an *inexact* column, such
as an average, float noise could round two equal numbers apart. There we sum the sine and cosine of
each number's logarithm instead. That sum, the *wave*, barely moves with noise, and moves far with a
real difference.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from ssev_dbt.core.result import Result, Row
from ssev_dbt.warehouse.compare import NOISE_AT_ZERO, comparable_columns, hashable

ROUNDING_NOISE = 1e-12  # relative
MAX_ROUNDING_NOISE = 2e-5
MAX_EXACT_FLOAT = 1e11  # past this, a float's own steps are near the fourth decimal
# The logarithm, or level, is ln(1 + size / unit), written so that no float overflows.
LEVEL_UNIT = 0.01
LEVEL_ZERO = math.log(LEVEL_UNIT)
PHASES = 65521  # a row's hash, modulo this, shifts its angle, which ties a number to its row
MAX_COLUMN_ORDERS = 12  # each one is another pass over the result


@dataclass(frozen=True)
class FingerprintPlan:
    """What goes into a row's hash: these columns in this order, and its number if asked."""

    positions: tuple[int, ...]
    inexact: frozenset[int]  # some of those positions
    numbered: bool = False


@dataclass(frozen=True)
class Sums:
    hashes: int
    wave: complex
    exact: bool = True


@dataclass(frozen=True)
class Fingerprint:
    row_count: int
    rows: Sums
    columns: tuple[Sums, ...]  # in the plan's order


GetFingerprint = Callable[[FingerprintPlan], Fingerprint]


@dataclass(frozen=True)
class LargeResult:
    held: Result
    sort_keys: tuple[int, ...] | None  # their positions among the columns, where known
    fingerprint: GetFingerprint


def same_large_results(a: LargeResult, b: LargeResult, ordered: bool, order_is_kept: bool) -> bool:
    """Unless the fingerprint query keeps a subquery's order, order is judged on the held rows."""
    return any(
        not ordered or _same_order(a, b, *plans, order_is_kept)
        for plans in matching_plans(a.held, b.held, a.fingerprint, b.fingerprint)
    )


def _same_order(
    a: LargeResult, b: LargeResult, plan_a: FingerprintPlan, plan_b: FingerprintPlan, whole: bool
) -> bool:
    """Whether the sort keys of either query read the same, top to bottom, in both results."""
    partner = plan_b.positions
    choices = [a.sort_keys, [partner.index(key) for key in b.sort_keys or ()]]
    held = min(len(a.held.rows), len(b.held.rows))
    left, right = comparable_columns(*(replace(it.held, rows=it.held.rows[:held]) for it in (a, b)))
    for keys in [keys for keys in choices if keys] or [plan_a.positions]:
        if all(left[key] == right[partner[key]] for key in keys):
            if not whole:
                return True
            ours = FingerprintPlan(tuple(keys), plan_a.inexact, numbered=True)
            theirs = FingerprintPlan(
                tuple(partner[key] for key in keys), plan_b.inexact, numbered=True
            )
            inexact = len(plan_a.inexact.intersection(keys))
            if _agree(a.fingerprint(ours), b.fingerprint(theirs), inexact):
                return True
    return False


def frequency(place: int) -> float:
    """Each column's wave has its own frequency, so that two swapped values are noticed."""
    return 10_000 * (1 + place * 0.6180339887 % 1)


def matching_plans(
    a: Result, b: Result, fingerprint_a: GetFingerprint, fingerprint_b: GetFingerprint
) -> Iterator[tuple[FingerprintPlan, FingerprintPlan]]:
    """Each order of b's columns under which both results hold the same rows."""
    first, second = fingerprint_a(_first_plan(a)), fingerprint_b(_first_plan(b))
    tolerance = _tolerance(first.row_count, 1)
    partners = [
        [
            position
            for position, theirs in enumerate(second.columns)
            if (
                ours.hashes == theirs.hashes
                if ours.exact and theirs.exact
                else abs(ours.wave - theirs.wave) <= tolerance
            )
        ]
        for ours in first.columns
    ]
    for order in islice(_column_orders(partners), MAX_COLUMN_ORDERS):
        inexact = [
            (ours, theirs)
            for ours, theirs in enumerate(order)
            if not (first.columns[ours].exact and second.columns[theirs].exact)
        ]
        plan_a = FingerprintPlan(tuple(range(len(order))), frozenset(ours for ours, _ in inexact))
        plan_b = FingerprintPlan(order, frozenset(theirs for _, theirs in inexact))
        if _agree(fingerprint_a(plan_a), fingerprint_b(plan_b), len(inexact)):
            yield plan_a, plan_b


def _agree(a: Fingerprint, b: Fingerprint, inexact_columns: int) -> bool:
    if a.row_count != b.row_count or a.rows.hashes != b.rows.hashes:
        return False
    return not inexact_columns or abs(a.rows.wave - b.rows.wave) <= _tolerance(
        a.row_count, inexact_columns
    )


def fingerprint_rows(rows: Iterable[Row], plan: FingerprintPlan) -> Fingerprint:
    """Compute a fingerprint here, in flat memory, for an engine that can't do it in SQL."""
    width = len(plan.positions)
    hashes, waves, exact = [0] * width, [0.0] * width, [True] * width
    frequencies = [frequency(place) for place in range(width)]
    count, row_hashes, row_wave = 0, 0, 0j
    for count, row in enumerate(rows, 1):
        parts, angle = [count if plan.numbered else 0], 0.0
        for place, position in enumerate(plan.positions):
            cell = row[position]
            part = hash(repr(hashable(cell, _as_text)))
            hashes[place] += part
            if _is_finite_number(cell):
                level = math.copysign(math.log(LEVEL_UNIT + abs(float(cell))) - LEVEL_ZERO, cell)
                waves[place] += math.sin(frequency(0) * level)
                exact[place] = exact[place] and _rounds_cleanly(cell)
                if position in plan.inexact:
                    part, angle = 0, angle + frequencies[place] * level
            parts.append(part)
        row_hashes += (row_hash := hash(repr(parts)))
        angle += row_hash % PHASES
        row_wave += complex(math.cos(angle), math.sin(angle))
    columns = tuple(Sums(*sums) for sums in zip(hashes, waves, exact, strict=True))
    return Fingerprint(count, Sums(row_hashes, row_wave), columns)


def _first_plan(result: Result) -> FingerprintPlan:
    # The held rows nearly always tell which columns are exact, which saves a second pass.
    positions = tuple(range(len(result.columns)))
    inexact = (
        position
        for position in positions
        if any(
            _is_finite_number(row[position]) and not _rounds_cleanly(row[position])
            for row in result.rows
        )
    )
    return FingerprintPlan(positions, frozenset(inexact))


def _column_orders(partners: Sequence[list[int]]) -> Iterator[tuple[int, ...]]:
    """Each way to give every column a different one of its possible partners."""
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


def _tolerance(row_count: int, inexact_columns: int) -> float:
    """How far noise can move a wave: a little for each row, plus room for an outlier."""
    return min(frequency(0) * inexact_columns * (1e-9 + row_count * 1e-13), 0.05)


def _is_finite_number(cell: Any) -> bool:
    return isinstance(cell, int | float | Decimal) and math.isfinite(Decimal(cell))


def _rounds_cleanly(number: Any) -> bool:
    if isinstance(number, float) and abs(number) >= MAX_EXACT_FLOAT:
        return False
    value = float(number)
    noise = min(max(abs(value) * ROUNDING_NOISE, NOISE_AT_ZERO), MAX_ROUNDING_NOISE)
    return abs(value - round(value, 4)) <= noise


def _as_text(value: Any) -> tuple[str]:
    if isinstance(value, datetime):
        return (value.replace(tzinfo=None).isoformat(),)
    if isinstance(value, int):
        return (f"{value:d}.0000",)
    return (f"{value:.4f}".replace("-0.0000", "0.0000"),)
