"""Decides whether the manifest still describes the project, the target and the environment.

After a parse of our own, we cache its inputs and compare them. For a manifest from the user's own
dbt run, we read the inputs from dbt's partial-parse file, as manifest.json doesn't record them.
That file is internal to dbt, so a manifest counts as stale unless all of them can be confirmed.
"""

import hashlib
import os
import pprint
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations, product
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_text, read_yaml
from ssev_dbt.project.artifacts import Manifest
from ssev_dbt.project.environment import variables_named, version_of
from ssev_dbt.project.layout import PROJECT_FILE, SETTINGS_FILES, YAML, FileVersion, Layout
from ssev_dbt.project.profiles import Target

_UNSET = "DBT_DEFAULT_PLACEHOLDER"
_MAX_PROJECT_VARIABLES = 10


class _Hash(Struct, gc=False):
    name: str
    checksum: str


class _HashedFile(Struct, gc=False):
    checksum: _Hash


class _HashedNode(Struct, gc=False):
    created_at: float | None = None


class _Hashes(Struct):
    vars_hash: _Hash
    project_env_vars_hash: _Hash
    project_hashes: dict[str, _Hash]


class ParseState(Struct):
    state_check: _Hashes
    files: dict[str, _HashedFile]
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
    creation_times = [
        (saved[node.unique_id].created_at, node.created_at)
        for node in manifest.relations
        if node.unique_id in saved
    ]
    return (
        state
        if creation_times and all(first == second for first, second in creation_times)
        else None
    )


class _Baseline(Struct, frozen=True):
    """The inputs for which one manifest is known to be fresh."""

    settings: str  # a digest: it covers the values of `variables`
    variables: list[str]
    files: dict[str, FileVersion]
    catalog_files: set[str]  # the files that the catalog is built from


class Freshness:
    """A snapshot of a parse's inputs. Take it before parsing, so that later edits are noticed."""

    def __init__(
        self, layouts: list[Layout], target: Target, cli_vars: dict[str, Any], cache: Cache
    ) -> None:
        self._root = layouts[0]
        self._layouts = {layout.name: layout for layout in layouts}
        self._target = target
        self._vars = cli_vars
        self._cache = cache
        self._files = {
            f"{layout.name}://{path}": mark
            for layout in layouts
            for path, mark in layout.inputs().items()
        }

    def is_fresh(self, manifest_version: FileVersion) -> bool | None:
        """Judged from file times and sizes alone. None for a manifest with no cached baseline."""
        known = self._cache.get_shared("baseline", repr(manifest_version), _Baseline)
        if known is None:
            return None
        if known.settings != self._settings(known.variables):
            return False
        if known.files != self._files:
            changed = {name for name, _ in known.files.items() ^ self._files.items()}
            if not self._catalog_unaffected(changed, known.catalog_files):
                return False
            self._cache.put("baseline", repr(manifest_version), replace(known, files=self._files))
        return True

    def accept_users_parse(
        self, manifest: Manifest, manifest_version: FileVersion, target_path: Path
    ) -> bool:
        """Whether a manifest from the user's own dbt run is fresh. If so, that is recorded."""
        state = read_parse_state(target_path, manifest)
        if state is None:
            return False
        parse = _UsersParse(manifest, state)
        try:
            if not parse.same_settings(self._root, self._target, self._vars):
                return False
            changed = parse.changed_files(self._layouts, self._files)
            fresh = self._catalog_unaffected(changed, _catalog_files(manifest))
        except (OSError, ValueError, UsageError):  # a parse will name what can't be read
            return False
        if fresh:
            self.record(manifest, manifest_version, state)
        return fresh

    def record(
        self, manifest: Manifest, manifest_version: FileVersion, state: ParseState | None
    ) -> None:
        """Record that this manifest is fresh for the current inputs."""
        variables = set(state.env_vars if state else ())
        for name in self._files:
            # Without dbt's own list, any variable that a file names may have been read.
            if name.endswith(f"://{PROJECT_FILE}") or not (state or name.endswith(".csv")):
                try:
                    variables |= variables_named(self._path(name).read_text("utf-8", "replace"))
                except OSError:
                    return
        names = sorted(variables)
        baseline = _Baseline(self._settings(names), names, self._files, _catalog_files(manifest))
        self._cache.put("baseline", repr(manifest_version), baseline)

    def _settings(self, variables: list[str]) -> str:
        values = [os.environ.get(name) for name in variables]
        return digest(self._target.stamp, sorted(self._vars.items(), key=repr), values)

    def _path(self, name: str) -> Path:
        package, _, relative = name.partition("://")
        return self._layouts[package].root / relative

    def _catalog_unaffected(self, changed: Iterable[str], catalog_files: set[str]) -> bool:
        """Whether the catalog can't have changed: only analyses that it doesn't use did."""
        root = self._root
        analyses, models = (
            tuple(f"{root.name}://{root.relative(folder)}/" for folder in root.folders(key))
            for key in ("analysis-paths", "model-paths")
        )
        return all(
            name.startswith(analyses)
            and not name.startswith(models)
            and name not in catalog_files
            and (name.endswith(".sql") or self._is_generated_yaml(name))
            for name in changed
        )

    def _is_generated_yaml(self, name: str) -> bool:
        if not name.endswith(YAML):
            return False
        if name not in self._files:
            return True
        try:
            document = read_yaml(self._path(name))
            entries = document["analyses"]
            return document.keys() <= {"version", "analyses"} and all(
                "ssev" in entry["config"]["meta"] for entry in entries
            )
        except (UsageError, KeyError, TypeError):
            return False


def _catalog_files(manifest: Manifest) -> set[str]:
    examples = [node for node in manifest.analyses if node.description and not node.generated]
    nodes = (*manifest.relations, *manifest.tests, *examples)
    patches = {node.patch_path.replace("\\", "/") for node in nodes if node.patch_path}
    return patches | {f"{node.package_name}://{node.path}" for node in nodes}


@dataclass(frozen=True)
class _UsersParse:
    """Compares the inputs of the user's last dbt parse with the current ones."""

    manifest: Manifest
    state: ParseState

    def same_settings(self, root: Layout, target: Target, cli_vars: dict[str, Any]) -> bool:
        return (
            self._same_flags(root, target, cli_vars)
            and self._same_environment(root)
            and self._same_schema(target)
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
        # dbt hashes the flags as they were typed, and a default may have been left out.
        is_default_profile = target.profile == root.get("profile")
        profiles = [target.profile, ""] if is_default_profile else [target.profile]
        targets = [target.name, ""] if target.is_default else [target.name]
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

    def _same_schema(self, target: Target) -> bool:
        """Whether the models are in this target's database and schema."""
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
