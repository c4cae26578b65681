"""Counts the weighted vote among the readings, and rates its confidence."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.core.answer import Confidence
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Vote
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.settings import Settings, Voting
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.doubts import DISPUTED, WARNED, is_unsure, reading_doubts
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.generators import model_of
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.generate.readings import group_by_result
from ssev_dbt.generate.rules import outvoted_by_a_metric, with_metrics_bound
from ssev_dbt.generate.warnings import unsent_rule_warnings
from ssev_dbt.generate.weights import Weights
from ssev_dbt.repair.hints import repair_hint

# The share of its weight that a ballot keeps when its query has a repairable finding.
FLAWED_WEIGHT = 0.25
UNSURE_WEIGHT = 0.5  # the same, when its generator says that it is not sure
REPEATED_MODEL_WEIGHT = 0.5  # and when another framing of its model gave the same answer
VOTES_FOR_HIGH = 3
MAX_CANDIDATES = 20
TRUNCATED = (
    "The server truncated the prompt, so the model did not see the whole schema. Raise its context "
    "length (OLLAMA_CONTEXT_LENGTH or num_ctx in Ollama), or lower `context_tokens` in ssev.yml."
)


class Ballot(Struct, frozen=True):
    generator: str
    group: int | None  # ballots with the same answer share one; None says "can't be answered"
    flawed: bool = False
    doubted: bool = False  # something rules out high confidence
    has_error: bool = False  # a check confirmed one
    strength: float = 1  # the share of its generator's weight that it has, flaws aside


@dataclass(frozen=True)
class Tally:
    ranking: tuple[int, ...]  # the groups, winner first; empty where there is no answer
    shares: dict[int, float]
    confidence: Confidence | None

    @property
    def drew_minority(self) -> bool:
        """Whether RWMA's random draw overruled a majority."""
        return any(self.shares[group] > 0.5 for group in self.ranking[1:])


@dataclass(frozen=True)
class Outcome:
    """A counted vote, with the candidates that took part."""

    context: PromptContext
    candidates: tuple[Candidate, ...]
    groups: list[list[Candidate]]
    ballots: tuple[Ballot, ...]
    tally: Tally
    doubts: Sequence[list[str]] = ()  # for each group, what rules out high confidence

    @property
    def readings(self) -> list[list[Candidate]]:
        """The groups, winner first."""
        return [self.groups[index] for index in self.tally.ranking]

    @property
    def winner(self) -> Candidate | None:
        return self.readings[0][0] if self.tally.ranking else None

    @property
    def votes(self) -> tuple[Vote, ...]:
        """For each generator that replied, whether it gave the winning answer."""
        backers = {member.generator for members in self.readings[:1] for member in members}
        replied = (candidate.generator for candidate in self.candidates if candidate.reply)
        return tuple(Vote(name, name in backers) for name in replied)


@dataclass(frozen=True)
class VoteCounter:
    executor: Executor
    settings: Settings
    weights: Weights
    log: UsageLog

    def count(
        self, context: PromptContext, candidates: Sequence[Candidate], disputed: bool = False
    ) -> Outcome:
        """`disputed` says that an earlier round disagreed, which rules out high confidence."""
        self.log.progress.stage("Voting")
        candidates = with_metrics_bound(self.executor, context.question, candidates)
        groups = group_by_result(
            self.executor, candidates, context.question, self.settings.vote_on, context.is_own_sql
        )
        prompt_warnings = self._prompt_warnings(context, candidates)
        for warning in prompt_warnings:
            self.log.warn(warning)
        is_warned = bool(prompt_warnings)
        small = {model.name for model in self.settings.models if model.small}
        doubts = [
            reading_doubts(self.executor, context, members, candidates, small)
            + [WARNED] * is_warned
            + [DISPUTED] * disputed
            for members in groups
        ]
        ballots = self._ballots(context, candidates, groups, doubts)
        executed = self.executor.session is not None
        counted = tally(ballots, self.weights.of, self.settings.voting, context.question, executed)
        return Outcome(context, tuple(candidates), groups, ballots, counted, doubts)

    def _ballots(
        self,
        context: PromptContext,
        candidates: Sequence[Candidate],
        groups: list[list[Candidate]],
        doubts: list[list[str]],
    ) -> tuple[Ballot, ...]:
        group_of = {
            member.generator: index for index, members in enumerate(groups) for member in members
        }
        voters = [candidate for candidate in candidates if candidate.works or candidate.declined]
        has_several_models = len({model_of(voter.generator) for voter in voters}) > 1
        heard: set[tuple[str, int | None]] = set()
        outvoted = outvoted_by_a_metric(self.executor, context.question, voters)
        ballots = []
        for voter in voters:
            group, strength = group_of.get(voter.generator), float(voter.generator not in outvoted)
            if self.settings.effort != "thorough":
                if has_several_models and (model_of(voter.generator), group) in heard:
                    strength *= REPEATED_MODEL_WEIGHT
                if is_unsure(self.executor, voter, context.question):
                    strength *= UNSURE_WEIGHT
            heard.add((model_of(voter.generator), group))
            doubted = group is not None and bool(doubts[group])
            has_error = bool(voter.confirmed_errors)
            ballots.append(
                Ballot(voter.generator, group, voter.flawed, doubted, has_error, strength)
            )
        return tuple(ballots)

    def count_given(self, question: str, texts: Sequence[str]) -> Outcome:
        """Vote on a caller's own queries. Each is run as it is written, with no repair."""
        if not 1 <= len(texts) <= MAX_CANDIDATES:
            raise UsageError(f"Give 1 to {MAX_CANDIDATES} candidates.", "Three to five serve best.")
        if not all(isinstance(text, str) for text in texts):
            raise UsageError("A candidate is not text.", "Give each query as a string.")
        executor = self.executor

        def run(position: int) -> Candidate:
            candidate = executor.run(texts[position], f"candidate {position + 1}")
            if candidate.query and candidate.error:
                hint = repair_hint(candidate.query, candidate.error, executor.catalog)
                return replace(candidate, error=f"{candidate.error}\n{hint}".strip())
            return executor.check(candidate, question)

        candidates = with_metrics_bound(executor, question, parallel_map(run, range(len(texts))))
        context = PromptContext(question, executor.catalog, executor.privacy, ())
        outcome = self.count(context, list(_without_copies(self.log, candidates)))
        return replace(outcome, candidates=tuple(candidates))

    def _prompt_warnings(
        self, context: PromptContext, candidates: Sequence[Candidate]
    ) -> list[str]:
        """What the models should have been shown, and were not."""
        warnings = []
        # Any one counts: a later repair prompt that fits does not bring back the lost schema.
        if any(completion.prompt_truncated for completion in self.log.completions):
            warnings.append(TRUNCATED)
        if any(candidate.reply for candidate in candidates):
            warnings += unsent_rule_warnings(self.settings, context)
        return warnings


