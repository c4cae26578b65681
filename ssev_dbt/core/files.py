"""Reading users' files, and writing files so that a crash leaves none half done."""

import os
import shutil
import uuid
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ssev_dbt.core.errors import UsageError

MAX_FILE_BYTES = 20_000_000
_YAML_HINTS = {"\t": "Indent with spaces, not tabs.", "`": "Remove the code fence."}


def read_text(path: Path, newline: str | None = None) -> str:
    """Read a user's file. Pass `newline=""` to keep its line endings."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(
                f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB.", "Split it."
            )
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            return file.read()
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from error
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.", "Check the path.") from error


def read_yaml(path: Path, unique_keys: bool = False) -> Any:
    """YAML lets a repeated key replace the first in silence. `unique_keys` refuses that on top."""
    import yaml

    text, loader = read_text(path), getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        if unique_keys and isinstance(top := yaml.compose(text, loader), yaml.MappingNode):
            for key, count in Counter(str(key.value) for key, _ in top.value).items():
                if count > 1:
                    raise UsageError(f"`{key}` stands twice in {path}.", "Merge the two.")
        return yaml.load(text, loader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or error
        opening = "".join(text.split("\n")[mark.line :][:1]).lstrip(" ")[:1] if mark else ""
        hint = _YAML_HINTS.get(opening, "Mend it.")
        raise UsageError(f"{path} is not valid YAML{where}: {problem}.", hint) from error


def write_all(files: Mapping[Path, str | bytes]) -> None:
    """Write every file or none. Text is written as UTF-8, with its line endings as given."""
    # A link is written through, as an editor would.
    contents = {
        path.resolve(): content.encode() if isinstance(content, str) else content
        for path, content in files.items()
    }
    staged = {path: _beside(path) for path in contents}
    backups = {path: _beside(path) for path in contents if path.exists() and len(contents) > 1}
    placed: list[Path] = []
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path].write_bytes(content)
            if path.exists():
                shutil.copymode(path, staged[path])
            if path in backups:
                shutil.copy2(path, backups[path])
        for path in contents:
            staged[path].replace(path)
            placed.append(path)
    except BaseException as error:
        if len(placed) < len(contents):
            for done in placed:
                backups[done].replace(done) if done in backups else done.unlink()
        if isinstance(error, OSError):
            message = f"Can't write {path}: {error.strerror}."
            raise UsageError(message, "Nothing was changed. Mend that and run again.") from error
        raise
    finally:
        for leftover in (*staged.values(), *backups.values()):
            with suppress(OSError):
                leftover.unlink()


def _beside(path: Path) -> Path:
    # dbt reads no file with this ending, so one that a kill leaves behind does no harm.
    return path.with_name(f".ssev-{os.getpid()}-{uuid.uuid4().hex[:8]}.tmp")
