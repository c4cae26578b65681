"""Changes to a text, and finding them between two lists of words."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

Span = tuple[int, int]
Edits = dict[Span, str]

_EXACT_WORDS = 2000  # past this, difflib passes over common words, or it would take minutes


@dataclass(frozen=True, order=True)
class Edit:
    start: int
    end: int
    text: str


def apply(text: str, edits: Iterable[Edit]) -> str:
    parts, done = [], 0
    for edit in sorted(set(edits)):
        parts += [text[done : edit.start], edit.text]
        done = max(done, edit.end)
    return "".join([*parts, text[done:]])


def splice(text: str, edits: Edits, keep: Callable[[str], str] = str) -> str:
    pieces = []
    done = 0
    for (start, end), new in sorted(edits.items()):
        if start < done:
            continue
        # `from"orders"where` needs spaces once the quotes are gone.
        before = " " if new[:1].strip() and text[start - 1 : start].isalnum() else ""
        after = " " if new and _would_join(text[end : end + 1]) else ""
        # The dot keeps a piece's last line break from looking like the end of the text.
        pieces += [keep(f"{text[done:start]}.")[:-1], before, new, after]
        done = end
    return "".join([*pieces, keep(text[done:])])


def _would_join(character: str) -> bool:
    return character.isalnum() or character in ("_", '"', "`", "'", "$")


def changes(old: list[str], new: list[str]) -> Iterator[tuple[str, int, int, int, int]]:
    """As difflib's opcodes, less those for what is equal."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    for change, i, j, m, n in SequenceMatcher(
        None, old, new, len(new) > _EXACT_WORDS
    ).get_opcodes():
        if change != "equal":
            yield change, head + i, head + j, head + m, head + n


def _shared_start(old: list[str], new: list[str]) -> int:
    length = min(len(old), len(new))
    return next((at for at in range(length) if old[at] != new[at]), length)
