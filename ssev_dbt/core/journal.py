"""Writes several files of a project all or nothing, even if the process is killed half way.

The journal lies beside dbt_project.yml, where `dbt clean` leaves it. It names files to write and
to delete, so it is trusted only where it was made. Its seal is the inode and change time of its own
`.gitignore`, which no clone, copy or archive can reproduce.

The caller holds the project's write lock.
"""

import os
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path

import msgspec

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import stage, temporary_name, unwritable

FOLDER = ".ssev-journal"
_ENTRIES, _SEAL = "entries", ".gitignore"


class _FileChange(msgspec.Struct, frozen=True):
    path: str  # from the project's root
    staged: str  # the name of the temporary file beside it that holds the new content
    old: bytes | None  # None where there was no file
    new: bytes


class _Journal(msgspec.Struct, frozen=True):
    seal: str
    entries: list[_FileChange]


def write_together(root: Path, files: Mapping[Path, str]) -> None:
    """Write every file or none, as UTF-8 with the line endings given."""
    entries, placed = [], False
    path = root / FOLDER  # the file being worked on, which an error names
    try:
        for given, text in files.items():
            path = given.resolve()  # a link is written through, as an editor would
            if (old := _content(path)) != (new := text.encode()):
                entries.append(_FileChange(os.path.relpath(path, root), temporary_name(), old, new))
        path = root / FOLDER
        _begin(path, entries)
        # All are staged in order and then placed in order, so the staged files that a kill
        # leaves tell how far it got.
        for entry in entries:
            path = root / entry.path
            stage(path, _staged(root, entry), entry.new)
        for entry in entries:
            path = root / entry.path
            _staged(root, entry).replace(path)
        placed = True
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):  # the journal stays, and the next command tries again
            if not placed:
                _undo(root, entries)
            _end(root, entries)


def is_interrupted(root: Path) -> bool:
    folder = root / FOLDER
    return not folder.is_symlink() and any(os.path.lexists(folder / n) for n in (_SEAL, _ENTRIES))


def recover(root: Path) -> str:
    """Finish or undo a write that was cut short. Returns what to tell the user, if anything."""
    if not is_interrupted(root):
        return ""
    try:
        journal, note = _read(root / FOLDER), ""
        if journal and journal.seal != _seal(root / FOLDER):
            journal = None
            note = f"Ignored {FOLDER}, which was made elsewhere. See `git status` for a half write."
        if journal and journal.entries:
            note = _finish_or_undo(root, journal.entries)
        _end(root, journal.entries if journal else ())
    except OSError as error:
        message = f"Can't recover from an interrupted write: {error.filename}: {error.strerror}."
        raise UsageError(message, f"Fix that, or delete {root / FOLDER}.") from error
    return note


def _finish_or_undo(root: Path, entries: Sequence[_FileChange]) -> str:
    names = ", ".join(entry.path for entry in entries)
    still_staged = [_staged(root, entry).exists() for entry in entries]
    unchanged = [_content(root / entry.path) == entry.old for entry in entries]
    # Finish only if all files were staged, placing them had begun, and none was edited since.
    was_placing = not still_staged[0] and (still_staged[-1] or not any(still_staged))
    if was_placing and still_staged == unchanged:
        for entry in compress(entries, still_staged):
            _staged(root, entry).replace(root / entry.path)
        return f"Finished an interrupted write of {names}."
    _undo(root, entries)
    edited = ", ".join(e.path for e in entries if _content(root / e.path) != e.old)
    kept = f" Kept as edited since: {edited}." if edited else ""
    return f"Undid an interrupted write of {names}.{kept}"


def _undo(root: Path, entries: Sequence[_FileChange]) -> None:
    """Only a file that still holds just what we wrote is touched."""
    for entry in entries:
        if _content(path := root / entry.path) != entry.new:
            continue
        if entry.old is None:
            path.unlink()
        else:
            stage(path, _restored(root, entry), entry.old)
            _restored(root, entry).replace(path)


def _begin(folder: Path, entries: list[_FileChange]) -> None:
    if folder.is_symlink():
        raise UsageError(f"{folder} is a link, so nothing was written.", "Delete it.")
    folder.mkdir(exist_ok=True)
    with (folder / _SEAL).open("xb") as seal:
        seal.write(b"*\n")
    with (folder / _ENTRIES).open("xb") as journal:
        journal.write(msgspec.msgpack.encode(_Journal(_seal(folder), entries)))


def _end(root: Path, entries: Sequence[_FileChange]) -> None:
    for entry in reversed(entries):
        for leftover in (_restored(root, entry), _staged(root, entry)):
            if os.path.lexists(leftover):
                leftover.unlink()
    if not (folder := root / FOLDER).is_symlink():
        for name in (_ENTRIES, _SEAL):
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()


def _read(folder: Path) -> _Journal | None:
    """None if the journal is incomplete, in which case no other file was touched yet."""
    if (folder / _ENTRIES).is_symlink():
        return None
    try:
        return msgspec.msgpack.decode(_content(folder / _ENTRIES) or b"", type=_Journal)
    except (msgspec.DecodeError, ValueError):
        return None


def _seal(folder: Path) -> str:
    try:
        status = (folder / _SEAL).lstat()
    except FileNotFoundError:
        return uuid.uuid4().hex  # matches no journal
    return f"{status.st_ino} {status.st_ctime_ns}"


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _staged(root: Path, entry: _FileChange) -> Path:
    return (root / entry.path).with_name(entry.staged)


def _restored(root: Path, entry: _FileChange) -> Path:
    return _staged(root, entry).with_suffix(".old")
