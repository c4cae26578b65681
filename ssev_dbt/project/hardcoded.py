"""Finds the parents of models that name a table with no ref() or source()."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ssev_dbt.core.catalog import Table

_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/|\{#.*?#\}|'[^'\n]*'", re.DOTALL)
_PART = r"""(?:\{\{[^{}]*\}\}|["`]?[\w-]+["`]?)"""
_READ = re.compile(
    rf"""\b(?:from|join)\s+[`]?(?:{_PART}\.)??(?:({_PART})\.)?["`]?(\w+)\b(?!["`]?[.(-])"""
)
_CTE = re.compile(r"""(\w+)["`]?\s+as\s*(?:not\s+)?(?:materialized\s*)?\(""")


def with_hardcoded_parents(tables: Sequence[Table]) -> list[Table]:
    """dbt doesn't know these parents, but docs and personal data come down from them too."""
    by_identifier = defaultdict(list)
    for table in tables:
        if table.relation:
            by_identifier[table.relation.identifier.lower()].append(table)
    by_id = {table.id: table for table in tables}
    for table in tables:
        new = [
            parent.id
            for parent in _named_tables(table, by_identifier)
            if parent.id not in table.parents and not _is_built_on(parent, table, by_id)
        ]
        if new:
            by_id[table.id] = replace(table, parents=(*table.parents, *dict.fromkeys(new)))
    return list(by_id.values())


def _named_tables(model: Table, by_identifier: dict[str, list[Table]]) -> Iterator[Table]:
    code = _COMMENT.sub(" ", model.code.lower())
    reads = [(schema, name) for schema, name in _READ.findall(code) if name in by_identifier]
    ctes = _CTE.findall(code) if reads else []
    for schema, name in reads:
        if not schema and (name in ctes or re.search(rf"\(\s*\w+\s+from\s+{name}\s*\)", code)):
            continue  # a CTE, or the column in extract(year from name)
        found = [
            table
            for table in by_identifier[name]
            if table.id != model.id and table.relation
            if not schema or "{" in schema or schema.strip('"`') == table.relation.schema.lower()
        ]
        if len(found) == 1:
            yield found[0]


def _is_built_on(table: Table, ancestor: Table, by_id: dict[str, Table]) -> bool:
    waiting, seen = [table.id], set()
    while waiting:
        if (current := waiting.pop()) not in seen and current in by_id:
            seen.add(current)
            waiting += by_id[current].parents
    return ancestor.id in seen
