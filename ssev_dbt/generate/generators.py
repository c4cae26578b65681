"""A generator is a model plus a framing. A vote works only if its generators err differently."""

import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import dataclass, replace

from ssev_dbt.context.prompts import Messages, PromptContext, prompt
from ssev_dbt.context.values.text import TableValues
from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.parallel import in_background, parallel_map
from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor, execute_candidate
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.model_caller import ModelCaller
from ssev_dbt.llm.completion import Completion
from ssev_dbt.llm.reply import read_reply
from ssev_dbt.repair.hints import repair_hint

FRAMINGS = {
    "direct": "Write the query for this question.",
    "stepwise": "Work out the tables, joins and filters step by step, then write the query.",
    "simple": "Write the simplest query for this question. Use one table if that is enough.",
    "grain": "Write a query whose rows and columns are exactly those that the question asks for.",
    "careful": "Write the query with every column qualified by the table that really has it.",
}
# Asked to think first, a small model may never get to the query. Told of joins, it adds some.
_SMALL_FRAMINGS = {
    "direct": "",
    "stepwise": "Keep it short, and use only the columns above.",
    "simple": "Make it the simplest one. Select only what the question asks for.",
    "grain": "Add no filter and no join that the question does not need.",
    "careful": "Put its table's name before each column.",
}
FIRST_ROUND = 3


@dataclass(frozen=True)
class Generator:
    name: str
    model: ModelSpec
    framing: str
    # The first round shares one table order, and so one cached prefix. Later generators vary it.
    rotation: int = 0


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
        if model.abilities.short_prompt:  # a new order costs accuracy and the cached prefix
            generators.append(Generator(name, model, _SMALL_FRAMINGS[label]))
        else:
            generators.append(Generator(name, model, framing, max(0, index + 1 - FIRST_ROUND)))
    return generators


MAX_REPAIRS = 3
IDLE_SECONDS = 0.8  # by then the requests have left, and the adapter has mostly loaded
CUT_OFF = "The reply was cut off at the output limit. Raise the model's `max_tokens` in ssev.yml."


def reachable(caller: ModelCaller, generators: Sequence[Generator]) -> list[Generator]:
    """The generators whose model has not failed during this command."""
    return [generator for generator in generators if generator.model not in caller.errors]


def first_prompt(context: PromptContext, generator: Generator) -> Messages:
    return _prompt("generate", context, generator)


def _gets_small_prompt(generator: Generator, context: PromptContext) -> bool:
    """A person's own SQL has to be shown to any model that is to repair it."""
    return generator.model.abilities.short_prompt and not context.is_own_sql


def _prompt(template: str, context: PromptContext, generator: Generator, **task: str) -> Messages:
    system = "system"
    if _gets_small_prompt(generator, context):
        own = tuple(each for each in context.examples if each.origin != "built-in")
        # Value lists would double what it has to read, and matches lead it to add filters.
        values = {key: TableValues(sample=each.sample) for key, each in context.values.items()}
        context = replace(context, examples=own, values=values)
        template, system = "small_model", ""
    return prompt(template, context, generator.rotation, system, framing=generator.framing, **task)


def generate(
    job: Job,
    context: PromptContext,
    generators: Sequence[Generator],
    shown: PromptContext | None = None,
) -> list[Candidate]:
    """One refined candidate for each generator. They first see `shown`, if it is given."""

    prompts = [(each, first_prompt(shown or context, each)) for each in generators]
    drafts = in_background(
        lambda: parallel_map(lambda pair: ask(job, *pair, context.question), prompts)
    )
    if not wait([drafts], IDLE_SECONDS).done:
        job.log.progress.idle()
    return refine_all(job, context, generators, drafts.result())


def refine_all(
    job: Job, context: PromptContext, generators: Sequence[Generator], drafts: Sequence[Candidate]
) -> list[Candidate]:
    used = {table.id for draft in drafts if draft.query for table in draft.query.tables}
    return parallel_map(
        lambda pair: _refine(job, context, *pair, used), zip(generators, drafts, strict=True)
    )


