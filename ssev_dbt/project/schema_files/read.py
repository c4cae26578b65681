"""A catalog from a schema file, for people with no dbt project or no database."""

import re
from hashlib import sha256
from pathlib import Path

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_export
from ssev_dbt.project.schema_files.builder import (
    NAME,
    PATH,
    MalformedSchema,
    SchemaBuilder,
    split_list,
)
from ssev_dbt.project.schema_files.ddl import CREATE_TABLE, read_ddl
from ssev_dbt.project.schema_files.diagrams import DBML_TABLE, read_dbml, read_mermaid
from ssev_dbt.project.schema_files.json_schemas import read_json

_LIST = re.compile(
    rf"[\s,;*-]*(?:table[ \t:]+)?({PATH})[ \t]*"
    r"(?::?[ \t]*\(((?:[^()]|\([^()]*\))*)\)|:([^\n]+))",
    re.IGNORECASE,
)
_TARGET = re.compile(
    rf"(?:->|→|\breferences\b|\bfk\b(?: to)?)\s*({NAME})(?:[.(]({NAME})\)?)?", re.IGNORECASE
)
_MARK = re.compile(r"\b(?:pk|primary key|fk)\b|\(\s*(?:pk|fk)\s*\)", re.IGNORECASE)


def _read_column_lists(text: str, builder: SchemaBuilder) -> None:
    """Reads lists such as `students(id, name)` or `students: id, name`."""
    text = re.sub(r"(?m)(?:^[ \t]*#|--|//).*", "", text)
    position = 0
    while listed := _LIST.match(text, position):
        table = builder.add(listed[1])
        primary = []
        for item in split_list(listed[2] or listed[3] or ""):
            name = re.search(NAME, item)
            if not name:
                raise MalformedSchema(f"{item!r} in {listed[1]} is not a column")
            rest = item[name.end() :]
            table.column(name[0], type=_MARK.sub("", _TARGET.sub("", rest)).strip(" :*"))
            primary += [name[0]] if re.search(r"(?i)\bpk\b|primary key|\*", item) else []
            if target := _TARGET.search(rest):
                table.references.append(([name[0]], target[1], [target[2]] if target[2] else []))
        table.key(primary, primary=True)
        position = listed.end()
    if rest := text[position:].lstrip(" \t\n,;."):
        line = text.count("\n", 0, len(text) - len(rest)) + 1
        raise MalformedSchema(f"line {line} is not a table with its columns")


_FORMATS = (
    "Give CREATE TABLE statements, JSON, a Mermaid erDiagram, DBML, "
    "or lines such as students(id, name)."
)
# The content decides, since these files are named in every way.
_READERS = (
    (re.compile(r'\A\s*(?:\{|\[\s*[{\]"])'), read_json),
    (re.compile(r"^[ \t]*erDiagram\b", re.MULTILINE), read_mermaid),
    (DBML_TABLE, read_dbml),
    (CREATE_TABLE, read_ddl),
)


def read_schema(path: Path, dialect: str) -> Catalog:
    text = read_export(path)
    reader = next((read for pattern, read in _READERS if pattern.search(text)), _read_column_lists)
    builder = SchemaBuilder(dialect)
    try:
        reader(text.replace("\0", ""), builder)
        tables = builder.tables()
        if not tables:
            raise MalformedSchema("it holds no tables")
    except MalformedSchema as error:
        raise UsageError(f"Can't read the schema in {path}: {error}.", _FORMATS) from error
    # A dump's rows may hold bytes that are not text. Its names and descriptions may not.
    if "\ufffd" in repr(tables):
        raise UsageError(f"{path} is not UTF-8 or UTF-16 text.", "Save it as UTF-8.")
    return Catalog(dialect, tables, stamp=sha256(f"{dialect}\n{text}".encode()).hexdigest())
