"""What failed in the last dbt run, from its run_results.json."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.artifacts import Node, read_artifact, read_manifest
from ssev_dbt.project.project import Project


class _Result(Struct):
    unique_id: str
    status: str


class _RunResults(Struct):
    results: list[_Result]


@dataclass
class Failures:
    """In the order that dbt ran them, which puts parents first."""

    files: list[Path] = field(default_factory=list)  # whose SQL did not run
    tests: dict[Path, list[Node]] = field(default_factory=dict)  # by the model that they test
    others: list[tuple[str, str]] = field(default_factory=list)  # a name, and why it is left


def last_failures(project: Project) -> Failures:
    path, hint = project.target_path / "run_results.json", "Name the files, or run `dbt build`."
    if not path.is_file():
        raise UsageError(f"There is no {path.name} to take the failures from.", hint)
    results = read_artifact(path, _RunResults, hint).results
    manifest = read_manifest(project.target_path / "manifest.json")
    nodes = {n.unique_id: n for n in (*manifest.relations, *manifest.analyses, *manifest.tests)}

    def own_sql(node: Node | None) -> Path | None:
        is_own = node and node.package_name == project.name and node.resource_type != "snapshot"
        file = project.root / node.path if node and is_own else None
        return file if file and file.suffix == ".sql" and file.is_file() else None

    found = Failures()
    for result in (it for it in results if it.status in ("error", "fail")):
        node = nodes.get(result.unique_id)
        if (file := own_sql(node)) and result.status == "error":
            found.files.append(file)
        elif node and node.resource_type == "test":
            tested = [node.attached_node] if node.attached_node else node.depends_on.nodes or []
            if len(tested) == 1 and (file := own_sql(nodes.get(tested[0]))):
                found.tests.setdefault(file, []).append(node)
            else:
                found.others.append((node.name, "It tests no single SQL model of this project."))
        else:
            found.others.append((result.unique_id, "It is no SQL model or test of this project."))
    return found
