"""Reads DBML, the language of dbdiagram.io."""

import re

from ssev_dbt.project.schema_files.builder import (
    DraftTable,
    Malformed,
    SchemaBuilder,
    split_list,
    unquoted,
)

_TEXT = r"'''.*?'''|'(?:[^'\\]|\\.)*'|\"[^\"]*\"|`[^`]*`"
_NAME = r'(?:"[^"]+"|\w+)'
_PATH = rf"{_NAME}(?:\.{_NAME})*"
_END = rf"({_PATH})\.({_NAME}|\([^)]*\))"
_SETTINGS = rf"\[((?:{_TEXT}|[^\]'\"`])+)\]"
TABLE = re.compile(
    rf"^[ \t]*table\s+({_PATH})(?:\s+as\s+({_NAME}))?\s*(?:{_SETTINGS})?\s*\{{",
    re.IGNORECASE | re.MULTILINE,
)
_NOTE = re.compile(rf"\bnote\s*[:{{]\s*({_TEXT})", re.IGNORECASE | re.DOTALL)
_LINES = re.compile(
    rf"(?P<note>note\s*[:{{]\s*(?:{_TEXT}))|indexes\s*\{{(?P<indexes>.*?)\}}|checks\s*\{{.*?\}}"
    rf"|(?P<name>{_NAME})[ \t]+(?P<type>{_PATH}(?:[ \t]*\([^)]*\))?(?:\[\])?)"
    rf"[ \t]*(?P<settings>{_SETTINGS})?",
    re.IGNORECASE | re.DOTALL,
)


def read_dbml(text: str, draft: SchemaBuilder) -> None:
    comments = rf"({_TEXT})|//[^\n]*|/\*.*?\*/"
    text = re.sub(comments, lambda match: match[1] or "", text, flags=re.DOTALL)
    enums = {
        unquoted(name): tuple(map(unquoted, re.findall(_NAME, re.sub(_SETTINGS, "", body))))
        for name, body in re.findall(rf"(?im)^[ \t]*enum\s+({_PATH})\s*\{{([^}}]*)\}}", text)
    }
    aliases = {}
    links = re.findall(
        rf"(?im)(?:^[ \t]*ref\b[^:{{\n]*[:{{]|^)\s*{_END}\s*(<>|[<>-])\s*{_END}", text
    )
    for start in TABLE.finditer(text):
        table = draft.add(_plain(start[1]))
        aliases[start[2]] = start[1]
        table.description = _note(start[3] or "")
        links += [(start[1], *link) for link in _read_body(_body(text, start), table, enums)]
    for left, left_columns, sign, right, right_columns in links:
        ends = [(aliases.get(left, left), left_columns), (aliases.get(right, right), right_columns)]
        (child, own), (parent, theirs) = ends if sign == ">" else ends[::-1]
        if sign != "<>" and (found := draft.find(_plain(child))):
            found.references.append((_columns(own), _plain(parent), _columns(theirs)))


def _body(text: str, start: re.Match[str]) -> str:
    depth = 1
    for piece in re.compile(rf"{_TEXT}|[{{}}]", re.DOTALL).finditer(text, start.end()):
        depth += (piece[0] == "{") - (piece[0] == "}")
        if depth == 0:
            return text[start.end() : piece.start()]
    raise Malformed(f"the {{ after Table {start[1]} is never closed")


def _read_body(
    body: str, table: DraftTable, enums: dict[str, tuple[str, ...]]
) -> list[tuple[str, ...]]:
    """Returns the inline refs, each less its own table."""
    links: list[tuple[str, ...]] = []
    primary = []
    for line in _LINES.finditer(body):
        if line["note"]:
            table.description = _note(line["note"])
        for columns, settings in re.findall(
            rf"(\([^)]*\)|{_NAME})\s*{_SETTINGS}", line["indexes"] or ""
        ):
            if flags := _flags(settings) & {"pk", "unique"}:
                table.key(_columns(columns), primary="pk" in flags)
        if name := line["name"]:
            settings = (line["settings"] or "")[1:-1]
            flags = _flags(settings)
            kind = unquoted(line["type"])
            table.column(
                name,
                type=kind,
                description=_note(settings),
                not_null="not null" in flags,
                accepted_values=enums.get(kind, ()),
            )
            primary += [name] if flags & {"pk", "primary key"} else []
            table.key([name] if "unique" in flags else [], primary=False)
            for sign, *target in re.findall(rf"(?i)\bref\s*:\s*(<>|[<>-])\s*{_END}", settings):
                links.append((name, ">" if sign == "-" else sign, *target))
    table.key(primary, primary=True)
    return links


def _plain(path: str) -> str:
    """Exports quote every name, and leave `public` unsaid only some of the time."""
    return re.sub(r'^"?public"?\.', "", path)


def _flags(settings: str) -> set[str]:
    return {setting.lower() for setting in split_list(settings)}


def _columns(text: str) -> list[str]:
    return split_list(text.strip("()"))


def _note(text: str) -> str:
    note = _NOTE.search(text)
    return " ".join(note[1].strip(note[1][0]).replace("\\'", "'").split()) if note else ""
