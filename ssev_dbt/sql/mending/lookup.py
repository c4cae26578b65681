"""Adds the join that a query forgot, where it only looks up a column and so changes no row."""

from collections.abc import Iterator

from sqlglot import TokenType, exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.core.catalog import Catalog, ForeignKey, Table
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.mending.misnames import Misname, nearest_columns, span_of
from ssev_dbt.sql.mending.visible import Source
from ssev_dbt.sql.text.parsing import CLOSERS, OPENERS, Parsed
from ssev_dbt.sql.text.splice import Edits
from ssev_dbt.sql.tree.keys import is_unique

_AFTER_FROM = {
    TokenType.WHERE,
    TokenType.GROUP_BY,
    TokenType.HAVING,
    TokenType.QUALIFY,
    TokenType.WINDOW,
    TokenType.ORDER_BY,
    TokenType.LIMIT,
    TokenType.UNION,
    TokenType.EXCEPT,
    TokenType.INTERSECT,
}


def lookup_edits(wrong: Misname, parsed: Parsed, catalog: Catalog) -> Edits:
    """Empty unless exactly one declared foreign key leads to a table with the column."""
    select = wrong.column.parent_select
    if wrong.fault != "unknown" or not select or select.is_star:
        return {}
    ways = list(_ways(wrong, catalog))
    if len(ways) != 1 or nearest_columns(wrong.name, wrong.searched):
        return {}
    source, key, table = ways[0]
    taken = {node.name.lower() for node in parsed.tree.find_all(exp.TableAlias)}
    if table.name.lower() in taken or any(each.table is table for each in wrong.own):
        return {}
    start = select.args["from_"].this if source in wrong.own else None
    if not isinstance(start, exp.Table) or "start" not in start.this.meta:
        return {}

    dialect, name = parsed.dialect, quote_short(table.name, parsed.dialect)
    on = " and ".join(
        f"{name}.{_spelled(table, theirs, dialect)} = "
        f"{source.alias}.{_spelled(source.table, ours, dialect)}"
        for ours, theirs in zip(key.columns, key.to_columns, strict=True)
    )
    end = _end_of_from(start.this.meta["start"], parsed)
    edits = {(end, end): f" left join {name} on {on}"}
    outputs = {item.alias.lower() for item in select.expressions}
    for column in find_all_in_scope(select, exp.Column):
        if not table.column(column.name) or (column is not wrong.column and column.table):
            continue
        if "start" not in column.parts[0].meta:
            return {}
        holders = [each.alias for each in wrong.own if each.has(column.name)]
        if len(holders) < 2 and (column is wrong.column or column.name.lower() not in outputs):
            edits[span_of(column)] = f"{[*holders, name][0]}.{parsed.written(column.this)}"
    return edits


def _ways(wrong: Misname, catalog: Catalog) -> Iterator[tuple[Source, ForeignKey, Table]]:
    for source in wrong.searched:
        for key in dict.fromkeys(source.table.foreign_keys) if source.table else ():
            table = catalog.by_id.get(key.to_table)
            if table and table.column(wrong.name) and is_unique(table, frozenset(key.to_columns)):
                yield source, key, table


def _spelled(table: Table | None, name: str, dialect: str) -> str:
    column = table.column(name) if table else None
    return quote(column.name if column else name, dialect)


def _end_of_from(first: int, parsed: Parsed) -> int:
    """The place in the text just after the last table or join condition of a FROM."""
    at, depth = parsed.token_at(first), 0
    for token in parsed.tokens[at + 1 :]:
        depth += (token.token_type in OPENERS) - (token.token_type in CLOSERS)
        if depth < 0 or (depth == 0 and token.token_type in _AFTER_FROM):
            break
        at += 1
    return parsed.tokens[at].end + 1
