"""What we store in git beside a generated file, under `config.meta.ssev`. Never result rows."""

import hashlib

from msgspec import Struct

FORMAT = 1
_NO_ROWS_IN_0_1 = "The query returns no rows."


class FilterValue(Struct, frozen=True):
    table: str  # a Table.id
    column: str
    value: str


class Vote(Struct, frozen=True):
    generator: str
    agreed: bool  # with the query that was written


class Evidence(Struct, frozen=True, omit_defaults=True):
    format: int
    question: str
    confidence: str
    sql_digest: str  # of the SQL file, to notice a hand edit
    question_in_english: str = ""  # a generator's translation, which the checks read
    dialect: str = ""
    explanation: str = ""
    columns: tuple[str, ...] = ()
    grain: tuple[str, ...] = ()  # columns that were unique together; empty where none is known
    had_rows: bool | None = None  # None if it was not run, or release 0.1.0 stored it
    filter_values: tuple[FilterValue, ...] = ()  # those that existed
    findings: tuple[str, ...] = ()  # "kind:subject" of each one open, or settled by the question
    assumptions: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    votes: tuple[Vote, ...] = ()
    picked: bool = False  # a person chose it from a split vote
    approved: str = ""  # when a person marked it right, as an ISO time
    written: str = ""  # digests of a model's generated docs and tests, to tell them from a person's

    @property
    def expects_rows(self) -> bool:
        if self.had_rows is not None:
            return self.had_rows
        # Release 0.1.0 recorded an empty result only as a warning. "unverified" may not have run.
        return self.confidence != "unverified" and _NO_ROWS_IN_0_1 not in self.warnings


def sql_digest(text: str) -> str:
    """A digest that line endings and trailing blanks don't change."""
    lines = "\n".join(line.rstrip() for line in text.strip().splitlines())
    return hashlib.sha256(lines.encode()).hexdigest()[:16]


def intermediate_question(mart_name: str) -> str:
    """What an intermediate model's evidence holds in place of a question."""
    return f"A step on the way to {mart_name}."
