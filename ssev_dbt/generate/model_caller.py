"""Calls language models for one command, and records its usage and warnings."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ssev_dbt.checks.runner import warm_checks
from ssev_dbt.core.answer import Usage
from ssev_dbt.core.errors import ModelError, SsevError
from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import ModelSpec
from ssev_dbt.llm.completion import ChatModel, Completion, Messages, Tool
from ssev_dbt.llm.models import Models
from ssev_dbt.warehouse.session import Session
from ssev_dbt.warehouse.warehouse import Warehouse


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
            cached_tokens=sum(completion.cached_tokens for completion in self.completions),
        )


@dataclass(frozen=True)
class ModelCaller:
    models: Models
    log: UsageLog
    warehouse: Warehouse | None  # connected to while we wait for a model
    errors: dict[ModelSpec, ModelError] = field(default_factory=dict)
    ended: threading.Event = field(default_factory=threading.Event)
    wrap: Callable[[ChatModel], ChatModel] = lambda model: model  # for one that redacts prompts

    def warm(self) -> None:
        """Call it before building a prompt, whose waits then serve to prepare for the reply."""
        self.models.warm()
        if self.warehouse and self.log.session and not self.warehouse.needs_adapter:
            self.log.session.open_ahead()

    def complete(
        self, model: ModelSpec, messages: Messages, tools: Sequence[Tool] = ()
    ) -> Completion:
        if self.ended.is_set():
            raise SsevError("The command was interrupted.")
        try:
            # In this order, dbt's adapter and the checks load during the wait for the reply.
            chat_model = self.wrap(self.models.get(model))
            if self.warehouse:
                self.warehouse.warm()
                self.warehouse.pause()
            warm_checks()
            completion = chat_model.complete(messages, tools)
        except ModelError as error:
            self.errors[model] = error
            self.log.warn(f"Some candidates are missing. {error}")
            raise
        self.log.completions.append(completion)
        return completion

    def require_a_model(self) -> None:
        """Raise if no model replied at all. One failed model among several is only a warning."""
        if self.errors and not self.log.completions:
            raise next(iter(self.errors.values()))
