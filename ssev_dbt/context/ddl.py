"""A table as the CREATE TABLE text that prompts show."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MappingProxyType

from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog, Column, ForeignKey, Table
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import literal, quote, quote_short, traits

TABLE_DESCRIPTION_CHARS = 400
COLUMN_DESCRIPTION_CHARS = 200
TYPE_CHARS = 400
VALUE_LIST_CHARS = 400

_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def ddl(
    table: Table,
    catalog: Catalog,
    notes: Mapping[str, str] = MappingProxyType({}),
    *,
    accepted_values: bool = True,
    is_personal: Callable[[Table, str], bool] | None = None,
    omitted_columns: int = 0,
) -> str:
    """`is_personal` names personal columns beyond those that the project marks."""
    dialect = catalog.dialect
    clauses: dict[str, str] = {}
    constraints: list[tuple[str, str]] = []
    for names, prefix, clause in _keys(table, catalog):
        if len(names) == 1:
            clauses[names[0]] = f"{clauses.get(names[0], '')} {clause}"
        else:
            listed = _listed(names, dialect)
            constraints.append(
                (f"{prefix} {listed} {clause}" if prefix else f"{clause} {listed}", "")
            )

    items = []
    for column in table.columns:
        lists_values = (
            accepted_values
            and bool(column.accepted_values)
            and not (table.personal if column.personal is None else column.personal)
            and not (is_personal and is_personal(table, column.name))
        )
        remarks = (
            _cut(column.description, COLUMN_DESCRIPTION_CHARS),
            _value_list(column, dialect) if lists_values else "",
            notes.get(column.name, ""),
        )
        text = f"{_path(column.name, dialect)} {_one_line(_cut(column.type, TYPE_CHARS))}".rstrip()
        clause = clauses.get(column.name, "")
        if column.not_null and "PRIMARY KEY" not in clause:
            text += " NOT NULL"
        items.append((text + clause, "; ".join(filter(None, remarks))))
    items += constraints

    lines = (
        [_comment(_cut(table.description, TABLE_DESCRIPTION_CHARS))] if table.description else []
    )
    if table.required_filter:
        partition = _path(table.required_filter, dialect)
        lines.append(_comment(f"Every query must filter on the partition column {partition}."))
    lines.append(f"CREATE TABLE {quote_short(table.name, dialect)} (")
    for position, (text, remark) in enumerate(items, 1):
        comma = "," if position < len(items) else ""
        lines.append(f"  {text}{comma} {_comment(remark)}" if remark else f"  {text}{comma}")
    if omitted_columns:
        lines.append(f"  -- {omitted_columns} more not shown")
    elif not items:
        lines.append("  -- columns unknown")
    return "\n".join([*lines, ");"])


def among_themselves(tables: Iterable[Table]) -> tuple[Table, ...]:
    """The tables without their foreign keys to any other, so that a prompt names only these."""
    by_id = {table.id: table for table in tables}
    return tuple(
        replace(table, foreign_keys=tuple(k for k in table.foreign_keys if k.to_table in by_id))
        for table in by_id.values()
    )


def parents_first(tables: Iterable[Table]) -> list[Table]:
    """In the order given, except that a table comes after those that it refers to."""
    waiting = {table.id: table for table in tables}
    ordered: list[Table] = []
    while waiting:
        path = [waiting.pop(next(iter(waiting)))]
        while path:
            parents = (key.to_table for key in path[-1].foreign_keys if key.to_table in waiting)
            if parent := next(parents, None):
                path.append(waiting.pop(parent))
            else:
                ordered.append(path.pop())
    return ordered


def _keys(table: Table, catalog: Catalog) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Each key whose columns are all shown: its columns, and the words before and after them."""
    for position, key in enumerate(table.unique_keys):
        if names := _spelled(key, table):
            yield names, "", "UNIQUE" if position else "PRIMARY KEY"
    for foreign in dict.fromkeys(table.foreign_keys):
        if (names := _spelled(foreign.columns, table)) and (to := _target(foreign, catalog)):
            yield names, "FOREIGN KEY", f"REFERENCES {to}"


def _target(key: ForeignKey, catalog: Catalog) -> str:
    table = catalog.by_id.get(key.to_table)
    if table is None or any(out.table is table for out in catalog.left_out):
        return ""
    names = _spelled(key.to_columns, table) or key.to_columns
    return quote_short(table.name, catalog.dialect) + (
        _listed(names, catalog.dialect) if names else ""
    )


def _spelled(names: tuple[str, ...], table: Table) -> tuple[str, ...]:
    """The names as the warehouse spells them, which docs may not. Empty if one is missing."""
    found = tuple(column.name for name in names if (column := table.column(name)))
    return found if len(found) == len(names) else ()


def _listed(names: tuple[str, ...], dialect: str) -> str:
    return f"({', '.join(_path(name, dialect) for name in names)})"


def _path(name: str, dialect: str) -> str:
    # No BigQuery column has a dot in its name: there it leads to a field of a STRUCT.
    parts = name.split(".") if traits(dialect).splits_names_at_dots else [name]
    return ".".join(quote(part, dialect) for part in parts)


def _value_list(column: Column, dialect: str) -> str:
    numeric = kind_of(column.type) == "number"
    shown: list[str] = []
    room = VALUE_LIST_CHARS
    for value in column.accepted_values:
        text = value if numeric and _NUMBER.fullmatch(value) else literal(value, dialect)
        room -= len(text) + 2
        if room < 0:
            shown.append(f"and {len(column.accepted_values) - len(shown)} more")
            break
        shown.append(text)
    return "one of " + ", ".join(shown)


def _cut(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 3] + "..."


def _comment(text: str) -> str:
    return "-- " + _one_line(text)


def _one_line(text: str) -> str:
    """Text that can end neither its line nor a fenced block around it."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    return re.sub("`{3,}", "`", text) if "```" in text else text
