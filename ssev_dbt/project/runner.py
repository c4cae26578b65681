"""Runs the user's dbt as a subprocess, in which no Jinja can change the warehouse."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from importlib.metadata import distributions
from pathlib import Path

from ssev_dbt.core.errors import DbtFailed, DbtParseFailed, Redactor, SetupError
from ssev_dbt.project.environment import version_of

MAX_MESSAGE = 1500
_COLOURS_AND_TIMES = re.compile(r"\x1b\[[\d;]*m|^\d\d:\d\d:\d\d(?:\.\d+)? +", re.MULTILINE)
_FIRST_ERROR = re.compile(r"^.*(?:error\b|^Traceback)", re.IGNORECASE | re.MULTILINE)
# dbt 2's backtrace and closing summary
_TRAILER = re.compile(r"^ +0: |^=+ Execution Summary", re.MULTILINE)
# Not `-m`, which would import modules from the project's folder.
_READ_ONLY_DBT = f"""import atexit, gc, sys
gc.set_threshold(200_000)  # dbt's imports and manifest are many objects, and none is garbage
atexit.register(gc.freeze)  # nor need they be collected on the way out
sys.path = [*filter(None, sys.path), {str(Path(__file__).parents[2])!r}]
from ssev_dbt.warehouse.read_only_dbt import main
main()"""


class UnguardedDbt(SetupError):
    """This dbt can't be made read-only, so we don't let it run any Jinja."""


def find_program(name: str) -> str | None:
    """The program's path: beside our own Python, or else on PATH."""
    program = _beside_python(name) or shutil.which(name)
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
    """Run a dbt command, and return what it printed."""
    settings = {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8", "NO_COLOR": "1"}
    try:
        process = subprocess.run(
            [*_command(program, args[0]), *args],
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
    if process.returncode:
        cause = _cause(redactor().clean(_COLOURS_AND_TIMES.sub("", process.stdout)))
        raise failure(args[0], cause or f"it ended with code {process.returncode}")
    return process.stdout


def failure(command: str, cause: str) -> DbtFailed:
    cause = " ".join(_COLOURS_AND_TIMES.sub("", cause).split())[:MAX_MESSAGE]
    error_type = DbtParseFailed if command == "parse" else DbtFailed
    return error_type(
        command,
        f"{cause.rstrip('.')}.",
        f"Fix that until `dbt {command}` passes, then run this again.",
    )


def _command(program: str, subcommand: str) -> list[str]:
    if subcommand == "build":  # only our own demo project is ever built
        return [program]
    if _is_our_dbt_core(program):
        return [sys.executable, "-c", _READ_ONLY_DBT]
    if subcommand == "parse":  # it opens no connection
        return [program]
    raise UnguardedDbt(
        f"Only dbt can render it, and the dbt at {program} can't be kept from writing to the "
        "warehouse.",
        "That takes dbt-core 1.8 to 1.x, installed in the same environment as dbt-ssev.",
    )


def _is_our_dbt_core(program: str) -> bool:
    """Whether our own Python can start this dbt. dbt 2 and the dbt Cloud CLI are binaries."""
    beside = _beside_python("dbt")
    if beside and not Path(beside).samefile(program):
        return False
    core = next(iter(distributions(name="dbt-core")), None)
    if core is None or not (1, 8) <= version_of(core.version) < (2,):
        return False
    # With `pip install --user` or `--target`, the program lies elsewhere.
    scripts = (Path(str(f.locate())) for f in core.files or () if f.name in ("dbt", "dbt.exe"))
    return bool(beside) or any(s.resolve() == Path(program).resolve() for s in scripts)


def _beside_python(name: str) -> str | None:
    folders = (str(Path(sys.executable).parent), sysconfig.get_path("scripts"))
    return shutil.which(name, path=os.pathsep.join(folders))


def _cause(output: str) -> str:
    _, heading, cause = output.partition("Encountered an error:")
    if not heading:
        first_error = _FIRST_ERROR.search(output)
        cause = output[first_error.start() :] if first_error else output[-MAX_MESSAGE:]
    before, crashed, trace = cause.partition("Traceback (most recent call last):")
    if crashed:
        cause = before.strip() or trace.strip().rpartition("\n")[2]
    return _TRAILER.split(cause)[0].strip()
