"""`--effort deep`: the seven roles of ReCAPAgent-SQL. They run before the generators do."""

import re
from dataclasses import dataclass, replace
from typing import Any

from ssev_dbt.context.build import build_context
from ssev_dbt.context.prompts import Messages, PromptContext, prompt
from ssev_dbt.context.values.text import cell_text
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.generators import Generator, candidate_from
from ssev_dbt.generate.job import Job
from ssev_dbt.llm.blocks import without_thinking
from ssev_dbt.sql.dialects import traits

SHOWN_ROWS = 10
SHOWN_CHARS = 800
MAX_OBSERVATIONS = 8


class CapReached(Exception):
    """Ends the agent's work, wherever it is."""


@dataclass
class AgentState:
    job: Job
    generator: Generator
    context: PromptContext  # as narrowed so far
    wide: PromptContext  # as before the linker
    plan: tuple[str, ...] = ()
    draft: Candidate | None = None

    def say(self, role: str, **task: Any) -> str:
        """A role's reply in words."""
        text = self.job.caller.complete(self.generator.model, self._messages(role, task)).text
        self.job.log.progress.trace(role, text)
        return without_thinking(text).strip()

    def write(self, role: str, question: str, **task: Any) -> Candidate:
        """A role's query, tried. With `question` empty, it needn't be an answer."""
        completion = self.job.caller.complete(self.generator.model, self._messages(role, task))
        candidate = candidate_from(self.job.executor, self.generator.name, completion, question)
        self.job.log.progress.trace(role, f"{completion.text}\n{self.outcome(candidate)}")
        return candidate

    def keep(self, candidate: Candidate) -> None:
        if candidate.works or not (self.draft and self.draft.works):
            self.draft = candidate.after(self.draft) if self.draft else candidate

    def observe(self, probe: Candidate) -> None:
        seen = f"{' '.join((probe.text or '').split())[:SHOWN_CHARS]}\n{self.outcome(probe)}"
        if seen not in (earlier := self.context.observations):
            observations = (*earlier, seen)[-MAX_OBSERVATIONS:]
            self.context = replace(self.context, observations=observations)

    def outcome(self, candidate: Candidate) -> str:
        """What a query came to, masked, as comment lines."""
        if candidate.error:
            return f"-- Failed: {' '.join(candidate.error.split())[:SHOWN_CHARS]}"
        if not (candidate.query and candidate.result):
            return "-- Not run."
        shown = self.job.executor.privacy.mask_result(candidate.query, candidate.result)
        rows = (", ".join(map(cell_text, row)) for row in (shown.columns, *shown.rows[:SHOWN_ROWS]))
        lines = [f"Returned {counted(shown.row_count, 'row')}:", *rows]
        table = "\n".join(f"-- {line}" for line in lines)[:SHOWN_CHARS]
        return "\n".join([table, *(f"-- Check: {each.message}" for each in candidate.findings)])

    def _messages(self, role: str, task: dict[str, Any]) -> Messages:
        spent, settings = self.job.log.usage(), self.job.settings
        if spent.calls >= settings.deep_steps:
            raise CapReached(f"{settings.deep_steps} steps (`deep_steps`)")
        if spent.prompt_tokens + spent.completion_tokens >= settings.deep_tokens:
            raise CapReached(f"{settings.deep_tokens:,} tokens (`deep_tokens`)")
        self.job.log.progress.stage(f"Agent: {role}")
        return prompt(
            f"agents/{role}",
            self.context,
            system="agents/system",
            plan=self.plan,
            sql=self.draft.text if self.draft else "",
            outcome=self.outcome(self.draft) if self.draft else "",
            **task,
        )


MAX_STEPS = 4
MAX_PROBES = 2  # before each step
MAX_WORDS = 600  # characters of one role's reply that another is shown
LISTED_TABLES = 150

_STEP = re.compile(r"^\W*(?:step\s*)?\d+[.):]\W*(\w.*)", re.IGNORECASE | re.MULTILINE)
_PROBE = re.compile(r"^\W*probe\b", re.IGNORECASE | re.MULTILINE)
_PROBLEM = re.compile(r"^\W*problem\W+(?!none\b)(.+)", re.IGNORECASE | re.MULTILINE | re.DOTALL)


