"""`--output`: checks the file before a question is asked, and writes the whole result to it."""

import dataclasses
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.core.answer import Answer
from ssev_dbt.core.errors import SsevError, UsageError
from ssev_dbt.core.files import require_writable
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.output.export.formats import export, require_format
from ssev_dbt.output.export.whole_result import WholeResult
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.session import Session

_SOURCE_FOLDERS = ("seed-paths", "model-paths", "docs-paths", "macro-paths", "test-paths")


def export_path(
    workspace: Workspace, output: str | PathLike[str] | None, confined: bool
) -> Path | None:
    """Where to export. A confined path starts at the project, stays in it and replaces nothing."""
    if output is None:
        return None
    path = Path(os.path.expanduser(output))  # noqa: PTH111 - pathlib raises on an unknown user
    require_format(path)
    if workspace.offline:
        hint = "Leave out --offline and --schema."
        raise UsageError("With no warehouse, there is no result to export.", hint)
    project = workspace.project
    if "\0" in str(path):
        raise UsageError(f"{str(path)!r} is no file name.", "Choose another.")
    if confined:
        path = project.root / path
        if not Path(os.path.realpath(path)).is_relative_to(project.root):
            raise UsageError(f"{path} lies outside the project.", "Use the command line.")
    require_writable(path)
    if path.exists():
        if confined:
            raise UsageError(f"{path} already exists.", "Choose another name.")
        folders = (it for key in _SOURCE_FOLDERS for it in project.layout.folders(key))
        is_read = path.suffix.lower() in (".csv", ".md")  # as a seed, or for its docs
        if is_read and any(path.resolve().is_relative_to(it.resolve()) for it in folders):
            hint = "Choose another name, or delete it first."
            raise UsageError(f"{path} is one of the dbt project's own files.", hint)
    return path


def deliver(
    workspace: Workspace, job: Job, answer: Answer, query: Query, path: Path | None, masked: bool
) -> Answer:
    """The answer, able to give all the rows of `query`, and with them written to `path`."""
    if (session := job.executor.session) is None:
        return answer
    settings = job.settings

    @contextmanager
    def new_session() -> Iterator[Session]:
        with workspace.warehouse(workspace.project.connection(), settings).session() as opened:
            yield opened

    held, columns = session.run(query), session.declared_columns(query)
    whole = WholeResult(query, held, columns, job.executor.privacy, masked, new_session)
    if path:
        workspace.progress.stage("Exporting")
        # This command's own session, so that the export counts against its byte budget.
        now = dataclasses.replace(whole, open_session=lambda: nullcontext(session))
        try:
            export(answer, now, path)
        except SsevError as error:
            if answer.files:
                error.hint += f" The answer itself is saved: see `dbt-ssev show {answer.name}`."
                error.args = (f"{error.message} {error.hint}",)
            raise
        answer = replace(answer, exported=str(path), usage=job.log.usage())
    return answer.with_rows(whole)


def export_answer(
    workspace: Workspace, answer: Answer, output: str | PathLike[str], confined: bool
) -> Path:
    path, whole = export_path(workspace, output, confined), answer.all_rows()
    assert path and isinstance(whole, WholeResult)
    export(answer, whole, path)
    return path
