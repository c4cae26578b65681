"""Reads CREATE TABLE statements, alone or in a database dump of any dialect.

A dump is mostly statements that we don't need and that sqlglot can't all parse, and the file need
not be in the dialect that the answer is wanted in. So we pick out only names, types and keys.
"""

import re
from collections.abc import Iterator

from ssev_dbt.sql.schemas.draft import NAME, PATH, Draft, DraftTable, Malformed, split_list

_FLAGS = re.IGNORECASE | re.DOTALL
_TEXT = r"""'(?:[^']|'')*'|"(?:[^"]|"")*\""""
CREATE = re.compile(
    r"\bcreate\s+(?:or\s+replace\s+)?(?:(?:global|local|temp|temporary|transient|unlogged|external"
    rf"|foreign|hybrid)\s+)*table\s+(?:if\s+not\s+exists\s+)?((?:[\w-]+\.)?{PATH})\s*",
    _FLAGS,
)
_ALTER = re.compile(rf"\balter\s+table\s+(?:if\s+exists\s+)?(?:only\s+)?({PATH})\s+(.*)", _FLAGS)
_COMMENT_ON = re.compile(rf"comment\s+on\s+(table|column)\s+({PATH})\s+is\s+e?({_TEXT})", _FLAGS)
_INDEX = re.compile(
    rf"create\s+unique\s+.*?\bon\s+(?:only\s+)?({PATH})(?:\s+using\s+\w+)?\s*\(([^()]*)\)\s*$",
    _FLAGS,
)
_NOTE = re.compile(rf"(?:\bcomment|\bdescription)\s*=?\s*({_TEXT})", _FLAGS)
_REFERENCES = re.compile(rf"\breferences\s+({PATH})\s*(?:\(([^()]*)\))?", _FLAGS)
_KEY = re.compile(
    rf"(?:constraint\s+(?:{NAME}\s+)?)?(primary\s+key|foreign\s+key|unique)\b[^(]*\(((?:[^()]|\(\d+\))*)\)",
    _FLAGS,
)
_NOT_A_COLUMN = re.compile(
    r"(?:constraint|like)\s|(?:check|exclude|period\s+for|fulltext|spatial)\b\s*(?:\(|using|key|index|system)"
    rf"|(?:key|index)\s*(?:{NAME}\s*)?(?:using\s+\w+\s*)?\(\s*(?![\d\s]|max\))",
    _FLAGS,
)
_AFTER_TYPE = re.compile(
    r"\s(?:not|null|primary|unique|default|references|check|constraint|collate|comment|generated|as"
    r"|auto_?increment|identity|options|character\s+set|encode|on)\b",
    _FLAGS,
)
_REMARK = re.compile("\0(\\d+)\0")


def read_statements(text: str, draft: Draft) -> None:
    remarks: list[str] = []
    for statement in _statements(text, remarks):
        plain = _REMARK.sub(" ", statement).strip()
        if re.match(r"(?i)insert\b", plain):
            continue
        if created := CREATE.search(_masked(statement, keep_names=True)):
            _create(created[1], statement[created.end() :], draft, remarks)
        elif (altered := _ALTER.match(plain)) and (table := draft.find(altered[1])):
            for action in split_list(altered[2]):
                if added := re.match(
                    r"(?is)(?:with\s+\w+\s+)?add\s+(?:column\s+)?(?:if\s+not\s+exists\s+)?(.*)",
                    action,
                ):
                    _item(added[1], table, "")
        elif comment := _COMMENT_ON.match(plain):
            _comment(comment[1].lower(), comment[2], _text(comment[3]), draft)
        elif (index := _INDEX.match(plain)) and (table := draft.find(index[1])):
            table.key(_names(index[2]), primary=False)


