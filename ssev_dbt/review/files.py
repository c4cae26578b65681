"""Which files `check` looks at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ssev_dbt.core.errors import UsageError, did_you_mean, nearest
from ssev_dbt.core.files import read_text
from ssev_dbt.project.evidence import SavedAnswer, saved_answers
from ssev_dbt.project.project import Project


@dataclass(frozen=True)
class CheckedFile:
    path: Path
    label: str  # its path from the project's root
    saved: SavedAnswer | None = None  # None for a file with no evidence that can be read
    damage: UsageError | None = None

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def ours(self) -> bool:
        return bool(self.saved or self.damage)

    @cached_property
    def code(self) -> str:
        """Empty where the file can't be read, which whoever compiles it reports."""
        try:
            return self.saved.sql if self.saved else read_text(self.path)
        except UsageError:
            return ""


def files_to_check(
    project: Project, names: Sequence[str], everything: bool, hook: bool
) -> list[CheckedFile]:
    """With `hook`, the names are a commit's files, and those that aren't ours are passed over."""
    known = _known(project)
    default = [file for file in known if file.ours or everything]
    if not names:
        return default
    index = _index(default if hook else known)
    chosen: set[Path] = set()
    for name in names:
        keys: list[str | Path] = [name.lower().removesuffix(".sql"), *_places(project, name)]
        found = next((index[key] for key in keys if key in index), None)
        if found is None and not hook:
            raise _unknown(name, known)
        chosen.update(file.path for file in found or ())
    return [file for file in known if file.path in chosen]


def _known(project: Project) -> list[CheckedFile]:
    """Every generated file, every analysis, and each file whose evidence can't be read."""
    layout = project.layout
    damaged: dict[Path, UsageError] = {}
    saved = {answer.sql_path: answer for answer in saved_answers(project, damaged)}
    names = (name for name in layout.files("analysis-paths") if name.lower().endswith(".sql"))
    paths = {*saved, *damaged, *(project.root / name for name in names)}
    found = [CheckedFile(p, layout.relative(p), saved.get(p), damaged.get(p)) for p in paths]
    if (ignore_file := project.root / ".dbtignore").is_file():
        from pathspec import GitIgnoreSpec

        ignored = GitIgnoreSpec.from_lines(read_text(ignore_file).splitlines())
        found = [file for file in found if not ignored.match_file(file.label)]
    return sorted(found, key=lambda file: file.label)


def _index(known: list[CheckedFile]) -> dict[str | Path, list[CheckedFile]]:
    """By name, by the path of either of its files, and by each folder above it."""
    index: dict[str | Path, list[CheckedFile]] = {}
    for file in known:
        path = file.path.resolve()
        keys: set[str | Path] = {file.name.lower(), path, *path.parents}
        if file.saved:
            keys.add(file.saved.yaml_path.resolve())
        elif file.damage:
            keys.add(path.with_suffix(".sql"))
        for key in keys:
            index.setdefault(key, []).append(file)
    return index


def _places(project: Project, name: str) -> list[Path]:
    if not name.strip() or "\0" in name:
        return []
    return [Path(name).resolve(), (project.root / name).resolve()]


def _unknown(name: str, known: list[CheckedFile]) -> UsageError:
    near = nearest(Path(name).stem, (file.name for file in known), 1)
    hint = did_you_mean(near, "Give its name, or the path of its file.")
    return UsageError(f"No generated file or analysis is called {name}.", hint)
