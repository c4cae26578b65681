"""`--effort deep`: the seven roles of ReCAPAgent-SQL. They run before the generators do."""

import re
from dataclasses import dataclass, replace
from typing import Any

from ssev_dbt.context.build import ContextSources, build_context
from ssev_dbt.context.prompts import Messages, PromptContext, prompt
from ssev_dbt.context.values.text import cell_text
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.generators import Generator, candidate_from
from ssev_dbt.generate.model_caller import ModelCaller
from ssev_dbt.llm.blocks import without_thinking
from ssev_dbt.sql.dialects import traits

SHOWN_ROWS = 10
SHOWN_CHARS = 800
MAX_OBSERVATIONS = 8
MAX_STEPS = 4
MAX_PROBES = 2  # before each step
MAX_REPLY_CHARS = 600  # of one role's reply that another is shown
LISTED_TABLES = 150
_STEP = re.compile(r"^\W*(?:step\s*)?\d+[.):]\W*(\w.*)", re.IGNORECASE | re.MULTILINE)
_PROBE = re.compile(r"^\W*probe\b", re.IGNORECASE | re.MULTILINE)
_PROBLEM = re.compile(r"^\W*problem\W+(?!none\b)(.+)", re.IGNORECASE | re.MULTILINE | re.DOTALL)


class CapReached(Exception):
    """The agent has used up `deep_steps` or `deep_tokens`."""


@dataclass
class AgentState:
    caller: ModelCaller
    executor: Executor
    sources: ContextSources
    generator: Generator
    context: PromptContext  # as narrowed so far
    unlinked: PromptContext  # before the linker narrowed it
    plan: tuple[str, ...] = ()
    draft: Candidate | None = None

    def ask(self, role: str, **task: Any) -> str:
        """A role's reply as text."""
        text = self.caller.complete(self.generator.model, self._messages(role, task)).text
        self.caller.log.progress.trace(role, text)
        return without_thinking(text).strip()

    def ask_for_query(self, role: str, question: str, **task: Any) -> Candidate:
        """Run the query in a role's reply. With no `question`, it is not checked against one."""
        completion = self.caller.complete(self.generator.model, self._messages(role, task))
        candidate = candidate_from(self.executor, self.generator.name, completion, question)
        self.caller.log.progress.trace(role, f"{completion.text}\n{self.result_text(candidate)}")
        return candidate

    def keep(self, candidate: Candidate) -> None:
        """Make `candidate` the draft, unless it fails and the present draft works."""
        if candidate.works or not (self.draft and self.draft.works):
            self.draft = candidate.with_ambiguities_of(self.draft) if self.draft else candidate

    def observe(self, probe: Candidate) -> None:
        """Add a query and its result to later prompts."""
        seen = f"{' '.join((probe.text or '').split())[:SHOWN_CHARS]}\n{self.result_text(probe)}"
        if seen not in (earlier := self.context.observations):
            observations = (*earlier, seen)[-MAX_OBSERVATIONS:]
            self.context = replace(self.context, observations=observations)

    def result_text(self, candidate: Candidate) -> str:
        """A query's first rows or its error, as SQL comments with personal data masked."""
        if candidate.error:
            return f"-- Failed: {' '.join(candidate.error.split())[:SHOWN_CHARS]}"
        if not (candidate.query and candidate.result):
            return "-- Not run."
        shown = self.executor.privacy.mask_result(candidate.query, candidate.result)
        rows = (", ".join(map(cell_text, row)) for row in (shown.columns, *shown.rows[:SHOWN_ROWS]))
        lines = [f"Returned {counted(shown.row_count, 'row')}:", *rows]
        table = "\n".join(f"-- {line}" for line in lines)[:SHOWN_CHARS]
        return "\n".join([table, *(f"-- Check: {found.message}" for found in candidate.findings)])

    def _messages(self, role: str, task: dict[str, Any]) -> Messages:
        spent, settings = self.caller.log.usage(), self.sources.settings
        if spent.calls >= settings.deep_steps:
            raise CapReached(f"{settings.deep_steps} steps (`deep_steps`)")
        if spent.prompt_tokens + spent.completion_tokens >= settings.deep_tokens:
            raise CapReached(f"{settings.deep_tokens:,} tokens (`deep_tokens`)")
        self.caller.log.progress.stage(f"Agent: {role}")
        return prompt(
            f"agents/{role}",
            self.context,
            system="agents/system",
            plan=self.plan,
            sql=self.draft.text if self.draft else "",
            outcome=self.result_text(self.draft) if self.draft else "",
            **task,
        )


