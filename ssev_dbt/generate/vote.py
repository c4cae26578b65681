"""Groups candidates by their results, counts the weighted vote, and rates its confidence."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.core.answer import Confidence
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Vote
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.settings import Settings, VoteOn, Voting
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.generate.warnings import unchecked_term_warnings, unsent_rule_warnings
from ssev_dbt.generate.weights import Weights
from ssev_dbt.repair.hints import repair_hint

# The share of its weight that a ballot keeps when its query has a repairable finding.
FLAWED_WEIGHT = 0.25
VOTES_FOR_HIGH = 3
MAX_CANDIDATES = 20
TRUNCATED = (
    "The server truncated the prompt, so the model did not see the whole schema. Raise its context "
    "length (OLLAMA_CONTEXT_LENGTH or num_ctx in Ollama), or lower `context_tokens` in ssev.yml."
)

# The word "order" alone does not count: in most projects it means a purchase.
_ASKS_FOR_ORDER = re.compile(
    r"\b(sort|rank|ascending|descending|increasing|decreasing|alphabetic|chronologic|lexicograph"
    r"|order(ed)?( them| it| the \w+)? by\b|in (the |reversed? )?order\b|top \d|bottom \d"
    r"|\w+(est|st) (first|last)\b|from (the )?(\w+st|high|low|old|young|new|large|small)\b.* to\b)",
    re.IGNORECASE,
)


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
        groups = group_by_result(self.executor, candidates, context.question, self.settings.vote_on)
        group_of = {
            member.generator: index for index, members in enumerate(groups) for member in members
        }
        prompt_warnings = self._prompt_warnings(context, candidates)
        for warning in prompt_warnings:
            self.log.warn(warning)
        all_doubted = bool(
            disputed
            or prompt_warnings
            or any(undefined_terms(candidate, context) for candidate in candidates)
            or unchecked_term_warnings(self.settings, context)
        )
        ballots = tuple(
            Ballot(
                candidate.generator,
                group_of.get(candidate.generator),
                flawed=candidate.flawed,
                doubted=bool(candidate.doubts) or candidate.empty or all_doubted,
                has_error=bool(candidate.confirmed_errors),
            )
            for candidate in candidates
            if candidate.works or candidate.declined
        )
        executed = self.executor.session is not None
        counted = tally(ballots, self.weights.of, self.settings.voting, context.question, executed)
        return Outcome(context, tuple(candidates), groups, ballots, counted)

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

        candidates = parallel_map(run, range(len(texts)))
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
            confidence = "unverified"  # the majority chose another answer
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
    return len(ballots) >= VOTES_FOR_HIGH and len({ballot.group for ballot in ballots}) == 1


def asks_for_order(question: str) -> bool:
    return bool(_ASKS_FOR_ORDER.search(question))


def group_by_result(
    executor: Executor, candidates: Sequence[Candidate], question: str, on: VoteOn
) -> list[list[Candidate]]:
    """The working candidates, grouped. Each group starts with its least flawed query."""
    ordered = asks_for_order(question)
    groups: list[list[Candidate]] = []
    for candidate in (candidate for candidate in candidates if candidate.works):
        for members in groups:
            if executor.agree(members[0], candidate, ordered, on):
                members.append(candidate)
                break
        else:
            groups.append([candidate])

    def problems(candidate: Candidate) -> tuple[bool, int, bool]:
        unsorted = ordered and candidate.query is not None and not candidate.query.ordered
        return bool(candidate.confirmed_errors), len(candidate.findings), unsorted

    return [sorted(members, key=problems) for members in groups]


def undefined_terms(candidate: Candidate, context: PromptContext) -> list[list[str]]:
    """The ambiguities that a generator named and no rule settles, each as [term, *readings]."""
    definitions = [*context.rules, *(metric.name for metric in context.metrics)]
    named = ([part.strip(" \"'`") for part in line.split("|")] for line in candidate.ambiguities)
    return [
        parts
        for parts in named
        if not any(_normalized(parts[0]) in _normalized(definition) for definition in definitions)
    ]


def _normalized(text: str) -> str:
    """Spelled so that "Top performers" is found in "top_performer: ..."."""
    return " " + "".join(
        f"{word.removesuffix('s')} " for word in re.findall(r"[^\W_]+", text.lower())
    )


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
