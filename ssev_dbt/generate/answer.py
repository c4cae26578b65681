"""Builds the `Answer` and its stored evidence from a counted vote, with no model call."""

from collections.abc import Iterable

from msgspec.structs import replace
from sqlglot import exp

from ssev_dbt.core.answer import Answer, Attempt, Reading, Revision, Status
from ssev_dbt.core.errors import Refused
from ssev_dbt.core.evidence import FORMAT, Evidence
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.describe import describe
from ssev_dbt.generate.difference import difference
from ssev_dbt.generate.doubts import other_readings, undefined_terms
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.reasons import (
    CONFIRMED_ERROR,
    checks_run,
    not_checked,
    which_is_meant,
    why_not_high,
)
from ssev_dbt.generate.rules import checked_rules
from ssev_dbt.generate.select_answer import Selection
from ssev_dbt.generate.vote import Outcome
from ssev_dbt.generate.weights import Weights
from ssev_dbt.llm.reply import Reply

MANY_OMITTED = 20  # fewer are mostly the staging models and sources under what is shown
DREW_MINORITY = (
    "RWMA drew this answer by lot, and most of the weight gave another. `--voting wmv` takes that."
)
TYPED_PERSONAL = "The question holds what looks like personal data. It is sent and stored as typed."
NAME_THE_MODEL = "Name the model or the columns that you mean, or define the term in ssev.yml."


def build_answer(
    job: Job,
    selection: Selection,
    masked: bool,
    *,
    model_text: str | None = None,
    revision: Revision | None = None,
    name: str | None = None,
    files: tuple[str, ...] = (),
    hints: tuple[str, ...] = (),
) -> Answer:
    """With `masked`, personal data in the rows is hidden."""
    outcome, winner = selection.outcome, selection.winner
    if not (winner and winner.query and outcome.winner and outcome.winner.query):
        return _unanswered(job, selection)

    readings = tuple(_readings(job.executor, outcome, masked))
    shown = job.executor.preview(winner, masked) if model_text else readings[0]
    reply = outcome.winner.reply
    held, unchecked = checked_rules(job.executor, outcome.context, outcome.winner)
    checks = checks_run(winner, outcome.winner)
    status: Status = "answered"
    reason = ""
    if not selection.accepted and selection.confidence == "low":
        status, reason = "low", CONFIRMED_ERROR
    elif not selection.accepted:
        status, reason = "split", which_is_meant(*readings[:2]) if readings[1:] else ""
    others = tuple(_other_readings(job.executor, outcome, masked))
    if status == "answered" and selection.confidence != "high":
        reason = " ".join(why_not_high(selection, readings, others))
    elif not reason and status == "split":
        reason = "As many generators found no answer, or doubted theirs. Is this what you mean?"
    # A model is written with no ORDER BY, unless a limit needs it.
    keeps_order = not model_text or bool(
        winner.query.tree.args.get("order") or outcome.winner.query.tree.find(exp.Limit, exp.Fetch)
    )
    return Answer(
        outcome.context.question,
        status,
        selection.confidence,
        sql=winner.query.sql,
        dbt_sql=model_text or winner.query.dbt_sql,
        columns=shown.columns,
        rows=shown.rows,
        row_count=readings[0].row_count,
        explanation=reply.explanation if reply else "",
        steps=tuple(describe(outcome.winner.query, keeps_order)),
        assumptions=reply.assumptions if reply else (),
        ambiguities=_ambiguity_notes(outcome),
        rules=held,
        unchecked_rules=unchecked,
        warnings=_all_warnings(job, selection),
        figures={
            it.message: it.figures
            for it in (*outcome.winner.findings, *winner.findings)
            if it.figures
        },
        hints=(*(() if selection.picked else _next_steps(job, selection)), *hints),
        reason=reason,
        readings=readings,
        other_readings=others,
        checked=checks.ran if checks else (),
        not_checked=not_checked(checks),
        candidates=attempts(job.weights, outcome),
        picked=selection.picked,
        revision=revision,
        name=name,
        files=files,
        usage=job.log.usage(),
    )


