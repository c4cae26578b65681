"""The language models of one command, or of one long-lived API object."""

import threading
from typing import TYPE_CHECKING

from ssev_dbt.core.parallel import IMPORTING, in_background
from ssev_dbt.core.progress import SILENT, Progress
from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.llm.completion import ChatModel
from ssev_dbt.llm.consent import Consent
from ssev_dbt.llm.endpoint import Endpoint, endpoint_for
from ssev_dbt.llm.local import LocalModel
from ssev_dbt.llm.remote import RemoteModel

if TYPE_CHECKING:
    from ssev_dbt.llm.client import Client


class Models:
    """Gives out one `ChatModel` for each spec. Nothing is imported or started until then."""

    def __init__(
        self, settings: Settings, progress: Progress = SILENT, consent: Consent | None = None
    ) -> None:
        """Pass `consent` if any of the settings come from a project's files."""
        self._settings = settings
        self._consent = consent
        self._progress = progress
        self._lock = threading.Lock()
        self._models: dict[ModelSpec, ChatModel] = {}
        self._clients: dict[Endpoint, Client] = {}

    def get(self, spec: ModelSpec) -> ChatModel:
        """The model, ready for a request. Nothing is sent."""
        with self._lock:
            if spec not in self._models:
                if spec.embedded:
                    self._models[spec] = LocalModel(spec, self._progress)
                else:
                    self._models[spec] = RemoteModel(spec, self._client(spec), self._progress)
            return self._models[spec]

    def warm(self) -> None:
        """Import the client in the background, so that it loads during waits for the warehouse."""
        if not self._clients and not any(spec.embedded for spec in self._settings.models):
            in_background(_client_class)

    def close(self) -> None:
        """Close connections and stop embedded models, without waiting for calls in flight."""
        clients, models = list(self._clients.values()), list(self._models.values())
        self._clients, self._models = {}, {}
        for client in clients:
            client.close()
        for model in models:
            if isinstance(model, LocalModel):
                model.close()

    def _client(self, spec: ModelSpec) -> "Client":
        endpoint = endpoint_for(spec, self._settings)
        if self._consent:
            self._consent.require(endpoint)
        if not (client := self._clients.get(endpoint)):
            client = _client_class()(endpoint, self._settings.model_timeout, self._progress)
            self._clients[endpoint] = client
        return client


def _client_class() -> "type[Client]":
    with IMPORTING:
        from ssev_dbt.llm.client import Client

    return Client
