"""Describes a column that nothing upstream does. No literal is quoted: it may be personal."""

import re
from collections.abc import Callable

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block, blocks_of, outermost
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.lineage.rows import OutputColumn
from ssev_dbt.sql.query import Query

_AGGREGATES: dict[type, str] = {
    exp.Sum: "sum",
    exp.Avg: "average",
    exp.Min: "lowest",
    exp.Max: "highest",
}
_OF_TIMES = {"lowest": "earliest", "highest": "latest"}
_OPERATORS: dict[type[exp.Expr], str] = {
    exp.Add: "plus",
    exp.Sub: "minus",
    exp.Mul: "times",
    exp.Div: "divided by",
}
_How = Callable[[exp.Expr | None], str]
_MAX_NAMED = 4
_MAX_PHRASE = 200  # a longer one is harder to read than the SQL


def describe_column(query: Query, catalog: Catalog, place: int, output: OutputColumn) -> str:
    label = _label(output.name)
    sources = sorted(f"{catalog.by_id[table].name}.{name}" for table, name in output.sources)
    named = ", ".join(sources[:_MAX_NAMED]) + (" and others" if len(sources) > _MAX_NAMED else "")
    if output.direct and sources:
        return f"{label}, from {named}."
    block = outermost(blocks_of(query))
    items = block.select.selects[place : place + 1] if block else []
    if block and items and len(how := _how(block, items[0].unalias())) in range(1, _MAX_PHRASE):
        return f"{label}: {how}."
    if not sources and isinstance(query.tree, exp.SetOperation):
        return f"{label}: a value that each of the combined queries sets."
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


def _how(block: Block, value: exp.Expr) -> str:
    """A noun phrase for the value. Empty if it is of no kind that we can put in words."""

    def how(part: exp.Expr | None) -> str:
        return _how(block, part) if part else ""

    if isinstance(value, exp.Column):
        source = block.sources.get(value.table)
        if isinstance(source, Block) and value.name in source.outputs:
            return _how(source, source.outputs[value.name])
        origin = block.origin(value)
        return f"{origin[0].name}.{origin[1].name}" if origin else ""
    if isinstance(value, exp.Date) or (isinstance(value, exp.Cast) and value.is_type("date")):
        return (inner := how(value.this)) and f"the date of {inner}"
    if isinstance(value, exp.Paren | exp.Round | exp.Cast):
        return how(value.this)
    if isinstance(value, exp.DateTrunc | exp.TimestampTrunc):
        return (
            inner := how(value.this)
        ) and f"the start of the {value.text('unit').lower()} of {inner}"
    if isinstance(value, exp.Coalesce) and [e.sql() for e in value.expressions] == ["0"]:
        return (inner := how(value.this)) and f"{inner} (0 where there is none)"
    if word := _OPERATORS.get(type(value)):
        sides = [_bracketed(how(side)) for side in (value.this, value.expression)]
        return f" {word} ".join(sides) if all(sides) else ""
    if isinstance(value, exp.Window):
        return _window(value, how)
    return _aggregate(block, value, how)


def _bracketed(phrase: str) -> str:
    return f"({phrase})" if any(f" {word} " in phrase for word in _OPERATORS.values()) else phrase


def _aggregate(block: Block, value: exp.Expr, how: _How) -> str:
    inner = value.this
    if isinstance(value, exp.Filter):
        whole, tested = how(inner), _tested(value.expression, how)
        return whole and tested and f"{whole}, where {tested}"
    if isinstance(value, exp.Sum | exp.Count) and isinstance(inner, exp.Case):
        first, *more = inner.args["ifs"]
        default, then = inner.args.get("default"), first.args["true"]
        ignored = ("NULL", "0") if isinstance(value, exp.Sum) else ("NULL",)
        if more or inner.this or (default and default.sql() not in ignored):
            return ""
        whole = f"the sum of {how(then)}" if how(then) and isinstance(value, exp.Sum) else ""
        whole, tested = (
            "the number of rows" if then.sql() == "1" else whole,
            _tested(first.this, how),
        )
        return f"{whole} where {tested}" if whole and tested else ""
    if isinstance(value, exp.Count):
        if isinstance(inner, exp.Star):
            return "the number of rows"
        if isinstance(inner, exp.Distinct):
            named = how(inner.expressions[0]) if len(inner.expressions) == 1 else ""
            return named and f"the number of different values of {named}"
        return f"the number of rows with a {how(inner)}" if inner and block.origin(inner) else ""
    if not ((word := _AGGREGATES.get(type(value))) and (named := how(inner))):
        return ""
    if isinstance(value, exp.Sum | exp.Avg):
        return f"the {word} of {_bracketed(named)}"
    if not (origin := block.origin(inner)):
        return f"the {word} value of {named}"
    return f"the {_OF_TIMES[word] if kind_of(origin[1].type) == 'time' else word} {named}"


def _tested(condition: exp.Expr, how: _How) -> str:
    names = list(dict.fromkeys(map(how, condition.find_all(exp.Column))))
    return f"a condition on {' and '.join(names)} holds" if names and all(names) else ""


def _window(window: exp.Window, how: _How) -> str:
    order, groups = (
        window.args.get("order"),
        [how(e) for e in window.args.get("partition_by") or ()],
    )
    first = order.expressions[0] if order else None
    by = how(first.this) if first else ""
    if window.args.get("spec") or window.args.get("alias") or not all(groups) or (order and not by):
        return ""
    within = f", for each {' and '.join(groups)}" if groups else ""
    if first and isinstance(window.this, exp.Rank | exp.DenseRank | exp.RowNumber):
        end = "highest" if first.args.get("desc") else "lowest"
        return f"the row's place by {by}, {end} first{within}"
    if not (whole := how(window.this)):
        return ""
    if not first:
        return whole + (within or ", over all rows")
    return f"{whole} {'from' if first.args.get('desc') else 'up to'} this row's {by}{within}"
