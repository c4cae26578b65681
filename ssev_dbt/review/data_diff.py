"""What a change does to one model's data, with personal values masked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ssev_dbt.context.privacy.error_mask import MASK
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.core.errors import OverBudget, TimedOut
from ssev_dbt.core.result import Result, Row, value_text
from ssev_dbt.core.wording import is_ratio_name
from ssev_dbt.review.report import DataDiff, ExampleRow, Total
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.diff import RowDiff, total_moved
from ssev_dbt.warehouse.diff_sql import NUMBERS, ResultColumn, SharedColumn
from ssev_dbt.warehouse.fingerprint_sql import ValueKind
from ssev_dbt.warehouse.session import Session

_CATEGORIES_SHOWN = 5  # of one column
_CELL_CHARS = 200


@dataclass(frozen=True)
class Side:
    """The old or the new version of a query."""

    query: Query
    privacy: Privacy
    columns: Sequence[ResultColumn]

    def withheld(self, names: Sequence[str], rows: Sequence[Row]) -> set[int]:
        """The places, among these of its columns, whose values may not be shown."""
        every = tuple(column.name for column in self.columns)
        named = (dict(zip(names, row, strict=True)) for row in rows)
        whole = tuple(tuple(map(row.get, every)) for row in named)
        masked = self.privacy.mask_result(self.query, Result(every, whole, len(whole))).rows
        return {
            place
            for place, name in enumerate(names)
            if any(row[every.index(name)] is MASK for row in masked)
        }


def one_sided(side: Side, rows: int, added: bool) -> DataDiff:
    """Of a model that only one version has."""
    names = tuple(column.name for column in side.columns)
    if added:
        return DataDiff(True, 0, rows, rows_added=rows, columns_added=names)
    return DataDiff(True, rows, 0, rows_removed=rows, columns_removed=names)


def data_diff(
    old: Side, new: Side, keys: Sequence[Sequence[str]], session: Session
) -> tuple[DataDiff | None, list[str]]:
    """The diff, and what it leaves out. Rows are matched by the first key that both sides have.

    None if it can't be told whether anything changed. Raises QueryFailed if no pass finished.
    """
    before, after = ({column.name.lower(): column for column in s.columns} for s in (old, new))
    names = [name for name in after if name in before]
    shared = [SharedColumn(before[name], after[name]) for name in names]
    key = next((key for key in keys if all(name.lower() in names for name in key)), ())
    key_places = [names.index(name.lower()) for name in key]
    rows = session.diff(old.query, new.query, shared, key_places)
    left_out = [
        f"{what} were left out. "
        + (str(error) if isinstance(error, TimedOut | OverBudget) else "The query failed here.")
        for what, error in rows.left_out.items()
    ]
    added = tuple(column.name for name, column in after.items() if name not in before)
    removed = tuple(column.name for name, column in before.items() if name not in after)
    retyped = {c.new.name: (c.old.type, c.new.type) for c in shared if c.old.type != c.new.type}
    changed = bool(rows.differs or added or removed or retyped)
    if rows.differs is None and not changed:
        return None, left_out
    moved = [place for place in range(len(shared)) if rows.differs and place not in rows.unstable]
    counts = rows.counts
    totals = _totals(rows, shared, moved, old, new)
    diff = DataDiff(
        changed,
        rows.before.rows,
        rows.after.rows,
        rows_added=None if counts is None else counts["added"],
        rows_removed=None if counts is None else counts["removed"],
        rows_changed=None if counts is None else counts["changed"],
        key=tuple(shared[place].new.name for place in key_places),
        columns_added=added,
        columns_removed=removed,
        columns_retyped=retyped,
        columns_changed={shared[at].new.name: n for at, n in rows.changed_columns.most_common()},
        columns_unstable=tuple(shared[place].new.name for place in rows.unstable),
        totals=totals,
        averages=_averages(rows, shared, totals),
        null_shares=_null_shares(rows, shared, moved),
        categories=_categories(rows, shared, old, new),
        examples=_examples(rows, shared, key_places, old, new),
    )
    return diff, left_out


def _totals(
    rows: RowDiff, shared: list[SharedColumn], places: list[int], old: Side, new: Side
) -> dict[str, tuple[Total, Total]]:
    totals = {}
    for place in places:
        column = shared[place]
        before, after = (side.columns[place].total for side in (rows.before, rows.after))
        if column.is_number and total_moved(before, after):
            totals[column.new.name] = _total(before, column.old), _total(after, column.new)
    personal = {name.lower() for side in (old, new) if totals for name in _personal(side)}
    return {name: pair for name, pair in totals.items() if name.lower() not in personal}


def _averages(
    rows: RowDiff, shared: list[SharedColumn], totals: Collection[str]
) -> dict[str, tuple[float, float]]:
    """A sum of ratios or of averages means nothing."""
    averages = {}
    for place, column in enumerate(shared):
        before, after = (side.columns[place] for side in (rows.before, rows.after))
        name = column.new.name
        if name in totals and is_ratio_name(name) and before.values and after.values:
            old, new = (float(it.total) / int(it.values) for it in (before, after))
            averages[name] = old, new
    return averages


def _personal(side: Side) -> list[str]:
    """Two totals that differ by one row would give that row's value away."""
    marks = side.privacy.personal_outputs(side.query) or ()
    pairs = zip(side.columns, marks, strict=False)
    return [column.name for column, mark in pairs if mark and column.kind in NUMBERS]


