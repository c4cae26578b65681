"""The language models of one command, or of one long-lived API object."""

import threading
from typing import TYPE_CHECKING

from ssev_dbt.core.progress import SILENT, Progress
from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.llm.completion import Completion, Messages
from ssev_dbt.llm.consent import Consent
from ssev_dbt.llm.endpoint import Endpoint, endpoint_for
from ssev_dbt.llm.local import LocalModel
from ssev_dbt.llm.remote import RemoteModel

if TYPE_CHECKING:
    from ssev_dbt.llm.client import Client


def is_local(spec: ModelSpec) -> bool:
    """Whether the model runs on this machine's own cores, one reply at a time."""
    return spec.small and not spec.base_url


class Models:
    """Free to make: nothing is imported, loaded or connected before it is needed."""

    def __init__(
        self, settings: Settings, progress: Progress = SILENT, consent: Consent | None = None
    ) -> None:
        """Settings that a project's files had a part in need a `consent`."""
        self._settings = settings
        self._consent = consent
        self._progress = progress
        self._lock = threading.Lock()
        self._models: dict[ModelSpec, LocalModel | RemoteModel] = {}
        self._connections: dict[Endpoint, Client] = {}

    def complete(self, spec: ModelSpec, messages: Messages) -> Completion:
        return self._model(spec).complete(messages)

    def prepare(self, spec: ModelSpec) -> None:
        """Import and set up the client, so that a request can leave at once. Nothing is sent."""
        self._model(spec)

    def check(self, spec: ModelSpec) -> str:
        """Try the model at little cost. Returns what was reached, or raises `ModelError`."""
        return self._model(spec).check()

    def close(self) -> None:
        """Let go of connections and engines, without waiting for calls in flight."""
        held: list[Client | LocalModel | RemoteModel] = [
            *self._connections.values(),
            *self._models.values(),
        ]
        self._connections, self._models = {}, {}
        for each in held:
            if not isinstance(each, RemoteModel):
                each.close()

    def _model(self, spec: ModelSpec) -> LocalModel | RemoteModel:
        with self._lock:
            if not (model := self._models.get(spec)):
                if is_local(spec):
                    model = LocalModel(spec, self._progress)
                else:
                    model = RemoteModel(spec, self._connect(spec), self._progress)
                self._models[spec] = model
            return model

    def _connect(self, spec: ModelSpec) -> "Client":
        endpoint = endpoint_for(spec, self._settings)
        if self._consent:
            self._consent.require(endpoint)
        if not (connection := self._connections.get(endpoint)):
            from ssev_dbt.llm.client import Client

            connection = Client(endpoint, self._settings.model_timeout, self._progress)
            self._connections[endpoint] = connection
        return connection
