"""`context`: what the models would be sent, with nothing sent."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from ssev_dbt.context.build import build_context, clean_question
from ssev_dbt.context.conditions import ProjectRules, quoted
from ssev_dbt.context.prompts import Messages
from ssev_dbt.core.settings import Condition
from ssev_dbt.core.wording import counted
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
    conditions: tuple[Condition, ...] = ()  # what queries are held to, from ssev.yml or the cache


def context(workspace: Workspace, question: str, flags: Mapping[str, Any]) -> Context:
    question = clean_question(question)
    with workspace.open(flags, question) as project:
        context = build_context(project.sources, question)
        rules, settings = project.rules, project.sources.settings
        rules.start_answering()
        return Context(
            question,
            tuple(table.name for table in context.tables),
            context.omitted,
            (
                *context.notes,
                *unsent_rule_warnings(settings, context),
                *_rule_notes(rules, context.rules),
            ),
            tuple(
                Prompt(generator.name, first_prompt(context, generator))
                for generator in generators_for(settings)
            ),
            tuple(rules.conditions),
        )


def _rule_notes(rules: ProjectRules, shown: Sequence[str]) -> Iterator[str]:
    if new := [rule for rule in rules.new if rule in shown]:
        yield (
            f"No condition yet for {counted(len(new), 'rule')}, such as {quoted(new[0])}. "
            "`generate` asks a model for them once, unless the model is a small one."
        )
    for rule in shown:
        if rule in rules.derived and not rules.is_covered(rule):
            yield f"No condition says all of {quoted(rule)}, so it is listed as unchecked."
