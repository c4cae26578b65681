"""`fix`: repairing a file that fails or holds an error, and changing nothing else in it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from ssev_dbt.core.answer import Attempt, Confidence, Reading, Usage
from ssev_dbt.core.errors import QueryError
from ssev_dbt.generate.repair_file import FileRepair, FileRepairer
from ssev_dbt.generate.revision import text_diff
from ssev_dbt.generate.workspace import Workspace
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
        done = repairer.repair(file.text, file.is_jinja(""), masked)
    except QueryError as error:
        done = FileRepair(error=str(error), reason="Only SQL is repaired, and never Jinja.")
    if done.status == "unrun":
        done.reason = done.reason or "The SQL may be right as it is, so no repair was tried."
    elif done.status == "doubtful":
        done.reason = "It runs, but the checks did not clear it. It may be as meant, so it is left."
    if (broken := repairer.parse_error) and done.status in ("fine", "doubtful", "fixed"):
        if catalog_with_text(file, done.text or file.text) is None:
            reason = "dbt can't parse its Jinja. Only SQL is repaired."
            done = FileRepair(error=broken.message, reason=reason, usage=done.usage)
        elif done.status != "fixed":
            done.warnings.append(f"Another file is broken. {broken.message}")
    if write and done.text:
        file.write(done.text)
    working, vote = done.working, done.vote
    return Fix(
        file.name,
        "failed" if done.status == "unrun" else done.status,
        done.error,
        done.reason,
        done.text,
        text_diff(file.text, done.text, file.name) if done.text else "",
        working.query.sql if working and working.query else None,
        vote.confidence if vote else None,
        working.columns if working else (),
        working.result.row_count if working and working.result else None,
        tuple(done.warnings),
        vote.readings if vote else (),
        vote.candidates if vote else (),
        (file.name,) if write and done.text else (),
        done.usage,
    )