def tally(
    ballots: Sequence[Ballot],
    weight_of: Callable[[str], float],
    voting: Voting = "wmv",
    seed: str = "",
    executed: bool = True,
) -> Tally:
    """Ballots come in the generators' order, and a tie goes to the earliest with no flaw."""
    weights = weight_by_group(ballots, weight_of)
    declined = weights.get(None, 0.0)
    totals = {group: weight for group, weight in weights.items() if group is not None}
    # Rounded, so that the order of adding never breaks a tie.
    whole = declined + sum(totals.values())
    shares = {group: round(total / whole, 9) for group, total in totals.items()}
    sound = {ballot.group for ballot in ballots if not ballot.flawed}
    ranking = sorted(shares, key=lambda group: (-shares[group], group not in sound))
    if not ranking or declined >= totals[ranking[0]]:
        return Tally((), {}, None)
    confidence = _confidence(ballots, ranking[0], shares[ranking[0]], executed)
    if voting == "rwma":
        (drawn,) = random.Random(seed).choices(ranking, [shares[group] for group in ranking])
        if drawn != ranking[0] and confidence != "split":
            confidence = "unverified"  # the majority chose another answer
        ranking.sort(key=lambda group: group != drawn)
    if all(ballot.has_error for ballot in ballots if ballot.group == ranking[0]):
        confidence = "low"
    return Tally(tuple(ranking), shares, confidence)


def weight_by_group(
    ballots: Sequence[Ballot], weight_of: Callable[[str], float]
) -> dict[int | None, float]:
    """A doubt may be wrong, so it never takes the lead from a majority. An error does."""
    totals = _weights(ballots, weight_of, lambda ballot: ballot.flawed)
    undoubted = _weights(ballots, weight_of, lambda ballot: ballot.flawed and ballot.has_error)
    for group, weight in undoubted.items():
        is_majority = round(2 * weight - sum(undoubted.values()), 9) > 0
        if is_majority and any(totals[other] >= totals[group] for other in totals.keys() - {group}):
            return undoubted
    return totals


def _weights(
    ballots: Sequence[Ballot], weight_of: Callable[[str], float], is_cut: Callable[[Ballot], bool]
) -> dict[int | None, float]:
    totals: dict[int | None, float] = {}
    for ballot in ballots:
        share = ballot.strength * (FLAWED_WEIGHT if is_cut(ballot) else 1)
        totals[ballot.group] = totals.get(ballot.group, 0) + weight_of(ballot.generator) * share
    return totals


def _confidence(ballots: Sequence[Ballot], winner: int, share: float, executed: bool) -> Confidence:
    if not executed or sum(ballot.group is not None for ballot in ballots) < 2:
        return "unverified"
    sound = [ballot for ballot in ballots if not ballot.flawed]
    is_agreed = unanimous(sound) and sound[0].group == winner
    if share > 0.5 and is_agreed and not any(ballot.doubted for ballot in sound):
        return "high"
    return "medium" if share > 0.5 else "split"


def unanimous(ballots: Sequence[Ballot]) -> bool:
    return len(ballots) >= VOTES_FOR_HIGH and len({ballot.group for ballot in ballots}) == 1


def _without_copies(log: UsageLog, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """Copies of one query from one author get one vote."""
    firsts: dict[str, Candidate] = {}
    for candidate in candidates:
        first = candidate
        if candidate.query and candidate.works:
            first = firsts.setdefault(candidate.query.canonical, candidate)
        if first is candidate:
            yield candidate
        else:
            copy = candidate.generator.capitalize()
            log.warn(f"{copy} is the same query as {first.generator}, so it has no vote.")
