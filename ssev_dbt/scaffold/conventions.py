"""Names and places a new model as the project names and places its own."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.destination import (
    MART_PREFIXES,
    MAX_NAME,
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

_LAYER_WORDS: dict[Layer, set[str]] = {
    "staging": {"stg", "staging", "stage", "base"},
    "intermediate": {"int", "intermediate"},
}
_DIMENSION_PREFIXES = ("dim", "dimension")
_ABOUT_A_MODEL = re.compile(
    r"^\W*(create|build|make|add|write|scaffold)\b"
    r"|\b(materiali[sz]ed( as)?( an?)?( view)?|incrementally|incremental(?= (model|mart|table)))\b"
    r"|\bwith (a )?unit tests?\b"
    r"|\b(dbt|marts?|models?|dim|dimension|fact|table)\b( (with|showing|from)\b)?",
    re.IGNORECASE,
)


def layer_of(model: Table) -> Layer:
    """Judged by the prefix of the model's name, and then by its folders."""
    for clues in ({_prefix(model)}, set(model.path.lower().split("/")[:-1])):
        for layer, words in _LAYER_WORDS.items():
            if clues & words:
                return layer
    return "mart"


def is_raw(table: Table) -> bool:
    """Whether it should be read through a staging model. Most seeds are look-ups, and needn't."""
    return table.kind == "source" or (table.kind == "seed" and _prefix(table) == "raw")


def raw_parent(model: Table, catalog: Catalog) -> Table | None:
    """The one raw table that a model reads, itself or through a base model."""
    parents = [catalog.by_id[parent] for parent in model.parents if parent in catalog.by_id]
    parents = [table for table in parents if table.kind == "source"] or parents
    if len(parents) != 1:
        return None
    if is_raw(parents[0]):
        return parents[0] if parents[0].refs else None
    return raw_parent(parents[0], catalog) if is_base_model(parents[0]) else None


def is_base_model(model: Table) -> bool:
    """One that stands between a source and its staging model."""
    name, folder = model.name.lower(), Path(model.path).parent.name.lower()
    return name.endswith(("_tmp", "_base")) or name.startswith("base_") or folder in ("base", "tmp")


def raw_names(raw: Table) -> tuple[str, str]:
    """The source's name (empty for a seed) and the table's, in a form fit for a model's name."""
    function, *names = raw.refs[0]
    source, name = (
        re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", in_latin_letters(given)).lower()
        for given in (names[0], names[-1])
    )
    return source if function == "source" else "", name.removeprefix("raw_")


def in_latin_letters(text: str) -> str:
    """Some engines take no other letters in a model's name, as dbt does not quote it there."""
    if text.isascii():
        return text
    from anyascii import anyascii

    return re.sub(
        r"[^\x00-\x7f]+", lambda word: re.sub("['`]", "", anyascii(word[0]).lower()), text
    )


