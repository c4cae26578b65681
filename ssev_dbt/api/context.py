"""`context`: what the models would be sent, with nothing sent."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from ssev_dbt.context.build import build_context, clean_question
from ssev_dbt.context.prompts import Messages
from ssev_dbt.generate.generators import first_prompt, generators_for
from ssev_dbt.generate.warnings import unsent_rule_warnings
from ssev_dbt.generate.workspace import Workspace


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
        context = build_context(job.sources, question)
        return Context(
            question,
            tuple(table.name for table in context.tables),
            context.omitted,
            (*context.notes, *unsent_rule_warnings(job.settings, context)),
            tuple(
                Prompt(generator.name, first_prompt(context, generator))
                for generator in generators_for(job.settings)
            ),
        )
