"""Replaces a file's personal values by placeholders in prompts, and restores them in replies."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from msgspec import structs

from ssev_dbt.context.privacy.shapes import has_personal_shape
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.settings import ModelAbilities
from ssev_dbt.edit.table_names import named_tables
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.llm.completion import ChatModel, Completion, Message, Messages, Tool
from ssev_dbt.sql.jinja import hook_texts, tags
from ssev_dbt.sql.tokens import text_tokens

# Words that may come between a column and the value that it is compared with.
_BETWEEN = re.compile(r"not|in|i?like|is|distinct|from|between|when|lower|upper|trim|text|varchar")
# A string that only prints a Jinja variable, or a var() with no default, holds no value itself.
_JINJA_STRING = re.compile(
    r"""'%?\{\{-?\s*(?:var\(\s*(['"])\w+\1\s*\)|[a-z_][\w.]*)\s*(?:\|\s*\w+\s*)*-?\}\}%?'(?!')""",
    re.IGNORECASE,
)


def redact_literals(job: Job, *texts: str) -> Job:
    """A copy of `job` whose prompts hide the personal values and the hooks in `texts`."""
    values = [hook for text in texts for hook in hook_texts(text)]  # one may hold a password
    values += [
        value
        for text in texts
        for value in personal_values(job.executor, text, named_tables(text, job.catalog))
    ]
    caller = replace(job.caller, wrap=lambda model: RedactingModel(job.caller.wrap(model), values))
    return replace(job, caller=caller)


class RedactingModel:
    """A `ChatModel` that sends placeholders for these values, and puts them back in the reply."""

    def __init__(self, model: ChatModel, values: Iterable[str]) -> None:
        self._model = model
        longest_first = sorted(set(values), key=lambda value: (-len(value), value))
        self._placeholders = {
            value: f"hidden_{number}_value" for number, value in enumerate(longest_first, 1)
        }

    @property
    def abilities(self) -> ModelAbilities:
        return self._model.abilities

    def check(self) -> str:
        return self._model.check()

    def complete(self, messages: Messages, tools: Sequence[Tool] = ()) -> Completion:
        completion = self._model.complete(list(map(self._redact_message, messages)), tools)
        calls = tuple(call.map_strings(self._restore) for call in completion.tool_calls)
        return structs.replace(completion, text=self._restore(completion.text), tool_calls=calls)

    def _redact_message(self, message: Message) -> Message:
        redacted = message | {"content": self._redact(message["content"])}
        if calls := message.get("tool_calls"):
            redacted["tool_calls"] = tuple(call.map_strings(self._redact) for call in calls)
        return redacted

    def _redact(self, text: str) -> str:
        for value, placeholder in self._placeholders.items():
            text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", placeholder, text)
        return text

    def _restore(self, text: str) -> str:
        for value, placeholder in self._placeholders.items():
            text = text.replace(placeholder, value)
        return text


def personal_values(executor: Executor, sql: str, tables: Sequence[Table]) -> list[str]:
    """Values in `sql` that look personal, or are compared with a column that is withheld."""

    def is_withheld(name: str, value: str) -> bool:
        owners = [(table, column) for table in tables if (column := table.column(name))]
        return not all(executor.privacy.may_show(table, c.name, [value]) for table, c in owners)

    comments = (tag.text[2:-2] for tag in tags(sql) if tag.text.startswith("{#"))
    values = list(filter(has_personal_shape, " ".join(comments).split()))
    subject, jinja_end = "", 0
    for token in text_tokens(sql, executor.catalog.dialect):
        if token.kind == "string" and (jinja := _JINJA_STRING.match(sql, token.start)):
            jinja_end = jinja.end()
        if token.end <= jinja_end:
            continue
        bare = token.text.strip("'\"`%")
        if token.kind == "string":
            if len(bare) > 2 and (is_withheld(subject, bare) or has_personal_shape(bare)):
                values.append(bare)
        elif token.kind == "comment":
            values += filter(has_personal_shape, token.text.split())
        elif has_personal_shape(bare):
            values.append(bare)
        elif token.kind != "mark" and not _BETWEEN.fullmatch(bare.lower()):
            subject = bare.lower()
    return values
