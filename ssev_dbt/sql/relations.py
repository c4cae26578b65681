"""Names of relations that the catalog may not have."""

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Relation
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.names import Names, visible_cte
from ssev_dbt.sql.parsing import parse


def read_relation(text: str, default: Relation, dialect: str) -> Relation | None:
    """None for anything but a name, such as a subquery. `default` gives the parts left unsaid."""
    if text == default.sql:
        return default
    try:
        parsed = parse(f"select * from {text}", dialect)
    except Refused:
        return None
    table = parsed.tree.find(exp.Table)
    names = (exp.Select, exp.Star, exp.From, exp.Table, exp.Identifier)
    if table is None or not all(isinstance(node, names) for node in parsed.tree.walk()):
        return None
    if len(list(parsed.tree.find_all(exp.Table))) > 1 or "'" in text:  # DuckDB reads 'a.csv'
        return None
    last = parsed.tokens[-1].end + 1
    sql = parsed.text[parsed.tokens[3].start : last]
    return Relation(table.catalog or default.database, table.db or default.schema, table.name, sql)


def unknown_tables(sql: str, catalog: Catalog) -> list[list[str]]:
    """The parts of each name that is no CTE and no table of the project."""
    try:
        parsed = parse(sql, catalog.dialect)
    except Refused:
        return []
    names, unknown = Names(catalog), []
    for table in parsed.tree.find_all(exp.Table):
        name = table.this
        if not isinstance(name, exp.Identifier) or name.meta.get("start") in parsed.calls:
            continue
        if table.db or not visible_cte(name, table, catalog.dialect):
            parts = [part.name for part in table.parts]
            try:
                names.by_name(parts)
            except Refused:
                unknown.append(parts)
    return unknown
