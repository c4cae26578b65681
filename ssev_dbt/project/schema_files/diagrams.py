"""Reads diagrams of tables: DBML (dbdiagram.io) and Mermaid's erDiagram."""

import re

from ssev_dbt.project.schema_files.builder import (
    DraftTable,
    MalformedSchema,
    SchemaBuilder,
    split_list,
    unquoted,
)

_TEXT = r"'''.*?'''|'(?:[^'\\]|\\.)*'|\"[^\"]*\"|`[^`]*`"
_NAME = r'(?:"[^"]+"|\w+)'
_PATH = rf"{_NAME}(?:\.{_NAME})*"
_END = rf"({_PATH})\.({_NAME}|\([^)]*\))"
_SETTINGS = rf"\[((?:{_TEXT}|[^\]'\"`])+)\]"
DBML_TABLE = re.compile(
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


def read_dbml(text: str, builder: SchemaBuilder) -> None:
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
    for start in DBML_TABLE.finditer(text):
        table = builder.add(_without_public(start[1]))
        aliases[start[2]] = start[1]
        table.description = _note(start[3] or "")
        links += [(start[1], *link) for link in _read_body(_body(text, start), table, enums)]
    for left, left_columns, sign, right, right_columns in links:
        ends = [(aliases.get(left, left), left_columns), (aliases.get(right, right), right_columns)]
        (child, own), (parent, theirs) = ends if sign == ">" else ends[::-1]
        if sign != "<>" and (found := builder.find(_without_public(child))):
            found.references.append((_columns(own), _without_public(parent), _columns(theirs)))


def _body(text: str, start: re.Match[str]) -> str:
    depth = 1
    for token in re.compile(rf"{_TEXT}|[{{}}]", re.DOTALL).finditer(text, start.end()):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0:
            return text[start.end() : token.start()]
    raise MalformedSchema(f"the {{ after Table {start[1]} is never closed")


def _read_body(
    body: str, table: DraftTable, enums: dict[str, tuple[str, ...]]
) -> list[tuple[str, ...]]:
    """Returns the inline refs, each without the name of this table."""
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


def _without_public(path: str) -> str:
    """Exports quote every name, and write the `public` schema only some of the time."""
    return re.sub(r'^"?public"?\.', "", path)


def _flags(settings: str) -> set[str]:
    return {setting.lower() for setting in split_list(settings)}


def _columns(text: str) -> list[str]:
    return split_list(text.strip("()"))


def _note(text: str) -> str:
    note = _NOTE.search(text)
    return " ".join(note[1].strip(note[1][0]).replace("\\'", "'").split()) if note else ""


_ENTITY = r'(?:"[^"\n]+"|\w[\w-]*)'
_ONE, _MANY = r"\|\||\|o|o\|", r"\}[o|]|[o|]\{"
_LINK = re.compile(
    rf"({_ENTITY})\s*({_ONE}|{_MANY})(?:--|\.\.)({_ONE}|{_MANY})\s*({_ENTITY})\s*(?::(.*))?"
)
_BLOCK = re.compile(
    rf'^[ \t]*({_ENTITY})(?:\[[^\]]*\])?\s*\{{((?:"[^"]*"|[^{{}}"])*)\}}', re.MULTILINE
)
_ATTRIBUTE = re.compile(
    r'([^\s"]+)[ \t]+\*?([^\s"]+)((?:[ \t,]+(?:PK|FK|UK)\b)*)(?:[ \t]+"([^"]*)")?'
)


def read_mermaid(text: str, builder: SchemaBuilder) -> None:
    text = re.sub(r"%%.*", "", text.partition("erDiagram")[2].partition("```")[0])
    links = _LINK.findall(text)
    text = _LINK.sub("", text)
    if "{" in _BLOCK.sub("", text):
        raise MalformedSchema("an entity's { is never closed")
    marked: dict[int, list[str]] = {}
    for name, body in _BLOCK.findall(text):
        table = builder.add(name.strip('"'))
        attributes = _ATTRIBUTE.findall(body)
        for kind, column, marks, comment in attributes:
            table.column(column, type=kind, description=comment)
            table.key([column] if "UK" in marks else [], primary=False)
        table.key([column for _, column, marks, _ in attributes if "PK" in marks], primary=True)
        marked[id(table)] = [column for _, column, marks, _ in attributes if "FK" in marks]
    for left, left_end, right_end, right, label in links:
        ends = [
            (left.strip('"'), left_end, right.strip('"')),
            (right.strip('"'), right_end, left.strip('"')),
        ]
        for parent, end, child in ends:
            tables = builder.add(parent), builder.add(child)
            own = _joining_column(*tables, label, marked.get(id(tables[1]), []))
            if own and re.fullmatch(_ONE, end):
                has_key = tables[0].keys
                theirs = [] if has_key else [own if own in tables[0].columns else "id"]
                tables[1].references.append(([own], parent, theirs))
                break


def _joining_column(parent: DraftTable, child: DraftTable, label: str, marked: list[str]) -> str:
    """Mermaid doesn't say which columns a line joins, so go by names. Empty where none fits."""
    name = re.sub(r"\W|_", "", parent.name.lower())
    stems = {name, name.removesuffix("s"), name.removesuffix("es"), re.sub("ies$", "y", name)}
    keys = {key[0].lower() for key in parent.keys[:1]} - {"id"} if parent is not child else set()
    fitting = [
        column
        for column in child.columns
        if column in keys or re.sub(r"_|(?:id|key|code|number)$", "", column) in stems
        if [column] not in ([name.lower() for name in key] for key in child.keys[:1])
        or column in map(str.lower, marked)
    ]
    label_column = label.strip(' \t"').lower()
    if label_column in child.columns:
        return label_column
    return fitting[0] if fitting else marked[0].lower() if len(marked) == 1 else ""
