"""The language models of one command, or of one long-lived API object."""

import threading
from typing import TYPE_CHECKING

from ssev_dbt.core.progress import SILENT, Progress
from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.llm.background import in_background
from ssev_dbt.llm.completion import Completion, Messages
from ssev_dbt.llm.endpoint import Endpoint, endpoint_for
from ssev_dbt.llm.remote import RemoteModel

if TYPE_CHECKING:
    from ssev_dbt.llm.connection import Connection


def is_local(spec: ModelSpec) -> bool:
    """Whether the model runs on this machine's own cores, one reply at a time."""
    return spec.name.partition(":")[0] == "local" and not spec.base_url


class Models:
    """Free to make: nothing is imported, loaded or connected before it is needed."""

    def __init__(self, settings: Settings, progress: Progress = SILENT) -> None:
        self._settings = settings
        self._progress = progress
        self._lock = threading.Lock()
        self._models: dict[ModelSpec, RemoteModel] = {}
        self._connections: dict[Endpoint, Connection] = {}

    def complete(self, spec: ModelSpec, messages: Messages, temperature: float = 0.0) -> Completion:
        return self._model(spec).complete(messages, temperature)

    def warm(self) -> None:
        """Get ready in the background. Nothing is sent, and any error waits for first use."""
        for spec in self._settings.models:
            in_background(lambda spec=spec: self._model(spec))

    def check(self, spec: ModelSpec) -> str:
        """Try the model at little cost. Returns what was reached, or raises `ModelError`."""
        self._model(spec).check()
        return endpoint_for(spec, self._settings).describe(spec.name)

    def close(self) -> None:
        connections, self._connections, self._models = self._connections, {}, {}
        for connection in list(connections.values()):
            connection.close()

    def _model(self, spec: ModelSpec) -> RemoteModel:
        with self._lock:
            if not (model := self._models.get(spec)):
                model = self._models[spec] = RemoteModel(spec, self._connect(spec), self._progress)
            return model

    def _connect(self, spec: ModelSpec) -> "Connection":
        endpoint = endpoint_for(spec, self._settings)
        if not (connection := self._connections.get(endpoint)):
            from ssev_dbt.llm.connection import Connection

            connection = Connection(endpoint, self._settings.model_timeout, self._progress)
            self._connections[endpoint] = connection
        return connection
