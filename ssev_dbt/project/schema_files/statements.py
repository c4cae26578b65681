"""Reads CREATE TABLE and CREATE VIEW, alone or in a database dump of any dialect.

A dump is mostly statements that we don't need and that sqlglot can't all parse, and the file need
not be in the dialect that the answer is wanted in. So we pick out only names, types and keys.
"""

import re

from ssev_dbt.project.schema_files.builder import (
    NAME,
    PATH,
    DraftTable,
    Malformed,
    SchemaBuilder,
    quoted,
    split_list,
    unquoted,
)
from ssev_dbt.project.schema_files.script import FLAGS, REMARK, masked, statements, written_for
from ssev_dbt.project.schema_files.views import add_query_columns

_TEXT = r"""'(?:[^']|'')*'|"(?:[^"]|"")*\""""
CREATE = re.compile(
    r"\bcreate\s+(?:or\s+replace\s+)?(?:(?:global|local|temp|temporary|transient|unlogged|external"
    rf"|foreign|hybrid|virtual)\s+)*table\s+(?:if\s+not\s+exists\s+)?((?:[\w-]+\.)?{PATH})\s*",
    FLAGS,
)
_VIEW = re.compile(
    r"create\s+(?:or\s+\w+\s+)?(?:(?:materialized|secure|recursive|temp|temporary|force"
    r"|\w*editionable|(?:algorithm|definer)\s*=\s*\S+|sql\s+security\s+\w+)\s+)*"
    rf"view\s+(?:if\s+not\s+exists\s+)?((?:[\w-]+\.)?{PATH})\s*",
    FLAGS,
)
_SYNONYM = re.compile(rf"create\s+(?:\w+\s+){{0,4}}?synonym\s+({PATH})\s+for\s+({PATH})", FLAGS)
_LIKE = re.compile(rf"(?:like|clone|partition\s+of)\s+({PATH})", FLAGS)
_ALTER = re.compile(rf"\balter\s+table\s+(?:if\s+exists\s+)?(?:only\s+)?({PATH})\s+(.*)", FLAGS)
_ADD = re.compile(
    r"(?:with\s+\w+\s+)?add\s+(?!(?:default|partition)\b)(?:column\s+)?"
    r"(?:if\s+not\s+exists\s+)?(\S.*)",
    FLAGS,
)
_COMMENT_ON = re.compile(
    rf"comment\s+on\s+(?:materialized\s+|foreign\s+)?(table|view|column)\s+({PATH})\s+is\s+({_TEXT})",
    FLAGS,
)
# One with a WHERE is unique in only some rows.
_INDEX = re.compile(
    rf"create\s+unique\s+.*?\bon\s+(?:only\s+)?({PATH})(?:\s+using\s+\w+)?\s*\(([^()]*)\)"
    r"(?!.*\bwhere\b)",
    FLAGS,
)
_PROCEDURE = re.compile(r"exec\w*\s+[\w.]*sp_(addextendedproperty|executesql)\b(.*)", FLAGS)
_NOTE = re.compile(rf"(?<![\"`])\b(?:comment|description)\s*=?\s*({_TEXT})", FLAGS)
_REFERENCES = re.compile(rf"\breferences\s+({PATH})\s*(?:\(([^()]*)\))?", FLAGS)
_KEY = re.compile(
    rf"(?:constraint\s+(?:{NAME}\s+)?)?(primary\s+key|foreign\s+key|unique)\b[^(]*\(((?:[^()]|\(\d+\))*)\)",
    FLAGS,
)
_NOT_A_COLUMN = re.compile(
    r"(?:constraint|not\s+null)\s|index\s.*clustered\b"
    r"|(?:check|exclude|period\s+for|fulltext|spatial)\b\s*(?:\(|using|key|index|system)"
    rf"|(?:key|index)\s*(?:{NAME}\s*)?(?:using\s+\w+\s*)?\(\s*(?![\d\s]|max\))",
    FLAGS,
)
_AFTER_TYPE = re.compile(
    r"\s(?:not|null|primary|unique|default|references|check|constraint|collate|comment|generated|as"
    r"|auto_?increment|identity|options|character\s+set|encode|on)\b",
    FLAGS,
)


def read_statements(text: str, draft: SchemaBuilder) -> None:
    _Reader(text, draft).read(text)


