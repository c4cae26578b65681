"""Where a project keeps each layer of its models and what it calls them, learned from those."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.destination import (
    MART_PREFIXES,
    Destination,
    destination_at,
    free_name,
    slug,
    valid_name,
)
from ssev_dbt.project.project import Project
from ssev_dbt.scaffold.data_tests import aggregates
from ssev_dbt.sql.query import Query

Layer = Literal["staging", "intermediate", "mart"]

_SIGNS: dict[Layer, set[str]] = {
    "staging": {"stg", "staging", "stage", "base"},
    "intermediate": {"int", "intermediate"},
}
_DIMENSIONS = ("dim", "dimension")
_ABOUT_A_MODEL = re.compile(
    r"^\W*(create|build|make|add|write|scaffold)\b"
    r"|\b(dbt|marts?|models?|dim|dimension|fact|table)\b( (with|showing|from)\b)?",
    re.IGNORECASE,
)


def layer_of(model: Table) -> Layer:
    for marks in ({_prefix(model)}, set(model.path.lower().split("/")[:-1])):
        for layer, signs in _SIGNS.items():
            if marks & signs:
                return layer
    return "mart"


def is_raw(table: Table) -> bool:
    """Whether it should be read through a staging model. Most seeds are look-ups, and needn't."""
    return table.kind == "source" or (table.kind == "seed" and _prefix(table) == "raw")


def raw_names(raw: Table) -> tuple[str, str]:
    """Its source's name, which a seed lacks, and its own."""
    function, *names = raw.refs[0]
    source, name = (re.sub(r"\W", "_", n.lower(), flags=re.ASCII) for n in (names[0], names[-1]))
    return source if function == "source" else "", name.removeprefix("raw_")


class NamingConventions:
    """With `layered`, a project that has no habits yet gets dbt's three folders."""

    def __init__(self, project: Project, catalog: Catalog, layered: bool = False) -> None:
        if not project.model_paths:
            raise UsageError("The project has no model-paths.", "Add one to dbt_project.yml.")
        self._root, self._models, self._by_id = project.root, project.model_paths[0], catalog.by_id
        self._own: dict[Layer, list[Table]] = {"staging": [], "intermediate": [], "mart": []}
        for table in catalog.by_id.values():
            if table.kind == "model" and table.package == project.name:
                self._own[layer_of(table)].append(table)
        self._layered = layered
        self._staged = [
            (model, raw_names(raw))
            for model in self._own["staging"]
            for parent in model.parents[:1]
            if (raw := self._by_id.get(parent)) and is_raw(raw) and raw.refs
        ]

    def mart_folder(self, reads: Sequence[Table] = ()) -> Path:
        """Beside the marts that it reads, or else where most are."""
        marts = self._own["mart"]
        marts = [m for m in marts if re.search(r"(^|/)marts?/", m.path.lower())] or marts
        read = {table.id for table in reads}
        folder = self._usual([mart for mart in marts if mart.id in read] or marts)
        fresh = self._models / "marts"
        if fresh.is_dir() and not (folder and folder.is_relative_to(fresh)):
            return fresh
        return folder or (fresh if self._layered or self._in_folders() else self._models)

    def mart_prefix(self, is_dimension: bool) -> str:
        marts = self._own["mart"]
        used = [prefix for mart in marts if (prefix := _prefix(mart)) in MART_PREFIXES]
        if len(used) * 2 <= len(marts):
            return ""
        fitting = [prefix for prefix in used if (prefix in _DIMENSIONS) == is_dimension]
        if not fitting and used[0] not in (*_DIMENSIONS, "fct", "fact"):
            fitting = used
        return f"{_commonest(fitting) or ('dim' if is_dimension else 'fct')}_"

    def intermediate(self, stem: str) -> Path:
        """The new model's path, less its ending."""
        models = self._own["intermediate"]
        folder = self._usual(models) or self._new_folder("intermediate")
        return folder / f"{self._layer_prefix('intermediate', 'int')}_{stem}"

    def staging(self, raw: Table, with_source: bool = False) -> Path:
        """The new model's path, less its ending. `with_source` puts the source in its name."""
        source, name = raw_names(raw)
        joints = (
            next((j for j in ("__", "_") if f"_{theirs}{j}" in model.name.lower()), "")
            for model, (theirs, _) in self._staged
            if theirs
        )
        joint = _commonest(joints)
        joint = "__" if joint is None or (with_source and not joint) else joint
        stem = f"{source}{joint}{name}" if source and joint else name
        return self._staging_folder(raw, source) / f"{self._layer_prefix('staging', 'stg')}_{stem}"

    def _staging_folder(self, raw: Table, source: str) -> Path:
        if folder := self._usual(m for m, (theirs, _) in self._staged if theirs == source):
            return folder
        by_source = [m for m, (theirs, _) in self._staged if Path(m.path).parent.name == theirs]
        if (folder := self._usual(by_source)) and len(by_source) * 2 >= len(self._staged):
            return folder.parent / source
        if folder := self._usual(self._own["staging"]):
            return folder
        declared = (self._root / raw.path).parent
        is_staging = "staging" in Path(raw.path).parts and declared.is_dir()
        return declared if is_staging else self._models / "staging" / source

    def _layer_prefix(self, layer: Layer, default: str) -> str:
        used = (prefix for m in self._own[layer] if (prefix := _prefix(m)) in _SIGNS[layer])
        return _commonest(prefix for prefix in used if prefix != "base") or default

    def _new_folder(self, name: str) -> Path:
        flat = self._own["staging"] and not self._in_folders()
        return self._models if flat else self._models / name

    def _in_folders(self) -> bool:
        return self._usual(self._own["staging"]) not in (None, self._models)

    def _usual(self, models: Iterable[Table]) -> Path | None:
        folder = _commonest(model.path.rpartition("/")[0] for model in models)
        return None if folder is None else self._root / folder


