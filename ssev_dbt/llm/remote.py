"""A model behind an OpenAI-compatible endpoint. It learns from errors what the model refuses."""

import re
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import ModelSpec
from ssev_dbt.llm.completion import Completion, Messages
from ssev_dbt.llm.endpoint import OPENAI
from ssev_dbt.llm.failures import Rejection
from ssev_dbt.llm.response import read_response

if TYPE_CHECKING:
    from ssev_dbt.llm.client import Client

REPLY_TOKENS = 4096
MORE_ROOM = 4
_LIMITS = ("max_tokens", "max_completion_tokens")
_REFUSAL = re.compile(
    r"unsupported|not (be )?(support|allow|permit|enabled)|n't support|unrecogni[sz]ed|unknown"
    r"|unexpected|deprecated|extra_forbidden|only .{0,30}(allowed|supported)|may only",
    re.IGNORECASE,
)


class RemoteModel:
    def __init__(self, spec: ModelSpec, connection: "Client", progress: Progress) -> None:
        self._spec = spec
        self._connection = connection
        self._progress = progress
        self._room = spec.max_tokens or REPLY_TOKENS
        # It only grows, and an error is judged by what its own request held: so threads that are
        # refused at once each retry, and need no lock.
        self._refused = {"max_tokens"} if connection.endpoint.url == OPENAI else set()

    def complete(self, messages: Messages) -> Completion:
        first = self._ask(messages, self._room)
        if not first.cut_off:
            return first
        room = (self._spec.max_tokens or REPLY_TOKENS) * MORE_ROOM
        self._progress.trace("model", f"{self._spec.name} was cut off; allowing {room} tokens")
        second = self._ask(messages, room)
        if not second.cut_off:
            self._room = room  # a model that thinks at length will do so again
        return replace(
            second,
            prompt_tokens=first.prompt_tokens + second.prompt_tokens,
            completion_tokens=first.completion_tokens + second.completion_tokens,
            calls=2,
        )

    def check(self) -> str:
        self._ask([{"role": "user", "content": "Reply with the word OK."}], 16)
        return self._connection.endpoint.describe(self._spec.name)

    def _ask(self, messages: Messages, room: int | None) -> Completion:
        endpoint, name = self._connection.endpoint, self._spec.name
        while True:  # each turn takes something out of the request
            body = self._body(messages, room)
            try:
                return read_response(self._connection.post(body), messages, endpoint, name)
            except Rejection as rejection:
                if refused := _refused_part(rejection, body):
                    self._refused.add(refused)
                    self._progress.trace("model", f"{name} refuses {refused}")
                elif _blames_room(rejection, body):
                    room = None  # the server then allows what it has left
                else:
                    raise rejection.explain(self._connection.endpoint, name) from None

    def _body(self, messages: Messages, room: int | None) -> dict[str, Any]:
        refused = self._refused.copy()
        optional = {
            "temperature": 0.0,
            "reasoning_effort": self._spec.reasoning_effort,
            _LIMITS["max_tokens" in refused]: room,
        }
        return {
            "model": self._spec.name,
            "messages": _without_system(messages) if "system" in refused else messages,
            **{k: v for k, v in optional.items() if v is not None and k not in refused},
        }


def _refused_part(rejection: Rejection, body: dict[str, Any]) -> str | None:
    said = f"{rejection.code} {rejection.text}"
    if rejection.status not in (400, 422, 500) or not _REFUSAL.search(said):
        return None
    sent = [name for name in body if name not in ("model", "messages")]
    if rejection.param in sent:
        return rejection.param
    if any(message["role"] == "system" for message in body["messages"]):
        sent.append("system")
    named = re.search("|".join(rf"\b{name}\b" for name in sent), said.lower()) if sent else None
    return named[0] if named else None


def _blames_room(rejection: Rejection, body: dict[str, Any]) -> bool:
    """Whether the room asked for the reply may be more than the model or its window has."""
    if rejection.status not in (400, 413, 422) or not any(name in body for name in _LIMITS):
        return False
    said = f"{rejection.param} {rejection.text}"
    return bool(re.search(r"max_\w*tokens|completion|output tokens", said))


def _without_system(messages: Messages) -> Messages:
    system = [message["content"] for message in messages if message["role"] == "system"]
    rest = [message for message in messages if message["role"] != "system"]
    opening = "\n\n".join(system + [message["content"] for message in rest[:1]])
    return [{"role": "user", "content": opening}, *rest[1:]]
