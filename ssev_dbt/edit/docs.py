"""Which columns a change adds to, renames in and removes from each model's YAML."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import yaml

from ssev_dbt.edit.change import Change
from ssev_dbt.edit.files import ModelFile
from ssev_dbt.edit.schema_yaml import ColumnChanges, EntryName, column_entries, with_columns
from ssev_dbt.edit.write import ChangedFiles
from ssev_dbt.project.yaml_entries import doc_references
from ssev_dbt.review.version import Version
from ssev_dbt.scaffold.descriptions import describe_column
from ssev_dbt.scaffold.upstream import Upstream
from ssev_dbt.sql.jinja import escape
from ssev_dbt.sql.lineage import output_sources
from ssev_dbt.sql.lineage.rows import OutputColumn
from ssev_dbt.warehouse.diff_sql import ResultColumn
from ssev_dbt.warehouse.session import Session


@dataclass
class ColumnDocs:
    files: ChangedFiles
    version: Version  # with the change in it
    session: Session
    change: Change
    warn: Callable[[str], None]
    _added: dict[tuple[str, str], str] = field(default_factory=dict)  # by model id and column

    def update(self, model: ModelFile, old: Sequence[str] | None) -> None:
        """Call it for a parent before its child, which may take a description from it.

        `old` is None if the model did not run before the change.
        """
        package, _, file = (model.node.patch_path or "").partition("://")
        if old is None or package != self.files.project.name:
            return
        path, change = self.files.project.root / file.replace("\\", "/"), self.change
        name, text = model.node.name, self.files.yaml_text(path)
        new = self.session.describe(self.version.query(model.id))
        section = "analyses" if model.node.resource_type == "analysis" else "models"
        entry = EntryName(section, name, model.version)
        documented = column_entries(text, entry)
        before, after = [it.lower() for it in old], {column.name.lower(): column for column in new}
        gone = [it for it in before if it not in after]
        fresh = [it for it in after if it not in before]
        renamed = {a: b for a, b in change.renamed.items() if a in gone and b in fresh}
        if len(before) == len(after) and not change.renamed:  # a new name in an old one's place
            renamed = {a: b for a, b in zip(before, after, strict=True) if a in gone and b in fresh}
        renamed = {a: b for a, b in renamed.items() if a in documented and b not in documented}
        is_typed = any("data_type" in it for it in documented.values())
        changes = ColumnChanges(
            [
                self._new_entry(model, new, after[it], is_typed)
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
        try:
            self.files.yaml[path] = with_columns(text, entry, changes)
        except (LookupError, yaml.YAMLError):
            self.warn(
                f"Update the columns of {name} in {path.name} by hand: they are on one line, or "
                "shared with another version or through a YAML alias."
            )
            return
        for column in changes.removed:
            if documented[column].get("data_tests") or documented[column].get("tests"):
                self.warn(f"The tests of {name}.{column} are removed with the column.")

    def _new_entry(
        self, model: ModelFile, new: Sequence[ResultColumn], column: ResultColumn, is_typed: bool
    ) -> dict[str, Any]:
        description = self._description(model, new, column)
        self._added[model.id, column.name.lower()] = description
        entry = dict[str, Any](name=escape(column.name), description=description)
        if not column.name.isidentifier():
            entry["quote"] = True
        return entry | ({"data_type": column.type.lower()} if is_typed else {})

    def _description(
        self, model: ModelFile, new: Sequence[ResultColumn], column: ResultColumn
    ) -> str:
        """A doc() reference upstream, or the reply's words, or upstream's, or its lineage."""
        query, upstream = self.version.query(model.id), Upstream(self.version.guard)
        outputs, place = output_sources(query) or [], new.index(column)
        is_traced = len(outputs) == len(new)
        output = outputs[place] if is_traced else OutputColumn(column.name, frozenset())
        namesakes = [(t, c) for t in query.tables if (c := t.column(column.name))]
        origin = upstream.origin(output) if is_traced or len(namesakes) != 1 else namesakes[0]
        inherited = upstream.description(origin)
        just_added = self._added.get((origin[0].id, origin[1].name.lower())) if origin else None
        return (
            (inherited and self._doc_references.get(inherited))
            or just_added
            or escape(
                self.change.descriptions.get(column.name.lower())
                or inherited
                or describe_column(
                    query, self.version.guard.catalog, place, replace(output, name=column.name)
                )
            )
        )

    @cached_property
    def _doc_references(self) -> dict[str, str]:
        return doc_references(self.files.project, self.version.compiled.catalog)
