"""Reads from the YAML files what a manifest loses: doc() calls, and entries with no model."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_bytes, read_yaml
from ssev_dbt.project.layout import YAML
from ssev_dbt.project.project import Project
from ssev_dbt.sql.jinja import OPENER, Ref

_DOC_CALL = re.compile(r"""\{\{-?\s*doc\s*\(\s*(?:['"][\w.]+['"]\s*,?\s*){1,2}\)\s*-?\}\}""")


@dataclass(frozen=True)
class YamlEntry:
    path: str
    columns: frozenset[str]  # in lower case
    tested: frozenset[str]


def doc_references(project: Project, catalog: Catalog) -> dict[str, str]:
    """Each column description whose only Jinja is doc(), by the text that it renders to."""
    tables = {ref: table for table in catalog.by_id.values() for ref in table.refs}
    found: dict[str, str] = {}
    for _, ref, entry in _entries_in_files(project, "doc"):
        for given in _listed(entry, "columns") if ref in tables else ():
            column = tables[ref].column(str(given.get("name")))
            text = str(given.get("description")).strip()
            rest, calls = _DOC_CALL.subn("", text)
            if column and column.description and calls and not OPENER.search(rest):
                found.setdefault(column.description, text)
    return found


def find_entry(project: Project, name: str) -> YamlEntry | None:
    for path, ref, entry in _entries_in_files(project, name):
        if ref == ("ref", name):
            columns = {str(c.get("name")).lower(): c for c in _listed(entry, "columns")}
            tested = (n for n, c in columns.items() if c.get("tests") or c.get("data_tests"))
            return YamlEntry(path, frozenset(columns), frozenset(tested))
    return None


def files_by_model(project: Project) -> dict[str, str]:
    """The path of the YAML file that has an entry for each model."""
    entries = _entries_in_files(project, "models")
    return {ref[1]: path for path, ref, _ in entries if ref[0] == "ref"}


def _entries_in_files(project: Project, word: str) -> Iterator[tuple[str, Ref, dict[str, Any]]]:
    """Only the files that hold `word` are parsed."""
    for path in sorted(project.layout.files("model-paths", "seed-paths", "snapshot-paths")):
        with suppress(UsageError):  # dbt reports a broken file
            file = project.root / path
            if path.lower().endswith(YAML) and word.encode() in read_bytes(file, limit=None):
                yield from ((path, ref, entry) for ref, entry in _entries(read_yaml(file)))


def _entries(document: Any) -> Iterator[tuple[Ref, dict[str, Any]]]:
    for section in ("models", "seeds", "snapshots"):
        for entry in _listed(document, section):
            yield ("ref", str(entry.get("name"))), entry
    for source in _listed(document, "sources"):
        for entry in _listed(source, "tables"):
            yield ("source", str(source.get("name")), str(entry.get("name"))), entry


def _listed(holder: Any, key: str) -> list[dict[str, Any]]:
    items = holder.get(key) if isinstance(holder, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
