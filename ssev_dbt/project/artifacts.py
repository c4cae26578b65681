"""Decodes the fields of manifest.json that we use, and ignores all others.

dbt's own artifact classes are not used: they are slow to import, and fit only one dbt version.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct, field

from ssev_dbt.core.errors import SetupError, UsageError
from ssev_dbt.core.files import read_bytes

OLDEST_SCHEMA = 11  # dbt 1.7
RELATIONS = ("model", "seed", "snapshot", "source")
_PARSE_HINT = "Run `dbt parse` to write it again."
T = TypeVar("T")


class Tagged(Struct, gc=False):
    meta: dict[str, Any] | None = None
    tags: list[Any] | str | None = None
    policy_tags: list[Any] | None = None


class Config(Tagged, gc=False):
    enabled: bool | None = None
    materialized: str | None = None
    access: str | None = None
    schema: str | None = None
    where: str | None = None
    partition_by: Any = None
    require_partition_filter: Any = None
    sql_header: Any = None
    pre_hook: Any = field(default=None, name="pre-hook")
    post_hook: Any = field(default=None, name="post-hook")
    # Snapshots
    unique_key: Any = None
    dbt_valid_to_current: str | None = None
    hard_deletes: str | None = None
    snapshot_meta_column_names: dict[str, str | None] | None = None


class Constraint(Struct, gc=False):
    type: str = ""
    columns: list[str] | None = None
    to: str | None = None
    to_columns: list[str] | None = None
    expression: str | None = None


class NodeColumn(Tagged, gc=False):
    name: str = ""
    description: str | None = None
    data_type: str | None = None
    granularity: str | None = None
    constraints: list[Constraint] | None = None
    config: Tagged | None = None


class DependsOn(Struct, gc=False):
    nodes: list[str] | None = None
    macros: list[str] | None = None


class TestMetadata(Struct, gc=False):
    name: str = ""
    kwargs: dict[str, Any] = {}


class Node(Tagged, gc=False):
    unique_id: str = ""
    name: str = ""
    resource_type: str = ""
    package_name: str = ""
    original_file_path: str = ""
    patch_path: str | None = None
    created_at: float | None = None
    description: str | None = None
    config: Config = field(default_factory=Config)
    columns: dict[str, NodeColumn] | None = None
    constraints: list[Constraint] | None = None
    depends_on: DependsOn = field(default_factory=DependsOn)
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    relation_name: str | None = None
    language: str | None = None
    raw_code: str | None = None
    access: str | None = None
    version: str | int | float | None = None
    latest_version: str | int | float | None = None
    time_spine: dict[str, Any] | None = None
    # Sources
    source_name: str = ""
    identifier: str | None = None
    source_meta: dict[str, Any] | None = None
    # Tests
    test_metadata: TestMetadata | None = None
    attached_node: str | None = None

    @property
    def path(self) -> str:
        return self.original_file_path.replace("\\", "/")

    @property
    def generated(self) -> bool:
        return "ssev" in (self.config.meta or {}) or "ssev" in (self.meta or {})


class Metadata(Struct):
    dbt_schema_version: str
    dbt_version: str = ""
    generated_at: str = ""
    project_name: str | None = None
    adapter_type: str | None = None


class _ManifestJson(Struct):
    metadata: Metadata
    nodes: dict[str, Raw]
    sources: dict[str, Raw] = {}
    macros: dict[str, Raw] = {}
    disabled: dict[str, list[Raw]] | None = None
    metrics: dict[str, Raw] | None = None
    semantic_models: dict[str, Raw] | None = None
    saved_queries: dict[str, Raw] | None = None
    functions: dict[str, Raw] | None = None


@dataclass(frozen=True)
class Manifest:
    metadata: Metadata
    relations: list[Node]
    tests: list[Node]
    analyses: list[Node]
    disabled: list[Node]
    metrics: list[Raw]
    semantic_models: list[Raw]
    operations: list[Node]  # the on-run-start and on-run-end hooks
    macros: dict[str, Raw]
    saved_queries: list[Raw]
    functions: list[Raw]


def read_artifact(path: Path, kind: type[T], hint: str) -> T:
    try:
        return msgspec.json.decode(read_bytes(path, limit=None), type=kind)
    except UsageError as error:
        raise SetupError(error.message, hint) from error
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path} is damaged ({error}).", hint) from error


def read_manifest(path: Path) -> Manifest:
    document = read_artifact(path, _ManifestJson, _PARSE_HINT)
    schema = re.search(r"manifest/v(\d+)", document.metadata.dbt_schema_version)
    if not schema:
        raise SetupError(f"{path} is not a dbt manifest.", _PARSE_HINT)
    if int(schema[1]) < OLDEST_SCHEMA:
        raise SetupError(
            f"{path} is from dbt {document.metadata.dbt_version}, which is too old.",
            "Run `dbt parse` with dbt 1.7 or later.",
        )
    decode = msgspec.json.Decoder(Node).decode

    def enabled(*kinds: str) -> list[Node]:
        raws = (document.nodes | document.sources).items()
        nodes = (decode(raw) for key, raw in raws if key.partition(".")[0] in kinds)
        return [node for node in nodes if node.config.enabled is not False]

    try:
        return Manifest(
            document.metadata,
            relations=sorted(enabled(*RELATIONS), key=lambda node: node.unique_id),
            tests=sorted(enabled("test"), key=lambda node: node.unique_id),
            analyses=sorted(enabled("analysis"), key=lambda node: node.unique_id),
            disabled=[
                decode(raw)
                for key, raws in (document.disabled or {}).items()
                if key.partition(".")[0] in (*RELATIONS, "analysis")
                for raw in raws
            ],
            metrics=list((document.metrics or {}).values()),
            semantic_models=list((document.semantic_models or {}).values()),
            operations=enabled("operation"),
            macros=document.macros,
            saved_queries=list((document.saved_queries or {}).values()),
            functions=list((document.functions or {}).values()),
        )
    except ValueError as error:
        raise SetupError(f"{path} is damaged ({error}).", _PARSE_HINT) from error


class FileNode(Struct, gc=False):
    package_name: str = ""
    original_file_path: str = ""
    raw_code: str | None = None
    compiled_code: str | None = None


class _ManifestFiles(Struct):
    nodes: dict[str, FileNode]
    disabled: dict[str, list[FileNode]] | None = None


def manifest_files(manifest: Path, package: str) -> tuple[dict[str, FileNode], set[str]]:
    """The package's enabled nodes by their paths, and the paths of its disabled ones."""
    found = read_artifact(manifest, _ManifestFiles, _PARSE_HINT)
    disabled = [node for nodes in (found.disabled or {}).values() for node in nodes]

    def by_path(nodes: Iterable[FileNode]) -> dict[str, FileNode]:
        own = (node for node in nodes if node.package_name == package)
        return {node.original_file_path.replace("\\", "/"): node for node in own}

    return by_path(found.nodes.values()), set(by_path(disabled))