class NamingConventions:
    """With `layered`, a project that has no conventions yet gets dbt's three usual folders."""

    def __init__(self, project: Project, catalog: Catalog, layered: bool = False) -> None:
        if not project.model_paths:
            raise UsageError("The project has no model-paths.", "Add one to dbt_project.yml.")
        self._root, self._models_folder, self._by_id = (
            project.root,
            project.model_paths[0],
            catalog.by_id,
        )
        self._models_by_layer: dict[Layer, list[Table]] = {
            "staging": [],
            "intermediate": [],
            "mart": [],
        }
        for table in catalog.by_id.values():
            if table.kind == "model" and table.package == project.name:
                self._models_by_layer[layer_of(table)].append(table)
        self._layered = layered
        staging = self._models_by_layer["staging"]
        self._staging_models = [
            (model, raw_names(raw))
            for model in [model for model in staging if not is_base_model(model)] or staging
            if (raw := raw_parent(model, catalog))
        ]

    def mart_folder(self, reads: Sequence[Table] = ()) -> Path:
        """The folder of the marts that the new one reads, or else the one that holds most marts."""
        marts = self._models_by_layer["mart"]
        marts = [m for m in marts if re.search(r"(^|/)marts?/", m.path.lower())] or marts
        read = {table.id for table in reads}
        folder = self._commonest_folder([mart for mart in marts if mart.id in read] or marts)
        marts_folder = self._models_folder / "marts"
        if marts_folder.is_dir() and not (folder and folder.is_relative_to(marts_folder)):
            return marts_folder
        return folder or (
            marts_folder if self._layered or self._uses_folders() else self._models_folder
        )

    def mart_prefix(self, is_dimension: bool) -> str:
        """Such as `fct_` or `shop__`. Empty unless most of the project's marts have a prefix."""
        marts = self._models_by_layer["mart"]
        used = [prefix for mart in marts if (prefix := _prefix(mart)) in MART_PREFIXES]
        if len(used) * 2 <= len(marts):
            return _shared_prefix(marts)
        fitting = [prefix for prefix in used if (prefix in _DIMENSION_PREFIXES) == is_dimension]
        if not fitting and used[0] not in (*_DIMENSION_PREFIXES, "fct", "fact"):
            fitting = used
        return f"{_commonest(fitting) or ('dim' if is_dimension else 'fct')}_"

    def intermediate_path(self, stem: str) -> Path:
        """The new model's path, without a suffix."""
        models = self._models_by_layer["intermediate"]
        folder = self._commonest_folder(models) or self._new_folder("intermediate")
        prefix = _shared_prefix(models) or f"{self._layer_prefix('intermediate', 'int')}_"
        return folder / f"{prefix}{stem}"

    def staging_path(self, raw: Table, with_source: bool = False) -> Path:
        """The new model's path, without a suffix. `with_source` puts the source in its name."""
        source, name = raw_names(raw)
        separators = (
            next((j for j in ("__", "_") if f"_{its_source}{j}" in model.name.lower()), "")
            for model, (its_source, _) in self._staging_models
            if its_source
        )
        separator = _commonest(separators)  # "" if the project's names leave the source out
        if separator is None or (with_source and not separator):
            separator = "__"
        stem = f"{source}{separator}{name}" if source and separator else name
        return self._staging_folder(raw, source) / f"{self._layer_prefix('staging', 'stg')}_{stem}"

    def _staging_folder(self, raw: Table, source: str) -> Path:
        if folder := self._commonest_folder(
            m for m, (its_source, _) in self._staging_models if its_source == source
        ):
            return folder
        by_source = [
            m
            for m, (its_source, _) in self._staging_models
            if Path(m.path).parent.name == its_source
        ]
        if (folder := self._commonest_folder(by_source)) and len(by_source) * 2 >= len(
            self._staging_models
        ):
            return folder.parent / source
        if folder := self._commonest_folder(self._models_by_layer["staging"]):
            return folder
        declared = (self._root / raw.path).parent
        is_staging = "staging" in Path(raw.path).parts and declared.is_dir()
        return declared if is_staging else self._models_folder / "staging" / source

    def _layer_prefix(self, layer: Layer, default: str) -> str:
        used = (
            prefix
            for m in self._models_by_layer[layer]
            if (prefix := _prefix(m)) in _LAYER_WORDS[layer]
        )
        return _commonest(prefix for prefix in used if prefix != "base") or default

    def _new_folder(self, name: str) -> Path:
        flat = self._models_by_layer["staging"] and not self._uses_folders()
        return self._models_folder if flat else self._models_folder / name

    def _uses_folders(self) -> bool:
        return self._commonest_folder(self._models_by_layer["staging"]) not in (
            None,
            self._models_folder,
        )

    def _commonest_folder(self, models: Iterable[Table]) -> Path | None:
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
    """Where a new model goes. Until there is a `query`, the folder and prefix are a guess."""
    conventions, names = NamingConventions(project, catalog, layered), model_names(project, catalog)
    folder = conventions.mart_folder(query.tables if query else ())
    if name is None:
        prefix = conventions.mart_prefix(_is_dimension(question, query))
        stem = prefix + slug(in_latin_letters(_ABOUT_A_MODEL.sub(" ", question)))
        stem = stem[: MAX_NAME - 3].rstrip("_")  # with room for a number
        name = free_name(project, names, folder, "model", question, stem)
    elif (layer := layer_of(Table("", name))) != "mart":
        raws = [table for table in query.tables if is_raw(table)] if query else []
        if layer == "intermediate":
            folder = conventions.intermediate_path("").parent
        elif raws:
            folder = conventions.staging_path(raws[0]).parent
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


def _is_dimension(question: str, query: Query | None) -> bool:
    if re.search(r"\bdim(ension)?\b", question, re.IGNORECASE):
        return True
    if query is None or aggregates(query):
        return False
    return {table.name[:4].lower() for table in query.tables} == {"dim_"}


def _prefix(table: Table) -> str:
    prefix, separator, _ = table.name.lower().partition("_")
    return prefix if separator else ""


def _shared_prefix(models: Sequence[Table]) -> str:
    """What several models, and over half of them, have up to a double underscore."""
    prefixes = ["".join(model.name.rpartition("__")[:2]) for model in models]
    prefix = _commonest(prefixes) or ""
    return prefix if prefixes.count(prefix) > max(1, len(prefixes) / 2) else ""


def _commonest(values: Iterable[str]) -> str | None:
    counts = Counter(values)
    return min(counts, key=lambda value: (-counts[value], value), default=None)
