"""A dbt project on disk: where its parts are, what it connects to, and what it holds."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.cache import Cache, digest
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

_DBT_LOCK = "dbt"  # held while our other threads and processes must not rewrite the manifest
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
        loose = not self.layout.file.exists() and (root / "manifest.json").exists()
        self._manifest_path = (root if loose else self.target_path) / "manifest.json"
        self._latest: tuple[str, Catalog] | None = None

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
        """dbt 2 can't share our environment, so a project that it has parsed gets the user's."""
        from ssev_dbt.project.runner import find_dbt

        head = b""
        with suppress(OSError), self._manifest_path.open("rb") as manifest:
            head = manifest.read(1000)
        return find_dbt(on_path_first=bool(re.search(rb'"dbt_version":\s*"2\.', head)))

    @contextmanager
    def writing(self, tell: Callable[[str], None]) -> Iterator[None]:
        """Keeps our other writers waiting, and first clears up after any that was killed."""
        with self.cache.lock("write"):
            if outcome := recover(self.root):
                tell(outcome)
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
        """What the manifest says, parsed again if it is stale.

        `offline` takes any manifest as it is, and adds the columns in catalog.json.
        """
        layouts = [root := self.layout, *root.installed()]
        restricted = [package.name for package in layouts[1:] if package.get("restrict-access")]
        catalog_json = self._manifest_path.with_name("catalog.json")
        real_columns = file_version(catalog_json) if offline else None
        slot = "catalog-with-columns" if real_columns else "catalog"

        def remembered(seen: FileVersion) -> Catalog | None:
            stamp, latest = digest(seen, real_columns, restricted), self._latest
            if latest and latest[0] == stamp:
                return latest[1]
            catalog: Catalog | None = self.cache.get(slot, stamp, Catalog)
            self._latest = (stamp, catalog) if catalog else None
            return catalog

        seen = file_version(self._manifest_path)
        usable = seen and (offline or self._freshness(layouts).verdict(seen))
        if seen and usable and (catalog := remembered(seen)):
            return catalog

        from ssev_dbt.project.manifest import build_catalog

        with self.cache.lock(_DBT_LOCK):
            manifest, seen = self._current_manifest(layouts, progress, offline)
            if catalog := remembered(seen):
                return catalog
            catalog = build_catalog(manifest, catalog_json if real_columns else None, restricted)
            stamp = digest(seen, real_columns, restricted)
            self.cache.put(slot, stamp, catalog)
            self.cache.put("summary", repr(seen), _summarise(manifest))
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
        layouts = [root := self.layout, *root.installed()]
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
        """The manifest of another state of the project. Ask before any parse."""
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
        # No flag that the user left out, since that would void their partial parse.
        flags = {
            "--project-dir": str(self.root),
            "--profiles-dir": str(file.parent),
            "--profile": options.profile,
            "--target": options.target,
            "--vars": options.vars,
            "--target-path": None if args[0] in ("deps", "debug") else dbt_variable("TARGET_PATH"),
        } | (replaced or {})
        given = [part for flag, value in flags.items() if value for part in (flag, value)]
        return run(
            self.dbt_program, [*args, *given], self.root, lambda: redactor_for(file, self._vars)
        )

    def _current_manifest(
        self, layouts: list[Layout], progress: Progress, offline: bool
    ) -> tuple[Manifest, FileVersion]:
        seen = file_version(self._manifest_path)
        if seen and offline:
            return self._read()
        freshness = self._freshness(layouts)
        if seen and freshness.verdict(seen) is not False:
            manifest, seen = self._read()
            if freshness.verdict(seen) or freshness.adopt(manifest, seen, self.target_path):
                return manifest, seen
        progress.stage("Parsing the dbt project")
        self._run("parse", "--write-json")
        manifest, seen = self._read()
        freshness.record(manifest, seen, read_parse_state(self.target_path, manifest))
        return manifest, seen

    def _read(self) -> tuple[Manifest, FileVersion]:
        before = file_version(self._manifest_path)
        manifest = read_manifest(self._manifest_path)
        if before is None or before != file_version(self._manifest_path):
            message = f"{self._manifest_path} changed while it was being read."
            raise SetupError(message, "Let the other dbt command finish, and run this again.")
        return manifest, before

    def _summary(self) -> _ManifestSummary:
        summary: _ManifestSummary | None
        summary = self.cache.get(
            "summary", repr(file_version(self._manifest_path)), _ManifestSummary
        )
        if summary is None:
            with self.cache.lock(_DBT_LOCK):
                manifest, seen = self._read()
            self.cache.put("summary", repr(seen), summary := _summarise(manifest))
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
