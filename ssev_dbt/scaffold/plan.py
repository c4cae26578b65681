"""Splits one query into staging, intermediate and mart models.

It calls no language model and builds nothing. Each split is kept only if the rows stay the same.
"""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import intermediate_question
from ssev_dbt.core.wording import singular
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.request import WriteOptions
from ssev_dbt.project.destination import MAX_NAME, numbered_names
from ssev_dbt.project.project import Project
from ssev_dbt.project.yaml_entries import files_by_model
from ssev_dbt.scaffold.base_models import base_model_path
from ssev_dbt.scaffold.conventions import (
    Layer,
    NamingConventions,
    is_base_model,
    is_raw,
    layer_of,
    model_names,
    raw_names,
)
from ssev_dbt.scaffold.formatter import find_formatter
from ssev_dbt.scaffold.house_style import learn_house_style
from ssev_dbt.scaffold.intermediate import Step, find_steps
from ssev_dbt.scaffold.materialization import draft_materialized
from ssev_dbt.scaffold.model import Model
from ssev_dbt.scaffold.restyle import same_answer
from ssev_dbt.scaffold.staging import as_inlined, as_replacement, with_staging_models
from ssev_dbt.scaffold.staging_draft import StagingDrafter, source_name
from ssev_dbt.scaffold.staging_examples import Neighbour, as_read, find_neighbours
from ssev_dbt.scaffold.templates import as_template, filled, names_table, shared
from ssev_dbt.sql.ctes import keeps_rows
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import columns_read
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.session import Session

MAX_INTERMEDIATE_MODELS = 8


@dataclass(frozen=True)
class NewModel:
    path: Path  # without a suffix
    layer: Layer
    purpose: str
    model: Model
    shared_yaml: Path | None = None  # the file that holds its neighbours' entries
    has_yaml: bool = True


