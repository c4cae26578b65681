"""Gets the SQL of each file that `check` looks at, or else the cause that there is none."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import SsevError
from ssev_dbt.core.evidence import sql_digest
from ssev_dbt.project.artifacts import FileNode, manifest_files
from ssev_dbt.project.compiled import compiled_sql, plain_sql, runnable_sql, without_dbt_names
from ssev_dbt.project.partial import PartialProject, literal_refs
from ssev_dbt.project.runner import UnguardedDbt
from ssev_dbt.review.files import CheckedFile
from ssev_dbt.review.recheck import not_compiled
from ssev_dbt.review.results import Cause
from ssev_dbt.sql.jinja import write_call

_NEEDS_DBT = Cause(
    "compile",
    "Its Jinja needs dbt, and the manifest holds no compiled SQL for this text.",
    "Run `dbt compile` first, or leave out --offline.",
    "skipped",
)


class FileSql:
    def __init__(self, partial: PartialProject, catalog: Catalog, offline: bool) -> None:
        self._partial = partial
        self._catalog = catalog
        self._offline = offline
        self._tables = {ref: table for table in catalog.by_id.values() for ref in table.refs}
        self._opaque = {out.table.id for out in catalog.left_out if out.cause == "ephemeral"}

    def of(self, files: Sequence[CheckedFile]) -> dict[Path, str | Cause]:
        found = {file.path: self._without_dbt(file) for file in files}
        waiting = [path for path, text in found.items() if text is None]
        compiled = compiled_sql(self._partial.project, waiting, self._partial)
        texts: dict[Path, str | Cause] = {}
        for file in files:
            text = compiled.get(file.path, found[file.path])
            assert text is not None
            if isinstance(text, UnguardedDbt):
                text = Cause.of("compile", text, "skipped")
            elif isinstance(text, SsevError):
                text = not_compiled(text, file.code, self._catalog)
            texts[file.path] = text
        return texts

    def is_disabled(self, file: CheckedFile) -> bool:
        return file.label in self._manifest[1]

    def _without_dbt(self, file: CheckedFile) -> str | Cause | SsevError | None:
        if file.damage:
            message = file.damage.message.replace(str(file.path), file.label)
            return Cause("evidence", message, file.damage.hint)
        if error := self._partial.set_aside.get(file.path):
            return error
        if not file.code:  # empty, or not to be read
            return runnable_sql(self._partial.project, [file.path])[file.path]
        text, refs = plain_sql(file.code), literal_refs(file.code)
        if text is not None:
            # The guard doesn't read comments, and dbt does.
            if unknown := next((ref for ref in refs if ref not in self._tables), None):
                message = f"{write_call(unknown)} is not in this project, so dbt can't parse it."
                hint = "Restore that, or point the ref() or source() at what replaced it."
                return Cause("compile", message, hint)
            if not any(self._needs_dbt(self._tables[ref]) for ref in refs):
                return text
        if not self._offline:
            return None
        node = self._manifest[0].get(file.label)
        current = node and sql_digest(node.raw_code or "") == sql_digest(file.code)
        if node and current and node.compiled_code:
            return without_dbt_names(node.compiled_code)
        return _NEEDS_DBT

    def _needs_dbt(self, table: Table) -> bool:
        """Whether it is, or inlines, an ephemeral model with Jinja of its own."""
        parents = (self._catalog.by_id.get(parent) for parent in table.parents)
        inlined = table.relation is None and any(p and self._needs_dbt(p) for p in parents)
        return inlined or table.id in self._opaque

    @cached_property
    def _manifest(self) -> tuple[dict[str, FileNode], set[str]]:
        return manifest_files(self._partial.manifest_path, self._partial.project.name)
