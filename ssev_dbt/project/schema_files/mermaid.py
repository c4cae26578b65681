"""Reads a Mermaid erDiagram, alone or in Markdown."""

import re

from ssev_dbt.project.schema_files.builder import DraftTable, Malformed, SchemaBuilder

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


def read_mermaid(text: str, draft: SchemaBuilder) -> None:
    text = re.sub(r"%%.*", "", text.partition("erDiagram")[2].partition("```")[0])
    links = _LINK.findall(text)
    text = _LINK.sub("", text)
    if "{" in _BLOCK.sub("", text):
        raise Malformed("an entity's { is never closed")
    marked: dict[int, list[str]] = {}
    for name, body in _BLOCK.findall(text):
        table = draft.add(name.strip('"'))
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
            tables = draft.add(parent), draft.add(child)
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
    said = label.strip(' \t"').lower()
    if said in child.columns:
        return said
    return fitting[0] if fitting else marked[0].lower() if len(marked) == 1 else ""
