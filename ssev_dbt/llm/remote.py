"""A `ChatModel` behind an OpenAI-compatible endpoint. What the endpoint refuses is left out."""

import json
import math
import re
import uuid
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import asdict, replace

from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import ModelAbilities, ModelSpec
from ssev_dbt.llm.completion import (
    Completion,
    Message,
    Messages,
    Tool,
    ToolCall,
    tool_calls_as_text,
)
from ssev_dbt.llm.endpoint import OPENAI, Endpoint
from ssev_dbt.llm.failures import SHORTEN_PROMPT, Rejection, check_address, json_at

if TYPE_CHECKING:
    from ssev_dbt.llm.client import Client

REPLY_TOKENS = 4096
CUT_OFF_FACTOR = 4  # how much higher the limit is when a reply that was cut off is asked again
_LIMITS = ("max_tokens", "max_completion_tokens")
_UNSUPPORTED = re.compile(
    r"unsupported|not (be )?(support|allow|permit|enabled)|n't support|unrecogni[sz]ed|unknown"
    r"|unexpected|deprecated|extra_forbidden|only .{0,30}(allowed|supported)|may only",
    re.IGNORECASE,
)
# vLLM, llama.cpp and OpenRouter say what tool calls would need, and not that they are unsupported.
_NO_TOOLS = re.compile(r"tool(s param| choice) requires|no endpoints found that support tool", re.I)


class RemoteModel:
    def __init__(self, spec: ModelSpec, client: "Client", progress: Progress) -> None:
        self._spec = spec
        self._client = client
        self._progress = progress
        self._reply_limit = spec.max_tokens or REPLY_TOKENS
        # Parts of a request that the endpoint has refused. Threads share the set without a lock:
        # it only grows, and each error is compared with the request that caused it.
        self._refused = {"max_tokens"} if client.endpoint.url == OPENAI else set()

    @property
    def abilities(self) -> ModelAbilities:
        configured = self._spec.abilities
        return replace(configured, tool_calls=False) if "tools" in self._refused else configured

    def complete(self, messages: Messages, tools: Sequence[Tool] = ()) -> Completion:
        self._require_fit(messages)
        first = self._ask(messages, tools, self._reply_limit)
        if not first.cut_off:
            return first
        reply_limit = (self._spec.max_tokens or REPLY_TOKENS) * CUT_OFF_FACTOR
        self._progress.trace(
            "model", f"{self._spec.name} was cut off; allowing {reply_limit} tokens"
        )
        second = self._ask(messages, tools, reply_limit)
        if not second.cut_off:
            self._reply_limit = reply_limit  # a model that thinks at length will do so again
        return replace(
            second,
            prompt_tokens=first.prompt_tokens + second.prompt_tokens,
            completion_tokens=first.completion_tokens + second.completion_tokens,
            cached_tokens=first.cached_tokens + second.cached_tokens,
            calls=2,
        )

    def check(self) -> str:
        self._ask([{"role": "user", "content": "Reply with the word OK."}], (), 16)
        return self._client.endpoint.describe(self._spec.name)

    def _require_fit(self, messages: Messages) -> None:
        """Some servers drop the start of a prompt that is too long, and answer all the same."""
        window = self.abilities.context_window
        if window and (tokens := fewest_tokens(messages)) > window:
            raise ModelError(
                f"The prompt has about {tokens:,} tokens or more, and the context_window of "
                f"{self._spec.name} is {window:,}.",
                SHORTEN_PROMPT,
            )

    def _ask(
        self, messages: Messages, tools: Sequence[Tool], reply_limit: int | None
    ) -> Completion:
        endpoint, name = self._client.endpoint, self._spec.name
        while True:  # each pass drops a part of the request, so this ends
            body = self._body(messages, tools, reply_limit)
            try:
                return read_response(self._client.post(body), messages, endpoint, name)
            except Rejection as rejection:
                if refused := _refused_part(rejection, body):
                    self._refused.add(refused)
                    self._progress.trace("model", f"{name} refuses {refused}")
                elif _rejects_reply_limit(rejection, body):
                    reply_limit = None  # the server then allows what it has left
                else:
                    raise rejection.explain(self._client.endpoint, name) from None

    def _body(
        self, messages: Messages, tools: Sequence[Tool], reply_limit: int | None
    ) -> dict[str, Any]:
        refused = self._refused.copy()
        if not tools or not self._spec.abilities.tool_calls or "tools" in refused:
            messages, tools = tool_calls_as_text(messages), ()
        if "system" in refused:
            messages = _without_system(messages)
        optional = {
            "tools": [{"type": "function", "function": asdict(tool)} for tool in tools] or None,
            "temperature": 0.0,
            "reasoning_effort": self._spec.reasoning_effort,
            _LIMITS["max_tokens" in refused]: reply_limit,
        }
        return {
            "model": self._spec.name,
            "messages": [_in_openai_format(message) for message in messages],
            **{k: v for k, v in optional.items() if v is not None and k not in refused},
        }


