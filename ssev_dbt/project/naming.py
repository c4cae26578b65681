"""The names of a relation: its short name, and the `ref()` calls that resolve to it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from ssev_dbt.project.artifacts import Node
from ssev_dbt.sql.jinja import Ref

_CALL = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_ARGUMENT = re.compile(r"""(?:(\w+)\s*=\s*)?(?:'([^']*)'|"([^"]*)"|([\w.]+))""")


class RelationNames:
    """A seed that a source also describes is one table, and takes the source's names."""

    def __init__(self, nodes: list[Node], project: str) -> None:
        self._project = project
        sources = {_location(n): n.unique_id for n in nodes if n.resource_type == "source"}
        # From every node's id to the id of its table.
        self.table_id = {
            n.unique_id: sources.get(_location(n), n.unique_id)
            if n.resource_type == "seed"
            else n.unique_id
            for n in nodes
        }
        ranked = sorted(nodes, key=self._rank)
        self.short = self._short_names([n for n in ranked if self.is_table(n)])
        self._by_relation = {
            _unquoted_lower(n.relation_name): n.unique_id for n in nodes if n.relation_name
        }
        nodes_by_ref = defaultdict(list)
        for node in ranked:
            for ref in _refs(node):
                nodes_by_ref[ref].append(node)
        self._by_ref = {
            ref: matches[0].unique_id
            for ref, matches in nodes_by_ref.items()
            if len(matches) == 1 or matches[0].package_name == project
        }
        self.refs: dict[str, list[Ref]] = defaultdict(list)
        for node in sorted(nodes, key=lambda node: not self.is_table(node)):
            own = [ref for ref in _refs(node) if self._by_ref.get(ref) == node.unique_id]
            self.refs[self.table_id[node.unique_id]] += own

    def is_table(self, node: Node) -> bool:
        return self.table_id[node.unique_id] == node.unique_id

    def resolve(self, text: str, among: Collection[str] = ()) -> str | None:
        """The table that a `ref()`, `source()` or warehouse name in `text` stands for.

        Inside a package, its own node wins. `among`, the caller's parents, shows which was meant.
        """
        call = _CALL.search(text)
        if not call:
            return self.table_id.get(self._by_relation.get(_unquoted_lower(text), ""))
        arguments = (
            ("v=" if keyword in ("v", "version") else "") + "".join(value)
            for keyword, *value in _ARGUMENT.findall(call[2])
        )
        ref = (call[1], *arguments)
        packages = (parent.split(".")[1] for parent in among if "." in parent)
        local = (self._by_ref.get(("ref", package, *ref[1:])) for package in packages)
        found = next((node_id for node_id in local if node_id and node_id in among), None)
        return self.table_id.get(found or self._by_ref.get(ref, ""))

    def _rank(self, node: Node) -> tuple[bool, bool, bool]:
        return (
            node.resource_type == "source",
            node.package_name != self._project,
            _needs_version(node),
        )

    def _short_names(self, ranked: list[Node]) -> dict[str, str]:
        bare = {
            n.unique_id: f"{n.name}_v{n.version}" if _needs_version(n) else n.name for n in ranked
        }
        bare = {node_id: re.sub(r"\W", "_", name) for node_id, name in bare.items()}
        name_counts = Counter(name.lower() for name in bare.values())
        short: dict[str, str] = {}
        taken: set[str] = set()
        for node in ranked:
            name = bare[node.unique_id]
            keeps_name = node.resource_type != "source" and node.package_name == self._project
            if name.lower() in taken or (name_counts[name.lower()] > 1 and not keeps_name):
                stem = re.sub(r"\W", "_", f"{node.source_name or node.package_name}__{name}")
                name, number = stem, 1
                while name.lower() in taken or name.lower() in name_counts:
                    number += 1
                    name = f"{stem}_{number}"
            taken.add(name.lower())
            short[node.unique_id] = name
        return short


def _refs(node: Node) -> list[Ref]:
    if node.resource_type == "source":
        return [("source", node.source_name, node.name)]
    calls: list[Ref] = [("ref", node.name), ("ref", node.package_name, node.name)]
    if not node.original_file_path:  # another project's public model, which ref() must name whole
        del calls[0]
    versioned = [] if node.version is None else [(*call, f"v={node.version}") for call in calls]
    return versioned if _needs_version(node) else calls + versioned


def _needs_version(node: Node) -> bool:
    """Whether only a `ref()` with a version reaches it."""
    return node.version is not None and str(node.version) != str(node.latest_version)


def _location(node: Node) -> str:
    return f"{node.database}.{node.schema}.{node.identifier or node.alias}".lower()


def _unquoted_lower(relation: str) -> str:
    return re.sub(r'["`\s]', "", relation).lower()
