"""What `check` reads from dbt's artifacts beside the catalog."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.cache import digest
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.project.nodes import read_artifact
from ssev_dbt.project.project import Project


class FileNode(Struct, gc=False):
    package_name: str = ""
    original_file_path: str = ""
    raw_code: str | None = None
    compiled_code: str | None = None


class _Files(Struct):
    nodes: dict[str, FileNode]
    disabled: dict[str, list[FileNode]] | None = None


def offline_catalog(project: Project, catalog: Catalog) -> Catalog:
    """Docs list only some columns, so a table that catalog.json lacks may have any.

    A model whose file is gone is dropped, though an old manifest may still list it.
    """

    def is_gone(table: Table) -> bool:
        return table.package == project.name and not (project.root / table.path).exists()

    tables = tuple(
        replace(table, columns=(), docs_only=False) if table.docs_only else table
        for table in catalog.tables
        if not is_gone(table)
    )
    shape = [(table.id, len(table.columns)) for table in tables]
    return replace(catalog, tables=tables, stamp=digest(catalog.stamp, shape))


def manifest_files(manifest: Path, package: str) -> tuple[dict[str, FileNode], set[str]]:
    """The package's enabled nodes by their paths, and the paths of its disabled ones."""
    found = read_artifact(manifest, _Files, "Run `dbt parse` to write it again.")
    disabled = [node for nodes in (found.disabled or {}).values() for node in nodes]
    on, off = (
        {n.original_file_path.replace("\\", "/"): n for n in nodes if n.package_name == package}
        for nodes in (found.nodes.values(), disabled)
    )
    return on, set(off)
