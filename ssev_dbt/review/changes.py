"""Which files a change touches, against the manifest of an earlier state."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from ssev_dbt.core.evidence import Evidence, sql_digest
from ssev_dbt.project.artifacts import read_artifact
from ssev_dbt.project.project import Project
from ssev_dbt.review.files import CheckedFile

# dbt calls these for every node, and lists them for none.
_NAMING = re.compile(r"macro\..+\.(?:generate_(?:database|schema|alias)_name|ref|source)")


class _DependsOn(Struct, gc=False):
    nodes: list[str] | None = None
    macros: list[str] | None = None


class _StateConfig(Struct, gc=False):
    meta: dict[str, Any] | None = None


class _StateNode(Struct, gc=False):
    """A node, a source or a macro, less all that differs from one target to the next."""

    package_name: str = ""
    original_file_path: str = ""
    depends_on: _DependsOn = field(default_factory=_DependsOn)
    config: _StateConfig = field(default_factory=_StateConfig)
    raw_code: str | None = None
    macro_sql: str | None = None
    checksum: Any = None
    unrendered_config: Any = None
    identifier: Any = None
    unrendered_database: Any = None
    unrendered_schema: Any = None

    @property
    def needs(self) -> list[str]:
        return sorted([*(self.depends_on.nodes or ()), *(self.depends_on.macros or ())])

    @property
    def definition(self) -> tuple[Any, ...]:
        code = self.raw_code or self.macro_sql
        place = self.identifier, self.unrendered_database, self.unrendered_schema
        body = sql_digest(code) if code else self.checksum
        # Which built-in macros a node calls depends on whether it was compiled or only parsed.
        return body, self.unrendered_config, place, sorted(self.depends_on.nodes or ())


class _StateManifest(Struct):
    nodes: dict[str, _StateNode]
    sources: dict[str, _StateNode] = {}
    macros: dict[str, _StateNode] = {}
    functions: dict[str, _StateNode] = {}

    @property
    def everything(self) -> dict[str, _StateNode]:
        return self.nodes | self.sources | self.macros | self.functions


def state_manifest(project: Project) -> Path | None:
    """Call it before any parse."""
    return project.manifest_in(project.state) if project.state else None


def touched(
    files: Iterable[CheckedFile], package: str, state: Path, now: Path
) -> list[CheckedFile]:
    """Files are read from disk, since an edit to an analysis alone causes no parse."""
    before, after = (
        read_artifact(path, _StateManifest, "Write it again with `dbt parse`.").everything
        for path in (state, now)
    )
    affected = _affected(before, after)
    if any(map(_NAMING.fullmatch, affected)):
        return list(files)
    by_path = {
        node.original_file_path.replace("\\", "/"): node_id
        for node_id, node in before.items()
        if node.package_name == package and node_id.startswith(("model.", "analysis."))
    }
    return [
        file
        for file in files
        if (node_id := by_path.get(file.label)) is None
        or node_id in affected
        or _differs(file, before[node_id])
    ]


def _affected(before: dict[str, _StateNode], after: dict[str, _StateNode]) -> set[str]:
    """What was changed, added or removed, and all that depends on it in either state."""
    waiting = list(before.keys() ^ after.keys())
    waiting += [
        id_ for id_ in before.keys() & after if before[id_].definition != after[id_].definition
    ]
    children = defaultdict(set)
    for node_id, node in (*before.items(), *after.items()):
        for parent in node.needs:
            children[parent].add(node_id)
    affected = set(waiting)
    for node_id in waiting:  # grows as it is walked
        waiting += children[node_id] - affected
        affected |= children[node_id]
    return affected


def _differs(file: CheckedFile, node: _StateNode) -> bool:
    stored = None
    with suppress(msgspec.ValidationError):
        stored = msgspec.convert((node.config.meta or {}).get("ssev"), Evidence)
    edited = sql_digest(file.code) != sql_digest(node.raw_code or "")
    return edited or stored != (file.saved and file.saved.evidence)
