"""Merges what the project documents into the columns that the warehouse really has."""

import re

from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog, Column, ForeignKey, Table


def with_real_columns(table: Table, real: tuple[Column, ...]) -> Table:
    """The table with these columns, in their order and spelling, and with its own docs."""
    names = {column.name for column in real}
    exact = {column.name: column for column in table.columns}
    loose = {_bare(column.name).lower(): column for column in table.columns}
    # A mark must not be lost to another spelling of the name.
    marked = {_bare(column.name).lower() for column in table.columns if column.personal}
    columns = []
    for column in real:
        lower = column.name.lower()
        docs = exact.get(column.name) or loose.get(lower)
        if docs and (docs.name == column.name or docs.name not in names):
            column = replace(
                docs,
                name=column.name,
                type=column.type or docs.type,
                description=docs.description or column.description,
            )
        columns.append(replace(column, personal=True) if lower in marked else column)
    if paths := [docs for docs in table.columns if "." in docs.name]:
        columns += _nested(paths, real)
    return replace(table, columns=tuple(columns), docs_only=False)


def with_real_keys(catalog: Catalog) -> Catalog:
    """Spells keys as their columns are spelled, and drops those that name a missing column."""
    return replace(catalog, tables=tuple(_with_keys(table, catalog) for table in catalog.tables))


def _nested(paths: list[Column], real: tuple[Column, ...]) -> list[Column]:
    """Documented fields, such as `billing.city`, that the type of a real column bears out."""
    by_name = {column.name.lower(): column for column in real}
    kept = []
    for docs in paths:
        root_name, *fields = _bare(docs.name).split(".")
        root = by_name.get(root_name.lower())
        if root is None or _bare(docs.name).lower() in by_name:
            continue
        lists_fields = re.search(r"struct\s*[<(]", root.type, re.IGNORECASE)
        listed = set(re.findall(r"\w+", root.type.lower()))
        if not lists_fields or docs.personal or listed.issuperset(f.lower() for f in fields):
            kept.append(replace(docs, name=".".join([root.name, *fields])))
    return kept


def _with_keys(table: Table, catalog: Catalog) -> Table:
    unique_keys = [_spelled(key, table) for key in table.unique_keys]
    foreign_keys = [
        ForeignKey(own, key.to_table, theirs)
        for key in table.foreign_keys
        if (own := _spelled(key.columns, table))
        and (target := catalog.by_id.get(key.to_table))
        and (theirs := _spelled(key.to_columns, target))
    ]
    # The filter may be on a pseudo-column, such as _PARTITIONTIME, which no listing shows.
    partition = table.required_filter and table.column(table.required_filter)
    return replace(
        table,
        unique_keys=tuple(dict.fromkeys(key for key in unique_keys if key)),
        foreign_keys=tuple(dict.fromkeys(foreign_keys)),
        required_filter=partition.name if partition else table.required_filter,
    )


def _spelled(names: tuple[str, ...], table: Table) -> tuple[str, ...]:
    found = tuple(column.name for name in names if (column := table.column(_bare(name))))
    return found if len(found) == len(names) else ()


def _bare(name: str) -> str:
    return name.strip('"`')
