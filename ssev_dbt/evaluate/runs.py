"""Accuracy on questions with known SQL. Weights are learned within the run, in the file's order."""

import itertools
import math
import time
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ssev_dbt.core.answer import Confidence, Usage
from ssev_dbt.core.cache import digest
from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.settings import Voting
from ssev_dbt.evaluate.scoring import Case, CaseResult, run_case
from ssev_dbt.generate.generators import generators_for
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.vote import tally
from ssev_dbt.generate.weights import Standing, Weights

_CONFIDENCES = ("high", "medium", "low", "split", "unverified", None)


class Scored(Struct, frozen=True):
    question: str
    sql: str | None  # the generated query that ran; on a split, the leader
    confidence: Confidence | None
    correct: bool
    reason: str  # for a miss
    warnings: tuple[str, ...]
    calls: int
    tokens: int
    seconds: float


class Score(Struct, frozen=True):
    questions: int
    correct: int
    accuracy: float
    interval: tuple[float, float]  # Wilson's, at 95%


class Summary(Score, frozen=True):
    by_confidence: dict[str, Score]
    calls: int
    tokens: int
    seconds: float  # on the clock, for this run alone
    resumed: int  # questions taken from an interrupted run
    generators: tuple[Standing, ...]


class Run(Struct, frozen=True):
    label: str
    questions: tuple[Scored, ...]
    summary: Summary


def run_cases(job: Job, cases: Sequence[Case], label: str, workers: int) -> Run:
    started = time.monotonic()
    finished = itertools.count(1)
    stored = {case: job.cache.get(_cache_key(job, case), "", CaseResult) for case in cases}

    def result_for(case: Case) -> CaseResult:
        result: CaseResult | None = stored[case]
        if result is None:
            try:
                result = run_case(job, case)
            except ModelError as error:
                where = f"eval stopped at question {cases.index(case) + 1} of {len(cases)}."
                resume = "Then the same command goes on where it stopped."
                raise ModelError(f"{where} {error.message}", f"{error.hint} {resume}") from error
            job.cache.put(_cache_key(job, case), "", result)
        job.log.progress.stage(f"Evaluating {label}", next(finished), len(cases))
        return result

    job.log.progress.stage(f"Evaluating {label}", 0, len(cases))
    results = parallel_map(result_for, cases, workers)
    weights = Weights(job.settings.voting, len(generators_for(job.settings)), len(cases))
    scored = tuple(_score_in_order(cases, results, weights, job.settings.voting))
    overall = _score(scored)
    by_confidence = {
        name: [question for question in scored if question.confidence == name]
        for name in _CONFIDENCES
    }
    summary = Summary(
        overall.questions,
        overall.correct,
        overall.accuracy,
        overall.interval,
        {name or "no answer": _score(part) for name, part in by_confidence.items() if part},
        sum(question.calls for question in scored),
        sum(question.tokens for question in scored),
        round(time.monotonic() - started, 3),
        sum(stored[case] is not None for case in cases),
        weights.standings(),
    )
    return Run(label, scored, summary)


def forget_results(job: Job, cases: Sequence[Case]) -> None:
    """Cached results only resume an interrupted run, so drop them once it has finished."""
    for case in cases:
        job.cache.drop(_cache_key(job, case))


def _cache_key(job: Job, case: Case) -> str:
    return f"eval/{digest(case, job.settings, job.catalog.stamp, job.sources.approved)}"


def _score_in_order(
    cases: Sequence[Case], results: Sequence[CaseResult], weights: Weights, voting: Voting
) -> Iterator[Scored]:
    """Each question is decided before its own answer moves the weights."""
    for case, result in zip(cases, results, strict=True):
        counted = tally(result.ballots, weights.of, voting, case.question)
        right = {index for index, group in enumerate(result.groups) if not group.miss}
        winner = result.groups[counted.ranking[0]] if counted.ranking else None
        reason = winner.miss if winner else result.failure or "Most generators found no answer."
        if reason and right:
            reason += " A right query lost the vote."
        usage: Usage = result.usage
        yield Scored(
            case.question,
            winner.sql if winner else None,
            counted.confidence,
            not reason,
            reason,
            winner.warnings if winner else (),
            usage.calls,
            usage.prompt_tokens + usage.completion_tokens,
            usage.seconds,
        )
        were_right = {ballot.generator for ballot in result.ballots if ballot.group in right}
        weights.learn({name: name in were_right for name in result.generators})


def _score(scored: Sequence[Scored]) -> Score:
    total, correct = len(scored), sum(question.correct for question in scored)
    z = 1.96
    centre = (correct + z * z / 2) / (total + z * z)
    spread = z * math.sqrt(correct * (total - correct) / total + z * z / 4) / (total + z * z)
    interval = round(max(0.0, centre - spread), 4), round(min(1.0, centre + spread), 4)
    return Score(total, correct, correct / total, interval)
