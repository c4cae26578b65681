"""Has language models repair a user's own query, and vote on the repairs.

Personal values in that SQL are replaced by placeholders in each prompt, and restored in each reply.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from msgspec import structs

from ssev_dbt.context.build import build_context
from ssev_dbt.context.privacy.shapes import has_personal_shape
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import (
    NotReadOnly,
    OverBudget,
    ReadsOutsideProject,
    TimedOut,
    UnknownTable,
)
from ssev_dbt.core.settings import ModelAbilities
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.generators import FIRST_ROUND, Generator, generators_for
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.query_writer import reachable
from ssev_dbt.generate.vote import Outcome, unanimous
from ssev_dbt.llm.completion import ChatModel, Completion, Message, Messages, Tool
from ssev_dbt.repair.file_edits import named_tables
from ssev_dbt.sql.tokens import code_tokens, text_tokens

TASK = (
    "What does this query's author mean it to return? Change only what is at fault. Keep its "
    "columns and their names, its filters, its layout, and each ref() and source() that is right."
)
# Words that may come between a column and the value that it is compared with.
_BETWEEN = re.compile(r"not|in|i?like|is|distinct|from|between|when|lower|upper|trim|text|varchar")
# A string that only prints a Jinja variable, or a var() with no default, holds no value itself.
_JINJA_STRING = re.compile(
    r"""'%?\{\{-?\s*(?:var\(\s*(['"])\w+\1\s*\)|[a-z_][\w.]*)\s*(?:\|\s*\w+\s*)*-?\}\}%?'(?!')""",
    re.IGNORECASE,
)


def is_repairable(executor: Executor, failed: Candidate, may_change_tables: bool) -> bool:
    """False where the SQL may be right as it is, so a model could only change its meaning."""
    failure = failed.failure
    if isinstance(failure, TimedOut | OverBudget | NotReadOnly | ReadsOutsideProject):
        return False
    if isinstance(failure, UnknownTable) and not may_change_tables:
        return False
    unreadable = {out.table.id for out in executor.catalog.left_out}
    return not any(
        table.id in unreadable for table in named_tables(failed.text or "", executor.catalog)
    )


def redact_literals(job: Job, *texts: str) -> Job:
    """A copy of `job` whose prompts hide the personal values in `texts`."""
    values = [
        value
        for text in texts
        for value in personal_values(job.executor, text, named_tables(text, job.catalog))
    ]
    caller = replace(job.caller, wrap=lambda model: RedactingModel(job.caller.wrap(model), values))
    return replace(job, caller=caller)


def repair_query(job: Job, failed: Candidate, background: str = "") -> Outcome:
    """Give `failed` to each generator as its draft, and vote on the refined queries."""
    sql = failed.text or ""
    words = (
        token.text for token in code_tokens(sql, job.catalog.dialect) if token.kind != "string"
    )
    readable = {table.id for table in job.catalog.tables}
    tables = [table.id for table in named_tables(sql, job.catalog) if table.id in readable]
    context = replace(
        build_context(job.sources, " ".join(dict.fromkeys(words))[:2000], tables),
        question=TASK,
        examples=(),
        background=background,
        is_own_sql=True,
    )

    def repair(asked: Sequence[Generator]) -> list[Candidate]:
        drafts = [replace(failed, generator=generator.name) for generator in asked]
        return job.writer(context).refine(asked, drafts)

    return vote_in_rounds(job, context, repair)


def vote_in_rounds(
    job: Job, context: PromptContext, write: Callable[[Sequence[Generator]], list[Candidate]]
) -> Outcome:
    """For `fix` and `edit`. The later generators are asked only if the first ones disagree."""
    generators = generators_for(job.settings)
    first = len(generators) if job.settings.effort in ("thorough", "deep") else FIRST_ROUND
    candidates: list[Candidate] = []
    for batch in (generators[:first], generators[first:]):
        candidates += write(reachable(job.caller, batch))
        outcome = job.counter.count(context, candidates)
        if unanimous(outcome.ballots):
            break
    job.caller.require_a_model()
    return outcome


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

    values, subject, jinja_end = [], "", 0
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
