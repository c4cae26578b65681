"""What an endpoint's error means, and what the user should do about it."""

import json
import re
from contextlib import suppress
from typing import Any

from ssev_dbt.core.errors import ModelError
from ssev_dbt.llm.endpoint import ENTRA_TOKEN, Endpoint

SHORTEN_PROMPT = "Lower context_tokens in ssev.yml, or give the model a larger context window."
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|maximum (model|prompt) length"
    r"|input token count|too many tokens|reduce the length",
    re.IGNORECASE,
)
# OpenAI's two, Moonshot's and Z.ai's, all under HTTP 429. Gemini's has no code of its own.
_NO_CREDIT = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "exceeded_current_quota_error",
    "1113",
}
_SAYS_NO_CREDIT = re.compile(r"credits are depleted|insufficient (balance|credit)", re.IGNORECASE)
_BAD_KEY = {"API_KEY_INVALID", "API_KEY_EXPIRED"}  # Gemini's, under HTTP 400


class Rejection(Exception):
    """An HTTP error. Its text may hold a key, so only `explain` may show it to the user."""

    def __init__(self, status: int, body: Any, retry_after: str | None = None) -> None:
        super().__init__(status)
        self.status = status
        fields = _fields(body)
        # OpenRouter says "Provider returned error", and puts that provider's own words here.
        metadata = _fields(fields.get("metadata"))
        inner = _fields(metadata.get("raw"))
        said = (each.get("message") or each.get("detail") for each in (fields, inner))
        self.text = ": ".join(map(str, filter(None, said)))
        self.param = str(fields.get("param") or inner.get("param") or "")
        # Google's errors hold their reason, their quota and their pause in a list of details.
        details = _objects(fields.get("details"))
        self.code = " ".join(
            str(each[name])
            for each in (fields, inner, *details)
            for name in ("code", "type", "reason")
            if each.get(name)
        )
        quotas = (quota for each in details for quota in _objects(each.get("violations")))
        self.daily_quota = any("PerDay" in str(quota.get("quotaId")) for quota in quotas)
        self.flagged = "content_filter" in self.code or "flagged_input" in metadata
        self.retry_after = 0.0
        for pause in (*(each.get("retryDelay") for each in details), retry_after):
            with suppress(ValueError):
                self.retry_after = float(str(pause).removesuffix("s"))
        self._has_retry_after = retry_after is not None

    @property
    def too_long(self) -> bool:
        said = f"{self.code} {self.text}"
        return self.status == 413 or (self.status != 429 and bool(_TOO_LONG.search(said)))

    @property
    def out_of_credit(self) -> bool:
        if self.status == 402:  # OpenRouter's also means too much spending at once, if it says when
            return not self._has_retry_after
        return bool(_NO_CREDIT.intersection(self.code.split()) or _SAYS_NO_CREDIT.search(self.text))

    @property
    def is_temporary(self) -> bool:
        busy = self.status in (402, 408, 409, 429) or self.status >= 500
        return busy and not (self.out_of_credit or self.daily_quota or self.too_long)

    def explain(self, endpoint: Endpoint, model: str) -> ModelError:
        said = "a web page" if self.text.lstrip().startswith("<") else endpoint.quote(self.text)
        cause = f"HTTP {self.status}: {said}" if said else f"HTTP {self.status}"
        problem = "The prompt is too long for" if self.too_long else "No reply from"
        return ModelError(f"{problem} {endpoint.describe(model)} ({cause}).", self._hint(endpoint))

    def _hint(self, endpoint: Endpoint) -> str:
        if self.too_long:
            return SHORTEN_PROMPT
        if self.out_of_credit or self.status == 402:
            return "Check the account's credit and billing."
        if self.daily_quota:
            return "The day's quota is spent. Raise it, use another model, or try again tomorrow."
        if self.flagged:
            return "Reword the question, or try --no-samples."
        if self.status in (401, 403) or _BAD_KEY.intersection(self.code.split()):
            if endpoint.entra_login or endpoint.key_env == ENTRA_TOKEN:
                return (
                    "Check that the Microsoft Entra ID login is current, and has the role "
                    "Cognitive Services OpenAI User on this resource."
                )
            if endpoint.key:
                return f"Check the key in {endpoint.key_env}, and that it may use this model."
            if endpoint.key_env:
                return f"No key was sent: set {endpoint.key_env}."
            return "No key was sent: name its variable in the model's api_key_env in ssev.yml."
        if self.status == 429:
            return "Wait a little, or make fewer calls with --effort single."
        if self.status >= 500 or self.status in (200, 408):
            return "The server is failing. Try again later."
        return check_address(endpoint)


def json_at(value: Any, *path: str | int) -> Any:
    """The value at this path in a JSON body, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _fields(body: Any) -> dict[str, Any]:
    """An error's own object, whether it comes as text, in a list or under "error"."""
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    return body if isinstance(body, dict) else {"message": body}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def check_address(endpoint: Endpoint) -> str:
    if endpoint.api_version:
        return "Check the endpoint, the deployment's name (--model) and the API version."
    return "Check the model's name (--model) and the URL (--base-url), which often ends in /v1."
