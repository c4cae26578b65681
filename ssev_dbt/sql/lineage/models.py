"""A model's columns and their sources, read from its code with no Jinja run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.jinja import CALL, Ref, read_call, without_config
from ssev_dbt.sql.lineage.loops import without_loops
from ssev_dbt.sql.lineage.rows import (
    OTHERS,
    OutputColumn,
    Row,
    Sources,
    all_sources,
    columns_named,
    merge_columns,
    stored_row,
    unlisted_columns_named,
    unlisted_row,
)
from ssev_dbt.sql.lineage.tracer import ColumnTracer, SelectScope
from ssev_dbt.sql.names import visible_cte
from ssev_dbt.sql.parsing import convert_sqlglot_errors, parse_leniently

PLACEHOLDER = re.compile(r"jinja_(\d+)_hole", re.IGNORECASE)
_MAX_BRANCHES = 8
_TAG = re.compile(r"(\{\{.*?\}\}|\{%.*?%\})", re.DOTALL)
_READS_NO_COLUMN = re.compile(
    r"(?:\w+\.)?(?:var|env_var|current_timestamp\w*|now|today|run_started_at|invocation_id)\b"
    r"|target\.|this\b"
)
_KNOWN_MACROS = (
    (re.compile(r"(?:\w+\.)?type_(timestamp|boolean|bigint|int|float|numeric)\("), r"\1"),
    (re.compile(r"(?:\w+\.)?type_\w+\("), "varchar"),
    (re.compile(r"dbt_utils\.group_by\("), "group by 1"),
)
_STAR = re.compile(r"dbt_utils\.star\((?!.*(?:prefix|suffix))", re.DOTALL)
_INLINE_IF = re.compile(r"""\{\{\s*(['"])([\w. ]+)\1 if [^{}]+? else (['"])([\w. ]+)\3\s*\}\}""")
_AS_BLOCK = r"{% if %}\2{% else %}\4{% endif %}"
_BLOCKS_WITHOUT_OUTPUT = ("set", "call", "macro")


@dataclass(frozen=True)
class Placeholder:
    """A Jinja expression, which is replaced by a name so that the SQL parses."""

    ref: Ref | None
    words: frozenset[str]  # that may be the names of columns
    reads_columns: bool
    text: str


@dataclass(frozen=True)
class ModelSql:
    sql: str
    placeholders: tuple[Placeholder, ...]
    dropped_macros: bool = False
    hides_grouping: bool = False  # a macro writes its GROUP BY


def sql_by_branch(code: str) -> Iterator[list[ModelSql]]:
    """For each branch of the code's `if` blocks, the versions of its SQL to try in turn."""
    parts = _TAG.split(_INLINE_IF.sub(_AS_BLOCK, without_loops(without_config(code))))
    seen = set()
    for branch in range(_MAX_BRANCHES):
        kept = tuple(_take_branch(parts, branch))
        if kept in seen:
            return
        seen.add(kept)
        yield _versions(kept)


def _take_branch(parts: list[str], branch: int) -> Iterator[str]:
    """The text and expressions left by taking this branch of every `if`, or else its last."""
    blocks: list[tuple[str, list[list[str]]]] = [("", [[]])]
    for part in parts:
        statement = re.match(r"\{%[-+]?\s*(\w+)", part)
        word = statement[1] if statement else None
        if word is None:
            blocks[-1][1][-1].append(part)
        elif word == "if" or (
            word in _BLOCKS_WITHOUT_OUTPUT and not (word == "set" and "=" in part)
        ):
            blocks.append((word, [[]]))
        elif word in ("elif", "else") and blocks[-1][0] == "if":
            blocks[-1][1].append([])
        elif word == f"end{blocks[-1][0]}" and len(blocks) > 1:
            kind, branches = blocks.pop()
            if kind == "if":
                blocks[-1][1][-1] += branches[min(branch, len(branches) - 1)]
    yield from blocks[0][1][0]


def _versions(parts: tuple[str, ...]) -> list[ModelSql]:
    placeholders: list[Placeholder] = []
    sql = "".join(
        _replace_expression(part, placeholders) if part.startswith("{{") else part for part in parts
    )

    # A macro on a line of its own may bring its own commas, or be a whole clause.
    def drop(line: re.Match[str]) -> str:
        is_table = placeholders[int(line[1])].ref or re.search(
            r"(?:from|join)\s*$", sql[max(0, line.start() - 200) : line.start()], re.IGNORECASE
        )
        return line[0] if is_table else ""

    without = re.sub(rf"(?m)^[ \t]*{PLACEHOLDER.pattern}[ \t\r]*$", drop, sql)
    return [
        ModelSql(sql, tuple(placeholders), hides_grouping=any("group_by(" in p for p in parts)),
        ModelSql(without, tuple(placeholders), dropped_macros=True),
    ]


def _replace_expression(expression: str, placeholders: list[Placeholder]) -> str:
    inside = expression.strip("{}-+ \t\r\n")
    for pattern, sql in _KNOWN_MACROS:
        if found := pattern.match(inside):
            return found.expand(sql)
    if _STAR.match(inside):
        return _star(inside)
    call = CALL.fullmatch(expression)
    placeholders.append(
        Placeholder(
            read_call(call) if call else None,
            frozenset(re.findall(r"\w+", inside.partition("(")[2].lower())),
            reads_columns=not _READS_NO_COLUMN.match(inside),
            text=expression,
        )
    )
    return f"jinja_{len(placeholders) - 1}_hole"


def _star(call: str) -> str:
    """It may stand for more columns than the macro gives, and never for fewer."""
    alias = re.search(r"""relation_alias\s*=\s*['"](\w+)['"]\s*[,)]""", call)
    listed = re.search(r"""except\s*=\s*\[((?:\s*['"]\w+['"]\s*,?)+)\s*\]\s*[,)]""", call)
    left_out = ", ".join(re.findall(r"\w+", listed[1])) if listed else ""
    return (f"{alias[1]}.*" if alias else "*") + (f" except ({left_out})" if listed else "")


def model_sources(table: Table, catalog: Catalog) -> dict[str, Sources] | None:
    """By lower-case column name. None where the code can't be read without running its Jinja."""
    parents = [catalog.by_id[parent] for parent in table.parents if parent in catalog.by_id]
    found: dict[str, Sources] = {}
    for versions in sql_by_branch(table.code):
        row = next(filter(None, (_model_row(a, parents, catalog.dialect) for a in versions)), None)
        if row is None:
            return None
        for name, sources in _by_name(row, table).items():
            known = frozenset(source for source in sources if source[1] != OTHERS)
            found[name] = found.get(name, frozenset()) | known
    return found


def model_columns(table: Table, dialect: str) -> list[str] | None:
    """The names of all its columns. None unless its own code spells out each of them."""
    names: dict[str, str] = {}
    for versions in sql_by_branch(table.code):
        row = _model_row(versions[0], [], dialect)
        if not row or any(c.name in ("", OTHERS) or PLACEHOLDER.search(c.name) for c in row):
            return None
        names |= {column.name.lower(): column.name for column in row}
    return list(names.values())


def _by_name(row: Row, table: Table) -> dict[str, Sources]:
    """Match the row to the model's columns, some of whose names Jinja may have made."""
    generated = [column for column in row if PLACEHOLDER.search(column.name) or not column.name]
    plain = [column for column in row if column.name != OTHERS and column not in generated]
    found = {c.name.lower(): all_sources(columns_named(plain, c.name)) for c in plain}
    for name in {column.name.lower() for column in table.columns} - set(found):
        fitting = [c for c in generated if re.fullmatch(_pattern(c.name), name, re.IGNORECASE)]
        found[name] = all_sources([*fitting, *unlisted_columns_named(row, name)])
    return found


def _pattern(name: str) -> str:
    return PLACEHOLDER.sub(".*", re.escape(name)) or ".*"


def _model_row(model: ModelSql, parents: list[Table], dialect: str) -> Row | None:
    try:
        with convert_sqlglot_errors(dialect):
            tree = parse_leniently(model.sql, dialect)
            if not isinstance(tree, exp.Query):
                return None
            tracer = ModelTracer(model, parents, dialect)
            row = tracer.query(tree)
    except Refused:
        return None
    if model.dropped_macros:
        row = row + unlisted_row(all_sources(tracer.any_parent))
    return row


class ModelTracer(ColumnTracer):
    """Reads each placeholder as every table or column that it could stand for."""

    def __init__(self, model: ModelSql, parents: list[Table], dialect: str) -> None:
        super().__init__(dialect, self._table)
        self._model, self._parents, self._dialect = model, parents, dialect
        self.any_parent = _row_of_any(parents)

    def column(self, node: exp.Column, scope: SelectScope) -> OutputColumn:
        placeholders = [
            self._model.placeholders[int(number)] for number in PLACEHOLDER.findall(node.name)
        ]
        if not placeholders:
            missed = len(self.unknown)
            found = super().column(node, scope)
            return found if len(self.unknown) == missed else self._made_by_jinja(node.name, scope)
        visible = [column for row in (*scope.tables.values(), scope.outputs) for column in row]
        words = {word for placeholder in placeholders for word in placeholder.words}
        chosen = [column for column in visible if column.name.lower() in words]
        guesses = [column for word in words for column in unlisted_columns_named(visible, word)]
        if any(placeholder.reads_columns for placeholder in placeholders):
            chosen = (chosen or visible) + guesses
        return OutputColumn(node.name, all_sources(chosen))

    def _made_by_jinja(self, name: str, scope: SelectScope) -> OutputColumn:
        """The model runs, so a column that we can't find came from a macro."""
        generated = [column for column in scope.row if PLACEHOLDER.search(column.name)]
        if self._model.dropped_macros or not generated:
            generated = self.any_parent
        return unlisted_columns_named(unlisted_row(all_sources(generated)), name)[0]

    def _table(self, node: exp.Table) -> Row | None:
        if not node.db and visible_cte(node.this, node, self._dialect):
            return None
        parent = self.parent_named(node)
        return stored_row(parent, False) if parent else self.any_parent

    def parent_named(self, node: exp.Table) -> Table | None:
        placeholder = PLACEHOLDER.fullmatch(node.name)
        ref = self._model.placeholders[int(placeholder[1])].ref if placeholder else None
        matches = [
            parent
            for parent in self._parents
            if ref in parent.refs
            or (parent.relation and parent.relation.identifier.lower() == node.name.lower())
        ]
        return matches[0] if len(matches) == 1 else None


def _row_of_any(tables: list[Table]) -> Row:
    columns: dict[str, Row] = {OTHERS: []}
    for table in tables:
        for column in stored_row(table, complete=False):
            columns.setdefault(column.name.lower(), []).append(column)
    return [merge_columns(name, same) for name, same in columns.items()]
