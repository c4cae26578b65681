"""Finds the line of a model's file that a finding is about."""

import re
from difflib import SequenceMatcher

_TOKEN = re.compile(r"\w+|\S")


def source_line(source: str, compiled: str, line: int, column: int = 1) -> int:
    """The line of a file that a place in its compiled SQL came from, or that of its macro call."""
    written, rendered = (
        [(number, text.strip()) for number, text in enumerate(code.split("\n"), 1) if text.strip()]
        for code in (source, compiled)
    )
    place = next((at for at, (number, _) in enumerate(rendered) if number >= line), None)
    if place is None or not written:
        return 1
    start, end, rendered_start, rendered_end = _counterpart(written, rendered, place)
    if end - start > 1:  # several lines with Jinja in a row, so go by their words
        written, before = _tokens(written[start:end]), _tokens(rendered[rendered_start:place])
        own = _TOKEN.findall(compiled.split("\n")[rendered[place][0] - 1][: column - 1])
        rendered = _tokens(rendered[rendered_start:rendered_end])
        start = _counterpart(written, rendered, min(len(before) + len(own), len(rendered) - 1))[0]
    return written[min(start, len(written) - 1)][0]


_Numbered = list[tuple[int, str]]  # lines or words, each with the number of its line


def _tokens(lines: _Numbered) -> _Numbered:
    return [(number, token) for number, text in lines for token in _TOKEN.findall(text)]


def _counterpart(written: _Numbered, rendered: _Numbered, place: int) -> tuple[int, int, int, int]:
    """The range of `written` that a place in `rendered` stands for, and the range it is in."""
    old, new = ([text for _, text in items] for items in (written, rendered))
    matcher = SequenceMatcher(None, old, new, autojunk=len(rendered) > 2000)
    change, start, end, first, last = next(op for op in matcher.get_opcodes() if place < op[4])
    if change == "equal":
        return start + place - first, start + place - first + 1, place, place + 1
    return start, end, first, last


def line_of_name(names: list[str], source: str, last: bool) -> int:
    lines = list(enumerate(source.split("\n"), 1))
    for name in names:
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
        for number, text in reversed(lines) if last else lines:
            if word.search(text.partition("--")[0]):
                return number
    return 1
