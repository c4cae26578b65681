"""Reads a project that dbt can't parse because it has a ref() to a model that is gone."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import SetupError
from ssev_dbt.project.manifest import read_catalog
from ssev_dbt.project.partial import MAX_ROUNDS, PartialProject
from ssev_dbt.project.project import Project

PLACEHOLDER = "select 1 as placeholder"


@dataclass(frozen=True)
class MissingModels:
    project: Project  # it reads the mirror's manifest, so it lasts only as long as the mirror
    catalog: Catalog
    readers: dict[str, list[str]]  # the names of the files that read each missing model


def find_missing_models(partial: PartialProject, error: SetupError) -> MissingModels:
    """Parses with a placeholder for each. Raises dbt's error if it has another cause."""
    project, readers = partial.project, dict[str, list[str]]()
    for _ in range(MAX_ROUNDS):
        found = partial.missing_models(error)
        if not (project.model_paths and found.keys() - readers.keys()):
            break
        for name, paths in found.items():
            readers[name] = sorted({path.stem for path in paths})
            partial.substitute(placeholder_path(project, name), PLACEHOLDER)
        try:
            partial.run("parse", "--write-json")
        except SetupError as another:
            error = another
        else:
            manifest = partial.target_path / "manifest.json"
            catalog = _without(
                read_catalog(manifest), {f"model.{project.name}.{n}" for n in readers}
            )
            return MissingModels(project.with_manifest(manifest), catalog, readers)
    raise error


def placeholder_path(project: Project, name: str) -> Path:
    return project.model_paths[0] / f"{name}.sql"


def _without(catalog: Catalog, ids: set[str]) -> Catalog:
    def detached(table: Table) -> Table:
        parents = tuple(parent for parent in table.parents if parent not in ids)
        keys = tuple(key for key in table.foreign_keys if key.to_table not in ids)
        return replace(table, parents=parents, foreign_keys=keys)

    return replace(catalog, tables=tuple(detached(t) for t in catalog.tables if t.id not in ids))
