"""What a generator says that the question asks for, in a form that checks can read.

The model writes it before its query. It is the same whatever the language of the question.
"""

from datetime import date

from msgspec import Struct


class SortKey(Struct, frozen=True):
    column: str  # an output column, or the measure that ranks the rows
    descending: bool


class Period(Struct, frozen=True):
    first_day: date | None  # None where it is open at that end
    last_day: date | None  # included


class Understanding(Struct, frozen=True):
    """A part that is None or empty was not stated. Names are in lower case, and may be wrong."""

    grain: tuple[str, ...] | None = None  # output columns that identify a row; () for one row
    order: tuple[SortKey, ...] = ()
    limit: int | None = None
    period: Period | None = None
    filters: tuple[str, ...] = ()  # columns that the question restricts, without their tables
