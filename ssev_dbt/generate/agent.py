"""`--effort deep`: the seven roles of ReCAPAgent-SQL, as a loop before the generators run."""

import re
from dataclasses import dataclass, replace
from typing import Any

from ssev_dbt.context.build import ContextSources, build_context
from ssev_dbt.context.prompts import Messages, PromptContext, prompt
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import ModelError
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.feedback import brings_new_finding
from ssev_dbt.generate.generators import Generator, tables_not_shown
from ssev_dbt.generate.model_caller import ModelCaller
from ssev_dbt.generate.query_writer import candidate_from, with_observations
from ssev_dbt.generate.tools import SHOWN_CHARS, Toolbox, result_text
from ssev_dbt.llm.blocks import without_thinking
from ssev_dbt.llm.completion import Completion, Tool
from ssev_dbt.sql.dialects import traits

MAX_ROUNDS = 3  # of review and correction
MAX_STEPS = 4
MAX_PROBES = 2  # before each step
MAX_REPLY_CHARS = 600  # of one role's reply that another is shown
_STEP = re.compile(r"^\W*(?:step\s*)?\d+[.):]\W*(\w.*)", re.IGNORECASE | re.MULTILINE)
_PROBE = re.compile(r"^\W*probe\b", re.IGNORECASE | re.MULTILINE)
_PROBLEM = re.compile(r"^\W*problem\W+(?!none\b)(.+)", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_BACK_TO = re.compile(r"^\W*back to\W+(plan|retrieve|link)", re.IGNORECASE | re.MULTILINE)


class CapReached(Exception):
    """The agent has used up `deep_steps` or `deep_tokens`."""


@dataclass
class AgentState:
    caller: ModelCaller
    executor: Executor
    sources: ContextSources
    toolbox: Toolbox
    generator: Generator
    context: PromptContext  # as narrowed so far
    unlinked: PromptContext  # before the linker narrowed it
    plan: tuple[str, ...] = ()
    draft: Candidate | None = None
    finished: bool = False  # the draft is for the whole question, and not for its first steps
    problem: str = ""  # what the latest review found

    def ask(self, role: str, **task: Any) -> str:
        """A role's reply as text."""
        text = self._complete(self._messages(role, task)).text
        self.caller.log.progress.trace(role, text)
        return without_thinking(text).strip()

    def ask_for_query(self, role: str, question: str, **task: Any) -> Candidate:
        """Run the query in a role's reply. With no `question`, it is not checked against one."""
        messages = self._messages(role, task)
        if self.generator.may_look:
            completion = self.toolbox.converse(self._complete, messages, self._note)
        else:
            completion = self._complete(messages)
        candidate = candidate_from(
            self.executor, self.generator.name, completion, question, self.context
        )
        outcome = result_text(self.executor, candidate)
        self.caller.log.progress.trace(role, f"{completion.text}\n{outcome}")
        return candidate

    def keep(self, candidate: Candidate) -> None:
        """Make `candidate` the draft, unless it fails and the present draft works."""
        if candidate.works or not (self.draft and self.draft.works):
            self.draft = candidate.with_doubts_of(self.draft) if self.draft else candidate

    def observe(self, probe: Candidate) -> None:
        """Add a query and its result to later prompts."""
        sql = " ".join((probe.text or "").split())[:SHOWN_CHARS]
        self._note(f"{sql}\n{result_text(self.executor, probe)}")

    def _note(self, observation: str) -> None:
        self.context = with_observations(self.context, [observation])

    def _complete(self, messages: Messages, tools: tuple[Tool, ...] = ()) -> Completion:
        spent, settings = self.caller.log.usage(), self.sources.settings
        if spent.calls >= settings.deep_steps:
            raise CapReached(f"{settings.deep_steps} steps (`deep_steps`)")
        if spent.prompt_tokens + spent.completion_tokens >= settings.deep_tokens:
            raise CapReached(f"{settings.deep_tokens:,} tokens (`deep_tokens`)")
        return self.caller.complete(self.generator.model, messages, tools)

    def _messages(self, role: str, task: dict[str, Any]) -> Messages:
        self.caller.log.progress.stage(f"Agent: {role}")
        return prompt(
            f"agents/{role}",
            self.context,
            system="agents/system",
            plan=self.plan,
            sql=self.draft.text if self.draft else "",
            outcome=result_text(self.executor, self.draft) if self.draft else "",
            problem=self.problem,
            **task,
        )


def investigate(
    caller: ModelCaller, executor: Executor, sources: ContextSources, context: PromptContext
) -> tuple[PromptContext, list[Candidate]]:
    """Returns `context` with what the agent learned, and the agent's own answer if it has one."""
    model = sources.settings.models[0]
    generator = Generator(f"{model.name}/agent", model, may_look=model.abilities.tool_calls)
    toolbox = Toolbox(executor, sources, context)
    state = AgentState(caller, executor, sources, toolbox, generator, context, context)
    try:
        run_loop(state)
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
    return learned, [state.draft] if state.finished and state.draft else []


def run_loop(state: AgentState) -> None:
    """Work through the roles, then correct what a review finds, or go back to where it says."""
    roles = {"plan": plan, "retrieve": retrieve, "link": link, "act": act}
    back_to = "plan"
    for _ in range(MAX_ROUNDS):
        if back_to:
            for name in list(roles)[list(roles).index(back_to) :]:
                roles[name](state)
        if not (state.draft and state.draft.text):
            return
        problem, back_to = review(state, "critic") or review(state, "validator") or ("", "")
        problem = problem or ("" if state.finished else "The query does not finish the plan.")
        if problem in ("", state.problem):  # the same complaint would get the same answer
            return
        state.problem = problem
        show_tables_named(state, problem)
        if not back_to:
            refine(state)


def plan(state: AgentState) -> None:
    steps = [step[:MAX_REPLY_CHARS] for step in _STEP.findall(state.ask("planner", most=MAX_STEPS))]
    if len(steps) > MAX_STEPS:
        steps[MAX_STEPS - 1 :] = [" Then: ".join(steps[MAX_STEPS - 1 :])[:MAX_REPLY_CHARS]]
    state.plan = tuple(steps) or ("Answer the question.",)


def retrieve(state: AgentState) -> None:
    """Search the docs, rules and metrics again, with the words that the plan brought up."""
    first = replace(state.unlinked, observations=state.context.observations)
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
    reply = state.ask("linker", others=tables_not_shown(state.context))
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


def act(state: AgentState) -> None:
    """Build the answer one CTE at a time, looking at the data as the model asks."""
    earlier = state.draft if state.finished else None
    state.finished = False
    try:
        for step in range(1, len(state.plan) + 1):
            candidate = _act_on(state, step)
        if candidate.works and state.draft and state.draft.query is candidate.query:
            state.draft = state.executor.check(state.draft, state.context.question)
            state.finished = True
    finally:
        if earlier and not state.finished:  # a whole answer is worth more than half a better one
            state.draft, state.finished = earlier, True


def _act_on(state: AgentState, step: int) -> Candidate:
    for probes in range(MAX_PROBES + 1):
        candidate = state.ask_for_query("action", "", step=step, may_probe=probes < MAX_PROBES)
        show_tables_named(state, f"{candidate.text or ''} {candidate.error}")
        if not (candidate.text and candidate.reply and _PROBE.search(candidate.reply.prose)):
            state.keep(candidate)
            break
        state.observe(candidate)
    if candidate.text and candidate.error:
        state.observe(candidate)
    return candidate


def refine(state: AgentState) -> None:
    refined = state.ask_for_query("refiner", state.context.question)
    if not (state.finished and state.draft and brings_new_finding(refined, state.draft)):
        state.keep(refined)
        state.finished |= refined.works


def review(state: AgentState, role: str) -> tuple[str, str] | None:
    """The problem that the critic or the validator sees, and the role to go back to, if any."""
    reply = state.ask(role)
    found, back_to = _PROBLEM.search(_BACK_TO.split(reply)[0]), _BACK_TO.search(reply)
    if found is None:
        return None
    return found[1][:MAX_REPLY_CHARS].strip(), back_to[1].lower() if back_to else ""


def _tables_named(state: AgentState, text: str) -> list[Table]:
    words = set(re.findall(r"\w+", text.lower()))
    return [table for table in state.executor.catalog.tables if table.name.lower() in words]
