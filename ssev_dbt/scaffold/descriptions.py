"""Describes a column that nothing upstream does. No literal is quoted: it may be personal."""

import re

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block, blocks_of, outermost
from ssev_dbt.sql.lineage.rows import OutputColumn
from ssev_dbt.sql.query import Query

_AGGREGATES: dict[type, str] = {
    exp.Sum: "sum",
    exp.Avg: "average",
    exp.Min: "lowest",
    exp.Max: "highest",
}
_MAX_NAMED = 4


def describe_column(query: Query, catalog: Catalog, place: int, output: OutputColumn) -> str:
    label = _label(output.name)
    sources = sorted(f"{catalog.by_id[table].name}.{name}" for table, name in output.sources)
    named = ", ".join(sources[:_MAX_NAMED]) + (" and others" if len(sources) > _MAX_NAMED else "")
    if output.direct and sources:
        return f"{label}, from {named}."
    block = outermost(blocks_of(query))
    items = block.select.selects[place : place + 1] if block else []
    if block and items and (how := _aggregate(block, items[0].unalias(), named)):
        return f"{label}: {how}."
    return f"{label}, computed from {named}." if sources else f"{label}."


def _label(name: str) -> str:
    text = " ".join(words(name))
    if re.fullmatch(r"(is|has) .+", text):
        return f"Whether it {text}"
    if happened := re.fullmatch(r"(\w+ed) (at|on)", text):
        return f"When it was {happened[1]}"
    if owner := re.fullmatch(r"(.+) id", text):
        return f"The identifier of the {owner[1]}"
    return text.capitalize() or name


def _aggregate(block: Block, value: exp.Expr, named: str) -> str:
    while isinstance(value, exp.Paren | exp.Round | exp.Cast):
        value = value.this
    source = block.sources.get(value.table) if isinstance(value, exp.Column) else None
    if isinstance(source, Block) and value.name in source.outputs:
        return _aggregate(source, source.outputs[value.name], named)
    if isinstance(value, exp.DateTrunc | exp.TimestampTrunc) and block.origin(value.this):
        return f"the start of the {value.text('unit').lower()} of {named}"
    if isinstance(value, exp.Count):
        if isinstance(value.this, exp.Star):
            return "the number of rows"
        if isinstance(value.this, exp.Distinct) and block.origin(value.this.expressions[0]):
            return f"the number of different values of {named}"
        return f"the number of rows with a {named}" if block.origin(value.this) else ""
    word = _AGGREGATES.get(type(value))
    if word and block.origin(value.this):
        return (
            f"the {word} of {named}"
            if isinstance(value, exp.Sum | exp.Avg)
            else f"the {word} {named}"
        )
    return ""
