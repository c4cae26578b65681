"""A staging model's SQL, and pointing a query at staging models in place of raw tables."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import exp

from ssev_dbt.core.catalog import Table
from ssev_dbt.scaffold.import_ctes import top_level_columns
from ssev_dbt.sql.ctes import keywords, reread, select_list
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.jinja import write_call
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.resolve import resolved, source_of
from ssev_dbt.sql.splice import Edits, apply


@dataclass(frozen=True)
class Staged:
    model: Table
    names: Mapping[str, str]  # its name for each raw column that it passes on unchanged


def staging_sql(raw: Table, renames: Mapping[str, str], dialect: str) -> str:
    items = [
        quote(column.name, dialect)
        + (f" as {quote_short(renames[column.name], dialect)}" if column.name in renames else "")
        for column in top_level_columns(raw)
    ]
    name = quote_short("source_rows" if raw.column("source") else "source", dialect)
    read = f"with {name} as (\n    select * from {write_call(raw.refs[0])}\n)"
    return f"{read}\n\nselect{select_list(items)}\nfrom {name}"


def restaged(query: Query, staged: Mapping[str, Staged], in_place: bool) -> str:
    """`staged` is by raw table id.

    Renamed columns are respelled where they are used if `in_place`. That can miss some, as in
    USING, so the other way gives them their old names back as they are read.
    """
    parsed, mentions = reread(query.short_sql, query)
    edits = _respelled(query, staged) if in_place else {}
    for mention in mentions:
        if not (stage := staged.get(mention.table.id)):
            continue
        source = quote_short(stage.model.name, query.dialect)
        if not in_place:
            items = (
                " as ".join(quote(name, query.dialect) for name in dict.fromkeys((new, old)))
                for old, new in stage.names.items()
            )
            source = keywords("(select {} from {})", parsed).format(", ".join(items), source)
        if not mention.node.alias and (mention.known_as or not in_place):
            alias = mention.known_as or quote_short(mention.table.name, query.dialect)
            source = keywords("{} as {}", parsed).format(source, alias)
        edits[mention.span] = source
    return apply(parsed.text, edits)


def _respelled(query: Query, staged: Mapping[str, Staged]) -> Edits:
    tree, edits = resolved(query), {}
    items = (item for select in query.tree.find_all(exp.Select) for item in select.selects)
    outputs = {item.this.meta.get("start") for item in items if isinstance(item, exp.Column)}
    for column in tree.find_all(exp.Column) if tree else ():
        node, place = source_of(query, column), column.this.meta
        table = query.table_of(node) if isinstance(node, exp.Table) else None
        if not (table and table.id in staged and "start" in place):
            continue
        stored = table.column(column.name)
        new = staged[table.id].names.get(stored.name) if stored else None
        span = place["start"], place["end"] + 1
        if new and new.lower() != column.name:
            kept = f" as {query.short_sql[slice(*span)]}" if span[0] in outputs else ""
            edits[span] = quote(new, query.dialect) + kept
    return edits
