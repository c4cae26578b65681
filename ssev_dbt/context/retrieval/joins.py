"""How tables join: by declared keys, semantic entities or, with no keys, obvious names."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import TypeVar

from ssev_dbt.context.retrieval.layers import entity, layer
from ssev_dbt.context.words import stems
from ssev_dbt.core.catalog import Catalog, Table

Node = TypeVar("Node", bound=Hashable)

MAX_TABLES_SHARING_KEY = 6  # a more common key, such as a tenant id, says little
KEY_NAME = re.compile(r"(.+?)(?:_(?i:id|key|sk)|(?<=[a-z])(?:Id|ID|Key))")


@dataclass(frozen=True)
class Join:
    from_table: str  # a Table.id
    from_columns: tuple[str, ...]
    to_table: str
    to_columns: tuple[str, ...]
    declared: bool = True  # False where only names or semantic entities suggest it

    def reversed(self) -> "Join":
        return Join(
            self.to_table, self.to_columns, self.from_table, self.from_columns, self.declared
        )


def joins(catalog: Catalog) -> Iterator[Join]:
    """Every join between two readable tables, from the side that refers to the other."""
    readable = {table.id for table in catalog.tables}
    owners = _key_owners(catalog.tables)
    yield from _joins_by_entity(catalog.tables)
    for table in catalog.tables:
        for key in table.foreign_keys:
            if key.to_table in readable and key.to_table != table.id:
                yield Join(table.id, key.columns, key.to_table, key.to_columns)
        if not table.foreign_keys:
            yield from _joins_by_name(table, owners)


def _joins_by_entity(tables: Sequence[Table]) -> Iterator[Join]:
    """Of tables that share a primary entity, the one that is named for it stands for all."""
    ends = [(table, each) for table in tables for each in table.entities]
    owners: dict[str, tuple[str, tuple[str, ...]]] = {}
    for table, each in sorted(ends, key=lambda end: entity(end[0]) != stems(end[1].name)):
        if each.type in ("primary", "unique"):
            owners.setdefault(each.name, (table.id, each.columns))
    for table, each in ends:
        if (owner := owners.get(each.name)) and owner[0] != table.id:
            yield Join(table.id, each.columns, *owner, declared=False)


def shared_key_pairs(catalog: Catalog) -> Iterator[tuple[str, str]]:
    """Pairs of tables with no declared join that share a name such as `paperid`.

    They are likely to be read together, though the name may be a key of neither.
    """
    targets = {key.to_table for table in catalog.tables for key in table.foreign_keys}
    tables_by_key = defaultdict(list)
    for table in catalog.tables:
        if not table.foreign_keys and table.id not in targets:
            level = layer(table)
            for name in {column.name.lower() for column in table.columns} - {"id"}:
                if name.endswith(("id", "_key", "_code")):
                    tables_by_key[name, level].append(table.id)
    for ids in tables_by_key.values():
        if len(ids) <= MAX_TABLES_SHARING_KEY:
            yield from combinations(ids, 2)


def join_path(catalog: Catalog, from_id: str, to_id: str) -> list[Join] | None:
    """The fewest joins that lead from one table to another, declared ones first among equals."""
    steps: dict[str, dict[str, Join]] = defaultdict(dict)
    for join in sorted(joins(catalog), key=lambda join: not join.declared):
        steps[join.from_table].setdefault(join.to_table, join)
        steps[join.to_table].setdefault(join.from_table, join.reversed())
    path = shortest_path(from_id, {to_id}, steps.__getitem__, len(catalog.tables))
    return None if path is None else [steps[a][b] for a, b in pairwise(path)]


def shortest_path(
    start: Node, goals: Collection[Node], neighbours: Callable[[Node], Iterable[Node]], limit: int
) -> list[Node] | None:
    """From `start` to the nearest goal, both included, in at most `limit` steps."""
    came_from = {start: start}
    queue = [(start, 0)]
    for node, steps in queue:
        if node in goals:
            path = [node]
            while path[-1] != start:
                path.append(came_from[path[-1]])
            return path[::-1]
        for neighbour in neighbours(node) if steps < limit else ():
            if neighbour not in came_from:
                came_from[neighbour] = node
                queue.append((neighbour, steps + 1))
    return None


# By entity (such as "customer") and then by layer: the tables of that entity, with their key.
_Owners = dict[tuple[str, ...], dict[int, list[tuple[Table, str]]]]


def _key_owners(tables: Iterable[Table]) -> _Owners:
    owners: _Owners = defaultdict(lambda: defaultdict(list))
    for table in tables:
        row_entity = entity(table)
        unique = {key[0].lower() for key in table.unique_keys[:1] if len(key) == 1}
        for column in table.columns:
            named = row_entity if column.name.lower() == "id" else _entity_of_key(column.name)
            # `customer_id` identifies the rows of `shop_customers` only if it is the primary key.
            is_own_key = named == row_entity or (
                column.name.lower() in unique and named == row_entity[-len(named) :]
            )
            if named and is_own_key:
                owners[named][layer(table)].append((table, column.name))
                break
    return owners


def _joins_by_name(table: Table, owners: _Owners) -> Iterator[Join]:
    for column in table.columns:
        row_entity = _entity_of_key(column.name)
        # `billing_address_id` may lead to `addresses`.
        by_layer = next(
            (owners[row_entity[n:]] for n in range(len(row_entity)) if row_entity[n:] in owners),
            None,
        )
        if by_layer:
            found = by_layer.get(layer(table)) or by_layer[max(by_layer)]
            if len(found) == 1 and found[0][0] is not table:
                yield Join(table.id, (column.name,), found[0][0].id, (found[0][1],), declared=False)


def _entity_of_key(column: str) -> tuple[str, ...]:
    found = column[-1:] in "dDyYkK" and KEY_NAME.fullmatch(column)
    return stems(found[1]) if found else ()
