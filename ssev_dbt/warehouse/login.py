"""Lets dbt resolve a target's credentials and log in, with no project parse.

These calls are internal to dbt, so they are all kept here. They set none of dbt's global flags
and add no logger, so dbt stays silent and projects in one process don't disturb each other.
"""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ssev_dbt.core.errors import Redactor, SetupError, SsevError
from ssev_dbt.core.files import read_yaml
from ssev_dbt.core.parallel import IMPORTING
from ssev_dbt.core.settings import Connection
from ssev_dbt.sql.jinja import OPENER

EXTRAS = ("duckdb", "postgres", "snowflake", "bigquery")
_KEY_FILES = ("keyfile", "private_key_path", "sslcert", "sslkey", "sslrootcert")
_PLAIN_DUCKDB_KEYS = {"type", "path", "schema", "threads", "config_options"}


@dataclass
class PlainDuckDB:
    """The credentials of a target that only names a file, with the fields of dbt's that we read."""

    path: str
    config_options: dict[str, Any]
    attach: list[Any] = field(default_factory=list)


def plain_duckdb(connection: Connection) -> PlainDuckDB | None:
    """Such a target needs no adapter, which takes half a second to import."""
    if connection.adapter != "duckdb" or not find_spec("duckdb"):
        return None
    with suppress(SsevError, LookupError, TypeError):  # a login will say what is wrong
        target = _target(connection)
        path, options = target["path"], target.get("config_options") or {}
        is_plain = target.keys() <= _PLAIN_DUCKDB_KEYS and not OPENER.search(repr(target))
        if is_plain and isinstance(path, str) and ":" not in path[2:] and isinstance(options, dict):
            return PlainDuckDB(path, options) if path else None
    return None


class Login:
    def __init__(self, connection: Connection, redactor: Redactor) -> None:
        self.project_dir = Path(connection.project_dir)
        self.adapter = connection.adapter
        self._connection = connection
        self.credentials: Any = plain_duckdb(connection)
        if self.credentials:
            redactor.learn(_target(connection))
            return
        with IMPORTING:
            self._plugin = _plugin(connection.adapter)
            _set_dbt_context()
            try:
                self.credentials = self._credentials(redactor)
            except SsevError:
                raise
            except Exception as error:
                raise SetupError(
                    f"Target '{connection.target}' of profile '{connection.profile}' "
                    f"is not usable: {redactor.clean(_profile_problem(error))}.",
                    "Correct profiles.yml; `dbt debug` checks it.",
                ) from None

    def path(self, path: str) -> Path:
        """Where dbt would find a profile's path: it runs in the project's folder."""
        return self.project_dir / Path(path).expanduser()

    def open(self, credentials: Any = None) -> Any:
        """Log in, and return the driver's own connection or client."""
        _set_dbt_context()
        config = SimpleNamespace(
            credentials=credentials or self.credentials,
            profile_name=self._connection.profile,
            target_name=self._connection.target,
            threads=1,
            query_comment=None,
        )
        # dbt passes a multiprocessing context here, and takes only a lock from it.
        self._manager = self._plugin.adapter.ConnectionManager(config, threading)
        self._opened = self._manager.set_connection_name("dbt-ssev")
        return self._opened.handle

    def cancel(self) -> None:
        """Stop the running query in the adapter's own way."""
        self._manager.cancel(self._opened)

    def _credentials(self, redactor: Redactor) -> Any:
        connection = self._connection
        target = _target(connection)
        redactor.learn(target)
        if OPENER.search(repr(target)):
            # The renderer takes longer to import than the adapter, so plain targets go without.
            import yaml
            from dbt.config.renderer import ProfileRenderer

            renderer = ProfileRenderer(yaml.safe_load(connection.vars or "{}") or {})
            target = renderer.render_data(target)
            redactor.learn(target)
        fields = {key: value for key, value in target.items() if key not in ("type", "threads")}
        for key in _KEY_FILES:
            if isinstance(fields.get(key), str) and self.path(fields[key]).is_file():
                fields[key] = str(self.path(fields[key]))
        kind = self._plugin.credentials
        fields = kind.translate_aliases(fields)
        kind.validate(fields)
        return kind.from_dict(fields)


def _target(connection: Connection) -> Any:
    profiles = read_yaml(Path(connection.profiles_dir) / "profiles.yml")
    return profiles[connection.profile]["outputs"][connection.target]


def _plugin(adapter: str) -> Any:
    try:
        return import_module(f"dbt.adapters.{adapter}").Plugin
    except ImportError as error:
        package = f'"dbt-ssev[{adapter}]"' if adapter in EXTRAS else f"dbt-core dbt-{adapter}"
        raise SetupError(
            f"Can't load dbt's {adapter} adapter: {error}.", f"Run: pip install {package}"
        ) from None


def _set_dbt_context() -> None:
    from dbt_common.context import set_invocation_context

    set_invocation_context(os.environ)  # for this thread alone


def _profile_problem(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"profiles.yml has no {error}"
    if not hasattr(error, "validator"):
        return " ".join(str(error).split()).rstrip(".")
    # A schema error quotes the value at fault, which may be a password.
    invalid: Any = error
    if invalid.validator == "required":
        return str(invalid.message)
    return f"'{'.'.join(map(str, invalid.path))}' has a value of the wrong kind"
