"""What a model is told about a question, and the messages rendered from it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ssev_dbt.context.ddl import (
    ALWAYS_NULL,
    ddl,
    footnote_lines,
    parents_first,
    without_outside_keys,
)
from ssev_dbt.context.keys.keys import Keys
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.remarks import footnotes_for
from ssev_dbt.context.reusable import ReusableSql
from ssev_dbt.context.values.text import TableValues
from ssev_dbt.core.catalog import Catalog, Example, Metric, Table
from ssev_dbt.core.settings import Condition
from ssev_dbt.sql.dialects import traits


@dataclass(frozen=True)
class PromptContext:
    question: str
    catalog: Catalog
    privacy: Privacy
    tables: tuple[Table, ...]
    values: Mapping[str, TableValues] = field(default_factory=dict)
    rules: tuple[str, ...] = ()
    metrics: tuple[Metric, ...] = ()
    examples: tuple[Example, ...] = ()
    previous_sql: str = ""  # the answer that is being revised
    is_follow_up: bool = False  # the question's last line builds on the lines before it
    is_own_sql: bool = False  # a person's file is being repaired, so it is shown as written
    dialect_notes: str = ""
    observations: tuple[str, ...] = ()  # probes, each with its masked result
    omitted: int = 0  # how many tables are not shown
    shows_values: bool = True
    keys: Keys = field(default_factory=Keys)  # those found in the data, and every join
    reusable: ReusableSql = field(default_factory=ReusableSql)
    conditions: tuple[Condition, ...] = ()  # only those of ssev.yml: no prompt depends on a cache
    # The rest is for the user, not the model: the best-matching tables, relevant models that are
    # not built, and why some values were not sampled.
    nearest: tuple[str, ...] = ()
    unbuilt: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @cached_property
    def table_texts(self) -> list[str]:
        """Each table with its values, then any footnotes. The generators of a round share them."""
        tables = parents_first(self.keys.applied_to(self.tables))
        footnotes = footnotes_for(
            column
            for table in tables
            for column in table.columns
            if table.id not in self.values
            or self.values[table.id].notes.get(column.name) != ALWAYS_NULL
        )
        texts = [_table_text(table, self, footnotes) for table in tables]
        return [*texts, "\n".join(footnote_lines(footnotes))] if footnotes else texts

    def showing(self, tables: Iterable[Table]) -> "PromptContext":
        joinable = self.keys.with_join_columns(list(tables), self.catalog)
        return replace(self, tables=without_outside_keys(joinable))


Messages = list[dict[str, str]]

_ABOUT_NOW = re.compile(
    r"(?i)\b(?:today|yesterday|tomorrow|now|ago|recent|so far|to date"
    r"|(?:this|last|past|next|current) (?:\w+ )?(?:day|week|month|quarter|year)s?)\b"
)


def prompt(template: str, context: PromptContext, system: str = "system", **task: Any) -> Messages:
    """Renders the system and user templates. With `system=""` there is no system message."""
    dialect = context.catalog.dialect
    fields = task | {
        "dialect": traits(dialect).title,
        "tables": context.table_texts,
        "joins": context.keys.join_lines(context.tables, dialect),
        "matches": _matches(context),
        "today": date.today().isoformat(),
        "omitted": context.omitted,
        "rules": context.rules,
        "conditions": context.conditions,
        "metrics": context.metrics,
        "reusable": context.reusable,
        "examples": context.examples,
        "previous_sql": context.previous_sql,
        "is_follow_up": context.is_follow_up,
        "dialect_notes": context.dialect_notes,
        "observations": context.observations,
        "question": context.question,
    }
    return [
        {"role": role, "content": _environment().get_template(f"{name}.jinja").render(fields)}
        for role, name in (("system", system), ("user", template))
        if name
    ]


def _table_text(table: Table, context: PromptContext, footnotes: Mapping[str, str]) -> str:
    values = context.values.get(table.id) or TableValues()
    full_table = context.catalog.by_id.get(table.id, table)
    text = ddl(
        table,
        context.catalog,
        context.keys.noted(table, values.notes),
        accepted_values=context.shows_values,
        is_personal=context.privacy.is_personal,
        omitted_columns=len(full_table.columns) - len(table.columns),
        footnotes=footnotes,
    )
    return f"{text}\n{values.sample}".rstrip()


def _matches(context: PromptContext) -> list[tuple[str, tuple[str, ...]]]:
    return [
        (f"{table.name}.{column}", literals)
        for table in context.tables
        if table.id in context.values
        for column, literals in context.values[table.id].matches.items()
    ]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        trim_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters["one_line"] = lambda text: " ".join(text.split())
    environment.tests["about_now"] = _ABOUT_NOW.search
    return environment
