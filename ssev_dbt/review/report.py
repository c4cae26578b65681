"""What `review` says of each model."""

from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from ssev_dbt.core.findings import Level

FailOn = Literal["error", "doubt", "change"]
Status = Literal["reviewed", "partly", "skipped"]
# "downstream": its own SQL is as it was, but it reads a model that changed.
Change = Literal["added", "modified", "removed", "downstream"]
Effect = Literal["moves", "breaks", "not_compared"]
Total = int | float | Decimal | None


class ModelFinding(Struct, frozen=True):
    kind: str
    level: Level
    message: str  # holds no personal value
    line: int = 1  # in the source file
    subject: str = ""  # with the kind, it identifies the finding from one run to the next
    hint: str = ""
    figures: str = ""  # how the result differs once it is corrected
    corrected_sql: str = ""  # the whole query, with its macros expanded
    corrected_lines: tuple[str, ...] = ()  # what differs, if that is short, after a - or a +
    reason: str = ""  # why it was accepted


Outcome = ModelFinding | str  # a text says what was not checked


class ExampleRow(Struct, frozen=True):
    """Masked. A changed row holds only the key and the columns that differ."""

    before: dict[str, Any] | None  # None for an added row
    after: dict[str, Any] | None  # None for a removed row


class DataDiff(Struct, frozen=True):
    changed: bool
    rows_before: int
    rows_after: int
    rows_added: int | None = 0  # these three are None where the budget left them out
    rows_removed: int | None = 0
    rows_changed: int | None = 0
    key: tuple[str, ...] = ()  # the declared key that rows were matched by
    columns_added: tuple[str, ...] = ()
    columns_removed: tuple[str, ...] = ()
    columns_retyped: dict[str, tuple[str, str]] = {}
    columns_changed: dict[str, int] = {}  # in how many of the changed rows
    columns_unstable: tuple[str, ...] = ()  # not compared: they differ from one run to the next
    # Each of these has [before, after], for what moved.
    totals: dict[str, tuple[Total, Total]] = {}
    averages: dict[str, tuple[float, float]] = {}  # of the ratios and averages among `totals`
    null_shares: dict[str, tuple[float, float]] = {}
    categories: dict[str, dict[str, tuple[int, int]]] = {}  # rows, by column and value
    examples: tuple[ExampleRow, ...] = ()


class Dependent(Struct, frozen=True):
    """Something that is built on a model, and that a change moves or breaks."""

    kind: Literal[
        "model", "analysis", "saved_answer", "snapshot", "test", "metric", "measure", "exposure"
    ]
    name: str
    effect: Effect


class ModelReview(Struct, frozen=True):
    name: str
    path: str  # from the project's root
    status: Status
    findings: tuple[ModelFinding, ...] = ()
    diff: DataDiff | None = None
    not_checked: tuple[str, ...] = ()  # why it is `partly` or `skipped`
    change: Change | None = None  # None with no base
    downstream: tuple[Dependent, ...] = ()  # of a model that was itself changed
    breaks: bool = False  # it does not compile or run, or reads a model that does not
    accepted: tuple[ModelFinding, ...] = ()  # these are not among `findings`, and fail nothing
    notes: tuple[str, ...] = ()  # about acceptances that do nothing


class Review(Struct, frozen=True):
    ok: bool
    models: tuple[ModelReview, ...]
    base: str | None = None  # what it was compared with
    notes: tuple[str, ...] = ()
    project_path: str = "."  # of the project's root, from its repository's
    fail_on: tuple[FailOn, ...] = ()


def passes(models: tuple[ModelReview, ...], fail_on: tuple[FailOn, ...]) -> bool:
    levels = {finding.level for model in models for finding in model.findings}
    # A change that could not be compared is not known to be harmless.
    changed = any(model.diff.changed if model.diff else model.change for model in models)
    return not levels & {"error", *fail_on} and not (changed and "change" in fail_on)
