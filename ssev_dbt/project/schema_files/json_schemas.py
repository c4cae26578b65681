"""Reads the usual ways of writing a schema as JSON."""

import json
import re
from typing import Any

from ssev_dbt.project.schema_files.builder import DraftTable, MalformedSchema, SchemaBuilder

_TABLE_NAME = ("tablename", "table", "name")
_COLUMN_NAME = ("columnname", "column", "name", "field")
_DESCRIPTION = ("description", "comment", "columndescription", "note")
_COLUMNS = ("columns", "fields", "properties")


def read_json(text: str, builder: SchemaBuilder) -> None:
    try:
        _read(json.loads(text), builder)
    except json.JSONDecodeError as error:
        raise MalformedSchema(
            f"it is not valid JSON at line {error.lineno} ({error.msg})"
        ) from error
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise MalformedSchema("its JSON is not tables that hold columns") from error


def _get(thing: Any, *keys: str) -> Any:
    """The first of these keys, however it is cased or joined."""
    loose = {key.replace("_", "").lower(): value for key, value in thing.items()}
    return next((loose[key] for key in keys if loose.get(key) is not None), None)


def _read(data: Any, builder: SchemaBuilder) -> None:
    if isinstance(data, list):
        for item in data:
            _read_named(item, builder)
    elif isinstance(
        tables := _get(data, "tables", "tablemetadata", "schema", "models"), list | dict
    ):
        _read(tables, builder)
        for link in _get(data, "relationships", "foreignkeys") or ():
            owner, _, column = _get(link, "from").rpartition(".")
            if table := builder.find(_get(link, "fromtable") or owner):
                _reference(table, [column], link)
    elif isinstance(_get(data, *_TABLE_NAME, "dbid"), str):
        _read_named(data, builder)
    else:
        for name, body in data.items():
            if isinstance(body, list | dict):
                _table(builder.add(name), body)


def _read_named(item: Any, builder: SchemaBuilder) -> None:
    if "table_names_original" in item:
        _read_indexed(item, builder)
        return
    schema, name = _get(item, "tableschema", "schema"), _get(item, *_TABLE_NAME)
    table = builder.add(f"{schema}.{name}" if isinstance(schema, str) else name)
    if _get(item, *_COLUMNS) is None:  # a row of information_schema.columns
        _column(table, _get(item, "columnname", "column"), item)
    else:
        _table(table, item)


def _read_indexed(schema: Any, builder: SchemaBuilder) -> None:
    """The tables.json of Spider and BIRD."""
    tables = [builder.add(name) for name in schema["table_names_original"]]
    columns = schema["column_names_original"]
    for (owner, name), kind in zip(columns, schema["column_types"], strict=True):
        if owner >= 0:
            tables[owner].column(name, type=kind)
    keys = [i for key in schema.get("primary_keys", ()) for i in _as_list(key)]
    for number, table in enumerate(tables):
        table.key([columns[i][1] for i in keys if columns[i][0] == number], primary=True)
    for own, theirs in schema.get("foreign_keys", ()):
        target = schema["table_names_original"][columns[theirs][0]]
        tables[columns[own][0]].references.append(([columns[own][1]], target, [columns[theirs][1]]))


def _table(table: DraftTable, body: Any) -> None:
    columns = _get(body, *_COLUMNS) if isinstance(body, dict) else None
    if not isinstance(columns, list | dict):
        columns, body = body, {}
    if isinstance(columns, list):
        columns = {c if isinstance(c, str) else _get(c, *_COLUMN_NAME): c for c in columns}
        columns = {name: {} if facts == name else facts for name, facts in columns.items()}
    for name, facts in columns.items():
        _column(table, name, facts if isinstance(facts, dict) else {"type": facts})
    marked = [
        name
        for name, facts in columns.items()
        if (isinstance(facts, dict) and _get(facts, "primarykey", "isprimarykey", "pk"))
        or (isinstance(facts, str) and re.search(r"(?i)\bprimary key\b", facts))
    ]
    table.key(_as_list(_get(body, "primarykey", "primarykeys", "pk")) or marked, primary=True)
    table.description = str(_get(body, *_DESCRIPTION) or "")
    links = _get(body, "foreignkeys", "relationships") or ()
    if isinstance(links, dict):
        links = [{"column": column, "references": target} for column, target in links.items()]
    for link in links:
        own = _get(link, "columns", "column", "constrainedcolumns", "from")
        _reference(table, _as_list(own), link)


def _column(table: DraftTable, name: str, facts: Any) -> None:
    kind = str(_get(facts, "type", "datatype") or "")
    table.column(
        name,
        type=re.split(r"(?i)\s+(?:primary key|not null|references)\b", kind)[0],
        description=str(_get(facts, *_DESCRIPTION) or ""),
        not_null=_get(facts, "nullable", "isnullable") in (False, "NO")
        or bool(_get(facts, "notnull")),
        accepted_values=tuple(map(str, _as_list(_get(facts, "enum", "acceptedvalues")))),
    )
    if _get(facts, "unique"):
        table.key([name], primary=False)
    if target := _get(facts, "references", "foreignkey", "fk"):
        _reference(table, [name], {"references": target})


def _reference(table: DraftTable, columns: list[str], link: Any) -> None:
    target = _get(link, "references", "to") or link
    if isinstance(target, str):
        match = re.fullmatch(r"(.+?)\s*\((.+)\)|(.+)\.(.+)", target)
        name, theirs = filter(None, match.groups()) if match else (target, "")
        table.references.append((columns, name, re.findall(r"[^,\s][^,]*", theirs)))
    elif isinstance(target, dict):
        kinds = ("referenced", "referred", "references", "ref", "to")
        name = _get(target, *(f"{kind}table" for kind in kinds), "table")
        keys = [f"{kind}column{s}" for kind in kinds for s in ("s", "")]
        found = _get(target, *keys, *(() if target is link else ("columns", "column")))
        table.references.append((columns, str(name), _as_list(found)))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
