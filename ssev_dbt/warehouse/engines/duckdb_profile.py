"""A DuckDB profile, changed so that opening it can write nothing."""

import copy
import re
from pathlib import Path
from typing import Any

_NOT_A_FILE = re.compile(r":memory:|[a-z][a-z0-9_]+:", re.I)


def read_only_credentials(profile: Any, project_dir: Path) -> Any:
    """The profile, less every file that is not there yet: opening one would create it."""
    credentials = copy.copy(profile)
    credentials.path = _located(credentials.path, project_dir) or ":memory:"
    if not credentials.path.startswith(":memory:"):
        options = credentials.config_options or {}
        credentials.config_options = {**options, "access_mode": "read_only"}
    credentials.attach = []
    for attachment in map(copy.copy, profile.attach or ()):
        options = dict(getattr(attachment, "options", None) or {})  # older adapters have none
        options.pop("read_only", None)
        if (attachment.type or options.get("type") or "duckdb").lower() in ("duckdb", "sqlite"):
            attachment.path = _located(attachment.path, project_dir)
        if attachment.path and not attachment.path.startswith(":memory:"):
            attachment.read_only, attachment.options = True, options
            credentials.attach.append(attachment)
    return credentials


def _located(path: str, project_dir: Path) -> str | None:
    lake = "ducklake:" if path.startswith("ducklake:") else ""
    if _NOT_A_FILE.match(path.removeprefix(lake)):
        return path
    file = project_dir / Path(path.removeprefix(lake)).expanduser()
    return f"{lake}{file}" if file.exists() else None
