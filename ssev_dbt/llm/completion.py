"""What one request to a language model gave, and what it cost."""

from msgspec import Struct

Messages = list[dict[str, str]]


class Completion(Struct, frozen=True):
    text: str  # empty if cut off: half a query can be valid SQL, and must never run
    prompt_tokens: int = 0
    completion_tokens: int = 0
    calls: int = 1  # replies that were paid for
    cut_off: bool = False  # hit the output limit, even after a retry with more room
    prompt_truncated: bool = False  # the server read only a part of the prompt
