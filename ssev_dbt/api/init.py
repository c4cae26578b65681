"""`init`: a starting ssev.yml, the CI workflow and the coding-agent set-up."""

import json
import os
import textwrap
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from msgspec import Struct

from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.config import FILE_NAME
from ssev_dbt.core.errors import SsevError, UsageError
from ssev_dbt.core.journal import write_together
from ssev_dbt.core.wording import counted, printable
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.project import Project
from ssev_dbt.review.base import repository_root

WORKFLOW = ".github/workflows/dbt-ssev.yml"
SKILL = ".claude/skills/dbt-ssev/SKILL.md"
MCP_SERVERS = ".mcp.json"
NAMES_IN_FILE = 12
_EXTRAS = ("duckdb", "postgres", "snowflake", "bigquery")


class Setup(Struct, frozen=True):
    files: tuple[str, ...]  # those written, from the project's root
    kept: tuple[str, ...]  # those that were there already
    personal_columns: dict[str, list[str]] | None  # each name with its tables; None if unknown
    warnings: tuple[str, ...]
    hints: tuple[str, ...]
    has_workflow: bool
    has_agent: bool


def init(workspace: Workspace, ci: bool, agent: bool, confined: bool) -> Setup:
    project = workspace.project
    workspace.settings()  # a damaged or misnamed ssev.yml is named, and not written beside
    personal, warnings = _personal_columns(workspace)
    top = repository_root(project.root)
    folder = project.root.relative_to(top).as_posix()
    wanted = {project.root / FILE_NAME: _settings_file(personal)}
    if ci:
        wanted[top / WORKFLOW] = _workflow(project, folder)
    if agent:
        server = {"command": "dbt-ssev", "args": ["mcp", "--project-dir", folder]}
        wanted[top / SKILL] = _starter("SKILL.md")
        wanted[top / MCP_SERVERS] = (
            json.dumps({"mcpServers": {"dbt-ssev": server}}, indent=2) + "\n"
        )

    with project.writing(warnings.append):
        new = {path: text for path, text in wanted.items() if not os.path.lexists(path)}
        for path in new if confined else ():
            if not path.resolve().is_relative_to(project.root):
                raise UsageError(f"{path} lies outside the project.", "Use the command line.")
        write_together(project.root, new)

    hints = []
    if top / WORKFLOW in new:
        hints.append(f"In {WORKFLOW}, fill in OWNER and REVISION, and your target and its secret.")
    if agent and top / MCP_SERVERS not in new and top / SKILL in new:
        entry = json.dumps({"dbt-ssev": server})[1:-1]
        hints.append(f"Add this to `mcpServers` in {MCP_SERVERS}, unless it is there: {entry}")
    if top / SKILL in new:
        hints.append("The server for coding agents needs the `mcp` extra.")

    def label(path: Path) -> str:
        return Path(os.path.relpath(path, project.root)).as_posix()

    return Setup(
        tuple(map(label, new)),
        tuple(label(path) for path in wanted if path not in new),
        personal,
        tuple(warnings),
        tuple(hints),
        os.path.lexists(top / WORKFLOW),
        os.path.lexists(top / SKILL),
    )


def _personal_columns(workspace: Workspace) -> tuple[dict[str, list[str]] | None, list[str]]:
    """From names, marks and lineage, with no value read. Set-up may precede a working login."""
    found: set[tuple[str, str]] = set()
    try:
        with workspace.job() as job:
            found = _personal_in(job.catalog, job.executor.privacy)
            unbuilt = sum(out.cause == "unbuilt" for out in job.catalog.left_out)
        cause = f"Not built yet: {counted(unbuilt, 'table')}." if unbuilt else ""
    except SsevError as error:
        cause = error.message
    if cause:
        try:
            catalog = workspace.project.catalog(workspace.progress, workspace.offline)
        except SsevError:
            return None, [f"Personal columns are not listed. {cause}"]
        found |= _personal_in(catalog, Privacy(catalog, workspace.settings(), Cache(None)))
    tables: dict[str, list[str]] = {}
    for column, table in sorted(found):
        tables.setdefault(column, []).append(table)
    return tables, [f"{cause} Columns that dbt has no docs for may be missing."] if cause else []


def _personal_in(catalog: Catalog, privacy: Privacy) -> set[tuple[str, str]]:
    return {
        (column.name.lower(), table.name)
        for table in catalog.tables
        for column in table.columns
        if privacy.is_personal(table, column.name)
    }


def _settings_file(personal: Mapping[str, list[str]] | None) -> str:
    """The list is a comment. As a setting, it would stop each command once a column is renamed."""
    names = sorted(personal, key=lambda name: -len(personal[name])) if personal else []
    if (more := len(names) - NAMES_IN_FILE) > 0:
        names[NAMES_IN_FILE:] = [f"and {more:,} more"]
    listing = f"Taken to be personal, for the team to confirm: {', '.join(names) or 'none'}."
    sentence = " ".join(printable(listing).split()) if personal is not None else ""
    lines = [*textwrap.wrap(sentence, 96), "`dbt-ssev init` lists those that it finds, by table."]
    return _starter(FILE_NAME).replace("PERSONAL_COLUMNS", "\n# ".join(lines))


def _workflow(project: Project, folder: str) -> str:
    if "${{" in folder:
        raise UsageError(f"GitHub would run part of the name {folder}.", "Rename the folder.")
    text = _starter("workflow.yml")
    try:
        adapter = project.connection().adapter
    except SsevError:
        adapter = "postgres"  # the workflow's first lines say to swap it
    if adapter in _EXTRAS:
        text = text.replace("dbt-ssev[postgres]", f"dbt-ssev[{adapter}]")
    elif adapter.isidentifier():
        text = text.replace('"dbt-ssev[postgres]', f'dbt-{adapter} "dbt-ssev')
    return text.replace(
        'PROJECT_DIR: "."', f"PROJECT_DIR: {json.dumps(folder, ensure_ascii=False)}"
    )


def _starter(name: str) -> str:
    return (files("ssev_dbt") / "starter" / name).read_text(encoding="utf-8")
