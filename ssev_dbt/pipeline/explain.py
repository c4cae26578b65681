"""Putting a counted vote into words, with no further model call (steps 9 and 10)."""

import dataclasses
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ssev_dbt.core.answer import Answer, Attempt, Reading
from ssev_dbt.core.errors import Refused
from ssev_dbt.core.result import Result, Row
from ssev_dbt.core.wording import brief_result, counted, is_number
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.rule_warnings import not_checked, unchecked_rules
from ssev_dbt.pipeline.voting.outcome import Outcome, undefined_terms
from ssev_dbt.sql.describing.describe import describe, difference

PREVIEW_ROWS = 50
MANY_OMITTED = 20  # fewer are mostly the staging models and sources under what is shown
DREW_MINORITY = (
    "RWMA drew this answer by lot, and most of the weight gave another. `--voting wmv` takes that."
)
CONFIRMED_ERROR = "A check confirmed an error in this query. See the warnings."
TYPED_PERSONAL = "The question holds what looks like personal data. It is sent and stored as typed."


def explain(job: Job, outcome: Outcome, masked: bool = False) -> Answer:
    """With `masked`, the rows show no personal data."""
    briefing, winner = outcome.briefing, outcome.winner
    warnings = [*job.warnings, *(job.session.notes if job.session else ())]
    if job.privacy.typed_personal(briefing.question):
        warnings.append(TYPED_PERSONAL)
    answer = Answer(
        briefing.question,
        "failed",
        warnings=tuple(warnings),
        hints=tuple(_hints(job, outcome)),
        candidates=tuple(_attempt(job, outcome, candidate) for candidate in outcome.candidates),
        usage=job.usage(),
    )
    if winner is None:
        return _without_answer(job, answer, outcome)

    assert winner.query
    backers = outcome.readings[0]
    warnings += [finding.message for backer in backers for finding in backer.findings]
    warnings += not_checked(job, briefing)
    if winner.empty:
        warnings.append("The query returns no rows.")
    if outcome.tally.drew_minority:
        warnings.append(DREW_MINORITY)
    readings = tuple(_readings(job, outcome, masked))
    split = outcome.tally.confidence == "split"
    answer = replace(
        answer,
        status="split" if split else "answered",
        confidence=outcome.tally.confidence,
        sql=winner.query.sql,
        dbt_sql=winner.query.dbt_sql,
        columns=readings[0].columns,
        rows=readings[0].rows,
        row_count=readings[0].row_count,
        explanation=winner.reply.explanation if winner.reply else "",
        steps=tuple(describe(winner.query)),
        assumptions=winner.reply.assumptions if winner.reply else (),
        ambiguities=_ambiguities(outcome),
        unchecked_rules=unchecked_rules(job, briefing, backers),
        warnings=tuple(dict.fromkeys(warnings)),
        reason=_which_is_meant(*readings[:2]) if split and readings[1:] else "",
        readings=readings,
    )
    return held_back(answer) if outcome.tally.confidence == "low" else answer


def held_back(answer: Answer) -> Answer:
    """For a winner with a confirmed error, which only a person's pick may write."""
    return replace(answer, status="low", confidence="low", reason=CONFIRMED_ERROR)


def warned(answer: Answer, warnings: Iterable[str]) -> Answer:
    return replace(answer, warnings=tuple(dict.fromkeys((*answer.warnings, *warnings))))


def doubted(answer: Answer, reasons: Sequence[str]) -> Answer:
    """With each reason as a warning. Any of them rules out high confidence."""
    lowered = "medium" if reasons and answer.confidence == "high" else answer.confidence
    return replace(warned(answer, reasons), confidence=lowered)


def preview_of(job: Job, candidate: Candidate, masked: bool) -> Result:
    if candidate.query is None or candidate.result is None:
        return Result(candidate.columns, (), 0)
    preview = dataclasses.replace(candidate.result, rows=candidate.result.rows[:PREVIEW_ROWS])
    return job.privacy.mask_result(candidate.query, preview) if masked else preview


def _readings(job: Job, outcome: Outcome, masked: bool) -> Iterable[Reading]:
    queries = [members[0].query for members in outcome.readings]
    for number, index in enumerate(outcome.tally.ranking, 1):
        best = outcome.groups[index][0]
        rival = queries[0] if number > 1 else next(iter(queries[1:]), None)
        shown = preview_of(job, best, masked)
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
            difference(rival, best.query) if rival else "",
        )


