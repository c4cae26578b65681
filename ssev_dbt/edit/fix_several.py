"""`fix` for several files, or for the last dbt run. A failed test is an edit of its model."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.errors import ModelError
from ssev_dbt.edit.edit import EditRequest, edit
from ssev_dbt.edit.fix import Fix, fix
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.artifacts import Node
from ssev_dbt.project.run_results import Failures, last_failures
from ssev_dbt.project.sql_file import SqlFile

_PASS_TESTS = (
    "Correct the mistake in this model's SQL that fails these dbt tests: {}. If the data or the "
    "test is at fault, reply NOT IN PROJECT and say so. Never drop or invent data just to pass."
)


class Fixes(Struct, frozen=True):
    ok: bool
    fixes: tuple[Fix, ...]
    files: tuple[str, ...]  # written

    @property
    def exit_code(self) -> int:
        return min(filter(None, (each.exit_code for each in self.fixes)), default=0)


def fix_several(
    workspace: Workspace,
    paths: Sequence[Path] | None,
    write: bool,
    confined: bool,
    masked: bool,
    flags: Mapping[str, Any],
) -> Fixes:
    """With no `paths`, the failures of the last run. Each file is repaired on its own."""
    failures = last_failures(workspace.project) if paths is None else Failures(list(paths))
    project = workspace.project if workspace.has_project else None
    # All are read first, so that a mistyped name is refused before anything is written.
    files = [SqlFile.read(path, project, confined) for path in failures.files]
    steps: dict[str, Callable[[], Fix]] = {
        file.name: partial(fix, workspace, path, write, confined, masked, flags)
        for file, path in zip(files, failures.files, strict=True)
    }
    for path, tests in failures.tests.items():
        request = EditRequest(str(path), None, write, None, confined, flags)
        name = workspace.project.layout.relative(path)
        steps.setdefault(name, partial(_pass_tests, workspace, name, request, tests))
    fixes = []
    for name, step in steps.items():
        try:
            fixes.append(step())
        except ModelError as error:  # the next file may need no model
            fixes.append(Fix(name, "failed", reason=str(error)))
    fixes += (Fix(name, "failed", "It failed in dbt.", why) for name, why in failures.others)
    written = tuple(dict.fromkeys(path for each in fixes for path in each.files))
    return Fixes(not any(each.exit_code for each in fixes), tuple(fixes), written)


def _pass_tests(workspace: Workspace, name: str, request: EditRequest, tests: list[Node]) -> Fix:
    change = _PASS_TESTS.format("; ".join(test.name for test in tests))
    ids = tuple(test.unique_id for test in tests)
    done = edit(workspace, dataclasses.replace(request, change=change, tests=ids))
    if done.status == "fine":
        return Fix(name, "fine", warnings=(done.reason,), usage=done.usage)
    error = f"It fails {', '.join(test.name for test in tests)}."
    left = Fix(name, "failed", error, done.reason, warnings=done.warnings, usage=done.usage)
    if done.status == "split":
        reason = f"{done.reason} See one with `dbt-ssev edit {done.name} --pick N`."
        return replace(left, status="split", reason=reason, candidates=done.candidates)
    if done.status != "edited":
        return replace(left, candidates=done.candidates)
    moved = [
        f"The data of {it.name} changes: {it.diff.rows_before:,} rows, then {it.diff.rows_after:,}."
        for it in done.models
        if it.diff and it.diff.changed
    ]
    return replace(
        left,
        status="fixed",
        reason="",
        text=done.dbt_sql,
        diff="\n".join(each.diff for each in done.changes),
        confidence=done.confidence,
        row_count=done.readings[0].row_count,
        candidates=done.candidates,
        files=done.files,
        warnings=(*done.warnings, *moved),
    )
