"""Requests to one endpoint through the `openai` package, with retries and a time limit."""

import os
import random
import ssl
import threading
import time
from concurrent import futures
from itertools import count
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai

from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.parallel import in_background
from ssev_dbt.core.progress import Progress
from ssev_dbt.llm.endpoint import Endpoint
from ssev_dbt.llm.failures import Rejection

CONNECT_SECONDS = 5
FIRST_PAUSE = 0.5
RETRIES = 2
RATE_LIMIT_RETRIES = 5


class Connection:
    def __init__(self, endpoint: Endpoint, timeout: float, progress: Progress) -> None:
        self.endpoint = endpoint
        self._timeout = timeout
        self._progress = progress
        self._closed = threading.Event()
        self._options: openai.RequestOptions = {"headers": _withheld_headers(endpoint)}
        try:
            self._client = _client(endpoint, timeout)
        except Exception as error:  # whatever the HTTP library makes of a proxy or a CA file
            raise ModelError(
                f"Can't set up a connection to {endpoint.shown} ({type(error).__name__}).",
                "Check the URL, SSL_CERT_FILE and the proxy variables (HTTPS_PROXY, ALL_PROXY).",
            ) from None

    def post(self, body: dict[str, Any]) -> bytes:
        """The body of the response. Raises `Rejection` for an HTTP error that lasts."""
        deadline = time.monotonic() + self._timeout
        try:
            # The client limits each read, so a server that trickles keep-alives never times out.
            return in_background(lambda: self._retry(body, deadline)).result(self._timeout)
        except futures.TimeoutError:
            raise self._too_slow(body["model"]) from None

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _retry(self, body: dict[str, Any], deadline: float) -> bytes:
        # The client's own retries would wait out a silent server, or a spent quota, three times.
        for attempt in count():
            pause = FIRST_PAUSE * 2**attempt * random.uniform(0.75, 1)
            failure: Exception
            try:
                # Plain bytes: the typed route costs more imports, and trusts odd bodies.
                return self._client.post(
                    "/chat/completions", body=body, cast_to=bytes, options=self._options
                )
            except openai.APIStatusError as error:
                retry_after = error.response.headers.get("retry-after")
                failure = rejection = Rejection(error.status_code, error.body, retry_after)
                retries = RATE_LIMIT_RETRIES if rejection.status == 429 else RETRIES
                again = rejection.may_pass and attempt < retries
                pause = max(pause, rejection.retry_after)
            except openai.APITimeoutError as error:
                if type(error.__cause__).__name__ != "ConnectTimeout":
                    raise self._too_slow(body["model"]) from None
                failure, again = self._unreachable(body["model"], "no connection"), False
            except (openai.OpenAIError, RuntimeError, UnicodeError) as error:
                failure = self._unreachable(body["model"], str(error.__cause__ or error))
                again = isinstance(error, openai.APIConnectionError) and attempt < RETRIES
            if not again or time.monotonic() + pause >= deadline:
                break
            self._progress.trace("model", f"{body['model']} failed; retrying in {pause:.1f} s")
            if self._closed.wait(pause):
                break
        raise failure

    def _too_slow(self, model: str) -> ModelError:
        return ModelError(
            f"No reply from {self.endpoint.describe(model)} within {self._timeout:g} seconds.",
            "Raise model_timeout in ssev.yml, or use a faster model.",
        )

    def _unreachable(self, model: str, cause: str) -> ModelError:
        return ModelError(
            f"Can't reach {self.endpoint.describe(model)} ({self.endpoint.quote(cause)}).",
            "Check that the server is running and that the URL (--base-url) is right.",
        )


def _client(endpoint: Endpoint, timeout: float) -> openai.OpenAI:
    parts = urlsplit(endpoint.url)
    # Loading root certificates is half the cost of a client. An empty context trusts no one.
    verify = parts.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    options: dict[str, Any] = {
        "api_key": endpoint.key or "none",  # the client would fill a blank from the environment
        "timeout": openai.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
        "max_retries": 0,
        "default_query": dict(parse_qsl(parts.query)),
        # A redirect would take the prompt to a host that the user never named.
        "http_client": openai.DefaultHttpxClient(verify=verify, follow_redirects=False),
    }
    url = parts._replace(query="").geturl()
    if not endpoint.api_version:
        return openai.OpenAI(base_url=url, **options)
    if "/openai/" not in f"{parts.path}/":
        url += "/openai"
    return openai.AzureOpenAI(base_url=url, api_version=endpoint.api_version, **options)


def _withheld_headers(endpoint: Endpoint) -> dict[str, Any]:
    """Keeps what the client reads from OPENAI_* variables from endpoints that it isn't for."""
    headers: dict[str, Any] = {}
    if not endpoint.ambient:
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = [line.partition(":")[0].strip() for line in custom if ":" in line]
        headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *names], openai.Omit())
    if not endpoint.key:
        headers["Authorization"] = openai.Omit()
    elif not endpoint.ambient and endpoint.api_version:
        headers["api-key"] = endpoint.key
    elif not endpoint.ambient:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    return headers
