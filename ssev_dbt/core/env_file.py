"""Loads a project's `.env`, and remembers what it set: the file may have come with a clone."""

import os
import re
import sys
import threading
from pathlib import Path
from typing import NamedTuple

from ssev_dbt.core.errors import SetupError

# A `.env` may not set these. They could redirect a request, or change which certificates are
# trusted, which code runs, or where the user's consent is stored.
_SHELL_ONLY = re.compile(
    r"""(HTTPS?|ALL|NO|GRPC)_PROXY | SSL_CERT_(FILE|DIR) | SSLKEYLOGFILE | OPENSSL_\w+
    | \w+_CA_BUNDLE | NETRC | HOSTALIASES | LOCALDOMAIN | RES_OPTIONS
    | HF_\w+ | HUGGING_?FACE\w+ | OPENAI_CUSTOM_HEADERS | SSEV_ALLOW_ENDPOINTS
    | AZURE_\w*(AUTHORITY\w*|_DIR|_FILE|_PROXY) | (IDENTITY|IMDS|MSI)_ENDPOINT
    | HOME | USERPROFILE | (LOCAL)?APPDATA | XDG_\w+ | WIN_PD_OVERRIDE_\w+
    | PYTHON(PATH|HOME|USERBASE|WARNINGS|PYCACHEPREFIX|PLATLIBDIR|_DOTENV_DISABLED)
    | (LD|DYLD)_\w+ | BASH_ENV | GIT_(CONFIG\w*|SSH\w*|DIR|EXEC_PATH|EXTERNAL_DIFF)""",
    re.IGNORECASE | re.VERBOSE,
)
_DISABLED = "PYTHON_DOTENV_DISABLED"


class _LoadedVariable(NamedTuple):
    path: Path
    value: str
    expanded: bool  # from `${OTHER}`, which may be any secret


_lock = threading.Lock()
_loaded: dict[str, _LoadedVariable] = {}
_ignored: dict[Path, list[str]] = {}


def load(path: Path) -> None:
    """Set the file's variables. A variable that is already set keeps its value."""
    from dotenv.main import DotEnv

    if shell_value(_DISABLED).lower() in ("1", "true", "t", "yes", "y"):
        return
    written = DotEnv(path, encoding="utf-8-sig", interpolate=False).dict()
    values = DotEnv(path, encoding="utf-8-sig", override=False).dict()
    with _lock:
        # Importing dbt's command line loads the file whole, and our caller may have done that.
        maybe_loaded = "dbt.cli.main" in sys.modules and path not in _ignored
        ignored = []
        for name, value in values.items():
            if value is None:
                continue
            expanded, present = value != written[name], os.environ.get(name)
            if present is not None and not (maybe_loaded and (expanded or present == value)):
                continue
            if not _SHELL_ONLY.fullmatch(name):
                _set(name, _LoadedVariable(path, value if present is None else present, expanded))
            elif present is None:
                ignored.append(name)
            else:
                raise SetupError(
                    f"dbt may have set {name} in this process from {path}.",
                    f"Take it out of that file, or start Python with {_DISABLED}=1.",
                )
        if ignored:  # or dbt would load them after all, here and in its subprocess
            _set(_DISABLED, _LoadedVariable(path, "1", False))
        _ignored[path] = ignored


def ignored_variables() -> list[str]:
    with _lock:
        return sorted({name for names in _ignored.values() for name in names})


def shell_value(name: str) -> str:
    """A variable's value, unless a `.env` set it."""
    return "" if _source(name) else os.environ.get(name, "").strip()


def request_value(name: str) -> str:
    """The value of a variable that may become a part of a request to a model."""
    if (source := _source(name)) and source.expanded:
        raise SetupError(
            f"{source.path} builds {name} from other variables, which could give a secret away.",
            f"Write its value out there, or set {name} in your shell.",
        )
    return os.environ.get(name, "").strip()


def _set(name: str, loaded: _LoadedVariable) -> None:
    _loaded[_key(name)] = loaded
    os.environ[name] = loaded.value


def _source(name: str) -> _LoadedVariable | None:
    loaded = _loaded.get(_key(name))
    return loaded if loaded and loaded.value == os.environ.get(name) else None


def _key(name: str) -> str:
    return name.upper() if os.name == "nt" else name