def investigate(
    caller: ModelCaller, executor: Executor, sources: ContextSources, context: PromptContext
) -> tuple[PromptContext, list[Candidate]]:
    """Returns `context` with what the agent learned, and the agent's own answer if it has one."""
    model = sources.settings.models[0]
    generator = Generator(f"{model.name}/agent", model, "")
    state = AgentState(caller, executor, sources, generator, context, context)
    finished = False
    try:
        plan(state)
        retrieve(state)
        link(state)
        finished = act(state)
        for reviewer in ("critic", "validator"):
            unfinished = "" if finished else "The query does not finish the plan."
            has_draft = state.draft and state.draft.text
            if has_draft and (problem := review(state, reviewer) or unfinished):
                finished = refine(state, problem) or finished
    except CapReached as cap:
        caller.log.warn(
            f"The agent stopped at its cap of {cap}. The vote used what it had found by then."
        )
    except ModelError:
        caller.require_a_model()

    tables = {table.id: table for table in (*state.unlinked.tables, *state.context.tables)}
    learned = state.unlinked.showing(tables.values())
    learned = replace(learned, observations=state.context.observations)
    # A query for only the first steps of the plan answers another question, so it gets no vote.
    answer = [executor.check(state.draft, context.question)] if finished and state.draft else []
    return learned, answer


def plan(state: AgentState) -> None:
    steps = [step[:MAX_REPLY_CHARS] for step in _STEP.findall(state.ask("planner", most=MAX_STEPS))]
    if len(steps) > MAX_STEPS:
        steps[MAX_STEPS - 1 :] = [" Then: ".join(steps[MAX_STEPS - 1 :])[:MAX_REPLY_CHARS]]
    state.plan = tuple(steps) or ("Answer the question.",)


def retrieve(state: AgentState) -> None:
    """Search the docs, rules and metrics again, with the words that the plan brought up."""
    first = state.context
    wanted = state.ask("retriever")[:MAX_REPLY_CHARS]
    found = build_context(state.sources, f"{first.question} {wanted}")
    state.context = state.unlinked = replace(
        first,
        tables=tuple({table.id: table for table in (*found.tables, *first.tables)}.values()),
        values={**found.values, **first.values},
        rules=tuple(dict.fromkeys((*first.rules, *found.rules))),
        metrics=tuple(dict.fromkeys((*first.metrics, *found.metrics))),
        dialect_notes=traits(first.catalog.dialect).prompt_notes,
    )


def link(state: AgentState) -> None:
    """Narrow the prompt to the tables that the linker names."""
    shown = {table.id for table in state.context.tables}
    others = [table.name for table in state.executor.catalog.tables if table.id not in shown]
    reply = state.ask("linker", others=others if len(others) <= LISTED_TABLES else [])
    if _tables_named(state, reply):
        state.context = state.context.showing(())
        show_tables_named(state, reply)


def show_tables_named(state: AgentState, text: str) -> None:
    """Show any table that `text` names. Only those that the guard admits can be named."""
    shown = {table.id: table for table in state.context.tables}
    unlinked = {table.id: table for table in state.unlinked.tables}
    new = [
        unlinked.get(table.id, table)
        for table in _tables_named(state, text)
        if table.id not in shown
    ]
    if new:
        state.caller.log.progress.trace(
            "linker", f"Showing {', '.join(table.name for table in new)}"
        )
        state.context = state.context.showing((*shown.values(), *new))


def act(state: AgentState) -> bool:
    """Build the answer one CTE at a time, probing as asked. True if the last step worked."""
    for step in range(1, len(state.plan) + 1):
        for probes in range(MAX_PROBES + 1):
            candidate = state.ask_for_query("action", "", step=step, may_probe=probes < MAX_PROBES)
            show_tables_named(state, f"{candidate.text or ''} {candidate.error}")
            if not (candidate.text and candidate.reply and _PROBE.search(candidate.reply.prose)):
                state.keep(candidate)
                break
            state.observe(candidate)
        if candidate.text and candidate.error:
            state.observe(candidate)
    return bool(candidate.works and state.draft and state.draft.query is candidate.query)


def refine(state: AgentState, problem: str) -> bool:
    show_tables_named(state, problem)
    state.keep(refined := state.ask_for_query("refiner", state.context.question, problem=problem))
    return refined.works


def review(state: AgentState, role: str) -> str:
    """The problem that the critic or the validator sees in the draft, or ""."""
    found = _PROBLEM.search(state.ask(role))
    return found[1][:MAX_REPLY_CHARS] if found else ""


def _tables_named(state: AgentState, text: str) -> list[Table]:
    words = set(re.findall(r"\w+", text.lower()))
    return [table for table in state.executor.catalog.tables if table.name.lower() in words]
