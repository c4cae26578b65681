"""A query that a generator or a user wrote, and what happened when it was run."""

from dataclasses import dataclass, replace

from ssev_dbt.checks.runner import CheckRun
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.findings import Finding
from ssev_dbt.core.result import Result
from ssev_dbt.llm.reply import Reply
from ssev_dbt.sql.query import Query


@dataclass(frozen=True)
class Candidate:
    generator: str
    text: str | None = None  # None where the reply held no usable SQL
    query: Query | None = None  # once the guard has let it through
    result: Result | None = None  # None where it failed, or there is no warehouse
    columns: tuple[str, ...] = ()
    failure: QueryError | None = None  # as raised, so it may quote personal data
    error: str = ""  # the failure's message, with personal data masked
    findings: tuple[Finding, ...] = ()
    checks: CheckRun | None = None  # which of them ran
    question: str = ""  # the one that they read
    settled: tuple[str, ...] = ()  # keys of the findings that it would have with no question
    reply: Reply | None = None
    declined: bool = False  # the model said that the project can't answer
    ambiguities: tuple[str, ...] = ()  # terms that its generator found unclear
    other_reading: "Candidate | None" = None  # what else its generator thinks may be meant
    observations: tuple[str, ...] = ()  # its generator's tool calls, with their masked results
    repairs: int = 0

    def with_doubts_of(self, earlier: "Candidate") -> "Candidate":
        """A later reply seldom repeats what the question left open, so carry that over."""
        return replace(
            self,
            ambiguities=(*self.ambiguities, *earlier.ambiguities),
            other_reading=self.other_reading or earlier.other_reading,
        )

    @property
    def look(self) -> str:
        """What its generator asked to look up."""
        return self.reply.look if self.reply else ""

    @property
    def in_english(self) -> str:
        """Its generator's translation of the question."""
        return self.reply.in_english if self.reply else ""

    @property
    def works(self) -> bool:
        return self.query is not None and not self.error

    @property
    def empty(self) -> bool:
        return self.result is not None and self.result.row_count == 0

    @property
    def doubts(self) -> list[str]:
        return [finding.message for finding in self.findings if finding.lowers_confidence]

    @property
    def confirmed_errors(self) -> list[str]:
        return [finding.message for finding in self.findings if finding.level == "error"]

    @property
    def flaws(self) -> frozenset[str]:
        """The keys of the findings that another query could avoid."""
        return frozenset(finding.key for finding in self.findings if finding.repairable)

    @property
    def flawed(self) -> bool:
        return bool(self.flaws)
