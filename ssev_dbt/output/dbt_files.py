"""The SQL file of an answer, and the YAML beside it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Evidence, sql_digest
from ssev_dbt.core.files import read_text
from ssev_dbt.project.destination import Destination
from ssev_dbt.project.evidence import SavedAnswer, dump_yaml, evidence_block, with_evidence
from ssev_dbt.project.model_config import has_contract, require_columns
from ssev_dbt.project.yaml_entries import YamlEntry
from ssev_dbt.sql.jinja import config_calls, escape, with_config

_ONLY_MATERIALIZED = re.compile(r"""\{\{\s*config\(materialized=['"]\w+['"]\)\s*\}\}\s*""")
_AS_TABLE = "{{ config(materialized='table') }}\n\n"


def answer_files(destination: Destination, sql: str, evidence: Evidence) -> dict[Path, str]:
    old, path, sql = destination.replaces, destination.yaml_path, _with_old_config(destination, sql)
    evidence = replace(evidence, sql_digest=sql_digest(sql))
    if old and read_text(path) != _new_yaml(destination, old.evidence, {}):
        text = with_evidence(old, evidence)  # someone has added to it
    else:
        text = _new_yaml(destination, evidence, {})
    return {destination.sql_path: sql.rstrip() + "\n", path: text}


def model_files(
    destination: Destination,
    sql: str,
    properties: dict[str, Any],
    evidence: Evidence,
    warn: Callable[[str], None],
    shared_yaml: tuple[Path, str] | None = None,
) -> dict[Path, str]:
    """Like `answer_files`. A replaced model keeps the docs and tests that a person added.

    `shared_yaml` is the path and text of a file for a new model's entry to join, if it can.
    """
    from ssev_dbt.project.yaml_edit import with_model_entry
    from ssev_dbt.project.yaml_merge import entry_digests, merge_entry

    adds_rows = any("'incremental'" in call for call in config_calls(sql))
    old, path, sql = destination.replaces, destination.yaml_path, _with_old_config(destination, sql)
    if old and adds_rows:
        warn(f"Build {old.name} once with --full-refresh: its table holds the old query's rows.")
    if destination.in_incremental_folder and not config_calls(sql):
        sql = _AS_TABLE + sql
        warn(
            f"{destination.name} is set to be a table: dbt_project.yml makes its folder "
            "incremental, and with no is_incremental() filter each build could repeat its rows."
        )
    if destination.entry:  # dbt stops at a second entry for one model
        warn(_kept_entry(destination.name, destination.entry, evidence.columns))
        return {destination.sql_path: sql.rstrip() + "\n"}
    if old:
        require_columns(old, destination.config, evidence.columns)
        if has_contract(destination.config):
            warn(f"The column types of {old.name} were not compared with its contract.")
    entry = _entry(destination, evidence, properties)
    evidence = replace(evidence, sql_digest=sql_digest(sql), written=entry_digests(entry))
    whole = entry | {"config": {"meta": {"ssev": evidence_block(evidence)}}}
    if old is None and shared_yaml and (joined := with_model_entry(shared_yaml[1], whole)):
        path, text = shared_yaml[0], joined
    elif old is None:
        text = _new_yaml(destination, evidence, properties)
    else:
        text, retired = merge_entry(with_evidence(old, evidence), path, entry, old.evidence.written)
        if retired:
            warn(f"No longer columns, so commented out in {path.name}: {', '.join(retired)}.")
    return {destination.sql_path: sql.rstrip() + "\n", path: text}


def require_unchanged(saved: SavedAnswer) -> None:
    """An editor or another command may have written to it while we waited for a reply."""
    if read_text(saved.sql_path) != saved.sql:
        message = f"{saved.sql_path.name} changed while this ran, so nothing was written."
        raise UsageError(message, "Run the command again.")


def _kept_entry(name: str, entry: YamlEntry, columns: tuple[str, ...]) -> str:
    missing = entry.columns - {column.lower() for column in columns}
    if tested := sorted(missing & entry.tested):
        message = f"{entry.path} tests columns that {name} would lack: {', '.join(tested)}."
        raise UsageError(message, "Remove that entry, and run this again.")
    lacks = (
        f" It lists columns that are not there: {', '.join(sorted(missing))}." if missing else ""
    )
    return f"{entry.path} already describes {name}, so no YAML or evidence was written.{lacks}"


def _with_old_config(destination: Destination, sql: str) -> str:
    if destination.replaces is None:
        return sql
    require_unchanged(destination.replaces)
    old = destination.replaces.sql
    # Where the old config() sets more, it stays, and dbt takes the later of the two.
    return with_config(_ONLY_MATERIALIZED.sub("", old) if config_calls(sql) else old, sql)


def _entry(destination: Destination, evidence: Evidence, more: dict[str, Any]) -> dict[str, Any]:
    return {"name": destination.name, "description": escape(evidence.question), **more}


def _new_yaml(destination: Destination, evidence: Evidence, properties: dict[str, Any]) -> str:
    if not destination.replaces and (path := destination.yaml_path).exists():
        raise UsageError(f"{path} was not generated, so it is kept.", "Choose another --name.")
    entry = _entry(destination, evidence, properties)
    entry["config"] = {"meta": {"ssev": evidence_block(evidence)}}
    section = "models" if destination.kind == "model" else "analyses"
    return dump_yaml({"version": 2, section: [entry]})
