"""Reading a chat completion's body, as the many compatible servers really write it."""

import json
import math
import re
import uuid
from typing import Any

import msgspec

from ssev_dbt.core.errors import ModelError
from ssev_dbt.llm.completion import Completion, Messages, ToolCall
from ssev_dbt.llm.endpoint import Endpoint
from ssev_dbt.llm.failures import Rejection, check_address

_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
# Tokenizers split text at least this finely before they look at their vocabulary.
_WORD_OR_SYMBOLS = re.compile(r"[^\w\s]?[^\W\d_]+|\d{1,3}|[^\w\s]+")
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
        prompt_truncated=_truncated(messages, read + _uncounted_cached_tokens(usage)),
        tool_calls=() if reason in _CUT_OFF else _tool_calls(choice["message"]),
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


def _tool_calls(message: dict[str, Any]) -> tuple[ToolCall, ...]:
    calls = message.get("tool_calls")
    return tuple(
        ToolCall(
            id=str(call.get("id") or uuid.uuid4().hex[:9]),  # some servers give none
            name=name,
            arguments=_arguments(_at(call, "function", "arguments")),
            extra_content=call.get("extra_content"),
        )
        for call in (calls if isinstance(calls, list) else ())
        if isinstance(name := _at(call, "function", "name"), str)
    )


def _arguments(written: Any) -> dict[str, Any] | None:
    """OpenAI sends JSON text. Other servers send an object, or nothing if there are none."""
    try:
        text = written if isinstance(written, str) else json.dumps(written or {})
        # Unlike `json`, this rejects half of a surrogate pair.
        return msgspec.json.decode(text or "{}", type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def _uncounted_cached_tokens(usage: Any) -> int:
    """Cached tokens that prompt_tokens may leave out. OpenAI's own count takes them in."""
    cached = _count(usage, "prompt_tokens_details", "cached_tokens")
    if cached > _count(usage, "prompt_tokens"):
        return cached
    return _count(usage, "cache_read_input_tokens") + _count(usage, "cache_creation_input_tokens")


def fewest_tokens(messages: Messages) -> int:
    """A low estimate of a prompt's tokens, whatever the model's tokenizer."""
    prompt = "\n".join(message["content"] for message in messages)
    return math.ceil(0.9 * min(len(_WORD_OR_SYMBOLS.findall(prompt)), len(prompt) / 4))


def _truncated(messages: Messages, read: int) -> bool:
    """Whether the server's own count shows that it dropped a part of the prompt."""
    fewest = fewest_tokens(messages)
    window = max(512, round(read / 1024) * 1024)
    if abs(read - window) <= 8:
        return read < fewest
    # A small count proves nothing: some servers leave a cached prefix out and don't say so.
    return SMALLEST_WINDOW <= read < fewest / 2
