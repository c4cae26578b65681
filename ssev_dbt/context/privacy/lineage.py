"""Follows personal data between models, also through code that SQL lineage can't read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.lineage.models import model_sources

_MACRO_CALL = re.compile(r"\{\{(?![-\s]*(?:ref|source|config)\b)")
# Strings and comments are matched whole, so that a bracket or a comma in one counts for nothing.
_TOKEN = re.compile(r"--[^\n]*|'[^'\n]*'|\w+\.?|[(),]")
# Values don't flow from a comment, a qualifier, a condition or a window's frame.
_NO_FLOW = re.compile(r"--.*|\w+\.|\bwhen\b[\s\S]*?\bthen\b|\bover\n\([^()]*\)")
_ALIAS = re.compile(r"\bas\s+[\"`]?(\w+)")
_RENAME = re.compile(r"\s*(?:select\s|,)?\s*(?:\w+\.)?(\w+)\s+as\s+(\w+)\s*,?\s*")
_MACRO_RENAME = re.compile(r"""\{\{\s*[\w.]+\(['"](\w+)['"],\s*alias\s*=\s*['"](\w+)['"]\)""")
_COUNTING_WORD = re.compile(r"\d+|select|sum|count|case|else|end|coalesce")
_MEASURES = ("number", "time")
_TOO_MANY_ORIGINS = (
    8  # lineage that traces one number to this many columns of a parent is too coarse
)


class LineageGuess:
    """Guesses from a model's raw text what its columns are made of, where macros hide the SQL.

    `verdicts` says, for each parent's id, which of its lower-case column names are personal.
    """

    def __init__(
        self, table: Table, parents: Sequence[Table], verdicts: Mapping[str, Mapping[str, bool]]
    ) -> None:
        self._code = table.code.lower()
        self._parents = [parent for parent in parents if parent.columns]
        columns = [(c, verdicts[p.id][c.name.lower()]) for p in parents for c in p.columns]
        self._inherited = {column.name.lower() for column, _ in columns}
        self._personal = {column.name.lower() for column, personal in columns if personal}
        self._kinds = {kind_of(column.type) for column, personal in columns if personal}
        if len(self._parents) < len(parents):
            self._kinds.add("unknown")

    def is_needed(self, column: Column, origins: frozenset[tuple[str, str]]) -> bool:
        """Behind a macro, lineage can only say that a column may come from any of a parent's.

        A macro in one arm of a union does the same to all the columns that the arm selects.
        """
        if not _MACRO_CALL.search(self._code):
            return False
        is_measure = kind_of(column.type) in _MEASURES
        for parent in self._parents:
            count = sum((parent.id, c.name) in origins for c in parent.columns)
            if count == len(parent.columns) or (is_measure and count >= _TOO_MANY_ORIGINS):
                return True
        return False

    def is_personal(self, column: Column) -> bool:
        """Judged by its expression, or else by a parent's column of that name, or else by type."""
        name = column.name.lower()
        words = self.made_of(name)
        if self._personal & words:
            return True
        if name in self._inherited or self._is_renamed(name):
            return False
        kind = kind_of(column.type)
        if kind in _MEASURES:
            leaves = words - self._definitions.keys()
            if self._inherited & words or (leaves and all(map(_COUNTING_WORD.fullmatch, leaves))):
                return False
            return not self._kinds.isdisjoint((kind, "nested", "unknown"))
        return kind != "boolean"

    def made_of(self, name: str) -> set[str]:
        """The name, and every word of the code that defines it."""
        words = [name]
        for word in words:
            words += self._definitions.get(word, set()).difference(words)
        return set(words)

    def _is_renamed(self, name: str) -> bool:
        """Whether each line that defines it only gives a parent's column a new name."""
        lines = [line for line in self._code.splitlines() if name in _ALIAS.findall(line)]
        untouched = self._inherited - self._definitions.keys()
        renames = map(_RENAME.fullmatch, lines)
        return bool(lines) and all(rename and rename[1] in untouched for rename in renames)

    @cached_property
    def _definitions(self) -> dict[str, set[str]]:
        """For each alias, the words of the select items that it names."""
        found: dict[str, set[str]] = {}
        for old, new in _MACRO_RENAME.findall(self._code):
            found.setdefault(new, set()).add(old)
        tokens = _TOKEN.findall(self._code)
        starts: list[int | None] = [0]  # of the open item at each depth; None outside a select
        for position, (token, following) in enumerate(pairwise(tokens)):
            if token == "(":
                starts.append(None)
            elif token == ")" and len(starts) > 1:
                starts.pop()
            elif token == "select" or (token == "," and starts[-1] is not None):
                starts[-1] = position
            elif token == "as" and starts[-1] is not None and following != "(":
                item = _NO_FLOW.sub("", "\n".join(tokens[starts[-1] : position]))
                found.setdefault(following, set()).update(re.findall(r"\w+", item))
        return found


def upstream_of(marked: Iterable[tuple[Table, Column]], catalog: Catalog) -> set[tuple[str, str]]:
    """The upstream columns that the marked ones come from, as (table id, lower-case name)."""
    found: set[tuple[str, str]] = set()
    waiting: dict[str, set[str]] = defaultdict(set)
    for table, column in marked:
        waiting[table.id].add(column.name.lower())
    while waiting:
        table_id = next(iter(waiting))
        for origin in _origins(catalog.by_id[table_id], waiting.pop(table_id), catalog) - found:
            found.add(origin)
            waiting[origin[0]].add(origin[1])
    return found


def _origins(table: Table, names: set[str], catalog: Catalog) -> set[tuple[str, str]]:
    parents = [catalog.by_id[id_] for id_ in table.parents if id_ in catalog.by_id]
    if not parents:
        return set()
    unlisted = [Column(name) for name in sorted(names) if table.column(name) is None]
    table = replace(table, columns=(*table.columns, *unlisted))
    sources = (model_sources(table, catalog) if table.code else None) or {}
    guess = LineageGuess(table, parents, defaultdict(lambda: defaultdict(bool)))
    origins = set()
    for name in names:
        traced = sources.get(name)
        if traced is None or guess.is_needed(table.column(name) or Column(name), traced):
            words = guess.made_of(name)
            traced = frozenset(
                (parent.id, word)
                for parent in parents
                for word in words
                if parent.column(word) or parent.docs_only or not parent.columns
            )
        origins |= {(table_id, column.lower()) for table_id, column in traced}
    return origins
