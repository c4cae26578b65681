"""Reading users' files, and writing files so that a crash leaves none half written."""

import io
import json
import os
import shutil
import stat
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ssev_dbt.core.errors import InvalidYaml, UsageError

MAX_FILE_BYTES = 20_000_000
_YAML_HINTS = {"\t": "Indent with spaces, not tabs.", "`": "Remove the code fence."}


def read_bytes(path: Path, limit: int | None = MAX_FILE_BYTES) -> bytes:
    """Read a user's file. A pipe or a device is not opened, since it may never end."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            hint = "Name a file on disk, not a folder, a pipe or a device."
            raise UsageError(f"{path} is not a regular file.", hint)
        if limit and status.st_size > limit:
            raise UsageError(f"{path} is over the limit of {limit // 10**6} MB.", "Split it.")
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.", "Check the path.") from error


def read_text(path: Path, newline: str | None = None) -> str:
    """Read a file of the project, as dbt would. Pass `newline=""` to keep its line endings."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig", newline=newline).read()
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from error


def read_export(path: Path) -> str:
    """Read what another tool saved, in any form of Unicode. Other bytes come out as U+FFFD."""
    data = read_bytes(path)
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "replace").read()


def yaml_loader() -> Any:
    import yaml

    return getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_yaml(path: Path, unique_keys: bool = False) -> Any:
    return parse_yaml(read_text(path), path, unique_keys)


def parse_yaml(text: str, path: Path, unique_keys: bool = False) -> Any:
    """In YAML a repeated key silently wins. `unique_keys` rejects that at the top level."""
    import yaml

    loader = yaml_loader()
    try:
        if unique_keys and isinstance(top := yaml.compose(text, loader), yaml.MappingNode):
            for key, count in Counter(str(key.value) for key, _ in top.value).items():
                if count > 1:
                    raise UsageError(f"`{key}` appears twice in {path}.", "Merge the two.")
        return yaml.load(text, loader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or error
        lines = text.split("\n")
        line = lines[mark.line] if mark and mark.line < len(lines) else ""
        hint = _YAML_HINTS.get(line.lstrip(" ")[:1], "Fix it.")
        raise InvalidYaml(f"{path} is not valid YAML{where}", str(problem), hint) from error


def write_file(path: Path, content: str | bytes) -> None:
    """Replace a file in one step. Text is written as UTF-8, with its line endings as given."""
    with replacing(path) as staged:
        staged.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file to write, which takes the place of `path` only if the block succeeds."""
    path = path.resolve()  # a link is written through, as an editor would
    staged = path.with_name(temporary_name())
    try:
        stage(path, staged, b"")  # so that a private file's new text is private from the start
        staged.chmod(staged.stat().st_mode | stat.S_IWUSR)
        yield staged
        if path.exists():
            shutil.copymode(path, staged)
        staged.replace(path)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            staged.unlink()


def require_writable(path: Path) -> None:
    """Refuse a path that `replacing` would fail on, or should leave alone."""
    folder = Path(os.path.realpath(path)).parent
    try:
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(path.stat().st_mode):
                raise UsageError(f"{path} is not a regular file.", "Choose another name.")
            path.open("ab").close()
        if not folder.is_dir():
            raise UsageError(f"There is no folder {folder}.", "Create it, or choose another.")
        (probe := folder / temporary_name()).touch()
        probe.unlink()
    except OSError as error:
        raise unwritable(path, error) from error


def stage(path: Path, staged: Path, content: bytes) -> None:
    """Write `staged`, ready to take the place of `path`."""
    staged.parent.mkdir(parents=True, exist_ok=True)
    staged.write_bytes(content)
    if path.exists():
        shutil.copymode(path, staged)


def temporary_name() -> str:
    # dbt reads no file with this ending, so one that a kill leaves behind does no harm.
    return f".ssev-{uuid.uuid4().hex[:16]}.tmp"


def unwritable(path: Path, error: OSError) -> UsageError:
    message = f"Can't write {path}: {error.strerror or error}."
    return UsageError(message, "Nothing was changed. Fix that and run again.")
