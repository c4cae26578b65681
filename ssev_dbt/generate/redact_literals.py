"""Keeps personal values that stand in a user's own SQL out of prompts, and puts them back after."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ssev_dbt.context.privacy.shapes import has_personal_shape
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.settings import ModelSpec
from ssev_dbt.generate.executor import Executor
from ssev_dbt.llm.completion import Completion, Messages
from ssev_dbt.llm.models import Models
from ssev_dbt.sql.tokens import pieces

# What may stand between a column and the value that it is compared with.
_BETWEEN = re.compile(r"not|in|i?like|is|distinct|from|between|when|lower|upper|trim|text|varchar")


class RedactingModels(Models):
    def __init__(self, models: Models, values: Iterable[str]) -> None:
        self._inner = models
        longest_first = sorted(set(values), key=lambda value: (-len(value), value))
        self._veils = {value: f"hidden_{n}_value" for n, value in enumerate(longest_first, 1)}

    def prepare(self, spec: ModelSpec) -> None:
        self._inner.prepare(spec)

    def complete(self, spec: ModelSpec, messages: Messages) -> Completion:
        veiled = [message | {"content": self._veiled(message["content"])} for message in messages]
        completion = self._inner.complete(spec, veiled)
        text = completion.text
        for value, veil in self._veils.items():
            text = text.replace(veil, value)
        return replace(completion, text=text)

    def _veiled(self, text: str) -> str:
        for value, veil in self._veils.items():
            text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", veil, text)
        return text


def personal_values(executor: Executor, sql: str, tables: Sequence[Table]) -> list[str]:
    """Those that look personal, and strings that are compared with a column and unsafe in it."""

    def is_withheld(name: str, value: str) -> bool:
        owners = [(table, column) for table in tables if (column := table.column(name))]
        return not all(executor.privacy.may_show(table, c.name, [value]) for table, c in owners)

    values, subject = [], ""
    for piece in pieces(sql, executor.catalog.dialect):
        bare = piece.text.strip("'\"`%")
        if piece.kind == "string":
            if len(bare) > 2 and (is_withheld(subject, bare) or has_personal_shape(bare)):
                values.append(bare)
        elif piece.kind == "comment":
            values += filter(has_personal_shape, piece.text.split())
        elif has_personal_shape(bare):
            values.append(bare)
        elif piece.kind != "mark" and not _BETWEEN.fullmatch(bare.lower()):
            subject = bare.lower()
    return values
