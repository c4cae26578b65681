"""Which columns hold personal data: by mark, setting, name, shape of values, or lineage."""

import re
import threading
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from ssev_dbt.context.privacy.lineage import LineageGuess, upstream_of
from ssev_dbt.context.privacy.patterns import ColumnPatterns
from ssev_dbt.context.privacy.safe_values import RULES_VERSION, are_about_people
from ssev_dbt.context.privacy.shapes import is_personal_name, is_trait_name
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.core.settings import Settings
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.lineage.models import model_sources

Sources = dict[str, frozenset[tuple[str, str]]]
Verdicts = dict[str, bool]  # whether each column is personal, by lower-case name
UNKNOWN_COLUMNS = ""  # the key in Verdicts for any column that is not listed


class PersonalColumns:
    """Judges a table's columns, and those of its ancestors, when it is first asked about."""

    def __init__(self, catalog: Catalog, settings: Settings, cache: Cache) -> None:
        self._catalog = catalog
        self._cache = cache
        self._patterns = ColumnPatterns(settings.personal_columns)
        self._safe = ColumnPatterns(settings.safe_columns)
        self._stamp = digest(
            catalog.stamp, settings.personal_columns, settings.safe_columns, RULES_VERSION
        )
        self._lock = threading.RLock()
        self._verdicts: dict[str, Verdicts] = {}
        self._by_shape = self._stored_shapes()

    def is_personal(self, table: Table, name: str) -> bool:
        table = self._catalog.by_id.get(table.id, table)  # the caller's copy may lack columns
        verdict = self.verdicts(table).get(name.lower())
        if verdict is None:
            return (
                self._is_personal_itself(table, Column(name))
                or self.verdicts(table)[UNKNOWN_COLUMNS]
            )
        return verdict

    def verdicts(self, table: Table) -> Verdicts:
        with self._lock:
            # Not recursive: a chain of models can be thousands deep.
            stack, opened = [self._catalog.by_id.get(table.id, table)], set()
            while stack:
                top = stack[-1]
                if top.id in self._verdicts:
                    stack.pop()
                elif top.id in opened:
                    self._verdicts[top.id] = self._judge_table(top)
                elif top.id == table.id and (stored := self._stored_verdicts(top)):
                    self._verdicts[top.id] = stored
                else:
                    opened.add(top.id)
                    stack += [parent for parent in self._parents(top) if parent.id not in opened]
            if table.id in opened and self._catalog.stamp:
                self._cache.put(*self._entry(table), self._verdicts[table.id])
            return self._verdicts[table.id]

    def declared_safe(self, table: Table, name: str) -> bool:
        table = self._catalog.by_id.get(table.id, table)
        return self._is_safe(table, table.column(name) or Column(name))

    def note_shape(self, table: Table, name: str) -> None:
        """Remember that the column's values looked personal."""
        with self._lock:
            if (table.id, name.lower()) not in self._by_shape:
                with self._cache.lock("shapes"):
                    self._by_shape |= self._stored_shapes() | {(table.id, name.lower())}
                    self._cache.put("shapes", "", self._by_shape)
                self._verdicts.clear()

    def found_by_shape(self) -> list[tuple[str, str]]:
        with self._lock:
            return sorted(self._by_shape)

    def _judge_table(self, table: Table) -> Verdicts:
        parents = [
            self._with_unlisted_columns(p) for p in self._parents(table) if p.id in self._verdicts
        ]
        exposed = any(any(self._verdicts[parent.id].values()) for parent in parents)
        sources = self._sources(table, parents) if exposed else {}
        # Only the warehouse's listing is sure to be complete, and an ephemeral model has none.
        inherited = [c for p in parents for c in p.columns] if table.relation is None else []
        likely = [Column(name) for name in sources] or [Column(c.name, c.type) for c in inherited]
        listed = {column.name.lower() for column in table.columns}
        unlisted = [column for column in likely if column.name.lower() not in listed]
        guess = LineageGuess(table, parents, self._verdicts)
        verdicts = {UNKNOWN_COLUMNS: table.personal or exposed}
        for column in (*table.columns, *unlisted):
            name = column.name.lower()
            personal = self._is_personal_itself(table, column)
            if not personal and exposed and not self._is_safe(table, column):
                origins = sources.get(name, sources.get(name.split(".")[0]))
                if origins is None or guess.is_needed(column, origins):
                    personal = guess.is_personal(column)
                else:
                    by_id = self._catalog.by_id
                    personal = any(self.is_personal(by_id[id_], source) for id_, source in origins)
            verdicts[name] = verdicts.get(name, False) or personal
        # A struct and its fields show each other's values.
        for name in [name for name in verdicts if "." in name]:
            verdicts[name] |= self._has_marked_struct(table, name)
        for name in [name for name in verdicts if "." in name and verdicts[name]]:
            verdicts |= dict.fromkeys(_enclosing(name), True)
        return verdicts

    def _with_unlisted_columns(self, table: Table) -> Table:
        """The table, with the columns that only lineage knows of."""
        listed = {UNKNOWN_COLUMNS, *(column.name.lower() for column in table.columns)}
        unlisted = [Column(name) for name in self._verdicts[table.id] if name not in listed]
        return replace(table, columns=(*table.columns, *unlisted))

    def _is_personal_itself(self, table: Table, column: Column) -> bool:
        """The verdict without lineage."""
        name = column.name.lower()
        if self._is_marked(table, column):
            return True
        if self._is_safe(table, column):
            return False
        if table.personal or (table.id, name) in self._by_shape:
            return True
        if (table.id, name) in self._copied_from or is_trait_name(column.name):
            return True
        if column.accepted_values and are_about_people(column.accepted_values):
            return True
        kind = kind_of(column.type)
        fields = re.findall(r"[<(,]\s*[\"`]?(\w+)", column.type) if kind == "nested" else ()
        return kind != "boolean" and any(map(is_personal_name, (column.name, *fields)))

    def _has_marked_struct(self, table: Table, path: str) -> bool:
        above = (table.column(name) for name in _enclosing(path))
        return any(c and self._is_marked(table, c) for c in above)

    def _is_safe(self, table: Table, column: Column) -> bool:
        return column.personal is False or self._safe.match(table, column.name)

    def _is_marked(self, table: Table, column: Column) -> bool:
        return bool(column.personal) or self._patterns.match(table, column.name)

    @cached_property
    def _copied_from(self) -> set[tuple[str, str]]:
        """The columns upstream that hold the values of a marked one."""
        kind = set[tuple[str, str]]
        found = self._cache.get("copied_from", self._stamp, kind) if self._catalog.stamp else None
        if found is None:
            found = upstream_of(self._marked(), self._catalog)
            if self._catalog.stamp:
                self._cache.put("copied_from", self._stamp, found)
        return found

    def _marked(self) -> Iterator[tuple[Table, Column]]:
        """Of a table marked as a whole, only text counts: its numbers sum ordinary columns."""
        for table in self._catalog.by_id.values():
            for column in table.columns if table.parents else ():
                with_table = table.personal and column.personal is None
                if self._is_marked(table, column) or (
                    with_table and kind_of(column.type) in ("text", "nested")
                ):
                    yield table, column

    def _sources(self, table: Table, parents: list[Table]) -> Sources:
        names = [(t.id, t.refs, [column.name for column in t.columns]) for t in (table, *parents)]
        entry = (
            f"lineage/{digest(table.id)}",
            digest(RULES_VERSION, table.code, self._catalog.dialect, names),
        )
        sources: Sources | None = self._cache.get(*entry, Sources)
        if sources is None:
            family = Catalog(self._catalog.dialect, tuple(parents))
            sources = (model_sources(table, family) if table.code else None) or {}
            self._cache.put(*entry, sources)
        return sources

    def _parents(self, table: Table) -> list[Table]:
        return [self._catalog.by_id[id_] for id_ in table.parents if id_ in self._catalog.by_id]

    def _entry(self, table: Table) -> tuple[str, str]:
        whole = self._catalog.by_id.get(table.id, table)
        return f"personal/{digest(table.id)}", digest(self._stamp, self.found_by_shape(), whole)

    def _stored_verdicts(self, table: Table) -> Verdicts | None:
        return self._cache.get(*self._entry(table), Verdicts) if self._catalog.stamp else None

    def _stored_shapes(self) -> set[tuple[str, str]]:
        return self._cache.get("shapes", "", set[tuple[str, str]]) or set()


def _enclosing(path: str) -> list[str]:
    return [path[:position] for position, char in enumerate(path) if char == "." and position]
