"""A row of a table or a subquery: its columns, and the stored columns behind each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sqlglot import exp

from ssev_dbt.core.catalog import Table

Sources = frozenset[tuple[str, str]]  # of (table id, column)
# As a column's name, it stands for any number of unlisted columns, whose names we don't know.
# As a source's name, it stands for the stored column that has the same name as the output.
OTHERS = "\0"


@dataclass(frozen=True)
class OutputColumn:
    name: str
    sources: Sources  # the stored columns whose values can flow into it
    direct: bool = False  # passed through unchanged


Row = list[OutputColumn]


def stored_row(table: Table, complete: bool = True) -> Row:
    names = [column.name for column in table.columns]
    names += [] if names and complete else [OTHERS]
    return [OutputColumn(name, frozenset({(table.id, name)}), True) for name in names]


def has_unlisted_columns(row: Row) -> bool:
    return any(column.name == OTHERS for column in row)


def all_sources(row: Iterable[OutputColumn]) -> Sources:
    return frozenset().union(*(column.sources for column in row))


def unlisted_row(sources: Sources) -> Row:
    return [OutputColumn(OTHERS, sources)]


def merge_columns(name: str, row: Row) -> OutputColumn:
    return OutputColumn(name, all_sources(row), bool(row) and all(c.direct for c in row))


def columns_named(row: Row, name: str) -> Row:
    name = name.lower()
    return [column for column in row if column.name.lower() == name]


def unlisted_columns_named(row: Row, name: str) -> Row:
    """The columns that a name would mean if it is one of the unlisted ones."""
    found = []
    for unlisted in columns_named(row, OTHERS):
        sources = ((table, name if own == OTHERS else own) for table, own in unlisted.sources)
        found.append(OutputColumn(name, frozenset(sources), unlisted.direct))
    return found


def apply_column_list(row: Row, names: list[str]) -> Row:
    """Apply a column list such as `t(a, b)`."""
    if has_unlisted_columns(row):
        return [*(OutputColumn(name, all_sources(row)) for name in names), *row]
    return [replace(c, name=n) for c, n in zip(row, names, strict=False)] + row[len(names) :]


def join_rows(left: Row, right: Row, shared: list[str], shared_first: bool) -> Row:
    """Two rows side by side, with one column for each name in USING."""
    merged = {name.lower(): _shared(name, left, right) for name in shared}
    rest = [column for column in right if column.name.lower() not in merged]
    if shared_first or not all(columns_named(left, name) for name in shared):
        return [*merged.values(), *(c for c in left if c.name.lower() not in merged), *rest]
    return [merged.get(column.name.lower(), column) for column in left] + rest


def union_rows(first: Row, second: Row, by_name: bool) -> Row:
    """The row of a UNION."""
    if by_name:
        names = {column.name.lower(): column.name for column in [*first, *second]}.values()
        return [_shared(name, first, second) for name in names]
    if len(first) == len(second) and all(
        (a.name == OTHERS) == (b.name == OTHERS) for a, b in zip(first, second, strict=True)
    ):
        return [merge_columns(a.name, [a, b]) for a, b in zip(first, second, strict=True)]
    return [OutputColumn(column.name, column.sources | all_sources(second)) for column in first]


def apply_first_name_wins(row: Row) -> Row:
    """For an engine that gives a repeated name to its first column, which we may not know."""
    earlier: Sources = frozenset()
    columns = []
    for column in row:
        columns.append(OutputColumn(column.name, column.sources | earlier) if earlier else column)
        if column.name == OTHERS and not column.direct:
            earlier |= column.sources
    return columns


def expand_star(row: Row, star: exp.Expr, replaced: Row) -> Row:
    """What `*` gives after EXCLUDE, REPLACE and RENAME."""
    if star.args.get("ilike"):
        return unlisted_row(all_sources(row))
    dropped = {column.name.lower() for column in star.args.get("except_") or ()}
    new_names = {alias.this.name.lower(): alias.alias for alias in star.args.get("rename") or ()}
    new_values = {column.name.lower(): column for column in replaced}
    unnamed = [name for name in (*new_names, *new_values) if not columns_named(row, name)]
    row = row + [column for name in unnamed for column in unlisted_columns_named(row, name)]
    return [
        replace(new_values.get(key, column), name=new_names.get(key, column.name))
        for column in row
        if (key := column.name.lower()) not in dropped
    ]


def _shared(name: str, *rows: Row) -> OutputColumn:
    """One column for a name that several rows have, or may have."""
    return merge_columns(
        name,
        [c for row in rows for c in columns_named(row, name) or unlisted_columns_named(row, name)],
    )
