"""Compares two versions of a result, row by row, in the warehouse."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ssev_dbt.core.errors import QueryFailed
from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.diff_sql import FLOAT_NOISE, PRIME, DiffSql, SharedColumn
from ssev_dbt.warehouse.fingerprint_sql import ValueKind

Run = Callable[[str], list[Row]]
# Functions that may give other values on the same data, even within one statement.
_VOLATILE = re.compile(
    r"\b(?:rand|random|\w*uuid\w*|newid|clock_timestamp|timeofday|seq[1248]|string_agg|listagg"
    r"|array_agg|group_concat|list|collect_\w+|any_value)\s*\(",
    re.IGNORECASE,
)
_RANDOM = re.compile(r"\brand(?:om)?\s*\(", re.IGNORECASE)
_CLOCK = re.compile(r"\b(?:now|\w*current_\w*time\w*|localtime\w*|transaction_timestamp)\b", re.I)
ROWS_A_PASS, _BUCKETS_A_PASS = 2_000_000, 16
_MAX_EXAMPLES = 9
# The least of n hashes is about PRIME / n. Below this, a column has too many values to count.
_LEAST_HASH_OF_FEW_VALUES = PRIME // 200_000


@dataclass(frozen=True)
class ColumnSummary:
    values: int  # that are not NULL
    total: Any
    hash_sum: int
    least_hash: int


@dataclass(frozen=True)
class Summary:
    rows: int
    hash_sums: Row
    columns: list[ColumnSummary]


@dataclass
class RowDiff:
    """Columns are given by their place among the shared ones. Nothing here is masked."""

    before: Summary
    after: Summary
    differs: bool | None = False  # None where it could not be told
    unstable: list[int] = field(default_factory=list)
    counts: Counter[str] | None = field(default_factory=Counter)  # added, removed and changed
    changed_columns: Counter[int] = field(default_factory=Counter)
    examples: list[tuple[Row | None, Row | None]] = field(default_factory=list)
    categories: list[Row] = field(default_factory=list)
    left_out: dict[str, QueryFailed] = field(default_factory=dict)  # by what was not found out


def diff_rows(sql: DiffSql, key: Sequence[int], run: Run) -> RowDiff:
    """One pass shows that nothing changed. Only if something did are rows matched."""
    compared = list(range(len(sql.columns)))
    diff = RowDiff(*_summaries(sql, key, compared, run))
    if not (diff.before.rows and diff.after.rows):
        diff.differs = diff.before.rows != diff.after.rows
        diff.counts = Counter(added=diff.after.rows, removed=diff.before.rows)
        return diff
    if _are_equal(sql, diff):
        return diff
    if _VOLATILE.search(sql.old) and _VOLATILE.search(sql.new):
        diff.unstable = _unstable(sql, run)
    if diff.unstable:
        key = [] if set(key) & set(diff.unstable) else key
        compared = [place for place in compared if place not in diff.unstable]
        diff.before, diff.after = _summaries(sql, key, compared, run)
        if _are_equal(sql, diff):
            return diff

    differing = [place for place in _differing(sql, diff.before, diff.after) if place in compared]
    if not differing and not key:  # the same values, in other rows
        differing = compared
    # Without a key, the columns that hold the same values as before tell which row is which.
    match_on = key or [place for place in compared if place not in differing]
    if not (key or sql.syntax):
        match_on = [place for place in compared if not sql.columns[place].is_float]
    differing = [place for place in differing if place not in match_on]
    try:
        step = "The rows that changed"
        digests = _match(sql, diff, match_on, differing, bool(key), run)
        if diff.differs:
            step = "Example rows"
            diff.examples = _examples(run(sql.examples(match_on, differing, digests)), digests)
            step = "Categories"
            few = [place for place in differing if _has_few_values(sql, diff, place)]
            diff.categories = run(sql.categories(few)) if few else []
    except QueryFailed as error:
        diff.left_out[step] = error
        if not diff.differs:
            exact = sql.syntax and not all(sql.columns[place].is_float for place in differing)
            diff.differs = True if exact or diff.before.rows != diff.after.rows else None
            diff.counts = None
    return diff


def total_moved(before: Any, after: Any) -> bool:
    if isinstance(before, float) and isinstance(after, float):
        same = math.isclose(before, after, rel_tol=FLOAT_NOISE, abs_tol=FLOAT_NOISE)
        return not (same or (math.isnan(before) and math.isnan(after)))
    return bool(before != after)


def _summaries(
    sql: DiffSql, key: Sequence[int], compared: Sequence[int], run: Run
) -> tuple[Summary, Summary]:
    sides = [Summary(0, (), [ColumnSummary(0, None, 0, 0)] * len(sql.columns))] * 2
    for side, rows, first, second, *rest in run(sql.summary(key, compared)):
        columns = [ColumnSummary(*rest[at : at + 4]) for at in range(0, len(rest), 4)]
        sides[int(side)] = Summary(int(rows), (first, second), columns)
    return sides[0], sides[1]


def _are_equal(sql: DiffSql, diff: RowDiff) -> bool:
    before, after = diff.before, diff.after
    return bool(sql.syntax) and (before.rows, before.hash_sums) == (after.rows, after.hash_sums)


def _differing(sql: DiffSql, before: Summary, after: Summary) -> list[int]:
    return [
        place
        for place, (old, new) in enumerate(zip(before.columns, after.columns, strict=True))
        if not sql.syntax or old.hash_sum != new.hash_sum
    ]


def _unstable(sql: DiffSql, run: Run) -> list[int]:
    """The columns in which each version differs from itself.

    A float that differs by noise alone is still compared, with its tolerance.
    """
    is_random = bool(_RANDOM.search(sql.new))
    unstable = {at for at, column in enumerate(sql.columns) if is_random or not column.is_float}
    versions = {sql.old: [c.old for c in sql.columns], sql.new: [c.new for c in sql.columns]}
    for text, columns in versions.items():
        if not (unstable and sql.syntax):
            return []
        twice = replace(sql, old=text, new=text, columns=[SharedColumn(c, c) for c in columns])
        unstable &= set(_differing(sql, *_summaries(twice, [], [], run)))
    return sorted(unstable)


def _match(
    sql: DiffSql, diff: RowDiff, key: Sequence[int], differing: list[int], unique: bool, run: Run
) -> dict[Any, str]:
    """Count into `diff`. Returns the outcome of each example, by its digest."""
    groups: list[Row] = []
    for buckets in _passes(sql, diff, key, differing, unique, run):
        found = run(sql.matches(key, differing, False, buckets)) if unique else None
        if found is None or any(outcome == "repeated" for outcome, *_ in found):
            found = run(sql.matches(key, differing, True, buckets))
        groups += found
    counts: Counter[str] = Counter()
    for outcome, old, new, _, *changes in groups:
        if outcome == "changed":
            counts["changed"] += int(new)
            diff.changed_columns += Counter(dict(zip(differing, map(int, changes), strict=True)))
        else:
            counts.update(removed=int(old), added=int(new))
    diff.counts, diff.differs = counts, bool(groups)
    return {digest: outcome for outcome, _, _, digest, *_ in groups[:_MAX_EXAMPLES]}


def _passes(
    sql: DiffSql, diff: RowDiff, key: Sequence[int], differing: list[int], unique: bool, run: Run
) -> Sequence[tuple[int, Sequence[int]] | None]:
    """DuckDB's memory is ours, so there a large result is matched a part at a time."""
    rows = max(diff.before.rows, diff.after.rows)
    # Without a key, a column of the time would put a row in another bucket at each pass.
    is_steady = unique or not _CLOCK.search(sql.new)
    if sql.dialect != "duckdb" or rows <= ROWS_A_PASS or not is_steady:
        return [None]
    count = _BUCKETS_A_PASS * math.ceil(rows / ROWS_A_PASS)
    found = sorted(bucket for (bucket,) in run(sql.differing_buckets(key, differing, count)))
    return [
        (count, found[at : at + _BUCKETS_A_PASS]) for at in range(0, len(found), _BUCKETS_A_PASS)
    ]


