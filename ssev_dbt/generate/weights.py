"""Generators' weights, learned only from answers that are known to be right."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ssev_dbt.core.evidence import Evidence
from ssev_dbt.core.settings import Voting


@dataclass(frozen=True)
class Standing:
    generator: str
    weight: float
    right: int
    wrong: int


class Weights:
    """The multiplicative update: a wrong generator keeps `1 - e` of its weight."""

    def __init__(self, voting: Voting, generators: int, rounds: int) -> None:
        rate = math.sqrt(math.log(max(generators, 1)) / max(rounds, 1))
        self.epsilon = 0.0 if voting == "naive" else min(0.5, rate)
        self._right: Counter[str] = Counter()
        self._wrong: Counter[str] = Counter()
        self._penalties: Counter[str] = Counter()

    def learn(self, verdicts: Mapping[str, bool]) -> None:
        """Take in one round: whether each generator that was asked had it right."""
        self._right.update(name for name, right in verdicts.items() if right)
        wrong = [name for name, right in verdicts.items() if not right]
        self._wrong.update(wrong)
        # If all were wrong, a penalty would only favour the generators that were not asked.
        if any(verdicts.values()):
            self._penalties.update(wrong)

    def of(self, generator: str) -> float:
        return float((1 - self.epsilon) ** self._penalties[generator])

    def standings(self) -> tuple[Standing, ...]:
        names = sorted(self._right | self._wrong, key=lambda name: (-self.of(name), name))
        return tuple(Standing(n, self.of(n), self._right[n], self._wrong[n]) for n in names)


def learned_weights(voting: Voting, generators: int, evidence: Iterable[Evidence]) -> Weights:
    known = [item for item in evidence if item.votes and (item.approved or item.picked)]
    weights = Weights(voting, generators, len(known))
    for item in known:
        weights.learn({vote.generator: vote.agreed for vote in item.votes})
    return weights
