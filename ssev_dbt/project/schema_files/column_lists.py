"""Reads lists such as `students(id, name)` or `students: id, name`."""

import re

from ssev_dbt.project.schema_files.builder import NAME, PATH, Malformed, SchemaBuilder, split_list

_LIST = re.compile(
    rf"[\s,;*-]*(?:table[ \t:]+)?({PATH})[ \t]*"
    r"(?::?[ \t]*\(((?:[^()]|\([^()]*\))*)\)|:([^\n]+))",
    re.IGNORECASE,
)
_TARGET = re.compile(
    rf"(?:->|→|\breferences\b|\bfk\b(?: to)?)\s*({NAME})(?:[.(]({NAME})\)?)?", re.IGNORECASE
)
_MARK = re.compile(r"\b(?:pk|primary key|fk)\b|\(\s*(?:pk|fk)\s*\)", re.IGNORECASE)


def read_column_lists(text: str, draft: SchemaBuilder) -> None:
    text = re.sub(r"(?m)(?:^[ \t]*#|--|//).*", "", text)
    done = 0
    while listed := _LIST.match(text, done):
        table = draft.add(listed[1])
        primary = []
        for item in split_list(listed[2] or listed[3] or ""):
            name = re.search(NAME, item)
            if not name:
                raise Malformed(f"{item!r} in {listed[1]} is not a column")
            rest = item[name.end() :]
            table.column(name[0], type=_MARK.sub("", _TARGET.sub("", rest)).strip(" :*"))
            primary += [name[0]] if re.search(r"(?i)\bpk\b|primary key|\*", item) else []
            if target := _TARGET.search(rest):
                table.references.append(([name[0]], target[1], [target[2]] if target[2] else []))
        table.key(primary, primary=True)
        done = listed.end()
    if rest := text[done:].lstrip(" \t\n,;."):
        line = text.count("\n", 0, len(text) - len(rest)) + 1
        raise Malformed(f"line {line} is not a table with its columns")
