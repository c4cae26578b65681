"""Where a model's requests go, and which key goes with them."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from ssev_dbt.core.env_file import request_value
from ssev_dbt.core.errors import ModelError, redacted
from ssev_dbt.core.settings import ModelSpec, Settings

OPENAI = "https://api.openai.com/v1"
MAX_QUOTE = 300
ENTRA_TOKEN = "AZURE_OPENAI_AD_TOKEN"
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_HEADER_VARIABLES = ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS")
# Providers echo a refused key with its middle starred out.
_KEY_LIKE = re.compile(r"\bsk-[\w*.-]+|[\w-]*\*{3,}[\w-]*")


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)  # may hold a password, or a key in its query
    key: str = field(repr=False)
    key_env: str | None  # the variable that `key` was looked for in
    api_version: str | None  # set for Azure OpenAI
    uses_openai_env: bool  # whether the OPENAI_* variables apply to it
    entra_login: bool = False  # it has no key, and takes a token from the user's Azure login

    @property
    def credentials(self) -> tuple[str, ...]:
        """The names of all that a request carries besides the prompt."""
        names = [self.key_env] if self.key and self.key_env else []
        names += filter(request_value, _HEADER_VARIABLES if self.uses_openai_env else ())
        login = ["your Microsoft Entra ID login"] if self.entra_login else []
        return *(f"the value of {name}" for name in names), *login

    @property
    def shown(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def describe(self, model: str) -> str:
        if self.api_version:
            return f"deployment {model} at {self.shown} (API version {self.api_version})"
        return f"{model} at {self.shown}"

    def quote(self, text: str) -> str:
        """A server's message as one short line, without our credentials or control characters."""
        text = _KEY_LIKE.sub("***", redacted(text, self._secrets())[: MAX_QUOTE * 2])
        line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
        return line[:MAX_QUOTE].rstrip(". ")

    def _secrets(self) -> set[str]:
        parts = urlsplit(self.url)
        found = {self.key, *(v for k, v in parse_qsl(parts.query) if k != "api-version")}
        if "@" in parts.netloc:
            user, password = parts.username or "", parts.password or ""
            login = base64.b64encode(unquote(f"{user}:{password}").encode()).decode()
            found |= {login, password or user, unquote(password or user)}
        return found - {""}


def endpoint_for(spec: ModelSpec, settings: Settings) -> Endpoint:
    azure_url = _valid_url(request_value("AZURE_OPENAI_ENDPOINT"), spec)
    shared_url = _valid_url(settings.base_url, spec)
    url = _valid_url(spec.base_url, spec) or shared_url or azure_url
    if not url and spec.api_version:
        raise ModelError(
            f"{spec.name} has an api_version, but no Azure OpenAI endpoint.",
            "Set AZURE_OPENAI_ENDPOINT, or its base_url in ssev.yml.",
        )
    url = url or OPENAI
    set_for_azure = all(map(request_value, ("AZURE_OPENAI_API_KEY", "OPENAI_API_VERSION")))
    version = _azure_version(spec, url, url == azure_url or (url == shared_url and set_for_azure))
    uses_openai_env = url in (shared_url, OPENAI)
    key_env = spec.api_key_env
    if not key_env and url == azure_url:
        key_env = "AZURE_OPENAI_API_KEY"
    elif not key_env and uses_openai_env:
        key_env = "AZURE_OPENAI_API_KEY" if version else "OPENAI_API_KEY"
    key = _key(spec, key_env, needed=bool(spec.api_key_env) or url == OPENAI)
    if key or not (url == azure_url or (urlsplit(url).hostname or "").endswith(_AZURE_HOSTS)):
        return Endpoint(url, key, key_env, version, uses_openai_env)
    if token := _key(spec, ENTRA_TOKEN, needed=False):
        return Endpoint(url, token, ENTRA_TOKEN, version, uses_openai_env)
    return Endpoint(url, "", key_env, version, uses_openai_env, entra_login=True)


def normalize_url(url: str | None) -> str:
    """A base URL in its normal form, or "" if it is not valid."""
    url = (url or "").strip()
    # These could show the user one host, and the HTTP client another.
    if "\\" in url or not url.isprintable():
        return ""
    try:
        parts = urlsplit(url)
        # Reading the port checks it. An "@" past the host is a password with a bare "/" in it.
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        valid = valid and "@" not in parts.path + parts.fragment
    except ValueError:
        valid = False
    if not valid:
        return ""
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=path, fragment="").geturl()


def _valid_url(url: str | None, spec: ModelSpec) -> str:
    tidied = normalize_url(url)
    if url and not tidied:
        raise ModelError(
            f"The endpoint of {spec.name} is not a valid URL.",
            "Write it like http://localhost:11434/v1.",
        )
    return tidied


def _azure_version(spec: ModelSpec, url: str, is_azure: bool) -> str | None:
    parts = urlsplit(url)
    given = spec.api_version or dict(parse_qsl(parts.query)).get("api-version")
    # Azure's /openai/v1 route speaks plain OpenAI, and takes no version.
    if given or parts.path.endswith("/v1"):
        return given
    if not (is_azure or (parts.hostname or "").endswith(".openai.azure.com")):
        return None
    if version := request_value("OPENAI_API_VERSION"):
        return version
    raise ModelError(
        f"The Azure OpenAI deployment {spec.name} has no API version.",
        "Set OPENAI_API_VERSION (such as 2024-10-21), or its api_version in ssev.yml.",
    )


def _key(spec: ModelSpec, variable: str | None, needed: bool) -> str:
    if variable and not re.fullmatch(r"[A-Za-z_]\w*", variable):
        raise ModelError(
            f"The api_key_env of {spec.name} is not the name of a variable.",
            "Put the key in an environment variable, and only that variable's name in ssev.yml.",
        )
    key = request_value(variable) if variable else ""
    if needed and not key:
        # Some keys could pass for a name, and may have been pasted in its place.
        named = variable if variable and variable.isupper() else "the variable in its api_key_env"
        raise ModelError(
            f"There is no API key for {spec.name}.",
            f"Set {named}, or use --base-url for a server of your own, or --model local.",
        )
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds characters that no key has.", "Copy the key again.")
    return key
