"""What a caller asks of `generate`, `verify` or `scaffold`, and the vote that a pick is from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from ssev_dbt.core.answer import Confidence
from ssev_dbt.llm.reply import Reply
from ssev_dbt.project.evidence import AnswerKind

if TYPE_CHECKING:
    from ssev_dbt.generate.follow_up import LastAnswer

Materialization = Literal["view", "table", "incremental"]


class WriteOptions(Struct, frozen=True):
    """What the user asked to have done with the answer."""

    kind: AnswerKind | None = None
    name: str | None = None
    revise: str | None = None
    revised_digest: str = ""  # of that answer's SQL, when the question was asked
    materialized: Materialization | None = None  # None leaves it to the model's folder
    look_back_days: int | None = None
    unit_test: bool = False


class StoredReading(Struct, frozen=True):
    sql: str
    generators: tuple[str, ...]
    share: float
    reply: Reply | None
    ambiguities: tuple[str, ...]
    has_votes: bool = True  # false for one that a generator only offered
    calls_macros: bool = False


class Split(Struct, frozen=True):
    """A split or low vote, stored until the user picks a reading. A chat keeps every vote."""

    question: str
    options: WriteOptions
    rules: tuple[str, ...]
    choices: tuple[StoredReading, ...]
    voters: tuple[str, ...]
    warnings: tuple[str, ...]
    # The confidence that a pick gets, unless its query has an error.
    confidence: Confidence = "split"
    follow_up: str = ""  # as typed, if the question was one
    is_open: bool = True  # false where the vote decided, so that taking its winner is no pick


@dataclass(frozen=True)
class Request:
    question: str | None
    options: WriteOptions
    dry_run: bool
    force: bool = False
    pick: int | None = None
    masked: bool = False  # hide personal data in the rows that are returned
    confined: bool = False
    flags: Mapping[str, Any] | None = None
    candidates: Sequence[str] | None = None  # the caller's own, in place of the generators'
    after: LastAnswer | None = None  # the answer that the question follows up on
    vote: Split | None = None  # to pick from, in place of a stored one
    on_vote: Callable[[Split], None] | None = None  # is given the vote, once it is counted
    output: Path | None = None  # where to export the result