def _which_is_meant(first: Reading, second: Reading) -> str:
    first, second = _aligned(first, second)
    gives = brief_result(first, second), brief_result(second, first)
    how = f"; the second {second.difference}" if second.difference else ""
    return f"One reading gives {gives[0]}, the other {gives[1]}{how}. Which do you mean?"


def _aligned(first: Reading, second: Reading) -> tuple[Reading, Reading]:
    """Cut down to the rows that share a label and differ, so that like is told against like."""
    labelled = {repr(row[0]): row for row in second.rows}
    pairs = [(row, labelled.get(repr(row[0]))) for row in first.rows]
    unlike = [(row, other) for row, other in pairs if other and row_key(row) != row_key(other)]
    if not unlike or len(labelled) < len(second.rows):
        return first, second
    ours, theirs = zip(*unlike, strict=True)
    return replace(first, rows=ours), replace(second, rows=theirs)


def row_key(row: Row) -> tuple[str, ...]:
    """Equal for rows that differ only in the type or the last digits of a number."""
    return tuple(
        f"{float(cell):.13g}" if is_number(cell) and abs(float(cell)) < 1e12 else repr(cell)
        for cell in row
    )


def _without_answer(job: Job, answer: Answer, outcome: Outcome) -> Answer:
    declined = [candidate.reply for candidate in outcome.candidates if candidate.declined]
    failed = [candidate for candidate in outcome.candidates if candidate.error]
    if declined and (outcome.groups or len(declined) >= len(failed)):
        prose = declined[0].prose if declined[0] else ""
        said = " ".join(prose.split()).removeprefix("NOT IN PROJECT: ")[:400]
        nearest = ", ".join(outcome.briefing.nearest[:5])
        hints = (f"The nearest models are: {nearest}.",) if nearest else ()
        reason = f"The answer is not in this project. The model says: {said}"
        return replace(answer, status="unanswerable", reason=reason, hints=hints + answer.hints)
    best = max(failed, key=lambda candidate: (candidate.query is not None, bool(candidate.text)))
    hints = ("Name the model or the columns that you mean, or define the term in ssev.yml.",)
    return replace(
        answer,
        reason=f"No query worked. The best attempt failed: {best.error}",
        dbt_sql=best.query.dbt_sql if best.query else best.text,
        hints=(hints if best.text and job.completions else ()) + answer.hints,
    )


def _hints(job: Job, outcome: Outcome) -> Iterable[str]:
    if (omitted := outcome.briefing.omitted) >= MANY_OMITTED:
        yield f"Not shown to the model: {counted(omitted, 'less relevant table')}. See --select."
    if names := outcome.briefing.unbuilt:
        yield f"Left out, as not built yet: {', '.join(names)}. Run `dbt build -s +{names[0]}`."
    yield from outcome.briefing.notes
    if outcome.tally.confidence == "high" and all(model.small for model in job.settings.models):
        yield "A small model often repeats its mistakes, so agreement shows less. Read the query."
    stuck = outcome.tally.confidence in ("split", "low") or not outcome.ballots
    if stuck and job.completions and job.settings.effort == "standard" and job.session:
        yield "`--effort deep` looks at the data before it answers, and may settle this."


def _attempt(job: Job, outcome: Outcome, candidate: Candidate) -> Attempt:
    numbers = (
        n for n, members in enumerate(outcome.readings, 1) if any(m is candidate for m in members)
    )
    attempt = Attempt(
        candidate.generator,
        candidate.query.sql if candidate.query else candidate.text,
        "failed",
        round(job.weights.of(candidate.generator), 4),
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


def _ambiguities(outcome: Outcome) -> tuple[str, ...]:
    """Only a backer can say which reading the answer took."""
    lines: dict[str, str] = {}
    backers = outcome.readings[0]
    for position, candidate in enumerate((*backers, *outcome.candidates)):
        first = "Read as" if position < len(backers) else "It could mean"
        for term, *readings in undefined_terms(candidate, outcome.briefing):
            line = f'"{term}" is not defined.' if readings else term
            for label, reading in zip((first, "It could also mean"), readings, strict=False):
                line += f" {label}: {reading.rstrip('.')}."
            lines.setdefault(term.lower(), line)
    return tuple(lines.values())
