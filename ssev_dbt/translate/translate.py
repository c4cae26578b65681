"""`translate`: ports a file to another dialect, and runs the port if there is a warehouse."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from ssev_dbt.core.answer import Confidence, Reading, Usage
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import ModelError, QueryError, SetupError, UsageError, WarehouseError
from ssev_dbt.edit.repair import FileRepairer
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.project import Project
from ssev_dbt.project.sql_file import SqlFile
from ssev_dbt.sql.dialects import known_dialect
from ssev_dbt.sql.edits import text_diff
from ssev_dbt.sql.transpile.transpilation import Difference
from ssev_dbt.translate.templates import port_file


class Translation(Struct, frozen=True):
    file: str
    source: str
    target: str
    sql: str  # the file's new text, with its Jinja
    differences: tuple[Difference, ...]
    status: Literal["ran", "repaired", "unverified", "split", "failed"] = "unverified"
    error: str = ""  # how the port failed before any repair
    reason: str = ""  # why it is unverified, or not repaired
    repair: str = ""  # a diff from the plain port
    confidence: Confidence | None = None  # of a repair by models
    columns: tuple[str, ...] = ()
    row_count: int | None = None
    warnings: tuple[str, ...] = ()
    readings: tuple[Reading, ...] = ()
    files: tuple[str, ...] = ()  # written
    usage: Usage = field(default_factory=Usage)

    @property
    def exit_code(self) -> int:
        return {"split": 3, "failed": 1}.get(self.status, 0)


def translate(
    workspace: Workspace,
    path: Path,
    source: str,
    to: str | None,
    write: bool,
    confined: bool,
    masked: bool,
    flags: Mapping[str, Any],
) -> Translation:
    source, target = known_dialect(source), None if to is None else known_dialect(to)
    file = SqlFile.read(path, _project(workspace, needed=target is None), confined)
    catalog, repairer, why_not_run = _catalog_and_repairer(
        workspace, file, flags, needed=target is None
    )
    if target is None:
        if not (catalog and catalog.dialect):
            raise UsageError("The target's dialect is not known.", "Name one with --to.")
        target = catalog.dialect
    is_jinja = file.is_jinja(source)
    workspace.progress.stage("Porting")
    sql, differences = port_file(file.text, source, target, catalog, is_jinja)
    translation = Translation(file.name, source, target, sql, differences, reason=why_not_run)
    if unsupported := [difference for difference in differences if difference.unported]:
        translation = replace(translation, status="failed", reason=" ".join(map(str, unsupported)))
    elif repairer and catalog and catalog.dialect == target:
        translation = _run_and_repair(repairer, translation, file.text, is_jinja, masked)
    elif repairer:
        translation = replace(
            translation, reason=f"There is no {target or 'such'} warehouse to run it on."
        )
    if write and not translation.exit_code and translation.sql != file.text:
        file.write(translation.sql)
        translation = replace(translation, files=(file.name,))
    return translation


def _project(workspace: Workspace, needed: bool) -> Project | None:
    try:
        return workspace.project if workspace.has_project else None
    except SetupError as error:
        if workspace.options.project_dir:
            raise
        if needed:
            raise UsageError(error.message, f"{error.hint} Or name a dialect with --to.") from error
        return None


def _catalog_and_repairer(
    workspace: Workspace, file: SqlFile, flags: Mapping[str, Any], needed: bool
) -> tuple[Catalog | None, FileRepairer | None, str]:
    """The catalog for column types, the repairer that runs the port, and why there is none."""
    if workspace.has_project and not file.project:
        return None, None, "There is no dbt project here, so no types and no warehouse."
    try:
        repairer = FileRepairer(workspace, file, flags)
        with workspace.job(flags, bare=repairer.stand_in) as job:
            return job.catalog, repairer, ""
    except WarehouseError as error:
        return repairer.stand_in or workspace.project.catalog(offline=True), None, str(error)
    except SetupError as error:
        if needed:
            raise
        return None, None, str(error)


def _run_and_repair(
    repairer: FileRepairer, port: Translation, original: str, is_jinja: bool, masked: bool
) -> Translation:
    shown = (
        f"The file is a port of this {port.source or 'SQL'} original, and must return the "
        f"same rows:\n```sql\n{original.strip()}\n```"
    )
    try:
        repair = repairer.repair(port.sql, is_jinja, masked, shown)
    except (QueryError, WarehouseError) as error:
        return replace(port, reason=str(error))
    except ModelError as error:
        return replace(port, status="failed", reason=str(error))
    working, vote = repair.working, repair.vote
    port = replace(port, error=repair.error, warnings=tuple(repair.warnings), usage=repair.usage)
    if repair.status == "unrun":
        return replace(port, error="", reason=f"{repair.error} {repair.reason}".strip())
    if repair.status in ("split", "failed") or not working:
        status = "split" if repair.status == "split" else "failed"
        return replace(
            port, status=status, reason=repair.reason, readings=vote.readings if vote else ()
        )
    return replace(
        port,
        sql=repair.text or port.sql,
        status="unverified" if not working.result else "repaired" if repair.text else "ran",
        reason="" if working.result else "It was checked against the schema, but not run.",
        repair=text_diff(port.sql, repair.text, port.file) if repair.text else "",
        confidence=vote.confidence if vote else None,
        columns=working.columns,
        row_count=working.result.row_count if working.result else None,
    )
