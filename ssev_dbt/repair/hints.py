"""Tells a model what a wrong column name in its query may mean."""

from ssev_dbt.context.retrieval.joins import Join, join_path
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.repair.autofix import wrong_names_in_error
from ssev_dbt.sql.dialects import literal, quote
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.wrong_names import WrongName, nearest_columns

_MAX_NAMES = 4
_MAX_TABLES = 3
_MAX_NEAREST = 5
_MAX_COLUMNS = 40


def repair_hint(query: Query, error: str, catalog: Catalog) -> str:
    """A line for each wrong column name. Empty for any other kind of error."""
    found = wrong_names_in_error(query.text, error, catalog)
    distinct = list({(wrong.qualifier, wrong.name): wrong for wrong in found}.values())
    return "\n".join(_hint(wrong, query, catalog) for wrong in distinct[:_MAX_NAMES])


def _hint(wrong: WrongName, query: Query, catalog: Catalog) -> str:
    name = wrong.name
    written = f"{wrong.qualifier}.{name}" if wrong.qualifier else name
    if wrong.fix:
        return f"Write {wrong.fix} instead of {written}."
    qualified = " or ".join(f"{source.alias}.{name} (of {source.name})" for source in wrong.holders)
    if wrong.fault == "ambiguous":
        return f"{name} is ambiguous: write {qualified}."
    searched = " or ".join(source.name for source in wrong.searched)
    parts = [f"There is no column {name} in {searched}." if searched else f"{written} is unknown."]
    if qualified and wrong.fault == "elsewhere":
        parts.append(f"The query has {qualified}: use it only if the question means that table's.")
    if near := nearest_columns(name, wrong.searched)[:_MAX_NEAREST]:
        spelled = (f"{source.alias}.{quote(column, query.dialect)}" for source, column in near)
        parts.append(f"Nearest: {', '.join(spelled)}.")
    holders = {source.name for source in wrong.holders}
    elsewhere = [t for t in catalog.tables if t.name not in holders and t.column(name)]
    start = next((source.table for source in wrong.searched if source.table), None)
    for table in _closest(elsewhere, query.tables):
        parts.append(_how_to_reach(name, table, start, query, catalog))
    known = [column for source in wrong.searched for column in (source.columns or {}).values()]
    choices = ", ".join(dict.fromkeys(known[:_MAX_COLUMNS]))
    if not (qualified or near or elsewhere):
        parts.append(f"No table has it. Choose from: {choices}.")
    elif qualified and choices and not near:
        parts.append(f"{searched} has: {choices}.")
    if wrong.may_be_text:
        parts.append(f"If text is meant, write {literal(name, query.dialect)}.")
    return " ".join(parts)


def _closest(tables: list[Table], used: tuple[Table, ...]) -> list[Table]:
    """Those in the query come first, then those one declared join away, then those with keys."""
    ids = {table.id for table in used}
    referred = {key.to_table for table in used for key in table.foreign_keys}

    def distance(table: Table) -> tuple[bool, ...]:
        linked = table.id in referred or any(key.to_table in ids for key in table.foreign_keys)
        return table.id not in ids, not linked, not table.unique_keys, not table.description

    return sorted(tables, key=distance)[:_MAX_TABLES]


def _how_to_reach(
    name: str, table: Table, start: Table | None, query: Query, catalog: Catalog
) -> str:
    """How the query could get the column `name` from `table`."""
    if any(table.id == used.id for used in query.tables):
        return f"{table.name} has {name}: select it in the CTE or subquery that reads that table."
    start = start or next(iter(query.tables), None)
    path = join_path(catalog, start.id, table.id) if start else None
    if not path:
        return f"{table.name} has {name}."
    joins = ", then ".join(_join_condition(join, catalog) for join in path)
    return f"{table.name} has {name}, joined on {joins}."


def _join_condition(join: Join, catalog: Catalog) -> str:
    one, other = catalog.by_id[join.from_table].name, catalog.by_id[join.to_table].name
    pairs = zip(join.from_columns, join.to_columns, strict=False)
    return " and ".join(f"{one}.{ours} = {other}.{theirs}" for ours, theirs in pairs)
