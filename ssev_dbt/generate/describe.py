"""A query as steps in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import shorten

from sqlglot import exp

from ssev_dbt.core.wording import plural
from ssev_dbt.sql.blocks import Block, blocks_in, blocks_of, conjuncts, outermost
from ssev_dbt.sql.query import Query

_MAX_PHRASE_CHARS = 160
_MAX_COMPUTED = 3
_VERBS: dict[type, str] = {
    exp.EQ: "is",
    exp.NEQ: "is",
    exp.NullSafeEQ: "is",
    exp.NullSafeNEQ: "is",
    exp.Is: "is",
    exp.Like: "matches",
    exp.ILike: "matches, in any case,",
    exp.GT: "is above",
    exp.GTE: "is at least",
    exp.LT: "is below",
    exp.LTE: "is at most",
}
_DATE_VERBS: dict[type, str] = {
    exp.GT: "is after",
    exp.GTE: "is on or after",
    exp.LT: "is before",
    exp.LTE: "is on or before",
}
_AGGREGATES: dict[type, str] = {
    exp.Sum: "the sum of",
    exp.Avg: "the average",
    exp.Min: "the lowest",
    exp.Max: "the highest",
    exp.Median: "the median",
}


@dataclass(frozen=True)
class FilterPhrase:
    keeps: bool  # False where the filter leaves these rows out
    rows: str  # such as "orders whose status is 'refunded'"


@dataclass(frozen=True)
class Outline:
    """What one SELECT does, as phrases."""

    name: str  # of its CTE or subquery; empty for the block that gives the result
    sources: list[str]
    joins: list[str]  # such as "customers.id = orders.customer_id"
    unmatched: list[str]  # such as "customers with no match in orders", kept by an outer join
    conditions: list[FilterPhrase]
    groups: list[str]
    counts: list[str]
    measures: list[str]  # the other aggregates
    computed: list[str]  # such as "margin as profit / revenue", for what no other step tells
    outputs: list[str]
    distinct: bool
    order: list[str]
    limit: str

    @property
    def only_reads(self) -> bool:
        work = (self.conditions, self.groups, self.counts, self.measures, self.limit, self.distinct)
        return len(self.sources) < 2 and not any((*work, self.computed))


def describe(query: Query, keeps_order: bool = True) -> list[str]:
    """The joins, filters, grouping and order of a query, a sentence each."""
    lines = []
    for outline in outlines_of(query):
        if outline.name and outline.only_reads:
            continue
        steps = list(_steps(outline if keeps_order else replace(outline, order=[])))
        if outline.name:
            lines.append(f"In {outline.name}: {'; '.join(steps)}.")
        else:
            lines += [f"{step[0].upper()}{step[1:]}." for step in steps]
    return lines or [f"Reads {listed([table.name for table in query.tables]) or 'no table'}."]


def _value_phrase(block: Block, value: exp.Expr, tables: bool = False) -> str:
    """With `tables`, each column is named with its table."""
    value = value.unnest()
    if isinstance(value, exp.Filter):
        return _value_phrase(block, value.this, tables)
    if isinstance(value, exp.Count):
        return f"the number of {_counted_phrase(block, value)}"
    if type(value) in _AGGREGATES and not isinstance(value.this, exp.Distinct):
        of = _value_phrase(block, value.this, tables)
        return f"{_AGGREGATES[type(value)]} {of}{_filter_clause(block, value)}"
    if isinstance(value, exp.Cast) and value.this.is_string:
        return _value_phrase(block, value.this)
    if isinstance(value, exp.Cast) and value.is_type("date") and _is_whole_days(value.this):
        return _value_phrase(block, value.this, tables)
    if isinstance(value, exp.DateTrunc | exp.TimestampTrunc) and value.args.get("unit"):
        return f"{value.text('unit').lower()} of {_value_phrase(block, value.this, tables)}"
    if isinstance(value, exp.Extract):
        return f"{value.name.lower()} of {_value_phrase(block, value.expression, tables)}"
    if isinstance(value, exp.Null):
        return "missing"
    if isinstance(value, exp.Query):
        names = dict.fromkeys(table.name.lower() for table in value.find_all(exp.Table))
        return f"a value from {' and '.join(names) or 'a subquery'}"

    def in_words(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Subquery):
            return exp.var(f"({_value_phrase(block, node)})")
        if tables and isinstance(node, exp.Column) and node.table in block.sources:
            source, origin = _source_name(block, node.table), block.origin(node)
            if not origin or origin[0].name != source:
                return exp.var(f"{source}.{node.name}".lower())
        return node

    text = block.label(value.transform(in_words), tables)
    return shorten(text, _MAX_PHRASE_CHARS, placeholder=" (and so on)")


def _source_name(block: Block, alias: str) -> str:
    """Its alias tells apart two reads of one table."""
    name = block.source_name(alias)
    is_shared = sum(block.source_name(other) == name for other in block.sources) > 1
    return alias.lower() if is_shared else name


def _filter_clause(block: Block, call: exp.Expr) -> str:
    if not (isinstance(call.parent, exp.Filter) and call.arg_key == "this"):
        return ""
    return f" where {_value_phrase(block, call.parent.expression.this)}"


def _is_whole_days(value: exp.Expr) -> bool:
    """A cast of such a period to a date changes only its type."""
    is_period = isinstance(value, exp.DateTrunc | exp.TimestampTrunc)
    return is_period and value.text("unit").lower() in ("day", "week", "month", "quarter", "year")


def _counted_phrase(block: Block, count: exp.Count) -> str:
    """What a count is of: "rows", "distinct customers"."""
    distinct = isinstance(count.this, exp.Distinct)
    values = count.this.expressions if distinct else [count.this]
    where = _filter_clause(block, count)
    if not values[0] or not values[0].find(exp.Column):
        return f"rows{where}"
    things = _entity_of_key(block, values[0]) if len(values) == 1 else ""
    names = " and ".join(_value_phrase(block, value) for value in values)
    return (f"distinct {things or f'{names} values'}" if distinct else f"rows with {names}") + where


def _entity_of_key(block: Block, value: exp.Expr) -> str:
    """What a key column identifies, such as "customers" for customer_id, or ""."""
    origin = block.origin(value)
    name = value.name.lower()
    if origin and (name == "id" or (origin[1].name,) in origin[0].unique_keys[:1]):
        return origin[0].name
    return plural(name.removesuffix("_id").replace("_", " ")) if name.endswith("_id") else ""


def _condition_phrase(block: Block, condition: exp.Expr, noun: str = "") -> FilterPhrase:
    keeps, condition = True, condition.unnest()
    while isinstance(condition, exp.Not):
        keeps, condition = not keeps, condition.this.unnest()
    keeps ^= isinstance(condition, exp.NEQ | exp.NullSafeNEQ) or bool(condition.args.get("negate"))
    if isinstance(condition, exp.EQ | exp.NEQ) and isinstance(condition.left, exp.Literal):
        condition = type(condition)(this=condition.right.copy(), expression=condition.left.copy())
    aliases = block.aliases(condition)
    noun = noun or (_source_name(block, aliases.pop()) if len(aliases) == 1 else "rows")
    if isinstance(condition, exp.Exists):
        names = dict.fromkeys(table.name.lower() for table in condition.find_all(exp.Table))
        return FilterPhrase(keeps, f"{noun} with a match in {' and '.join(names)}")
    if predicate := _predicate_phrase(block, condition):
        subject = _value_phrase(block, condition if condition.key == "column" else condition.this)
        return FilterPhrase(keeps, f"{noun} whose {subject.removeprefix('the ')} {predicate}")
    return FilterPhrase(keeps, f"{noun} where {_value_phrase(block, condition)}")


def _predicate_phrase(block: Block, test: exp.Expr) -> str:
    if isinstance(test, exp.Column):
        return "is true"
    if isinstance(test, exp.Between):
        low, high = (_value_phrase(block, test.args[end]) for end in ("low", "high"))
        return f"is between {low} and {high}"
    if isinstance(test, exp.In) and (items := test.expressions or [test.args.get("query")])[0]:
        return "is " + " or ".join(sorted(_value_phrase(block, item) for item in items))
    verb = _VERBS.get(type(test))
    if verb and test.this.is_type(*exp.DataType.TEMPORAL_TYPES):
        verb = _DATE_VERBS.get(type(test), verb)
    return f"{verb} {_value_phrase(block, test.expression)}" if verb else ""


def outlines_of(query: Query) -> list[Outline]:
    """Empty for a query that can't be analysed: a description must never fail a command."""
    try:
        blocks = blocks_of(query) or blocks_in(query.tree, query)
        last = outermost(blocks)
        return [_outline(block, "" if block is last else _name(block)) for block in blocks]
    except Exception:
        return []


