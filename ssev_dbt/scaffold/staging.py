"""Staging models: recognising a request for them, and reading them from a query."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace
from sqlglot import exp

from ssev_dbt.context.words import split, stems
from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.generate.executor import Executor
from ssev_dbt.scaffold.conventions import in_latin_letters, is_raw, raw_names
from ssev_dbt.scaffold.upstream import Upstream, own_query
from ssev_dbt.sql.ctes import keeps_rows, keywords, reread
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.edits import Edits, splice
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import columns_read, output_sources
from ssev_dbt.sql.lineage.models import model_sources
from ssev_dbt.sql.macros import expand_macros
from ssev_dbt.sql.query import Query

_STAGING = re.compile(r"\b(stage|staging|stg)(\b|_)", re.IGNORECASE)
_REQUEST_WORDS = frozenset(
    stems(
        "stage staging stg model layer source table raw seed data create build make add write "
        "generate scaffold set up new missing just only dbt need want one per docs tests"
    )
)


@dataclass(frozen=True)
class StagingModel:
    model: Table
    names: Mapping[str, str]  # its name for each raw column that it passes on unchanged


def with_staging_models(query: Query, staged: Mapping[str, StagingModel], in_place: bool) -> str:
    """The query's text with staging models in place of raw tables. `staged` is by raw table id.

    With `in_place`, renamed columns are changed where they are used. That can miss some, as in
    USING. Without it, a subquery gives them their old names back.
    """
    parsed, mentions = reread(query.short_sql, query)
    edits = _column_renames(query, staged) if in_place else {}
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
    return splice(parsed.text, edits)


def _column_renames(query: Query, staged: Mapping[str, StagingModel]) -> Edits:
    tree, edits = query.resolved, {}
    items = (item for select in query.tree.find_all(exp.Select) for item in select.selects)
    outputs = {item.this.meta.get("start") for item in items if isinstance(item, exp.Column)}
    for column in tree.find_all(exp.Column) if tree else ():
        node, position = query.source_of(column), column.this.meta
        table = query.table_of(node) if isinstance(node, exp.Table) else None
        if not (table and table.id in staged and "start" in position):
            continue
        stored = table.column(column.name)
        new = staged[table.id].names.get(stored.name) if stored else None
        span = position["start"], position["end"] + 1
        if new and new.lower() != column.name:
            kept = f" as {query.short_sql[slice(*span)]}" if span[0] in outputs else ""
            edits[span] = quote(new, query.dialect) + kept
    return edits


def as_inlined(guard: Guard, model: Table) -> Table | None:
    """A model that is written but not built, as a table that the guard inlines. Else None."""
    unbuilt = any(o.table.id == model.id and o.cause == "unbuilt" for o in guard.catalog.left_out)
    query = own_query(guard, model) if unbuilt else None
    if not (outputs := query and output_sources(query)):
        return None
    columns = tuple(model.column(output.name) or Column(output.name) for output in outputs)
    code = expand_macros(model.code, guard.catalog.macros)
    return replace(model, relation=None, columns=columns, code=code)


def as_replacement(
    executor: Executor, model: Table, raw: Table, reader: Query
) -> StagingModel | None:
    """None unless `model` passes on every column of `raw` that is read. Rows are compared later."""
    query = own_query(executor.guard, model)
    if executor.session is None and not (query and keeps_rows(query)):
        return None
    if query:
        names = {c.name: name for name, (_, c) in Upstream(executor.guard).passed_on(model).items()}
    else:  # Jinja hides whether a column is changed on the way, so only the rows can tell
        lineage = (model_sources(model, executor.catalog) or {}).items()
        pairs = [(old, new) for new, found in lineage if len(found) == 1 for _, old in found]
        # A column that keeps its name sorts last, and so wins over others made from it.
        names = dict(sorted(pairs, key=lambda pair: pair[0].lower() == pair[1]))
    names = {old: found.name if (found := model.column(new)) else new for old, new in names.items()}
    read = {name.split(".")[0] for table, name in columns_read(reader) if table == raw.id}
    return StagingModel(model, names) if read <= names.keys() else None


def mentions_staging(description: str) -> bool:
    return bool(_STAGING.search(description))


def asks_for_staging(description: str) -> bool:
    asks = re.search(r"^stage\b|\bstaging (model|layer)|\bstg_", description, re.IGNORECASE)
    return bool(asks) and not re.search(r"\bmarts?\b", description, re.IGNORECASE)


def tables_to_stage(description: str, catalog: Catalog) -> list[Table]:
    """The raw tables to stage, if the description asks for nothing else.

    Empty if any word is neither a table's name, a source's name nor a usual word of such requests.
    """
    if not mentions_staging(description):
        return []
    description = in_latin_letters(description)
    raws = [(table, *raw_names(table)) for table in catalog.tables if is_raw(table)]
    given_words, unmatched = stems(description), set(range(len(stems(description))))
    names: set[str] = set()
    # Longer names first: "order items" is not about `orders`.
    for name in sorted({name for _, _, name in raws}, key=lambda name: -len(stems(name))):
        words = stems(name)
        for start in range(len(given_words)) if words else ():
            positions = set(range(start, start + len(words)))
            if given_words[start : start + len(words)] == words and positions <= unmatched:
                names.add(name)
                unmatched -= positions
    rest = {given_words[position] for position in unmatched}
    sources = {source for _, source, _ in raws if source and rest.issuperset(stems(source))}
    if rest - _REQUEST_WORDS - {word for source in sources for word in stems(source)}:
        return []
    named = [(table, source) for table, source, name in raws if name in names or not names]
    chosen = [table for table, source in named if source in sources]
    wants_these = names or not {"all", "every", "missing"}.isdisjoint(split(description))
    return chosen or ([table for table, _ in named] if wants_these else [])