def _total(value: Total, column: ResultColumn) -> Total:
    if value is not None and column.kind is ValueKind.INTEGER:
        return int(value)
    return float(f"{value:.15g}") if isinstance(value, float) else value


def _null_shares(
    rows: RowDiff, shared: list[SharedColumn], places: list[int]
) -> dict[str, tuple[float, float]]:
    shares = {}
    for place in places if rows.before.rows and rows.after.rows else ():
        old, new = (
            side.rows - int(side.columns[place].values) for side in (rows.before, rows.after)
        )
        pair = old / rows.before.rows, new / rows.after.rows
        if old != new and pair[0] != pair[1]:
            shares[shared[place].new.name] = pair
    return dict(sorted(shares.items(), key=lambda item: -abs(item[1][1] - item[1][0])))


def _withheld(column: SharedColumn, cells: list[Any], old: Side, new: Side) -> bool:
    """A mark in either version counts, so that a change which drops one shows nothing."""
    rows = [(cell,) for cell in cells]
    return bool(old.withheld([column.old.name], rows) or new.withheld([column.new.name], rows))


def _categories(
    rows: RowDiff, shared: list[SharedColumn], old: Side, new: Side
) -> dict[str, dict[str, tuple[int, int]]]:
    categories = {}
    for place in sorted({int(row[0]) for row in rows.categories}):
        own = [row[1:] for row in rows.categories if row[0] == place]
        own.sort(key=lambda row: (-abs(row[2] - row[1]), row[0]))
        # Values that one row each holds are no categories.
        is_category = any(max(before, after) > 1 for _, before, after in own)
        if is_category and not _withheld(shared[place], [row[0] for row in own], old, new):
            categories[shared[place].new.name] = {
                value_text(value, _CELL_CHARS): (int(before), int(after))
                for value, before, after in own[:_CATEGORIES_SHOWN]
            }
    return categories


def _examples(
    rows: RowDiff, shared: list[SharedColumn], key: list[int], old: Side, new: Side
) -> tuple[ExampleRow, ...]:
    found = [row for pair in rows.examples for row in pair if row]
    if not found:
        return ()
    hidden = old.withheld([column.old.name for column in shared], found)
    hidden |= new.withheld([column.new.name for column in shared], found)

    def shown(row: Row | None, places: Sequence[int]) -> dict[str, Any] | None:
        if row is None:
            return None
        return {shared[at].new.name: _cell(row[at], at in hidden) for at in places}

    examples = []
    for before, after in rows.examples:
        places: Sequence[int] = range(len(shared))
        if before and after:
            differ = (at for at in rows.changed_columns if repr(before[at]) != repr(after[at]))
            same = [at for at in places if at not in rows.changed_columns and at not in hidden]
            same.sort(key=lambda at: not shared[at].new.name.lower().endswith("id"))
            places = [*(key or same[:2]), *sorted(differ)]
        examples.append(ExampleRow(shown(before, places), shown(after, places)))
    return tuple(examples)


def _cell(value: Any, hidden: bool) -> Any:
    if value is None or hidden:
        return value if value is None else MASK
    return value if isinstance(value, int | float | Decimal) else value_text(value, _CELL_CHARS)
