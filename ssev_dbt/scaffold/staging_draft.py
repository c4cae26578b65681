"""Runs a staging or base model that is written like its neighbours, and documents it alike."""

import dataclasses
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import OverBudget, QueryFailed, SsevError, TimedOut, TooLarge
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.project.compiled import compiled_sql, plain_sql
from ssev_dbt.project.missing_models import PLACEHOLDER, placeholder_path
from ssev_dbt.project.partial import PartialProject
from ssev_dbt.project.project import Project
from ssev_dbt.project.yaml_entries import find_entry
from ssev_dbt.scaffold.base_models import shared_base_sql
from ssev_dbt.scaffold.column_list import column_list
from ssev_dbt.scaffold.draft import draft_model, with_doc_reference
from ssev_dbt.scaffold.formatter import find_formatter
from ssev_dbt.scaffold.house_style import HouseStyle, learn_layout
from ssev_dbt.scaffold.model import Model, ModelColumn
from ssev_dbt.scaffold.staging_examples import (
    READ,
    Neighbour,
    StagingExample,
    as_read,
    read_examples,
)
from ssev_dbt.scaffold.staging_sql import StagingSql, StagingWriter
from ssev_dbt.scaffold.templates import shared_config
from ssev_dbt.sql.ctes import keeps_rows
from ssev_dbt.sql.jinja import CALL, config_calls, escape, read_call, write_call
from ssev_dbt.sql.macros import expand_macros

_ENABLED = re.compile(r"\{\{-?\s*config\(\s*enabled\s*=[^=]*\}\}")


