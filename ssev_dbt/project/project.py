"""A dbt project on disk: where its parts are, what it connects to, and what it holds."""

import copy
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.cancellation import raise_if_cancelled
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import SetupError, UsageError
from ssev_dbt.core.journal import recover
from ssev_dbt.core.progress import SILENT, Progress
from ssev_dbt.core.settings import Connection, DbtOptions
from ssev_dbt.project.artifacts import Manifest, read_manifest
from ssev_dbt.project.environment import dbt_variable, load_dotenv, parse_vars, version_of
from ssev_dbt.project.freshness import Freshness, read_parse_state
from ssev_dbt.project.layout import FileVersion, Layout, file_version, find_root, last_build
from ssev_dbt.project.profiles import Target, find_target, redactor_for

PARTIAL_PARSE = "partial_parse.msgpack"
_DBT_LOCK = "dbt"  # keeps our other threads and processes from rewriting the manifest
_NODE_FOLDERS = ("model-paths", "analysis-paths", "seed-paths", "snapshot-paths")


class _ManifestSummary(Struct, frozen=True):
    dbt_version: str
    nodes: list[tuple[str, str, str]]  # name, package and path


class Project:
    def __init__(self, root: Path, options: DbtOptions) -> None:
        self.root = root
        self._options = options
        self._vars = parse_vars(options.vars)
        self.name = self.layout.name
        target_path = dbt_variable("TARGET_PATH") or self.layout.get("target-path") or "target"
        self.target_path = root / str(target_path)
        self.cache = Cache(self.target_path / "ssev")
        self.state = root / options.state if options.state else None
        self.defer_state = self._defer_state() if options.defer else None
        manifest_only = not self.layout.file.exists() and (root / "manifest.json").exists()
        self._manifest_path = (root if manifest_only else self.target_path) / "manifest.json"
        self._latest: tuple[str, Catalog] | None = None
        self._output_flags: dict[str, str] = {}

    @classmethod
    def find(cls, options: DbtOptions) -> "Project":
        load_dotenv(Path.cwd())
        root = find_root(options.project_dir)
        load_dotenv(root)
        deferring = (dbt_variable("DEFER") or "").lower() in ("1", "true", "t", "yes", "y", "on")
        resolved = replace(
            options,
            profiles_dir=options.profiles_dir or dbt_variable("PROFILES_DIR"),
            profile=options.profile or dbt_variable("PROFILE"),
            target=options.target or dbt_variable("TARGET"),
            state=options.state or dbt_variable("STATE"),
            defer=deferring if options.defer is None else options.defer,
        )
        return cls(root, resolved)

    def writing_to(self, folder: Path) -> "Project":
        """This project, with dbt's output and our caches in `folder`, and not in its own."""
        other = copy.copy(self)
        other.target_path, other.cache = folder, Cache(folder / "ssev")
        other._output_flags = {"--target-path": str(folder), "--log-path": str(folder)}
        other._output_flags["--log-level-file"] = "none"
        with suppress(OSError):
            shutil.copy(self.target_path / PARTIAL_PARSE, folder)
        return other

    def with_manifest(self, path: Path) -> "Project":
        """This project, with the names and the dbt version of another manifest."""
        other = copy.copy(self)
        other._manifest_path = path
        return other

    @property
    def layout(self) -> Layout:
        """Read each time, because a server outlives edits to the project file."""
        return Layout(self.root, self._vars)

    @property
    def model_paths(self) -> tuple[Path, ...]:
        return self.layout.folders("model-paths")

    @property
    def analysis_paths(self) -> tuple[Path, ...]:
        return self.layout.folders("analysis-paths")

    @property
    def packages(self) -> frozenset[str]:
        return frozenset(package.name for package in self.layout.installed())

    @property
    def dbt_version(self) -> tuple[int, int, int]:
        if not self._manifest_path.exists():
            self.catalog()
        return version_of(self._summary().dbt_version)

    @property
    def dbt_program(self) -> str:
        """If dbt 2 parsed the project, the dbt on PATH: dbt 2 can't share our environment."""
        from ssev_dbt.project.runner import find_dbt

        head = b""
        with suppress(OSError), self._manifest_path.open("rb") as manifest:
            head = manifest.read(1000)
        return find_dbt(on_path_first=bool(re.search(rb'"dbt_version":\s*"2\.', head)))

    @contextmanager
    def writing(self, notify: Callable[[str], None]) -> Iterator[None]:
        """Hold the write lock, after finishing or undoing any write that was interrupted."""
        with self.cache.lock("write"):
            raise_if_cancelled()
            if outcome := recover(self.root):
                notify(outcome)
            yield

    @property
    def in_memory(self) -> bool:
        return self._target().in_memory

    def connection(self) -> Connection:
        target = self._target()
        # A write to a DuckDB file, or else a dbt run, may have changed tables and their values.
        data_file = self.root / target.data_file if target.data_file else None
        writes = file_version(data_file) if data_file else last_build(self.target_path)
        return Connection(
            adapter=target.adapter,
            project_dir=str(self.root),
            profiles_dir=str(target.file.parent),
            profile=target.profile,
            target=target.name,
            vars=self._options.vars,
            identity=digest(target.stamp, data_file),
            stamp=digest(target.stamp, data_file, writes),
        )

    def catalog(self, progress: Progress = SILENT, offline: bool = False) -> Catalog:
        """The catalog from the manifest. Runs `dbt parse` first if the manifest is stale.

        `offline` takes any manifest as it is, and adds the columns in catalog.json.
        """
        layouts = self.layout.with_packages()
        restricted = [package.name for package in layouts[1:] if package.get("restrict-access")]
        catalog_json = self._manifest_path.with_name("catalog.json")
        catalog_json_version = file_version(catalog_json) if offline else None
        cache_name = "catalog-with-columns" if catalog_json_version else "catalog"

        def from_cache(version: FileVersion) -> Catalog | None:
            stamp, latest = digest(version, catalog_json_version, restricted), self._latest
            if latest and latest[0] == stamp:
                return latest[1]
            catalog: Catalog | None = self.cache.get(cache_name, stamp, Catalog)
            self._latest = (stamp, catalog) if catalog else None
            return catalog

        version = file_version(self._manifest_path)
        usable = version and (offline or self._freshness(layouts).is_fresh(version))
        if version and usable and (catalog := from_cache(version)):
            return catalog

        from ssev_dbt.project.manifest import build_catalog

        with self.cache.lock(_DBT_LOCK):
            manifest, version = self._current_manifest(layouts, progress, offline)
            if catalog := from_cache(version):
                return catalog
            catalog = build_catalog(
                manifest, catalog_json if catalog_json_version else None, restricted
            )
            stamp = digest(version, catalog_json_version, restricted)
            self.cache.put(cache_name, stamp, catalog)
            self.cache.put("summary", repr(version), _summarise(manifest))
            self._latest = stamp, catalog
            return catalog

    def production(self) -> Catalog | None:
        """The catalog of the state that we defer to, if we do."""
        if self.defer_state is None:
            return None
        path = self.defer_state / "manifest.json"
        stamp = digest(path, file_version(path))
        catalog: Catalog | None = self.cache.get("production", stamp, Catalog)
        if catalog is None:
            from ssev_dbt.project.manifest import read_catalog

            self.cache.put("production", stamp, catalog := read_catalog(path))
        return catalog

    def names(self) -> dict[str, str]:
        """Every node name in use, in lower case, with its file's path from the project's root."""
        layouts = self.layout.with_packages()
        root = layouts[0]
        nodes = self._summary().nodes if self._manifest_path.exists() else []
        names = {}
        for layout in reversed(layouts):
            folder = "" if layout is root else f"{root.relative(layout.root)}/"
            files = layout.files(*_NODE_FOLDERS)
            # The manifest knows the names that differ from their file's: snapshots and versions.
            for name, package, path in nodes:
                if package == layout.name and path in files:
                    names[name.lower()] = folder + path
            for path in files:
                stem, _, ending = path.rpartition("/")[2].lower().rpartition(".")
                if ending in ("sql", "py", "csv"):
                    names[stem] = folder + path
        return names

    def manifest_in(self, state: Path) -> Path:
        """The path of the manifest in a `--state` folder. Call this before any parse."""
        hint = "Copy the manifest.json of production, or of the base branch, to its own folder."
        if not (state / "manifest.json").is_file():
            raise UsageError(f"There is no manifest.json in {state}.", hint)
        if state.resolve() == self.target_path.resolve():
            raise UsageError("--state is dbt's target folder, which a parse overwrites.", hint)
        return state / "manifest.json"

    def run_dbt(self, *args: str, flags: dict[str, str] | None = None) -> str:
        """Run dbt on this project and target, and return what it printed. `flags` replace ours."""
        with self.cache.lock(_DBT_LOCK):
            return self._run(*args, replaced=flags)

    def _run(self, *args: str, replaced: dict[str, str] | None = None) -> str:
        from ssev_dbt.project.runner import run

        options, file = self._options, self._target().file
        # Pass no flag that the user left out: that would invalidate their partial parse.
        flags = {
            "--project-dir": str(self.root),
            "--profiles-dir": str(file.parent),
            "--profile": options.profile,
            "--target": options.target,
            "--vars": options.vars,
            "--target-path": None if args[0] in ("deps", "debug") else dbt_variable("TARGET_PATH"),
        }
        flags |= self._output_flags | (replaced or {})
        given = [part for flag, value in flags.items() if value for part in (flag, value)]
        return run(
            self.dbt_program, [*args, *given], self.root, lambda: redactor_for(file, self._vars)
        )

    def _current_manifest(
        self, layouts: list[Layout], progress: Progress, offline: bool
    ) -> tuple[Manifest, FileVersion]:
        version = file_version(self._manifest_path)
        if version and offline:
            return self._read_manifest()
        freshness = self._freshness(layouts)
        if version and freshness.is_fresh(version) is not False:
            manifest, version = self._read_manifest()
            if freshness.is_fresh(version) or freshness.accept_users_parse(
                manifest, version, self.target_path
            ):
                return manifest, version
        progress.stage("Parsing the dbt project")
        self._run("parse", "--write-json")
        manifest, version = self._read_manifest()
        freshness.record(manifest, version, read_parse_state(self.target_path, manifest))
        return manifest, version

    def _read_manifest(self) -> tuple[Manifest, FileVersion]:
        before = file_version(self._manifest_path)
        manifest = read_manifest(self._manifest_path)
        if before is None or before != file_version(self._manifest_path):
            message = f"{self._manifest_path} changed while it was being read."
            raise SetupError(message, "Let the other dbt command finish, and run this again.")
        return manifest, before

    def _summary(self) -> _ManifestSummary:
        summary: _ManifestSummary | None
        summary = self.cache.get_shared(
            "summary", repr(file_version(self._manifest_path)), _ManifestSummary
        )
        if summary is None:
            with self.cache.lock(_DBT_LOCK):
                manifest, version = self._read_manifest()
            self.cache.put("summary", repr(version), summary := _summarise(manifest))
        return summary

    def _freshness(self, layouts: list[Layout]) -> Freshness:
        return Freshness(layouts, self._target(), self._vars, self.cache)

    def _target(self) -> Target:
        return find_target(self.layout, self._options)

    def _defer_state(self) -> Path:
        given = dbt_variable("DEFER_STATE") or self._options.state
        if not given:
            hint = "Name the folder that holds production's manifest.json with --state."
            raise UsageError("--defer needs a state to defer to.", hint)
        return self.manifest_in(self.root / given).parent


def _summarise(manifest: Manifest) -> _ManifestSummary:
    nodes = (*manifest.disabled, *manifest.relations, *manifest.analyses)
    named = [(n.name, n.package_name, n.path) for n in nodes if n.resource_type != "source"]
    return _ManifestSummary(manifest.metadata.dbt_version, named)
