"""The generators, and the prompts that each is sent.

A generator is a model plus a framing: its own job, and its own evidence. All of that comes at the
end of the prompt, so that they share one cached prefix.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from ssev_dbt.context.prompts import Messages, PromptContext, prompt
from ssev_dbt.context.values.text import TableValues
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.sql.dialects import traits

FIRST_ROUND = 3  # generators; the rest are asked only while they can change the outcome
LISTED_TABLES = 150


@dataclass(frozen=True)
class Framing:
    task: str
    # A small model that is asked to reason may never reach the query, and one that is told about
    # joins adds needless ones.
    small_task: str
    shows_dialect_notes: bool = False
    seeks_other_reading: bool = False
    edit_task: str = "Make the change."  # its job where an existing file is edited


# The labels are stored in evidence and earn weights: never rename or reorder them.
FRAMINGS = {
    "direct": Framing("Write the query for this question.", ""),
    "stepwise": Framing(
        "Start from the data. Settle what one row of each table stands for, which rows count, and "
        "which joins repeat or drop rows. Aggregate each measure at its own grain before you join.",
        "Keep it short, and use only the columns above.",
        shows_dialect_notes=True,
        edit_task="Start from the data. See that the change repeats and drops no row by accident.",
    ),
    "simple": Framing(
        "Start from the question's words, and write the simplest query that meets them all.",
        "Make it the simplest one. Select only what the question asks for.",
        seeks_other_reading=True,
        edit_task="Start from the request's words, and change the fewest lines that meet them all.",
    ),
    "grain": Framing(
        "Write a query whose rows and columns are exactly those that the question asks for.",
        "Add no filter and no join that the question does not need.",
        edit_task="Make the change, with exactly the rows and columns that the request asks for.",
    ),
    "careful": Framing(
        "Test each table, join and filter value against its description, and write the query "
        "with every column qualified by the table that really has it.",
        "Put its table's name before each column.",
        edit_task="Follow each column that the change needs from its source, through every CTE.",
        shows_dialect_notes=True,
    ),
}
SEEK_OTHER_READING = (
    "Then look for the most plausible other reading: one row each or a total, keeping or dropping "
    "rows with no match, counting rows or distinct things, or another column, date or table that "
    'fits the words. Give it as "Other reading", with an honest chance, unless the question, a '
    "rule or a description rules it out."
)


@dataclass(frozen=True)
class Generator:
    name: str
    model: ModelSpec
    framing: Framing = FRAMINGS["direct"]
    may_look: bool = False  # it can be given tools


def generators_for(settings: Settings) -> list[Generator]:
    """Spread the framings over the models, in the order given."""
    count = 1 if settings.effort == "single" else max(settings.generators, len(settings.models))
    seen: Counter[str] = Counter()
    generators = []
    for index in range(count):
        model = settings.models[index % len(settings.models)]
        label, framing = list(FRAMINGS.items())[index % len(FRAMINGS)]
        name = f"{model.name}/{label}"
        seen[name] += 1
        name += f"-{seen[name]}" if seen[name] > 1 else ""
        if settings.vote_on == "sql":  # another reading is told apart by its result
            framing = replace(framing, seeks_other_reading=False)
        may_look = model.abilities.tool_calls and not model.small and settings.effort != "thorough"
        generators.append(Generator(name, model, framing, may_look))
    return generators


def model_of(generator: str) -> str:
    """The model in a generator's name. Empty for a caller's own query."""
    return generator.rpartition("/")[0]


def first_prompt(
    context: PromptContext, generator: Generator, attempts: Sequence[str] = ()
) -> Messages:
    """`attempts` are the queries of an earlier round, each with its result."""
    framing = generator.framing
    seeks = framing.seeks_other_reading
    shows_notes = framing.shows_dialect_notes and not context.dialect_notes
    return generator_prompt(
        "generate",
        context,
        generator,
        framing=f"{framing.task} {SEEK_OTHER_READING}" if seeks else framing.task,
        other_tables=tables_not_shown(context)
        if seeks and generator.model.abilities.tool_calls
        else (),
        notes=traits(context.catalog.dialect).prompt_notes if shows_notes else "",
        attempts=attempts,
        has_tools=generator.may_look,
    )


def generator_prompt(
    template: str, context: PromptContext, generator: Generator, **task: Any
) -> Messages:
    if not gets_small_prompt(generator, context):
        return prompt(template, context, may_look=generator.model.abilities.tool_calls, **task)
    # Value lists would double its prompt, and matching values lead it to add filters.
    values = {key: TableValues(sample=full.sample) for key, full in context.values.items()}
    task["framing"] = generator.framing.small_task
    tables = tuple(map(_without_formulas, context.tables))
    short = replace(context, tables=tables, values=values, is_follow_up=False)
    return prompt("small_model", short, system="", **task)


def _without_formulas(table: Table) -> Table:
    """They are slow to read, and name tables that the prompt may not show."""
    columns = tuple(structs.replace(column, formula=None) for column in table.columns)
    return structs.replace(table, columns=columns)


def gets_small_prompt(generator: Generator, context: PromptContext) -> bool:
    """The small prompt leaves out the failed query, so it can't be used on a user's own SQL."""
    return generator.model.abilities.short_prompt and not context.is_own_sql


def tables_not_shown(context: PromptContext) -> list[str]:
    """Their names, or none where they are too many to list."""
    shown = {table.id for table in context.tables}
    others = [table.name for table in context.catalog.tables if table.id not in shown]
    return others if len(others) <= LISTED_TABLES else []
