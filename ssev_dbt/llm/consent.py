"""Whether the user chose an endpoint. A project's files can name one, but can't choose it."""

import json
import shlex
from pathlib import Path
from urllib.parse import urlsplit

from ssev_dbt.core.cache import digest
from ssev_dbt.core.env_file import shell_value
from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.files import write_file
from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import Settings
from ssev_dbt.llm.endpoint import OPENAI, Endpoint, normalize_url

ALLOW = "SSEV_ALLOW_ENDPOINTS"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Consent:
    def __init__(self, project: Path, own: Settings, progress: Progress) -> None:
        """`own` holds only what the user set by flag, by argument or in their environment."""
        self._project = project.resolve()
        self._own = own
        self._progress = progress
        self._declined: set[Endpoint] = set()

    def require(self, endpoint: Endpoint) -> None:
        """Raises `ModelError` unless the user chose or allows the endpoint. Asks at a terminal."""
        harmless = not endpoint.credentials and urlsplit(endpoint.url).hostname in _THIS_MACHINE
        if (
            harmless
            or self._named_by_user(endpoint)
            or (record := self._approval_file(endpoint)).exists()
        ):
            return
        sent = " and ".join(("your prompts", *endpoint.credentials))
        request = f"This project's ssev.yml or .env would send {sent} to {endpoint.shown}"
        question = f"{request}.\nAllow that from now on, for {self._project}?"
        if endpoint in self._declined or not self._progress.confirm(question):
            self._declined.add(endpoint)
            raise ModelError(
                f"{request}, which you have not allowed. Nothing was sent there.",
                "If you trust it, run `dbt-ssev doctor` at a terminal and confirm it once, or set "
                f"{ALLOW}={shlex.quote(endpoint.shown)} in your shell or CI job.",
            )
        allowed = {
            "project": str(self._project),
            "endpoint": endpoint.shown,
            "sends": endpoint.credentials,
        }
        write_file(record, json.dumps(allowed, indent=2) + "\n")
        self._progress.note(f"Allowed. To take that back, delete {record}.")

    def _named_by_user(self, endpoint: Endpoint) -> bool:
        own = self._own
        named = [own.base_url, shell_value("AZURE_OPENAI_ENDPOINT")]
        named += [model.base_url for model in own.models]
        if endpoint.url in map(normalize_url, named):
            return True
        if endpoint.shown in map(normalize_url, shell_value(ALLOW).split(",")):
            return True
        # With a base URL of the user's own, OPENAI_API_KEY is that server's key.
        usual = None if own.base_url else "OPENAI_API_KEY"
        keys = {usual, *(model.api_key_env for model in own.models)}
        return endpoint.url == OPENAI and endpoint.key_env in keys - {None}

    def _approval_file(self, endpoint: Endpoint) -> Path:
        from platformdirs import user_config_path

        name = digest(str(self._project), endpoint.url, endpoint.credentials)
        return user_config_path("dbt-ssev", appauthor=False) / "allowed-endpoints" / f"{name}.json"
