"""The embedded model's own process: one JSON request a line in, JSON events out.

In a separate process, the engine's logs stay off the terminal, its threads can't delay Ctrl-C,
and running out of memory ends only the engine.
"""

import json
import os
import re
import signal
import sys
import threading
import time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, TextIO

import msgspec

from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.progress import Progress
from ssev_dbt.llm.completion import Completion, Messages
from ssev_dbt.llm.failures import SHORTEN_PROMPT
from ssev_dbt.llm.model_files import QUANTISATION, ModelFiles

REPLY_TOKENS = 300
MIN_FREE_TOKENS = 128  # for a reply, and for the marks that the chat template adds
UNSHARED_CHARS = 800  # a prompt is cached if this much of its end is new


class PipedProgress(Progress):
    """Sends progress, replies and errors to the parent process."""

    def __init__(self, pipe: TextIO) -> None:
        self._pipe = pipe
        self._lock = threading.Lock()

    def send(self, kind: str, *values: Any) -> None:
        with self._lock:
            print(msgspec.json.encode([kind, *values]).decode(), file=self._pipe, flush=True)

    def stage(self, label: str, done: int | None = None, total: int | None = None) -> None:
        self.send("stage", label, done, total)

    def note(self, message: str) -> None:
        self.send("note", message)

    def trace(self, step: str, detail: str) -> None:
        self.send("trace", step, detail)


class InferenceEngine:
    def __init__(self, name: str, progress: Progress) -> None:
        self._progress = progress
        self.name, folder = ModelFiles(version("mistralrs"), _quantise, progress).get(name)
        progress.stage(f"Loading {self.name}")
        shards = [str(shard) for shard in sorted(folder.glob("*.uqff"))]
        self._cached: list[str] = []
        try:
            self._runner = _mistralrs().Runner(
                _mistralrs().Which.Plain(model_id=str(folder), from_uqff=shards),
                max_seqs=1,
                token_source="none",
            )
        except BaseException as error:
            raise ModelError(
                f"Can't load {self.name}: {_first_line(error)}.",
                f"Delete {folder} to have it made again.",
            ) from None

    def complete(
        self, messages: Messages, max_tokens: int | None, context_window: int | None
    ) -> Completion:
        prompt = "\n".join(message["content"] for message in messages)
        prompt_tokens = self._count(prompt)
        window = self._runner.max_sequence_length()
        window = min(window, context_window or window)
        if prompt_tokens + MIN_FREE_TOKENS > window:
            raise ModelError(
                f"The prompt has {prompt_tokens:,} tokens, and {self.name} takes {window:,} "
                "with its reply.",
                SHORTEN_PROMPT,
            )
        began = time.monotonic()
        if not any(other.startswith(prompt[:-UNSHARED_CHARS]) for other in self._cached):
            # The engine caches a prompt only when its reply ends, and we may not wait for that.
            # It takes no exact match from that cache, so the primer ends a little differently.
            primer = [*messages[:-1], {**messages[-1], "content": messages[-1]["content"] + " ."}]
            self._send(primer, 1, stream=False)
            self._cached.append(prompt)
        primed = time.monotonic()
        text, final_text, cut_off = "", None, False
        for chunk in self._send(messages, max_tokens or REPLY_TOKENS, stream=True):
            text += chunk.choices[0].delta.content or ""
            cut_off = chunk.choices[0].finish_reason == "length" or is_looping(text)
            if (final_text := finished_reply(text)) or cut_off:
                break
        reply_tokens = self._count(text)
        self._progress.trace(
            "model",
            f"read {prompt_tokens} tokens in {primed - began:.1f} s, "
            f"wrote {reply_tokens} in {time.monotonic() - primed:.1f} s",
        )
        if cut_off and not final_text:
            return Completion("", prompt_tokens, reply_tokens, cut_off=True)
        return Completion(final_text or text, prompt_tokens, reply_tokens)

    def _send(self, messages: Messages, max_tokens: int, stream: bool) -> Any:
        request = _mistralrs().ChatCompletionRequest(
            model="default",
            messages=messages,
            max_tokens=max_tokens,
            temperature=0.0,
            top_k=1,
            repetition_penalty=1.0,  # SQL repeats its names, whatever the model's defaults say
            enable_thinking=False,
            stream=stream,
        )
        return self._runner.send_chat_completion_request(request)

    def _count(self, text: str) -> int:
        return len(self._runner.tokenize_text(text, False, None)) if text else 0


def _mistralrs() -> Any:
    return import_module("mistralrs")  # as Any: its type stubs reject its own documented calls


def _quantise(source: Path, target: Path) -> None:
    which = _mistralrs().Which.Plain(
        model_id=str(source),
        write_uqff=str(target / "model.uqff"),
        dtype=_mistralrs().ModelDType.BF16,  # or it first widens every weight to 32 bits
    )
    _mistralrs().Runner(which, in_situ_quant=QUANTISATION, token_source="none")


def _first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300].rstrip(".")


def _serve(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    events = PipedProgress(os.fdopen(os.dup(1), "w", encoding="utf-8"))
    os.dup2(2, 1)
    engine = None
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            engine = engine or InferenceEngine(name, events)
            events.send("done", engine.complete(*request) if request else Completion(engine.name))
        except ModelError as error:
            events.send("error", error.message, error.hint)
        except BaseException as error:  # a Rust panic is no Exception
            message = f"The embedded model failed: {_first_line(error)}."
            events.send("error", message, "Check free disk and memory, or try another model.")


def main(name: str) -> None:
    try:
        _serve(name)
    finally:
        os._exit(0)  # don't wait for the engine's threads, or for a download's


AFTER_SQL_CHARS = 400
CAVEATS = ("ambig", "assum")
LOOP_CHARS = 120
LOOP_TURNS = 3
_UNFENCED = re.compile(r"\s*(?:SELECT|WITH)\s(?:'[^']*'|[^';])*;")


def finished_reply(text: str) -> str | None:
    """The reply to keep, once a SQL block has closed and no caveat is still being written.

    A small model's own explanation is not worth the wait: ours is read from the query.
    """
    *before, after = text.split("```")
    if not before and (bare := _UNFENCED.match(text)):
        return bare[0]
    if not before or len(before) % 2 or not re.search(r"(?i)\bselect\b", before[-1]):
        return None
    *lines, last = after.split("\n")
    begun = last.lstrip("*- ").lower()
    may_be_caveat = any(label.startswith(begun[: len(label)]) for label in CAVEATS)
    if may_be_caveat and len(after) < AFTER_SQL_CHARS:
        return None
    return "```".join([*before, "\n".join(lines)])


def is_looping(text: str) -> bool:
    """Greedy decoding that has begun to repeat itself goes on doing so."""
    return text.count(text[-LOOP_CHARS:]) >= LOOP_TURNS