def _name(block: Block) -> str:
    parent = block.select.find_ancestor(exp.CTE, exp.Subquery, exp.Exists, exp.SetOperation)
    if isinstance(parent, exp.SetOperation):
        return f"one side of the {parent.key.upper()}"
    alias = parent.alias.lower() if parent else ""
    return alias if alias and not alias.startswith("_") else "a subquery"


def _outline(block: Block, name: str) -> Outline:
    select = block.select
    joins = [condition for condition in block.conditions if _is_join(condition)]
    conditions = [
        _condition_phrase(block, c) for c in block.conditions if not _is_join(c) and c != exp.true()
    ]
    for clause, noun in (("having", "groups"), ("qualify", "rows")):
        parts = conjuncts(select.args[clause].this) if select.args.get(clause) else []
        conditions += [_condition_phrase(block, part, noun) for part in parts]
    counts = [call for call in block.aggregates if isinstance(call, exp.Count)]
    measures = [call for call in block.aggregates if not isinstance(call, exp.Count)]
    order, limit = select.args.get("order"), select.args.get("limit")
    size = limit and (limit.args.get("expression") or limit.args.get("count"))
    return Outline(
        name,
        [_source_phrase(block, alias) for alias in block.sources],
        [_join_phrase(block, join) for join in joins],
        [_unmatched_phrase(block, join) for join in block.joins if _keeps_unmatched(block, join)],
        conditions,
        [_value_phrase(block, group) for group in block.groups or ()],
        list(dict.fromkeys(_counted_phrase(block, count) for count in counts)),
        list(dict.fromkeys(_value_phrase(block, measure) for measure in measures)),
        [
            f"{item.alias.lower()} as {_value_phrase(block, item.this)}"
            for item in select.selects
            if isinstance(item, exp.Alias) and _is_computed(block, item.this.unnest())
        ],
        [_value_phrase(block, item.unalias()) for item in select.selects],
        bool(select.args.get("distinct")),
        [_order_phrase(block, item) for item in order.expressions] if order else [],
        size.sql() if size else "",
    )


