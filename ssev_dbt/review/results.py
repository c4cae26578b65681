"""What `check` says of each file."""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from ssev_dbt.core.errors import SsevError
from ssev_dbt.review.report import DataDiff

# Worst first. "incomplete" ran out of time or bytes; "skipped" can't be checked in this way at all.
Status = Literal["failed", "incomplete", "skipped", "stale", "passed"]
Level = Literal["failed", "incomplete", "skipped", "stale", "warning"]
STATUSES: tuple[Status, ...] = get_args(Status)
FAILING = ("failed", "incomplete")
DATA_CHANGED = "data_changed"


class Cause(Struct, frozen=True):
    kind: str  # a stable key, such as "grain"
    message: str  # holds no personal value
    hint: str  # the next step
    level: Level = "failed"

    @classmethod
    def of(cls, kind: str, error: SsevError, level: Level = "failed") -> "Cause":
        return cls(kind, error.message, error.hint, level)


class FileCheck(Struct, frozen=True):
    name: str
    path: str  # from the project's root
    status: Status
    stale: bool  # edited by hand since its evidence was stored
    causes: tuple[Cause, ...]
    diff: DataDiff | None = None  # of an approved answer, under --state


class CheckReport(Struct, frozen=True):
    ok: bool
    files: tuple[FileCheck, ...]
    counts: dict[Status, int]
    notes: tuple[str, ...]
    offline: bool
    project_path: str  # of the project's root, from its repository's


def file_check(name: str, path: str, causes: Iterable[Cause]) -> FileCheck:
    order = get_args(Level)
    ranked = tuple(sorted(dict.fromkeys(causes), key=lambda cause: order.index(cause.level)))
    levels = {cause.level for cause in ranked}
    status = next((status for status in STATUSES if status in levels), STATUSES[-1])
    return FileCheck(name, path, status, "stale" in levels, ranked)