def _all_warnings(job: Job, selection: Selection) -> tuple[str, ...]:
    outcome, session = selection.outcome, job.executor.session
    warnings = [*job.log.warnings, *(session.notes if session else ())]
    if job.executor.privacy.typed_personal(outcome.context.question):
        warnings.append(TYPED_PERSONAL)
    if outcome.winner:
        warnings += [found.message for backer in outcome.readings[0] for found in backer.findings]
        if outcome.winner.empty:
            warnings.append("The query returns no rows.")
        if outcome.tally.drew_minority:
            warnings.append(DREW_MINORITY)
    return tuple(dict.fromkeys((*warnings, *selection.warnings)))


def _readings(executor: Executor, outcome: Outcome, masked: bool) -> Iterable[Reading]:
    queries = [members[0].query for members in outcome.readings]
    for number, index in enumerate(outcome.tally.ranking, 1):
        best = outcome.groups[index][0]
        other = queries[0] if number > 1 else next(iter(queries[1:]), None)
        shown = executor.preview(best, masked)
        assert best.query
        yield Reading(
            number,
            best.query.sql,
            best.query.dbt_sql,
            tuple(member.generator for member in outcome.groups[index]),
            outcome.tally.shares[index],
            shown.columns,
            shown.rows,
            best.result.row_count if best.result else None,
            difference(other, best.query) if other else "",
        )


def _other_readings(executor: Executor, outcome: Outcome, masked: bool) -> Iterable[Reading]:
    """Those that a backer of the winner offered, and that no generator voted for."""
    offered = other_readings(executor, outcome.readings[0], outcome.context.question)
    for number, other in enumerate(offered, len(outcome.groups) + 1):
        assert other.reply and other.reply.other_reading
        shown = executor.preview(other, masked)
        yield Reading(
            number,
            other.query.sql if other.query else other.text or "",
            other.query.dbt_sql if other.query else other.text or "",
            (other.generator,),
            0,
            shown.columns,
            shown.rows,
            other.result.row_count if other.result else None,
            other.reply.other_reading.meaning.rstrip("."),
        )


def why_unanswered(outcome: Outcome) -> str:
    if reply := _refusal(outcome):
        reason = " ".join(reply.prose.split()).removeprefix("NOT IN PROJECT: ")[:400]
        return f"The answer is not in this project. The model says: {reason}"
    return f"No query worked. The best attempt failed: {_best_failure(outcome).error}"


def _unanswered(job: Job, selection: Selection) -> Answer:
    outcome = selection.outcome
    best = None if _refusal(outcome) else _best_failure(outcome)
    hints = list(_next_steps(job, selection))
    if best is None and (nearest := outcome.context.nearest[:5]):
        hints.insert(0, f"The nearest models are: {', '.join(nearest)}.")
    elif best and best.text and job.log.completions:
        hints.insert(0, NAME_THE_MODEL)
    return Answer(
        outcome.context.question,
        "failed" if best else "unanswerable",
        dbt_sql=(best.query.dbt_sql if best.query else best.text) if best else None,
        warnings=_all_warnings(job, selection),
        hints=tuple(hints),
        reason=why_unanswered(outcome),
        candidates=attempts(job.weights, outcome),
        usage=job.log.usage(),
    )


def _refusal(outcome: Outcome) -> Reply | None:
    """The first reply that says the project can't answer, if such replies decided the vote."""
    declined = [candidate.reply for candidate in outcome.candidates if candidate.declined]
    failed = [candidate for candidate in outcome.candidates if candidate.error]
    return declined[0] if declined and (outcome.groups or len(declined) >= len(failed)) else None


def _best_failure(outcome: Outcome) -> Candidate:
    failed = (candidate for candidate in outcome.candidates if candidate.error)
    return max(failed, key=lambda candidate: (candidate.query is not None, bool(candidate.text)))


def attempts(weights: Weights, outcome: Outcome) -> tuple[Attempt, ...]:
    return tuple(_attempt(weights, outcome, candidate) for candidate in outcome.candidates)


