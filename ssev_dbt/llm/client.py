"""Requests to one endpoint through the `openai` package, with retries and a time limit."""

import json
import logging
import os
import random
import re
import ssl
import threading
import time
from collections.abc import Callable
from concurrent import futures
from dataclasses import replace
from itertools import count
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai

from ssev_dbt.core.env_file import ignored_variables
from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.parallel import in_background
from ssev_dbt.core.progress import Progress
from ssev_dbt.llm.endpoint import ENTRA_TOKEN, Endpoint
from ssev_dbt.llm.failures import Rejection, check_address, json_at

CONNECT_SECONDS = 5
FIRST_PAUSE = 0.5
RETRIES = 2
RATE_LIMIT_RETRIES = 5


class Client:
    def __init__(self, endpoint: Endpoint, timeout: float, progress: Progress) -> None:
        self.endpoint = endpoint
        self._timeout = timeout
        self._progress = progress
        self._closed = threading.Event()
        self._token = token_provider(endpoint) if endpoint.entra_login else None
        try:
            self._client = _openai_client(endpoint, timeout)
        except Exception as error:  # whatever the HTTP library makes of a proxy or a CA file
            raise ModelError(
                f"Can't set up a connection to {endpoint.shown} ({type(error).__name__}).",
                "Check the URL, SSL_CERT_FILE and the proxy variables (HTTPS_PROXY, ALL_PROXY).",
            ) from None

    def post(self, body: dict[str, Any]) -> Any:
        """The JSON of the response. Raises `Rejection` for an error that retries did not clear."""
        deadline = time.monotonic() + self._timeout
        try:
            # The client limits each read, so a server that trickles keep-alives never times out.
            return in_background(lambda: self._retry(body, deadline)).result(self._timeout)
        except futures.TimeoutError:
            raise self._timeout_error(body["model"]) from None

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _retry(self, body: dict[str, Any], deadline: float) -> Any:
        # The openai client's own retries can't be told to skip a timeout, a spent quota or a bad
        # certificate. They also miss errors sent under HTTP 200, and the pause in Gemini's body.
        for attempt in count():
            pause = FIRST_PAUSE * 2**attempt * random.uniform(0.75, 1)
            failure: Exception
            try:
                return self._send(body)
            except Rejection as rejection:
                failure = rejection
                retries = RATE_LIMIT_RETRIES if rejection.status == 429 else RETRIES
                should_retry = rejection.is_temporary and attempt < retries
                pause = max(pause, rejection.retry_after)
            except openai.APITimeoutError as error:
                if type(error.__cause__).__name__ != "ConnectTimeout":
                    raise self._timeout_error(body["model"]) from None
                failure, should_retry = (
                    self._connection_error(body["model"], "no connection"),
                    False,
                )
            except (openai.OpenAIError, RuntimeError, UnicodeError) as error:
                if untrusted := _certificate_error(error):
                    raise self._untrusted_error(untrusted) from None
                failure = self._connection_error(body["model"], str(error.__cause__ or error))
                should_retry = isinstance(error, openai.APIConnectionError) and attempt < RETRIES
            if not should_retry or time.monotonic() + pause >= deadline:
                break
            self._progress.trace("model", f"{body['model']} failed; retrying in {pause:.1f} s")
            if self._closed.wait(pause):
                break
        raise failure

    def _send(self, body: dict[str, Any]) -> Any:
        if self._token:
            self.endpoint = replace(self.endpoint, key=self._token(), key_env=ENTRA_TOKEN)
        endpoint = self.endpoint
        try:
            # `chat.completions.create` imports more, and does not validate the body either.
            data = self._client.post(
                "/chat/completions",
                body=body,
                cast_to=bytes,
                options={"headers": _headers(endpoint)},
            )
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            raise Rejection(error.status_code, error.body, retry_after) from None
        return _read_body(data, endpoint, body["model"])

    def _untrusted_error(self, error: ssl.SSLCertVerificationError) -> ModelError:
        return ModelError(
            f"The certificate of {self.endpoint.shown} is not trusted "
            f"({self.endpoint.quote(str(error))}).",
            "Check the URL. If your company or its proxy signs the certificate, set SSL_CERT_FILE "
            f"to a PEM file of the authorities to trust.{_ignored_note()}",
        )

    def _timeout_error(self, model: str) -> ModelError:
        return ModelError(
            f"No reply from {self.endpoint.describe(model)} within {self._timeout:g} seconds.",
            "Raise model_timeout in ssev.yml, or use a faster model.",
        )

    def _connection_error(self, model: str, cause: str) -> ModelError:
        return ModelError(
            f"Can't reach {self.endpoint.describe(model)} ({self.endpoint.quote(cause)}).",
            "Check that the server is running and that the URL (--base-url) is right."
            + _ignored_note(),
        )