def plan(state: AgentState) -> None:
    steps = [step[:MAX_WORDS] for step in _STEP.findall(state.say("planner", most=MAX_STEPS))]
    if len(steps) > MAX_STEPS:
        steps[MAX_STEPS - 1 :] = [" Then: ".join(steps[MAX_STEPS - 1 :])[:MAX_WORDS]]
    state.plan = tuple(steps) or ("Answer the question.",)


def retrieve(state: AgentState) -> None:
    """Search the docs, rules and metrics again, with the words that the plan brought up."""
    first = state.context
    wanted = state.say("retriever")[:MAX_WORDS]
    found = build_context(state.job.sources, f"{first.question} {wanted}")
    state.context = state.wide = replace(
        first,
        tables=tuple({table.id: table for table in (*found.tables, *first.tables)}.values()),
        values={**found.values, **first.values},
        rules=tuple(dict.fromkeys((*first.rules, *found.rules))),
        metrics=tuple(dict.fromkeys((*first.metrics, *found.metrics))),
        dialect_notes=traits(first.catalog.dialect).prompt_notes,
    )


def link(state: AgentState) -> None:
    shown = {table.id for table in state.context.tables}
    others = [table.name for table in state.job.catalog.tables if table.id not in shown]
    reply = state.say("linker", others=others if len(others) <= LISTED_TABLES else [])
    if _named(state, reply):
        state.context = state.context.showing(())
        widen(state, reply)


def widen(state: AgentState, text: str) -> None:
    """Show any table that `text` names. Only those that the guard admits can be named."""
    shown = {table.id: table for table in state.context.tables}
    wide = {table.id: table for table in state.wide.tables}
    new = [wide.get(table.id, table) for table in _named(state, text) if table.id not in shown]
    if new:
        state.job.log.progress.trace("linker", f"Showing {', '.join(table.name for table in new)}")
        state.context = state.context.showing((*shown.values(), *new))


def act(state: AgentState) -> bool:
    """Build the answer one CTE at a time, probing as asked. True if the last step worked."""
    for step in range(1, len(state.plan) + 1):
        for probes in range(MAX_PROBES + 1):
            candidate = state.write("action", "", step=step, may_probe=probes < MAX_PROBES)
            widen(state, f"{candidate.text or ''} {candidate.error}")
            if not (candidate.text and candidate.reply and _PROBE.search(candidate.reply.prose)):
                state.keep(candidate)
                break
            state.observe(candidate)
        if candidate.text and candidate.error:
            state.observe(candidate)
    return bool(candidate.works and state.draft and state.draft.query is candidate.query)


def critique(state: AgentState) -> str:
    return _problem(state, "critic")


def refine(state: AgentState, problem: str) -> bool:
    widen(state, problem)
    state.keep(mended := state.write("refiner", state.context.question, problem=problem))
    return mended.works


def validate(state: AgentState) -> str:
    return _problem(state, "validator")


def _problem(state: AgentState, role: str) -> str:
    found = _PROBLEM.search(state.say(role))
    return found[1][:MAX_WORDS] if found else ""


def _named(state: AgentState, text: str) -> list[Table]:
    words = set(re.findall(r"\w+", text.lower()))
    return [table for table in state.job.catalog.tables if table.name.lower() in words]


def investigate(job: Job, context: PromptContext) -> tuple[PromptContext, list[Candidate]]:
    """The briefing with what the agent learned, and the agent's own answer if it has one."""
    model = job.settings.models[0]
    state = AgentState(job, Generator(f"{model.name}/agent", model, ""), context, context)
    whole = False
    try:
        plan(state)
        retrieve(state)
        link(state)
        whole = act(state)
        for review in (critique, validate):
            unfinished = "" if whole else "The query does not finish the plan."
            if state.draft and state.draft.text and (problem := review(state) or unfinished):
                whole = refine(state, problem) or whole
    except CapReached as cap:
        job.log.warn(
            f"The agent stopped at its cap of {cap}. The vote used what it had found by then."
        )
    except ModelError:
        job.caller.require_a_model()

    tables = {table.id: table for table in (*state.wide.tables, *state.context.tables)}
    learned = replace(state.wide.showing(tables.values()), observations=state.context.observations)
    # A query for the first steps of a plan answers another question, so it gets no vote.
    own = [job.executor.check(state.draft, context.question)] if whole and state.draft else []
    return learned, own