def _next_steps(job: Job, selection: Selection) -> Iterable[str]:
    outcome = selection.outcome
    if (omitted := outcome.context.omitted) >= MANY_OMITTED:
        yield f"Not shown to the model: {counted(omitted, 'less relevant table')}. See --select."
    if names := outcome.context.unbuilt:
        yield f"Left out, as not built yet: {', '.join(names)}. Run `dbt build -s +{names[0]}`."
    yield from outcome.context.notes
    undecided = outcome.tally.confidence in ("split", "low") or not outcome.ballots
    if (
        undecided
        and job.log.completions
        and job.settings.effort == "standard"
        and job.executor.session
    ):
        yield "`--effort deep` looks at the data before it answers, and may settle this."


def _attempt(weights: Weights, outcome: Outcome, candidate: Candidate) -> Attempt:
    numbers = (
        n for n, members in enumerate(outcome.readings, 1) if any(m is candidate for m in members)
    )
    attempt = Attempt(
        candidate.generator,
        candidate.query.sql if candidate.query else candidate.text,
        "failed",
        round(weights.of(candidate.generator), 4),
        next(numbers, None),
        candidate.error,
        tuple(finding.message for finding in candidate.findings),
        candidate.repairs,
    )
    if candidate.works:
        return replace(attempt, status="ran" if candidate.result else "checked")
    if isinstance(candidate.failure, Refused):
        return replace(attempt, status="refused")
    return replace(attempt, status="declined") if candidate.declined else attempt


def _ambiguity_notes(outcome: Outcome) -> tuple[str, ...]:
    """A note for each undefined term. It says "Read as" only if a winning generator named it."""
    lines: dict[str, str] = {}
    backers = outcome.readings[0]
    for position, candidate in enumerate((*backers, *outcome.candidates)):
        first = "Read as" if position < len(backers) else "It could mean"
        for term, *readings in undefined_terms(candidate, outcome.context):
            line = f'"{term}" is not defined.' if readings else term
            for label, reading in zip((first, "It could also mean"), readings, strict=False):
                line += f" {label}: {reading.rstrip('.')}."
            lines.setdefault(term.lower(), line)
    return tuple(lines.values())


def evidence_for(job: Job, selection: Selection) -> Evidence:
    """The digest is left empty until the file's text is known."""
    outcome = selection.outcome
    assert selection.winner and outcome.winner
    reply = outcome.winner.reply
    reported = Evidence(
        format=FORMAT,
        question=outcome.context.question,
        question_in_english=outcome.winner.in_english,
        confidence=selection.confidence or "unverified",
        sql_digest="",
        explanation=reply.explanation if reply else "",
        assumptions=(
            *(reply.assumptions if reply else ()),
            *_ambiguity_notes(outcome),
            *(
                f"It could also mean: {other.difference}."
                for other in _other_readings(job.executor, outcome, masked=True)
            ),
        ),
        warnings=_all_warnings(job, selection),
        rules=checked_rules(job.executor, outcome.context, outcome.winner)[0],
        votes=selection.votes,
        picked=selection.picked,
    )
    return with_measurements(job.executor, reported, selection.winner)


def unvoted_evidence(executor: Executor, purpose: str, candidate: Candidate) -> Evidence:
    """For a model that no vote chose, such as a staging model."""
    candidate = executor.check_distrusting_keys(candidate)
    warnings = tuple(dict.fromkeys(finding.message for finding in candidate.findings))
    reported = Evidence(FORMAT, purpose, "unverified", sql_digest="", warnings=warnings)
    return with_measurements(executor, reported, candidate)


def with_measurements(executor: Executor, evidence: Evidence, candidate: Candidate) -> Evidence:
    """`evidence`, with the query's present columns, grain, filter values and findings."""
    query, result = candidate.query, candidate.result
    assert query
    return replace(
        evidence,
        dialect=query.dialect,
        # Masked, because a pivot turns values into column names.
        columns=executor.privacy.mask_result(query, result).columns
        if result
        else candidate.columns,
        grain=executor.checker.grain(query, result) if result else (),
        had_rows=bool(result.row_count) if result else None,
        filter_values=executor.checker.filter_values(query),
        findings=(*(finding.key for finding in candidate.findings), *candidate.settled),
    )