def _source_phrase(block: Block, alias: str) -> str:
    name, shown = block.source_name(alias), _source_name(block, alias)
    return name if name == shown else f"{name} (as {shown})"


def _is_computed(block: Block, value: exp.Expr) -> bool:
    """Whether it is arithmetic, a CASE or a window, and not one of the groups."""
    is_told = isinstance(value, exp.AggFunc | exp.Filter | exp.Query) or value in (
        block.groups or ()
    )
    return not is_told and bool(
        value.find(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.SafeDivide, exp.Case, exp.Window)
    )


def _is_join(condition: exp.Expr) -> bool:
    if not isinstance(condition, exp.EQ) or condition.find(exp.Query):
        return False
    return len({column.table for column in condition.find_all(exp.Column)} - {""}) == 2


def _join_phrase(block: Block, join: exp.Expr) -> str:
    return " = ".join(sorted(_value_phrase(block, side, True) for side in join.iter_expressions()))


def _keeps_unmatched(block: Block, join: exp.Join) -> bool:
    """Whether it is an outer join, and WHERE doesn't go on to drop the rows that it pads."""
    strict = (c for c in block.filters if not c.find(exp.Is, exp.Or, exp.Coalesce, exp.NullSafeNEQ))
    undone = join.side == "LEFT" and any(join.alias_or_name in block.aliases(c) for c in strict)
    return bool(join.side) and not undone


def _unmatched_phrase(block: Block, join: exp.Join) -> str:
    alias, on = join.alias_or_name, join.args.get("on")
    joined = _source_name(block, alias) if alias in block.sources else alias
    others = sorted(block.aliases(on) - {alias}) if on else []
    other = _source_name(block, others[0]) if others else "rows"
    if join.side == "FULL":
        return f"{other} and {joined} with no match"
    kept, optional = (other, joined) if join.side == "LEFT" else (joined, other)
    return f"{kept} with no match in {optional}"


def _order_phrase(block: Block, item: exp.Expr) -> str:
    direction = "highest first" if item.args.get("desc") else "lowest first"
    return f"{_value_phrase(block, block.selected(item.this))}, {direction}"


def _steps(outline: Outline) -> Iterator[str]:
    if len(outline.sources) > 1:
        on = f" on {listed(outline.joins)}" if outline.joins else ""
        yield f"joins {outline.sources[0]} to {listed(outline.sources[1:])}{on}"
    elif outline.sources:
        yield f"reads {outline.sources[0]}"
    yield from (f"also keeps {rows}" for rows in outline.unmatched)
    yield from map(filter_phrase, outline.conditions)
    if outline.groups:
        yield f"groups by {listed(outline.groups)}"
    if outline.counts:
        yield f"counts {listed(outline.counts)}"
    if outline.measures:
        yield f"takes {listed(outline.measures)}"
    if outline.computed:
        shown, rest = outline.computed[:_MAX_COMPUTED], len(outline.computed) - _MAX_COMPUTED
        yield f"computes {listed([*shown, f'{rest} more'] if rest > 0 else shown)}"
    if outline.distinct:
        yield "drops repeated rows"
    if outline.order:
        yield f"sorts by {', then by '.join(outline.order)}"
    if outline.limit:
        yield limit_phrase(outline.limit)


def filter_phrase(condition: FilterPhrase) -> str:
    return f"{'keeps only' if condition.keeps else 'leaves out'} {condition.rows}"


def limit_phrase(limit: str) -> str:
    return "keeps the first row" if limit == "1" else f"keeps the first {limit} rows"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
