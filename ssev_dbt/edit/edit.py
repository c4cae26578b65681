"""`edit`: from a change in words to new files, their data diff and, if asked, the write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ssev_dbt.context.build import clean_question
from ssev_dbt.context.selection import without_downstream
from ssev_dbt.core.answer import Confidence
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_bytes
from ssev_dbt.core.journal import write_together
from ssev_dbt.edit.choose import Choice, Choices, picked, stored_vote, vote
from ssev_dbt.edit.docs import YamlFiles
from ssev_dbt.edit.files import ModelFile, find_model, upstream_files
from ssev_dbt.edit.report import Edit, FileChange
from ssev_dbt.edit.runner import AS_IT_IS, ChangeRunner, EditCandidate
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.revision import text_diff, with_new_evidence
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.artifacts import read_manifest
from ssev_dbt.project.evidence import saved_answers
from ssev_dbt.project.project import Project
from ssev_dbt.review.report import ModelReview
from ssev_dbt.review.review import review_edits
from ssev_dbt.review.version import parents_first

SPLIT = "The generators made changes that give different data."
PASS_NOW = "Its tests pass with its SQL as it is now. Build it again."
NEW_ERROR = "The model would have an error."


@dataclass(frozen=True)
class EditRequest:
    name: str
    change: str | None  # None takes the one that is waiting for a pick
    write: bool
    pick: int | None
    confined: bool
    flags: Mapping[str, Any]
    tests: tuple[str, ...] = ()  # the ids of dbt tests that the change must make pass


def edit(workspace: Workspace, request: EditRequest) -> Edit:
    project, words = workspace.project, request.change
    if workspace.offline:
        raise UsageError("An edit needs the warehouse.", "Leave out --offline.")
    if words is not None or request.pick is None:
        if not str(words or "").strip():
            raise UsageError("The change is empty.", 'Say what to change, such as "add country".')
        words = clean_question(words or "")
    with workspace.job(request.flags, question=words or "") as job:
        manifest = read_manifest(project.target_path / "manifest.json")
        model = find_model(project, manifest, request.name, request.confined)
        stored = None if request.pick is None else stored_vote(job.cache, model, words)
        words = stored.request if stored else words or ""
        if own := job.catalog.by_id.get(model.id):
            job = job.limited_to(without_downstream(job.catalog, own))
        upstream, tables = upstream_files(project, manifest, job.catalog, model, words)
        models = [model, *upstream]
        runner = ChangeRunner(project, job, models, request.tests)
        if request.tests and not runner.failing_tests(AS_IT_IS):
            return Edit(model.node.name, words, "fine", reason=PASS_NOW, usage=job.log.usage())

        counted = stored or vote(job, manifest, models, tables, runner, words)
        report = Edit(
            model.node.name,
            words,
            "unanswerable" if counted.declined else "failed",
            reason=counted.reason,
            readings=tuple(choice.reading for choice in counted.choices),
            candidates=counted.candidates,
            picked=stored is not None,
        )
        if counted.confidence == "split" and not stored:
            report = replace(report, status="split", confidence="split", reason=SPLIT)
        elif counted.choices:
            choice = picked(counted, 1 if request.pick is None else request.pick, models)
            yaml = YamlFiles(project, {n.unique_id: n for n in manifest.relations}, job.log.warn)
            plan = _Plan(workspace, job, runner, models, yaml, counted, choice)
            report = plan.carry_out(report, request)
        warnings = dict.fromkeys((*report.warnings, *counted.warnings, *job.log.warnings))
        return replace(report, warnings=tuple(warnings), usage=job.log.usage())


@dataclass(frozen=True)
class _Plan:
    workspace: Workspace
    job: Job
    runner: ChangeRunner
    models: Sequence[ModelFile]  # the one to edit comes first
    yaml: YamlFiles
    counted: Choices
    choice: Choice

    def carry_out(self, report: Edit, request: EditRequest) -> Edit:
        project, texts, own = self.workspace.project, self.choice.change.texts, self.models[0].file
        winner = self.runner.run(self.choice.change)
        if not winner.version:
            return replace(report, status="failed", reason=f"It no longer runs: {winner.error}")
        by_id = {model.id: model for model in self.models if model.file.name in texts}
        edited = [by_id[id_] for id_ in parents_first(winner.version.compiled, by_id)]
        self._update_columns(edited, winner)
        sql = {model.file.path: texts[model.file.name] for model in edited}
        reviewed = self._review(sql | self.yaml.edited, request.flags)

        failing = self.runner.failing_tests(frozenset(texts.items()))
        findings = [(model, finding) for model in reviewed for finding in model.findings]
        gaps = [f"{model.name}: {gap}" for model in reviewed for gap in model.not_checked]
        warnings = (*(f"{model.name}: {finding.message}" for model, finding in findings), *gaps)
        warnings += tuple(finding.message for finding in failing)
        has_error = bool(failing) or any(finding.level == "error" for _, finding in findings)
        confidence = self._confidence(has_error, bool(warnings))
        self._update_evidence(edited, winner, confidence, warnings, report.picked)

        is_accepted = report.picked or not has_error
        changes = self._changes(edited)
        if request.write and is_accepted:
            _write(project, self.job, edited, texts, self.yaml, request.confined)
        for model in edited:
            if model.node.config.materialized == "incremental":
                self.job.log.warn(
                    f"{model.node.name} is incremental. The data diff is of a full refresh, so "
                    "build it with --full-refresh."
                )
        result = next((model for model in reviewed if model.path == own.name), None)
        return replace(
            report,
            status="edited" if is_accepted else "low",
            confidence=confidence,
            dbt_sql=texts.get(own.name, own.text),
            sql_diff=self.choice.reading.sql_diff,
            changes=changes,
            diff=result.diff if result else None,
            downstream=tuple(dict.fromkeys(it for model in reviewed for it in model.downstream)),
            models=tuple(reviewed),
            explanation=self.choice.reading.explanation,
            assumptions=self.choice.assumptions,
            warnings=warnings,
            reason=NEW_ERROR if has_error else report.reason,
            files=tuple(it.path for it in changes) if request.write and is_accepted else (),
        )

    def _confidence(self, has_error: bool, is_doubted: bool) -> Confidence:
        voted = self.counted.confidence or "unverified"
        if has_error:
            return "low"
        if voted == "low" or (self.choice.reading.number > 1 and voted != "split"):
            return "unverified"
        return "medium" if voted == "high" and is_doubted else voted

    def _update_columns(self, edited: Sequence[ModelFile], winner: EditCandidate) -> None:
        session = self.job.executor.session
        assert session and winner.version
        for model in edited:
            new = session.describe(winner.version.query(model.id))
            old = self.runner.old_columns(model.id)
            known = [column.name for column in new] if old is None else old
            self.yaml.update_columns(model, known, new, winner.change)

    def _review(self, files: dict[Path, str], flags: Mapping[str, Any]) -> list[ModelReview]:
        """The real files, through dbt and downstream. Findings that a model had are left out."""
        texts = {path: text.removeprefix("\ufeff") for path, text in files.items()}
        ids = {model.file.name: model.id for model in self.models}
        return [
            replace(it, findings=tuple(self.runner.new_findings(ids[it.path], it.findings)))
            if it.path in ids
            else it
            for it in review_edits(self.workspace, texts, flags).models
        ]

    def _update_evidence(
        self,
        edited: Sequence[ModelFile],
        winner: EditCandidate,
        confidence: Confidence,
        warnings: tuple[str, ...],
        is_picked: bool,
    ) -> None:
        assert winner.version
        saved = {answer.sql_path: answer for answer in saved_answers(self.workspace.project, {})}
        for model in edited:
            if (answer := saved.get(model.file.path)) and not answer.stale:
                executor = self.runner.executor(winner.version, model.id)
                self.yaml.edited[answer.yaml_path] = with_new_evidence(
                    executor,
                    answer,
                    winner.change.texts[model.file.name],
                    executor.check(executor.run(str(winner.version.sql[model.id]))),
                    self.yaml.text(answer.yaml_path),
                    question=f"{answer.evidence.question}\n{self.counted.request}",
                    explanation=self.choice.reading.explanation,
                    assumptions=(*answer.evidence.assumptions, *self.choice.assumptions),
                    confidence=confidence,
                    warnings=warnings,
                    votes=self.counted.votes_for(self.choice),
                    picked=is_picked,
                )

    def _changes(self, edited: Sequence[ModelFile]) -> tuple[FileChange, ...]:
        texts, relative = self.choice.change.texts, self.workspace.project.layout.relative
        files = [(it.file.name, it.file.text, texts[it.file.name]) for it in edited]
        files += [(relative(p), self.yaml.stored[p], new) for p, new in self.yaml.edited.items()]
        return tuple(
            FileChange(path, new, text_diff(old, new, path))
            for path, old, new in files
            if old != new
        )


def _write(
    project: Project,
    job: Job,
    edited: Sequence[ModelFile],
    texts: Mapping[str, str],
    yaml: YamlFiles,
    confined: bool,
) -> None:
    with project.writing(job.log.warn):
        files = {model.file.path: model.file.to_store(texts[model.file.name]) for model in edited}
        for path in yaml.edited:
            if read_bytes(path) != yaml.stored[path].encode():
                message = f"{path.name} changed meanwhile, so nothing was written."
                raise UsageError(message, "Run this again.")
        files |= yaml.edited
        for path in files if confined else ():
            if not path.resolve().is_relative_to(project.root):
                raise UsageError(f"{path} lies outside the project.", "Use the command line.")
        write_together(project.root, files)
