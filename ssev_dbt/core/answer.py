"""The answer to a question, as plain data. `--json` prints these fields."""

from typing import Any, Literal, Protocol

from msgspec import Struct, field

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Vote
from ssev_dbt.core.result import Result, Row

Confidence = Literal["high", "medium", "low", "split", "unverified"]
Status = Literal["answered", "split", "low", "unanswerable", "failed"]


class Usage(Struct, frozen=True):
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    queries: int = 0
    bytes_scanned: int | None = None  # where the engine reports it
    seconds: float = 0.0
    cached_tokens: int = 0  # the prompt tokens that the provider says it read from its cache


class Attempt(Struct, frozen=True):
    """One generator's final query, and what became of it."""

    generator: str
    sql: str | None
    status: Literal["ran", "checked", "refused", "failed", "declined"]
    weight: float
    reading: int | None = None  # the number of the reading that it voted for
    error: str = ""
    findings: tuple[str, ...] = ()
    repairs: int = 0


class Reading(Struct, frozen=True):
    """One of the different answers that the candidates gave. The leader is number 1."""

    number: int
    sql: str
    dbt_sql: str
    generators: tuple[str, ...]
    share: float  # of the weight that voted
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    row_count: int | None
    difference: str = ""  # what it does that the leader (for the leader, the second) does not


class Revision(Struct, frozen=True):
    sql_diff: str
    row_count_before: int | None = None
    columns_before: tuple[str, ...] = ()
    # None where the results are too large, or too unlike, to be compared row by row.
    rows_added: int | None = None
    rows_removed: int | None = None
    added: tuple[Row, ...] = ()
    removed: tuple[Row, ...] = ()


class Saved(Struct, frozen=True):
    """What the project records of an answer."""

    name: str
    kind: str
    path: str  # of its SQL, from the project's root
    question: str
    confidence: str  # when it was saved
    votes: tuple[Vote, ...]
    approved: str  # when, as an ISO time; empty if never, or if it was edited since
    edited: bool  # by hand, since its evidence was stored


class SavedAnswers(Struct, frozen=True):
    answers: tuple[Saved, ...]
    warnings: tuple[str, ...]  # one for each file that can't be read


class AllRows(Protocol):
    """An answer's way to its whole result."""

    @property
    def first_rows(self) -> Result: ...
    def to_arrow(self) -> Any: ...
    def to_pandas(self) -> Any: ...
    def to_html(self, answer: "Answer") -> str: ...


class Answer(Struct, frozen=True, dict=True):
    question: str
    status: Status
    confidence: Confidence | None = None  # None without an answer
    sql: str | None = None  # the text that ran
    dbt_sql: str | None = None  # the same, with ref() and source()
    columns: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()  # a preview
    row_count: int | None = None  # None where nothing was executed
    explanation: str = ""
    steps: tuple[str, ...] = ()  # the joins, filters and grouping, read from the query itself
    assumptions: tuple[str, ...] = ()
    ambiguities: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()  # the rules, terms and metrics that were checked, and held
    unchecked_rules: tuple[str, ...] = ()  # those that may apply, and could not be checked
    warnings: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()  # what to try next
    reason: str = ""  # why it is not `high`; for a split vote, the question that would settle it
    readings: tuple[Reading, ...] = ()
    candidates: tuple[Attempt, ...] = ()
    picked: bool = False
    revision: Revision | None = None
    name: str | None = None
    files: tuple[str, ...] = ()  # those written, relative to the project's root
    usage: Usage = field(default_factory=Usage)
    # What else the question may mean. No generator voted for these; `difference` is the meaning.
    other_readings: tuple[Reading, ...] = ()
    checked: tuple[str, ...] = ()  # the kinds of check that ran in full
    not_checked: tuple[str, ...] = ()  # the others, with the reason
    # By warning: the result as written and when corrected. It quotes results, so is never stored.
    figures: dict[str, str] = {}
    saved: Saved | None = None  # from `show`
    exported: str | None = None  # the file that `--output` wrote

    @property
    def exit_code(self) -> int:
        return {"answered": 0, "split": 3, "low": 3}.get(self.status, 1)

    @property
    def warnings_with_figures(self) -> list[str]:
        return [f"{it} {self.figures.get(it, '')}".strip() for it in self.warnings]

    def to_arrow(self) -> Any:
        """All the rows, as a `pyarrow.Table`."""
        return self.all_rows().to_arrow()

    def to_pandas(self) -> Any:
        """All the rows, as a `pandas.DataFrame`."""
        return self.all_rows().to_pandas()

    def with_rows(self, rows: AllRows) -> "Answer":
        """They are no field, so an answer is still plain data, and a copy of it has none."""
        vars(self)["_all_rows"] = rows
        return self

    @property
    def has_all_rows(self) -> bool:
        return "_all_rows" in vars(self)

    def all_rows(self) -> AllRows:
        if self.has_all_rows:
            rows: AllRows = vars(self)["_all_rows"]
            return rows
        if self.status in ("split", "low"):
            raise UsageError(f"This answer is held back as {self.status}.", "Pick a reading first.")
        hint = "Take one from `generate`, `verify` or `show`, with a warehouse."
        raise UsageError("This answer has no result to give.", hint)

    def _repr_html_(self) -> str | None:
        return self.all_rows().to_html(self) if self.has_all_rows else None
