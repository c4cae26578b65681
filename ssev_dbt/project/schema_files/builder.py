"""Collects tables and keys in whatever order a schema file gives them."""

import re
from collections import Counter
from dataclasses import dataclass, field

from msgspec.structs import replace

from ssev_dbt.core.catalog import Column, ForeignKey, Relation, Table
from ssev_dbt.sql.dialects import quote, stored_name, traits

QUOTED = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[[^\]]+\]'
NAME = rf"(?:{QUOTED}|[\w$#\ufffd]+)"
PATH = rf"{NAME}(?:\s*\.\s*{NAME})*"
Path = tuple[str, ...]


class MalformedSchema(Exception):
    """Says what is wrong with the file's content."""


def unquoted(written: str) -> str:
    written = written.strip()
    if not re.fullmatch(QUOTED, written):
        return written
    return written[1:-1].replace(written[-1] * 2, written[-1])


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    items, depth = [""], 0
    for token in re.findall(r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|\w+|.""", text, re.DOTALL):
        if token in ("(", "[") or (
            token == "<" and re.search(r"(?i)(struct|map|array)\s*$", items[-1])
        ):
            depth += 1
        elif token in (")", "]") or (
            token == ">" and re.search(r"(?i)(struct|map|array)\s*<", items[-1])
        ):
            depth -= 1
        if token == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items if item.strip()]


@dataclass
class DraftTable:
    path: Path  # as the warehouse would keep it
    name: str  # as written
    dialect: str
    description: str = ""
    columns: dict[str, Column] = field(default_factory=dict)  # by lower-case name
    partial: bool = False  # it has more columns, which we can't name
    keys: list[list[str]] = field(default_factory=list)
    references: list[tuple[list[str], str, list[str]]] = field(default_factory=list)

    def column(self, written: str, **facts: object) -> None:
        """Add a column, or add to what is known of it."""
        name = _stored(written, self.dialect)
        column = self.columns.get(name.lower(), Column(name))
        self.columns[name.lower()] = replace(column, **{k: v for k, v in facts.items() if v})

    def inherit(self, parent: "DraftTable | None") -> None:
        """Take its columns, ahead of our own, and none of its keys."""
        self.partial |= parent is None or parent.partial or not parent.columns
        self.columns = (parent.columns if parent else {}) | self.columns

    def key(self, columns: list[str], primary: bool) -> None:
        if columns:
            self.keys.insert(0 if primary else len(self.keys), columns)

    def stored_names(self, columns: list[str]) -> tuple[str, ...]:
        """These columns' names as the warehouse keeps them. Empty if any is missing."""
        found = [self.columns.get(unquoted(name).lower()) for name in columns]
        return tuple(column.name for column in found if column) if all(found) else ()


class SchemaBuilder:
    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self._by_name: dict[str, list[DraftTable]] = {}

    def add(self, written: str) -> DraftTable:
        """The table of exactly this name, made if it is new."""
        path = self._path(written)
        same_name = self._by_name.setdefault(path[-1].lower(), [])
        if not (
            table := next((t for t in same_name if _lowercase(t.path) == _lowercase(path)), None)
        ):
            table = DraftTable(path, unquoted(_parts(written)[-1]).split(".")[-1], self.dialect)
            same_name.append(table)
        return table

    def find(self, written: str, near: DraftTable | None = None) -> DraftTable | None:
        path = _lowercase(self._path(written))
        same_name = self._by_name.get(path[-1], [])
        wanted = (path, (*_lowercase(near.path[:-1]), *path)) if near else (path,)
        exact = [table for table in same_name if _lowercase(table.path) in wanted]
        loose = [t for t in same_name if _lowercase(t.path)[-len(path) :] == path[-len(t.path) :]]
        return next(iter(exact or loose), None)

    def tables(self) -> tuple[Table, ...]:
        drafts = [table for same_name in self._by_name.values() for table in same_name]
        uses = Counter(draft.name.lower() for draft in drafts)
        tables = []
        for draft in drafts:
            name = draft.name
            if uses[name.lower()] > 1 and len(draft.path) > 1:
                name = "_".join(draft.path)
                while uses[name.lower()]:
                    name += "_"
                uses[name.lower()] += 1
            tables.append(self._table(draft, name))
        return tuple(tables)

    def _table(self, draft: DraftTable, name: str) -> Table:
        database, schema, identifier = ("", "", *draft.path)[-3:]
        sql = ".".join(quote(part, self.dialect) for part in draft.path)
        foreign_keys = []
        for columns, written, to_columns in draft.references:
            if target := self.find(written, near=draft):
                own = draft.stored_names(columns)
                theirs = target.stored_names(to_columns or next(iter(target.keys), []))
                if own and len(own) == len(theirs):
                    foreign_keys.append(ForeignKey(own, _id(target), theirs))
        return Table(
            id=_id(draft),
            name=name,
            kind="source",
            relation=Relation(database, schema, identifier, sql),
            description=draft.description,
            columns=tuple(draft.columns.values()),
            docs_only=draft.partial,
            unique_keys=tuple(dict.fromkeys(filter(None, map(draft.stored_names, draft.keys)))),
            foreign_keys=tuple(dict.fromkeys(foreign_keys)),
        )

    def _path(self, written: str) -> Path:
        path = tuple(_stored(part, self.dialect) for part in _parts(written))
        return (
            tuple(".".join(path).split(".")) if traits(self.dialect).splits_names_at_dots else path
        )


def _parts(written: str) -> list[str]:
    parts = re.findall(rf"\s*({QUOTED}|[^.]+)", written)
    if not parts or not all(part.strip() for part in parts):
        raise MalformedSchema("a table has no name")
    return parts


def _stored(written: str, dialect: str) -> str:
    name = unquoted(written)
    needs_quotes = name != written.strip() or not re.fullmatch(r"[^\W\d][\w$]*", name)
    return stored_name(name, dialect, needs_quotes)


def _lowercase(path: Path) -> Path:
    return tuple(part.lower() for part in path)


def _id(table: DraftTable) -> str:
    return ".".join(("table", *table.path))
