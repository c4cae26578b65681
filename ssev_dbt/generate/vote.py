"""Counting the ballots, and saying how far the count can be trusted."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from ssev_dbt.core.answer import Confidence
from ssev_dbt.core.settings import Voting

# What is left of a ballot's weight when a check found a fault that could have been mended.
FLAWED_WEIGHT = 0.25
HIGH_NEEDS = 3


class Ballot(Struct, frozen=True):
    generator: str
    group: int | None  # ballots with the same answer share one; None says "can't be answered"
    flawed: bool = False
    doubted: bool = False  # something rules out high confidence
    has_error: bool = False  # a check confirmed one


@dataclass(frozen=True)
class Tally:
    ranking: tuple[int, ...]  # the groups, winner first; empty where there is no answer
    shares: dict[int, float]
    confidence: Confidence | None

    @property
    def drew_minority(self) -> bool:
        """Whether a lot overruled a majority."""
        return any(self.shares[group] > 0.5 for group in self.ranking[1:])


def tally(
    ballots: Sequence[Ballot],
    weight_of: Callable[[str], float],
    voting: Voting = "wmv",
    seed: str = "",
    executed: bool = True,
) -> Tally:
    """Ballots come in the generators' order, and a tie goes to the earliest with no flaw."""
    totals: dict[int, float] = {}
    declined = 0.0
    for ballot in ballots:
        weight = weight_of(ballot.generator) * (FLAWED_WEIGHT if ballot.flawed else 1)
        if ballot.group is None:
            declined += weight
        else:
            totals[ballot.group] = totals.get(ballot.group, 0) + weight
    # Rounded, so that the order of adding never breaks a tie.
    whole = declined + sum(totals.values())
    shares = {group: round(total / whole, 9) for group, total in totals.items()}
    sound = {ballot.group for ballot in ballots if not ballot.flawed}
    ranking = sorted(shares, key=lambda group: (-shares[group], group not in sound))
    if not ranking or declined >= totals[ranking[0]]:
        return Tally((), {}, None)
    confidence = _confidence(ballots, shares[ranking[0]], executed)
    if voting == "rwma":
        (drawn,) = random.Random(seed).choices(ranking, [shares[group] for group in ranking])
        if drawn != ranking[0] and confidence != "split":
            confidence = "unverified"  # the vote is not split, but it does not bear this one out
        ranking.sort(key=lambda group: group != drawn)
    if all(ballot.has_error for ballot in ballots if ballot.group == ranking[0]):
        confidence = "low"
    return Tally(tuple(ranking), shares, confidence)


def _confidence(ballots: Sequence[Ballot], share: float, executed: bool) -> Confidence:
    if not executed or sum(ballot.group is not None for ballot in ballots) < 2:
        return "unverified"
    if unanimous(ballots) and not any(ballot.doubted for ballot in ballots):
        return "high"
    return "medium" if share > 0.5 else "split"


def unanimous(ballots: Sequence[Ballot]) -> bool:
    return len(ballots) >= HIGH_NEEDS and len({ballot.group for ballot in ballots}) == 1
