"""One query on its way to the vote."""

from dataclasses import dataclass, replace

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
    failure: QueryError | None = None  # as raised: it may quote data
    error: str = ""  # the failure, masked
    findings: tuple[Finding, ...] = ()
    reply: Reply | None = None
    declined: bool = False  # the model said that the project can't answer
    ambiguities: tuple[str, ...] = ()  # that its generator has named, in this reply or before
    repairs: int = 0

    def after(self, earlier: "Candidate") -> "Candidate":
        """A later reply seldom repeats that a term is undefined, though it still is."""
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
        """Whether a check found something that another query could mend."""
        return any(finding.repairable for finding in self.findings)
