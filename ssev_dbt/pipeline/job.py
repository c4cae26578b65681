"""One command's tools, and what it has spent."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.prompts import Messages
from ssev_dbt.context.retrieval.retriever import Retriever
from ssev_dbt.context.selection import without_downstream
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.answer import Usage
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Example
from ssev_dbt.core.errors import ModelError, SsevError
from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.llm.completion import Completion
from ssev_dbt.llm.embeddings import Embedder
from ssev_dbt.llm.models import Models
from ssev_dbt.pipeline.checking.checks import Checker
from ssev_dbt.pipeline.generators import Generator
from ssev_dbt.pipeline.voting.weights import Weights
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.session import Session
from ssev_dbt.warehouse.warehouse import Warehouse


@dataclass
class Job:
    settings: Settings
    progress: Progress
    cache: Cache
    guard: Guard
    privacy: Privacy
    retriever: Retriever
    embedder: Embedder
    models: Models
    checker: Checker
    weights: Weights
    approved: tuple[Example, ...]
    warehouse: Warehouse | None  # None offline, and so are the next two
    session: Session | None
    values: Values | None
    started: float
    warnings: list[str] = field(default_factory=list)
    completions: list[Completion] = field(default_factory=list)
    model_errors: dict[ModelSpec, ModelError] = field(default_factory=dict)
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def catalog(self) -> Catalog:
        return self.guard.catalog

    def fresh(self, **changes: Any) -> "Job":
        """The same tools, with a new clock, no warnings and no model calls counted."""
        return replace(
            self, started=time.monotonic(), warnings=[], completions=[], model_errors={}, **changes
        )

    def without_model(self, name: str) -> "Job":
        """This job, unable to read one of the project's models or anything built on it."""
        own = (table for table in self.catalog.tables if ("ref", name) in table.refs)
        model = next(own, None)
        return self.reading(without_downstream(self.catalog, model)) if model else self

    def reading(self, catalog: Catalog) -> "Job":
        return replace(
            self,
            guard=Guard(catalog, self.settings.allow_functions),
            retriever=Retriever(catalog, self.settings, self.embedder, self.cache, self.progress),
        )

    def complete(self, model: ModelSpec, messages: Messages) -> Completion:
        if self.ended.is_set():
            raise SsevError("The command was interrupted.")
        try:
            # In this order, the adapter loads while the model thinks and delays no request.
            self.models.prepare(model)
            if self.warehouse:
                self.warehouse.warm()
            completion = self.models.complete(model, messages)
        except ModelError as error:
            self.model_errors[model] = error
            self.warn(f"Some candidates are missing. {error}")
            raise
        self.completions.append(completion)
        return completion

    def reachable(self, generators: Sequence[Generator]) -> list[Generator]:
        return [generator for generator in generators if generator.model not in self.model_errors]

    def require_a_model(self) -> None:
        """One dead model among several is a warning. With no reply at all, it is the error."""
        if self.model_errors and not self.completions:
            raise next(iter(self.model_errors.values()))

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
