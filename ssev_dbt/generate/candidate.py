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
    reply: Reply | None = None
    declined: bool = False  # the model said that the project can't answer
    ambiguities: tuple[str, ...] = ()  # terms that its generator found unclear
    repairs: int = 0

    def with_ambiguities_of(self, earlier: "Candidate") -> "Candidate":
        """A later reply seldom repeats that a term is undefined, so carry that over."""
        return replace(self, ambiguities=(*self.ambiguities, *earlier.ambiguities))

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
    def flawed(self) -> bool:
        """Whether a check found something that another query could avoid."""
        return any(finding.repairable for finding in self.findings)
