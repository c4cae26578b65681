"""A model's columns and their sources, read from its code with no Jinja run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.jinja import CALL, Ref, read_call, without_config
from ssev_dbt.sql.lineage.flow import ColumnTracer, Scope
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
from ssev_dbt.sql.names import visible_cte
from ssev_dbt.sql.parsing import parse_leniently, readable

HOLE = re.compile(r"jinja_(\d+)_hole", re.IGNORECASE)
_MAX_BRANCHES = 8
_TAG = re.compile(r"(\{\{.*?\}\}|\{%.*?%\})", re.DOTALL)
_READS_NO_COLUMN = re.compile(
    r"(?:\w+\.)?(?:var|env_var|current_timestamp\w*|now|today|run_started_at|invocation_id)\b"
    r"|target\.|this\b"
)
_STAND_INS = (
    (re.compile(r"(?:\w+\.)?type_\w+\("), "varchar"),
    (re.compile(r"dbt_utils\.group_by\("), "group by 1"),
    (re.compile(r"dbt_utils\.star\((?!.*(?:prefix|suffix))", re.DOTALL), "*"),
)
_SILENT_BLOCKS = ("set", "call", "macro")


@dataclass(frozen=True)
class Hole:
    ref: Ref | None
    words: frozenset[str]  # that may be the names of columns
    reads_columns: bool


@dataclass(frozen=True)
class ModelSql:
    sql: str
    holes: tuple[Hole, ...]
    dropped_macros: bool = False


def readings(code: str) -> Iterator[list[ModelSql]]:
    """For each way through the code's `if` blocks, the readings to try in turn."""
    pieces = _TAG.split(without_config(code))
    seen = set()
    for branch in range(_MAX_BRANCHES):
        kept = tuple(_follow(pieces, branch))
        if kept in seen:
            return
        seen.add(kept)
        yield _attempts(kept)


def _follow(pieces: list[str], branch: int) -> Iterator[str]:
    """The text and expressions met by taking this branch of every `if`, or else its last."""
    blocks: list[tuple[str, list[list[str]]]] = [("", [[]])]
    for piece in pieces:
        statement = re.match(r"\{%[-+]?\s*(\w+)", piece)
        word = statement[1] if statement else None
        if word is None:
            blocks[-1][1][-1].append(piece)
        elif word == "if" or (word in _SILENT_BLOCKS and not (word == "set" and "=" in piece)):
            blocks.append((word, [[]]))
        elif word in ("elif", "else") and blocks[-1][0] == "if":
            blocks[-1][1].append([])
        elif word == f"end{blocks[-1][0]}" and len(blocks) > 1:
            kind, branches = blocks.pop()
            if kind == "if":
                blocks[-1][1][-1] += branches[min(branch, len(branches) - 1)]
    yield from blocks[0][1][0]


def _attempts(pieces: tuple[str, ...]) -> list[ModelSql]:
    holes: list[Hole] = []
    sql = "".join(_fill(piece, holes) if piece.startswith("{{") else piece for piece in pieces)

    # A macro on a line of its own may bring its own commas, or be a whole clause.
    def drop(line: re.Match[str]) -> str:
        is_table = holes[int(line[1])].ref or re.search(
            r"(?:from|join)\s*$", sql[max(0, line.start() - 200) : line.start()], re.IGNORECASE
        )
        return line[0] if is_table else ""

    without = re.sub(rf"(?m)^[ \t]*{HOLE.pattern}[ \t\r]*$", drop, sql)
    return [ModelSql(sql, tuple(holes)), ModelSql(without, tuple(holes), dropped_macros=True)]


def _fill(expression: str, holes: list[Hole]) -> str:
    inside = expression.strip("{}-+ \t\r\n")
    for pattern, stand_in in _STAND_INS:
        if pattern.match(inside):
            return stand_in
    call = CALL.fullmatch(expression)
    holes.append(
        Hole(
            read_call(call) if call else None,
            frozenset(re.findall(r"\w+", inside.partition("(")[2].lower())),
            reads_columns=not _READS_NO_COLUMN.match(inside),
        )
    )
    return f"jinja_{len(holes) - 1}_hole"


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


def _model_row(reading: ModelSql, parents: list[Table], dialect: str) -> Row | None:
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


class _ModelFlow(ColumnTracer):
    """Reads each hole that Jinja left as every table or column that it could stand for."""

    def __init__(self, reading: ModelSql, parents: list[Table], dialect: str) -> None:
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
