"""The query that a vote or a person's pick came to, and how far it can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ssev_dbt.core.answer import Confidence
from ssev_dbt.core.evidence import Vote
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.outcome import Outcome


@dataclass(frozen=True)
class Selection:
    outcome: Outcome
    winner: Candidate | None  # as it would be written
    votes: tuple[Vote, ...]
    confidence: Confidence | None
    picked: bool = False
    warnings: tuple[str, ...] = ()  # found after the vote

    @classmethod
    def of(cls, outcome: Outcome) -> "Selection":
        return cls(outcome, outcome.winner, outcome.votes, outcome.tally.confidence)

    @property
    def accepted(self) -> Candidate | None:
        """The winner, if it may be written."""
        return self.winner if self.picked or self.confidence not in ("split", "low") else None

    def with_winner(self, winner: Candidate) -> "Selection":
        """For the same query restyled, or checked more closely."""
        warnings = (*self.warnings, *(finding.message for finding in winner.findings))
        return replace(self, winner=winner, warnings=warnings).doubted(winner.doubts)

    def doubted(self, reasons: Sequence[str]) -> "Selection":
        """With each reason as a warning. Any of them rules out high confidence."""
        confidence = "medium" if reasons and self.confidence == "high" else self.confidence
        return replace(self, confidence=confidence, warnings=(*self.warnings, *reasons))
