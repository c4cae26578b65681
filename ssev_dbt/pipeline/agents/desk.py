"""What the roles share: the plan, the query so far, what the data showed, and the caps."""

from dataclasses import dataclass, replace
from typing import Any

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.context.prompts import Messages, prompt
from ssev_dbt.context.values.text import cell_text
from ssev_dbt.core.wording import counted
from ssev_dbt.llm.blocks import without_thinking
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.generation import candidate_from
from ssev_dbt.pipeline.generators import Generator
from ssev_dbt.pipeline.job import Job

SHOWN_ROWS = 10
SHOWN_CHARS = 800
MAX_OBSERVATIONS = 8


class CapReached(Exception):
    """Ends the agent's work, wherever it is."""


@dataclass
class Desk:
    job: Job
    generator: Generator
    briefing: Briefing  # as narrowed so far
    wide: Briefing  # as before the linker
    plan: tuple[str, ...] = ()
    draft: Candidate | None = None

    def say(self, role: str, **task: Any) -> str:
        """A role's reply in words."""
        text = self.job.complete(self.generator.model, self._messages(role, task)).text
        self.job.progress.trace(role, text)
        return without_thinking(text).strip()

    def write(self, role: str, question: str, **task: Any) -> Candidate:
        """A role's query, tried. With `question` empty, it needn't be an answer."""
        completion = self.job.complete(self.generator.model, self._messages(role, task))
        candidate = candidate_from(self.job, self.generator.name, completion, question)
        self.job.progress.trace(role, f"{completion.text}\n{self.outcome(candidate)}")
        return candidate

    def keep(self, candidate: Candidate) -> None:
        if candidate.works or not (self.draft and self.draft.works):
            self.draft = candidate.after(self.draft) if self.draft else candidate

    def observe(self, probe: Candidate) -> None:
        seen = f"{' '.join((probe.text or '').split())[:SHOWN_CHARS]}\n{self.outcome(probe)}"
        if seen not in (earlier := self.briefing.observations):
            observations = (*earlier, seen)[-MAX_OBSERVATIONS:]
            self.briefing = replace(self.briefing, observations=observations)

    def outcome(self, candidate: Candidate) -> str:
        """What a query came to, masked, as comment lines."""
        if candidate.error:
            return f"-- Failed: {' '.join(candidate.error.split())[:SHOWN_CHARS]}"
        if not (candidate.query and candidate.result):
            return "-- Not run."
        shown = self.job.privacy.mask_result(candidate.query, candidate.result)
        rows = (", ".join(map(cell_text, row)) for row in (shown.columns, *shown.rows[:SHOWN_ROWS]))
        lines = [f"Returned {counted(shown.row_count, 'row')}:", *rows]
        table = "\n".join(f"-- {line}" for line in lines)[:SHOWN_CHARS]
        return "\n".join([table, *(f"-- Check: {each.message}" for each in candidate.findings)])

    def _messages(self, role: str, task: dict[str, Any]) -> Messages:
        spent, settings = self.job.usage(), self.job.settings
        if spent.calls >= settings.deep_steps:
            raise CapReached(f"{settings.deep_steps} steps (`deep_steps`)")
        if spent.prompt_tokens + spent.completion_tokens >= settings.deep_tokens:
            raise CapReached(f"{settings.deep_tokens:,} tokens (`deep_tokens`)")
        self.job.progress.stage(f"Agent: {role}")
        return prompt(
            f"agents/{role}",
            self.briefing,
            system="agents/system",
            plan=self.plan,
            sql=self.draft.text if self.draft else "",
            outcome=self.outcome(self.draft) if self.draft else "",
            **task,
        )
