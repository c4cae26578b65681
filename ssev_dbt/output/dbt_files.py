"""The SQL file of an answer, and the YAML beside it."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Evidence, sql_digest
from ssev_dbt.core.files import read_text
from ssev_dbt.output.destination import Destination
from ssev_dbt.project.evidence import dump_yaml, evidence_block, with_evidence
from ssev_dbt.sql.jinja import escape


def answer_files(destination: Destination, sql: str, evidence: Evidence) -> dict[Path, str]:
    """The SQL comes first: if a kill lands between the two, SQL without its YAML does no harm."""
    evidence = replace(evidence, sql_digest=sql_digest(sql))
    return {
        destination.sql_path: sql.rstrip() + "\n",
        destination.yaml_path: _yaml(destination, evidence),
    }


def _yaml(destination: Destination, evidence: Evidence) -> str:
    old, path = destination.replaces, destination.yaml_path
    if old and read_text(path) != _whole_file(destination, old.evidence):
        return with_evidence(old, evidence)  # someone has added to it
    if not old and path.exists():
        raise UsageError(f"{path} was not generated, so it is kept.", "Choose another --name.")
    return _whole_file(destination, evidence)


def _whole_file(destination: Destination, evidence: Evidence) -> str:
    entry: dict[str, Any] = {
        "name": destination.name,
        "description": escape(evidence.question),
        "config": {"meta": {"ssev": evidence_block(evidence)}},
    }
    section = "models" if destination.kind == "model" else "analyses"
    return dump_yaml({"version": 2, section: [entry]})
