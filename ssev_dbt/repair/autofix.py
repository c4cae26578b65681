"""Edits that mend a failed query's own text, where it can have only one meaning."""

import re

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.core.wording import normalized_name, singular
from ssev_dbt.sql.dialects import quote_short
from ssev_dbt.sql.edits import Edits, splice
from ssev_dbt.sql.jinja import write_call
from ssev_dbt.sql.names import TableNames
from ssev_dbt.sql.parsing import Parsed, parse
from ssev_dbt.sql.wrong_names import WrongName, span_of, wrong_names


def respelled(text: str, error: str, catalog: Catalog) -> str | None:
    try:
        parsed = parse(text, catalog.dialect)
        edits = _table_edits(parsed, catalog) or _column_edits(parsed, error, catalog)
    except Refused:
        return None
    return splice(parsed.text, edits) if edits else None


def blamed(text: str, error: str, catalog: Catalog) -> list[WrongName]:
    """The wrongly named columns of a query, once its error is seen to be about one of them."""
    try:
        found = wrong_names(parse(text, catalog.dialect), catalog)
    except Refused:
        return []
    return _blamed(found, error)


def _blamed(found: list[WrongName], error: str) -> list[WrongName]:
    # An engine reports one fault at a time. The others of that kind are sure to follow.
    faults = {
        each.fault
        for each in found
        for name in (each.name, each.qualifier if not each.searched else "")
        if name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", error, re.IGNORECASE)
    }
    return [each for each in found if each.fault in faults]


def _column_edits(parsed: Parsed, error: str, catalog: Catalog) -> Edits:
    found = _blamed(wrong_names(parsed, catalog), error)
    return {span_of(each.column): each.fix for each in found if each.fix}


def _table_edits(parsed: Parsed, catalog: Catalog) -> Edits:
    names, edits = TableNames(catalog), {}
    ctes = {_stem(cte.alias) for cte in parsed.tree.find_all(exp.CTE)}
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
            if not table or written.startswith("'") or (not call and _stem(name) in ctes):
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
    stem = _stem(name)
    matches = [table for table in catalog.by_id.values() if _stem(table.name) == stem]
    return matches[0] if len(matches) == 1 and matches[0] in catalog.tables else None


def _stem(name: str) -> str:
    return singular(normalized_name(name))
