"""What constraints, tests and semantic entities declare about a table's columns.

The manifest's own `primary_key` is not used: it merges separate tests and counts disabled ones.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ssev_dbt.core.catalog import Entity, ForeignKey
from ssev_dbt.project.artifacts import Constraint, Manifest, Node
from ssev_dbt.project.metrics import Semantics
from ssev_dbt.project.naming import RelationNames

Key = tuple[str, ...]

# Tests of a key of several columns, and the argument that lists them.
_COMPOUND = {
    "unique_combination_of_columns": "combination_of_columns",
    "expect_compound_columns_to_be_unique": "column_list",
    "grain": "columns",
}
_COLUMN = re.compile(r'"([^"]+)"|`([^`]+)`|([^\W\d][\w$.]*)')


@dataclass
class Declared:
    primary: list[Key] = field(default_factory=list)
    unique: list[Key] = field(default_factory=list)
    foreign: list[ForeignKey] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    not_null: set[str] = field(default_factory=set)  # in lower case, like the keys of `accepted`
    accepted: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def unique_keys(self) -> tuple[Key, ...]:
        def rank(key: Key) -> tuple[bool, int]:
            """Keys that can't be null come first, and then the shorter ones."""
            return not self.not_null.issuperset(map(str.lower, key)), len(key)

        keys: dict[frozenset[str], Key] = {}
        for key in filter(None, (*self.primary, *sorted(self.unique, key=rank))):
            keys.setdefault(frozenset(map(str.lower, key)), key)
        return tuple(keys.values())


def declarations(
    manifest: Manifest, names: RelationNames, semantics: Semantics
) -> dict[str, Declared]:
    """The declared keys, not-null columns and accepted values, by table id."""
    found: dict[str, Declared] = defaultdict(Declared)
    for node in manifest.relations:
        table = found[names.table_id[node.unique_id]]
        for constraint in node.constraints or ():
            _add_constraint(table, constraint, _key(constraint.columns), names)
        for column in (node.columns or {}).values():
            for constraint in column.constraints or ():
                _add_constraint(table, constraint, (unquoted(column.name),), names)
    for test in manifest.tests:
        _add_test(found, test, names)
    _add_entities(found, semantics)
    for table in found.values():
        table.foreign = list(dict.fromkeys(_with_parent_columns(table.foreign, found)))
    return found


def unquoted(name: str) -> str:
    return name[1:-1] if name[:1] in ('"', "`") and name[-1] == name[0] else name


def _key(columns: Any) -> Key:
    """Column names, or nothing if one of them is an expression."""
    items = columns if isinstance(columns, list) else [columns] if columns else []
    matches = [_COLUMN.fullmatch(str(item).strip()) for item in items]
    names = tuple(match[1] or match[2] or match[3] for match in matches if match)
    return names if len(names) == len(matches) else ()


def _add_constraint(
    table: Declared, constraint: Constraint, key: Key, names: RelationNames
) -> None:
    if constraint.type in ("primary_key", "not_null"):
        table.not_null.update(map(str.lower, key))
    if constraint.type == "primary_key":
        table.primary.append(key)
    elif constraint.type == "unique":
        table.unique.append(key)
    elif constraint.type == "foreign_key":
        to, columns = constraint.to, constraint.to_columns
        # Before dbt 1.9 the only form was `expression: schema.table (column, ...)`.
        if not to and (old := re.fullmatch(r"(.+)\(([^()]*)\)\s*", constraint.expression or "")):
            to, columns = old[1], old[2].split(",")
        if parent := names.resolve(to or ""):
            table.foreign.append(ForeignKey(key, parent, _key(columns)))


def _add_test(found: dict[str, Declared], test: Node, names: RelationNames) -> None:
    if test.test_metadata is None or test.config.where:
        return
    name, arguments = test.test_metadata.name, test.test_metadata.kwargs
    if isinstance(arguments.get("arguments"), dict):  # an older dbt leaves the newer form nested
        arguments = arguments | arguments["arguments"]
    parents = test.depends_on.nodes or ()
    table_id = names.table_id.get(test.attached_node or "") or names.resolve(
        str(arguments.get("model")), parents
    )
    key = _key(arguments.get(_COMPOUND.get(name, "column_name")))
    if not table_id or not key or arguments.get("row_condition") or arguments.get("where"):
        return
    table = found[table_id]
    if name == "unique" or name in _COMPOUND:
        table.unique.append(key)
    elif name == "not_null":
        table.not_null.add(key[0].lower())
    elif name == "accepted_values" and isinstance(values := arguments.get("values"), list):
        texts = tuple(str(value) for value in values if value is not None)
        # A value that is still Jinja is unknown, so the list would be incomplete.
        if not any("{{" in text for text in texts):
            table.accepted[key[0].lower()] = texts
    elif name == "relationships":
        to = names.resolve(str(arguments.get("to")), parents)
        if to and (to_columns := _key(arguments.get("field"))):
            table.foreign.append(ForeignKey(key, to, to_columns))


def _add_entities(found: dict[str, Declared], semantics: Semantics) -> None:
    for model in semantics.models:
        for entity in model.entities or ():
            if key := _key(entity.sql):
                found[model.table_id].entities.append(Entity(entity.name, entity.type.lower(), key))


def _with_parent_columns(
    keys: list[ForeignKey], found: dict[str, Declared]
) -> Iterable[ForeignKey]:
    """A foreign key that names no parent columns means the parent's primary key."""
    for key in keys:
        parent = found[key.to_table]
        entities = (entity.columns for entity in parent.entities if entity.type == "primary")
        to_columns = key.to_columns or next(iter((*parent.primary, *entities)), ())
        if key.columns and len(key.columns) == len(to_columns):
            yield ForeignKey(key.columns, key.to_table, to_columns)