def model_destination(
    project: Project,
    catalog: Catalog,
    question: str,
    name: str | None,
    force: bool,
    query: Query | None = None,
    layered: bool = False,
) -> Destination:
    """By the project's habits. Until there is a `query`, the folder and prefix are a guess."""
    conventions, names = NamingConventions(project, catalog, layered), model_names(project, catalog)
    folder = conventions.mart_folder(query.tables if query else ())
    if name is None:
        is_dimension = bool(re.search(r"\bdim(ension)?\b", question, re.IGNORECASE)) or bool(
            query
            and not aggregates(query)
            and {table.name[:4].lower() for table in query.tables} == {"dim_"}
        )
        stem = conventions.mart_prefix(is_dimension) + slug(_ABOUT_A_MODEL.sub(" ", question))
        name = free_name(project, names, folder, "model", question, stem)
    elif (layer := layer_of(Table("", name))) != "mart":
        raws = [table for table in query.tables if is_raw(table)] if query else []
        if layer == "intermediate" or raws:
            folder = (
                conventions.staging(raws[0]) if layer == "staging" else conventions.intermediate("")
            ).parent
    return destination_at(project, names, folder / valid_name(name), "model", force)


def model_names(project: Project, catalog: Catalog) -> dict[str, str]:
    """The names that no new model may take, in lower case, with the file that holds each.

    A model that is named like a source in its own schema would be built over that source.
    """
    stored = [(table, table.relation) for table in catalog.by_id.values() if table.relation]
    schemas = {place.schema.lower() for table, place in stored if table.kind == "model"}
    near = ((t, place) for t, place in stored if not schemas or place.schema.lower() in schemas)
    tables = {place.identifier.lower(): f"a table of {table.path}" for table, place in near}
    return tables | project.names()


def _prefix(table: Table) -> str:
    prefix, joint, _ = table.name.lower().partition("_")
    return prefix if joint else ""


def _commonest(values: Iterable[str]) -> str | None:
    counts = Counter(values)
    return min(counts, key=lambda value: (-counts[value], value), default=None)
