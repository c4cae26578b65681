"""Reads CREATE TABLE and CREATE VIEW, alone or in a database dump of any dialect.

A dump is mostly statements that we don't need and that sqlglot can't all parse, and the file need
not be in the dialect that the answer is wanted in. So we pick out only names, types and keys.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from sqlglot import exp

from ssev_dbt.core.catalog import Column
from ssev_dbt.core.errors import Refused
from ssev_dbt.project.schema_files.builder import (
    NAME,
    PATH,
    DraftTable,
    MalformedSchema,
    SchemaBuilder,
    quoted,
    split_list,
    unquoted,
)
from ssev_dbt.sql.lineage.rows import OTHERS, OutputColumn, Row
from ssev_dbt.sql.lineage.tracer import ColumnTracer
from ssev_dbt.sql.names import visible_cte
from ssev_dbt.sql.parsing import MAX_LENGTH, convert_sqlglot_errors, parse_leniently

_FLAGS = re.IGNORECASE | re.DOTALL
_COMMENT_MARK = re.compile("\0(\\d+)\0")  # stands for a `--` comment that follows code

_PLAIN_STRING = r"'[^']*(?:''[^']*)*'"
_ESCAPED_STRING = r"'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'"
_BATCH_END = r"^[ \t]*(?:go(?:[ \t]+\d+)?|/)[ \t]*$"
_ROUTINE = re.compile(
    r"\s*(?:create|alter)\s+(?:or\s+\w+\s+)?(?:definer\s*=\s*\S+\s+|\w*editionable\s+)?"
    r"(?:proc|procedure|function|trigger|event|package)\b",
    _FLAGS,
)


def _detect_dialect(text: str) -> str:
    """The dialect, if the script's syntax shows it."""
    if re.search(r"(?i)create\s+table\s+(?:if\s+not\s+exists\s+)?`|\)\s*engine\s*=", text):
        return "mysql"
    return "tsql" if re.search(r"(?im)^go[ \t]*$", text) else ""


def _split_statements(text: str, dialect: str, comments: list[str]) -> Iterator[str]:
    """The statements, without data or the bodies of routines.

    `[names]` become `"names"`, and strings take their standard form. A `--` comment that follows
    code is appended to `comments`, and a `_COMMENT_MARK` takes its place.
    """
    tokens, position = _token_pattern(dialect, ";"), 0
    # A routine's body holds semicolons, and tables that exist only while it runs.
    batch_end = re.compile(_BATCH_END, _FLAGS | re.MULTILINE)
    routine_end = batch_end if batch_end.search(text) else None
    statement: list[str] = []
    while token := tokens.match(text, position):
        position, kind = token.end(), token.lastgroup
        if kind in ("end", "start", "delimiter"):  # people leave semicolons out
            yield "".join(statement)
            statement = [token["start"] or ""]
        if kind == "delimiter":
            tokens = _token_pattern(dialect, delimiter := token[kind])
            routine_end = None if delimiter == ";" else re.compile(re.escape(delimiter))
        elif kind == "start" and routine_end and _ROUTINE.match(text, token.start()):
            end = routine_end.search(text, position)
            position = end.start() if end else len(text)
        elif kind == "unclosed":
            raise MalformedSchema(f"the quote {token[kind]} is never closed")
        elif kind == "comment":
            statement.append(f"\0{len(comments)}\0")
            comments.append(token[kind].strip())
        elif kind == "escaped":
            statement.append(re.sub(r"(?s)\\(.)", _unescaped, token[kind]))
        elif kind == "bracketed":
            statement.append(quoted(token[kind].replace("]]", "]")))
        elif kind in ("skip", None):
            statement.append(" " if kind else token[0])
    yield "".join(statement)


def _blank_strings(text: str, keep_names: bool = False) -> str:
    """The same length of text, with nothing left inside strings and comment marks."""
    pattern = rf"""(?P<name>"[^"]*"|`[^`]*`)|{_PLAIN_STRING}|\0\d+\0"""
    return re.sub(pattern, lambda m: m[0] if keep_names and m["name"] else " " * len(m[0]), text)


