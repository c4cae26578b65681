"""Deriving layers from one query, with no further model call and nothing made in the warehouse."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import QueryFailed, UsageError
from ssev_dbt.core.evidence import intermediate_question
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.project.project import Project
from ssev_dbt.scaffold.conventions import Layer, NamingConventions, is_raw, layer_of, raw_names
from ssev_dbt.scaffold.draft import draft_model
from ssev_dbt.scaffold.formatter import find_formatter
from ssev_dbt.scaffold.intermediate import Step, steps
from ssev_dbt.scaffold.model import Model
from ssev_dbt.scaffold.restyle import same_answer
from ssev_dbt.scaffold.staging import Staged, as_inlined, passing, restaged, staging_sql
from ssev_dbt.scaffold.upstream import singular
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.session import Session

MAX_STEPS = 8


@dataclass(frozen=True)
class Planned:
    path: Path  # less its ending
    layer: Layer
    purpose: str
    model: Model


class Plan:
    """The models to write, parents first. `job` can read them as if they were built."""

    def __init__(self, job: Job, project: Project) -> None:
        self.job = job
        self.models: list[Planned] = []
        self.conventions = NamingConventions(project, job.catalog, layered=True)
        self._project = project

    def add(
        self, path: Path, layer: Layer, purpose: str, candidate: Candidate, job: Job | None = None
    ) -> Table:
        self.job.log.progress.stage(f"Proving {path.name}")
        formatter = find_formatter(self._project.root, path.with_suffix(".sql"))
        model = draft_model(job or self.job, candidate, formatter)
        self.models.append(Planned(path, layer, purpose, model))
        table = model.as_table(path.name, self._project.name)
        table = replace(table, path=self._project.layout.relative(path))
        self.job = with_table(self.job, table)
        return table

    def staging_of(self, raw: Table) -> list[Table]:
        """The staging models that the project has for a raw table, built or not."""
        models = (t for t in self.job.catalog.by_id.values() if t.parents == (raw.id,))
        return [t for t in models if t.kind == "model" and t.refs and layer_of(t) == "staging"]

    def staging_path(self, raw: Table) -> Path:
        path = self.conventions.staging(raw)
        # Two sources may each have a table of this name.
        rivals = (t for t in self.job.catalog.by_id.values() if is_raw(t) and t.id != raw.id)
        twins = (t for t in rivals if t.refs and raw_names(t)[1] == raw_names(raw)[1])
        shared = any(m.name == path.name for twin in twins for m in self.staging_of(twin))
        return self.conventions.staging(raw, with_source=True) if shared else path

    def stage(self, raw: Table) -> Table:
        if not raw.columns:
            hint = "Run `dbt docs generate`, or leave out --offline."
            raise UsageError(f"The columns of {raw.name} are not known.", hint)
        key, renames = raw.column("id"), {}
        if key and not raw.column(name := f"{singular(raw_names(raw)[1])}_id"):
            renames = {key.name: name} if name[0].isalpha() else {}
        text = staging_sql(raw, renames, self.job.catalog.dialect)
        source = ".".join(raw.refs[0][1:])
        purpose = raw.description or f"The rows of {source}, staged."
        job = self.job
        if not (candidate := job.executor.run(text)).works:  # too large, or it demands a filter
            if not (raw.required_filter or job.executor.run(f"{text}\nwhere 1 = 0").works):
                raise QueryFailed(f"Can't read {source}: {candidate.error}", "Check the source.")
            job.log.warn(f"{source} could not be read whole, so its staging model has fewer tests.")
            job = without_data(job)
            candidate = job.executor.run(text)
        return self.add(self.staging_path(raw), "staging", purpose, candidate, job)

    def through_staging(self, winner: Candidate) -> Candidate:
        """The same answer, read from staging models wherever that can be shown to hold."""
        assert winner.query
        current = winner
        for raw in filter(is_raw, winner.query.tables):
            before = self.job, list(self.models)
            tried = (
                self.job.executor.run(
                    restaged(current.query, {raw.id: staged}, in_place), winner.generator
                )
                for model in self.staging_of(raw) or [self.stage(raw)]
                if current.query and (staged := self._passing(model, raw, current))
                for in_place in (True, False)
            )
            if found := next((each for each in tried if self._agree(winner, each)), None):
                current = found
            else:
                self.job, self.models = before
                self.job.log.warn(
                    f"{'.'.join(raw.refs[0][1:])} is read directly: no staging model could be "
                    "shown to pass on the rows and columns that the query needs."
                )
        return current

    def through_steps(
        self, mart: Candidate, mart_name: str, path_for: Callable[[str], Path]
    ) -> Candidate:
        """The same answer, with what it works out before a join moved to intermediate models."""
        for _ in range(MAX_STEPS):
            assert mart.query
            lifted = (self._lift(mart, step, mart_name, path_for) for step in steps(mart.query))
            if (shorter := next(filter(None, lifted), None)) is None:
                break
            mart = shorter
        return mart

    def _lift(
        self, mart: Candidate, step: Step, mart_name: str, path_for: Callable[[str], Path]
    ) -> Candidate | None:
        alone = self.job.executor.run(step.sql)
        if not alone.works or len(set(map(str.lower, alone.columns))) < len(alone.columns):
            return None
        before = self.job, list(self.models)
        table = self.add(
            path_for(step.name), "intermediate", intermediate_question(mart_name), alone
        )
        columns = self.models[-1].model.candidate.columns
        rest = self.job.executor.run(step.remainder(table.name, columns), mart.generator)
        if self._agree(mart, rest):
            return rest
        self.job, self.models = before
        return None

    def _agree(self, old: Candidate, new: Candidate) -> bool:
        names = [
            [name.lower() for name in each.columns if name.isidentifier()] for each in (old, new)
        ]
        return names[0] == names[1] and same_answer(self.job.executor, old, new)

    def _passing(self, model: Table, raw: Table, reader: Candidate) -> Staged | None:
        if inlined := as_inlined(self.job.executor, model):
            self.job = with_table(self.job, model := inlined)
        return passing(self.job.executor, model, raw, reader)


def with_table(job: Job, table: Table) -> Job:
    catalog = replace(
        job.catalog,
        tables=(*(each for each in job.catalog.tables if each.id != table.id), table),
        left_out=tuple(out for out in job.catalog.left_out if out.table.id != table.id),
        stamp="",  # nothing about a mere plan belongs in a cache
    )
    return _with_catalog(job, catalog, job.executor.session)


def without_data(job: Job) -> Job:
    return _with_catalog(job, job.catalog, None)


def _with_catalog(job: Job, catalog: Catalog, session: Session | None) -> Job:
    guard = Guard(catalog, job.settings.allow_functions)
    privacy = Privacy(catalog, job.settings, job.cache)
    values = Values(guard, session, privacy, Cache(None), "", job.settings) if session else None
    checker = Checker(guard, session, values, privacy)
    return dataclasses.replace(job, executor=Executor(guard, privacy, checker, session))