def _read_body(data: bytes, endpoint: Endpoint, model: str) -> Any:
    source = endpoint.describe(model)
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        kind = "a web page" if data.lstrip().startswith(b"<") else "something that is not JSON"
        raise ModelError(f"Got {kind} from {source}.", check_address(endpoint)) from None
    # Gateways report a failure that comes after their headers under HTTP 200.
    if (
        error := json_at(body, "choices", 0, "error")
        or json_at(body, "error")
        or json_at(body, 0, "error")
    ):
        code = str(json_at(error, "code"))
        raise Rejection(int(code) if re.fullmatch(r"[45]\d\d", code) else 200, error)
    return body


def _ignored_note() -> str:
    names = ", ".join(ignored_variables())
    return f" A .env can't set {names}: use your shell." if names else ""


def _certificate_error(error: BaseException | None) -> ssl.SSLCertVerificationError | None:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error


def _openai_client(endpoint: Endpoint, timeout: float) -> openai.OpenAI:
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


def _headers(endpoint: Endpoint) -> dict[str, Any]:
    """Overrules what the client reads from the environment, which may be for another endpoint."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    custom = [line.partition(":")[0].strip() for line in lines if ":" in line]
    withheld = (
        () if endpoint.uses_openai_env else ("OpenAI-Organization", "OpenAI-Project", *custom)
    )
    headers: dict[str, Any] = dict.fromkeys(withheld, openai.Omit())
    login: dict[str, Any] = {"Authorization": openai.Omit()}
    if endpoint.api_version:
        login["api-key"] = openai.Omit()
    if endpoint.key and endpoint.api_version and endpoint.key_env != ENTRA_TOKEN:
        login["api-key"] = endpoint.key
    elif endpoint.key:
        login["Authorization"] = f"Bearer {endpoint.key}"
    elif endpoint.api_version:
        login["api-key"] = "none"  # the client insists on one
    custom_logins = (
        {name.lower() for name in custom} if endpoint.uses_openai_env and endpoint.key else set()
    )
    return headers | {
        name: value for name, value in login.items() if name.lower() not in custom_logins
    }


SCOPE = "https://cognitiveservices.azure.com/.default"


def token_provider(endpoint: Endpoint) -> Callable[[], str]:
    """Call it for each request: it keeps a token until that is about to expire."""
    try:
        from azure.core.exceptions import AzureError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider
    except ImportError:
        raise ModelError(
            f"There is no API key for {endpoint.shown}.",
            f"Set {endpoint.key_env or 'api_key_env'}, or install dbt-ssev's `azure` extra to log "
            "in with Microsoft Entra ID.",
        ) from None
    # With no handler, Python would print the library's account of every login that it tried.
    logging.getLogger("azure.identity").addHandler(logging.NullHandler())
    lock = threading.Lock()
    provider: Callable[[], str] | None = None

    def token() -> str:
        nonlocal provider
        try:
            with lock:  # one login serves every generator
                provider = provider or get_bearer_token_provider(DefaultAzureCredential(), SCOPE)
                return provider()
        except (AzureError, ValueError) as error:
            raise ModelError(
                f"There is no API key for {endpoint.shown}, and no Microsoft Entra ID login "
                f"({endpoint.quote(str(error))}).",
                f"Run `az login`, or set {endpoint.key_env or 'api_key_env'}.",
            ) from None

    return token
