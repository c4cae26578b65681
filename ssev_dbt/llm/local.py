"""The embedded model as a `ChatModel`. It starts `engine` in a subprocess and talks to it."""

import json
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import convert
from msgspec.structs import replace

from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import ModelSpec
from ssev_dbt.llm.completion import Completion, Messages, Tool, tool_calls_as_text

# The engine must import what we import, and nothing from the user's working folder.
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; import ssev_dbt.llm.engine as e; e.main(sys.argv[1])"
)
# On a CPU the engine never evicts from its prefix cache, so it is replaced once it has grown.
MAX_GROWTH = 2 * 10**9


class LocalModel:
    """Serves one call at a time, so a prefix that prompts share is computed once."""

    def __init__(self, spec: ModelSpec, progress: Progress) -> None:
        if not find_spec("mistralrs"):
            raise ModelError(
                "The embedded model's engine is not installed.",
                "Run: pip install 'dbt-ssev[local]'",
            )
        self.abilities = replace(spec.abilities, tool_calls=False)  # we give the engine no tools
        self._spec = spec
        self._progress = progress
        self._lock = threading.Lock()
        self._worker: _EngineProcess | None = None
        self._closed = False

    def complete(self, messages: Messages, tools: Sequence[Tool] = ()) -> Completion:
        request = [tool_calls_as_text(messages), self._spec.max_tokens, self._spec.context_window]
        return convert(self._ask(request), Completion)

    def check(self) -> str:
        return f"{self._ask(None)['text']} on this machine"

    def close(self) -> None:
        self._closed = True
        if worker := self._worker:
            worker.stop()

    def _ask(self, request: Any) -> Any:
        with self._lock:
            if not self._closed and not (self._worker and self._worker.stop.alive):
                self._worker = _EngineProcess(self._spec.name.partition(":")[2])
            if self._closed or not self._worker:
                self.close()
                raise ModelError("The embedded model was closed.", "Ask again.")
            reply = self._worker.ask(request, self._progress)
            if self._worker.memory_growth() > MAX_GROWTH:
                self._worker.stop()
            return reply


class _EngineProcess:
    def __init__(self, name: str) -> None:
        paths = [path for path in sys.path if path] + [str(Path(__file__).parents[2])]
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, name, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.stop = weakref.finalize(self, _kill, self._process)  # also runs at exit
        self._sizes: list[int] = []

    def memory_growth(self) -> int:
        """Bytes of memory gained since the first time that this was asked."""
        import psutil

        with suppress(psutil.Error):
            self._sizes.append(psutil.Process(self._process.pid).memory_info().rss)
            return self._sizes[-1] - self._sizes[0]
        return 0

    def ask(self, request: Any, progress: Progress) -> Any:
        kind, values = "", []
        try:
            assert self._process.stdin and self._process.stdout
            with suppress(OSError, ValueError):  # its pipes closed under us
                self._process.stdin.write(json.dumps(request).encode() + b"\n")
                self._process.stdin.flush()
                for line in self._process.stdout:
                    kind, *values = json.loads(line)
                    if kind in ("done", "error"):
                        break
                    getattr(progress, kind)(*values)
        finally:
            if kind not in ("done", "error"):  # or the next caller would get this one's reply
                self.stop()
        if kind == "done":
            return values[0]
        if kind == "error":
            raise ModelError(*values)
        raise ModelError(
            f"The embedded model stopped (exit code {self._process.wait()}).",
            "It may have run out of memory. Free some, or use a smaller model.",
        )


def _kill(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
