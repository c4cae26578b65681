"""A table as the CREATE TABLE text that prompts show."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType

from msgspec.structs import replace

from ssev_dbt.context.remarks import Remarks, footnotes_for, plain_text, shortened
from ssev_dbt.core.catalog import Catalog, Column, ForeignKey, Table
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import literal, quote, quote_short, traits

TABLE_DESCRIPTION_CHARS = 1000
COLUMN_DESCRIPTION_CHARS = 600
TYPE_CHARS = 400
VALUE_LIST_CHARS = 400
ALWAYS_NULL = "always NULL"

_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def ddl(
    table: Table,
    catalog: Catalog,
    notes: Mapping[str, str] = MappingProxyType({}),
    *,
    accepted_values: bool = True,
    is_personal: Callable[[Table, str], bool] | None = None,
    omitted_columns: int = 0,
    footnotes: Mapping[str, str] | None = None,
) -> str:
    """`is_personal` names personal columns beyond those that the project marks.

    With `footnotes`, which several tables share, the caller shows them.
    """
    dialect = catalog.dialect
    clauses, constraints = _key_clauses(table, catalog)
    about = Remarks(table, catalog, accepted_values, is_personal)
    marks = footnotes_for(table.columns) if footnotes is None else footnotes
    items, always_null = [], []
    for column in table.columns:
        data_type = _one_line(shortened(column.type, TYPE_CHARS))
        text = f"{_quoted(column.name, dialect)} {data_type}".rstrip()
        clause = clauses.get(column.name, "")
        if notes.get(column.name) == ALWAYS_NULL and not clause:
            always_null.append(text)
            continue
        lists_values = (
            accepted_values
            and bool(column.accepted_values)
            and not (table.personal if column.personal is None else column.personal)
            and not (is_personal and is_personal(table, column.name))
        )
        remarks = (
            shortened(about.description(column, marks), COLUMN_DESCRIPTION_CHARS),
            about.formula(column),
            about.unit(column),
            about.role(column),
            _value_list(column, dialect) if lists_values else "",
            notes.get(column.name, ""),
        )
        if column.not_null and "PRIMARY KEY" not in clause:
            text += " NOT NULL"
        items.append((text + clause, _joined(remarks)))
    if always_null:
        items.append((", ".join(always_null), ("each " if always_null[1:] else "") + ALWAYS_NULL))
    items += [(constraint, "") for constraint in constraints]

    lines = (
        [_comment(shortened(plain_text(table.description), TABLE_DESCRIPTION_CHARS))]
        if table.description
        else []
    )
    lines += map(_comment, about.about_rows())
    if table.required_filter:
        partition = _quoted(table.required_filter, dialect)
        lines.append(_comment(f"Every query must filter on the partition column {partition}."))
    lines.append(f"CREATE TABLE {quote_short(table.name, dialect)} (")
    for position, (text, remark) in enumerate(items, 1):
        comma = "," if position < len(items) else ""
        lines.append(f"  {text}{comma} {_comment(remark)}" if remark else f"  {text}{comma}")
    if omitted_columns:
        lines.append(f"  -- {omitted_columns} more not shown")
    elif not items:
        lines.append("  -- columns unknown")
    return "\n".join([*lines, ");", *(footnote_lines(marks) if footnotes is None else ())])


def footnote_lines(footnotes: Mapping[str, str]) -> list[str]:
    return [
        _comment(f"{mark} {shortened(sentence, COLUMN_DESCRIPTION_CHARS)}")
        for sentence, mark in footnotes.items()
    ]


def without_outside_keys(tables: Iterable[Table]) -> tuple[Table, ...]:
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


def _key_clauses(table: Table, catalog: Catalog) -> tuple[dict[str, str], list[str]]:
    """The clauses of one-column keys, by column, and the table constraints of longer keys."""
    clauses: dict[str, str] = defaultdict(str)
    constraints = []
    for position, key in enumerate(table.unique_keys):
        names = real_names(key, table)
        kind = "UNIQUE" if position else "PRIMARY KEY"
        if len(names) == 1:
            clauses[names[0]] += f" {kind}"
        elif names:
            constraints.append(f"{kind} {_column_list(names, catalog.dialect)}")
    for foreign in dict.fromkeys(table.foreign_keys):
        names = real_names(foreign.columns, table)
        if not names or not (target := _referenced(foreign, catalog)):
            continue
        if len(names) == 1:
            clauses[names[0]] += f" REFERENCES {target}"
        else:
            constraints.append(
                f"FOREIGN KEY {_column_list(names, catalog.dialect)} REFERENCES {target}"
            )
    return clauses, constraints


def _referenced(key: ForeignKey, catalog: Catalog) -> str:
    table = catalog.by_id.get(key.to_table)
    if table is None or any(out.table is table for out in catalog.left_out):
        return ""
    names = real_names(key.to_columns, table) or key.to_columns
    return quote_short(table.name, catalog.dialect) + (
        _column_list(names, catalog.dialect) if names else ""
    )


def real_names(names: Sequence[str], table: Table) -> tuple[str, ...]:
    """The names as the warehouse spells them, which docs may not. Empty if one is missing."""
    found = tuple(column.name for name in names if (column := table.column(name)))
    return found if len(found) == len(names) else ()


def qualified_name(table: Table, column: str, dialect: str) -> str:
    return _one_line(f"{quote_short(table.name, dialect)}.{_quoted(column, dialect)}")


def _column_list(names: tuple[str, ...], dialect: str) -> str:
    return f"({', '.join(_quoted(name, dialect) for name in names)})"


@lru_cache(maxsize=4096)
def _quoted(name: str, dialect: str) -> str:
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


def _joined(remarks: Iterable[str]) -> str:
    *first, last = [remark for remark in remarks if remark] or [""]
    return "; ".join([*(r if r.endswith("..") else r.removesuffix(".") for r in first), last])


def _comment(text: str) -> str:
    return "-- " + _one_line(text)


def _one_line(text: str) -> str:
    """Removes line breaks and code fences, so that the text can't break out of a comment."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    return re.sub("`{3,}", "`", text) if "```" in text else text
