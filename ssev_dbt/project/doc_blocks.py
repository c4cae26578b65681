"""Finds the descriptions that are written with doc(). A manifest holds only what they render to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_bytes, read_yaml
from ssev_dbt.project.layout import YAML
from ssev_dbt.project.project import Project
from ssev_dbt.sql.jinja import OPENER

_DOC_CALL = re.compile(r"""\{\{-?\s*doc\s*\(\s*(?:['"][\w.]+['"]\s*,?\s*){1,2}\)\s*-?\}\}""")


def doc_references(project: Project, catalog: Catalog) -> dict[str, str]:
    """Each column description whose only Jinja is doc(), by the text that it renders to."""
    tables = {ref: table for table in catalog.by_id.values() for ref in table.refs}
    found: dict[str, str] = {}
    for path in sorted(project.layout.files("model-paths", "seed-paths", "snapshot-paths")):
        if not path.lower().endswith(YAML):
            continue
        with suppress(UsageError):  # dbt reports a broken file
            if b"doc" not in read_bytes(project.root / path, limit=None):
                continue
            for ref, entry in _entries(read_yaml(project.root / path)):
                for given in _listed(entry, "columns") if ref in tables else ():
                    column = tables[ref].column(str(given.get("name")))
                    text = str(given.get("description")).strip()
                    rest, calls = _DOC_CALL.subn("", text)
                    if column and column.description and calls and not OPENER.search(rest):
                        found.setdefault(column.description, text)
    return found


def _entries(document: Any) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    for section in ("models", "seeds", "snapshots"):
        for entry in _listed(document, section):
            yield ("ref", str(entry.get("name"))), entry
    for source in _listed(document, "sources"):
        for entry in _listed(source, "tables"):
            yield ("source", str(source.get("name")), str(entry.get("name"))), entry


def _listed(holder: Any, key: str) -> list[dict[str, Any]]:
    items = holder.get(key) if isinstance(holder, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