def _examples(rows: list[Row], outcomes: dict[Any, str]) -> list[tuple[Row | None, Row | None]]:
    sides: dict[Any, dict[Any, dict[int, Row]]] = defaultdict(lambda: defaultdict(dict))
    for side, key_digest, row_digest, *cells in rows:
        digest = key_digest if key_digest in outcomes else row_digest
        sides[digest][row_digest][int(side)] = tuple(cells)
    examples: list[tuple[Row | None, Row | None]] = []
    for digest, outcome in sorted(outcomes.items(), key=lambda item: (item[1] != "changed", item)):
        # A row that is on both sides is an example only of a repeat.
        versions = sorted(sides[digest].values(), key=len)
        old, new = (next((v[side] for v in versions if side in v), None) for side in (0, 1))
        if outcome != "changed" and old and new:
            old, new = (None, new) if outcome == "added" else (old, None)
        if old or new:
            examples.append((old, new))
    return examples


def _has_few_values(sql: DiffSql, diff: RowDiff, place: int) -> bool:
    kind = sql.columns[place].new.kind
    if kind is not ValueKind.OTHER or not sql.syntax:
        return kind in (ValueKind.BOOLEAN, ValueKind.OTHER)
    least = min(side.columns[place].least_hash for side in (diff.before, diff.after))
    return least > _LEAST_HASH_OF_FEW_VALUES
