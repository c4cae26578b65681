"""Help for a query that failed: a fix that needs no model, or else a better hint than the error."""

from ssev_dbt.context.retrieval.joins import Join, join_path
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.repair.autofix import blamed, respelled
from ssev_dbt.sql.dialects import literal, quote
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.wrong_names import WrongName, nearest_columns

_MOST_NAMES = 4
_MOST_TABLES = 3
_MOST_NEAREST = 5
_MOST_COLUMNS = 40


def autofix(text: str, error: str, guard: Guard) -> str | None:
    """The text with its wrong characters or names mended. None unless it has just one meaning."""
    return guard.typography.retyped(text) or respelled(text, error, guard.catalog)


def repair_hint(query: Query, error: str, catalog: Catalog) -> str:
    """What the column that the error is about may mean. Empty for any other error."""
    distinct = {(each.qualifier, each.name): each for each in blamed(query.text, error, catalog)}
    wrong = list(distinct.values())[:_MOST_NAMES]
    return "\n".join(_hint(each, query, catalog) for each in wrong)


def _hint(wrong: WrongName, query: Query, catalog: Catalog) -> str:
    name = wrong.name
    written = f"{wrong.qualifier}.{name}" if wrong.qualifier else name
    if wrong.fix:
        return f"Write {wrong.fix} instead of {written}."
    held = " or ".join(f"{source.alias}.{name} (of {source.name})" for source in wrong.holders)
    if wrong.fault == "ambiguous":
        return f"{name} is ambiguous: write {held}."
    searched = " or ".join(source.name for source in wrong.searched)
    parts = [f"There is no column {name} in {searched}." if searched else f"{written} is unknown."]
    if held and wrong.fault == "elsewhere":
        parts.append(f"The query has {held}: use it only if the question means that table's.")
    if near := nearest_columns(name, wrong.searched)[:_MOST_NEAREST]:
        spelled = (f"{source.alias}.{quote(each, query.dialect)}" for source, each in near)
        parts.append(f"Nearest: {', '.join(spelled)}.")
    holders = {source.name for source in wrong.holders}
    elsewhere = [t for t in catalog.tables if t.name not in holders and t.column(name)]
    start = next((source.table for source in wrong.searched if source.table), None)
    for table in _closest(elsewhere, query.tables):
        parts.append(_whereabouts(name, table, start, query, catalog))
    known = [each for source in wrong.searched for each in (source.columns or {}).values()]
    choices = ", ".join(dict.fromkeys(known[:_MOST_COLUMNS]))
    if not (held or near or elsewhere):
        parts.append(f"No table has it. Choose from: {choices}.")
    elif held and choices and not near:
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

    return sorted(tables, key=distance)[:_MOST_TABLES]


def _whereabouts(
    name: str, table: Table, start: Table | None, query: Query, catalog: Catalog
) -> str:
    if any(table.id == used.id for used in query.tables):
        return f"{table.name} has {name}: select it in the CTE or subquery that reads that table."
    starts = [start] if start else query.tables[:1]
    path = join_path(catalog, starts[0].id, table.id) if starts else None
    way = f", joined on {', then '.join(_on(join, catalog) for join in path)}" if path else ""
    return f"{table.name} has {name}{way}."


def _on(join: Join, catalog: Catalog) -> str:
    one, other = catalog.by_id[join.from_table].name, catalog.by_id[join.to_table].name
    pairs = zip(join.from_columns, join.to_columns, strict=False)
    return " and ".join(f"{one}.{ours} = {other}.{theirs}" for ours, theirs in pairs)