def _token_pattern(dialect: str, delimiter: str) -> re.Pattern[str]:
    escapes = "" if dialect == "mysql" else r"(?<!\w)e"
    patterns = (
        r"^[ \t]*delimiter[ \t]+(?P<delimiter>[^\w\s]+)[ \t]*$",
        rf"(?P<end>{re.escape(delimiter)}|;|{_BATCH_END}|^copy\s[^;\n]*\sstdin\b.*?(?:^\\\.|\Z))",
        # mysqldump writes each view inside comments of these two numbers.
        r"(?P<skip>/\*!500(?:01|13)\b|\*/|/\*.*?(?:\*/|\Z)|^[ \t]*(?:--|\\|#|```)[^\n]*"
        r"|(?P<tag>\$(?!\d)\w*\$).*?(?P=tag))",
        r"(?P<unclosed>\$(?!\d)\w*\$)",
        r"--(?P<comment>[^\n]*)",
        rf"{escapes}(?P<escaped>{_ESCAPED_STRING})",
        # Not an array or a subscript.
        r"(?<![\w\])])\[(?P<bracketed>(?![\d\s,.-]*\]|['\[])(?:[^\]\n]|\]\]){1,256})\]",
        r"(?P<start>^[ \t]*(?:create|alter\s+(?:table|proc\w*|function|trigger)"
        r"|exec\w*\s+[\w.]*sp_\w+)\b)",
        rf"{_PLAIN_STRING}|\"[^\"]*\"|`[^`]*`|[\d ,().]+|\w+(?:\$\w+)*|.",
    )
    return re.compile("|".join(patterns), _FLAGS | re.MULTILINE)


def _unescaped(escape: re.Match[str]) -> str:
    return {"'": "''", "n": "\n", "r": "\r", "t": "\t"}.get(escape[1], escape[1])


_TEXT = r"""'(?:[^']|'')*'|"(?:[^"]|"")*\""""
CREATE_TABLE = re.compile(
    r"\bcreate\s+(?:or\s+replace\s+)?(?:(?:global|local|temp|temporary|transient|unlogged|external"
    rf"|foreign|hybrid|virtual)\s+)*table\s+(?:if\s+not\s+exists\s+)?((?:[\w-]+\.)?{PATH})\s*",
    _FLAGS,
)
_VIEW = re.compile(
    r"create\s+(?:or\s+\w+\s+)?(?:(?:materialized|secure|recursive|temp|temporary|force"
    r"|\w*editionable|(?:algorithm|definer)\s*=\s*\S+|sql\s+security\s+\w+)\s+)*"
    rf"view\s+(?:if\s+not\s+exists\s+)?((?:[\w-]+\.)?{PATH})\s*",
    _FLAGS,
)
_SYNONYM = re.compile(rf"create\s+(?:\w+\s+){{0,4}}?synonym\s+({PATH})\s+for\s+({PATH})", _FLAGS)
_LIKE = re.compile(rf"(?:like|clone|partition\s+of)\s+({PATH})", _FLAGS)
_ALTER = re.compile(rf"\balter\s+table\s+(?:if\s+exists\s+)?(?:only\s+)?({PATH})\s+(.*)", _FLAGS)
_ADD = re.compile(
    r"(?:with\s+\w+\s+)?add\s+(?!(?:default|partition)\b)(?:column\s+)?"
    r"(?:if\s+not\s+exists\s+)?(\S.*)",
    _FLAGS,
)
_COMMENT_ON = re.compile(
    rf"comment\s+on\s+(?:materialized\s+|foreign\s+)?(table|view|column)\s+({PATH})\s+is\s+({_TEXT})",
    _FLAGS,
)
# One with a WHERE is unique in only some rows.
_INDEX = re.compile(
    rf"create\s+unique\s+.*?\bon\s+(?:only\s+)?({PATH})(?:\s+using\s+\w+)?\s*\(([^()]*)\)"
    r"(?!.*\bwhere\b)",
    _FLAGS,
)
_PROCEDURE = re.compile(r"exec\w*\s+[\w.]*sp_(addextendedproperty|executesql)\b(.*)", _FLAGS)
_NOTE = re.compile(rf"(?<![\"`])\b(?:comment|description)\s*=?\s*({_TEXT})", _FLAGS)
_REFERENCES = re.compile(rf"\breferences\s+({PATH})\s*(?:\(([^()]*)\))?", _FLAGS)
_KEY = re.compile(
    rf"(?:constraint\s+(?:{NAME}\s+)?)?(primary\s+key|foreign\s+key|unique)\b[^(]*\(((?:[^()]|\(\d+\))*)\)",
    _FLAGS,
)
_NOT_A_COLUMN = re.compile(
    r"(?:constraint|not\s+null)\s|index\s.*clustered\b"
    r"|(?:check|exclude|period\s+for|fulltext|spatial)\b\s*(?:\(|using|key|index|system)"
    rf"|(?:key|index)\s*(?:{NAME}\s*)?(?:using\s+\w+\s*)?\(\s*(?![\d\s]|max\))",
    _FLAGS,
)
_AFTER_TYPE = re.compile(
    r"\s(?:not|null|primary|unique|default|references|check|constraint|collate|comment|generated|as"
    r"|auto_?increment|identity|options|character\s+set|encode|on)\b",
    _FLAGS,
)


