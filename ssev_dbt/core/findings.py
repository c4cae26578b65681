"""What a check found wrong with a query."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

# An error is wrong on any reading of the question. A doubt depends on what was meant.
Level = Literal["error", "doubt"]


@dataclass(frozen=True)
class Finding:
    kind: str  # a stable key, such as "fan_out" or "missing_value"
    message: str  # for a person, in a sentence; safe to store and to send to a model
    hint: str = ""  # how to mend the query
    subject: str = ""  # what it is about, such as "orders.status"; with `kind`, its identity
    _: KW_ONLY
    level: Level = "doubt"
    repairable: bool = True  # False where asking for another query would not help
    lowers_confidence: bool = True  # False for a fact about today's data, such as a tie


def unchecked(message: str, subject: str = "") -> Finding:
    """A check that did not finish. The query may be right, so no repair is tried."""
    return Finding("unchecked", message, subject=subject, repairable=False)
