"""`fix`: repairs a file that fails or holds an error, and changes nothing else in it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from ssev_dbt.core.answer import Attempt, Confidence, Reading, Usage
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.journal import write_together
from ssev_dbt.generate.repair_file import FileRepair, FileRepairer
from ssev_dbt.generate.revision import text_diff, with_new_evidence
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.evidence import saved_answers
from ssev_dbt.project.sql_file import SqlFile, catalog_with_text


class Fix(Struct, frozen=True):
    file: str
    status: Literal["fine", "doubtful", "fixed", "split", "failed"]
    error: str = ""  # how the file failed
    reason: str = ""  # why it is not fixed
    text: str | None = None  # the file's new text
    diff: str = ""
    sql: str | None = None  # the query that ran
    confidence: Confidence | None = None  # None where no model was asked
    columns: tuple[str, ...] = ()
    row_count: int | None = None  # None where nothing was executed
    warnings: tuple[str, ...] = ()
    readings: tuple[Reading, ...] = ()
    candidates: tuple[Attempt, ...] = ()
    files: tuple[str, ...] = ()  # written
    usage: Usage = field(default_factory=Usage)

    @property
    def exit_code(self) -> int:
        return {"split": 3, "failed": 1, "doubtful": 1}.get(self.status, 0)


def fix(
    workspace: Workspace,
    path: Path,
    write: bool,
    confined: bool,
    masked: bool,
    flags: Mapping[str, Any],
) -> Fix:
    file = SqlFile.read(path, workspace.project if workspace.has_project else None, confined)
    repairer = FileRepairer(workspace, file, flags)
    try:
        repair = repairer.repair(file.text, file.is_jinja(""), masked)
    except QueryError as error:
        repair = FileRepair(error=str(error), reason="Only SQL is repaired, and never Jinja.")
    if repair.status == "unrun":
        repair.reason = repair.reason or "The SQL may be right as it is, so no repair was tried."
    elif repair.status == "doubtful":
        repair.reason = (
            "It runs, but the checks did not clear it. It may be as meant, so it is left."
        )
    if (parse_error := repairer.parse_error) and repair.status in ("fine", "doubtful", "fixed"):
        if catalog_with_text(file, repair.text or file.text) is None:
            reason = "dbt can't parse its Jinja. Only SQL is repaired."
            repair = FileRepair(error=parse_error.message, reason=reason, usage=repair.usage)
        elif repair.status != "fixed":
            repair.warnings.append(f"Another file is broken. {parse_error.message}")
    written = _write(workspace, repairer, file, repair, flags) if write else ()
    working, vote = repair.working, repair.vote
    return Fix(
        file.name,
        "failed" if repair.status == "unrun" else repair.status,
        repair.error,
        repair.reason,
        repair.text,
        text_diff(file.text, repair.text, file.name) if repair.text else "",
        working.query.sql if working and working.query else None,
        vote.confidence if vote else None,
        working.columns if working else (),
        working.result.row_count if working and working.result else None,
        tuple(repair.warnings),
        vote.readings if vote else (),
        vote.candidates if vote else (),
        written,
        repair.usage,
    )


def _write(
    workspace: Workspace,
    repairer: FileRepairer,
    file: SqlFile,
    repair: FileRepair,
    flags: Mapping[str, Any],
) -> tuple[str, ...]:
    """A generated file gets new evidence with it, unless a person has edited it."""
    if not repair.text:
        return ()
    project = file.project
    answers = saved_answers(project, {}) if project else []
    saved = next((it for it in answers if it.sql_path == file.path and not it.stale), None)
    if not (project and saved and repair.working):
        file.write(repair.text)
        return (file.name,)
    with workspace.job(flags, bare=repairer.stand_in) as job, project.writing(job.log.warn):
        # The votes on the question were for the old SQL.
        yaml = with_new_evidence(
            job.executor,
            saved,
            repair.text,
            repair.working,
            confidence="unverified",
            warnings=tuple(repair.warnings),
            votes=(),
            picked=False,
        )
        write_together(project.root, {file.path: file.to_store(repair.text), saved.yaml_path: yaml})
    return file.name, project.layout.relative(saved.yaml_path)
