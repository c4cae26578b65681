"""The `ChatModel` protocol: what is sent to a language model, and what comes back."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.settings import ModelAbilities

# Each message has a "role" and a text "content". `Completion.as_message` and
# `ToolCall.result_message` make the two kinds that hold more.
Message = dict[str, Any]
Messages = list[Message]


class Tool(Struct, frozen=True):
    """A function that the model may ask us to run."""

    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema


class ToolCall(Struct, frozen=True):
    """A model's request to run a tool. Its name and arguments are as untrusted as any reply."""

    id: str
    name: str
    arguments: dict[str, Any] | None  # None if the model did not write a JSON object
    extra_content: Any = None  # Gemini signs each call, and wants the signature back

    def result_message(self, result: str) -> Message:
        return {"role": "tool", "tool_call_id": self.id, "content": result}

    def map_strings(self, change: Callable[[str], str]) -> "ToolCall":
        """The same call, with every string in its arguments changed."""

        def changed(value: Any) -> Any:
            if isinstance(value, dict):
                return {changed(key): changed(item) for key, item in value.items()}
            if isinstance(value, list):
                return [changed(item) for item in value]
            return change(value) if isinstance(value, str) else value

        return replace(self, arguments=changed(self.arguments))


class Completion(Struct, frozen=True):
    text: str  # empty if cut off: half a query can be valid SQL, and must never run
    prompt_tokens: int = 0
    completion_tokens: int = 0
    calls: int = 1  # replies that were paid for
    cut_off: bool = False  # hit the output limit, even after a retry with a higher one
    prompt_truncated: bool = False  # the server read only a part of the prompt
    tool_calls: tuple[ToolCall, ...] = ()
    cached_tokens: int = 0  # of the prompt, as the provider reports them

    def as_message(self) -> Message:
        """This reply as a turn of the conversation. Follow it with the result of each tool call."""
        message: Message = {"role": "assistant", "content": self.text}
        return message | {"tool_calls": self.tool_calls} if self.tool_calls else message


class ChatModel(Protocol):
    @property
    def abilities(self) -> ModelAbilities:
        """As configured, less what the endpoint has refused so far."""

    def complete(self, messages: Messages, tools: Sequence[Tool] = ()) -> Completion:
        """A model that can't call tools is asked without them. Raises `ModelError`."""

    def check(self) -> str:
        """Try the model at little cost. Returns what was reached, or raises `ModelError`."""


def tool_calls_as_text(messages: Messages) -> Messages:
    """The same conversation in user and assistant turns, for a model that can't call tools."""
    plain: Messages = []
    previous_role = None
    for message in messages:
        role, text = message["role"], message["content"]
        if role != "tool":
            calls = [_call_as_text(call) for call in message.get("tool_calls", ())]
            plain.append({"role": role, "content": "\n".join(filter(None, [text, *calls]))})
        elif previous_role == "tool":  # many chat templates insist that the roles alternate
            plain[-1]["content"] += f"\n\nResult:\n{text}"
        else:
            plain.append({"role": "user", "content": f"Result:\n{text}"})
        previous_role = role
    return plain


def _call_as_text(call: ToolCall) -> str:
    return f"Called {call.name} with {json.dumps(call.arguments, ensure_ascii=False)}"
