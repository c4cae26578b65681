"""`check`: whether saved files still compile, run and hold. It calls no language model."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import DbtParseFailed, SetupError, UsageError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.layout import YAML
from ssev_dbt.project.manifest import offline_catalog
from ssev_dbt.project.partial import PartialProject
from ssev_dbt.review.base import repository_root
from ssev_dbt.review.changes import state_manifest, touched
from ssev_dbt.review.file_sql import FileSql
from ssev_dbt.review.files import CheckedFile, files_to_check
from ssev_dbt.review.probe_log import ProbeLog
from ssev_dbt.review.recheck import hand_edit, not_compiled, recheck
from ssev_dbt.review.report import DataDiff
from ssev_dbt.review.results import FAILING, STATUSES, Cause, CheckReport, FileCheck, file_check
from ssev_dbt.review.review import compare_with_state
from ssev_dbt.warehouse.session import Session

__all__ = ["CheckReport", "check"]

_WORKERS = 4
_DISABLED = Cause("disabled", "It is disabled in dbt.", "Enable it to have it checked.", "skipped")


def check(
    workspace: Workspace, names: Sequence[str], everything: bool, hook: bool = False
) -> CheckReport:
    project = workspace.project
    settings = workspace.settings()  # so that a bad flag is named even with nothing to check
    state = state_manifest(project)
    chosen = files_to_check(project, names, everything, hook)
    if not chosen:
        wider = "" if everything or hook else " Add --all to take in every analysis."
        return _report(workspace, [], [f"Nothing to check: there is no generated file.{wider}"])

    if not workspace.offline:
        workspace.warehouse(project.connection(), settings).warm()  # while dbt parses
    notes = []
    with PartialProject(project) as partial:
        catalog = _catalog(workspace, partial)
        if state:
            kept = touched(chosen, project.name, state, partial.manifest_path)
            if untouched := len(chosen) - len(kept):
                notes.append(f"Left out {counted(untouched, 'file')} that no change touches.")
            chosen = kept
        files = _checked(workspace, partial, catalog, chosen)
        # Files that we weren't asked about, and that stop dbt for all the others.
        others = sorted(partial.broken.keys() - {file.path for file in chosen})
        for path in others:
            label, cause = (
                project.layout.relative(path),
                not_compiled(partial.broken[path], "", catalog),
            )
            if names:
                notes.append(f"{label} stops dbt, and was set aside. {cause.message}")
            else:
                files.append(file_check(path.stem, label, [cause]))
    if workspace.offline:
        notes.append("Offline: nothing was run, so grain, values and fan-out were not checked.")
        if blind := sum(not table.columns for table in catalog.tables if table.relation):
            notes.append(
                f"Column names were not checked for {counted(blind, 'table')} that catalog.json "
                "lacks. Run `dbt docs generate` to add them."
            )
    return _report(workspace, files, notes)


def _catalog(workspace: Workspace, partial: PartialProject) -> Catalog:
    project = workspace.project
    try:
        catalog = project.catalog(workspace.progress, workspace.offline)
    except DbtParseFailed as error:
        workspace.progress.stage("Parsing the project without its broken files")
        catalog = partial.catalog_without_broken_files(error)
    return offline_catalog(catalog, project.name, project.root) if workspace.offline else catalog


def _checked(
    workspace: Workspace, partial: PartialProject, catalog: Catalog, chosen: list[CheckedFile]
) -> list[FileCheck]:
    if not chosen:
        return []
    workspace.progress.stage("Compiling")
    file_sql = FileSql(partial, catalog, workspace.offline)
    texts = file_sql.of(chosen)
    # YAML that was set aside may have marked personal data, so then all data counts as such.
    unmarked = any(path.suffix in YAML for path in partial.broken)
    flags = {"sample_hours": 0, "samples": False if unmarked else None}
    workspace.forget_columns()
    with workspace.job(flags, bare=catalog) as job:
        progress, log = count(1), ProbeLog(job.executor, job.cache, len(chosen))
        causes: dict[Path, list[Cause]] = {}
        postponed: dict[Path, Callable[[], list[Cause]]] = {}

        def check_file(file: CheckedFile) -> None:
            text, path = texts[file.path], file.path
            if isinstance(text, Cause):
                causes[path] = [text]
            else:
                causes[path], warnings = recheck(job.executor, log, file, text)
                if log.bytes_are_billed:  # a warning must not use up another file's bytes
                    postponed[path] = warnings
                else:
                    causes[path] += warnings()
            job.log.progress.stage("Checking", next(progress), len(chosen))

        parallel_map(check_file, chosen, _WORKERS)
        parallel_map(lambda path: causes[path].extend(postponed[path]()), list(postponed), _WORKERS)
        working = [it for it in chosen if not any(c.level in FAILING for c in causes[it.path])]
        diffs = _approved_diffs(workspace, job.executor.session, working, causes)
    log.save()
    files = []
    for file in chosen:
        found = causes[file.path]
        if any(cause.level in FAILING for cause in found) and file_sql.is_disabled(file):
            found = [_DISABLED]
        checked = file_check(file.name, file.label, [*found, *hand_edit(file)])
        files.append(replace(checked, diff=diffs.get(file.label)))
    return files


def _approved_diffs(
    workspace: Workspace,
    session: Session | None,
    files: list[CheckedFile],
    causes: dict[Path, list[Cause]],
) -> dict[str, DataDiff]:
    """What the change since --state does to each approved answer. Gaps go into `causes`."""
    approved = {it.label: it.path for it in files if it.saved and it.saved.evidence.approved}
    if not (approved and session and workspace.project.state):
        return {}
    hint = "Run `dbt-ssev review` with the same --state."
    try:
        models = compare_with_state(workspace, list(approved.values()), session)
    except (SetupError, UsageError) as error:
        for path in approved.values():
            message = f"Its data was not compared. {error.message}"
            causes[path].append(Cause("diff", message, error.hint, "warning"))
        return {}
    own = [model for model in models if model.path in approved]
    for model in own:
        causes[approved[model.path]] += [
            Cause("diff", gap, hint, "warning") for gap in model.not_checked
        ]
    # The reports of `check` hold no rows.
    return {model.path: replace(model.diff, examples=()) for model in own if model.diff}


def _report(workspace: Workspace, files: list[FileCheck], notes: list[str]) -> CheckReport:
    statuses = [file.status for file in files]
    root = workspace.project.root
    return CheckReport(
        ok=not any(status in FAILING for status in statuses),
        files=tuple(sorted(files, key=lambda file: file.path)),
        counts={status: statuses.count(status) for status in STATUSES},
        notes=tuple(notes),
        offline=workspace.offline,
        project_path=root.relative_to(repository_root(root)).as_posix(),
    )