@dataclass(frozen=True)
class StagingDrafter:
    project: Project
    executor: Executor
    offline_executor: Executor
    log: UsageLog
    style: HouseStyle
    raw: Table
    neighbours: Sequence[Neighbour]  # of the model to draft: staging models, or base models
    unchanged: Collection[str]  # columns that keep their values
    filtered: bool  # if not, every row stays
    missing: Collection[str] = ()  # models that are ref'd but gone

    def base_model(self, path: Path) -> Model:
        catalog, raw = self.executor.catalog, self.raw
        origins = {column.name.lower(): column for column in raw.columns}
        copied = shared_base_sql(self.neighbours, raw)
        texts = [StagingSql(copied, origins=origins)] if copied else []
        if examples := read_examples(self.neighbours, catalog):
            texts += self._like(examples, path, raw)
        texts.append(StagingSql(f"select * from {{{{ {READ} }}}}", origins=origins))
        return self._draft(path, raw, texts)

    def staging_model(self, path: Path, read: Table) -> Model:
        """`read` is the raw table or its base model."""
        examples = read_examples(self.neighbours, self.executor.catalog)
        examples = [example for example in examples if not example.selects_all]
        return self._draft(
            path, read, [*self._like(examples, path, read), *self._like((), path, read)]
        )

    def _draft(self, path: Path, read: Table, texts: list[StagingSql]) -> Model:
        """Uses the first text that runs. The most like the neighbours comes first."""
        errors = []
        for sql in {sql.text: sql for sql in texts}.values():
            try:
                executor, candidate = self._run(path, read, sql)
                break
            except SsevError as error:
                errors.append(error)
        else:
            raise errors[-1]
        if errors:
            self.log.warn(
                f"{path.stem} is plainer than its neighbours. Their way did not work here: "
                f"{errors[0].message}"
            )
        formatter = find_formatter(self.project.root, path)
        text = _reading(sql.text, read).rstrip() + "\n"
        model = draft_model(executor, self.log, candidate, formatter, self.style, text)
        columns = tuple(self._documented(column, sql) for column in model.columns)
        text = self._config(read) + model.text
        return dataclasses.replace(model, text=text, columns=columns, new_macros=sql.new_macros)

    def _like(
        self, examples: Sequence[StagingExample], path: Path, read: Table
    ) -> Iterator[StagingSql]:
        dialect, table = self.executor.catalog.dialect, as_read(self.raw, read)
        entry = find_entry(self.project, path.stem)
        documented = entry.columns if entry else frozenset()
        codes = [example.model.code for example in examples]
        layout = learn_layout(codes) if codes else self.style.layout
        writer = StagingWriter(table, examples, layout, dialect, documented)
        # Jinja can't look into a base model that is not built, so it is shown the raw table.
        is_like_raw = [c.name for c in table.columns] == [c.name for c in self.raw.columns]
        listing = column_list(self.project, examples, table, dialect)
        if listing and (read.relation or is_like_raw):
            yield writer.write(read, self.unchanged, self.filtered, listing)
        yield writer.write(read, self.unchanged, self.filtered)

    def _config(self, read: Table) -> str:
        models = [(neighbour.model, neighbour.raw) for neighbour in self.neighbours]
        config = shared_config(models, self.raw, self.executor.catalog.by_id.values())
        # dbt stops at a model that reads a disabled one.
        switches = (call for call in config_calls(read.code) if _ENABLED.fullmatch(call))
        return "".join(f"{call}\n\n" for call in switches if "enabled=" not in config) + config

    def _run(self, path: Path, read: Table, staging: StagingSql) -> tuple[Executor, Candidate]:
        text = _reading(staging.text, read if read.relation else self.raw)
        sql = plain_sql(expand_macros(text, self.executor.catalog.macros))
        if sql is None:
            sql = self._compiled(path, text, read, staging.new_macros)
        executor, candidate, name = self.executor, self.executor.run(sql), source_name(self.raw)
        if not candidate.works:
            is_too_large = isinstance(candidate.failure, TimedOut | OverBudget | TooLarge)
            error, executor = candidate.error, self.offline_executor
            candidate = executor.run(sql)
            if not ((self.raw.required_filter or is_too_large) and candidate.works):
                raise QueryFailed(f"Can't read {name}: {error}", "Check the source.")
            self.log.warn(f"{name} could not be read whole, so its staging model has fewer tests.")
        assert candidate.query
        # A macro that looks for a table itself may give an empty result where it finds none.
        if read.id not in (table.id for table in candidate.query.tables):
            raise QueryFailed(f"Their Jinja did not find {name}. It may need a var for this table.")
        if not (self.filtered or keeps_rows(candidate.query)):
            raise QueryFailed("It left out rows that the query needs.")
        return executor, candidate

    def _compiled(self, path: Path, text: str, read: Table, macros: Mapping[Path, str]) -> str:
        if self.executor.session is None:
            raise QueryFailed("Only dbt can render their macros.")
        if not read.relation:  # dbt may not know it yet, so its ref() is left for the guard
            text = CALL.sub(lambda c: escape(c[0]) if read_call(c) in read.refs else c[0], text)
        absent = (name for name in self.missing if name != path.stem)
        placeholders = {placeholder_path(self.project, name): PLACEHOLDER for name in absent}
        with PartialProject(self.project) as partial:
            for file, content in {**placeholders, **macros, path: text}.items():
                partial.substitute(file, content)
            sql = compiled_sql(self.project, [path], partial)[path]
        if isinstance(sql, SsevError):
            raise sql
        return sql

    def _documented(self, draft: ModelColumn, sql: StagingSql) -> ModelColumn:
        """With the source's words, unless its unit changed. Else with those of the neighbours."""
        name = draft.column.name.lower()
        origin = sql.origins.get(name)
        keeps_unit = origin and name not in sql.converted
        about = origin.description if origin and keeps_unit else ""
        about = about or _shared_description(model.column(name) for model in self.style.neighbours)
        if not about and origin and keeps_unit:
            about = _shared_description(n.raw.column(origin.name) for n in self.neighbours)
        if not about and origin and origin.description:
            about = f"Converted from {origin.name} in the source, which is: {origin.description}"
        column = replace(draft.column, description=about or draft.column.description)
        return with_doc_reference(dataclasses.replace(draft, column=column), self.style)


def source_name(raw: Table) -> str:
    return ".".join(raw.refs[0][1:])


def _reading(text: str, table: Table) -> str:
    return text.replace(READ, write_call(table.refs[0])[3:-3])


def _shared_description(namesakes: Iterable[Column | None]) -> str:
    """Words that several share are not about one of their tables."""
    texts = Counter(column.description for column in namesakes if column and column.description)
    return next((text for text, n in texts.items() if n > 1 and n * 2 > texts.total()), "")