def ask(job: Job, generator: Generator, messages: Messages, question: str) -> Candidate:
    try:
        completion = job.caller.complete(generator.model, messages)
    except ModelError as error:
        return Candidate(generator.name, error=str(error))
    candidate = candidate_from(job.executor, generator.name, completion, question)
    job.log.progress.trace(generator.name, f"{completion.text}\n{candidate.error}".strip())
    return candidate


def candidate_from(
    executor: Executor, generator: str, completion: Completion, question: str
) -> Candidate:
    if completion.cut_off:
        return Candidate(generator, error=CUT_OFF)
    reply = read_reply(completion.text)
    if reply.sql is not None:
        candidate = execute_candidate(executor, generator, reply.sql, question)
    elif reply.prose.strip():
        candidate = Candidate(generator, declined=True)
    else:
        candidate = Candidate(generator, error="The reply was empty.")
    return replace(candidate, reply=reply, ambiguities=reply.ambiguities)


def _refine(
    job: Job, context: PromptContext, generator: Generator, draft: Candidate, used: set[str]
) -> Candidate:
    """A generator's latest working candidate is its vote."""
    vote = latest = draft
    tried: set[str] = set()
    repairs = 0
    small = _gets_small_prompt(generator, context)
    while repairs < MAX_REPAIRS and latest.text:
        problem = _advice(job.executor, latest) if small else _problem(job, latest, repairs)
        # A model at temperature 0 that is shown the same again gives the same again.
        shown_before = problem if small else " ".join(latest.text.split()).rstrip("; ")
        if not problem or shown_before in tried:
            break
        tried.add(shown_before)
        repairs += 1
        job.log.progress.stage("Repairing a query")
        sql = latest.query.short_sql if latest.query and not context.is_own_sql else latest.text
        # The embedded model has the whole schema cached, and would have to read a pruned one.
        shown = _pruned(context, used, problem) if latest.query and not small else context
        messages = _prompt("repair", shown, generator, sql=sql, problem=problem)
        latest = ask(job, generator, messages, context.question)
        if latest.works or (not vote.works and (latest.text or latest.declined)):
            vote = latest.after(vote)
    return replace(vote, repairs=repairs)


def _advice(executor: Executor, candidate: Candidate) -> str:
    """What a model that is not shown its query can use, or "" where there is nothing."""
    if candidate.query and candidate.error:
        return repair_hint(candidate.query, candidate.error, executor.catalog) or candidate.error
    return candidate.error or " ".join(each.hint for each in candidate.findings if each.hint)


def _problem(job: Job, candidate: Candidate, repairs: int) -> str:
    """What to tell the model, or "" where asking again would not help."""
    query = candidate.query
    if query is None:
        return f"It was refused: {candidate.error}"
    if candidate.error:
        return f"It failed: {candidate.error}\n{repair_hint(query, candidate.error, job.catalog)}"
    if candidate.flawed:
        lines = (f"- {finding.message} {finding.hint}" for finding in candidate.findings)
        return "It ran, but a check found:\n" + "\n".join(lines)
    if candidate.empty:
        # An empty answer can be right. Where the filter values account for it, it stands.
        explained = candidate.findings or job.executor.checker.filter_values(query)
        if job.settings.effort == "thorough" or not (explained or repairs):
            return (
                "It returned no rows. Check its joins and filters, but keep every filter that the "
                "question asks for. If no rows is the right answer, give the same query."
            )
    return ""


def _pruned(context: PromptContext, used: set[str], problem: str) -> PromptContext:
    """The tables in use or named by the hint. They keep their columns: the missing one is there."""
    named = set(re.findall(r"\w+", problem.lower()))
    shown = {table.id: table for table in context.tables}
    tables = [
        shown.get(table.id, table)
        for table in context.catalog.tables
        if table.id in used or (table.id in shown and table.name.lower() in named)
    ]
    return context.showing(tables or context.tables)
