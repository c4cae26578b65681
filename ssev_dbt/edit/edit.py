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
from ssev_dbt.edit.choose import Choice, Choices, picked, stored_vote, vote
from ssev_dbt.edit.docs import ColumnDocs
from ssev_dbt.edit.files import ModelFile, find_model, upstream_files
from ssev_dbt.edit.layout import asks_to_restyle
from ssev_dbt.edit.model_runner import AS_IT_IS, ModelRunner
from ssev_dbt.edit.report import Edit, FileChange
from ssev_dbt.edit.write import ChangedFiles
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.artifacts import read_manifest
from ssev_dbt.review.report import ModelReview
from ssev_dbt.review.review import review_edits
from ssev_dbt.review.version import Version, parents_first
from ssev_dbt.sql.edits import text_diff

SPLIT = "The generators made changes that give different data."
_BREAKS = "If you write the change anyway, run `dbt build` and then `dbt-ssev fix`."
PASS_NOW = "Its tests pass with its SQL as it is now. Build it again."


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
        runner = ModelRunner(project, job, models, request.tests, asks_to_restyle(words))
        if request.tests and not runner.failing_tests(AS_IT_IS):
            return Edit(model.name, words, "fine", reason=PASS_NOW, usage=job.log.usage())

        counted = stored or vote(job, manifest, models, tables, runner, words)
        report = Edit(
            model.name,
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
            plan = _Plan(workspace, job, runner, models, counted, choice)
            report = plan.carry_out(report, request)
        warnings = dict.fromkeys((*report.warnings, *counted.warnings, *job.log.warnings))
        return replace(report, warnings=tuple(warnings), usage=job.log.usage())


@dataclass(frozen=True)
class _Plan:
    workspace: Workspace
    job: Job
    runner: ModelRunner
    models: Sequence[ModelFile]  # the one to edit comes first
    counted: Choices
    choice: Choice

    def carry_out(self, report: Edit, request: EditRequest) -> Edit:
        project, texts, own = self.workspace.project, self.choice.change.texts, self.models[0].file
        winner = self.runner.run(self.choice.change)
        if not winner.works:
            return replace(report, status="failed", reason=f"It no longer runs: {winner.error}")
        version = self.runner.version(frozenset(texts.items()))
        by_id = {model.id: model for model in self.models if model.file.name in texts}
        edited = [by_id[id_] for id_ in parents_first(version.compiled, by_id)]
        files = ChangedFiles(project, [(it.file, texts[it.file.name]) for it in edited])
        assert self.job.executor.session
        docs = ColumnDocs(
            files, version, self.job.executor.session, self.choice.change, self.job.log.warn
        )
        for model in edited:
            docs.update(model, self.runner.old_columns(model.id))
        sql = {file.path: text for file, text in files.sql}
        reviewed = self._review(sql | files.yaml, request.flags)

        failing = self.runner.failing_tests(frozenset(texts.items()))
        findings = [(model, finding) for model in reviewed for finding in model.findings]
        gaps = [f"{model.name}: {gap}" for model in reviewed for gap in model.not_checked]
        warnings = (*(f"{model.name}: {finding.message}" for model, finding in findings), *gaps)
        warnings += tuple(finding.message for finding in failing)
        faulty = [model.name for model, finding in findings if finding.level == "error"]
        faulty = list(dict.fromkeys(faulty + [self.models[0].name] * bool(failing)))
        has_error = bool(faulty)
        confidence = self._confidence(has_error, bool(warnings))
        for model in edited:
            known = {"confidence": confidence, "warnings": warnings, "picked": report.picked}
            self._renew_evidence(files, model, version, **known)

        is_accepted = report.picked or not has_error
        changes = _changes(files)
        if request.write and is_accepted:
            files.write(request.confined, self.job.log.warn)
        for model in edited:
            if model.node.config.materialized == "incremental":
                self.job.log.warn(
                    f"{model.name} is incremental. The data diff is of a full refresh, so "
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
            reason=f"It brings an error to {', '.join(faulty)}." if has_error else report.reason,
            files=tuple(it.path for it in changes) if request.write and is_accepted else (),
        )

    def _confidence(self, has_error: bool, is_doubted: bool) -> Confidence:
        voted = self.counted.confidence or "unverified"
        if has_error:
            return "low"
        if voted == "low" or (self.choice.reading.number > 1 and voted != "split"):
            return "unverified"
        return "medium" if voted == "high" and is_doubted else voted

    def _review(self, files: dict[Path, str], flags: Mapping[str, Any]) -> list[ModelReview]:
        """The real files, through dbt and downstream. Findings that a model had are left out."""
        texts = {path: text.removeprefix("\ufeff") for path, text in files.items()}
        ids = {model.file.name: model.id for model in self.models}
        reviewed = []
        for it in review_edits(self.workspace, texts, flags).models:
            found = [replace(f, hint=_BREAKS) if f.kind == "run" else f for f in it.findings]
            if it.path in ids:
                found = self.runner.new_findings(ids[it.path], found)
            reviewed.append(replace(it, findings=tuple(found)))
        return reviewed

    def _renew_evidence(
        self, files: ChangedFiles, model: ModelFile, version: Version, **known: Any
    ) -> None:
        if saved := files.generated.get(model.file.path):
            executor = self.runner.executor(version, model.id)
            files.renew_evidence(
                saved,
                executor,
                executor.check(executor.run(str(version.sql[model.id]))),
                question=f"{saved.evidence.question}\n{self.counted.request}",
                explanation=self.choice.reading.explanation,
                assumptions=(*saved.evidence.assumptions, *self.choice.assumptions),
                votes=self.counted.votes_for(self.choice),
                **known,
            )


def _changes(files: ChangedFiles) -> tuple[FileChange, ...]:
    relative = files.project.layout.relative
    texts = [(file.name, file.text, text) for file, text in files.sql]
    texts += [(relative(path), files.stored_yaml[path], new) for path, new in files.yaml.items()]
    return tuple(
        FileChange(path, new, text_diff(old, new, path)) for path, old, new in texts if old != new
    )
