"""Where a dbt project or package keeps its files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any

from ssev_dbt.core.errors import SetupError, UsageError
from ssev_dbt.core.files import parse_yaml, read_text, read_yaml
from ssev_dbt.project.environment import dbt_variable, render

PROJECT_FILE = "dbt_project.yml"
SETTINGS_FILES = (PROJECT_FILE, "vars.yml", "catalogs.yml", "packages.yml", ".dbtignore")
YAML = (".yml", ".yaml")

_ENDINGS = (".sql", ".py", ".csv", ".md", ".jinja", ".jinja2", ".j2", *YAML)
_FOLDERS = {
    "model-paths": "models",
    "analysis-paths": "analyses",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "macro-paths": "macros",
    "test-paths": "tests",
    "function-paths": "functions",
    "docs-paths": None,
}

FileVersion = tuple[int, int]  # a file's modification time in nanoseconds, and its size
_LISTINGS: ContextVar[dict[tuple[Path, str], dict[str, FileVersion]]] = ContextVar("listings")


@contextmanager
def cached_listings() -> Iterator[None]:
    """Within this block, and on this thread, each folder is listed only once."""
    token = _LISTINGS.set(_LISTINGS.get({}))
    try:
        yield
    finally:
        _LISTINGS.reset(token)


def file_version(path: Path) -> FileVersion | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def find_root(given: str | None) -> Path:
    given = given or dbt_variable("PROJECT_DIR")
    start = Path(given or ".").expanduser().resolve()
    for folder in (start,) if given else (start, *start.parents):
        if (folder / PROJECT_FILE).is_file():
            return folder
    # A manifest with no project around it is enough for --offline.
    if any((folder / "manifest.json").is_file() for folder in (start, start / "target")):
        return start
    raise SetupError(
        f"There is no {PROJECT_FILE} in {start}{'' if given else ' or above it'}.",
        "Run this in a dbt project, or name one with --project-dir.",
    )


@lru_cache(maxsize=64)  # a command asks for the layout several times
def _parsed(text: str, path: Path) -> Any:
    return parse_yaml(text, path)


class Layout:
    """The settings and folders of one project or package, from its `dbt_project.yml`."""

    def __init__(self, root: Path, cli_vars: dict[str, Any]) -> None:
        self.root = root
        self.file = root / PROJECT_FILE
        try:
            exists = self.file.exists()
            self._settings = (
                _parsed(read_text(self.file), self.file) if exists else {"name": root.name}
            )
            shared = read_yaml(root / "vars.yml") if (root / "vars.yml").is_file() else None
        except UsageError as error:
            raise SetupError(error.message, error.hint) from error
        if not isinstance(self._settings, dict) or not self._settings.get("name"):
            raise SetupError(f"{self.file} gives no project name.", "Add `name:` to it.")
        found = shared.get("vars") if isinstance(shared, dict) else None
        self.file_vars: dict[str, Any] = found if isinstance(found, dict) else {}  # dbt 1.12's
        self._vars = self.file_vars | cli_vars
        self.name = str(self.get("name"))

    def get(self, key: str) -> Any:
        return self.rendered(self._settings.get(key))

    @property
    def declared_vars(self) -> Any:
        """As they are written, with any Jinja."""
        return self.file_vars or self._settings.get("vars")

    def rendered(self, value: Any) -> Any:
        return render(value, self._vars, self.file)

    def folders(self, key: str) -> tuple[Path, ...]:
        names = self.get(key)
        if names is None:
            names = [_FOLDERS[key]] if _FOLDERS[key] else []
        if not isinstance(names, list):
            raise SetupError(f"`{key}` in {self.file} is not a list.", "Put it in brackets.")
        return tuple(Path(os.path.normpath(self.root / str(name))) for name in names)

    def installed(self) -> list["Layout"]:
        folder = self.root / str(self.get("packages-install-path") or "dbt_packages")
        files = sorted(folder.glob(f"*/{PROJECT_FILE}"))
        return [Layout(file.parent, self._vars) for file in files]

    def with_packages(self) -> list["Layout"]:
        """This project first, and then its installed packages."""
        return [self, *self.installed()]

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def files(self, *keys: str) -> dict[str, FileVersion]:
        """The files that dbt may read under these settings' folders, by their relative paths."""
        found: dict[str, FileVersion] = {}
        for folder in dict.fromkeys(folder for key in keys for folder in self.folders(key)):
            prefix = "" if folder == self.root else f"{self.relative(folder)}/"
            listings = _LISTINGS.get({})
            if (folder, prefix) not in listings:
                listings[folder, prefix] = dict(_walk(str(folder), prefix))
            found.update(listings[folder, prefix])
        return found

    def inputs(self) -> dict[str, FileVersion]:
        """Every file here that a parse depends on."""
        settings = {
            name: found for name in SETTINGS_FILES if (found := file_version(self.root / name))
        }
        return settings | self.files(*_FOLDERS)


def last_build(target_path: Path) -> FileVersion | None:
    """The version of the newest file in target/run, which `compile` and `show` don't write to."""
    # Generic tests change no data. Their SQL is in folders that are named after YAML files.
    return max(
        (file_version for _, file_version in _walk(str(target_path / "run"), "", YAML)),
        default=None,
    )


def _walk(
    folder: str, prefix: str, skip: tuple[str, ...] = ()
) -> Iterator[tuple[str, FileVersion]]:
    # This runs over every file on every question, and pathlib would take several times as long.
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.endswith(skip):
                    yield from _walk(entry.path, f"{prefix}{entry.name}/", skip)
            elif entry.name.lower().endswith(_ENDINGS) and entry.name[0] not in ".#~":
                try:
                    status = entry.stat()
                except OSError:  # a dead link, or a file that has just gone
                    continue
                yield prefix + entry.name, (status.st_mtime_ns, status.st_size)
