"""Turning a briefing into messages. Stable text comes first and the question last."""

import re
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.context.values.text import TableValues
from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.schemas.ddl import ddl, parents_first

Messages = list[dict[str, str]]

_ABOUT_NOW = re.compile(
    r"(?i)\b(?:today|yesterday|tomorrow|now|ago|recent|so far|to date"
    r"|(?:this|last|past|next|current) (?:\w+ )?(?:day|week|month|quarter|year)s?)\b"
)
_DIALECT_NAMES = {
    "": "SQL",
    "bigquery": "BigQuery",
    "duckdb": "DuckDB",
    "mysql": "MySQL",
    "postgres": "PostgreSQL",
    "sqlite": "SQLite",
    "tsql": "T-SQL",
}


def prompt(
    template: str, briefing: Briefing, rotation: int = 0, system: str = "system", **task: Any
) -> Messages:
    """`rotation` picks one of several table orders: odd ones go backwards. `system` may be ""."""
    tables = parents_first(briefing.tables)
    if rotation % 2:
        tables.reverse()
    elif rotation:
        start = len(tables) // 2 + rotation // 2 - 1
        tables = tables[start:] + tables[:start]
    dialect = briefing.catalog.dialect
    system = "own_sql" if briefing.is_own_sql else system
    fields = task | {
        "dialect": _DIALECT_NAMES.get(dialect, dialect.title()),
        "tables": [_table_text(table, briefing) for table in tables],
        "matches": _matches(briefing),
        "today": date.today().isoformat(),
        "omitted": briefing.omitted,
        "rules": briefing.rules,
        "metrics": briefing.metrics,
        "examples": briefing.examples,
        "previous_sql": briefing.previous_sql,
        "background": briefing.background,
        "dialect_notes": briefing.dialect_notes,
        "observations": briefing.observations,
        "question": briefing.question,
    }
    return [
        {"role": role, "content": _environment().get_template(f"{name}.jinja").render(fields)}
        for role, name in (("system", system), ("user", template))
        if name
    ]


def _table_text(table: Table, briefing: Briefing) -> str:
    values = briefing.values.get(table.id) or TableValues()
    whole = briefing.catalog.by_id.get(table.id, table)
    text = ddl(
        table,
        briefing.catalog,
        values.notes,
        accepted_values=briefing.shows_values,
        is_personal=briefing.privacy.is_personal,
        omitted_columns=len(whole.columns) - len(table.columns),
    )
    return f"{text}\n{values.sample}".rstrip()


def _matches(briefing: Briefing) -> list[tuple[str, tuple[str, ...]]]:
    return [
        (f"{table.name}.{column}", literals)
        for table in briefing.tables
        if table.id in briefing.values
        for column, literals in briefing.values[table.id].matches.items()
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
