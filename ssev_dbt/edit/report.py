"""What `edit` returns. `--json` prints these fields."""

from typing import Literal

from msgspec import Struct, field

from ssev_dbt.core.answer import Attempt, Confidence, Usage
from ssev_dbt.review.report import DataDiff, Dependent, ModelReview


class FileChange(Struct, frozen=True):
    path: str  # from the project's root
    text: str
    diff: str


class EditReading(Struct, frozen=True):
    """One of the different changes that the generators made. The leader is number 1."""

    number: int
    sql_diff: str
    generators: tuple[str, ...]
    share: float
    row_count: int | None
    explanation: str


class Edit(Struct, frozen=True):
    name: str
    change: str
    # "fine" is only for `fix`: the tests that failed pass with the files as they are.
    status: Literal["edited", "split", "low", "unanswerable", "failed", "fine"]
    confidence: Confidence | None = None
    dbt_sql: str | None = None  # the model's whole new file
    sql_diff: str = ""  # of every SQL file
    changes: tuple[FileChange, ...] = ()  # what --write writes, YAML included
    diff: DataDiff | None = None  # of the model's data
    downstream: tuple[Dependent, ...] = ()
    models: tuple[ModelReview, ...] = ()  # all that are edited or move, with their new findings
    explanation: str = ""
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    reason: str = ""  # why it may not be written, or is not `high`
    readings: tuple[EditReading, ...] = ()
    candidates: tuple[Attempt, ...] = ()
    picked: bool = False
    files: tuple[str, ...] = ()  # those written
    usage: Usage = field(default_factory=Usage)

    @property
    def exit_code(self) -> int:
        return {"edited": 0, "split": 3, "low": 3}.get(self.status, 1)
