"""Has the generators write and repair changes to files, as they do queries."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from ssev_dbt.context.prompts import Messages, prompt
from ssev_dbt.core.errors import Refused
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.edit.files import ModelFile
from ssev_dbt.edit.jinja_rules import Macro, refuse_new_jinja
from ssev_dbt.edit.layout import asks_to_restyle, with_old_layout
from ssev_dbt.edit.reply import Change, read_change, split_reply
from ssev_dbt.edit.runner import ChangeRunner, EditCandidate
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.generators import Generator
from ssev_dbt.generate.query_writer import CUT_OFF, QueryWriter
from ssev_dbt.llm.completion import Completion
from ssev_dbt.project.partial import literal_refs
from ssev_dbt.sql.jinja import write_call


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
class EditWriter(QueryWriter):
    models: Sequence[ModelFile]  # the one to edit comes first
    macros: list[Macro]  # that a reply may call
    listed_macros: Sequence[str]
    runner: ChangeRunner
    _round: _Round = field(default_factory=_Round)

    def edit(self, generators: Sequence[Generator]) -> list[Candidate]:
        self.caller.log.progress.stage("Writing the change")
        prompts = [(generator, self._prompt(generator)) for generator in generators]
        self._round.awaited.update(generator.name for generator in generators)
        drafts = parallel_map(lambda pair: self._ask(*pair, False), prompts, len(prompts))
        return self.refine(generators, drafts)

    def _refine(self, generator: Generator, draft: Candidate) -> Candidate:
        if draft.empty and not draft.flawed and self.runner.was_empty():
            return draft
        return super()._refine(generator, draft)

    def _repair(self, generator: Generator, faulty: Candidate, problem: str) -> Candidate:
        self.caller.log.progress.stage("Repairing the change")
        messages = self._prompt(generator, faulty.text or "", problem)
        return replace(self._ask(generator, messages, False), repairs=faulty.repairs + 1)

    def _prompt(self, generator: Generator, attempt: str = "", problem: str = "") -> Messages:
        return prompt(
            "edit",
            replace(self.context, is_own_sql=False),  # which would bring the prompt of `fix`
            "edit_system",
            files=[(model.file.name, model.file.text) for model in self.models],
            refs=[(t.name, write_call(t.refs[0])) for t in self.context.tables if t.refs],
            macros=self.listed_macros,
            attempt=attempt,
            problem=problem,
            framing=generator.framing.edit_task,
        )

    def _ask(self, generator: Generator, messages: Messages, with_tools: bool) -> Candidate:
        self._round.awaited.add(generator.name)
        try:
            return super()._ask(generator, messages, with_tools)
        finally:
            self._round.stop_waiting_for(generator.name)

    def _candidate(self, generator: str, completion: Completion) -> Candidate:
        if completion.cut_off:
            return EditCandidate(generator, error=CUT_OFF)
        code, reply = split_reply(completion.text)
        if not code:
            declined = bool(reply.prose.strip())
            error = "" if declined else "The reply was empty."
            return EditCandidate(generator, reply=reply, declined=declined, error=error)
        try:
            change = self._admitted(code)
        except Refused as error:
            return EditCandidate(generator, code, failure=error, error=str(error), reply=reply)
        with self._round.arrived:
            self._round.changes.append(change)
            self._round.stop_waiting_for(generator)
            self._round.arrived.wait_for(lambda: not self._round.awaited)
            self.runner.compile(self._round.changes)
            ran = self.runner.run(change)
        return replace(
            ran, generator=generator, text=code, reply=reply, ambiguities=reply.ambiguities
        )

    def _admitted(self, code: str) -> Change:
        """The smallest form of the change. Raises Refused for one that dbt must not see."""
        old = {model.file.name: model.file.text for model in self.models}
        change, catalog = read_change(code, old), self.executor.catalog
        restyle = asks_to_restyle(self.context.question)
        hidden = {out.table.id for out in catalog.left_out if out.cause in ("excluded", "private")}
        readable = {ref for t in catalog.by_id.values() if t.id not in hidden for ref in t.refs}
        texts = {}
        for path, text in change.texts.items():
            text = with_old_layout(old[path], text, catalog.dialect, restyle)
            refuse_new_jinja(old[path], text, self.macros)
            if unknown := set(literal_refs(text)) - set(literal_refs(old[path])) - readable:
                message = f"{write_call(min(unknown))} is no table that this model may read."
                raise Refused(message, "Use the tables shown.")
            if text != old[path]:
                texts[path] = text
        if not texts:
            raise Refused("It changes nothing.", "Make the change, or say why none is needed.")
        return structs.replace(change, texts=texts)
