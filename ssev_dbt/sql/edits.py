"""Applies edits to a text, and finds the differences between two lists of words."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff

Span = tuple[int, int]
Edits = dict[Span, str]

_MAX_EXACT_WORDS = 2000  # past this, difflib ignores common words, or it would take minutes


@dataclass(frozen=True, order=True)
class Edit:
    start: int
    end: int
    text: str


def apply(text: str, edits: Iterable[Edit]) -> str:
    parts, copied_to = [], 0
    for edit in sorted(set(edits)):
        parts += [text[copied_to : edit.start], edit.text]
        copied_to = max(copied_to, edit.end)
    return "".join([*parts, text[copied_to:]])


def splice(
    text: str, edits: Edits, escape: Callable[[str], str] = str, exact: Container[Span] = ()
) -> str:
    """Replace spans of SQL, keeping tokens apart unless the span is in `exact`.

    `escape` gets the text between the spans.
    """
    parts = []
    copied_to = 0
    for (start, end), new in sorted(edits.items()):
        if start < copied_to:
            continue
        # `from"orders"where` needs spaces once the quotes are gone.
        before = " " if new[:1].strip() and text[start - 1 : start].isalnum() else ""
        after = " " if new and _would_join(text[end : end + 1]) else ""
        if (start, end) in exact:
            before = after = ""
        # The dot keeps a part's last line break from looking like the end of the text.
        parts += [escape(f"{text[copied_to:start]}.")[:-1], before, new, after]
        copied_to = end
    return "".join([*parts, escape(text[copied_to:])])


def _would_join(character: str) -> bool:
    return character.isalnum() or character in ("_", '"', "`", "'", "$")


def text_diff(before: str, after: str, name: str) -> str:
    old, new = before.splitlines(), after.splitlines()
    return "\n".join(unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm=""))


def changes(old: list[str], new: list[str]) -> Iterator[tuple[str, int, int, int, int]]:
    """difflib's opcodes, without those for equal parts."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _MAX_EXACT_WORDS)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            yield change, head + old_start, head + old_end, head + new_start, head + new_end


def _shared_start(old: list[str], new: list[str]) -> int:
    length = min(len(old), len(new))
    return next((at for at in range(length) if old[at] != new[at]), length)
