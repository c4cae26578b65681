"""Runs a staging model that is written like its neighbours, and documents it as they are."""

import dataclasses
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import OverBudget, QueryFailed, SsevError, TimedOut, TooLarge
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.project.compiled import plain_sql
from ssev_dbt.project.project import Project
from ssev_dbt.project.sql_file import SqlFile, render_text
from ssev_dbt.scaffold.draft import draft_model, with_doc_reference
from ssev_dbt.scaffold.formatter import find_formatter
from ssev_dbt.scaffold.house_style import HouseStyle
from ssev_dbt.scaffold.model import Model, ModelColumn
from ssev_dbt.scaffold.staging_sql import StagingSql, StagingWriter, staging_examples
from ssev_dbt.sql.macros import expand_macros


@dataclass(frozen=True)
class StagingDrafter:
    project: Project
    executor: Executor
    offline_executor: Executor
    log: UsageLog
    style: HouseStyle

    def draft(
        self, path: Path, raw: Table, read: Table, unchanged: Collection[str], filtered: bool
    ) -> Model:
        """`read` is the raw table or its base model."""
        catalog, layout = self.executor.catalog, self.style.layout
        examples = staging_examples(self.style, catalog, raw)
        sql = StagingWriter(raw, examples, layout, catalog.dialect).write(read, unchanged, filtered)
        try:
            executor, candidate = self._run(path, raw, sql.text)
        except SsevError as error:
            if not examples:
                raise
            sql = StagingWriter(raw, (), layout, catalog.dialect).write(raw, unchanged, filtered)
            executor, candidate = self._run(path, raw, sql.text)
            self.log.warn(
                f"{path.stem} only selects its columns. Written like the other staging models, "
                f"it failed: {error.message}"
            )
        formatter = find_formatter(self.project.root, path)
        model = draft_model(executor, self.log, candidate, formatter, self.style, sql.text)
        columns = (self._documented(column, sql) for column in model.columns)
        return dataclasses.replace(model, columns=tuple(columns))

    def _run(self, path: Path, raw: Table, text: str) -> tuple[Executor, Candidate]:
        sql = plain_sql(expand_macros(text, self.executor.catalog.macros))
        if sql is None:
            if self.executor.session is None:
                raise QueryFailed("Only dbt can render their macros.")
            file = SqlFile(path, path.name, text, self.project, "model")
            sql = render_text(file, text, is_jinja=True).sql
        candidate = self.executor.run(sql)
        if candidate.works:
            return self.executor, candidate
        is_too_large = isinstance(candidate.failure, TimedOut | OverBudget | TooLarge)
        offline = self.offline_executor.run(sql)
        if not ((raw.required_filter or is_too_large) and offline.works):
            message = f"Can't read {source_name(raw)}: {candidate.error}"
            raise QueryFailed(message, "Check the source.")
        self.log.warn(
            f"{source_name(raw)} could not be read whole, so its staging model has fewer tests."
        )
        return self.offline_executor, offline

    def _documented(self, draft: ModelColumn, sql: StagingSql) -> ModelColumn:
        """With the source's words, unless its unit changed. Else with those of the neighbours."""
        name = draft.column.name.lower()
        origin = sql.origins.get(name)
        about = origin.description if origin and name not in sql.converted else ""
        if not about:
            namesakes = (model.column(name) for model in self.style.neighbours)
            texts = Counter(column.description for column in namesakes if column)
            # Words that several share are not about one of their tables.
            shared = (text for text, n in texts.most_common() if text and n > 1)
            about = next((text for text in shared if texts[text] * 2 > texts.total()), "")
        if not about and origin and origin.description:
            about = f"Converted from {origin.name} in the source, which is: {origin.description}"
        column = replace(draft.column, description=about or draft.column.description)
        return with_doc_reference(dataclasses.replace(draft, column=column), self.style)


def source_name(raw: Table) -> str:
    return ".".join(raw.refs[0][1:])
