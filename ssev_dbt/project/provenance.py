"""Proves that a manifest which someone else's dbt run left behind is the one that we would get.

manifest.json doesn't say which target, variables or files it came from. dbt's partial-parse file
does. That file is internal to dbt, so whatever we can't confirm in it counts against the manifest.
"""

import hashlib
import os
import pprint
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations, product
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ssev_dbt.core.files import read_text
from ssev_dbt.project.environment import variables_named, version_of
from ssev_dbt.project.layout import PROJECT_FILE, SETTINGS_FILES, Layout
from ssev_dbt.project.nodes import Manifest
from ssev_dbt.project.profiles import Target

_UNSET = "DBT_DEFAULT_PLACEHOLDER"
_MAX_PROJECT_VARIABLES = 10


class _Hash(Struct, gc=False):
    name: str
    checksum: str


class _File(Struct, gc=False):
    checksum: _Hash


class _HashedNode(Struct, gc=False):
    created_at: float | None = None


class _Hashes(Struct):
    vars_hash: _Hash
    project_env_vars_hash: _Hash
    project_hashes: dict[str, _Hash]


class ParseState(Struct):
    state_check: _Hashes
    files: dict[str, _File]
    nodes: dict[str, _HashedNode]
    sources: dict[str, _HashedNode]
    env_vars: dict[str, str]


def read_parse_state(target_path: Path, manifest: Manifest) -> ParseState | None:
    """dbt's record of the parse that made this manifest, if it is still there."""
    try:
        data = (target_path / "partial_parse.msgpack").read_bytes()
        state = msgspec.msgpack.decode(data, type=ParseState)
    except (OSError, ValueError):
        return None
    saved = state.nodes | state.sources
    made = [
        (saved[node.unique_id].created_at, node.created_at)
        for node in manifest.relations
        if node.unique_id in saved
    ]
    return state if made and all(first == second for first, second in made) else None


@dataclass(frozen=True)
class Provenance:
    manifest: Manifest
    state: ParseState

    def same_settings(self, root: Layout, target: Target, cli_vars: dict[str, Any]) -> bool:
        return (
            self._same_flags(root, target, cli_vars)
            and self._same_environment(root)
            and self._same_place(target)
            and target.file.stat().st_mtime < self._parsed_at()
        )

    def changed_files(self, layouts: dict[str, Layout], files: dict[str, Any]) -> list[str]:
        """Of `files`, named as `package://path`: those added, changed or gone since the parse."""
        saved = {name.replace("\\", "/"): file for name, file in self.state.files.items()}
        known = self.state.state_check.project_hashes
        # Packages with no folder are dbt's own and its adapters', unless they were uninstalled.
        built_in = {name for name in known if name == "dbt" or name in self._adapter_packages()}
        changed = [f"{name}://{PROJECT_FILE}" for name in known.keys() - layouts.keys() - built_in]
        changed += [n for n in saved if n not in files and n.partition("://")[0] in layouts]
        parsed_at = self._parsed_at()
        for name in files:
            package, _, relative = name.partition("://")
            path = layouts[package].root / relative
            if relative == PROJECT_FILE:
                same = package in known and known[package].checksum == _sha(read_text(path))
            elif name in saved and saved[name].checksum.name == "sha256":
                same = saved[name].checksum.checksum in _checksums(path)
            else:
                # dbt skipped it or took no checksum. A file that is moved in keeps its mtime.
                status = path.stat()
                moved = 0 if name in saved or relative in SETTINGS_FILES else status.st_ctime
                same = max(status.st_mtime, moved) < parsed_at
            if not same:
                changed.append(name)
        return changed

    def _adapter_packages(self) -> set[str]:
        # These three also serve as the base of other adapters.
        bases = (self.manifest.metadata.adapter_type, "postgres", "spark", "fabric")
        return {f"dbt_{adapter}" for adapter in bases}

    def _parsed_at(self) -> float:
        text = self.manifest.metadata.generated_at.replace("Z", "+00:00")
        return datetime.fromisoformat(text).timestamp()

    def _same_flags(self, root: Layout, target: Target, cli_vars: dict[str, Any]) -> bool:
        profiles = [target.profile, *[""] * (target.profile == root.get("profile"))]
        targets = [target.name, *[""] * target.is_default]
        rest = [self.manifest.metadata.dbt_version]
        if root.file_vars and version_of(rest[0]) >= (1, 12):
            rest.append(pprint.pformat(root.file_vars))
        hashes = (
            _sha("\0".join((pprint.pformat(cli_vars), profile, name, *rest)))
            for profile, name in product(profiles, targets)
        )
        return self.state.state_check.vars_hash.checksum in hashes

    def _same_environment(self, root: Layout) -> bool:
        if any(os.environ.get(name, _UNSET) != was for name, was in self.state.env_vars.items()):
            return False
        # dbt hashes only those of the project file's variables that it rendered at once.
        names = sorted(variables_named(read_text(root.file)))
        sizes = range(len(names) + 1) if len(names) <= _MAX_PROJECT_VARIABLES else [len(names)]
        hashes = (
            _sha("".join(f"{name}:{os.environ.get(name, _UNSET)}|" for name in used))
            for size in sizes
            for used in combinations(names, size)
        )
        return self.state.state_check.project_env_vars_hash.checksum in hashes

    def _same_place(self, target: Target) -> bool:
        """Whether the models sit where this target puts them, as another profile's would not."""
        built = [node for node in self.manifest.relations if node.resource_type != "source"]
        databases = {(node.database or "").lower() for node in built}
        plain = {node.schema for node in built if not node.config.schema}
        usual = (node.schema == f"{target.schema}_{node.config.schema}" for node in built)
        return (
            self.manifest.metadata.adapter_type == target.adapter
            and (not target.database or target.database.lower() in databases)
            and (target.schema in plain or any(usual))
        )


def _sha(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _checksums(path: Path) -> Iterator[str]:
    """Versions of dbt differ in what they do to a file's white space before they hash it."""
    text = path.read_bytes().decode()
    return map(
        _sha, (text.strip(), text, " ".join(text.split()), text.strip().replace("\r\n", "\n"))
    )