def _statements(text: str, remarks: list[str]) -> Iterator[str]:
    """Each statement, with a `--` comment that follows code left as a number into `remarks`."""
    is_mysql = re.search(r"(?i)create\s+table\s+(?:if\s+not\s+exists\s+)?`|\bengine\s*=", text)
    string = r"'(?:[^'\\]|\\.|'')*'" if is_mysql else r"'(?:[^']|'')*'"
    pieces = re.compile(
        r"(?P<end>;|^go\s*$|^copy\s[^;]*\sstdin[^;]*;.*?^\\\.)"
        r"|(?P<skip>/\*.*?\*/|^[ \t]*(?:--|\\|#|```)[^\n]*|(?P<tag>\$\w*\$).*?(?P=tag))"
        rf"|--(?P<remark>[^\n]*)|{string}|\"[^\"]*\"|`[^`]*`|(?P<start>^[ \t]*create\b)|\w+|.",
        _FLAGS | re.MULTILINE,
    )
    statement: list[str] = []
    for piece in pieces.finditer(text):
        if piece["end"] or piece["start"]:  # people leave semicolons out
            yield "".join(statement)
            statement = [piece["start"] or ""]
        elif piece["remark"] is not None:
            statement.append(f"\0{len(remarks)}\0")
            remarks.append(piece["remark"].strip())
        elif is_mysql and piece[0][0] == "'":
            statement.append(re.sub(r"\\(.)", lambda m: "''" if m[1] == "'" else m[0], piece[0]))
        else:
            statement.append(" " if piece["skip"] else piece[0])
    yield "".join(statement)


def _masked(text: str, keep_names: bool = False) -> str:
    """The same length of text, with nothing left inside strings and remarks."""
    pattern = r"""(?P<name>"[^"]*"|`[^`]*`)|'(?:[^']|'')*'|\0\d+\0"""
    return re.sub(pattern, lambda m: m[0] if keep_names and m["name"] else " " * len(m[0]), text)


def _create(name: str, rest: str, draft: Draft, remarks: list[str]) -> None:
    if re.match(r"(?i)partition\s+of\b", rest):
        return
    table = draft.add(name)
    if not rest.startswith("("):
        return  # AS SELECT or LIKE: a table whose columns we don't know
    depth = 0
    for bracket in re.finditer(r"[()]", _masked(rest)):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            break
    else:
        raise Malformed(f"the bracket after CREATE TABLE {name} is never closed")
    # A remark that follows a comma is about the column before it.
    body = re.sub(r",([ \t]*\0\d+\0)", r"\1,", rest[1 : bracket.start()])
    for item in split_list(body):
        said = _REMARK.findall(re.sub(r"^\0\d+\0", "", item))
        if plain := _REMARK.sub(" ", item).strip():
            _item(plain, table, remarks[int(said[-1])] if said else "")
    if note := _NOTE.search(rest, bracket.end()):
        table.description = _text(note[1])


def _item(item: str, table: DraftTable, remark: str) -> None:
    """A column or a constraint."""
    target = _REFERENCES.search(_masked(item, keep_names=True))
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
    words = " ".join(_masked(rest).lower().split())
    end = _AFTER_TYPE.search(_masked(rest))
    note = _NOTE.search(rest)
    choices = re.search(
        rf"(?is)(?:^\s*enum|check\s*\(\s*{NAME}\s+in)\s*\(((?:{_TEXT}|[\s,])+)\)", rest
    )
    table.column(
        name[0],
        type=re.sub(r"^\[(\w+)\]", r"\1", " ".join(rest[: end.start() if end else None].split())),
        description=_text(note[1]) if note else remark,
        not_null=bool(re.search(r"(?<!is )not null|primary key", words)),
        accepted_values=tuple(map(_text, split_list(choices[1]))) if choices else (),
    )
    if re.search(r"\b(?:primary key|unique)\b", words):
        table.key([name[0]], primary="primary key" in words)
    if target:
        table.references.append(([name[0]], target[1], _names(target[2] or "")))


def _comment(kind: str, path: str, text: str, draft: Draft) -> None:
    *owner, last = re.findall(NAME, path)
    if kind == "table" and (table := draft.find(path)):
        table.description = text
    elif kind == "column" and owner and (table := draft.find(".".join(owner))):
        table.column(last, description=text)


def _names(text: str) -> list[str]:
    """Less any ASC or prefix length."""
    return [name[0] for item in split_list(text) if (name := re.match(NAME, item))]


def _text(literal: str) -> str:
    return literal[1:-1].replace(literal[0] * 2, literal[0])
