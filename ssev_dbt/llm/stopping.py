"""When to stop an embedded model, whose every token costs a tenth of a second."""

import re

AFTER_SQL_CHARS = 400
LOOP_CHARS = 200
LOOP_TURNS = 4


def finished(text: str) -> str | None:
    """The reply up to its last whole sentence, once enough has followed a closed SQL block."""
    *before, after = text.split("```")
    closed = bool(before) and len(before) % 2 == 0
    if not closed or len(after) < AFTER_SQL_CHARS or not re.search(r"(?i)\bselect\b", before[-1]):
        return None
    end = max(after.rfind("\n"), after.rfind(". ") + 1)
    return "```".join([*before, after[:end]])


def looping(text: str) -> bool:
    """Greedy decoding that has begun to repeat itself goes on doing so."""
    return text.count(text[-LOOP_CHARS:]) >= LOOP_TURNS
