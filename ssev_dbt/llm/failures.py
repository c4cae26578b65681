"""What an endpoint's error means, and what the user should do about it."""

import re
from contextlib import suppress
from typing import Any

from ssev_dbt.core.errors import ModelError
from ssev_dbt.llm.endpoint import Endpoint

SHORTEN_PROMPT = "Lower context_tokens in ssev.yml, or give the model a larger context window."
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|maximum (model|prompt) length"
    r"|input token count|too many tokens|reduce the length",
    re.IGNORECASE,
)


class Rejection(Exception):
    """An HTTP error. Its text is the server's: it reaches the user only through `explain`."""

    def __init__(self, status: int, body: Any, retry_after: str | None = None) -> None:
        super().__init__(status)
        self.status = status
        self.retry_after = 0.0
        with suppress(ValueError):
            self.retry_after = float(retry_after or 0)
        if isinstance(body, list) and body:
            body = body[0]
        if isinstance(body, dict):
            body = body.get("error") or body
        fields = body if isinstance(body, dict) else {"message": body}
        self.text = str(fields.get("message") or fields.get("detail") or "")
        self.code = str(fields.get("code") or fields.get("type") or "")
        self.param = str(fields.get("param") or "")

    @property
    def too_long(self) -> bool:
        said = f"{self.code} {self.text}"
        return self.status == 413 or (self.status != 429 and bool(_TOO_LONG.search(said)))

    @property
    def out_of_credit(self) -> bool:
        return self.status == 402 or self.code == "insufficient_quota"

    @property
    def may_pass(self) -> bool:
        busy = self.status in (408, 409, 429) or self.status >= 500
        return busy and not (self.out_of_credit or self.too_long)

    def explain(self, endpoint: Endpoint, model: str) -> ModelError:
        said = "a web page" if self.text.lstrip().startswith("<") else endpoint.quote(self.text)
        cause = f"HTTP {self.status}: {said}" if said else f"HTTP {self.status}"
        problem = "The prompt is too long for" if self.too_long else "No reply from"
        return ModelError(f"{problem} {endpoint.describe(model)} ({cause}).", self._hint(endpoint))

    def _hint(self, endpoint: Endpoint) -> str:
        if self.too_long:
            return SHORTEN_PROMPT
        if self.out_of_credit:
            return "Check the account's credit and billing."
        if self.status in (401, 403):
            if endpoint.key:
                return f"Check the key in {endpoint.key_env}, and that it may use this model."
            if endpoint.key_env:
                return f"No key was sent: set {endpoint.key_env}."
            return "No key was sent: name its variable in the model's api_key_env in ssev.yml."
        if self.status == 429:
            return "Wait a little, or make fewer calls with --effort single."
        if self.status >= 500:
            return "The server is failing. Try again later."
        if "content_filter" in self.code:
            return "Reword the question, or try --no-samples."
        return check_address(endpoint)


def check_address(endpoint: Endpoint) -> str:
    if endpoint.api_version:
        return "Check the endpoint, the deployment's name (--model) and the API version."
    return "Check the model's name (--model) and the URL (--base-url), which often ends in /v1."
