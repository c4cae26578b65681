"""What a check found wrong with a query."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple, NewType

# Each check declares its own, such as "fan_out". Kinds are stored in evidence: never rename one.
Kind = NewType("Kind", str)
UNCHECKED = Kind("unchecked")
# An error is wrong on any reading of the question. A doubt depends on what was meant.
Level = Literal["error", "doubt"]


class TextPosition(NamedTuple):
    """A place in `Query.text`, counted from 1."""

    line: int
    column: int


@dataclass(frozen=True)
class Finding:
    kind: Kind
    message: str  # for a person, in a sentence; safe to store and to send to a model
    hint: str = ""  # how to correct the query
    subject: str = ""  # what it is about, such as "orders.status"; no number from the data
    _: KW_ONLY
    level: Level = "doubt"
    repairable: bool = True  # False where asking for another query would not help
    lowers_confidence: bool = True  # False for a fact about today's data, such as a tie
    # The check runner fills in the rest.
    position: TextPosition | None = None
    corrected_sql: str = ""  # the whole query without the mistake
    figures: str = ""  # how the two results differ, masked; it quotes results, so is never stored

    @property
    def key(self) -> str:
        """What identifies it from one run to the next, as evidence stores it."""
        return f"{self.kind}:{self.subject}"


def unchecked(message: str, subject: str = "") -> Finding:
    """A check that did not finish. The query may be right, so no repair is tried."""
    return Finding(UNCHECKED, message, subject=subject, repairable=False)
