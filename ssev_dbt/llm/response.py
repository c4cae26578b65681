"""Reading a chat completion's body, as the many compatible servers really write it."""

import json
import re
from typing import Any

from ssev_dbt.core.errors import ModelError
from ssev_dbt.llm.completion import Completion, Messages
from ssev_dbt.llm.endpoint import Endpoint
from ssev_dbt.llm.failures import Rejection, check_address

_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
# Tokenizers split text at least this finely before they look at their vocabulary.
_PIECE = re.compile(r"[^\w\s]?[^\W\d_]+|\d{1,3}|[^\w\s]+")
SMALLEST_WINDOW = 2000


def read_body(data: bytes, endpoint: Endpoint, model: str) -> Any:
    source = endpoint.describe(model)
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        kind = "a web page" if data.lstrip().startswith(b"<") else "something that is not JSON"
        raise ModelError(f"Got {kind} from {source}.", check_address(endpoint)) from None
    # Gateways report a failure that comes after their headers under HTTP 200.
    if error := _at(body, "choices", 0, "error") or _at(body, "error") or _at(body, 0, "error"):
        code = str(_at(error, "code"))
        raise Rejection(int(code) if re.fullmatch(r"[45]\d\d", code) else 200, error)
    return body


def read_response(body: Any, messages: Messages, endpoint: Endpoint, model: str) -> Completion:
    source, choice = endpoint.describe(model), _at(body, "choices", 0)
    if not isinstance(_at(choice, "message"), dict):
        raise ModelError(f"The response from {source} holds no reply.", check_address(endpoint))
    reason = str(_at(choice, "finish_reason")).lower()
    if reason in ("content_filter", "error", "abort"):
        raise ModelError(
            f"The reply from {source} was stopped by the provider ({reason}).",
            "Ask again, or reword the question.",
        )
    usage = _at(body, "usage")
    read = _count(usage, "prompt_tokens")
    return Completion(
        text="" if reason in _CUT_OFF else _text(choice["message"]),
        prompt_tokens=read,
        completion_tokens=_count(usage, "completion_tokens"),
        cut_off=reason in _CUT_OFF,
        prompt_truncated=_truncated(messages, read + _cached_apart(usage)),
    )


def _at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _count(usage: Any, *path: str) -> int:
    value = _at(usage, *path)
    return max(value, 0) if isinstance(value, int) else 0


def _text(message: dict[str, Any]) -> str:
    content = message.get("content") or message.get("refusal")
    if isinstance(content, list):
        content = "".join(str(_at(part, "text")) for part in content if _at(part, "type") == "text")
    # JSON can hold half of a surrogate pair, which no file or terminal takes.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""


def _cached_apart(usage: Any) -> int:
    """Cached tokens that prompt_tokens may leave out. OpenAI's own count takes them in."""
    cached = _count(usage, "prompt_tokens_details", "cached_tokens")
    if cached > _count(usage, "prompt_tokens"):
        return cached
    return _count(usage, "cache_read_input_tokens") + _count(usage, "cache_creation_input_tokens")


def _truncated(messages: Messages, read: int) -> bool:
    """Whether the server's own count shows that it dropped a part of the prompt."""
    prompt = "\n".join(message["content"] for message in messages)
    fewest = 0.9 * min(len(_PIECE.findall(prompt)), len(prompt) / 4)
    window = max(512, round(read / 1024) * 1024)
    if abs(read - window) <= 8:
        return read < fewest
    # A small count proves nothing: some servers leave a cached prefix out and don't say so.
    return SMALLEST_WINDOW <= read < fewest / 2
