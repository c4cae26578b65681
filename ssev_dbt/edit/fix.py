"""`fix`: repairs a file that fails or holds an error, and changes nothing else in it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from ssev_dbt.core.answer import Attempt, Confidence, Reading, Usage
from ssev_dbt.core.errors import QueryError
from ssev_dbt.edit.repair import FileRepair, FileRepairer
from ssev_dbt.edit.write import ChangedFiles
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.sql_file import SqlFile, catalog_with_text
from ssev_dbt.sql.edits import text_diff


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
        repair = FileRepair(
            error=str(error), reason="dbt can't render it. Correct its Jinja by hand."
        )
    if repair.status == "unrun":
        repair.reason = repair.reason or "The SQL may be right as it is, so no repair was tried."
    elif repair.status == "doubtful":
        repair.reason = (
            "It runs, but the checks did not clear it. It may be as meant, so it is left."
        )
    if (parse_error := repairer.parse_error) and repair.status in ("fine", "doubtful", "fixed"):
        if catalog_with_text(file, repair.text or file.text) is None:
            reason = "dbt can't parse its Jinja. Correct that by hand."
            repair = FileRepair(error=parse_error.message, reason=reason, usage=repair.usage)
        elif repair.status != "fixed":
            repair.warnings.append(f"Another file is broken. {parse_error.message}")
    written: tuple[str, ...] = ()
    if write and repair.text:
        written = _write(workspace, repairer, file, repair, confined, flags)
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
    confined: bool,
    flags: Mapping[str, Any],
) -> tuple[str, ...]:
    assert repair.text and repair.working
    files = ChangedFiles(file.project, [(file, repair.text)]) if file.project else None
    if not (files and (saved := files.generated.get(file.path))):
        file.write(repair.text)
        return (file.name,)
    with workspace.job(flags, bare=repairer.stand_in) as job:
        # The votes on the question were for the old SQL.
        known = {"confidence": "unverified", "votes": (), "picked": False}
        files.renew_evidence(
            saved, job.executor, repair.working, warnings=(*repair.warnings,), **known
        )
        files.write(confined, job.log.warn)
    return file.name, files.project.layout.relative(saved.yaml_path)
