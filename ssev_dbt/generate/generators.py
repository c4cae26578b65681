"""Asks generators for queries, and asks again when one fails.

A generator is a model plus a framing of the task. Different framings lead to different mistakes,
which is what lets a vote catch them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import dataclass, replace

from ssev_dbt.context.prompts import Messages, PromptContext, prompt
from ssev_dbt.context.values.text import TableValues
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.parallel import in_background, parallel_map
from ssev_dbt.core.settings import Effort, ModelSpec, Settings
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor, execute_candidate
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
# A small model that is asked to reason may never reach the query, and one that is told about
# joins adds needless ones.
_SMALL_FRAMINGS = {
    "direct": "",
    "stepwise": "Keep it short, and use only the columns above.",
    "simple": "Make it the simplest one. Select only what the question asks for.",
    "grain": "Add no filter and no join that the question does not need.",
    "careful": "Put its table's name before each column.",
}
FIRST_ROUND = 3  # generators; the rest are asked only if these disagree
MAX_REPAIRS = 3
IDLE_SECONDS = 0.8  # by then the requests have left, and the adapter has mostly loaded
CUT_OFF = "The reply was cut off at the output limit. Raise the model's `max_tokens` in ssev.yml."
NO_ROWS = (
    "It returned no rows. Check its joins and filters, but keep every filter that the "
    "question asks for. If no rows is the right answer, give the same query."
)


@dataclass(frozen=True)
class Generator:
    name: str
    model: ModelSpec
    framing: str
    # How far the prompt's tables are rotated. The first round shares one order, and so one
    # cached prompt prefix.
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


def reachable(caller: ModelCaller, generators: Sequence[Generator]) -> list[Generator]:
    """The generators whose model has not failed during this command."""
    return [generator for generator in generators if generator.model not in caller.errors]


@dataclass(frozen=True)
class QueryWriter:
    """Has generators write queries, runs each one, and sends those with problems back."""

    caller: ModelCaller
    executor: Executor
    effort: Effort

    def write(
        self,
        context: PromptContext,
        generators: Sequence[Generator],
        linked: PromptContext | None = None,
    ) -> list[Candidate]:
        """One refined candidate for each generator.

        `linked` replaces `context` in the first prompt. Repairs can still use all of `context`.
        """
        progress = self.caller.log.progress
        what = "1 query" if len(generators) == 1 else f"{len(generators)} queries"
        progress.stage(f"Writing {what}{' again, from the linked tables' if linked else ''}")
        prompts = {g.name: first_prompt(linked or context, g) for g in generators}

        def draft(generator: Generator) -> Candidate:
            return self._ask(generator, prompts[generator.name], context.question)

        drafts = in_background(lambda: parallel_map(draft, generators))
        if not wait([drafts], IDLE_SECONDS).done:
            progress.idle()
        return self.refine(context, generators, drafts.result())

    def refine(
        self, context: PromptContext, generators: Sequence[Generator], drafts: Sequence[Candidate]
    ) -> list[Candidate]:
        """Have each generator repair its draft, in parallel."""
        used = {table.id for draft in drafts if draft.query for table in draft.query.tables}
        return parallel_map(
            lambda pair: self._refine(context, *pair, used), zip(generators, drafts, strict=True)
        )

    def _ask(self, generator: Generator, messages: Messages, question: str) -> Candidate:
        try:
            completion = self.caller.complete(generator.model, messages)
        except ModelError as error:
            return Candidate(generator.name, error=str(error))
        candidate = candidate_from(self.executor, generator.name, completion, question)
        trace = f"{completion.text}\n{candidate.error}".strip()
        self.caller.log.progress.trace(generator.name, trace)
        return candidate

    def _refine(
        self, context: PromptContext, generator: Generator, draft: Candidate, used: set[str]
    ) -> Candidate:
        """The generator's latest working candidate, or its latest failure if none worked."""
        best = latest = draft
        already_sent: set[str] = set()
        repairs = 0
        small = _gets_small_prompt(generator, context)
        while repairs < MAX_REPAIRS and latest.text:
            if small:
                problem = sent = _short_feedback(latest, self.executor.catalog)
            else:
                problem = self._feedback(latest, repairs)
                sent = " ".join(latest.text.split()).rstrip("; ")
            # At temperature 0, the same prompt would get the same reply.
            if not problem or sent in already_sent:
                break
            already_sent.add(sent)
            repairs += 1
            self.caller.log.progress.stage("Repairing a query")
            sql = latest.query.short_sql if latest.query and not context.is_own_sql else latest.text
            # The embedded model has the whole schema cached, so a pruned one would be slower.
            shown = _pruned(context, used, problem) if latest.query and not small else context
            messages = _prompt("repair", shown, generator, sql=sql, problem=problem)
            latest = self._ask(generator, messages, context.question)
            if latest.works or (not best.works and (latest.text or latest.declined)):
                best = latest.with_ambiguities_of(best)
        return replace(best, repairs=repairs)

    def _feedback(self, candidate: Candidate, repairs: int) -> str:
        """What to tell the model about its query, or "" where asking again would not help."""
        query = candidate.query
        if query is None:
            return f"It was refused: {candidate.error}"
        if candidate.error:
            hint = repair_hint(query, candidate.error, self.executor.catalog)
            return f"It failed: {candidate.error}\n{hint}"
        if candidate.flawed:
            lines = (f"- {finding.message} {finding.hint}" for finding in candidate.findings)
            return "It ran, but a check found:\n" + "\n".join(lines)
        if candidate.empty:
            # No rows can be the right answer, and a filter value may explain it.
            explained = candidate.findings or self.executor.checker.filter_values(query)
            if self.effort == "thorough" or not (explained or repairs):
                return NO_ROWS
        return ""


