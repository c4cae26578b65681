"""The evidence of an answer: what was reported, and the facts that `check` later holds it to."""

from msgspec.structs import replace

from ssev_dbt.core.evidence import FORMAT, Evidence
from ssev_dbt.generate.answer import all_warnings, ambiguities
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.selection import Selection


def evidence_for(job: Job, selection: Selection) -> Evidence:
    """The digest is left empty until the file's text is known."""
    outcome = selection.outcome
    assert selection.winner and outcome.winner
    reply = outcome.winner.reply
    reported = Evidence(
        format=FORMAT,
        question=outcome.context.question,
        confidence=selection.confidence or "unverified",
        sql_digest="",
        explanation=reply.explanation if reply else "",
        assumptions=(*(reply.assumptions if reply else ()), *ambiguities(outcome)),
        warnings=all_warnings(job, selection),
        votes=selection.votes,
        picked=selection.picked,
    )
    return measured(job.executor, reported, selection.winner)


def unvoted_evidence(executor: Executor, purpose: str, candidate: Candidate) -> Evidence:
    """For a model that no vote chose, such as a staging model."""
    candidate = executor.check_distrusting_keys(candidate)
    warnings = tuple(dict.fromkeys(finding.message for finding in candidate.findings))
    reported = Evidence(FORMAT, purpose, "unverified", sql_digest="", warnings=warnings)
    return measured(executor, reported, candidate)


def measured(executor: Executor, evidence: Evidence, candidate: Candidate) -> Evidence:
    """`evidence`, with what the data says of this query now."""
    query, result = candidate.query, candidate.result
    assert query
    return replace(
        evidence,
        dialect=query.dialect,
        # A pivot makes column names of values.
        columns=executor.privacy.mask_result(query, result).columns
        if result
        else candidate.columns,
        grain=executor.checker.grain(query, result) if result else (),
        had_rows=bool(result.row_count) if result else None,
        filter_values=executor.checker.filter_values(query),
        findings=tuple(f"{finding.kind}:{finding.subject}" for finding in candidate.findings),
    )
