"""Finds the profile and target that dbt would use, without importing dbt or keeping a secret."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ssev_dbt.core.cache import digest
from ssev_dbt.core.errors import InvalidYaml, Redactor, SetupError, UsageError
from ssev_dbt.core.files import read_yaml
from ssev_dbt.core.settings import DbtOptions
from ssev_dbt.project.environment import parse_vars, render
from ssev_dbt.project.layout import Layout

_SECRET = re.compile(r"pass|pwd|secret|token|private_key|access_key|keyfile_json", re.IGNORECASE)

_CLOUD_HINT = (
    "The dbt Cloud CLI keeps its credentials in dbt Cloud, where we can't use them. To run "
    "queries, add a profile `{profile}` with a read-only role to ~/.dbt/profiles.yml, and install "
    "dbt-ssev with its adapter in an environment of its own. Or run `dbt docs generate`, and then "
    "this command with --offline: it reads the artifacts in target/, and runs no query."
)


@dataclass(frozen=True)
class Target:
    file: Path
    profile: str
    name: str
    adapter: str
    schema: str
    database: str  # "" where the profile leaves it to the engine
    data_file: str  # DuckDB's
    in_memory: bool  # DuckDB with no file, which keeps nothing between commands
    is_default: bool  # it is the profile's default target, whatever the environment variables are
    stamp: str  # a digest of its settings, without the secrets


def find_target(layout: Layout, options: DbtOptions) -> Target:
    if not layout.file.exists():
        raise SetupError(
            f"There is no {layout.file.name} in {layout.root}.",
            "Name a project with --project-dir, or use the manifest here alone with --offline.",
        )
    cli_vars = parse_vars(options.vars)
    name = options.profile or layout.get("profile")
    if not name:
        raise SetupError(f"{layout.file} names no profile.", "Add `profile:`, or use --profile.")
    try:
        file, profile = _find_profile(str(name), layout.root, options.profiles_dir)
    except SetupError as error:
        if layout.get("dbt-cloud"):
            raise SetupError(error.message, _CLOUD_HINT.format(profile=name)) from None
        raise
    default = profile.get("target", "default")
    target = options.target or str(render(default, cli_vars, file))
    outputs = _mapping(profile.get("outputs"))
    if target not in outputs:
        raise SetupError(
            f"The profile {name} in {file} has no target {target}.",
            f"Choose one with --target: {_listed(outputs)}.",
        )
    public = {k: v for k, v in _mapping(outputs[target]).items() if not _SECRET.search(str(k))}
    output = render(public, cli_vars, file)
    if not output.get("type"):
        raise SetupError(f"The target {target} in {file} has no type.", "Add `type:` to it.")

    def first(*keys: str) -> str:
        return next((str(output[key]) for key in keys if output.get(key)), "")

    duckdb = output["type"] == "duckdb"
    data_file = first("path") if duckdb and ":" not in first("path")[2:] else ""
    return Target(
        file=file,
        profile=str(name),
        name=target,
        adapter=first("type"),
        schema=first("schema", "dataset") or ("main" if duckdb else ""),
        database=first("database", "dbname", "project", "catalog") or Path(data_file).stem,
        data_file=data_file,
        in_memory=duckdb and (first("path") or ":memory:").startswith(":memory:"),
        is_default=target == default,
        stamp=digest(name, target, sorted(output.items(), key=repr)),
    )


def redactor_for(file: Path, cli_vars: dict[str, Any]) -> Redactor:
    """A Redactor that knows the secrets in this profiles.yml."""

    def rendered(text: str) -> str:
        try:
            return str(render(text, cli_vars, file))
        except SetupError:  # not set, so dbt can't have printed it
            return ""

    redactor = Redactor()
    redactor.learn(_read(file), rendered)
    return redactor


def _find_profile(name: str, root: Path, given: str | None) -> tuple[Path, dict[str, Any]]:
    if given:
        folders = [Path(given).expanduser().resolve()]
    elif (Path.cwd() / "profiles.yml").is_file():
        folders = [Path.cwd(), root]
    else:
        # dbt 1 looks no further than the home folder; dbt 2 also looks in the project.
        folders = [Path.home() / ".dbt", root]
    folders = list(dict.fromkeys(folders))
    files = [file for folder in folders if (file := folder / "profiles.yml").is_file()]
    if not files:
        raise SetupError(
            f"There is no profiles.yml in {' or '.join(map(str, folders))}.",
            "Name its folder with --profiles-dir, or work without a warehouse with --offline.",
        )
    for file in files:
        if name in (profiles := _read(file)):
            return file, _mapping(profiles[name])
    raise SetupError(
        f"{file} has no profile {name}; it has {_listed(profiles)}.",
        "Add it, or use --profile or --profiles-dir.",
    )


def _read(file: Path) -> dict[str, Any]:
    try:
        return _mapping(read_yaml(file))
    except InvalidYaml as error:  # the parser's own words may quote a password
        raise SetupError(f"{error.summary}.", error.hint) from None
    except UsageError as error:
        raise SetupError(error.message, error.hint) from None


def _mapping(value: Any) -> dict[str, Any]:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def _listed(names: dict[str, Any]) -> str:
    return ", ".join(names) or "none"
