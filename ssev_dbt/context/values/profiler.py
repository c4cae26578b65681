"""Reads one table's values from the warehouse, in a few bounded queries."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

from msgspec.structs import replace

from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.privacy.subjects import is_key
from ssev_dbt.context.values.probes import READ_LENGTH, ValueProbes, is_field, may_hold_placeholder
from ssev_dbt.context.values.profile import SkipCause, TableProfile, ValueList, value_list, withheld
from ssev_dbt.context.values.text import cell_text
from ssev_dbt.context.words import spellings
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import OverBudget, QueryError, TimedOut
from ssev_dbt.core.result import Row
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.session import Session

SAMPLE_ROWS = 3
SMALL_ROWS = 250  # a table with fewer is read whole by the sample, and needs no other query
_FREE_ROWS = 1000
WIDE = 150  # columns; of a wider table, only those shown are read
# A session holds 10,000 rows of a result, and these keep each query within that.
_HELD_ROWS = 10_000
_COLUMNS_PER_QUERY = 39
_NUMBERS = 20  # columns that are searched for a placeholder
_COMMONEST = 250
_ALL_UP_TO = 5000
_LOOK_UP_ROWS = 100
# These keep a look-up within the guard's limit on the length of a query.
_SEARCHED_COLUMNS, _SEARCHED_WORDS, _SEARCHED_LETTERS = 15, 16, 12


class Profiler:
    """Personal columns are never selected. One that turns out personal is read no further."""

    def __init__(self, table: Table, guard: Guard, session: Session, privacy: Privacy) -> None:
        self._table = table
        self._guard = guard
        self._session = session
        self._privacy = privacy
        self._probes = ValueProbes(table, guard.catalog.dialect)
        self._listed: dict[str, list[Any]] = {}  # a large table's first rows, where they are free
        self._first: dict[str, list[Any]] = {}  # the sample, of up to SMALL_ROWS rows
        self._is_small = False  # the sample is the whole table
        self._seen: dict[str, list[Any]] = defaultdict(list)  # raw values, for the privacy check

    def read(self, names: Sequence[str], deadline: float) -> TableProfile:
        """Profiles these columns. No query starts after `deadline`, a `time.monotonic` value."""
        profile = self._read(names, deadline)
        judged = {
            name: self._is_safe(profile, name) for name in profile.columns if self._seen[name]
        }
        forms = {
            name: withheld(found.values, profile.whole and found.distinct <= len(self._seen[name]))
            for name, found in profile.lists.items()
            if judged.get(name) is False
        }
        shown = {name for name in profile.columns if judged.get(name, True)}
        return replace(profile.keep_values_of(shown), judged=judged, withheld=forms)

    def _is_safe(self, profile: TableProfile, name: str) -> bool:
        shared = name in profile.lists and profile.lists[name].repeats
        return self._privacy.judge(self._table, name, self._seen[name], shared)

    def _read(self, names: Sequence[str], deadline: float) -> TableProfile:
        profile = TableProfile(time.time(), tuple(names))
        steps = [self._sample, self._lists_and_ranges, self._longer_lists]
        if self._table.required_filter:
            del steps[1:]  # BigQuery lists rows with no query
            profile = replace(profile, skipped="partition_filter")
        try:
            for step in steps:
                if time.monotonic() > deadline:
                    return replace(profile, skipped="deadline")
                profile = (
                    step(profile).keep_columns(self._is_readable) if profile.columns else profile
                )
                if self._listed:
                    return self._lists_from_rows(profile).keep_columns(self._is_readable)
        except QueryError as error:
            return replace(profile, skipped=profile.skipped or skip_cause(error))
        return profile

    def look_up(self, names: Sequence[str], words: Sequence[str]) -> dict[str, ValueList]:
        """The values that contain any of these folded words, closest match first."""
        forms = [form for word in words for form in spellings(word[:_SEARCHED_LETTERS])]
        names = names[:_SEARCHED_COLUMNS]
        rows = _by_column(
            self._rows(self._probes.containing(names, forms[:_SEARCHED_WORDS], _LOOK_UP_ROWS))
        )
        found = {
            names[position]: [
                row[1] for row in sorted(rows[position], key=lambda row: (row[2], row[1]))
            ]
            for position in rows
        }
        return {
            name: value_list(values)
            for name, values in found.items()
            if not self._privacy.screen(self._table, name, values)
        }

    def _sample(self, profile: TableProfile) -> TableProfile:
        columns = [c for c in self._columns(profile) if not is_field(self._table, c.name)]
        if not columns:
            return profile
        query = self._guard.admit(self._probes.sample([c.name for c in columns], SMALL_ROWS))
        table = replace(self._table, columns=tuple(columns))
        sample = self._session.sample(query, table, SMALL_ROWS)
        rows = sample.rows[:SAMPLE_ROWS]
        self._first = _cells_by_name(columns, sample.rows)
        self._is_small = sample.complete and sample.row_count < SMALL_ROWS
        # LIMIT does not cut the bill of a query on a large table, so list more rows instead.
        if sample.row_count > self._probes.scan_rows:
            self._listed = _cells_by_name(
                columns, self._session.sample(query, table, _FREE_ROWS).rows
            )
        cells, lists = {}, {}
        for position, column in enumerate(columns):
            seen = [row[position] for row in rows]
            self._privacy.screen(self._table, column.name, seen)
            self._seen[column.name] = [cell for cell in seen if cell is not None]
            cells[column.name] = tuple(map(cell_text, seen))
            if _is_text(column, seen):
                lists[column.name] = value_list([v for v in dict.fromkeys(seen) if type(v) is str])
        for column in self._columns(profile):
            if column.name not in cells and self._is_text_field(column):
                lists[column.name] = value_list([])
        return replace(profile, cells=cells, lists=lists)

    def _lists_from_rows(self, profile: TableProfile) -> TableProfile:
        names = [name for name in profile.lists if name in self._listed]
        return self._with_commonest(profile, names, _commonest(self._listed, names))

    def _lists_and_ranges(self, profile: TableProfile) -> TableProfile:
        dates = [
            column.name
            for column in self._columns(profile)
            if column.name in profile.cells and kind_of(column.type) == "time"
        ]
        names = list(profile.lists)
        unseen = [name for name, cells in profile.cells.items() if cells and not self._seen[name]]
        numbers = [
            column.name
            for column in self._columns(profile)
            if kind_of(column.type) == "number" and column.name in profile.cells
            if not is_key(column.name) and may_hold_placeholder(self._first[column.name])
        ][:_NUMBERS]
        if not (dates or names or unseen or numbers):
            return profile
        known = () if numbers else self._overview_of_small_table(names, dates, unseen)
        rows = known or self._rows(
            self._probes.overview(names[:_COLUMNS_PER_QUERY], _COMMONEST, dates, unseen, numbers)
        )
        [(_, _, scanned, _, *ends)] = (row for row in rows if row[0] == -1)
        ends, counts = ends[: 2 * len(dates)], ends[2 * len(dates) :]
        counts, odd = counts[: len(unseen)], counts[len(unseen) :]
        whole = scanned < self._probes.scan_rows
        all_null = tuple(name for name, n in zip(unseen, counts, strict=True) if whole and not n)
        ranges = {}
        for name, low, high in zip(dates, ends[::2], ends[1::2], strict=True):
            if low is not None and not self._privacy.screen(self._table, name, (low, high)):
                self._seen[name] += low, high
                ranges[name] = cell_text(low), cell_text(high)
        placeholders = {name: int(n) for name, n in zip(numbers, odd, strict=True) if n and whole}
        profile = replace(
            profile, ranges=ranges, whole=whole, all_null=all_null, placeholders=placeholders
        )
        if known:
            return self._with_commonest(profile, names, known)
        for start in range(0, len(names), _COLUMNS_PER_QUERY):
            part = names[start : start + _COLUMNS_PER_QUERY]
            rows = self._rows(self._probes.commonest(part, _COMMONEST)) if start else rows
            profile = self._with_commonest(profile, part, rows)
        return profile

    def _overview_of_small_table(
        self, names: list[str], dates: list[str], counted: list[str]
    ) -> Sequence[Row]:
        """What `ValueProbes.overview` would give. Empty if only the warehouse can tell."""
        filled = {n: [c for c in cells if c is not None] for n, cells in self._first.items()}
        if not (
            self._is_small
            and all(name in filled for name in names)
            and all(type(cell) is str for name in names for cell in filled[name])
            and all(isinstance(cell, date) for name in dates for cell in filled[name])
        ):
            return ()
        ends = (end(filled[name], default=None) for name in dates for end in (min, max))
        size = len(next(iter(self._first.values())))
        total = (-1, None, size, 0, *ends, *(len(filled[name]) for name in counted))
        return [total, *_commonest(filled, names)]

    def _longer_lists(self, profile: TableProfile) -> TableProfile:
        """All values of a few mid-sized columns, so that questions match them with no query."""
        names, room = [], _HELD_ROWS
        for name, found in sorted(profile.lists.items(), key=lambda item: item[1].distinct):
            if found.values and _COMMONEST < found.distinct <= min(room, _ALL_UP_TO):
                names.append(name)
                room -= found.distinct
        # Which columns of a wide table are read together varies with the questions so far.
        if not names or len(self._table.columns) > WIDE:
            return profile
        rows = self._rows(self._probes.commonest(names, _ALL_UP_TO))
        return self._with_commonest(profile, names, rows)

    def _with_commonest(
        self, profile: TableProfile, names: list[str], read: Sequence[Row]
    ) -> TableProfile:
        rows, lists = _by_column(read), dict(profile.lists)
        for position, name in enumerate(names):
            ranked = sorted(rows[position], key=lambda row: (-row[2], row[1]))
            values = [row[1] for row in ranked]
            self._privacy.screen(self._table, name, values)
            sampled = self._seen[name][:SAMPLE_ROWS]
            self._seen[name] = [*sampled, *(value for value in values if value not in sampled)]
            distinct = int(ranked[0][3]) if ranked else 0
            repeats = sum(row[2] for row in ranked) >= 1.5 * len(ranked)
            lists[name] = value_list(values, distinct, profile.whole, repeats)
        return replace(profile, lists=lists)

    def _rows(self, text: str) -> tuple[Row, ...]:
        return self._session.run(self._guard.admit(text)).rows

    def _columns(self, profile: TableProfile) -> list[Column]:
        return [column for column in self._table.columns if column.name in profile.columns]

    def _is_readable(self, name: str) -> bool:
        return not self._privacy.is_personal(self._table, name)

    def _is_text_field(self, column: Column) -> bool:
        """A path through an array can't be selected, so only plain structs count."""
        root = self._table.column(column.name.partition(".")[0])
        plain = (
            root and root.type.lower().startswith("struct") and "array<" not in root.type.lower()
        )
        return bool(plain) and kind_of(column.type) == "text"


def _cells_by_name(columns: Sequence[Column], rows: Sequence[Row]) -> dict[str, list[Any]]:
    return {column.name: [row[at] for row in rows] for at, column in enumerate(columns)}


def _commonest(cells: dict[str, list[Any]], names: Sequence[str]) -> list[Row]:
    """What `ValueProbes.commonest` would give for these cells."""
    rows: list[Row] = []
    for position, name in enumerate(names):
        counts = Counter(cell[:READ_LENGTH] for cell in cells[name] if isinstance(cell, str))
        rows += [(position, *each, len(counts)) for each in counts.most_common(_COMMONEST)]
    return rows


def _by_column(read: Sequence[Row]) -> dict[int, list[Row]]:
    rows = defaultdict(list)
    for row in read:
        if isinstance(row[1], str):
            rows[int(row[0])].append(row)
    return rows


def _is_text(column: Column, seen: list[Any]) -> bool:
    kind = kind_of(column.type)
    return kind == "text" or (kind == "unknown" and any(type(cell) is str for cell in seen))


def skip_cause(error: QueryError) -> SkipCause:
    if isinstance(error, TimedOut):
        return "timeout"
    return "bytes" if isinstance(error, OverBudget) else "error"
