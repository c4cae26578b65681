"""`eval`: reading the questions, and running them under each set-up to be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Struct

from ssev_dbt.context.words import split
from ssev_dbt.core.errors import SsevError, UsageError
from ssev_dbt.core.evidence import intermediate_question
from ssev_dbt.evaluate.questions import read_questions
from ssev_dbt.evaluate.runs import Run, Scored, Summary, forget_results, run_cases
from ssev_dbt.evaluate.scoring import Case
from ssev_dbt.generate.generators import generators_for
from ssev_dbt.generate.weights import Weights
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.compiled import runnable_sql
from ssev_dbt.project.evidence import SavedAnswer, saved_answers
from ssev_dbt.project.project import Project


class Evaluation(Struct, frozen=True):
    label: str  # this and the next two are of the first set-up
    questions: tuple[Scored, ...]
    summary: Summary
    compared: tuple[Run, ...]  # the others

    @property
    def runs(self) -> tuple[Run, ...]:
        return Run(self.label, self.questions, self.summary), *self.compared


def evaluate(
    workspace: Workspace,
    file: Path | None,
    efforts: Sequence[str],
    each_model: bool,
    workers: int,
    flags: Mapping[str, Any],
) -> Evaluation:
    if workspace.offline:
        raise UsageError("eval compares results, so it needs the warehouse.", "Drop --offline.")
    saved = saved_answers(workspace.project)
    known = read_questions(file) if file else _approved_questions(workspace.project, saved)
    cases = [Case(question, sql, _models_for(question, saved)) for question, sql in known]
    base = workspace.settings(flags)
    pools = [[model] for model in base.models] if each_model else [list(base.models)]
    variants = {
        f"{effort} {pool[0].name}" if each_model else effort: workspace.settings(
            {**flags, "effort": effort, "models": pool}
        )
        for effort in efforts or [base.effort]
        for pool in pools
    }
    # One job, and so one byte budget, for them all.
    with workspace.job(flags) as shared:
        jobs = {
            label: replace(
                shared,
                settings=settings,
                weights=Weights("naive", len(generators_for(settings)), len(cases)),
            )
            for label, settings in variants.items()
        }
        runs = [run_cases(job, cases, label, workers) for label, job in jobs.items()]
        for job in jobs.values():
            forget_results(job, cases)
    return Evaluation(runs[0].label, runs[0].questions, runs[0].summary, tuple(runs[1:]))


def _models_for(question: str, saved: Sequence[SavedAnswer]) -> tuple[str, ...]:
    """The dbt models that would give the answer away: the question's own, and their steps."""
    asked = {answer.name: answer.evidence.question for answer in saved if answer.kind == "model"}
    own = [name for name in asked if split(asked[name]) == split(question)]
    return *own, *(name for name in asked if asked[name] in map(intermediate_question, own))


def _approved_questions(project: Project, saved: Sequence[SavedAnswer]) -> list[tuple[str, str]]:
    approved = [answer for answer in saved if answer.evidence.approved and not answer.stale]
    texts = runnable_sql(project, [answer.sql_path for answer in approved])
    cases = []
    for answer in approved:
        if isinstance(text := texts[answer.sql_path], SsevError):
            raise UsageError(f"{answer.name} does not compile: {text.message}", text.hint)
        cases.append((answer.evidence.question, text))
    if not cases:
        hint = "Mark some with `dbt-ssev approve NAME`, or name a file of questions."
        raise UsageError("No answer is approved yet.", hint)
    return cases