def read_ddl(text: str, builder: SchemaBuilder) -> None:
    _DumpReader(text, builder).read(text)


class _DumpReader:
    def __init__(self, text: str, builder: SchemaBuilder) -> None:
        self._builder, self._dialect = builder, _detect_dialect(text)
        self._comments: list[str] = []
        self._several_databases = len(set(re.findall(r"(?m)^USE `.*", text))) > 1
        self._database = ""

    def read(self, text: str) -> None:
        for statement in _split_statements(text, self._dialect, self._comments):
            if not re.match(r"(?i)\s*(?:insert|grant|revoke|deny)\b", statement):
                self._statement(statement)

    def _statement(self, statement: str) -> None:
        builder, plain = self._builder, _COMMENT_MARK.sub(" ", statement).strip()
        if created := CREATE_TABLE.search(_blank_strings(statement, keep_names=True)):
            if not unquoted(created[1]).startswith("#"):  # SQL Server's temporary tables
                self._table(created[1], statement[created.end() :])
        elif view := _VIEW.match(plain):
            self._view(self._add(view[1]), plain[view.end() :])
        elif synonym := _SYNONYM.match(plain):
            parent = builder.find(synonym[2])
            self._add(synonym[1]).inherit(parent)
        elif (altered := _ALTER.match(plain)) and (table := builder.find(altered[1])):
            for action in split_list(altered[2]):
                if added := _ADD.match(action):
                    _add_column_or_constraint(added[1], table, "")
        elif comment := _COMMENT_ON.match(plain):
            _set_description(
                comment[1].lower() == "column", comment[2], _string_value(comment[3]), builder
            )
        elif (index := _INDEX.match(plain)) and (table := builder.find(index[1])):
            table.key(_column_names(index[2]), primary=False)
        elif called := _PROCEDURE.match(plain):
            self._call(
                called[1].lower(), [_string_value(text) for text in re.findall(_TEXT, called[2])]
            )
        elif self._several_databases and (used := re.fullmatch(rf"(?i)use\s+({NAME})", plain)):
            self._database = f"{used[1]}."

    def _add(self, name: str) -> DraftTable:
        return self._builder.add(self._database + name if re.fullmatch(NAME, name) else name)

    def _table(self, name: str, rest: str) -> None:
        table = self._add(name)
        if like := _LIKE.match(rest):
            table.inherit(self._builder.find(like[1], near=table))
        elif not rest.startswith("("):
            self._view(table, _COMMENT_MARK.sub(" ", rest))
        else:
            end = _closing_bracket(rest, name)
            self._columns(table, rest[1:end])
            if parents := re.match(r"(?i)\)\s*inherits\s*\(", _blank_strings(rest)[end:]):
                listed = rest[end + parents.end() - 1 :]
                for parent in reversed(split_list(listed[1 : _closing_bracket(listed, name)])):
                    table.inherit(self._builder.find(parent, near=table))
            if note := _NOTE.search(rest, end):
                table.description = _string_value(note[1])

    def _columns(self, table: DraftTable, body: str) -> None:
        # A comment that follows a comma is about the column before it.
        for item in split_list(re.sub(r",([ \t]*\0\d+\0)", r"\1,", body)):
            comments = _COMMENT_MARK.findall(re.sub(r"^\0\d+\0", "", item))
            plain = _COMMENT_MARK.sub(" ", item).strip()
            if like := re.match(rf"(?i)like\s+({PATH})", plain):
                table.inherit(self._builder.find(like[1], near=table))
            elif plain:
                _add_column_or_constraint(
                    plain, table, self._comments[int(comments[-1])] if comments else ""
                )

    def _view(self, view: DraftTable, rest: str) -> None:
        if rest.startswith("("):
            self._columns(view, rest[1 : _closing_bracket(rest, view.name)])
        elif query := re.search(r"(?i)\bas\b", _blank_strings(rest)):
            dialects = dict.fromkeys((self._dialect or self._builder.dialect, "postgres"))
            _add_query_columns(view, rest[query.end() :], self._builder, list(dialects))

    def _call(self, procedure: str, texts: list[str]) -> None:
        """SQL Server's scripts make views, and describe things, by calling procedures."""
        if procedure == "executesql" and texts:
            self.read(texts[0])
        elif len(texts) in (6, 8) and texts[0] == "MS_Description":
            kinds, path = [kind.lower() for kind in texts[4::2]], ".".join(map(quoted, texts[3::2]))
            if kinds[0] in ("table", "view") and kinds[1:] in ([], ["column"]):
                _set_description(len(kinds) > 1, path, texts[1], self._builder)


