"""Which columns hold personal data: by mark, setting, name, shape of values, or lineage."""

import fnmatch
import re
import threading

from msgspec.structs import replace

from ssev_dbt.context.privacy.lineage_guess import LineageGuess
from ssev_dbt.context.privacy.names import is_personal_name
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.sql.lineage.models import model_sources
from ssev_dbt.sql.schemas.column_kinds import kind_of

Sources = dict[str, frozenset[tuple[str, str]]]
# A verdict for each lower-case column name. This key stands for the columns that we don't know of.
OTHERS = ""
Verdicts = dict[str, bool]


class PersonalColumns:
    """Works a table out when it is first asked about, and its ancestors with it."""

    def __init__(self, catalog: Catalog, patterns: tuple[str, ...], cache: Cache) -> None:
        self._catalog = catalog
        self._cache = cache
        self._patterns = [re.compile(fnmatch.translate(text.lower())) for text in patterns]
        self._stamp = digest(catalog.stamp, patterns)
        self._lock = threading.RLock()
        self._verdicts: dict[str, Verdicts] = {}
        self._shaped = self._stored_shapes()

    def holds(self, table: Table, name: str) -> bool:
        table = self._catalog.by_id.get(table.id, table)  # the caller's may be cut down
        verdict = self.of(table).get(name.lower())
        if verdict is None:
            return self._own(table, Column(name)) or self.of(table)[OTHERS]
        return verdict

    def of(self, table: Table) -> Verdicts:
        with self._lock:
            # Not recursive: a chain of models can be thousands deep.
            stack, opened = [self._catalog.by_id.get(table.id, table)], set()
            while stack:
                top = stack[-1]
                if top.id in self._verdicts:
                    stack.pop()
                elif top.id in opened:
                    self._verdicts[top.id] = self._work_out(top)
                elif top.id == table.id and (stored := self._stored_verdicts(top)):
                    self._verdicts[top.id] = stored
                else:
                    opened.add(top.id)
                    stack += [parent for parent in self._parents(top) if parent.id not in opened]
            if table.id in opened and self._catalog.stamp:
                self._cache.put(*self._entry(table), self._verdicts[table.id])
            return self._verdicts[table.id]

    def note_shape(self, table: Table, name: str) -> None:
        """Remember that the column's values looked personal."""
        with self._lock:
            if (table.id, name.lower()) not in self._shaped:
                with self._cache.lock("shapes"):
                    self._shaped |= self._stored_shapes() | {(table.id, name.lower())}
                    self._cache.put("shapes", "", self._shaped)
                self._verdicts.clear()

    def shaped(self) -> list[tuple[str, str]]:
        with self._lock:
            return sorted(self._shaped)

    def _work_out(self, table: Table) -> Verdicts:
        parents = [self._as_known(p) for p in self._parents(table) if p.id in self._verdicts]
        exposed = any(any(self._verdicts[parent.id].values()) for parent in parents)
        sources = self._sources(table, parents) if exposed else {}
        # Only the warehouse's listing is sure to be whole, and an ephemeral model has none.
        passing = [c for p in parents for c in p.columns] if table.relation is None else []
        likely = [Column(name) for name in sources] or [Column(c.name, c.type) for c in passing]
        listed = {column.name.lower() for column in table.columns}
        unlisted = [column for column in likely if column.name.lower() not in listed]
        guess = LineageGuess(table, parents, self._verdicts)
        verdicts = {OTHERS: table.personal or exposed}
        for column in (*table.columns, *unlisted):
            name = column.name.lower()
            personal = self._own(table, column)
            if not personal and exposed and column.personal is None:
                origins = sources.get(name, sources.get(name.split(".")[0]))
                if origins is None or guess.is_needed(column, origins):
                    personal = guess.is_personal(column)
                else:
                    by_id = self._catalog.by_id
                    personal = any(self.holds(by_id[id_], source) for id_, source in origins)
            verdicts[name] = verdicts.get(name, False) or personal
        # A struct and its fields show each other's values.
        for name in [name for name in verdicts if "." in name]:
            verdicts[name] |= self._marked_above(table, name)
        for name in [name for name in verdicts if "." in name and verdicts[name]]:
            verdicts |= dict.fromkeys(_enclosing(name), True)
        return verdicts

    def _as_known(self, table: Table) -> Table:
        """The table, with the columns that only lineage knows of."""
        listed = {OTHERS, *(column.name.lower() for column in table.columns)}
        unlisted = [Column(name) for name in self._verdicts[table.id] if name not in listed]
        return replace(table, columns=(*table.columns, *unlisted))

    def _own(self, table: Table, column: Column) -> bool:
        """The verdict without lineage."""
        name = column.name.lower()
        if column.personal or self._listed(table, name):
            return True
        if column.personal is False:
            return False
        if table.personal or (table.id, name) in self._shaped:
            return True
        kind = kind_of(column.type)
        fields = re.findall(r"[<(,]\s*[\"`]?(\w+)", column.type) if kind == "nested" else ()
        return kind != "boolean" and any(map(is_personal_name, (column.name, *fields)))

    def _marked_above(self, table: Table, path: str) -> bool:
        above = (table.column(name) for name in _enclosing(path))
        return any(c and (c.personal or self._listed(table, c.name.lower())) for c in above)

    def _listed(self, table: Table, name: str) -> bool:
        if not self._patterns:
            return False
        owners = [table.name, *(".".join(ref[1:]) for ref in table.refs)]
        owners += [ref[-1] for ref in table.refs if ref[0] == "source"]
        owners += [table.relation.identifier] if table.relation else []
        spellings = [name, *(f"{owner.lower()}.{name}" for owner in owners)]
        return any(pattern.match(text) for pattern in self._patterns for text in spellings)

    def _sources(self, table: Table, parents: list[Table]) -> Sources:
        names = [(t.id, t.refs, [column.name for column in t.columns]) for t in (table, *parents)]
        entry = f"lineage/{digest(table.id)}", digest(table.code, self._catalog.dialect, names)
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
        return f"personal/{digest(table.id)}", digest(self._stamp, self.shaped(), whole)

    def _stored_verdicts(self, table: Table) -> Verdicts | None:
        return self._cache.get(*self._entry(table), Verdicts) if self._catalog.stamp else None

    def _stored_shapes(self) -> set[tuple[str, str]]:
        return self._cache.get("shapes", "", set[tuple[str, str]]) or set()


def _enclosing(path: str) -> list[str]:
    return [path[:position] for position, char in enumerate(path) if char == "." and position]
