"""One version of a project as `dbt build` would render it, from one read-only dbt process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.compilation import Scope
from ssev_dbt.core.errors import SetupError, SsevError
from ssev_dbt.project.artifacts import DependsOn, Node, read_artifact, read_manifest
from ssev_dbt.project.compiled import run_compile, sql_or_error
from ssev_dbt.project.manifest import build_catalog
from ssev_dbt.project.overrides import resolve_ref_overrides
from ssev_dbt.project.partial import MAX_ROUNDS, PartialProject
from ssev_dbt.project.project import Project
from ssev_dbt.project.runner import UnguardedDbt


class _TestConfig(Struct, gc=False):
    severity: str | None = None
    error_if: str | None = None


class GraphNode(Struct, gc=False):
    name: str = ""
    depends_on: DependsOn | None = None
    config: _TestConfig | None = None

    @property
    def parents(self) -> list[str]:
        return (self.depends_on and self.depends_on.nodes) or []

    @property
    def fails_the_build(self) -> bool:
        """Of a test: whether one failing row is enough."""
        config = self.config or _TestConfig()
        return (config.severity or "").lower() != "warn" and config.error_if in (None, "!= 0")


class _Graph(Struct):
    nodes: dict[str, GraphNode]
    exposures: dict[str, GraphNode] = {}


@dataclass(frozen=True)
class CompiledProject:
    catalog: Catalog
    nodes: dict[str, Node]  # models, analyses, snapshots and tests, by dbt's unique_id
    graph: dict[str, GraphNode]  # with the exposures too
    selected: set[str]  # by the selectors
    sql: dict[str, str | SsevError]  # an ephemeral parent is a name in it, not yet a CTE
    inspected: dict[str, tuple[str, ...]]  # the parents that each node's Jinja looked into
    queried: dict[str, tuple[str, ...]]  # those of them whose rows it read
    broken: dict[Path, SetupError]  # files that were set aside, so that dbt could parse the rest


def compile_project(
    project: Project,
    files: Mapping[Path, str | None],
    selectors: Sequence[str],
    scope: Scope,
    set_aside_broken: bool = True,
) -> CompiledProject:
    """`files` stand in for those on disk, and None for no such file."""
    options = ["--no-inject-ephemeral-ctes"]
    options += ["--state", str(project.state)] if project.state and not project.defer_state else []
    path = project.target_path / "reviewed.json"
    scope = replace(scope, manifest_path=str(path))
    with PartialProject(project) as partial:
        for file, text in files.items():
            partial.substitute(file, text)
        for rounds_left in reversed(range(MAX_ROUNDS)):
            try:
                reply = run_compile(partial, selectors, *options, scope=scope)
                break
            except SetupError as error:
                may_go_on = set_aside_broken and rounds_left and not isinstance(error, UnguardedDbt)
                if not (may_go_on and partial.set_aside_broken(error)):
                    raise
    manifest, graph = read_manifest(path), read_artifact(path, _Graph, "Run this again.")
    return CompiledProject(
        resolve_ref_overrides(project, build_catalog(manifest), max_age=0),
        {n.unique_id: n for n in (*manifest.relations, *manifest.analyses, *manifest.tests)},
        graph.nodes | graph.exposures,
        set(reply.selected),
        {node_id: sql_or_error(project, node) for node_id, node in reply.nodes.items()},
        {node_id: node.inspected for node_id, node in reply.nodes.items()},
        {node_id: node.queried for node_id, node in reply.nodes.items()},
        partial.set_aside,
    )