def _closing_bracket(text: str, name: str) -> int:
    """Where the bracket that `text` opens with is closed."""
    depth = 0
    for bracket in re.finditer(r"[()]", _blank_strings(text)):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return bracket.start()
    raise MalformedSchema(f"the bracket after {name} is never closed")


def _add_column_or_constraint(item: str, table: DraftTable, comment: str) -> None:
    """A column or a constraint."""
    target = _REFERENCES.search(_blank_strings(item, keep_names=True))
    if key := _KEY.match(item):
        if target:
            table.references.append(
                (_column_names(key[2]), target[1], _column_names(target[2] or ""))
            )
        elif not key[1].lower().startswith("foreign"):
            table.key(_column_names(key[2]), primary=key[1].lower().startswith("primary"))
        return
    name = re.match(NAME, item)
    if not name or _NOT_A_COLUMN.match(item):
        return
    rest = item[name.end() :]
    words = " ".join(_blank_strings(rest).lower().split())
    end = _AFTER_TYPE.search(_blank_strings(rest))
    note = _NOTE.search(rest)
    choices = re.search(
        rf"(?is)(?:^\s*enum|check\s*\(\s*{NAME}\s+in)\s*\(((?:{_TEXT}|[\s,])+)\)", rest
    )
    table.column(
        name[0],
        type=re.sub(r'"(\w+)"', r"\1", " ".join(rest[: end.start() if end else None].split())),
        description=_string_value(note[1]) if note else comment,
        not_null=bool(re.search(r"(?<!is )not null|primary key", words)),
        accepted_values=tuple(map(_string_value, split_list(choices[1]))) if choices else (),
    )
    if re.search(r"\b(?:primary key|unique)\b", words):
        table.key([name[0]], primary="primary key" in words)
    if target:
        table.references.append(([name[0]], target[1], _column_names(target[2] or "")))


def _set_description(of_column: bool, path: str, text: str, builder: SchemaBuilder) -> None:
    *owner, last = re.findall(NAME, path)
    if not of_column and (table := builder.find(path)):
        table.description = text
    elif of_column and owner and (table := builder.find(".".join(owner))):
        table.partial |= not table.stored_names([last])
        table.column(last, description=text)


def _column_names(text: str) -> list[str]:
    """Without any ASC or prefix length."""
    return [name[0] for item in split_list(text) if (name := re.match(NAME, item))]


def _string_value(literal: str) -> str:
    return literal[1:-1].replace(literal[0] * 2, literal[0])


_OPTIONS = re.compile(
    r"\bwith\s+(?:(?:no\s+)?data|(?:\w+\s+)?check\s+option|no\s+schema\s+binding|read\s+only)\b.*",
    re.IGNORECASE | re.DOTALL,
)


def _add_query_columns(
    view: DraftTable, query: str, builder: SchemaBuilder, dialects: Sequence[str]
) -> None:
    """Add a view's columns. If the query doesn't name them all, mark the view as partial."""
    stored: dict[tuple[str, str], Column] = {}

    def row_of(node: exp.Table, dialect: str) -> Row | None:
        if not node.name or (not node.db and visible_cte(node.this, node, dialect)):
            return None
        table = builder.find(".".join(quoted(part.name) for part in node.parts), near=view)
        if table is None:
            return [OutputColumn(OTHERS, frozenset())]
        own = {(".".join(table.path), column.name): column for column in table.columns.values()}
        stored.update(own)
        row = [OutputColumn(source[1], frozenset({source}), True) for source in own]
        return row + [OutputColumn(OTHERS, frozenset())] * (table.partial or not row)

    row: Row = []
    for dialect in dialects if len(query) <= MAX_LENGTH else ():
        with suppress(Refused), convert_sqlglot_errors(dialect):
            tree = parse_leniently(_OPTIONS.sub("", query), dialect)
            if isinstance(tree, exp.Query):
                row = ColumnTracer(dialect, partial(row_of, dialect=dialect)).query(tree)
                break
    if not row:
        return  # mysqldump and pg_dump may have named its columns in a stand-in
    named = [column for column in row if column.name not in ("", OTHERS)]
    view.columns, view.partial = {}, len(named) < len(row)
    for column in named:
        origins = [stored[source] for source in column.sources if source in stored]
        origin = origins[0] if column.direct and len(origins) == 1 else Column("")
        is_quoted = quoted(column.name) in query or f"`{column.name}`" in query
        exact = is_quoted or origin.name == column.name or not column.name.isidentifier()
        written = quoted(column.name) if exact else column.name
        view.column(written, type=origin.type, description=origin.description)