def candidate_from(
    executor: Executor, generator: str, completion: Completion, question: str
) -> Candidate:
    """Read the SQL out of a model's reply, and run it."""
    if completion.cut_off:
        return Candidate(generator, error=CUT_OFF)
    reply = read_reply(completion.text)
    if reply.sql is not None:
        candidate = execute_candidate(executor, generator, reply.sql, question, reply)
    elif reply.prose.strip():
        candidate = Candidate(generator, declined=True)
    else:
        candidate = Candidate(generator, error="The reply was empty.")
    return replace(candidate, reply=reply, ambiguities=reply.ambiguities)


def first_prompt(context: PromptContext, generator: Generator) -> Messages:
    return _prompt("generate", context, generator)


def _gets_small_prompt(generator: Generator, context: PromptContext) -> bool:
    """The small prompt leaves out the failed query, so it can't be used on a user's own SQL."""
    return generator.model.small and not context.is_own_sql


def _prompt(template: str, context: PromptContext, generator: Generator, **task: str) -> Messages:
    system = "system"
    if _gets_small_prompt(generator, context):
        own = tuple(example for example in context.examples if example.origin != "built-in")
        # Value lists would double its prompt, and matching values lead it to add filters.
        values = {key: TableValues(sample=full.sample) for key, full in context.values.items()}
        context = replace(context, examples=own, values=values)
        template, system = "small_model", ""
    return prompt(template, context, generator.rotation, system, framing=generator.framing, **task)


def _short_feedback(candidate: Candidate, catalog: Catalog) -> str:
    """Feedback for a small model, which is not shown its earlier query. May be empty."""
    if candidate.query and candidate.error:
        return repair_hint(candidate.query, candidate.error, catalog) or candidate.error
    hints = (finding.hint for finding in candidate.findings if finding.hint)
    return candidate.error or " ".join(hints)


def _pruned(context: PromptContext, used: set[str], problem: str) -> PromptContext:
    """Only the tables that the drafts use or `problem` names, each with all its columns."""
    named = set(re.findall(r"\w+", problem.lower()))
    shown = {table.id: table for table in context.tables}
    tables = [
        shown.get(table.id, table)
        for table in context.catalog.tables
        if table.id in used or (table.id in shown and table.name.lower() in named)
    ]
    return context.showing(tables or context.tables)
