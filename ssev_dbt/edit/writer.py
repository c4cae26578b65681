"""Has the generators write changes to files, repair them and vote, as they do for queries."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ssev_dbt.context.prompts import Messages, PromptContext, prompt
from ssev_dbt.context.reusable import ReusableSql
from ssev_dbt.core.errors import ModelError, Refused
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.edit.change import Change, ChangeCandidate, ChangeRunner
from ssev_dbt.edit.redact_literals import redact_literals
from ssev_dbt.edit.reply import read_change, split_reply
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.generators import FIRST_ROUND, Generator, generators_for
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.query_writer import CUT_OFF, QueryWriter, reachable
from ssev_dbt.generate.tools import Toolbox
from ssev_dbt.generate.vote import Outcome, unanimous
from ssev_dbt.llm.completion import Completion
from ssev_dbt.sql.jinja import write_call


@dataclass(frozen=True)
class Task:
    """What the generators are asked to do with the files."""

    system: str  # the template of the system message
    shows_jinja: bool = True  # false where they are shown a file's query, and reply with one
    macros: Sequence[str] = ()
    failed: Candidate | None = None  # the file as it runs now, if that is what is to be repaired
    rendered: str = ""  # the SQL that its Jinja gives
    original: str = ""  # for a port, a passage that shows the SQL that it came from


def vote_on_changes(job: Job, context: PromptContext, runner: ChangeRunner, task: Task) -> Outcome:
    """The later generators are asked only if the first ones disagree."""
    job = redact_literals(job, *runner.files.values(), task.rendered, task.original)
    context = replace(context, examples=(), is_own_sql=True)
    if task.shows_jinja:  # they may call the macros, and need not write their SQL out
        context = replace(context, reusable=ReusableSql())
    toolbox, effort = Toolbox(job.executor, job.sources, context), job.settings.effort
    writer = _Writer(job.caller, job.executor, effort, context, toolbox, runner=runner, task=task)
    generators = generators_for(job.settings)
    first = len(generators) if effort in ("thorough", "deep") else FIRST_ROUND
    candidates: list[Candidate] = []
    for batch in (generators[:first], generators[first:]):
        candidates += writer.write_changes(reachable(job.caller, batch))
        # A request is no question: "rank" in it asks for no order of rows, and names no metric.
        outcome = job.counter.count(replace(context, question=""), candidates)
        if unanimous(outcome.ballots):
            break
    job.caller.require_a_model()
    return outcome


@dataclass
class _Round:
    """Holds each reply until the others are in, so that dbt compiles them together."""

    awaited: set[str] = field(default_factory=set)  # generators
    changes: list[Change] = field(default_factory=list)
    arrived: threading.Condition = field(default_factory=threading.Condition)

    def stop_waiting_for(self, generator: str) -> None:
        with self.arrived:
            self.awaited.discard(generator)
            self.arrived.notify_all()


@dataclass(frozen=True, kw_only=True)
class _Writer(QueryWriter):
    runner: ChangeRunner
    task: Task
    _round: _Round = field(default_factory=_Round)

    def write_changes(self, generators: Sequence[Generator]) -> list[Candidate]:
        if failed := self.task.failed:
            return self.refine(generators, [replace(failed, generator=g.name) for g in generators])
        self.caller.log.progress.stage("Writing the change")
        prompts = [(generator, self._prompt(generator)) for generator in generators]
        self._round.awaited.update(generator.name for generator in generators)
        drafts = parallel_map(lambda pair: self._ask_for_change(*pair), prompts, len(prompts))
        return self.refine(generators, drafts)

    def _refine(self, generator: Generator, draft: Candidate) -> Candidate:
        if draft.empty and not draft.flawed and self.runner.was_empty():
            return draft
        return super()._refine(generator, draft)

    def _repair(self, generator: Generator, faulty: Candidate, problem: str) -> Candidate:
        self.caller.log.progress.stage("Repairing the change")
        messages = self._prompt(generator, faulty.text if faulty.reply else "", problem)
        return replace(self._ask_for_change(generator, messages), repairs=faulty.repairs + 1)

    def _prompt(
        self, generator: Generator, attempt: str | None = "", problem: str = ""
    ) -> Messages:
        return prompt(
            "change",
            self.context,
            self.task.system,
            task=self.task,
            files=list(self.runner.files.items()),
            refs=[(t.name, write_call(t.refs[0])) for t in self.context.tables if t.refs],
            attempt=attempt,
            problem=problem,
            framing=generator.framing.edit_task,
        )

    def _ask_for_change(self, generator: Generator, messages: Messages) -> Candidate:
        self._round.awaited.add(generator.name)
        try:
            completion = self.caller.complete(generator.model, messages)
            candidate = self._candidate(generator.name, completion)
        except ModelError as error:
            return Candidate(generator.name, error=str(error))
        finally:
            self._round.stop_waiting_for(generator.name)
        trace = f"{completion.text}\n{candidate.error}".strip()
        self.caller.log.progress.trace(generator.name, trace)
        return candidate

    def _candidate(self, generator: str, completion: Completion) -> Candidate:
        if completion.cut_off:
            return ChangeCandidate(generator, error=CUT_OFF)
        code, reply = split_reply(completion.text, is_query=not self.task.shows_jinja)
        if not code:
            declined = bool(reply.prose.strip())
            error = "" if declined else "The reply was empty."
            return ChangeCandidate(generator, reply=reply, declined=declined, error=error)
        try:
            change = self.runner.admit(read_change(code, self.runner.files))
        except Refused as error:
            return ChangeCandidate(generator, code, failure=error, error=str(error), reply=reply)
        with self._round.arrived:
            self._round.changes.append(change)
            self._round.stop_waiting_for(generator)
            self._round.arrived.wait_for(lambda: not self._round.awaited)
            self.runner.compile(self._round.changes)
            ran = self.runner.run(change)
        return replace(
            ran, generator=generator, text=code, reply=reply, ambiguities=reply.ambiguities
        )
