"""dbt's environment variables, and the Jinja that its project and profile files may hold."""

import os
import re
from pathlib import Path
from typing import Any

from ssev_dbt.core import env_file
from ssev_dbt.core.errors import SetupError
from ssev_dbt.sql.jinja import OPENER

_ENV_VAR = re.compile(r"""env_var\s*\(\s*(?:var\s*=\s*)?\\?['"]+([^'"\\]+)""")


def dbt_variable(name: str) -> str | None:
    """The value of DBT_ENGINE_<name>, or else of DBT_<name>."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}") or None


def variables_named(text: str) -> set[str]:
    return set(_ENV_VAR.findall(text))


def load_dotenv(folder: Path) -> None:
    """Load the nearest `.env`, as dbt does from 1.12 on. Variables already set are kept."""
    paths = (parent / ".env" for parent in (folder, *folder.parents))
    if (path := next(filter(Path.is_file, paths), None)) is None:
        return
    from importlib.metadata import distributions

    if all(version_of(dbt.version) >= (1, 12) for dbt in distributions(name="dbt-core")):
        try:
            env_file.load(path)
        except (OSError, ValueError):
            raise SetupError(f"Can't read {path}.", "Save it as UTF-8 text.") from None


def version_of(text: str) -> tuple[int, int, int]:
    major, minor, patch, *_ = (*map(int, re.findall(r"\d+", text)), 0, 0, 0)
    return major, minor, patch


def parse_vars(text: str | None) -> dict[str, Any]:
    import yaml

    hint = 'Write it as in dbt: --vars "{key: value}".'
    try:
        values = yaml.safe_load(text) if text else {}
    except (yaml.YAMLError, ValueError):
        raise SetupError("--vars is not valid YAML.", hint) from None
    if not isinstance(values, dict):
        raise SetupError("--vars is not a YAML mapping.", hint)
    return values


def render(value: Any, cli_vars: dict[str, Any], file: Path) -> Any:
    """Render the strings in a value from `file`. An error never quotes the value."""
    if isinstance(value, dict):
        return {key: render(item, cli_vars, file) for key, item in value.items()}
    if isinstance(value, list):
        return [render(item, cli_vars, file) for item in value]
    if not isinstance(value, str) or not OPENER.search(value):
        return value
    from jinja2.sandbox import SandboxedEnvironment

    def env_var(var: str, default: str | None = None) -> str:
        if (found := os.environ.get(var, default)) is None:
            raise SetupError(f"{file} needs the environment variable {var}.", "Set it.")
        return found

    def var(name: str, *default: Any, **named: Any) -> Any:
        defaults = (*default, *named.values())
        if name not in cli_vars and not defaults:
            raise SetupError(f"{file} needs the variable {name}.", "Give it with --vars.")
        return cli_vars[name] if name in cli_vars else defaults[0]

    jinja = SandboxedEnvironment()
    jinja.filters.update(dict.fromkeys(("as_bool", "as_number", "as_native", "as_text"), str))
    try:
        return jinja.from_string(value).render(env_var=env_var, var=var)
    except SetupError:
        raise
    except Exception:
        # dbt offers more functions than these two, so leave the value for dbt to render.
        return value
