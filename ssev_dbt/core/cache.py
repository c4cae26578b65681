"""A disk cache that may be deleted, damaged or full at any time without changing an answer."""

import hashlib
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import write_file

# Raise this when a cached type changes shape or meaning.
LAYOUT = 4


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class Cache:
    """Stores one value per name. A value is returned only for the stamp it was stored with."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder  # None stores nothing
        self._decoded: dict[str, tuple[bytes, Any]] = {}  # by name, with its header

    def get(self, name: str, stamp: str, kind: Any, max_age: float | None = None) -> Any:
        """The stored value, decoded as `kind`, or None. `max_age` is in seconds."""
        if self.folder is None:
            return None
        path = self.folder / name
        with suppress(OSError, msgspec.DecodeError):
            if max_age is None or time.time() - path.stat().st_mtime < max_age:
                data = path.read_bytes()
                start = data.find(b"\n") + 1
                body = memoryview(data)[start:]  # a catalog has megabytes, so it is not copied
                if data[:start] == _header(stamp, body):
                    return msgspec.msgpack.decode(body, type=kind)
        return None

    def get_shared(self, name: str, stamp: str, kind: Any) -> Any:
        """`get` for a large value that no caller changes. It is decoded once for each content."""
        if self.folder is None:
            return None
        try:
            with (self.folder / name).open("rb") as file:
                header = file.readline(100) + stamp.encode()
        except OSError:
            return None
        known = self._decoded.get(name)
        if known is None or known[0] != header:
            known = self._decoded[name] = header, self.get(name, stamp, kind)
        return known[1]

    def put(self, name: str, stamp: str, value: Any) -> None:
        if self.folder is not None:
            body = msgspec.msgpack.encode(value)
            if name in self._decoded:
                self._decoded[name] = _header(stamp, body) + stamp.encode(), value
            with suppress(UsageError):
                write_file(self.folder / name, _header(stamp, body) + body)

    def has(self, name: str) -> bool:
        """Whether anything was stored under the name, with whatever stamp."""
        return self.folder is not None and (self.folder / name).exists()

    def drop(self, name: str) -> None:
        if self.folder is not None:
            with suppress(OSError):
                (self.folder / name).unlink()

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Keeps other threads and processes that want the same name waiting."""
        from filelock import FileLock

        with ExitStack() as held:
            if self.folder is not None:
                with suppress(OSError):  # a folder that we can't write to is no reason to stop
                    held.enter_context(FileLock(self.folder / f"{name}.lock"))
            yield


def _header(stamp: str, body: bytes | memoryview) -> bytes:
    return f"{digest(LAYOUT, stamp)} {zlib.crc32(body)}\n".encode()
