"""Decides whether the manifest still describes the project, the target and the environment."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_yaml
from ssev_dbt.project.environment import variables_named
from ssev_dbt.project.layout import PROJECT_FILE, YAML, Layout, Mark
from ssev_dbt.project.nodes import Manifest
from ssev_dbt.project.profiles import Target
from ssev_dbt.project.provenance import ParseState, Provenance, read_parse_state


class _Baseline(Struct, frozen=True):
    """The inputs that one manifest is known to fit."""

    settings: str  # a digest: it covers the values of `variables`
    variables: list[str]
    files: dict[str, Mark]
    described: set[str]  # the files that the catalog draws on


class Freshness:
    """The inputs of a parse as they are now. Make it before a parse, so that no edit slips by."""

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

    def verdict(self, manifest_mark: Mark) -> bool | None:
        """From file times and sizes alone. None for a manifest that we haven't met."""
        known = self._cache.get("baseline", repr(manifest_mark), _Baseline)
        if known is None:
            return None
        if known.settings != self._settings(known.variables):
            return False
        if known.files != self._files:
            changed = {name for name, _ in known.files.items() ^ self._files.items()}
            if not self._harmless(changed, known.described):
                return False
            self._cache.put("baseline", repr(manifest_mark), replace(known, files=self._files))
        return True

    def adopt(self, manifest: Manifest, manifest_mark: Mark, target_path: Path) -> bool:
        """Take on a manifest from the user's own dbt run, if it can be proved to fit."""
        state = read_parse_state(target_path, manifest)
        if state is None:
            return False
        proof = Provenance(manifest, state)
        try:
            fits = proof.same_settings(self._root, self._target, self._vars) and self._harmless(
                proof.changed_files(self._layouts, self._files), _described(manifest)
            )
        except (OSError, ValueError, UsageError):  # a parse will name what can't be read
            return False
        if fits:
            self.record(manifest, manifest_mark, state)
        return fits

    def record(self, manifest: Manifest, manifest_mark: Mark, state: ParseState | None) -> None:
        """Note that this manifest fits."""
        variables = set(state.env_vars if state else ())
        for name in self._files:
            # Without dbt's own list, any variable that a file names may have been read.
            if name.endswith(f"://{PROJECT_FILE}") or not (state or name.endswith(".csv")):
                try:
                    variables |= variables_named(self._path(name).read_text("utf-8", "replace"))
                except OSError:
                    return
        names = sorted(variables)
        baseline = _Baseline(self._settings(names), names, self._files, _described(manifest))
        self._cache.put("baseline", repr(manifest_mark), baseline)

    def _settings(self, variables: list[str]) -> str:
        values = [os.environ.get(name) for name in variables]
        return digest(self._target.stamp, sorted(self._vars.items(), key=repr), values)

    def _path(self, name: str) -> Path:
        package, _, relative = name.partition("://")
        return self._layouts[package].root / relative

    def _harmless(self, changed: Iterable[str], described: set[str]) -> bool:
        """Whether the catalog can't have changed: only analyses that it doesn't use did."""
        root = self._root
        analyses, models = (
            tuple(f"{root.name}://{root.relative(folder)}/" for folder in root.folders(key))
            for key in ("analysis-paths", "model-paths")
        )
        return all(
            name.startswith(analyses)
            and not name.startswith(models)
            and name not in described
            and (name.endswith(".sql") or self._only_generated(name))
            for name in changed
        )

    def _only_generated(self, name: str) -> bool:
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


def _described(manifest: Manifest) -> set[str]:
    examples = [node for node in manifest.analyses if node.description and not node.generated]
    nodes = (*manifest.relations, *manifest.tests, *examples)
    patches = {node.patch_path.replace("\\", "/") for node in nodes if node.patch_path}
    return patches | {f"{node.package_name}://{node.path}" for node in nodes}
