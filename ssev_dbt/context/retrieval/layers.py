"""A table's layer (raw, staging or mart), and the downstream model that can replace it."""

import re
from collections import defaultdict
from functools import cached_property

from ssev_dbt.context.words import question_stems, split, stems
from ssev_dbt.core.catalog import Catalog, Table

RAW, STAGING, MART = range(3)
MAX_STEPS, MAX_SEARCHED = 4, 40  # how far, and how many models, to look downstream of a table

_STAGING_WORDS = frozenset({"stg", "staging", "base", "int", "intermediate"})
_PREFIXES = _STAGING_WORDS | {"raw", "src", "dim", "fct", "fact", "mart"}
_LAYER_WORDS = {RAW: {"raw", "source", "seed"}, STAGING: {"staging", "intermediate"}}
_NOT_SQL = re.compile(r"--.*|\{%-?\s*if is_incremental(?s:.{0,2000}?)endif")
_DROPS_ROWS = re.compile(r"\b(where|having|qualify|limit|join)\b")
_MERGES_ROWS = re.compile(r"\b(group by|group_by|distinct)\b")
_ALIASED = re.compile(r"(.*) as \W?(\w+)")


def layer(table: Table) -> int:
    if table.kind in ("source", "seed") or _is_tmp_model(table):
        return RAW
    labels = {table.name.lower().partition("_")[0], *table.path.lower().split("/")[:-1]}
    return STAGING if labels & _STAGING_WORDS else MART


def _is_tmp_model(table: Table) -> bool:
    """Packages put a `_tmp` copy of each source under its staging model."""
    return table.name.lower().endswith("_tmp")


def entity(table: Table) -> tuple[str, ...]:
    """What one row is: the same for `raw_orders`, `stg_shop__orders` and `fct_orders`."""
    words = split(table.name.rpartition("__")[2].removesuffix("_tmp"))
    return stems(" ".join(words[1:] if len(words) > 1 and words[0] in _PREFIXES else words))


def is_named(table: Table, question: str) -> bool:
    """Whether the question asks for this table, by its name or as in "the raw orders"."""
    name, text = table.name.lower(), question.lower()
    if "_" in name and name in text and name in re.findall(r"\w+", text):
        return True
    return not _LAYER_WORDS.get(layer(table), set()).isdisjoint(split(question)) and (
        set(entity(table)) <= question_stems(question)
    )


class Layers:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def replacement(self, table: Table, question: str) -> Table:
        """The table to show instead: one in a later layer with the same data, or else itself."""
        if layer(table) == MART or not table.columns or is_named(table, question):
            return table
        asked = question_stems(question)
        # A loader's own columns, such as `_loaded_at`, count only when asked for.
        needed = [
            {column.name.lower()}
            for column in table.columns
            if not column.name.startswith("_") or asked.intersection(stems(column.name))
        ]
        copy = self._downstream_copy(table, needed) if needed else None
        if copy is None and _is_tmp_model(table) and len(table.parents) == 1:
            source = self._catalog.by_id.get(table.parents[0])
            if source and source.id in self._readable and source.kind == "source":
                available = {column.name.lower() for column in source.columns}
                copy = source if all(available & column for column in needed) else None
        return self.replacement(copy, question) if copy else table

    def _downstream_copy(self, table: Table, needed: list[set[str]]) -> Table | None:
        """The nearest model in a later layer that has the table's rows and `needed` columns.

        Each column is the set of names that it has had so far. The code is matched with patterns,
        not parsed, since it holds Jinja and a question may look at hundreds of models.
        """
        paths = [(table, needed, False)]
        seen = {table.id}
        for _ in range(MAX_STEPS):
            current, paths = paths, []
            for parent, names, filtered in current:
                for child in self._children.get(parent.id, ()):
                    if child.id in seen or child.kind != "model" or len(seen) > MAX_SEARCHED:
                        continue
                    seen.add(child.id)
                    code = " ".join(_NOT_SQL.sub("", child.code.lower()).split())
                    child_names = _with_aliases(names, code)
                    fewer_rows = filtered or bool(
                        _DROPS_ROWS.search(code) or _MERGES_ROWS.search(code)
                    )
                    available = {column.name.lower() for column in child.columns}
                    if (
                        child.id in self._readable
                        and layer(child) > layer(table)
                        and all(available & column for column in child_names)
                        # `fct_orders` is the orders to use, but `late_orders` holds only some,
                        # and a join to orders holds only the customers who have one.
                        and (entity(child) == entity(table) or not fewer_rows)
                    ):
                        return child
                    paths.append((child, child_names, fewer_rows))
        return None

    @cached_property
    def _children(self) -> dict[str, list[Table]]:
        children = defaultdict(list)
        for table in self._catalog.by_id.values():
            for parent in table.parents:
                children[parent].append(table)
        return children

    @cached_property
    def _readable(self) -> set[str]:
        return {table.id for table in self._catalog.tables}


def _with_aliases(columns: list[set[str]], code: str) -> list[set[str]]:
    """Each column's names, with those that `... as name` gives it in a model's code."""
    if _MERGES_ROWS.search(code):
        return columns
    known = set().union(*columns)
    aliases = defaultdict(set)
    for item in re.split(r",|\bselect\b|\bfrom\b", code):
        if found := _ALIASED.match(item):
            read = known.intersection(re.findall(r"\w+", found[1]))
            if len(read) == 1 and not re.search(r"\b(case|over|is)\b|[<>=]", found[1]):
                aliases[read.pop()].add(found[2])
    return [names.union(*(aliases[name] for name in names)) for names in columns]