class _Reader:
    def __init__(self, text: str, draft: SchemaBuilder) -> None:
        self._draft, self._dialect = draft, written_for(text)
        self._remarks: list[str] = []
        self._several_databases = len(set(re.findall(r"(?m)^USE `.*", text))) > 1
        self._database = ""

    def read(self, text: str) -> None:
        for statement in statements(text, self._dialect, self._remarks):
            if not re.match(r"(?i)\s*(?:insert|grant|revoke|deny)\b", statement):
                self._statement(statement)

    def _statement(self, statement: str) -> None:
        draft, plain = self._draft, REMARK.sub(" ", statement).strip()
        if created := CREATE.search(masked(statement, keep_names=True)):
            if not unquoted(created[1]).startswith("#"):  # SQL Server's temporary tables
                self._table(created[1], statement[created.end() :])
        elif view := _VIEW.match(plain):
            self._view(self._add(view[1]), plain[view.end() :])
        elif synonym := _SYNONYM.match(plain):
            parent = draft.find(synonym[2])
            self._add(synonym[1]).inherit(parent)
        elif (altered := _ALTER.match(plain)) and (table := draft.find(altered[1])):
            for action in split_list(altered[2]):
                if added := _ADD.match(action):
                    _item(added[1], table, "")
        elif comment := _COMMENT_ON.match(plain):
            _comment(comment[1].lower() == "column", comment[2], _text(comment[3]), draft)
        elif (index := _INDEX.match(plain)) and (table := draft.find(index[1])):
            table.key(_names(index[2]), primary=False)
        elif called := _PROCEDURE.match(plain):
            self._call(called[1].lower(), [_text(text) for text in re.findall(_TEXT, called[2])])
        elif self._several_databases and (used := re.fullmatch(rf"(?i)use\s+({NAME})", plain)):
            self._database = f"{used[1]}."

    def _add(self, name: str) -> DraftTable:
        return self._draft.add(self._database + name if re.fullmatch(NAME, name) else name)

    def _table(self, name: str, rest: str) -> None:
        table = self._add(name)
        if like := _LIKE.match(rest):
            table.inherit(self._draft.find(like[1], near=table))
        elif not rest.startswith("("):
            self._view(table, REMARK.sub(" ", rest))
        else:
            end = _closing(rest, name)
            self._columns(table, rest[1:end])
            if parents := re.match(r"(?i)\)\s*inherits\s*\(", masked(rest)[end:]):
                listed = rest[end + parents.end() - 1 :]
                for parent in reversed(split_list(listed[1 : _closing(listed, name)])):
                    table.inherit(self._draft.find(parent, near=table))
            if note := _NOTE.search(rest, end):
                table.description = _text(note[1])

    def _columns(self, table: DraftTable, body: str) -> None:
        # A remark that follows a comma is about the column before it.
        for item in split_list(re.sub(r",([ \t]*\0\d+\0)", r"\1,", body)):
            said = REMARK.findall(re.sub(r"^\0\d+\0", "", item))
            plain = REMARK.sub(" ", item).strip()
            if like := re.match(rf"(?i)like\s+({PATH})", plain):
                table.inherit(self._draft.find(like[1], near=table))
            elif plain:
                _item(plain, table, self._remarks[int(said[-1])] if said else "")

    def _view(self, view: DraftTable, rest: str) -> None:
        if rest.startswith("("):
            self._columns(view, rest[1 : _closing(rest, view.name)])
        elif query := re.search(r"(?i)\bas\b", masked(rest)):
            dialects = dict.fromkeys((self._dialect or self._draft.dialect, "postgres"))
            add_query_columns(view, rest[query.end() :], self._draft, list(dialects))

    def _call(self, procedure: str, texts: list[str]) -> None:
        """SQL Server's scripts make views, and describe things, by calling procedures."""
        if procedure == "executesql" and texts:
            self.read(texts[0])
        elif len(texts) in (6, 8) and texts[0] == "MS_Description":
            kinds, path = [kind.lower() for kind in texts[4::2]], ".".join(map(quoted, texts[3::2]))
            if kinds[0] in ("table", "view") and kinds[1:] in ([], ["column"]):
                _comment(len(kinds) > 1, path, texts[1], self._draft)


def _closing(text: str, name: str) -> int:
    """Where the bracket that `text` opens with is closed."""
    depth = 0
    for bracket in re.finditer(r"[()]", masked(text)):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return bracket.start()
    raise Malformed(f"the bracket after {name} is never closed")


def _item(item: str, table: DraftTable, remark: str) -> None:
    """A column or a constraint."""
    target = _REFERENCES.search(masked(item, keep_names=True))
    if key := _KEY.match(item):
        if target:
            table.references.append((_names(key[2]), target[1], _names(target[2] or "")))
        elif not key[1].lower().startswith("foreign"):
            table.key(_names(key[2]), primary=key[1].lower().startswith("primary"))
        return
    name = re.match(NAME, item)
    if not name or _NOT_A_COLUMN.match(item):
        return
    rest = item[name.end() :]
    words = " ".join(masked(rest).lower().split())
    end = _AFTER_TYPE.search(masked(rest))
    note = _NOTE.search(rest)
    choices = re.search(
        rf"(?is)(?:^\s*enum|check\s*\(\s*{NAME}\s+in)\s*\(((?:{_TEXT}|[\s,])+)\)", rest
    )
    table.column(
        name[0],
        type=re.sub(r'"(\w+)"', r"\1", " ".join(rest[: end.start() if end else None].split())),
        description=_text(note[1]) if note else remark,
        not_null=bool(re.search(r"(?<!is )not null|primary key", words)),
        accepted_values=tuple(map(_text, split_list(choices[1]))) if choices else (),
    )
    if re.search(r"\b(?:primary key|unique)\b", words):
        table.key([name[0]], primary="primary key" in words)
    if target:
        table.references.append(([name[0]], target[1], _names(target[2] or "")))


def _comment(of_column: bool, path: str, text: str, draft: SchemaBuilder) -> None:
    *owner, last = re.findall(NAME, path)
    if not of_column and (table := draft.find(path)):
        table.description = text
    elif of_column and owner and (table := draft.find(".".join(owner))):
        table.partial |= not table.spelled([last])
        table.column(last, description=text)


def _names(text: str) -> list[str]:
    """Less any ASC or prefix length."""
    return [name[0] for item in split_list(text) if (name := re.match(NAME, item))]


def _text(literal: str) -> str:
    return literal[1:-1].replace(literal[0] * 2, literal[0])
