"""Cutting a reply into fenced blocks and the text between them, without its thinking."""

import re
from typing import NamedTuple

_TAG = r"(?:(?:\w+:)?think|thinking|thoughts?|reasoning|reflection|scratchpad)"
# A tag with a quote beside it, or on a line that has opened a string, is data.
_THINKING_ENDS = re.compile(
    r"(?<!\w)'[^'\n]*'(?!\w)|"
    rf"(</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>)(?!%?')",
    re.IGNORECASE,
)
_THINKING_BEGINS = re.compile(rf"^[ \t]*(?:<{_TAG}>|\[THINK\]|◁think▷)", re.I | re.MULTILINE)
_FENCE = re.compile(r"`{3,}|｀{3,}|^[ \t]*~{3,}", re.MULTILINE)
_FENCE_OR_TAG = re.compile(
    rf"{_FENCE.pattern}|(?:^|(?<=[>:.]))[ \t]*"
    r"(?:<((?:final_|sql_)?(?:sql|query|answer)|code)(?:\s[^<>]{0,200})?>|\[(sql)\])(?!%?')",
    re.IGNORECASE | re.MULTILINE,
)
_NESTED = re.compile(r"(?:.{0,2000}?>)??\s?<(sql|query)>(.*)</\1>", re.IGNORECASE | re.DOTALL)
_CDATA = re.compile(r"\s*<!\[CDATA\[(.*)\]\]>\s*", re.DOTALL)
_QUOTE_MARK = re.compile(r"^[ \t]*> ?", re.MULTILINE)
_LANGUAGE = re.compile(
    r"[ \t]*(?:(?!select\b|with\b|from\b)\{?\.?(\w[\w+-]{0,40})"
    r"(?:[ \t]+\w+=[^\n]*|:[\w./-]+|[^\n{}]{0,200}\})?[ \t]*\r?\n|\n?(sql)\b)",
    re.IGNORECASE,
)


class ReplyBlock(NamedTuple):
    text: str
    language: str | None = None  # None outside a fence, "" in a fence that names none


def without_thinking(text: str) -> str:
    # Some chat templates put the opening tag in the prompt, so a lone closing tag counts.
    ends = [found for found in _THINKING_ENDS.finditer(text) if found[1]]
    rest = text[ends[-1].end() :] if ends else text
    if ends and not rest.strip():  # the answer may stand before the thinking
        before = text[: ends[0].start()]
        rest = before if _THINKING_BEGINS.search(before) else ""
    return _THINKING_BEGINS.split(rest, maxsplit=1)[0]


def blocks(text: str, openers: re.Pattern[str] = _FENCE_OR_TAG) -> list[ReplyBlock]:
    found: list[ReplyBlock] = []
    at = search = 0
    while opening := openers.search(text, max(at, search)):
        if opening.lastindex and _in_a_string(text, opening.start()):
            search = opening.end()
            continue
        found.append(ReplyBlock(text[at : opening.start()]))
        start = opening.end()
        if opening.lastindex:
            tag = opening[opening.lastindex]
            closing = re.compile(rf"(?:</{tag}>|\[/{tag}\])(?!%?')", re.I).search(text, start)
            end, at = closing.span() if closing else (len(text), len(text))
            inner = text[start:end]
            found += _within_tag(inner)
            continue
        language = ""
        if named := _LANGUAGE.match(text, start):
            language, start = (named[1] or named[2]).lower(), named.end()
        end, at = _closing(text, start, opening[0].strip())
        code = text[start:end]
        if text[max(0, opening.start() - 2) : opening.start()] == "> ":  # in a block quote
            code = _QUOTE_MARK.sub("", code)
        found.append(ReplyBlock(code, language))
    return [*found, ReplyBlock(text[at:])]


def _in_a_string(text: str, at: int) -> bool:
    line = text[max(0, at - 2000) : at].rpartition("\n")[2]
    return bool(re.search(r"(?<!\w)'", line)) and line.count("'") % 2 == 1


def _within_tag(text: str) -> list[ReplyBlock]:
    if "```" in text:
        return blocks(text, _FENCE)
    if nested := _NESTED.match(text.strip()):
        text = nested[2]
    literal = _CDATA.fullmatch(text)
    return [ReplyBlock(literal[1] if literal else text, "")]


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
