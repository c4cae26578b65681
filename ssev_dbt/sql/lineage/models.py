"""A model's columns and their sources, read from its code with no Jinja run."""

import re

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.lineage.flow import Flow, Scope
from ssev_dbt.sql.lineage.model_code import HOLE, Reading, readings
from ssev_dbt.sql.lineage.rows import (
    OTHERS,
    OutputColumn,
    Row,
    Sources,
    all_sources,
    blend,
    guessed,
    named,
    opaque,
    stored_row,
)
from ssev_dbt.sql.text.names import visible_cte
from ssev_dbt.sql.text.parsing import parse_leniently, readable


def model_sources(table: Table, catalog: Catalog) -> dict[str, Sources] | None:
    """By lower-case column name. None where the code can't be read without running its Jinja."""
    parents = [catalog.by_id[parent] for parent in table.parents if parent in catalog.by_id]
    found: dict[str, Sources] = {}
    for attempts in readings(table.code):
        row = next(filter(None, (_model_row(a, parents, catalog.dialect) for a in attempts)), None)
        if row is None:
            return None
        for name, sources in _by_name(row, table).items():
            known = frozenset(source for source in sources if source[1] != OTHERS)
            found[name] = found.get(name, frozenset()) | known
    return found


def model_columns(table: Table, dialect: str) -> list[str] | None:
    """The names of all its columns. None unless its own code spells out each of them."""
    names: dict[str, str] = {}
    for attempts in readings(table.code):
        row = _model_row(attempts[0], [], dialect)
        if not row or any(c.name in ("", OTHERS) or HOLE.search(c.name) for c in row):
            return None
        names |= {column.name.lower(): column.name for column in row}
    return list(names.values())


def _by_name(row: Row, table: Table) -> dict[str, Sources]:
    """Match the row to the model's columns, some of whose names Jinja may have made."""
    made = [column for column in row if HOLE.search(column.name) or not column.name]
    plain = [column for column in row if column.name != OTHERS and column not in made]
    found = {c.name.lower(): all_sources(named(plain, c.name)) for c in plain}
    for name in {column.name.lower() for column in table.columns} - set(found):
        fitting = [c for c in made if re.fullmatch(_pattern(c.name), name, re.IGNORECASE)]
        found[name] = all_sources([*fitting, *guessed(row, name)])
    return found


def _pattern(name: str) -> str:
    return HOLE.sub(".*", re.escape(name)) or ".*"


def _model_row(reading: Reading, parents: list[Table], dialect: str) -> Row | None:
    try:
        with readable(dialect):
            tree = parse_leniently(reading.sql, dialect)
            if not isinstance(tree, exp.Query):
                return None
            flow = _ModelFlow(reading, parents, dialect)
            row = flow.query(tree)
    except Refused:
        return None
    if reading.dropped_macros:
        row = row + opaque(all_sources(flow.any_parent))
    return row


class _ModelFlow(Flow):
    """Reads each hole that Jinja left as every table or column that it could stand for."""

    def __init__(self, reading: Reading, parents: list[Table], dialect: str) -> None:
        super().__init__(dialect, self._table)
        self._reading, self._parents, self._dialect = reading, parents, dialect
        self.any_parent = _either(parents)

    def column(self, node: exp.Column, scope: Scope) -> OutputColumn:
        holes = [self._reading.holes[int(number)] for number in HOLE.findall(node.name)]
        if not holes:
            missed = len(self.unknown)
            found = super().column(node, scope)
            return found if len(self.unknown) == missed else self._made_by_jinja(node.name, scope)
        visible = [column for row in (*scope.tables.values(), scope.outputs) for column in row]
        words = {word for hole in holes for word in hole.words}
        chosen = [column for column in visible if column.name.lower() in words]
        guesses = [column for word in words for column in guessed(visible, word)]
        if any(hole.reads_columns for hole in holes):
            chosen = (chosen or visible) + guesses
        return OutputColumn(node.name, all_sources(chosen))

    def _made_by_jinja(self, name: str, scope: Scope) -> OutputColumn:
        """The model runs, so a column that we can't find came from a macro."""
        made = [column for column in scope.row if HOLE.search(column.name)]
        if self._reading.dropped_macros or not made:
            made = self.any_parent
        return guessed(opaque(all_sources(made)), name)[0]

    def _table(self, node: exp.Table) -> Row | None:
        if not node.db and visible_cte(node.this, node, self._dialect):
            return None
        hole = HOLE.fullmatch(node.name)
        ref = self._reading.holes[int(hole[1])].ref if hole else None
        matches = [
            parent
            for parent in self._parents
            if ref in parent.refs
            or (parent.relation and parent.relation.identifier.lower() == node.name.lower())
        ]
        return stored_row(matches[0], False) if len(matches) == 1 else self.any_parent


def _either(tables: list[Table]) -> Row:
    columns: dict[str, Row] = {OTHERS: []}
    for table in tables:
        for column in stored_row(table, complete=False):
            columns.setdefault(column.name.lower(), []).append(column)
    return [blend(name, same) for name, same in columns.items()]