class Plan:
    """The models to write, parents first. `executor` can read them as if they were built."""

    def __init__(self, job: Job, project: Project, missing: Collection[str] = ()) -> None:
        """`missing` names the models that have a ref() but no file."""
        self._missing = missing
        self.executor = job.executor
        self.models: list[NewModel] = []
        self.conventions = NamingConventions(project, job.catalog, layered=True)
        self._project, self._log = project, job.log
        self._settings, self._cache = job.settings, job.cache
        self._style = cache(partial(learn_house_style, project, job.catalog))

    def add(
        self,
        path: Path,
        layer: Layer,
        purpose: str,
        candidate: Candidate,
        options: WriteOptions | None = None,
    ) -> Table:
        self._log.progress.stage(f"Proving {path.name}")
        formatter = find_formatter(self._project.root, path.with_suffix(".sql"))
        model = draft_materialized(
            self.executor,
            self._log,
            candidate,
            formatter,
            self._style(layer),
            options or WriteOptions(),
        )
        return self._append(NewModel(path, layer, purpose, model))

    def staging_models(self, raw: Table) -> list[Table]:
        """The staging models that the project has for a raw table, built or not."""
        found = self._staging_children(raw)
        if not self._has_base_layer:
            return found
        return [m for t in found for m in (self._staging_children(t) if is_base_model(t) else [t])]

    def staging_path(self, raw: Table) -> Path:
        """The name includes the source if another source's table of this name has taken it."""
        path = self.conventions.staging_path(raw)
        for name in self._missing:  # the ref() may have it in the singular or the plural
            path = path.with_name(name) if singular(name) == singular(path.name) else path
        others = (t for t in self.executor.catalog.by_id.values() if is_raw(t) and t.id != raw.id)
        namesakes = [t for t in others if t.refs and raw_names(t)[1] == raw_names(raw)[1]]
        if not raw.refs[0][-1].isascii() and raw_names(raw) in map(raw_names, namesakes):
            # Other scripts have many words that are the same in Latin letters.
            return path.with_name(f"{path.name}_{digest(raw.refs[0][-1])[:4]}")
        is_taken = any(m.name == path.name for t in namesakes for m in self.staging_models(t))
        return self.conventions.staging_path(raw, with_source=True) if is_taken else path

    def add_staging_model(
        self, raw: Table, unchanged: Collection[str] = (), filtered: bool = True
    ) -> Table:
        """`unchanged` columns keep their values. Without `filtered`, every row stays."""
        if not raw.columns:
            hint = "Run `dbt docs generate`, or leave out --offline."
            raise UsageError(f"The columns of {raw.name} are not known.", hint)
        path, catalog, style = self.staging_path(raw), self.executor.catalog, self._style("staging")
        neighbours = find_neighbours(style.neighbours, catalog, raw)

        def drafter(alike: list[Neighbour]) -> StagingDrafter:
            return StagingDrafter(
                self._project,
                self.executor,
                self._offline_executor(),
                self._log,
                style,
                raw,
                alike,
                unchanged,
                filtered,
                self._missing,
            )

        read, names = self._base_model(raw), model_names(self._project, catalog)
        base_path = base_model_path(neighbours, raw, path)
        if read is raw and base_path and base_path.name.lower() not in names:
            self._log.progress.stage(f"Proving {base_path.name}")
            bases = [Neighbour(n.base, n.raw) for n in neighbours if n.base]
            model = drafter(bases).base_model(base_path.with_suffix(".sql"))
            purpose = f"The rows of {source_name(raw)}, for its staging model."
            base = self._append_staging(base_path, purpose, model, bases, raw)
            # Its staging model inherits what the source says, and not our own descriptions.
            self._make_readable(read := replace(base, columns=as_read(raw, base).columns))
            if base_path.name in self._missing and path.name.lower() in names:
                return read  # the staging model is still there
        self._log.progress.stage(f"Proving {path.name}")
        model = drafter(neighbours).staging_model(path.with_suffix(".sql"), read)
        purpose = raw.description or f"The rows of {source_name(raw)}, staged."
        return self._append_staging(path, purpose, model, neighbours, raw)

    def read_from_staging(self, winner: Candidate) -> Candidate:
        """Replace each raw table with a staging model, wherever the result stays the same."""
        assert winner.query
        current = winner
        for raw in filter(is_raw, winner.query.tables):
            before = self.executor, list(self.models)
            rewrites = self._staged_rewrites(current, raw)
            if rewrite := next((new for new in rewrites if self._agree(winner, new)), None):
                current = rewrite
            else:
                self.executor, self.models = before
                self._log.warn(
                    f"{source_name(raw)} is read directly: no staging model could be "
                    "shown to pass on the rows and columns that the query needs."
                )
        return current

    def extract_intermediate_models(
        self, mart: Candidate, mart_name: str, taken_names: set[str]
    ) -> Candidate:
        """Move each CTE or subquery that aggregates or joins, and is then joined, to a model."""
        for _ in range(MAX_INTERMEDIATE_MODELS):
            assert mart.query
            for step in find_steps(mart.query):
                if shorter := self._extract(mart, step, mart_name, taken_names):
                    mart = shorter
                    break
            else:
                break
        return mart

    def _staged_rewrites(self, reader: Candidate, raw: Table) -> Iterator[Candidate]:
        """The query, run on each staging model of `raw`. One is planned if there is none."""
        assert reader.query
        for model in self.staging_models(raw) or self._new_staging_models(raw, reader.query):
            if inlined := as_inlined(self.executor.guard, model):
                self._make_readable(inlined)
            if staged := as_replacement(self.executor, inlined or model, raw, reader.query):
                for in_place in (True, False):
                    text = with_staging_models(reader.query, {raw.id: staged}, in_place)
                    yield self.executor.run(text, reader.generator)

    def _new_staging_models(self, raw: Table, reader: Query) -> Iterator[Table]:
        """First with the filters of its neighbours and then, in its place, with every row."""
        read = {name.split(".")[0] for table, name in columns_read(reader) if table == raw.id}
        before = self.executor, list(self.models)
        table = self.add_staging_model(raw, read)
        yield table
        queries = (new.model.candidate.query for new in self.models[len(before[1]) :])
        if not all(query and keeps_rows(query) for query in queries):
            self.executor, self.models = before
            yield self.add_staging_model(raw, read, filtered=False)

    def _base_model(self, raw: Table) -> Table:
        """The raw table itself, if it has none that can be read."""
        for base in filter(is_base_model, self._staging_children(raw)):
            if base in self.executor.catalog.tables:
                return base
            if inlined := as_inlined(self.executor.guard, base):
                self._make_readable(inlined)
                return inlined
        return raw

    def _append_staging(
        self, path: Path, purpose: str, model: Model, neighbours: list[Neighbour], raw: Table
    ) -> Table:
        """Its YAML entry goes with its neighbours'. A base model has none if they have none."""
        files = [(n, file) for n in neighbours if (file := self._yaml_files.get(n.model.name))]
        has_yaml = bool(files) or not is_base_model(Table("", path.name, path=path.as_posix()))
        usual = shared(
            as_template(os.path.relpath(file, Path(n.model.path).parent), n.raw)
            for n, file in files
            if n.model.name not in file or len(files) > 1
        )
        is_shared = usual and not names_table(usual)
        yaml = Path(os.path.normpath(path.parent / filled(usual, raw))) if is_shared else None
        if yaml and not any(map(yaml.is_relative_to, self._project.model_paths)):
            yaml = None
        return self._append(NewModel(path, "staging", purpose, model, yaml, has_yaml))

    @cached_property
    def _yaml_files(self) -> dict[str, str]:
        return files_by_model(self._project)

    def _staging_children(self, parent: Table) -> list[Table]:
        children = (t for t in self.executor.catalog.by_id.values() if t.parents == (parent.id,))
        return [t for t in children if t.kind == "model" and t.refs and layer_of(t) == "staging"]

    @cached_property
    def _has_base_layer(self) -> bool:
        """Whether the project's base models are read by staging models, and are not those."""
        tables = self.executor.catalog.by_id.values()
        return any(self._staging_children(table) for table in tables if is_base_model(table))

    def _append(self, new: NewModel) -> Table:
        self.models.append(new)
        table = new.model.as_table(new.path.name, self._project.name)
        table = replace(table, path=self._project.layout.relative(new.path))
        self._make_readable(table)
        return table

    def _extract(
        self, mart: Candidate, step: Step, mart_name: str, taken_names: set[str]
    ) -> Candidate | None:
        """The mart without this step, or None if the step can't be a model."""
        alone = self.executor.run(step.sql)
        if not alone.works or len(set(map(str.lower, alone.columns))) < len(alone.columns):
            return None
        before = self.executor, list(self.models)
        path = self._intermediate_path(step.name, taken_names)
        table = self.add(path, "intermediate", intermediate_question(mart_name), alone)
        columns = self.models[-1].model.candidate.columns
        remainder = self.executor.run(step.remainder(table.name, columns), mart.generator)
        if self._agree(mart, remainder):
            return remainder
        self.executor, self.models = before
        return None

    def _intermediate_path(self, name: str, taken_names: set[str]) -> Path:
        stem = re.sub(r"[^a-z0-9]+", "_", name.lower()).removeprefix("int_")[: MAX_NAME - 20]
        taken = taken_names | {new.path.name for new in self.models}
        paths = map(self.conventions.intermediate_path, numbered_names(stem))
        return next(path for path in paths if path.name not in taken)

    def _agree(self, old: Candidate, new: Candidate) -> bool:
        def names(candidate: Candidate) -> list[str]:
            return [name.lower() for name in candidate.columns if name.isidentifier()]

        return names(old) == names(new) and same_answer(self.executor, old, new)

    def _make_readable(self, model: Table) -> None:
        """Let later queries read a model that is not built. The guard inlines its SQL."""
        catalog = self.executor.catalog
        catalog = replace(
            catalog,
            tables=(*(table for table in catalog.tables if table.id != model.id), model),
            left_out=tuple(out for out in catalog.left_out if out.table.id != model.id),
            stamp="",  # nothing about models that may never be written belongs in a cache
        )
        self.executor = self._executor_for(catalog, self.executor.session)

    def _offline_executor(self) -> Executor:
        return self._executor_for(self.executor.catalog, None)

    def _executor_for(self, catalog: Catalog, session: Session | None) -> Executor:
        guard = Guard(catalog, self._settings.allow_functions)
        privacy = Privacy(catalog, self._settings, self._cache)
        values = (
            Values(guard, session, privacy, Cache(None), "", self._settings) if session else None
        )
        checker = Checker(guard, session, values, privacy)
        return Executor(guard, privacy, checker, session)
