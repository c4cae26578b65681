"""When to stop an embedded model, whose every token costs a tenth of a second."""

import re

AFTER_SQL_CHARS = 400
CAVEATS = ("ambig", "assum")
LOOP_CHARS = 120
LOOP_TURNS = 3
_UNFENCED = re.compile(r"\s*(?:SELECT|WITH)\s(?:'[^']*'|[^';])*;")


def finished(text: str) -> str | None:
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


def looping(text: str) -> bool:
    """Greedy decoding that has begun to repeat itself goes on doing so."""
    return text.count(text[-LOOP_CHARS:]) >= LOOP_TURNS
