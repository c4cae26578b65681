"""The facts about a working query that `check` later holds it to."""

import dataclasses

from msgspec.structs import replace

from ssev_dbt.core.answer import Answer
from ssev_dbt.core.evidence import FORMAT, Evidence, Vote
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.explain import doubted, warned
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.models.model import Model


def distrusting_keys(job: Job, candidate: Candidate) -> Candidate:
    """With what `check` would find too: it probes joins on tested keys, which may have broken."""
    assert candidate.query
    found = job.checker.check(candidate.query, candidate.result, "", trust_keys=False)
    known = {(finding.kind, finding.subject) for finding in candidate.findings}
    more = (finding for finding in found if (finding.kind, finding.subject) not in known)
    return dataclasses.replace(candidate, findings=(*candidate.findings, *more))


def with_findings(answer: Answer, candidate: Candidate) -> Answer:
    told = warned(answer, (finding.message for finding in candidate.findings))
    return doubted(told, candidate.doubts)


def model_evidence(job: Job, answer: Answer, model: Model, votes: tuple[Vote, ...]) -> Evidence:
    candidate = distrusting_keys(job, model.candidate)
    evidence = evidence_for(job, with_findings(answer, candidate), candidate, votes)
    return replace(evidence, grain=model.grain)


def evidence_for(job: Job, answer: Answer, winner: Candidate, votes: tuple[Vote, ...]) -> Evidence:
    """The digest is left for whoever settles the file's text."""
    told = Evidence(
        format=FORMAT,
        question=answer.question,
        confidence=answer.confidence or "unverified",
        sql_digest="",
        explanation=answer.explanation,
        assumptions=(*answer.assumptions, *answer.ambiguities),
        rules=answer.rules,
        warnings=answer.warnings,
        votes=votes,
        picked=answer.picked,
    )
    return measured(job, told, winner)


def measured(job: Job, evidence: Evidence, candidate: Candidate) -> Evidence:
    """`evidence`, with what the data says of this query now."""
    query, result = candidate.query, candidate.result
    assert query
    return replace(
        evidence,
        dialect=query.dialect,
        # A pivot makes column names of values.
        columns=job.privacy.mask_result(query, result).columns if result else candidate.columns,
        grain=job.checker.grain(query, result) if result else (),
        had_rows=bool(result.row_count) if result else None,
        filter_values=job.checker.filter_values(query),
        findings=tuple(f"{finding.kind}:{finding.subject}" for finding in candidate.findings),
    )
