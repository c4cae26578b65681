"""The project's functions and macros, as a prompt lists them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from textwrap import shorten

from ssev_dbt.context.inherited import are_safe_literals
from ssev_dbt.context.words import best_first, keyword_scores
from ssev_dbt.core.catalog import Macro
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.jinja import OPENER
from ssev_dbt.sql.lineage.quoting import mask_literals
from ssev_dbt.sql.parsing import parse_leniently

MAX_FUNCTIONS, MAX_MACROS = 20, 4
DESCRIPTION_CHARS = 200


@dataclass(frozen=True)
class ReusableSql:
    functions: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()


def reusable_sql(question: str, guard: Guard, shows_values: bool) -> ReusableSql:
    """Only the macros that the question touches: a shown column's formula holds the others."""
    functions = [function for function in guard.catalog.functions if function.is_built]
    macros = guard.catalog.macros
    nearest = best_first(keyword_scores(question, [f"{f.name} {f.description}" for f in functions]))
    scores = keyword_scores(question, [f"{macro.name} {macro.description}" for macro in macros])
    related = [macros[at] for at in best_first(scores) if scores[at]][:MAX_MACROS]
    written = [(m, _macro_text(m, guard.catalog.dialect, shows_values)) for m in related]
    return ReusableSql(
        tuple(
            _line(guard.function_names.short(function) + function.signature, function.description)
            for function in (functions[at] for at in sorted(nearest[:MAX_FUNCTIONS]))
        ),
        tuple(_line(text, macro.description) for macro, text in written if text),
    )


def _macro_text(macro: Macro, dialect: str, shows_values: bool) -> str:
    """Empty unless the macro is one SQL expression. An argument with a default takes that."""
    values = {name: name if default is None else default for name, default in macro.parameters}
    sql = re.sub(r"\{\{-?\s*(\w+)\s*-?\}\}", lambda name: values.get(name[1], name[0]), macro.sql)
    required = [name for name, default in macro.parameters if default is None]

    def is_safe(table: str, column: str, values: Sequence[str | float]) -> bool:
        # What an argument stands for is unknown, so only a column that the macro names counts.
        column = "" if column in required else column
        return shows_values and are_safe_literals(table, column, values)

    with suppress(Refused):
        if not OPENER.search(sql):
            tree = mask_literals(parse_leniently(sql, dialect), "", is_safe)
            body = tree.sql(dialect, normalize_functions="lower")
            return f"{macro.name}({', '.join(required)}) is {body}"
    return ""


def _line(text: str, description: str) -> str:
    about = shorten(description, DESCRIPTION_CHARS, placeholder="...")
    return " ".join((f"{text}: {about}" if about else text).split())
