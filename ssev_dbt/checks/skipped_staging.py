"""A table is read directly, with rows that the project leaves out before it uses that table.

The only model built on it is named for the same thing, as `stg_policies` is for `policy`, and has
a filter.

A doubt. Quiet where the query reads that model too or uses a column of the filter, where the
question asks for all rows, and for a table that is only looked up.

Bad:
    -- Question: What did rentals bring in?
    select sum(fee) from rentals

Good:
    -- Question: What did rentals bring in?
    select sum(fee) from stg_rentals
"""

import re
from collections.abc import Iterator

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.join_edits import filter_source, join_of
from ssev_dbt.checks.lineage import table_reads, used_columns
from ssev_dbt.checks.probes import editing
from ssev_dbt.context.inherited import Documenter
from ssev_dbt.context.keys.candidates import key_candidates
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.lineage.logic_reader import ModelLogic

KIND = Kind("skipped_staging")
_ALL_ROWS = re.compile(r"(?i)\b(?:raw|unfiltered|source|includ\w+|even|ever|rows?|records?)\b")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if context.rules is None or _ALL_ROWS.search(context.question):
        return
    read = {table.id for table in context.query.tables}
    documenter = Documenter(context.catalog, context.rules.cache)
    for block, alias, table in table_reads(context.blocks):
        is_aggregated = any(alias in block.aliases(call) for call in block.aggregates)
        if block.outer or (join_of(block, alias) and not is_aggregated):
            continue
        model = _only_child(context.catalog, table)
        if model is None or model.id in read:
            continue
        logic = documenter.logic_of(model)
        tested = _filtered_columns(logic, table)
        is_used = not tested.isdisjoint(used_columns(block, alias, context.blocks))
        if logic.base != table.id or not tested or is_used:
            continue
        keys = (*table.unique_keys, *(key.columns for key in key_candidates(table)))
        copied = {name.lower(): own for own, (id_, name) in logic.copies.items() if id_ == table.id}
        for key in [key[0] for key in keys if len(key) == 1 and key[0].lower() in copied][:1]:
            if its_key := model.column(copied[key.lower()]):
                yield _possible_finding(block, alias, model, (key, its_key.name), sorted(tested))


def _filtered_columns(logic: ModelLogic, table: Table) -> set[str]:
    """A filter names a column as the model does, or else with its table."""
    names = {own: name for own, (id_, name) in logic.copies.items() if id_ == table.id}
    names |= {f"{table.name}.{column.name}".lower(): column.name for column in table.columns}
    text = " ".join(part.masked for part in logic.filters).lower()
    return {names[word].lower() for word in re.findall(r"[\w.]+", text) if word in names}


def _only_child(catalog: Catalog, table: Table) -> Table | None:
    children = [child for child in catalog.by_id.values() if table.id in child.parents]
    if len(children) != 1 or entity(children[0].name) != entity(table.name):
        return None
    return children[0] if any(it is children[0] for it in catalog.tables) else None


def _possible_finding(
    block: Block, alias: str, model: Table, keys: tuple[str, str], tested: list[str]
) -> PossibleFinding:
    name, dialect = block.source_name(alias), block.query.dialect
    finding = Finding(
        KIND,
        f"It includes rows of {name} that the project leaves out: {model.name}, the only model "
        f"built on it, filters on {' and '.join(tested)}.",
        f"Read {model.name}, or keep only its rows, unless the others are meant to count.",
        name.lower(),
    )
    key, its_key = (quote(column, dialect) for column in keys)
    kept = f"{key} in (select kept.{its_key} from {quote_short(model.name, dialect)} as kept)"
    correction = editing(block, lambda builder: filter_source(builder, block, alias, kept))
    return PossibleFinding(finding, correction=correction, node=block.nodes[alias])


CHECK = Check(KIND, find, needs_question=True)
