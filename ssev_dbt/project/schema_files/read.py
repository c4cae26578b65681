"""A catalog from a file, for people with no dbt project or no database."""

import re
from hashlib import sha256
from pathlib import Path

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_export
from ssev_dbt.project.schema_files.builder import Malformed, SchemaBuilder
from ssev_dbt.project.schema_files.column_lists import read_column_lists
from ssev_dbt.project.schema_files.dbml import TABLE, read_dbml
from ssev_dbt.project.schema_files.json_shapes import read_json
from ssev_dbt.project.schema_files.mermaid import read_mermaid
from ssev_dbt.project.schema_files.statements import CREATE, read_statements

_FORMATS = (
    "Give CREATE TABLE statements, JSON, a Mermaid erDiagram, DBML, "
    "or lines such as students(id, name)."
)
# The content decides, since these files are named in every way.
_READERS = (
    (re.compile(r'\A\s*(?:\{|\[\s*[{\]"])'), read_json),
    (re.compile(r"^[ \t]*erDiagram\b", re.MULTILINE), read_mermaid),
    (TABLE, read_dbml),
    (CREATE, read_statements),
)


def read_schema(path: Path, dialect: str) -> Catalog:
    text = read_export(path)
    reader = next((read for sign, read in _READERS if sign.search(text)), read_column_lists)
    draft = SchemaBuilder(dialect)
    try:
        reader(text.replace("\0", ""), draft)
        tables = draft.tables()
        if not tables:
            raise Malformed("it holds no tables")
    except Malformed as error:
        raise UsageError(f"Can't read the schema in {path}: {error}.", _FORMATS) from error
    # Bytes that are no text may stand in a dump's rows, but not in what we take from it.
    if "\ufffd" in repr(tables):
        raise UsageError(f"{path} is not UTF-8 or UTF-16 text.", "Save it as UTF-8.")
    return Catalog(dialect, tables, stamp=sha256(f"{dialect}\n{text}".encode()).hexdigest())
