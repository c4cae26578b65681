"""Fixes a failed query's names and characters with no model, where only one fix is possible."""

import re

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.core.wording import normalized_name, singular
from ssev_dbt.sql.dialects import quote_short
from ssev_dbt.sql.edits import Edits, splice
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.jinja import write_call
from ssev_dbt.sql.names import TableNames
from ssev_dbt.sql.parsing import Parsed, parse
from ssev_dbt.sql.wrong_names import WrongName, span_of, wrong_names


def autofix(text: str, error: str, guard: Guard) -> str | None:
    """`text` with its wrong characters or names corrected, or None if there is no certain fix."""
    return guard.typography.retyped(text) or _fix_names(text, error, guard.catalog)


def _fix_names(text: str, error: str, catalog: Catalog) -> str | None:
    try:
        parsed = parse(text, catalog.dialect)
        edits = _table_edits(parsed, catalog) or _column_edits(parsed, error, catalog)
    except Refused:
        return None
    return splice(parsed.text, edits) if edits else None


def wrong_names_in_error(text: str, error: str, catalog: Catalog) -> list[WrongName]:
    """The query's wrong column names, if `error` is about one of them."""
    try:
        found = wrong_names(parse(text, catalog.dialect), catalog)
    except Refused:
        return []
    return _named_in_error(found, error)


def _named_in_error(found: list[WrongName], error: str) -> list[WrongName]:
    # An engine reports one wrong name at a time, so include the others of the same kind.
    faults = {
        wrong.fault
        for wrong in found
        for name in (wrong.name, wrong.qualifier if not wrong.searched else "")
        if name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", error, re.IGNORECASE)
    }
    return [wrong for wrong in found if wrong.fault in faults]


def _column_edits(parsed: Parsed, error: str, catalog: Catalog) -> Edits:
    found = _named_in_error(wrong_names(parsed, catalog), error)
    return {span_of(wrong.column): wrong.fix for wrong in found if wrong.fix}


def _table_edits(parsed: Parsed, catalog: Catalog) -> Edits:
    names, edits = TableNames(catalog), {}
    ctes = {_normalized(cte.alias) for cte in parsed.tree.find_all(exp.CTE)}
    qualifiers = {column.table.lower() for column in parsed.tree.find_all(exp.Column)}
    for node in parsed.tree.find_all(exp.Table):
        if len(node.parts) != 1 or "start" not in node.this.meta:
            continue
        start, written = node.this.meta["start"], parsed.written(node.this)
        call = parsed.calls.get(start)
        name = call[-1] if call else node.name
        try:
            names.by_ref(call) if call else names.by_name([name])
        except Refused:
            table = _only_match(name, catalog)
            if not table or written.startswith("'") or (not call and _normalized(name) in ctes):
                continue
            if call and table.refs:
                new = write_call(table.refs[0])
            else:
                new = quote_short(table.name, parsed.dialect)
            if not node.alias and name.lower() in qualifiers:
                new += f" as {name if call else written}"
            edits[start, start + len(written)] = new
    return edits


def _only_match(name: str, catalog: Catalog) -> Table | None:
    stem = _normalized(name)
    matches = [table for table in catalog.by_id.values() if _normalized(table.name) == stem]
    return matches[0] if len(matches) == 1 and matches[0] in catalog.tables else None


def _normalized(name: str) -> str:
    return singular(normalized_name(name))
