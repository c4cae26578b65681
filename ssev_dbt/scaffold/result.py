"""What `scaffold` comes to, as plain data. `--json` prints these fields."""

from typing import Literal

from msgspec import Struct, field

from ssev_dbt.core.answer import Answer, Confidence, Status, Usage


class PlannedModel(Struct, frozen=True):
    name: str
    layer: str  # staging, intermediate or mart
    action: Literal["create", "replace", "reuse"]
    path: str
    reads: tuple[str, ...] = ()
    dbt_sql: str = ""  # this and the rest are not given for a model that is reused
    columns: tuple[str, ...] = ()
    grain: tuple[str, ...] = ()
    row_count: int | None = None  # None where it was not run
    tests: int = 0


class Scaffold(Struct, frozen=True):
    description: str
    status: Status | Literal["exists"]
    confidence: Confidence | None = None  # of the vote on the mart's query
    reason: str = ""  # why nothing is written
    models: tuple[PlannedModel, ...] = ()  # parents first
    answer: Answer | None = None  # the vote; None where no language model was needed
    warnings: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)

    @property
    def exit_code(self) -> int:
        return self.answer.exit_code if self.answer else 0
