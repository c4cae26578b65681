"""Which columns a change adds to, renames in and removes from each model's YAML."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ssev_dbt.core.files import read_bytes
from ssev_dbt.edit.files import ModelFile
from ssev_dbt.edit.reply import Change
from ssev_dbt.edit.schema_yaml import ColumnChanges, column_entries, with_columns
from ssev_dbt.project.artifacts import Node
from ssev_dbt.project.project import Project
from ssev_dbt.sql.jinja import escape
from ssev_dbt.warehouse.diff_sql import ResultColumn


@dataclass
class YamlFiles:
    project: Project
    nodes: dict[str, Node]
    warn: Callable[[str], None]
    stored: dict[Path, str] = field(default_factory=dict)  # with its BOM and line endings
    edited: dict[Path, str] = field(default_factory=dict)

    def text(self, path: Path) -> str:
        if path not in self.stored:
            self.stored[path] = read_bytes(path).decode()
        return self.edited.get(path, self.stored[path])

    def update_columns(
        self, model: ModelFile, old: Sequence[str], new: Sequence[ResultColumn], change: Change
    ) -> None:
        """Call it for a parent before its child, which may take a description from it."""
        if not (path := self._path(model.node)):
            return
        name, text = model.node.name, self.text(path)
        documented = column_entries(text, name)
        before, after = [it.lower() for it in old], {column.name.lower(): column for column in new}
        gone = [it for it in before if it not in after]
        fresh = [it for it in after if it not in before]
        renamed = {a: b for a, b in change.renamed.items() if a in gone and b in fresh}
        if len(before) == len(after) and not change.renamed:  # a new name in an old one's place
            renamed = {a: b for a, b in zip(before, after, strict=True) if a in gone and b in fresh}
        renamed = {a: b for a, b in renamed.items() if a in documented and b not in documented}
        is_typed = any("data_type" in entry for entry in documented.values())
        changes = ColumnChanges(
            [
                self._new_entry(model, after[it], change, is_typed)
                for it in fresh
                if it not in documented and it not in renamed.values()
            ],
            [it for it in gone if it in documented and it not in renamed],
            {a: after[b].name for a, b in renamed.items()},
            {
                it: escape(words)
                for it in documented
                if (words := change.descriptions.get(renamed.get(it, it)))
            },
        )
        if not (changes.added or changes.removed or changes.renamed or changes.descriptions):
            return
        section = "analyses" if model.node.resource_type == "analysis" else "models"
        try:
            self.edited[path] = with_columns(text, section, name, changes)
        except (LookupError, yaml.YAMLError):
            self.warn(
                f"Update the columns of {name} in {path.name} by hand: its entry has versions, "
                "YAML aliases, or a list on one line."
            )
            return
        for column in changes.removed:
            if documented[column].get("data_tests") or documented[column].get("tests"):
                self.warn(f"The tests of {name}.{column} are removed with the column.")

    def _new_entry(
        self, model: ModelFile, column: ResultColumn, change: Change, is_typed: bool
    ) -> dict[str, Any]:
        """A column that a parent documents keeps those words, or that doc() reference."""
        key, entry = column.name.lower(), dict[str, Any](name=escape(column.name))
        parents = (self.nodes[id_] for id_ in model.parents if id_ in self.nodes)
        inherited = (
            column_entries(self.text(path), parent.name).get(key, {}).get("description")
            for parent in parents
            if (path := self._path(parent))
        )
        found, said = set(filter(None, inherited)), escape(change.descriptions.get(key, ""))
        only = found.pop() if len(found) == 1 else ""
        if description := only if "doc(" in only else said or only:
            entry["description"] = description
        if not column.name.isidentifier():
            entry["quote"] = True
        return entry | ({"data_type": column.type.lower()} if is_typed else {})

    def _path(self, node: Node) -> Path | None:
        package, _, path = (node.patch_path or "").partition("://")
        return self.project.root / path.replace("\\", "/") if package == self.project.name else None
