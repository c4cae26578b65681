"""What a check found wrong with a query."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    kind: str  # a stable key, such as "fan_out" or "missing_value"
    message: str  # for a person, in a sentence; safe to store and to send to a model
    hint: str = ""  # how to mend the query
    subject: str = ""  # what it is about, such as "orders.status"; with `kind`, its identity
    doubts: bool = True  # False for a fact about today's data that leaves the query itself right
