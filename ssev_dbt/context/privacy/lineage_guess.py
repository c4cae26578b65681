"""Whether a column inherits personal data, in a model whose code lineage can't follow."""

import re
from collections.abc import Mapping, Sequence

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.sql.schemas.column_kinds import kind_of

_MACRO_CALL = re.compile(r"\{\{(?![-\s]*(?:ref|source|config)\b)")
_ALIAS = re.compile(r"\bas\s+[\"`]?(\w+)")
_RENAME = re.compile(r"\s*(?:select\s|,)?\s*(?:\w+\.)?(\w+)\s+as\s+(\w+)\s*,?\s*")


class LineageGuess:
    """`verdicts` says, for each parent's id, which of its lower-case column names are personal."""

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

    def is_needed(self, origins: frozenset[tuple[str, str]]) -> bool:
        """Behind a macro, lineage can only say that a column may come from any of a parent's."""
        whole = (all((p.id, c.name) in origins for c in p.columns) for p in self._parents)
        return any(whole) and bool(_MACRO_CALL.search(self._code))

    def is_personal(self, column: Column) -> bool:
        """The lines that name it decide; or else a namesake in a parent; or else its type."""
        name = column.name.lower()
        lines = [line for line in self._code.splitlines() if name in _ALIAS.findall(line)]
        words = {word for line in lines for word in re.findall(r"\w+", line)}
        if self._personal & {name, *words}:
            return True
        if name in self._inherited or (lines and all(map(self._renames_a_parents_column, lines))):
            return False
        kind = kind_of(column.type)
        if kind in ("number", "time"):
            return not self._kinds.isdisjoint((kind, "nested", "unknown"))
        return kind != "boolean"

    def _renames_a_parents_column(self, line: str) -> bool:
        rename = _RENAME.fullmatch(line)
        return bool(rename and rename[1] in self._inherited - set(_ALIAS.findall(self._code)))
