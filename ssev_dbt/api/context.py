"""`context`: what the models would be sent, with nothing sent."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from ssev_dbt.context.prompts import Messages
from ssev_dbt.pipeline.gather import clean_question, gather
from ssev_dbt.pipeline.generation import first_prompt
from ssev_dbt.pipeline.generators import generators_for
from ssev_dbt.pipeline.rule_warnings import not_sent
from ssev_dbt.pipeline.workspace import Workspace


class Prompt(Struct, frozen=True):
    generator: str
    messages: Messages


class Context(Struct, frozen=True):
    question: str
    tables: tuple[str, ...]
    omitted: int  # tables that are not shown
    notes: tuple[str, ...]
    prompts: tuple[Prompt, ...]  # each generator's first


def context(workspace: Workspace, question: str, flags: Mapping[str, Any]) -> Context:
    question = clean_question(question)
    with workspace.job(flags, question) as job:
        briefing = gather(job, question)
        return Context(
            question,
            tuple(table.name for table in briefing.tables),
            briefing.omitted,
            (*briefing.notes, *not_sent(job, briefing)),
            tuple(
                Prompt(generator.name, first_prompt(briefing, generator))
                for generator in generators_for(job.settings)
            ),
        )
