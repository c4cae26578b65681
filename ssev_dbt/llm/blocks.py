"""Cutting a reply into fenced blocks and the text between them, without its thinking."""

import re
from typing import NamedTuple

_TAG = r"(?:think|thinking|thought|reasoning|scratchpad)"
# A tag with a quote beside it is data in a string literal.
_THINKING_ENDS = re.compile(
    rf"(?:</{_TAG}>|\[/THINK\]|<\|channel\|>final<\|message\|>)(?!%?')", re.IGNORECASE
)
_THINKING_BEGINS = re.compile(rf"^[ \t]*(?:<{_TAG}>|\[THINK\])", re.IGNORECASE | re.MULTILINE)
_FENCE = re.compile(r"`{3,}|^[ \t]*~{3,}", re.MULTILINE)
_FENCE_OR_TAG = re.compile(
    rf"{_FENCE.pattern}|^[ \t]*<(sql|query|answer|code)>", re.IGNORECASE | re.MULTILINE
)
_LANGUAGE = re.compile(
    r"[ \t]*(?:(?!select\b|with\b|from\b)(\w[\w+-]*)(?:[ \t]+\w+=[^\n]*)?[ \t]*\r?\n|(sql)\b)",
    re.IGNORECASE,
)


class Block(NamedTuple):
    text: str
    language: str | None = None  # None outside a fence, "" in a fence that names none


def without_thinking(text: str) -> str:
    # Some chat templates put the opening tag in the prompt, so a lone closing tag counts.
    *thoughts, rest = _THINKING_ENDS.split(text)
    if thoughts and not rest.strip():  # the answer may stand before the thinking
        rest = thoughts[0] if _THINKING_BEGINS.search(thoughts[0]) else ""
    return _THINKING_BEGINS.split(rest, maxsplit=1)[0]


def blocks(text: str, openers: re.Pattern[str] = _FENCE_OR_TAG) -> list[Block]:
    found, at = [], 0
    while opening := openers.search(text, at):
        found.append(Block(text[at : opening.start()]))
        start = opening.end()
        if opening.lastindex:
            closing = re.compile(f"</{opening[1]}>", re.IGNORECASE).search(text, start)
            end, at = closing.span() if closing else (len(text), len(text))
            inner = text[start:end]
            found += blocks(inner, _FENCE) if "```" in inner else [Block(inner, "")]
            continue
        language = ""
        if named := _LANGUAGE.match(text, start):
            language, start = (named[1] or named[2]).lower(), named.end()
        end, at = _closing(text, start, opening[0].strip())
        found.append(Block(text[start:end], language))
    return [*found, Block(text[at:])]


def _closing(text: str, start: int, fence: str) -> tuple[int, int]:
    """Where a block's text ends, and where the reply goes on."""
    pattern = re.compile(rf"'[^'\n`]*(?:`[^'\n]*)?'|{fence[0]}{{3,}}")
    for mark in pattern.finditer(text, start):
        if mark[0].startswith(fence):
            # A fence that names a language opens the next block: this one was never closed.
            reopens = text[mark.end() : mark.end() + 3].lower() == "sql"
            # The first backtick may close a quoted name.
            quoted = mark[0] != fence and text.count("`", start, mark.start()) % 2
            return mark.start() + quoted, mark.start() if reopens else mark.end()
    return len(text), len(text)
