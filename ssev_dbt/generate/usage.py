"""What one command has spent, and the warnings that it has gathered."""

import time
from dataclasses import dataclass, field

from ssev_dbt.core.answer import Usage
from ssev_dbt.core.progress import Progress
from ssev_dbt.llm.completion import Completion
from ssev_dbt.warehouse.session import Session


@dataclass
class UsageLog:
    progress: Progress
    session: Session | None  # None offline
    started: float = field(default_factory=time.monotonic)
    warnings: list[str] = field(default_factory=list)
    completions: list[Completion] = field(default_factory=list)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def usage(self) -> Usage:
        return Usage(
            calls=sum(completion.calls for completion in self.completions),
            prompt_tokens=sum(completion.prompt_tokens for completion in self.completions),
            completion_tokens=sum(completion.completion_tokens for completion in self.completions),
            queries=self.session.queries if self.session else 0,
            bytes_scanned=self.session.bytes_scanned if self.session else None,
            seconds=round(time.monotonic() - self.started, 3),
        )