def _in_openai_format(message: Message) -> Message:
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments or {})},
            **({"extra_content": call.extra_content} if call.extra_content else {}),
        }
        for call in message.get("tool_calls", ())
    ]
    return message | {"tool_calls": calls} if calls else message


def _refused_part(rejection: Rejection, body: dict[str, Any]) -> str | None:
    error_text = f"{rejection.code} {rejection.text}"
    if "tools" in body and _NO_TOOLS.search(error_text):
        return "tools"
    if rejection.status not in (400, 422, 500) or not _UNSUPPORTED.search(error_text):
        return None
    sent = [name for name in body if name not in ("model", "messages")]
    if rejection.param in sent:
        return rejection.param
    if any(message["role"] == "system" for message in body["messages"]):
        sent.append("system")
    named = (
        re.search("|".join(rf"\b{name}\b" for name in sent), error_text.lower()) if sent else None
    )
    return named[0] if named else None


def _rejects_reply_limit(rejection: Rejection, body: dict[str, Any]) -> bool:
    """Whether the limit on the reply may be more than the model or its window has."""
    if rejection.status not in (400, 413, 422) or not any(name in body for name in _LIMITS):
        return False
    error_text = f"{rejection.param} {rejection.text}"
    return bool(re.search(r"max_\w*tokens|completion|output tokens", error_text))


def _without_system(messages: Messages) -> Messages:
    system = [message["content"] for message in messages if message["role"] == "system"]
    rest = [message for message in messages if message["role"] != "system"]
    opening = "\n\n".join(system + [message["content"] for message in rest[:1]])
    return [{"role": "user", "content": opening}, *rest[1:]]


_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
# Tokenizers split text at least this finely before they look at their vocabulary.
_WORD_OR_SYMBOLS = re.compile(r"[^\w\s]?[^\W\d_]+|\d{1,3}|[^\w\s]+")
SMALLEST_WINDOW = 2000


def read_response(body: Any, messages: Messages, endpoint: Endpoint, model: str) -> Completion:
    source, choice = endpoint.describe(model), json_at(body, "choices", 0)
    if not isinstance(json_at(choice, "message"), dict):
        raise ModelError(f"The response from {source} holds no reply.", check_address(endpoint))
    reason = str(json_at(choice, "finish_reason")).lower()
    if reason in ("content_filter", "error", "abort"):
        raise ModelError(
            f"The reply from {source} was stopped by the provider ({reason}).",
            "Ask again, or reword the question.",
        )
    usage = json_at(body, "usage")
    prompt_tokens = _count(usage, "prompt_tokens")
    return Completion(
        text="" if reason in _CUT_OFF else _text(choice["message"]),
        prompt_tokens=prompt_tokens,
        completion_tokens=_count(usage, "completion_tokens"),
        cut_off=reason in _CUT_OFF,
        prompt_truncated=_is_truncated(messages, prompt_tokens + _uncounted_cached_tokens(usage)),
        tool_calls=() if reason in _CUT_OFF else _tool_calls(choice["message"]),
        cached_tokens=_count(usage, "prompt_tokens_details", "cached_tokens")
        or _count(usage, "cache_read_input_tokens")
        or _count(usage, "prompt_cache_hit_tokens"),
    )


def _count(usage: Any, *path: str) -> int:
    value = json_at(usage, *path)
    return max(value, 0) if isinstance(value, int) else 0


def _text(message: dict[str, Any]) -> str:
    content = message.get("content") or message.get("refusal")
    if isinstance(content, list):
        content = "".join(
            str(json_at(part, "text")) for part in content if json_at(part, "type") == "text"
        )
    # JSON can hold half of a surrogate pair, which no file or terminal takes.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""


def _tool_calls(message: dict[str, Any]) -> tuple[ToolCall, ...]:
    calls = message.get("tool_calls")
    return tuple(
        ToolCall(
            id=str(call.get("id") or uuid.uuid4().hex[:9]),  # some servers give none
            name=name,
            arguments=_arguments(json_at(call, "function", "arguments")),
            extra_content=call.get("extra_content"),
        )
        for call in (calls if isinstance(calls, list) else ())
        if isinstance(name := json_at(call, "function", "name"), str)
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


def _is_truncated(messages: Messages, prompt_tokens: int) -> bool:
    """Whether the server's own count shows that it dropped a part of the prompt."""
    if prompt_tokens >= sum(len(message["content"]) + 1 for message in messages) / 4.4:
        return False  # `fewest_tokens` is never above that, and is slow
    fewest = fewest_tokens(messages)
    window = max(512, round(prompt_tokens / 1024) * 1024)
    if abs(prompt_tokens - window) <= 8:
        return prompt_tokens < fewest
    # A small count proves nothing: some servers leave a cached prefix out and don't say so.
    return SMALLEST_WINDOW <= prompt_tokens < fewest / 2
