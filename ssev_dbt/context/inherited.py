"""Adds to a table what its SQL and its ancestors tell: docs, formulas, units, filters and grain."""

import threading
from collections.abc import Sequence

from msgspec.structs import replace

from ssev_dbt.context.privacy.safe_values import RULES_VERSION, are_safe
from ssev_dbt.context.privacy.shapes import has_personal_shape
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Column, ModelSqlPart, Table, Unit
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.column_roles import columns_with_role, role_of
from ssev_dbt.sql.lineage.amounts import Amounts
from ssev_dbt.sql.lineage.logic import model_logic
from ssev_dbt.sql.lineage.logic_reader import ModelLogic
from ssev_dbt.sql.lineage.quoting import IsSafe
from ssev_dbt.sql.macros import expand_macros

FORMAT = 9  # raise it when what is read from a model changes
MAX_FILTERS = 8
MAX_CODE_CHARS = 60_000  # a longer model would take over a second to read
MAX_DEPTH = 12  # of ancestors


class Documenter:
    """Reads a model only when it, or a model built on it, is about to be shown."""

    def __init__(self, catalog: Catalog, cache: Cache) -> None:
        self._catalog = catalog
        self._cache = cache
        self._lock = threading.RLock()
        self._tables: dict[str, Table] = {}
        self._cents_above: dict[str, bool] = {}
        self._logic: dict[str, ModelLogic] = {}
        self._units: dict[tuple[str, str], Unit | None] = {}
        # The docs and SQL of an excluded table stay out of prompts, as it does.
        self._hidden = {out.table.id for out in catalog.left_out if out.cause == "excluded"}

    def documented(self, table: Table) -> Table:
        """`table` may have only some of its columns and keys, and keeps just those."""
        whole = self._catalog.by_id.get(table.id, table)
        with self._lock:
            if whole.id not in self._tables:
                self._tables[whole.id] = self._cached(whole)
        full = self._tables[whole.id]
        if table is whole:
            return full
        by_name = {column.name: column for column in full.columns}
        columns = tuple(by_name.get(column.name, column) for column in table.columns)
        return replace(
            table,
            description=full.description,
            columns=columns,
            grain=full.grain,
            filters=full.filters,
            union_parts=full.union_parts,
        )

    def _cached(self, table: Table) -> Table:
        if not table.code:
            return table
        entry = f"documented/{digest(table.id)}", digest(FORMAT, RULES_VERSION, self._catalog.stamp)
        found: Table | None = self._cache.get(*entry, Table) if self._catalog.stamp else None
        if found is None:
            found = self._document(table)
            if self._catalog.stamp:
                self._cache.put(*entry, found)
        return found

    def _document(self, table: Table) -> Table:
        logic = self.logic_of(table)
        filters, description = list(logic.filters), table.description
        for base, same_rows in self._bases(table):
            filters += [_of(part, base) for part in self.logic_of(base).filters]
            if same_rows and not description and not table.snapshot:
                description = base.description
        return replace(
            table,
            description=description,
            columns=tuple(self._column(table, column) for column in table.columns),
            grain=() if table.unique_keys else self._grain(table, MAX_DEPTH),
            filters=tuple(filters[:MAX_FILTERS]),
            union_parts=logic.union_parts,
        )

    def _bases(self, table: Table) -> list[tuple[Table, bool]]:
        """The tables that its rows came through, nearest first, and whether each has just those."""
        bases: list[tuple[Table, bool]] = []
        same_rows = True
        while len(bases) < MAX_DEPTH and (logic := self.logic_of(table)).base:
            if logic.base in self._hidden:
                break
            same_rows = same_rows and logic.keeps_grain and not logic.filters
            table = self._catalog.by_id[logic.base]
            bases.append((table, same_rows))
        return bases

    def _column(self, table: Table, column: Column) -> Column:
        column = replace(column, unit=self._unit(table, column)) if table.parents else column
        description, owner, own = column.description, table, column
        for _ in range(MAX_DEPTH):
            logic, name = self.logic_of(owner), own.name.lower()
            if formula := logic.formulas.get(name):
                formula = formula if owner is table else _of(formula, owner)
                return replace(column, description=description, formula=formula)
            if (
                name not in logic.copies
                or (original := self._original(*logic.copies[name])) is None
            ):
                break
            owner, own = original
            description = description or own.description
        return replace(column, description=description)

    def _unit(self, table: Table, column: Column, depth: int = MAX_DEPTH) -> Unit | None:
        """Its lineage counts before its own docs, which may be a copy of its parent's."""
        if kind_of(column.type) != "number" or not (depth and self._has_cents_above(table)):
            return None
        if (key := (table.id, column.name)) not in self._units:
            units: set[Unit | None] = set()
            for table_id, name, is_divided in self._amounts(table, column):
                original = self._original(table_id, name)
                unit = self._unit(*original, depth - 1) if original else None
                units.add(("whole" if unit == "cents" else None) if is_divided else unit)
            inherited = units.pop() if len(units) == 1 else None
            self._units[key] = inherited or ("cents" if role_of(column) == "cents" else None)
        return self._units[key]

    def _has_cents_above(self, table: Table) -> bool:
        """Whether it or any ancestor has a column in cents. If not, no SQL need be read."""
        if table.id not in self._cents_above:
            lineage = self._catalog.with_ancestors([table]).values()
            self._cents_above[table.id] = any(columns_with_role(it, "cents") for it in lineage)
        return self._cents_above[table.id]

    def _amounts(self, table: Table, column: Column) -> Amounts:
        if (traced := self.logic_of(table).amounts.get(column.name.lower())) is not None:
            return traced
        # A macro made it. With its only parent's name and integer type, it has not been divided.
        parents = [self._catalog.by_id[id_] for id_ in table.parents if id_ in self._catalog.by_id]
        same = parents[0].column(column.name) if len(parents) == 1 else None
        is_kept = same and same.type == column.type and "int" in column.type.lower()
        return frozenset([(parents[0].id, column.name, False)] if is_kept else ())

    def _original(self, table_id: str, name: str) -> tuple[Table, Column] | None:
        table = self._catalog.by_id[table_id]
        column = None if table_id in self._hidden else table.column(name)
        return (table, column) if column else None

    def _grain(self, table: Table, depth: int) -> tuple[str, ...]:
        logic = self.logic_of(table)
        # Each run adds rows to these, so the grain of one run is not that of the table.
        if table.materialized in ("incremental", "snapshot") or not depth:
            return ()
        grain = logic.grain
        if not grain and logic.keeps_grain and logic.base:
            base = self._catalog.by_id[logic.base]
            key = base.unique_keys[0] if base.unique_keys else self._grain(base, depth - 1)
            copy_of = {(id_, old.lower()): new for new, (id_, old) in logic.copies.items()}
            grain = tuple(copy_of.get((base.id, name.lower()), "") for name in key)
        columns = [table.column(name) for name in grain]
        return tuple(column.name for column in columns if column) if all(columns) else ()

    def logic_of(self, table: Table) -> ModelLogic:
        if table.id not in self._logic:
            self._logic[table.id] = self._read(table) if table.code else ModelLogic()
        return self._logic[table.id]

    def _read(self, table: Table) -> ModelLogic:
        catalog = self._catalog
        parents = [catalog.by_id[parent] for parent in table.parents if parent in catalog.by_id]
        code = expand_macros(table.code, catalog.macros)
        names = [(t.id, t.name, t.refs, [c.name for c in t.columns]) for t in (table, *parents)]
        # Stamped apart from the catalog, so that a change to one model rereads only that.
        entry = (
            f"logic/{digest(table.id)}",
            digest(FORMAT, RULES_VERSION, code, catalog.dialect, names),
        )
        logic: ModelLogic | None = self._cache.get(*entry, ModelLogic)
        if logic is None:
            if len(code) <= MAX_CODE_CHARS:
                logic = model_logic(code, parents, catalog.dialect, _judge(table))
            logic = logic or ModelLogic()
            self._cache.put(*entry, logic)
        return logic


def _judge(model: Table) -> IsSafe:
    return lambda table, column, values: are_safe_literals(table or model.name, column, values)


def are_safe_literals(table: str, column: str, values: Sequence[str | float]) -> bool:
    has_shape = any(has_personal_shape(str(value)) for value in values)
    return not has_shape and are_safe(table, column, values, shared=True)


def _of(part: ModelSqlPart, model: Table) -> ModelSqlPart:
    """Its names are those of the model that it is from."""
    place = f" (in {model.name})"
    return replace(part, text=part.text + place, masked=part.masked + place)
