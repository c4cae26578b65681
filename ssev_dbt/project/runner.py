"""Runs the user's dbt as a subprocess."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from pathlib import Path

from ssev_dbt.core.errors import SetupError
from ssev_dbt.core.redaction import Redactor

MAX_MESSAGE = 1500
_DECORATION = re.compile(r"\x1b\[[\d;]*m|^\d\d:\d\d:\d\d(?:\.\d+)? +", re.MULTILINE)
_TROUBLE = re.compile(r"^.*(?:error\b|^Traceback)", re.IGNORECASE | re.MULTILINE)
# dbt 2's backtrace and sign-off
_TRAILER = re.compile(r"^ +0: |^=+ Execution Summary", re.MULTILINE)


def find_program(name: str) -> str | None:
    """Beside our own Python, or else on PATH."""
    beside = os.pathsep.join((str(Path(sys.executable).parent), sysconfig.get_path("scripts")))
    program = shutil.which(name, path=beside) or shutil.which(name)
    return program and str(Path(program).absolute())


def find_dbt(on_path_first: bool = False) -> str:
    program = (on_path_first and shutil.which("dbt")) or find_program("dbt")
    if program is None:
        raise SetupError(
            "dbt is not installed here or on PATH.",
            "Install it with your adapter, or use an existing manifest with --offline.",
        )
    return str(Path(program).absolute())


def run(program: str, args: Sequence[str], root: Path, redactor: Callable[[], Redactor]) -> str:
    """Returns what dbt printed."""
    settings = {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8", "NO_COLOR": "1"}
    try:
        done = subprocess.run(
            [program, *args],
            cwd=root,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise SetupError(f"Can't start dbt: {error.strerror}.", "Reinstall it.") from error
    if done.returncode:
        output = redactor().clean(_DECORATION.sub("", done.stdout))
        cause = _cause(output) or f"it ended with code {done.returncode}"
        raise SetupError(
            f"`dbt {args[0]}` failed: {cause.rstrip('.')}.",
            f"Mend that until `dbt {args[0]}` passes, then run this again.",
        )
    return done.stdout


def _cause(output: str) -> str:
    _, announced, cause = output.partition("Encountered an error:")
    if not announced:
        trouble = _TROUBLE.search(output)
        cause = output[trouble.start() :] if trouble else output[-MAX_MESSAGE:]
    before, crashed, trace = cause.partition("Traceback (most recent call last):")
    if crashed:
        cause = before.strip() or trace.strip().rpartition("\n")[2]
    return " ".join(_TRAILER.split(cause)[0].split())[:MAX_MESSAGE]
