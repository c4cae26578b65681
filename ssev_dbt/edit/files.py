"""The model to edit, and the upstream models whose files a generator is shown and may change."""

from dataclasses import dataclass
from pathlib import Path

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import UsageError, did_you_mean, nearest
from ssev_dbt.core.wording import singular, words
from ssev_dbt.project.artifacts import Manifest, Node
from ssev_dbt.project.project import Project
from ssev_dbt.project.sql_file import SqlFile

UPSTREAM_CHARS = 16_000


@dataclass(frozen=True)
class ModelFile:
    node: Node
    file: SqlFile

    @property
    def id(self) -> str:
        return self.node.unique_id

    @property
    def version(self) -> str | None:
        return None if self.node.version is None else str(self.node.version)

    @property
    def name(self) -> str:
        """As dbt's selectors have it."""
        return f"{self.node.name}.v{self.version}" if self.version else self.node.name

    @property
    def parents(self) -> list[str]:
        return self.node.depends_on.nodes or []


def find_model(project: Project, manifest: Manifest, name: str, confined: bool) -> ModelFile:
    """By its name in any case, or by its path. An analysis counts too."""
    nodes = [n for n in manifest.relations if n.resource_type == "model"] + manifest.analyses
    own = [node for node in nodes if node.package_name == project.name]
    paths = {Path(name).resolve(), (project.root / name).resolve()} if "\0" not in name else set()
    wanted = name.lower().removesuffix(".sql")
    found = [n for n in own if wanted in (n.name.lower(), f"{n.name}.v{n.version}".lower())] or [
        n for n in own if Path(n.path).stem.lower() == wanted or project.root / n.path in paths
    ]
    if len(found) > 1:
        listed = ", ".join(node.path for node in found)
        raise UsageError(f"{name} fits several files.", f"Give one path: {listed}.")
    if found and found[0].language == "python":
        raise UsageError(f"{name} is a Python model.", "Only SQL is edited.")
    if found:
        return _read(project, found[0], confined)
    if other := next((node for node in nodes if node.name.lower() == wanted), None):
        message = f"{name} belongs to the package {other.package_name}."
        raise UsageError(message, "Edit it in that package: `dbt deps` would undo a change here.")
    close = nearest(Path(name).stem, (node.name for node in own), 1)
    hint = did_you_mean(close, "Give the name or the path of a SQL model.")
    raise UsageError(f"No enabled model or analysis is called {name}.", hint)


def upstream_files(
    project: Project, manifest: Manifest, catalog: Catalog, model: ModelFile, change: str
) -> tuple[list[ModelFile], list[str]]:
    """As many as fit in a prompt, and the ids of the tables that it must show with them.

    Those come first that lead to a column which the change names.
    """
    tables, readable = catalog.by_id, {table.id for table in catalog.tables}
    hidden = {out.table.id for out in catalog.left_out if out.cause in ("excluded", "private")}
    above = [id_ for id_ in model.parents if id_ in tables]
    for id_ in above:  # grows as it is walked, so the nearest come first
        above += [it for it in tables[id_].parents if it in tables and it not in above]
    named = _named_columns([tables[id_] for id_ in above], change)
    at_hand = {name for id_ in model.parents for name in named.get(id_, ())}
    leading = {id_ for id_ in above if named[id_] - at_hand}
    while more := {id_ for id_ in above if leading & set(tables[id_].parents)} - leading:
        leading |= more
    # No table stands for an ephemeral parent, so only its file tells of its columns.
    leading |= set(model.parents) - readable

    nodes = {n.unique_id: n for n in manifest.relations if n.package_name == project.name}
    files, needed, room = [], list(model.parents), UPSTREAM_CHARS
    for id_ in sorted(above, key=lambda id_: id_ not in leading):
        node = nodes.get(id_)
        if not (node and node.resource_type == "model" and node.language != "python"):
            continue
        if id_ not in hidden and 0 < len(node.raw_code or "") <= room:
            room -= len(node.raw_code or "")
            files.append(_read(project, node, confined=False))
            needed += tables[id_].parents if id_ in leading else ()
    return files, [id_ for id_ in dict.fromkeys(needed) if id_ in readable]


def _named_columns(tables: list[Table], change: str) -> dict[str, set[str]]:
    asked = set(map(singular, words(change)))
    return {
        table.id: {
            c.name.lower() for c in table.columns if {*map(singular, words(c.name))} <= asked
        }
        for table in tables
    }


def _read(project: Project, node: Node, confined: bool) -> ModelFile:
    return ModelFile(node, SqlFile.read(project.root / node.path, project, confined))
