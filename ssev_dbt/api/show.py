"""`show`: runs a saved answer on today's data, with no language model."""

import dataclasses
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.api.export import deliver
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.core.answer import Answer, Confidence, Saved, SavedAnswers
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import SsevError, UsageError
from ssev_dbt.generate.answer import build_answer
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.follow_up import remember_answer
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.reasons import CONFIRMED_ERROR
from ssev_dbt.generate.select_answer import Selection
from ssev_dbt.generate.vote import Outcome, Tally
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.llm.reply import Reply
from ssev_dbt.project.compiled import runnable_sql
from ssev_dbt.project.evidence import Damaged, SavedAnswer, find_answer, saved_answers
from ssev_dbt.project.project import Project
from ssev_dbt.review.drift import Drift
from ssev_dbt.review.probe_log import ProbeLog
from ssev_dbt.review.recheck import not_compiled

_RECORDED: tuple[Confidence, ...] = ("high", "medium", "low", "split")


def list_answers(workspace: Workspace) -> SavedAnswers:
    project = workspace.project
    damaged: Damaged = {}
    answers = tuple(_record(project, saved) for saved in saved_answers(project, damaged))
    return SavedAnswers(answers, tuple(map(str, damaged.values())))


def show(workspace: Workspace, name: str, masked: bool, output: Path | None = None) -> Answer:
    project = workspace.project
    saved = _find(project, name)
    record, question = _record(project, saved), saved.evidence.question
    failed = Answer(question, "failed", dbt_sql=saved.sql, name=saved.name, saved=record)
    text = runnable_sql(project, [saved.sql_path])[saved.sql_path]
    if isinstance(text, SsevError):
        cause = not_compiled(text, saved.sql, Catalog("", ()))
        return replace(failed, reason=f"It does not compile: {cause.message}", hints=(cause.hint,))

    with workspace.job(bare=project.catalog(workspace.progress, workspace.offline)) as job:
        workspace.progress.stage(f"Running {saved.name}")
        candidate = job.executor.run(text, saved.name)
        if not candidate.works:
            workspace.forget_columns()
            reason = f"It no longer runs: {candidate.error}"
            hint = f"Run `dbt-ssev fix {record.path}`."
            return replace(failed, reason=reason, hints=(hint,), usage=job.log.usage())
        workspace.progress.stage("Checking")
        if rules := job.executor.checker.rules:
            rules.start_answering()
        translation = Reply(in_english=saved.evidence.question_in_english)
        candidate = dataclasses.replace(candidate, reply=translation)
        candidate = job.executor.check_distrusting_keys(job.executor.check(candidate, question))
        selection, reason = _judged(job, saved, candidate)
        answer = build_answer(job, selection, masked, name=saved.name)
        remember_answer(project.cache, answer)
        answer = replace(
            answer,
            dbt_sql=saved.sql.strip(),
            reason=reason,
            hints=_hints(saved, record, answer),
            candidates=(),
            saved=record,
        )
        if answer.status != "answered" or not candidate.query:
            return answer
        return deliver(workspace, job, answer, candidate.query, output, masked)


def _find(project: Project, name: str) -> SavedAnswer:
    """Damage to another answer's file is no reason to withhold this one."""
    try:
        return find_answer(project, name)
    except UsageError:
        if len(found := [a for a in saved_answers(project, {}) if a.name == name]) != 1:
            raise
        return found[0]


def _judged(job: Job, saved: SavedAnswer, candidate: Candidate) -> tuple[Selection, str]:
    """The recorded confidence, lowered by what is found today, and why it is not `high`."""
    evidence = saved.evidence
    drift = _drift(job, saved, candidate)
    known = () if saved.stale else evidence.findings
    new = [found for found in candidate.findings if found.key not in known]
    recorded = [each for each in _RECORDED if each == evidence.confidence]
    confidence: Confidence = recorded[0] if recorded else "unverified"
    reason = "" if confidence == "high" else "It had this confidence when it was saved."
    is_accepted = True
    if any(found.level == "error" for found in new):
        confidence, reason, is_accepted = "low", CONFIRMED_ERROR, False
    elif candidate.confirmed_errors:
        confidence, reason = "low", CONFIRMED_ERROR
    elif saved.stale:
        confidence, reason = "unverified", "It was edited by hand after the vote."
    elif candidate.result is None:
        confidence, reason = "unverified", "With no warehouse, it was not run."
    elif confidence == "high" and (drift or candidate.doubts):
        confidence, reason = "medium", "It was high when saved, and a warning leaves it in doubt."

    # After a hand edit, the explanation may describe other SQL. Approving one drops the votes.
    was_edited = saved.stale or bool(evidence.approved and not evidence.votes)
    reply = Reply(
        explanation=evidence.explanation,
        assumptions=evidence.assumptions,
        in_english=evidence.question_in_english,
    )
    candidate = dataclasses.replace(candidate, reply=None if was_edited else reply)
    executor = job.executor
    context = PromptContext(evidence.question, executor.catalog, executor.privacy, ())
    tally = Tally((0,), {0: 1.0}, confidence)
    outcome = Outcome(context, (candidate,), [[candidate]], (), tally, [[]])
    # A split or low answer is only ever saved by a person's choice.
    picked = is_accepted and (evidence.picked or confidence in ("split", "low"))
    return Selection(outcome, candidate, evidence.votes, confidence, picked, drift), reason


def _drift(job: Job, saved: SavedAnswer, candidate: Candidate) -> tuple[str, ...]:
    """How its columns, rows and grain differ from those recorded."""
    assert candidate.query
    log, result = ProbeLog(job.executor, job.cache, 1), candidate.result
    drift = Drift(job.executor, log, saved.name, candidate.query, saved.evidence, saved.stale)
    causes = [*drift.columns(candidate.columns, result)]
    causes += [*drift.rows(result), *drift.grain(result)] if result else []
    return tuple(cause.message for cause in causes)


def _hints(saved: SavedAnswer, record: Saved, answer: Answer) -> tuple[str, ...]:
    if answer.confidence == "low":
        return (f"Run `dbt-ssev fix {record.path}`.",)
    return (f"If it is right, run `dbt-ssev approve {saved.name}`.",) if saved.stale else ()


def _record(project: Project, saved: SavedAnswer) -> Saved:
    evidence = saved.evidence
    return Saved(
        saved.name,
        saved.kind,
        project.layout.relative(saved.sql_path),
        evidence.question,
        evidence.confidence,
        evidence.votes,
        approved="" if saved.stale else evidence.approved,
        edited=saved.stale,
    )
