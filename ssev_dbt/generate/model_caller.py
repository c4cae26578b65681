"""Calls language models for one command, and remembers which of them failed."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from ssev_dbt.core.errors import ModelError, SsevError
from ssev_dbt.core.settings import ModelSpec
from ssev_dbt.generate.generators import Generator
from ssev_dbt.generate.usage import UsageLog
from ssev_dbt.llm.completion import Completion, Messages
from ssev_dbt.llm.models import Models
from ssev_dbt.warehouse.warehouse import Warehouse


@dataclass(frozen=True)
class ModelCaller:
    models: Models
    log: UsageLog
    warehouse: Warehouse | None  # logged in to while a model thinks
    errors: dict[ModelSpec, ModelError] = field(default_factory=dict)
    ended: threading.Event = field(default_factory=threading.Event)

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
            self.errors[model] = error
            self.log.warn(f"Some candidates are missing. {error}")
            raise
        self.log.completions.append(completion)
        return completion

    def reachable(self, generators: Sequence[Generator]) -> list[Generator]:
        return [generator for generator in generators if generator.model not in self.errors]

    def require_a_model(self) -> None:
        """One dead model among several is a warning. With no reply at all, it is the error."""
        if self.errors and not self.log.completions:
            raise next(iter(self.errors.values()))
