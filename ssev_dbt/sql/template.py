"""Where a file's Jinja stands, and which parts of what it renders to are the file's own text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ssev_dbt.sql.jinja import CALL, OPENER, escape, unescape

_INSIDE = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%\}|[{}]""", re.DOTALL)
_WORD = re.compile(r"\{%[-+]?\s*(\w+)")
# What stands in these blocks does not come out as it is written.
_CLOSED = re.compile(r"\{%[-+]?\s*(raw|call|macro|filter|set(?=[^=]*$))\b")
# Unicode keeps these characters for a program's own use.
_OPEN, _BODY, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_MARKED = re.compile(rf"{_OPEN}(\d+){_BODY}(.*?){_CLOSE}", re.DOTALL)


@dataclass(frozen=True)
class Tag:
    start: int
    end: int
    text: str

    @property
    def word(self) -> str:
        """A statement's first word, such as `if`."""
        found = _WORD.match(self.text)
        return found[1] if found else ""

    @property
    def is_call(self) -> bool:
        return bool(CALL.fullmatch(self.text))


@dataclass(frozen=True)
class Rendering:
    sql: str
    own: tuple[tuple[int, int, int], ...]  # a span of `sql`, and where it starts in the file

    @classmethod
    def read(cls, rendered: str) -> "Rendering":
        """From what `marked` text rendered to."""
        parts = _MARKED.split(rendered)
        texts, own, length = [parts[0]], [], len(parts[0])
        for offset, body, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            own.append((length, length + len(body), int(offset)))
            texts += [body, after]
            length += len(body) + len(after)
        return cls("".join(texts), tuple(own))

    def origin(self, start: int, end: int) -> int | None:
        """Where this span of the SQL starts in the file. None if Jinja made any of it."""
        found = (at + start - left for left, right, at in self.own if left <= start <= end <= right)
        return next(found, None)


def tags(text: str) -> Iterator[Tag]:
    """A `raw`, `set`, `call`, `macro` or `filter` block is one tag. An unclosed tag ends them."""
    position = 0
    while opener := OPENER.search(text, position):
        start = opener.start()
        if not (position := _end(text, start)):
            return
        if block := _CLOSED.match(text[start:position]):
            closer = re.compile(rf"\{{%[-+]?\s*end{block[1]}\s*[-+]?%\}}").search(text, position)
            position = closer.end() if closer else position
        yield Tag(start, position, text[start:position])


def marked(text: str, for_dbt: bool) -> str:
    """The template with its own text between marks. A ref() counts as its own text.

    `for_dbt` has dbt render each ref() back to itself, so that a wrong one stops nothing.
    """
    parts, done = [], 0
    for tag in (*tags(text), Tag(len(text), len(text), "")):
        # In a comment, it tells dbt of a dependency.
        if tag.is_call and "--" not in text[text.rfind("\n", 0, tag.start) + 1 : tag.start]:
            continue
        between = text[done : tag.start]
        if body := between.strip():
            offset = done + between.index(body)
            kept = CALL.sub(lambda call: escape(call[0]), body) if for_dbt else body
            between = between.replace(body, f"{_OPEN}{offset}{_BODY}{kept}{_CLOSE}", 1)
        parts += [between, tag.text]
        done = tag.end
    return "".join(parts)


def live_jinja(text: str) -> list[str]:
    """The tags that do more than name a table or spell a brace."""
    return [t.text for t in tags(text) if not t.is_call and len(unescape(t.text)) > 1]


def _end(text: str, start: int) -> int:
    """Where the tag that opens here ends, or 0."""
    if text.startswith("{#", start):
        return (text.find("#}", start + 2) + 1 or -1) + 1
    closer, depth = "}}" if text.startswith("{{", start) else "%}", 0
    for found in _INSIDE.finditer(text, start + 2):
        if not depth and text.startswith(closer, found.start()):
            return found.start() + 2
        depth += (found[0] == "{") - (found[0] in ("}", "%}"))
    return 0
