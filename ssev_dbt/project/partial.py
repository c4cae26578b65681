"""Runs dbt on a project that has broken files, in a temporary mirror that leaves those out."""

import os
import re
import shutil
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import DbtFailed, SetupError, UsageError
from ssev_dbt.core.files import read_text
from ssev_dbt.project.layout import SETTINGS_FILES, YAML
from ssev_dbt.project.project import PARTIAL_PARSE, Project
from ssev_dbt.sql.jinja import CALL, Ref, read_call, without_config

MAX_ROUNDS = 20  # dbt stops at its first error, so each new cause costs one more run
_MISSING = re.compile(r"depends on a (?:node|source) named '([^']+)'[^.]*?(not found|disabled)")
_UNREADABLE = re.compile(r"Error reading \S+ (.+?\.ya?ml)\b")
_IGNORE_FILE = ".dbtignore"


class PartialProject:
    """The mirror is made of links, when first needed. The project's own files never change."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.broken: dict[Path, SetupError] = {}  # files with an error of their own
        self._downstream: dict[Path, SetupError] = {}  # files that depend on a broken one
        self.target_path = project.target_path
        self.manifest_path = project.target_path / "manifest.json"
        self._mirror: TemporaryDirectory[str] | None = None

    def __enter__(self) -> "PartialProject":
        return self

    def __exit__(self, *_: object) -> None:
        if self._mirror:
            self._mirror.cleanup()

    @property
    def set_aside(self) -> dict[Path, SetupError]:
        return self._downstream | self.broken

    def run(self, *args: str) -> None:
        flags = {}
        if self._mirror:
            flags = {"--project-dir": self._mirror.name, "--target-path": str(self.target_path)}
        self.project.run_dbt(*args, flags=flags)

    def substitute(self, path: Path, text: str | None) -> None:
        """Have dbt read `text` at this path in the project, or no file there for None."""
        try:
            self._write_mirror()
            real, place = self.project.root, self.target_path.parent
            for part in path.relative_to(self.project.root).parts[:-1]:
                real, place = real / part, place / part
                if place.is_symlink():
                    place.unlink()
                    shutil.copytree(real, place, copy_function=os.symlink)
                place.mkdir(exist_ok=True)
            (place / path.name).unlink(missing_ok=True)
            if text is not None:
                with (place / path.name).open("x", encoding="utf-8") as file:
                    file.write(text)
        except OSError as error:
            self.__exit__()
            message = f"Can't mirror the project in a temporary folder: {error}."
            raise SetupError(message, "On Windows, turn on Developer Mode for links.") from error

    def catalog_without_broken_files(self, error: SetupError) -> Catalog:
        """After a failed parse, the catalog of the other files. Raises if dbt names no file."""
        from ssev_dbt.project.manifest import read_catalog

        for _ in range(MAX_ROUNDS):
            if not self.set_aside_broken(error):
                break
            try:
                self.run("parse", "--write-json")
            except SetupError as another:
                error = another
            else:
                self.manifest_path = self.target_path / "manifest.json"
                return read_catalog(self.manifest_path)
        raise error

    def missing_models(self, error: SetupError) -> dict[str, list[Path]]:
        """The model that dbt did not find, and any more with its prefix, with what reads each."""
        found = _MISSING.search(error.message)
        if not (found and found[2] == "not found" and re.fullmatch(r"\w+", found[1])):
            return {}
        prefix, known = found[1].partition("_")[0] + "_", self.project.names()
        alike = [
            n for n in self._readers if re.fullmatch(rf"{prefix}\w+", n) and n.lower() not in known
        ]
        return {name: self._readers[name] for name in (found[1], *alike)}

    def _file_at_fault(self, error: SetupError) -> Path | None:
        """The file that dbt's error names. A macro's file counts only if no caller is named."""
        layout = self.project.layout
        text = error.message.replace("\\", "/")
        files = [name for name in layout.inputs() if name not in SETTINGS_FILES]
        macros = layout.files("macro-paths")
        named = [
            (name in macros, found.start(), name)
            for name in files
            if name in text and (found := re.search(rf"(?<![\w/]){re.escape(name)}\b", text))
        ]
        if unreadable := _UNREADABLE.search(text):
            named += [(False, 0, name) for name in files if name.endswith(f"/{unreadable[1]}")]
        paths = (self.project.root / name for *_, name in sorted(named))
        return next((path for path in paths if path not in self.set_aside), None)

    def set_aside_broken(self, error: SetupError) -> bool:
        """Set aside the file at fault, any with the same fault, and all that read them."""
        file_at_fault = self._file_at_fault(error)
        if "codec can't decode" in error.message:  # dbt doesn't say where
            faults = self._undecodable()
        else:
            faults = {file_at_fault: as_file_error(error)} if file_at_fault else {}
        if not faults:
            return False
        if missing := _MISSING.search(error.message):
            name, state = missing[1], "is disabled" if missing[2] == "disabled" else "doesn't exist"
            fault = SetupError(
                f"It depends on {name}, which {state}, so dbt can't parse the project.",
                f"Restore {name}, or point the ref() or source() at what replaced it.",
            )
            # Only one version, or one package's model of that name, may be gone.
            same_fault = (
                () if re.search("with version|in package", missing[0]) else self._readers[name]
            )
            faults = dict.fromkeys([*faults, *same_fault], fault)
        self.broken |= faults
        waiting = list(faults)
        for path in waiting:  # grows as it is walked
            is_node = not any(map(path.is_relative_to, self.project.analysis_paths))
            for reader in self._readers[path.stem] if is_node and path.suffix not in YAML else ():
                if reader not in self.set_aside:
                    message = f"It depends on {path.stem}, which dbt can't parse."
                    self._downstream[reader] = SetupError(message, f"Fix {path.stem} first.")
                    waiting.append(reader)
        try:
            self._write_mirror()
        except OSError:  # such as on Windows, without the right to make links
            return False
        return True

    def _undecodable(self) -> dict[Path, SetupError]:
        faults = {}
        for path in (self.project.root / name for name in self.project.layout.inputs()):
            try:
                if path.suffix != ".csv" and path not in self.broken:
                    read_text(path)
            except UsageError as error:
                faults[path] = SetupError(error.message, error.hint)
        return faults

    @cached_property
    def _readers(self) -> dict[str, list[Path]]:
        """The SQL files that name each model, or each `source.table`."""
        readers = defaultdict(list)
        folders = ("model-paths", "analysis-paths", "snapshot-paths", "test-paths")
        for name in self.project.layout.files(*folders):
            with suppress(UsageError):
                path = self.project.root / name
                code = read_text(path) if name.endswith(".sql") else ""
                for function, *names in literal_refs(code):
                    names = [part for part in names if not part.startswith("v=")]
                    readers[".".join(names if function == "source" else names[-1:])].append(path)
        return readers

    def _write_mirror(self) -> None:
        project = self.project
        if self._mirror is None:
            self._mirror = TemporaryDirectory(prefix="ssev-")
            for entry in project.root.iterdir():
                if entry.name != _IGNORE_FILE:
                    Path(self._mirror.name, entry.name).symlink_to(entry, entry.is_dir())
            self.target_path = Path(self._mirror.name, "ssev-target")
            self.target_path.mkdir()
            with suppress(FileNotFoundError):
                shutil.copy(project.target_path / PARTIAL_PARSE, self.target_path)
        own = project.root / _IGNORE_FILE
        lines = [read_text(own) if own.exists() else ""]
        for path in self.set_aside:
            lines.append("/" + re.sub(r"[\[\]*?\\]", r"\\\g<0>", project.layout.relative(path)))
        Path(self._mirror.name, _IGNORE_FILE).write_text("\n".join(lines), "utf-8")


def literal_refs(code: str) -> list[Ref]:
    return [read_call(call) for call in CALL.finditer(without_config(code))]


def as_file_error(error: SetupError) -> SetupError:
    """dbt's error, with a hint that points at one file."""
    hint = "Fix the file until `dbt compile` passes."
    if isinstance(error, DbtFailed):
        return type(error)(error.command, error.cause, hint)
    return SetupError(error.message, hint)
